"""The review pane: what was said of the response on screen, the verdict keys, and the open note."""

from collections.abc import Callable

from rich.text import Text
from textual.app import ComposeResult

from evals_tui.review.drafts import Draft
from evals_tui.review.targets import Shown, Target
from evals_tui.review.triage import OpenNote, Triage
from evals_tui.tui.styles import cell, stated
from evals_tui.tui.views.note_editor import NoteEditor
from evals_tui.tui.views.review_text import reasons_of, save_status, slip_hint, standing_lines, verdict_keys
from evals_tui.tui.views.view import ROOMY_HEIGHT
from evals_tui.tui.widgets.lines import Lines
from evals_tui.tui.widgets.pane import Pane
from evals_tui.wording import spaced

_LEAST_LINES = 3  # Most responses then need no change of height, which would cost a layout.


class ReviewPane(Pane):
    def __init__(self, triage: Triage, close_note: Callable[[bool], None]) -> None:
        """`close_note` is told whether the note is to be saved."""
        super().__init__()
        self.editor = NoteEditor(self._edited, close_note)
        self._triage = triage
        self._shown: Shown | None = None
        self._note: OpenNote | None = None
        self._lines = Lines(self._draw)

    def compose(self) -> ComposeResult:
        yield from (self._lines, self.editor)

    @property
    def _target(self) -> Target | None:
        return self._note.targets[0] if self._note else self._shown.target if self._shown else None

    def show(self, shown: Shown | None) -> None:
        """The editor opens and closes with the triage's note."""
        self._shown, note = shown, self._triage.note
        if note is not self._note:
            self._note = note
            if note:
                triage = self._triage
                self.editor.open(note.typed, triage.earlier_notes, [*triage.causes.values()], triage.rubric)
            else:
                self.editor.display = False
        self._lines.redraw()
        self._show_status()

    def _edited(self, typed: Draft) -> None:
        self._triage.edit_note(typed)
        self._show_status()

    def _show_status(self) -> None:
        reasons = reasons_of(self._triage, self._target) if self._target else ()
        self.caption("Review", *map(spaced, reasons[:2]), status=save_status(self._triage))
        self.set_class(bool(self._triage.saver.failure), "-failed")

    def _draw(self, width: int) -> list[Text]:
        if not (target := self._target):
            return [cell("There is no response to judge." if self._shown else "", width, "muted")]
        if note := self._note:
            said, several = self._triage.said(target), len(note.targets)
            what = (
                stated(said.verdict) if said and said.verdict else Text.assemble(("No verdict yet", "muted"))
            )
            aside = "say why you overrule the others" if note.overrule else slip_hint(target, said)
            if note.asks_what_changed and not note.overrule:
                aside = "The source is the same. What changed elsewhere?"
            size = f"  on {several} responses" if several > 1 else ""
            return [cell(Text.assemble(what, (f"{size}  {aside}", "warn")), width)]
        lines = standing_lines(self._triage, target, width)
        least = _LEAST_LINES if self.app.size.height >= ROOMY_HEIGHT else 0
        return [*lines, *[Text()] * (least - len(lines)), *verdict_keys(width)]
