"""The lines below the views: what could not be saved, and the key hints."""

from collections.abc import Sequence

from rich.text import Text

from evals_tui.review.triage import Triage
from evals_tui.safe_text import one_line
from evals_tui.tui.styles import cell, clickable, ending, key_hint, spread
from evals_tui.wording import spaced


def failure_lines(triage: Triage, width: int) -> list[Text]:
    """What could not be saved. It stays until a retry works."""
    lines = []
    if (failure := triage.saver.failure) and (waiting := triage.saver.unsaved):
        last = waiting[-1]
        what = f"{last.case.name}, {spaced(last.verdict or 'undo')}" + (f": {last.note}" if last.note else "")
        lines += [
            spread(Text(" NOT SAVED. " + one_line(what, 400)), Text(" ctrl+s tries again "), width),
            cell(" " + ending(failure, width - 2), width),
        ]
    elif failure := triage.drafts.failure:
        lines.append(cell(" Draft not kept: " + ending(failure, width - 18), width))
    for line in lines:
        line.stylize("badge.bad")
    return [clickable(line, "retry") for line in lines]


def hint_line(hints: Sequence[Text], always: Sequence[Text], width: int) -> list[Text]:
    right = Text("   ").join(always) + Text(" ")
    left = Text(" ")
    for hint in hints:
        if left.cell_len + hint.cell_len + right.cell_len + 2 < width:
            left += hint + Text("   ")
    return [spread(left, right, width)]


def general_hints() -> list[Text]:
    return [key_hint("?", "help", "help"), key_hint("q", "quit", "quit")]
