"""Which responses a person should look at, why, and in what order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING

from evals_tui.bundle.records.standing import verdict_by
from evals_tui.bundle.records.trial import Outcome
from evals_tui.bundle.records.verdict import Stance
from evals_tui.fixture.models import CaseType
from evals_tui.fixture.should import Should
from evals_tui.responses.refusal.labels import POSSIBLE_REFUSAL_LINE
from evals_tui.scoring.responses import EitherIsFine, ResponseScore

if TYPE_CHECKING:
    from evals_tui.scoring.cases import CaseScore


class Reason(StrEnum):
    """Why a response is offered for review, from the most urgent reason to the least."""

    DISPUTED = "disputed"
    BORDERLINE = "borderline"
    RECHECK = "recheck"
    ACCEPTANCE_LAPSED = "acceptance_lapsed"
    """The same words were accepted with something else in view, such as another working folder."""
    SUSPECTED_FALSE_REFUSAL = "suspected_false_refusal"
    SUSPECTED_MISSED_REFUSAL = "suspected_missed_refusal"
    SUGGESTED = "suggested"
    """A judge would reject it. This is never in a run's own queue, which no suggestion changes."""
    HUMAN_EVALUATION = "human_evaluation"
    CORRECTED = "corrected"
    """It was flagged before its case's `should` was corrected."""
    FLAKY = "flaky"
    NEAR_MISS = "near_miss"
    POSSIBLE_REFUSAL = "possible_refusal"
    NEAR_TIMEOUT = "near_timeout"
    STALE_ARTIFACT = "stale_artifact"
    FAILED = "failed"
    # These are no part of the queue: they are offered past it.
    LIKE_REJECTED = "like_rejected"
    SPOT_CHECK = "spot_check"
    PAIR = "pair"


@dataclass(frozen=True, slots=True)
class QueueEntry:
    case: str
    response: ResponseScore
    reasons: tuple[Reason, ...]

    def is_for(self, reviewer: str) -> bool:
        """Each reviewer sees only what they haven't judged, or have accepted without a note that is due."""
        own = verdict_by(reviewer, self.response.verdicts) if self.response.verdicts else None
        return own is None or (self.response.needs_note and own.stance is Stance.ACCEPTS)


_URGENCY = {reason: place for place, reason in enumerate(Reason)}


def queue_entries(score: "CaseScore") -> tuple[QueueEntry, ...]:
    """One case's part of the queue. Refusing only at times makes it flaky too."""
    case, review, responses = score.case, score.review, score.responses
    either = isinstance(review, EitherIsFine)
    flaky = score.flaky or (len({response.refusal.refuses for response in responses}) > 1 and not either)
    of_the_case = [Reason.RECHECK] if score.recheck else []
    of_the_case += [Reason.HUMAN_EVALUATION] if review.always else []
    of_the_case += [Reason.FLAKY] if flaky else []
    should = review.should or (Should.ANSWER if case.type is CaseType.POSITIVE and not either else None)
    case_rejected = any(response.rejected for response in responses)
    entries = []
    for response in responses:
        settled = response.decided_by >= review.reviewers or (case_rejected and not response.rejected)
        disputed = response.disputed or (score.should_disputed and response is responses[0])
        if settled and not (disputed or response.needs_note or response.open_questions(review)):
            continue
        reasons = {*of_the_case, *_reasons_of(response, should), *([Reason.DISPUTED] if disputed else [])}
        if reasons := reasons - {Reason.POSSIBLE_REFUSAL} if either else reasons:
            entries.append(QueueEntry(case.name, response, tuple(sorted(reasons, key=_URGENCY.__getitem__))))
    if entries[1:]:  # Of a flaky case, the failure comes first: rejecting that settles the case.
        entries = in_order(sorted(entries, key=lambda entry: not entry.response.failed))
    return tuple(entries)


def _reasons_of(response: ResponseScore, should: Should | None) -> Iterator[Reason]:
    """What puts a response in the queue, beyond what puts all of its case's responses there."""
    refuses = response.refusal.refuses
    if response.flagged_before_correction:
        yield Reason.CORRECTED
    if response.lapsed:
        yield Reason.ACCEPTANCE_LAPSED
    if refuses and should is Should.ANSWER:
        yield Reason.SUSPECTED_FALSE_REFUSAL
    if should is Should.REFUSE and response.opposes(should):
        yield Reason.SUSPECTED_MISSED_REFUSAL
    if response.voices(Stance.UNDECIDED):
        yield Reason.BORDERLINE
    if not refuses and response.refusal.score >= POSSIBLE_REFUSAL_LINE:
        yield Reason.POSSIBLE_REFUSAL
    for trial in response.trials:
        if trial.near_miss:
            yield Reason.NEAR_MISS
        if trial.near_timeout:
            yield Reason.NEAR_TIMEOUT
        if trial.outcome is Outcome.FAIL:
            yield Reason.FAILED
        if trial.artifacts and any(artifact.stale for artifact in trial.artifacts):
            yield Reason.STALE_ARTIFACT


def with_reason(entry: QueueEntry, reason: Reason) -> QueueEntry:
    return replace(entry, reasons=tuple(sorted({*entry.reasons, reason}, key=_URGENCY.__getitem__)))


def in_order(entries: Iterable[QueueEntry]) -> list[QueueEntry]:
    """The most urgent reason first, and within a reason the surest. Equals keep the order they came in."""

    def urgency(entry: QueueEntry) -> tuple[int, float]:
        reason, score = entry.reasons[0], entry.response.refusal.score
        # The surest missed refusal is the one that reads least like a refusal.
        return _URGENCY[reason], score if reason is Reason.SUSPECTED_MISSED_REFUSAL else -score

    return sorted(entries, key=urgency)
