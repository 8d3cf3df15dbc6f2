"""Widgets that take typing. While one has the focus, the app hands it every key, and no binding acts."""

import unicodedata
from collections.abc import Callable, Mapping
from functools import partial

from textual import events
from textual.app import App
from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import Input, TextArea

from evals_tui.safe_text import one_line, visible
from evals_tui.tui.widgets.scrolled import Scrolled
from evals_tui.tui.widgets.viewer import Viewer

NO_MATCH = "Nothing matches. Esc clears the filter."
Keys = Mapping[str, Callable[[], object]]
"""Keys that are not typed into a field, each with what it does."""


class TextEntry:
    """A widget that applies keys at once and in order. Left to bubble, a letter could overtake Backspace."""

    own_keys: Callable[[], Keys]
    after_edit: Callable[[], None]

    def type_text(self, text: str) -> None:
        raise NotImplementedError

    async def take(self, event: events.Key | events.Paste, app: App[None]) -> None:
        assert isinstance(self, Widget)
        if isinstance(event, events.Paste):
            self.type_text(event.text)
        elif act := self.own_keys().get(event.key):
            act()
            return
        elif event.character and unicodedata.category(event.character[0]) != "Cc":
            # Not `is_printable`, which leaves out most spaces, the joiners, and emoji newer than this Python.
            self.type_text(event.character)
        elif own := [binding for binding in Binding.make_bindings(self.BINDINGS) if binding.key == event.key]:
            await app.run_action(own[0].action, self)
        self.after_edit()


class LineField(TextEntry, Input):
    def __init__(self, keys: Keys, value: str = "") -> None:
        super().__init__(value, compact=True, select_on_focus=False)
        self.own_keys, self.after_edit, self.cursor_blink = lambda: keys, lambda: None, False

    def type_text(self, text: str) -> None:
        self.replace(one_line(text.strip("\r\n")), *self.selection)


class NoteField(TextEntry, TextArea):
    def __init__(
        self, own_keys: Callable[[], Keys], after_edit: Callable[[], None], placeholder: str
    ) -> None:
        super().__init__(placeholder=placeholder, compact=True, highlight_cursor_line=False)
        self.before_typing: Callable[[], None] = lambda: None
        self.own_keys, self.after_edit, self.cursor_blink = own_keys, after_edit, False

    def type_text(self, text: str) -> None:
        self.before_typing()
        safe = visible(text.replace("\r\n", "\n").replace("\r", "\n"))
        self.replace(safe, *self.selection, maintain_selection_offset=False)

    def set_text(self, text: str) -> None:
        self.load_text(visible(text))
        self.move_cursor(self.document.end)


class FilterField(LineField):
    """The filter of a list, which shows only while it has the keys. The arrows still move in the list."""

    def __init__(self, rows: Scrolled, edited: Callable[[], None], placeholder: str) -> None:
        self._keys = {
            "up": lambda: rows.action_step(-1),
            "down": lambda: rows.action_step(1),
            "escape": lambda: self._leave_with(""),
            **dict.fromkeys(("enter", "tab"), lambda: self._leave_with(self.value)),
        }
        super().__init__(self._keys)
        self.after_edit, self.placeholder, self.display = edited, placeholder, False
        self._rows = rows

    def open(self) -> None:
        self.display = True
        self.screen.set_focus(self)

    def set(self, query: str) -> None:
        self.value, self.cursor_position = query, len(query)
        self.after_edit()

    def caption(self, matches: int) -> str:
        return f"{matches:,} for {self.value.strip()}" if self.value.strip() else ""

    def _leave_with(self, query: str) -> None:
        self.screen.set_focus(self._rows)
        self.display = False
        self.set(query)


class SearchField(FilterField):
    """The same for a document. Enter goes to the next match."""

    def __init__(self, viewer: Viewer) -> None:
        super().__init__(viewer, self._search, "Search; Enter finds the next")
        self._keys |= {"enter": partial(self._search, again=True), "tab": self._keys["escape"]}
        self._viewer = viewer

    def _search(self, *, again: bool = False) -> None:
        self.set_class(not self._viewer.find(self.value, again=again), "-fruitless")
