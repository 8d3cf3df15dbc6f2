"""Write a remediation note and say where the fix belongs, with causes to pick and earlier notes to reuse."""

from collections.abc import Callable, Sequence
from functools import partial

from rich.text import Text
from textual.containers import Horizontal, Vertical
from textual.widgets import Label

from evals_tui.bundle.records.verdict import FixIn
from evals_tui.review.drafts import Draft
from evals_tui.review.triage import Purpose, Triage
from evals_tui.safe_text import one_line, visible
from evals_tui.scoring.causes import cause_key
from evals_tui.tui.styles import cell, clickable
from evals_tui.tui.views.view import ROOMY_HEIGHT
from evals_tui.tui.widgets.fields import Keys, NoteField, TextEntry
from evals_tui.tui.widgets.lines import Hints, Lines, flow

_LABEL = 8
_DIGITS = tuple("123456789")
_PLACES = [None, *FixIn]
_PLACEHOLDERS = {
    Purpose.CAUSE: "What should be done about it?",
    Purpose.QUESTION: "What should the next reviewer decide?",
    Purpose.WHAT_CHANGED: "Such as a new model. It will serve for the whole run.",
}


class _Chooser(TextEntry, Lines, can_focus=True):
    def type_text(self, text: str) -> None:
        """It has choices, and takes no text."""


class NoteEditor(Vertical):
    def __init__(self, changed: Callable[[Draft], None], closed: Callable[[bool], None]) -> None:
        """`closed` is told whether the note is to be saved."""
        self._changed = changed
        self._shared_keys: dict[str, Callable[[], object]] = {
            "enter": partial(closed, True),
            "escape": partial(closed, False),
            **dict.fromkeys(("tab", "shift+tab"), self._switch_field),
        }
        self._fix_in: FixIn | None = None
        self._earlier: dict[str, FixIn | None] = {}
        self._field = NoteField(self._note_keys, self._edited, "")
        self._field.before_typing = self._unpick
        self._chooser = _Chooser(self._draw_places)
        self._chooser.own_keys, self._chooser.after_edit = self._chooser_keys, self._edited
        self._causes: Sequence[Draft] = ()
        self._rubric: Sequence[str] = ()
        self._missed: set[int] = set()
        self._picked: tuple[str, FixIn | None] | None = None
        """The digit that picked a cause, and the earlier fix in. If typing goes on, it began a note."""
        self._listed_causes = Lines(self._draw_causes)
        super().__init__(Horizontal(Label("Note"), self._field), self._listed_causes, self._chooser)
        self.display = False

    def open(self, triage: Triage, draft: Draft) -> None:
        """On the triage's open note. Only a cause is offered the other causes and the earlier notes."""
        purpose = triage.note.purpose if triage.note else Purpose.CAUSE
        is_cause = purpose is Purpose.CAUSE
        self._field.placeholder = _PLACEHOLDERS[purpose]
        self._causes = [*triage.causes.values()][: len(_DIGITS)] if is_cause else ()
        self._earlier = {visible(note): fix_in for note, fix_in in triage.earlier_notes.items() if is_cause}
        self._rubric, self._missed, self._picked = triage.rubric, set(draft.missed), None
        self._fix_in = draft.fix_in
        self._field.set_text(draft.note)
        self.display = True
        self.take_focus()

    def take_focus(self) -> None:
        self.screen.set_focus(self._field)
        self._redraw()

    def hints(self) -> Hints:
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
        return dict([("enter", "save"), *keys[:2], ("esc", "keep as a draft"), *keys[2:]])

    def _switch_field(self) -> None:
        self._picked = None
        self.screen.set_focus(self._field if self.screen.focused is self._chooser else self._chooser)
        self._redraw()

    def _note_keys(self) -> Keys:
        text, notes = self._field.text, ["", *self._earlier]
        keys = {**self._shared_keys, "ctrl+j": self._break_line}
        if self._picked:
            keys["backspace"] = self._take_back_pick
        if not text:
            keys |= {digit: partial(self._pick_by_digit, digit) for digit in _DIGITS[: len(self._causes)]}
        if text in notes:  # Earlier notes are walked as a shell's history is, but never over typed words.
            for key, at in (("up", notes.index(text) + 1), ("down", notes.index(text) - 1)):
                if 0 <= at < len(notes):
                    keys[key] = partial(self._reuse, notes[at])
        return keys

    def _break_line(self) -> None:
        self._field.type_text("\n")
        self._edited()

    def _pick_by_digit(self, digit: str) -> None:
        before = self._fix_in
        self.action_pick(_DIGITS.index(digit))
        self._picked = digit, before

    def _take_back_pick(self) -> None:
        self._unpick(as_text=False)
        self._edited()

    def action_pick(self, index: int) -> None:
        """Put a cause into the note, unless that would replace words that were typed."""
        cause = self._causes[index]
        if not self._field.text or self._field.text in [visible(each.note) for each in self._causes]:
            self._field.set_text(cause.note)
            self._fix_in = cause.fix_in or self._fix_in
            self._edited()

    def _unpick(self, *, as_text: bool = True) -> None:
        if self._picked:
            digit, self._fix_in = self._picked
            self._field.set_text(digit if as_text else "")
            self._picked = None

    def _reuse(self, note: str) -> None:
        self._field.set_text(note)
        self._fix_in = self._earlier.get(note)
        self._edited()

    def _chooser_keys(self) -> Keys:
        at = _PLACES.index(self._fix_in)
        # Of the places that share a first letter, it goes to the next.
        places = {str(_PLACES[i])[0]: i for i in (*range(at, 0, -1), *range(len(_PLACES) - 1, at, -1))}
        places |= {"left": at - 1, "up": at - 1, "right": at + 1, "down": at + 1, "backspace": 0, "delete": 0}
        points = enumerate((*_DIGITS, "0")[: len(self._rubric)], 1)
        return {
            **{key: partial(self.action_place, index % len(_PLACES)) for key, index in places.items()},
            **{digit: partial(self.action_miss, number) for number, digit in points},
            **self._shared_keys,
        }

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
        self._changed(Draft(note=typed, fix_in=self._fix_in, missed=tuple(sorted(self._missed))))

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
        looks = ((place, "badge.accent" if place is self._fix_in else "muted") for place in FixIn)
        places = [clickable(Text.assemble(each), f"place({index})") for index, each in enumerate(looks, 1)]
        across = -(-len(self._rubric) // 3) or 1  # So that three lines hold them.
        room, points = max((width - _LABEL) // across - 7, 8), []
        for number, point in enumerate(self._rubric, 1):
            mark, style = ("✗", "bad") if number in self._missed else ("○", "muted")
            words = (f"{number} ", "key" if focused else "muted"), (f"{mark} {one_line(point, room)}", style)
            points.append(clickable(Text.assemble(*words), f"miss({number})"))
        return [
            cell("" if number else name, _LABEL, "key" if focused else "muted") + line
            for name, choices in (("Missed", points), ("Fix in", places))
            for number, line in enumerate(flow(choices, width - _LABEL, gap="  " if width > 70 else " "))
        ]
