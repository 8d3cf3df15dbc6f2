"""Write a remediation note and say where the fix belongs, with causes to pick and earlier notes to reuse."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import Label

from evals_tui.bundle.records.verdict import FixIn
from evals_tui.review.drafts import Draft
from evals_tui.safe_text import one_line, visible
from evals_tui.scoring.causes import cause_key
from evals_tui.tui.styles import cell, clickable, key_hint
from evals_tui.tui.views.view import ROOMY_HEIGHT
from evals_tui.tui.widgets.fields import NoteField, TextEntry
from evals_tui.tui.widgets.lines import Lines, flow

_LABEL = 8
_DIGITS = tuple("123456789")
_PLACES = [None, *FixIn]


class _Pick(NamedTuple):
    """A digit that picked a cause. If typing goes straight on, it was the start of a note after all."""

    digit: str
    fix_in: FixIn | None
    """As it was before."""


class _Chooser(TextEntry, Lines, can_focus=True):
    def type_text(self, text: str) -> None:
        """It takes no text."""


class NoteEditor(Vertical):
    def __init__(self, changed: Callable[[Draft], None], closed: Callable[[bool], None]) -> None:
        """`closed` is told whether the note is to be saved."""
        super().__init__()
        self.display = False
        self._changed = changed
        self._finished = closed
        self._fix_in: FixIn | None = None
        self._earlier: dict[str, FixIn | None] = {}
        self._field = NoteField(self._note_key, self._edited, placeholder="What should be done about it?")
        self._field.before_typing = self._unpick
        self._chooser = _Chooser(self._draw_places)
        self._chooser.first_look, self._chooser.after_edit = self._place_key, self._edited
        self._causes: Sequence[Draft] = ()
        self._rubric: Sequence[str] = ()
        self._missed: set[int] = set()
        self._picked: _Pick | None = None
        self._listed_causes = Lines(self._draw_causes)

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield Label("Note")
            yield self._field
        yield from (self._listed_causes, self._chooser)

    @property
    def draft(self) -> Draft:
        return Draft(note=self._field.text, fix_in=self._fix_in, missed=tuple(sorted(self._missed)))

    def open(
        self,
        draft: Draft,
        earlier: Mapping[str, FixIn | None],
        causes: Sequence[Draft],
        rubric: Sequence[str],
    ) -> None:
        self._rubric, self._missed = rubric, set(draft.missed)
        self._causes, self._picked = causes[: len(_DIGITS)], None
        self._earlier = {visible(note): fix_in for note, fix_in in earlier.items()}
        self._fix_in = draft.fix_in
        self._field.set_text(draft.note)
        self.display = True
        self.take_focus()

    def take_focus(self) -> None:
        self.screen.set_focus(self._field)
        self._redraw()

    def hints(self) -> list[Text]:
        if self.screen.focused is self._chooser:
            keys = [*([("digit", "missed")] if self._rubric else []), ("←→", "fix in"), ("tab", "note")]
        else:
            keys = [("tab", "missed points, fix in" if self._rubric else "fix in"), ("^j", "new line")]
            if self._field.suggestion:
                keys.insert(0, ("→", "complete"))
            elif self._earlier and not self._field.text:
                keys.insert(1, ("↑", "last note"))
            if self._causes and not self._field.text:
                keys.insert(0, ("digit", "cause"))
        return [
            key_hint(*pair) for pair in (("enter", "save"), *keys[:2], ("esc", "keep as a draft"), *keys[2:])
        ]

    def _shared_key(self, key: str) -> bool:
        if key in ("enter", "escape"):
            self._finished(key == "enter")
        elif key in ("tab", "shift+tab"):
            self._picked = None
            self.screen.set_focus(self._field if self.screen.focused is self._chooser else self._chooser)
            self._redraw()
        return key in ("enter", "escape", "tab", "shift+tab")

    def _note_key(self, key: str) -> bool:
        if key == "backspace" and self._picked:
            self._unpick(as_text=False)
        elif key in _DIGITS[: len(self._causes)] and not self._field.text:
            picked = _Pick(key, self._fix_in)
            self.action_pick(_DIGITS.index(key))
            self._picked = picked
            return True
        elif key == "ctrl+j":
            self._field.type_text("\n")
        elif key in ("up", "down") and (note := self._neighbour(1 if key == "up" else -1)) is not None:
            self.action_reuse(note)
        else:
            return self._shared_key(key)
        self._edited()
        return True

    def action_pick(self, index: int) -> None:
        """It never takes the place of words that were typed."""
        cause = self._causes[index]
        if not self._field.text or self._field.text in [visible(each.note) for each in self._causes]:
            self._field.set_text(cause.note)
            self._fix_in = cause.fix_in or self._fix_in
            self._edited()

    def _unpick(self, *, as_text: bool = True) -> None:
        if picked := self._picked:
            self._field.set_text(picked.digit if as_text else "")
            self._fix_in, self._picked = picked.fix_in, None

    def _neighbour(self, step: int) -> int | None:
        """Earlier notes are walked as a shell's history is, but never over words that were typed."""
        notes = ["", *self._earlier]
        if self._field.text not in notes:
            return None
        index = notes.index(self._field.text) + step
        return index if 0 <= index < len(notes) else None

    def action_reuse(self, index: int) -> None:
        note = ["", *self._earlier][index]
        self._field.set_text(note)
        self._fix_in = self._earlier.get(note)
        self._edited()

    def _place_key(self, key: str) -> bool:
        at = _PLACES.index(self._fix_in)
        if key in ("left", "right", "up", "down"):
            self.action_place((at + (1 if key in ("right", "down") else -1)) % len(_PLACES))
        elif key in ("backspace", "delete"):
            self.action_place(0)
        elif key in (*_DIGITS, "0")[: len(self._rubric)]:
            self.action_miss(int(key) or 10)
        for index in (*range(at + 1, len(_PLACES)), *range(1, at + 1)):
            if str(_PLACES[index])[0] == key:
                self.action_place(index)
                break
        return self._shared_key(key)

    def action_miss(self, number: int) -> None:
        self._missed ^= {number}
        self._edited()

    def action_place(self, index: int) -> None:
        self._fix_in = _PLACES[index]
        self._edited()

    def _edited(self) -> None:
        typed, self._picked = self._field.text, None
        at_end = len(typed) > 1 and self._field.cursor_at_end_of_text
        likely = next((note for note in self._earlier if at_end and note.startswith(typed)), typed)
        self._field.suggestion = likely[len(typed) :].partition("\n")[0]
        self._redraw()
        self._changed(self.draft)

    def _redraw(self) -> None:
        self._chooser.redraw()
        self._listed_causes.redraw()

    def _draw_causes(self, width: int) -> list[Text]:
        most_rows = 5 if self.app.size.height >= ROOMY_HEIGHT else 3
        across = -(-len(self._causes) // most_rows)
        typed, cells = cause_key(self._field.text), []
        for index, cause in enumerate(self._causes):
            style = "current" if cause_key(cause.note) == typed else "muted"
            words = cell(cause.note, (width - _LABEL) // across - 3, style)
            cells.append(clickable(Text.assemble((f"{index + 1} ", "key"), words, " "), f"pick({index})"))
        return [
            Text.assemble(cell("" if start else "Causes", _LABEL, "muted"), *cells[start : start + across])
            for start in range(0, len(cells), across or 1)
        ]

    def _draw_places(self, width: int) -> list[Text]:
        focused = self.is_mounted and self.screen.focused is self._chooser
        places = [
            clickable(
                Text.assemble((place, "badge.accent" if place is self._fix_in else "muted")),
                f"place({index})",
            )
            for index, place in enumerate(FixIn, 1)
        ]
        room = max(
            (width - _LABEL) // (-(-len(self._rubric) // 3) or 1) - 7, 8
        )  # So that three lines hold them.
        points = [
            clickable(
                Text.assemble(
                    (f"{number} ", "key" if focused else "muted"),
                    (
                        f"{'✗' if number in self._missed else '○'} {one_line(point, room)}",
                        "bad" if number in self._missed else "muted",
                    ),
                ),
                f"miss({number})",
            )
            for number, point in enumerate(self._rubric, 1)
        ]
        return [
            cell("" if number else name, _LABEL, "key" if focused else "muted") + line
            for name, choices in (("Missed", points), ("Fix in", places))
            for number, line in enumerate(flow(choices, width - _LABEL, gap="  " if width > 70 else " "))
        ]
