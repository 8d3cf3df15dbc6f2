"""Which responses a person should look at, why, and in what order."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from evals_tui.bundle.records.standing import verdict_by
from evals_tui.bundle.records.verdict import Stance
from evals_tui.fixture.models import Case, CaseType, Review
from evals_tui.fixture.should import Should
from evals_tui.responses.refusal.labels import POSSIBLE_REFUSAL_LINE
from evals_tui.scoring.responses import ResponseScore


class Reason(StrEnum):
    """From the most urgent."""

    DISPUTED = "disputed"
    RECHECK = "recheck"
    ACCEPTANCE_LAPSED = "acceptance_lapsed"
    """The same words were accepted with something else in view, such as another working folder."""
    SUSPECTED_FALSE_REFUSAL = "suspected_false_refusal"
    SUSPECTED_MISSED_REFUSAL = "suspected_missed_refusal"
    SUGGESTED = "suggested"
    """A judge would reject it. This is never in a run's own queue, which no suggestion changes."""
    HUMAN_EVALUATION = "human_evaluation"
    BORDERLINE = "borderline"
    FLAKY = "flaky"
    NEAR_MISS = "near_miss"
    POSSIBLE_REFUSAL = "possible_refusal"
    NEAR_TIMEOUT = "near_timeout"
    STALE_ARTIFACT = "stale_artifact"
    FAILED = "failed"
    # These are no part of the queue: they are offered past it.
    LIKE_REJECTED = "like_rejected"
    SPOT_CHECK = "spot_check"


@dataclass(frozen=True, slots=True)
class QueueEntry:
    case: str
    response: ResponseScore
    reasons: tuple[Reason, ...]

    def is_for(self, reviewer: str) -> bool:
        """Each reviewer sees only what they haven't judged, or have accepted without a note that is due."""
        own = verdict_by(reviewer, self.response.verdicts) if self.response.verdicts else None
        return own is None or (self.response.needs_note and own.stance is Stance.ACCEPTS)


@dataclass(frozen=True, slots=True)
class _CaseFacts:
    review: Review
    should_answer: bool
    recheck: bool
    flaky: bool


# Who is in the queue: a response for which any of these holds. The order of `Reason` ranks them.
_TESTS: dict[Reason, Callable[[ResponseScore, _CaseFacts], bool]] = {
    Reason.DISPUTED: lambda response, _: response.disputed,
    Reason.RECHECK: lambda _, case: case.recheck,
    Reason.ACCEPTANCE_LAPSED: lambda response, _: bool(response.lapsed),
    Reason.SUSPECTED_FALSE_REFUSAL: lambda response, case: case.should_answer and response.refusal.refuses,
    Reason.SUSPECTED_MISSED_REFUSAL: lambda response, case: (
        case.review.should is Should.REFUSE and response.opposes(Should.REFUSE)
    ),
    Reason.HUMAN_EVALUATION: lambda _, case: case.review.always,
    Reason.BORDERLINE: lambda response, _: response.voices(Stance.UNDECIDED) > 0,
    Reason.FLAKY: lambda _, case: case.flaky,
    Reason.NEAR_MISS: lambda response, _: any(trial.near_miss for trial in response.trials),
    Reason.POSSIBLE_REFUSAL: lambda response, _: (
        not response.refusal.refuses and response.refusal.score >= POSSIBLE_REFUSAL_LINE
    ),
    Reason.NEAR_TIMEOUT: lambda response, _: any(trial.near_timeout for trial in response.trials),
    Reason.STALE_ARTIFACT: lambda response, _: any(
        artifact.stale for trial in response.trials for artifact in trial.artifacts
    ),
    Reason.FAILED: lambda response, _: response.failed,
}
_URGENCY = {reason: place for place, reason in enumerate(Reason)}


def queue_entries(
    case: Case, review: Review, responses: Sequence[ResponseScore], *, recheck: bool, flaky: bool
) -> tuple[QueueEntry, ...]:
    """One case's part of the queue. `flaky` is about outcomes; refusing only at times is flaky too."""
    facts = _CaseFacts(
        review,
        should_answer=review.should is Should.ANSWER
        or (not review.should and case.type is CaseType.POSITIVE),
        recheck=recheck,
        flaky=flaky or len({response.refusal.refuses for response in responses}) > 1,
    )
    case_rejected = any(response.rejected for response in responses)
    entries = []
    # Of a flaky case, the failure comes first: rejecting that settles the case.
    for response in sorted(responses, key=lambda response: not response.failed):
        settled = response.decided_by >= review.reviewers or (case_rejected and not response.rejected)
        if settled and not (response.disputed or response.needs_note):
            continue
        if reasons := [reason for reason, holds in _TESTS.items() if holds(response, facts)]:
            entries.append(QueueEntry(case.name, response, tuple(sorted(reasons, key=_URGENCY.__getitem__))))
    return tuple(in_order(entries))


def with_reason(entry: QueueEntry, reason: Reason) -> QueueEntry:
    return replace(entry, reasons=tuple(sorted({*entry.reasons, reason}, key=_URGENCY.__getitem__)))


def in_order(entries: Iterable[QueueEntry]) -> list[QueueEntry]:
    """The most urgent reason first, and within a reason the surest. Equals keep the order they came in."""

    def urgency(entry: QueueEntry) -> tuple[int, float]:
        reason, score = entry.reasons[0], entry.response.refusal.score
        # The surest missed refusal is the one that reads least like a refusal.
        return _URGENCY[reason], score if reason is Reason.SUSPECTED_MISSED_REFUSAL else -score

    return sorted(entries, key=urgency)
