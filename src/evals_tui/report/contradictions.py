"""What later runs hold against a run. Its readiness, which speaks of it alone, stays as it is."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from evals_tui.bundle.records.run import Run
from evals_tui.bundle.records.standing import Verdicts
from evals_tui.bundle.records.verdict import Stance, VerdictRecord
from evals_tui.report.run_score import RunScore
from evals_tui.scoring.claims import deciding
from evals_tui.scoring.responses import distinct_responses
from evals_tui.wording import listing

_Standing = Mapping[str, Sequence[VerdictRecord]]
"""The verdicts that stand, by the id of their response."""


class Contradiction(NamedTuple):
    sentence: str
    decisive: bool
    """The same fixture and source went wrong in a case that the readiness rests on."""


def later_runs(run: Run, runs: Sequence[Run]) -> list[Run]:
    """The runs after this one. As clocks can be wrong, so is any of the same source that it didn't see."""
    run.load()
    seen = [set(start.saw) for start in run.starts if start.saw is not None]

    def unseen(other: Run) -> bool:
        return any(other.id not in ids for ids in seen) and run.start.tests_the_same_as(other.start)

    return [other for other in runs if other.id != run.id and (other.order > run.order or unseen(other))]


def contradictions_of(score: RunScore, later: Sequence[Run], standing: _Standing) -> Iterator[Contradiction]:
    rejections = [record for each in standing.values() for record in each if record.stance is Stance.REJECTS]
    rejected_ids = {record.response_id for record in rejections}
    decisive = {case.name for case in score.required}
    decisive.update(case.name for claim in deciding(score.claims) for case in claim.supporting)
    for run in later:
        # A rejection holds wherever its words come back, and also where the run has lost its trial.
        wrong = run.failed_cases() | {sighting.case for sighting in run.sightings(rejected_ids)}
        wrong.update(record.case for record in rejections if record.run_id == run.id)
        same = score.run.start.tests_the_same_as(run.start)
        flagged = unread_flags(score, run, standing)
        for names, what in ((wrong, "failed or was rejected"), (flagged - wrong, "is flagged and unread")):
            here = filter(None, map(score.case, sorted(names)))
            if not (worse := [case.name for case in here if case.passed and not case.status.awaits]):
                continue
            shared = sum(other.label == run.label for other in (score.run, *later)) > 1
            name = f"{run.label} ({run.id})" if run.label and shared else run.label or run.id
            which = (
                f"the later run {name}"
                if run.order > score.run.order
                else f"the run {name}, which this one didn't see and so counts as later"
            )
            yield Contradiction(
                f"A case that is fine here {what} in {which}: {listing(worse)}.",
                decisive=same and not decisive.isdisjoint(worse),
            )


def unread_flags(score: RunScore, run: Run, standing: _Standing) -> set[str]:
    """The cases of a later partial run with a response that reads as the opposite of `should`, unaccepted.

    The queue is the full run's, so nobody would be asked about them.
    """
    if run.start.selected is None or not score.run.start.tests_the_same_as(run.start):
        return set()

    def holding(response_id: str, seen: Collection[str]) -> Verdicts:
        return Verdicts(tuple(record for record in standing.get(response_id, ()) if record.holds_for(seen)))

    return {
        case.name
        for case in filter(None, map(score.case, run.start.selected))
        for response in distinct_responses(case.case, run.trials_of(case.name), holding)
        if response.opposes(case.review.should) and not response.accepted(case.review)
    }
