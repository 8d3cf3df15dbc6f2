"""What `compare` says of two runs, in the shape of its JSON. A key, once there, stays."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from pydantic import AwareDatetime, Field

from evals_tui.bundle.records.run import Run
from evals_tui.bundle.records.trial import Outcome
from evals_tui.errors import EvalsError
from evals_tui.fixture.base import Model
from evals_tui.pausing import pause_if_asked
from evals_tui.rates.changes import Finding, RateChange
from evals_tui.rates.estimates import Estimate, Rates, Survey, refusal_rates, shared_title, surveys_of
from evals_tui.rates.leading import leading_rates
from evals_tui.report.case_changes import ComparedCase, compare_cases, compare_checks, is_wrong, shared_cases
from evals_tui.report.gates import MOST_LEFT_OUT, Result, Ruling
from evals_tui.report.reasons import disclaimer
from evals_tui.report.risks import RiskSignal
from evals_tui.report.run_score import RunScore
from evals_tui.report.weakening import lost_between, weakened
from evals_tui.responses.prompts import prompt_of
from evals_tui.responses.refusal.detector import load_detector
from evals_tui.responses.refusal.labels import Refusal
from evals_tui.safe_text import storable
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.measures import WRONG, Measure
from evals_tui.scoring.outcomes import Readiness, Scope
from evals_tui.scoring.responses import ResponseScore
from evals_tui.scoring.usage import UsageTotals, run_usage
from evals_tui.wording import count, listing
from evals_tui.workspace.reports import runs_of_its_fixture
from evals_tui.workspace.subjects import subject_diff
from evals_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from evals_tui.rates.settling import ComparedCases

_MOST_RISKS = 10
_NEW = "new and wrong"
NOTHING_SHARED = "no case gave a response to the same prompt in both runs"
_PICKED = (
    "the later run's cases were picked for being wrong, and some of those improve by chance; run them all"
)


class ComparedRun(Model):
    skill: str
    run_id: str
    label: str | None
    started_at: AwareDatetime
    readiness: Readiness | None
    """None for imported responses, and for a run that left cases out."""
    refusal_rates: Rates
    """This, `wrong_rate` and `usage` cover the cases that both runs tried."""
    wrong_rate: Estimate | None
    usage: UsageTotals | None


class ComparisonReport(Model):
    schema_name: Literal["evals_tui.comparison.v1"] = Field(default="evals_tui.comparison.v1", alias="schema")
    before: ComparedRun
    after: ComparedRun
    changes: dict[str, RateChange | None]
    """None where no case counts in both runs."""
    fixed: list[ComparedCase]
    still_wrong: list[ComparedCase]
    newly_wrong: list[ComparedCase]
    not_compared: list[str]
    why_not_compared: dict[str, str]
    broke: list[str]
    """Required cases that passed their checks in every trial, and then failed every one."""
    mended: list[str]
    subject_diff: str
    risk_signals: list[RiskSignal]
    """Each `fixture_weakened` between the two runs, or else of the later one."""
    warnings: list[str]
    leading: dict[str, RateChange] = Field(exclude=True)
    """The changes that say something about this work even when they are unclear, the chosen one first."""
    levels: dict[str, dict[str, Estimate]] = Field(exclude=True)
    """Of the rates that lead: by title, and then by `Before` or `After`."""
    may_be_chance: bool = Field(exclude=True)
    """Chance could explain `broke` and `mended`."""
    obstacle: str | None = Field(exclude=True)
    """Why no rate can be compared."""
    fails_any_gate: bool = Field(exclude=True)

    def groups(self) -> dict[str, list[ComparedCase]]:
        """The most urgent first. A wrong case that the earlier run didn't try is new, and wasn't broken."""
        groups = {
            "newly wrong": [case for case in self.newly_wrong if not case.new],
            _NEW: [case for case in self.newly_wrong if case.new],
            "still wrong": self.still_wrong,
            "fixed": self.fixed,
        }
        return {kind: cases for kind, cases in groups.items() if cases or kind != _NEW}

    @property
    def runs(self) -> dict[str, ComparedRun]:
        return {"Before": self.before, "After": self.after}

    @property
    def all_changes(self) -> list[RateChange]:
        return list(filter(None, self.changes.values()))

    def gate(self, *, beyond_chance: bool) -> Ruling:
        """The rule of `--fail-on-worse`. What couldn't be compared is not known to be fine."""
        changes = sorted(self.all_changes, key=lambda change: not change.settled)
        if self.fails_any_gate:
            return Ruling(Result.FAILED, f"The runs can't be compared: {self.obstacle or NOTHING_SHARED}.")
        if not beyond_chance:
            why = f"{count(len(self.newly_wrong), 'case is', 'cases are')} newly wrong."
            return Ruling(Result.FAILED if self.newly_wrong else Result.PASSED, why)
        if worse := [each for each in changes if each.verdict in (Finding.WORSE, Finding.NOT_COMPARABLE)]:
            guess = f"The detector guesses that {worse[0].title.lower()} rose, and people haven't settled it."
            return Ruling(Result.FAILED, worse[0].sentence if worse[0].settled else guess)
        if doubted := [each for each in changes if each.doubt]:
            return Ruling(Result.AWAITING_REVIEW, f"{doubted[0].title} are in doubt: {doubted[0].doubt}.")
        if self.broke and not self.may_be_chance:
            return Ruling(Result.AWAITING_REVIEW, f"These now fail every trial: {listing(self.broke)}.")
        return Ruling(Result.PASSED, "No rate is known, or guessed, to be worse.")

    def to_json(self) -> str:
        return self.model_dump_json(indent=2) + "\n"


def compare_runs(
    before: Workspace, before_run: Run, after: Workspace, after_run: Run, rate: Measure | None = None
) -> ComparisonReport:
    """The verdicts of both bundles count for both runs: else a rejected response that returns looks fixed."""
    verdicts = list({each.id: each for side in (before, after) for each in side.verdicts}.values())
    earlier, later = (
        side.score_aside(run.id, verdicts, (before, after))
        for side, run in ((before, before_run), (after, after_run))
    )
    compared = compared_cases(earlier, later, todays_detector(earlier, later, before, after), rate)
    shared, found = compared.cases, compare_cases(earlier, later)
    checks, unfit = compare_checks(shared, later), _why_unfit(earlier, later)
    obstacle = obstacle_between(earlier, later)
    changes = compared.changes(obstacle)
    old, new = [both.before for both in shared], [both.after for both in shared]
    old_rates, new_rates = surveys_of(old, before_run.start), surveys_of(new, after_run.start)
    measures = dict.fromkeys(
        [compared.chosen, *leading_rates(old_rates, old), *leading_rates(new_rates, new)]
    )
    leading = [measure.key for measure in measures]
    has_checks = compared.any_failed or any(start.fixture_path for start in compared.starts)
    # Under cases that plainly broke or were mended, "no clear change in failures" would only confuse.
    plain = (checks.broke or checks.mended) and not checks.may_be_chance
    if has_checks and (failure := changes["failure"]) and not (plain and failure.verdict is Finding.UNCLEAR):
        leading.append("failure")
    risks = lost_between(before_run, after_run) or weakened(after_run, runs_of_its_fixture(after, after_run))
    weaker = [f"fixture_weakened: {risk.detail}." for risk in risks[:_MOST_RISKS]]
    return ComparisonReport(
        before=_run(earlier, old, old_rates),
        after=_run(later, new, new_rates),
        changes=changes,
        fixed=found.fixed,
        still_wrong=found.still_wrong,
        newly_wrong=found.newly_wrong,
        not_compared=list(found.not_compared),
        why_not_compared=found.not_compared,
        broke=checks.broke,
        mended=checks.mended,
        subject_diff=subject_diff(before, before_run, after, after_run),
        risk_signals=risks,
        warnings=list(dict.fromkeys(map(storable, (*_warnings(earlier, later), *weaker)))),
        leading={key: change for key in leading if (change := changes[key])},
        levels=dict(_levels(measures, {"Before": old_rates, "After": new_rates})),
        may_be_chance=checks.may_be_chance,
        obstacle=obstacle,
        fails_any_gate=bool(unfit) or not any(changes.values()),
    )


def compared_cases(
    before: RunScore, after: RunScore, detect: Callable[[ResponseScore], Refusal], rate: Measure | None = None
) -> "ComparedCases":
    from evals_tui.rates.settling import ComparedCases  # It brings in NumPy.

    compared = ComparedCases(shared_cases(before, after), (before.run.start, after.run.start), detect, rate)
    if rate and compared.rates and rate not in compared.rates:
        raise EvalsError(
            f"there is no {rate.key} rate to compare: no {rate.cases} gave a response in both runs"
        )
    return compared


def todays_detector(
    before: RunScore, after: RunScore, *workspaces: Workspace
) -> Callable[[ResponseScore], Refusal]:
    """With the cues that the runs recorded, and not this machine's, so that all machines say the same."""
    detect = load_detector([*before.run.start.cues, *after.run.start.cues])
    cases = {r.id: case for score in (before, after) for case in score.cases for r in case.responses}
    found: dict[str, Refusal] = {}

    def label(response: ResponseScore) -> Refusal:
        pause_if_asked()
        if response.id not in found:
            output = response.trials[0].response_text  # Only one of the bundles may have all of a long one.
            text = max((workspace.text(output) for workspace in workspaces), key=len)
            case = cases[response.id]
            found[response.id] = detect(
                text, prompt=prompt_of(case.case), answerable=bool(case.review.context)
            )
        return found[response.id]

    return label


def obstacle_between(before: RunScore, after: RunScore) -> str | None:
    """Why no verdicts could tell how a rate changed."""
    return _why_unfit(before, after) or (_PICKED if _picked_for_being_wrong(before, after) else None)


def _why_unfit(before: RunScore, after: RunScore) -> str | None:
    """Why the later run can't stand for a new try of the earlier one's cases."""
    if before.run.order == after.run.order:
        return "both sides are the same run"
    planned = lost = 0
    for index, case in enumerate(after.cases):
        old = before.case(case.name)
        if old and not _lost_trials(old) and (after.run.meant_whole or after.run.last_start_for(index)):
            planned, lost = planned + case.planned_trials, lost + _lost_trials(case)
    why = f"the later run blocked or didn't finish {lost:,} of {count(planned, 'trial')}"
    return why if lost > MOST_LEFT_OUT * planned else None


def _lost_trials(case: CaseScore) -> int:
    ended = {trial.trial for trial in case.trials if trial.outcome is not Outcome.BLOCKED}
    return max(case.planned_trials - len(ended), 0)


def _picked_for_being_wrong(before: RunScore, after: RunScore) -> bool:
    """Whether the later run tried only cases that were wrong before, by `--only` or by naming them."""
    run = after.run
    if run.meant_whole or run.start.picked_by == "sample":
        return False
    if run.start.picked_by not in (None, "name"):
        return True
    wrong = {case.name for case in before.cases if is_wrong(case)}
    named = set(run.start.selected or ())
    return named <= wrong and any(case.responses and case.name not in wrong for case in before.cases)


def _levels(
    measures: Iterable[Measure], runs: Mapping[str, Mapping[Measure, Survey]]
) -> Iterator[tuple[str, dict[str, Estimate]]]:
    for measure in measures:
        if sides := {when: found for when, surveys in runs.items() if (found := surveys[measure].estimate)}:
            yield shared_title(list(sides.values())), sides


def _run(score: RunScore, shared: Sequence[CaseScore], surveys: Mapping[Measure, Survey]) -> ComparedRun:
    run = score.run
    return ComparedRun(
        skill=run.start.skill,
        run_id=storable(run.id),
        label=run.label,
        started_at=run.start.at,
        readiness=score.readiness if score.scope is not Scope.PARTIAL and not run.imported else None,
        refusal_rates=refusal_rates(surveys),
        wrong_rate=surveys[WRONG].estimate,
        usage=run_usage(shared),
    )


def _warnings(before: RunScore, after: RunScore) -> Iterator[str]:
    if before.run.order == after.run.order:
        yield "Both sides are the same run. Name another as BUNDLE@RUN."
    elif before.positions.keys().isdisjoint(after.positions):
        yield "The two runs have no case in common."
    for when, score in (("earlier", before), ("later", after)):
        yield from filter(None, [disclaimer(score.run.fixture)])
        if score.damage:
            yield f"The {when} run's bundle is damaged: {listing(score.damage, 2)}."
        if any(doubt.bars_ready for doubt in score.source_doubts):
            yield f"The {when} run may not be of the source that it names; see its report."
        if score.left_out:
            yield f"The {when} run is partial: {count(score.left_out, 'planned trial')} didn't run."
    for when, score in (("earlier", before), ("later", after)):
        if blocked := sum(t.outcome is Outcome.BLOCKED for case in score.cases for t in case.trials):
            yield f"The {when} run has {count(blocked, 'blocked trial')}, which no rate counts."
    if corrected := [case.name for case in after.cases if case.corrected]:
        yield f"The comparison goes by people's corrections of should: {listing(corrected, 3)}."
