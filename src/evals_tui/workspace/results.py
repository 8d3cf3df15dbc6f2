"""What a gate makes of a run: the rules behind the exit codes of `run` and `report`."""

from evals_tui.report.gates import Result, Ruling
from evals_tui.report.run_score import RunScore
from evals_tui.scoring.outcomes import Readiness
from evals_tui.workspace.reports import ReportedRun
from evals_tui.workspace.running import LiveRun


def by_readiness(score: RunScore) -> Result:
    if score.readiness is Readiness.READY:
        return Result.PASSED
    return Result.AWAITING_REVIEW if score.only_review_is_outstanding else Result.FAILED


def of_live_run(live: LiveRun, run: ReportedRun) -> Result:
    """With cases named, it passes if just those are clear. Proofs of regressions rely on that."""
    named, score = set(live.options.cases), run.score
    if not named or score.run.exploratory:
        # A run that is resumed, or given its last shard, may be older than one that failed.
        return of_stored_run(run, require_current=False).result
    cases = [score.case(name) for name in live.selected or ()]
    if not score.unsound and len(cases) == len(named) and all(case and case.clear for case in cases):
        return Result.PASSED
    # Naming every case makes a full run, which is READY though an optional one of them failed.
    return by_readiness(score) or Result.FAILED


def of_stored_run(run: ReportedRun, *, require_current: bool, by_name: bool = False) -> Ruling:
    """Contrary evidence wins. Whoever asks for a run `by_name` asks how it went, and is only warned."""
    if require_current:
        objection = out_of_date(run) or run.freshness.unknown
    else:
        objection = next(
            (each.sentence for each in run.contradictions if each.decisive and not by_name), None
        )
    return Ruling(Result.FAILED if objection else by_readiness(run.score), objection or "")


def out_of_date(run: ReportedRun) -> str | None:
    """What is known to have changed, or to have gone wrong, since the run."""
    return run.freshness.warning or next((each.sentence for each in run.contradictions), None)
