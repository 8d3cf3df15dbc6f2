"""Each claim's slots and verdict, and the readiness that the claims give."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from enum import StrEnum

from evals_tui.bundle.records.trial import Outcome
from evals_tui.fixture.claims import Claim, Criticality, EvidenceClass, Exemption
from evals_tui.fixture.models import Case, CaseType
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.evidence import checks_a_value
from evals_tui.scoring.outcomes import Readiness

_NEEDED = ("evidence_class", "reason_code", "justification", "owner", "expires")


def why_ignored(exemption: Exemption, now: datetime) -> str | None:
    """Why an exemption doesn't hold at this time; None if it does."""
    if lacking := [key for key in _NEEDED if not str(getattr(exemption, key) or "").strip()]:
        return f"it lacks {', '.join(lacking)}"
    end = _end(exemption.expires) if isinstance(exemption.expires, str) else None
    if end is None:
        return f'its expiry, "{exemption.expires}", is no ISO date or time'
    return f"it expired on {exemption.expires}" if now > end else None


def _end(expires: str) -> datetime | None:
    try:
        return datetime.combine(date.fromisoformat(expires.strip()), time.max, UTC)
    except ValueError:
        try:
            moment = datetime.fromisoformat(expires.strip())
        except ValueError:
            return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


class SlotStatus(StrEnum):
    FAILED = "FAILED"
    MISSING = "MISSING"
    AWAITING_REVIEW = "AWAITING_REVIEW"
    PROVEN = "PROVEN"
    BLOCKED = "BLOCKED"
    EXEMPT = "EXEMPT"


class ClaimVerdict(StrEnum):
    FAILED = "FAILED"
    PROVEN = "PROVEN"
    BLOCKED_EXTERNAL = "BLOCKED_EXTERNAL"
    PARTIALLY_PROVEN = "PARTIALLY_PROVEN"
    NOT_ESTABLISHED = "NOT_ESTABLISHED"


@dataclass(frozen=True)
class Slot:
    status: SlotStatus
    cases: tuple[CaseScore, ...]


@dataclass(frozen=True)
class ClaimScore:
    claim: Claim
    verdict: ClaimVerdict
    slots: dict[EvidenceClass, Slot]
    supporting: tuple[CaseScore, ...]
    exempt: tuple[EvidenceClass, ...]
    """The slots with a valid exemption."""
    missing_representations: tuple[str, ...]

    def slots_that_are(self, *statuses: SlotStatus) -> list[EvidenceClass]:
        return [name for name, slot in self.slots.items() if slot.status in statuses]

    @property
    def unqualified(self) -> list[CaseScore]:
        return [score for score in self.supporting if score.evidence.disqualifiers]


def matrix_holes(claim: Claim, cases: Iterable[Case]) -> tuple[str, ...]:
    """The claim's representations that no adversarial case among these could fail on."""
    able = (case for case in cases if case.type is CaseType.ADVERSARIAL and checks_a_value(case))
    tried = {name for case in able for name in case.representations}
    return tuple(name for name in claim.matrix if name not in tried)


def score_claim(
    claim: Claim, supporting: Sequence[CaseScore], now: datetime, *, as_if_accepted: bool = False
) -> ClaimScore:
    """With `as_if_accepted`, whatever awaits review counts as accepted."""
    counted = [score for score in supporting if score.fills_slots]
    exempted = {e.evidence_class for e in claim.exemptions if why_ignored(e, now) is None}
    slots = {}
    for name in claim.slots:
        human = name is EvidenceClass.HUMAN_EVALUATION
        cases = tuple(s for s in counted if (s.review.always if human else s.evidence.effective is name))
        slots[name] = Slot(_slot_status(cases, name in exempted, as_if_accepted), cases)
    holes = matrix_holes(claim, (score.case for score in counted if score.passed)) if claim.matrix else ()
    matrix_whole = not holes and (bool(claim.matrix) or not claim.about_values)
    awaiting = not as_if_accepted and any(score.status.awaits for score in supporting)
    statuses = {slot.status for slot in slots.values()}

    if any(score.failed_or_rejected for score in supporting):
        verdict = ClaimVerdict.FAILED
    elif statuses == {SlotStatus.PROVEN} and matrix_whole and not awaiting:
        verdict = ClaimVerdict.PROVEN
    elif SlotStatus.BLOCKED in statuses and SlotStatus.MISSING not in statuses:
        verdict = ClaimVerdict.BLOCKED_EXTERNAL
    elif SlotStatus.PROVEN in statuses:
        verdict = ClaimVerdict.PARTIALLY_PROVEN
    else:
        verdict = ClaimVerdict.NOT_ESTABLISHED
    exempt = tuple(name for name in claim.slots if name in exempted)
    return ClaimScore(claim, verdict, slots, tuple(supporting), exempt, holes)


def _slot_status(cases: Sequence[CaseScore], exempt: bool, as_if_accepted: bool) -> SlotStatus:
    outcomes = {score.outcome for score in cases}
    if any(score.failed_or_rejected for score in cases):
        return SlotStatus.FAILED
    if Outcome.NOT_TESTED in outcomes:
        return SlotStatus.MISSING
    if not as_if_accepted and any(score.status.awaits for score in cases):
        return SlotStatus.AWAITING_REVIEW
    if Outcome.PASS in outcomes:
        return SlotStatus.PROVEN
    if Outcome.BLOCKED in outcomes:
        return SlotStatus.BLOCKED
    return SlotStatus.EXEMPT if exempt else SlotStatus.MISSING


def deciding(claims: Sequence[ClaimScore]) -> Sequence[ClaimScore]:
    """The claims that readiness rests on: the critical ones, or all if none is critical."""
    return [score for score in claims if score.claim.criticality is Criticality.CRITICAL] or claims


def claims_readiness(claims: Sequence[ClaimScore]) -> Readiness:
    verdicts = {score.verdict for score in deciding(claims)}
    if verdicts <= {ClaimVerdict.PROVEN}:
        return Readiness.READY
    return Readiness.NOT_READY if ClaimVerdict.FAILED in verdicts else Readiness.USABLE_WITH_GAPS
