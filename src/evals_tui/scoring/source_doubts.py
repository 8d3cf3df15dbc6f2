"""What a run's own records hold against the source that it says it tested."""

from typing import NamedTuple

from evals_tui.bundle.records.run import Run


class Doubt(NamedTuple):
    """A reason to doubt which source a run tested. A run that has one is never current."""

    sentence: str
    bars_ready: bool = False


def unknown_source(cause: str) -> str:
    return f"The source is unknown, so the run can't be shown to be current: {cause}."


def source_doubts(run: Run) -> list[Doubt]:
    """The run's doubts, the gravest first."""
    checks = [trial.source_check for trial in run.trials if trial.source_check]
    doubts = [
        Doubt(f"The source was replaced during the run, so it can't be READY: {check.replaced}.", True)
        for check in checks
        if check.replaced
    ][:1]
    # An interrupted part has no last trial. The part that resumes it compares the source in its place.
    promised = {start.shard: start.id for start in run.starts if start.checks_source}
    if set(promised.values()) - {check.ends for check in checks} and not run.lacks_trials():
        doubts.append(Doubt("The source was not compared at the end of the run, so it can't be READY.", True))
    doubts += [Doubt(unknown_source(start.source_unknown)) for start in run.starts if start.source_unknown]
    doubts += [
        Doubt(f"The source changed during the run, so it is never current: {check.changed}.")
        for check in checks
        if check.changed
    ][-1:]
    return list(dict.fromkeys(doubts))
