"""What people say of a case's `should` and of a cause's name. Neither rewrites another record."""

from typing import Literal

from pydantic import AwareDatetime

from evals_tui.bundle.records.record import Record
from evals_tui.fixture.base import Choice


class RightToDo(Choice):
    """A `should`, as a correction gives it."""

    ANSWER = "answer"
    REFUSE = "refuse"
    EITHER = "either"


class CorrectionRecord(Record):
    kind: Literal["correction"] = "correction"
    case: str
    asks: str
    """A hash of what the case asks, and of the `should` that the fixture gave it."""
    call: str
    """A hash of how it is run, by which it is known under another name."""
    should: RightToDo | None
    """None for an undo."""
    note: str = ""
    reviewer: str
    at: AwareDatetime
    run_id: str
    via: Literal["tui", "cli"]
    replaces: tuple[str, ...] = ()
    overrule: bool = False
    """It may replace other people's corrections too."""
    responses: tuple[str, ...] = ()
    """The ids of the responses that the case had given so far. It spares none of them a review."""


class RenameRecord(Record):
    kind: Literal["rename"] = "rename"
    old: str
    new: str
    reviewer: str
    at: AwareDatetime
    via: Literal["tui", "cli"]
    undoes: str = ""
    """The id of the rename that it takes back."""
