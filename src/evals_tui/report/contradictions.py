"""What later runs hold against a run. Its readiness, which speaks of it alone, stays as it is."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from evals_tui.bundle.records.run import Run
from evals_tui.bundle.records.verdict import Stance, VerdictRecord
from evals_tui.report.run_score import RunScore
from evals_tui.wording import listing


class Contradiction(NamedTuple):
    sentence: str
    decisive: bool
    """The same fixture and source failed a case that the readiness rests on."""


def later_runs(run: Run, runs: Sequence[Run]) -> list[Run]:
    """No clock decides where the records can: a run of the same source that it didn't see is later."""
    run.load()
    seen = [set(start.saw) for start in run.starts if start.saw is not None]

    def unseen(other: Run) -> bool:
        return any(other.id not in ids for ids in seen) and run.start.tests_the_same_as(other.start)

    return [other for other in runs if other.id != run.id and (other.order > run.order or unseen(other))]


def contradictions_of(
    score: RunScore, later: Sequence[Run], standing: Iterable[VerdictRecord]
) -> Iterator[Contradiction]:
    rejected: dict[str, set[str]] = {}
    for record in standing:
        if record.stance is Stance.REJECTS:
            rejected.setdefault(record.run_id, set()).add(record.case)
    deciding = {case.name for case in score.required}
    deciding.update(case.name for claim in score.deciding_claims for case in claim.supporting)
    for run in later:
        wrong = run.failed_cases() | rejected.get(run.id, set())
        if worse := sorted(name for name in wrong if (case := score.case(name)) and case.by_review.passed):
            which = (
                f"the later run {run.id}"
                if run.order > score.run.order
                else f"the run {run.id}, which this one didn't see and so counts as later"
            )
            yield Contradiction(
                f"What passes here failed or was rejected in {which}: {listing(worse)}.",
                decisive=score.run.start.tests_the_same_as(run.start) and not deciding.isdisjoint(worse),
            )
