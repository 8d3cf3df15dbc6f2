"""The bench's two texts, the prompt and a draft of a subject file, to edit in place or in $EDITOR."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from rich.text import Text
from textual.widget import Widget

from evals_tui.bench.desk import Desk
from evals_tui.bench.drafts import AS_IT_IS, unix_lines
from evals_tui.errors import EvalsError
from evals_tui.files import read_text, write_file
from evals_tui.safe_text import one_line, visible
from evals_tui.tui.background import telling_errors
from evals_tui.tui.file_actions import edit_file
from evals_tui.tui.screens.dialogs import Choice, confirm
from evals_tui.tui.widgets.fields import Keys, NoteField
from evals_tui.tui.widgets.lines import Lines, Pane


class Editor(Pane):
    file_name = "prompt.txt"
    """What the text is called in $EDITOR."""

    def __init__(
        self, read: Callable[[], str], write: Callable[[str], None], keys: Keys, *above: Widget, id: str
    ) -> None:
        """`keys` are those that leave the field."""
        keys = {"enter": self._new_line, "ctrl+j": self._new_line, **keys}
        self.field = NoteField(lambda: keys, self._edited, "")
        super().__init__(*above, self.field, id=id)
        self._read, self._write, self._ending = read, write, ""

    def load(self) -> None:
        """A text that the field can't hold as it is, such as one with control codes, needs $EDITOR."""
        try:
            text = self._read()
            self.field.can_focus = visible(text) == text
        except EvalsError as error:
            text, self.field.can_focus = str(error), False
        self._ending = "\n" * text.endswith("\n")
        self.field.load_text(visible(text).removesuffix("\n"))

    def height_within(self, share: float) -> int:
        """The lines that the text needs, up to a share of the screen. It gets more while it is edited."""
        share = 0.45 if self.screen.focused is self.field else share
        return min(self.field.wrapped_document.height, max(int(self.screen.size.height * share), 1))

    def _new_line(self) -> None:
        self.field.type_text("\n")
        self._edited()

    def _edited(self) -> None:
        with telling_errors(self):
            self._write(self.field.text + self._ending)

    def edit(self) -> None:
        if self.field.can_focus:
            self.screen.set_focus(self.field)
        else:
            self.edit_outside()

    def edit_outside(self) -> None:
        with telling_errors(self), tempfile.TemporaryDirectory() as folder:
            path = Path(folder, self.file_name)
            write_file(path, self._read())
            edit_file(self, path)
            self._write(unix_lines(read_text(path, any_encoding=True)))
        self.load()


class DraftEditor(Editor):
    """A subject file, with a tab for it as it is and one for each draft."""

    def __init__(self, desk: Desk, keys: Keys) -> None:
        self._desk, self.tabs = desk, Lines(self._draw_tabs)
        super().__init__(desk.read, desk.edit, keys, self.tabs, id="draft")
        self.field.show_line_numbers = True

    def load(self) -> None:
        self.file_name = Path(self._desk.file or "").name
        self.caption(self._desk.file or "")
        super().load()

    def edit(self) -> None:
        """Unless the cursor has been moved, it starts on a line that Explain found."""
        found = self._desk.found_lines
        rows = (row for row, line in enumerate(self.field.text.split("\n")) if line.strip() in found)
        if self.field.cursor_location == (0, 0):
            self.field.move_cursor((next(rows, 0), 0))
        super().edit()

    def _draw_tabs(self, width: int) -> list[Text]:
        shown, tabs = self._desk.draft, [None, *self._desk.drafts]
        names = (
            (f" {one_line((draft or AS_IT_IS).name, 18)} ", "current" if draft is shown else "muted")
            for draft in tabs[max(tabs.index(shown) - width // 20, 0) :]
        )
        return [Text(" ").join(map(Text.assemble, names))]

    def _change(self, change: Callable[[], None]) -> None:
        with telling_errors(self):
            change()
        self.load()

    def next_draft(self, by: int) -> None:
        tabs = [None, *self._desk.drafts]
        self._desk.show(tabs[(tabs.index(self._desk.draft) + by) % len(tabs)])
        self.load()

    def next_file(self) -> None:
        desk, files = self._desk, self._desk.target.fixture.subject_files
        if desk.file:
            desk.draft, desk.file = None, files[(files.index(desk.file) + 1) % len(files)]
            self.load()

    def new_draft(self) -> None:
        with telling_errors(self):
            ways = self._desk.ways_to_start()
            labels, about = dict(zip("123456789", ways, strict=False)), f"Of {self._desk.file}. Start from:"
            self.app.push_screen(
                Choice("New draft", about, labels, lambda key: self._change(ways[labels[key]]))
            )

    def drop_draft(self) -> None:
        if draft := self._desk.draft:
            drop = partial(self._change, self._desk.drop_draft)
            confirm(self, f"Delete {draft.name}?", f"{draft.file} itself stays as it is.", "delete", drop)
