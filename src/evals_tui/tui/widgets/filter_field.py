"""The line under a list in which its filter is typed."""

from collections.abc import Callable

from evals_tui.tui.widgets.fields import LineField
from evals_tui.tui.widgets.scrolled import Scrolled

NO_MATCH = "Nothing matches. Esc clears the filter."


class FilterField(LineField):
    """It shows only while it has the keys. The arrows still move in the list."""

    def __init__(self, rows: Scrolled, edited: Callable[[], None], placeholder: str) -> None:
        keys = {
            "up": lambda: rows.action_step(-1),
            "down": lambda: rows.action_step(1),
            "escape": lambda: self._leave_with(""),
            **dict.fromkeys(("enter", "tab"), lambda: self._leave_with(self.value)),
        }
        super().__init__(keys, edited, placeholder)
        self.display = False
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
