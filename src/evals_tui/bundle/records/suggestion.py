"""What a machine says of a response. It orders the work and is graded by people; it is never evidence."""

from typing import Literal

from pydantic import AwareDatetime

from evals_tui.bundle.records.record import Record
from evals_tui.bundle.records.verdict import Stance, Verdict

DETECTOR = "detector"
"""The name under which the refusal detector is graded. No judge may take it."""
LONGEST_REASON = 2000


class SuggestionRecord(Record):
    kind: Literal["suggestion"] = "suggestion"
    by: Literal["machine"]
    """It has no default, so that every stored line says it."""
    judge: str
    response_id: str
    verdict: Verdict | None
    """None if the judge's reply couldn't be read. `reason` then holds the reply."""
    reason: str = ""
    at: AwareDatetime
    run_id: str
    case: str

    @property
    def stance(self) -> Stance:
        return self.verdict.stance if self.verdict else Stance.UNDECIDED
