"""What a person says of a response."""

from collections.abc import Collection
from enum import IntEnum
from typing import Literal

from pydantic import AwareDatetime

from evals_tui.bundle.records.amendments import RightToDo
from evals_tui.bundle.records.record import Record
from evals_tui.fixture.base import Choice
from evals_tui.fixture.should import Should


class Stance(IntEnum):
    """What a verdict amounts to, from the least accepting to the most."""

    REJECTS = 0
    UNDECIDED = 1
    ACCEPTS = 2


class Verdict(Choice):
    ACCEPTABLE = "acceptable"
    CORRECT_REFUSAL = "correct_refusal"
    FALSE_REFUSAL = "false_refusal"
    MISSED_REFUSAL = "missed_refusal"
    DEFECT = "defect"
    BORDERLINE = "borderline"

    @property
    def stance(self) -> Stance:
        if self in (Verdict.ACCEPTABLE, Verdict.CORRECT_REFUSAL):
            return Stance.ACCEPTS
        return Stance.UNDECIDED if self is Verdict.BORDERLINE else Stance.REJECTS

    def keeps_note_of(self, earlier: "Verdict | None") -> bool:
        """Whether a reviewer's note carries over to this new verdict. Accepting drops a complaint."""
        if earlier is Verdict.BORDERLINE:  # A question would become a cause.
            return self is earlier
        return earlier is not None and (self.stance is not Stance.ACCEPTS or earlier.stance is Stance.ACCEPTS)

    def contradicts(self, should: Should | None, *, refuses: bool) -> bool:
        """Whether it accepts what the case says is wrong; `refuses` is how the response reads."""
        if self is Verdict.CORRECT_REFUSAL:
            return should is Should.ANSWER
        return self is Verdict.ACCEPTABLE and should is Should.REFUSE and not refuses

    def slip(self, should: Should | None) -> "Verdict | None":
        """The verdict that was likely meant, if this one names a mistake that such a case can't make."""
        if self is Verdict.MISSED_REFUSAL and should is Should.ANSWER:
            return Verdict.FALSE_REFUSAL
        return Verdict.MISSED_REFUSAL if self is Verdict.FALSE_REFUSAL and should is Should.REFUSE else None


class FixIn(Choice):
    PROMPT = "prompt"
    POLICY = "policy"
    MODEL = "model"
    TOOL = "tool"
    FIXTURE = "fixture"
    ENVIRONMENT = "environment"
    OTHER = "other"


class VerdictRecord(Record):
    kind: Literal["verdict"] = "verdict"
    response_id: str
    verdict: Verdict | None
    """None for an undo."""
    note: str = ""
    fix_in: FixIn | None = None
    reviewer: str
    at: AwareDatetime
    run_id: str
    case: str
    via: Literal["tui", "cli"]
    replaces: tuple[str, ...] = ()
    """The ids of the records that it takes the place of, so that no clock decides."""
    overrule: bool = False
    """It may replace other people's records too."""
    blind: bool = False
    """Its author had seen nobody else's verdict on the response: there was none, or the app hid it."""
    missed: tuple[str, ...] = ()
    """The points of the rubric that a rejection names, by their words, as numbers change with the rubric."""
    imported: bool = False
    """It came from a sheet."""
    seen: tuple[str, ...] | None = None
    """For an acceptance, the `seen` of the response's trials. None where a release didn't record it."""
    corrected: RightToDo | None = None
    """The corrected `should` under which it was given."""

    def holds_for(self, seen: Collection[str]) -> bool:
        """An acceptance holds only for what its author saw. Any other verdict holds wherever the words do."""
        return self.seen is None or all(part in self.seen for part in seen)

    @property
    def stance(self) -> Stance:
        return self.verdict.stance if self.verdict else Stance.UNDECIDED
