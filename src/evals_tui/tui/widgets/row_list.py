"""A list with a cursor, quick at any length."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from rich.text import Text
from textual import events
from textual.strip import Strip

from evals_tui.tui.paint import painter, to_strip
from evals_tui.tui.widgets.scrolled import Scrolled

Row = TypeVar("Row")


class RowList(Scrolled, Generic[Row]):
    """Its owner is called, not sent messages, so that the next key already finds the new row in place."""

    def __init__(
        self,
        draw: Callable[[Row, int], Text],
        moved: Callable[[Row], None],
        chosen: Callable[[], object],
        *,
        id: str | None = None,
    ) -> None:
        super().__init__(id=id)
        self.rows: Sequence[Row] = ()
        self.index = 0
        self.empty = ""
        """What to do next, shown when there are no rows."""
        self._draw = draw
        self._moved = moved
        self._chosen = chosen
        self._top = 0

    @property
    def current(self) -> Row | None:
        return self.rows[self.index] if self.rows else None

    @property
    def rows_in_sight(self) -> Sequence[Row]:
        return self.rows[self._top : self._top + self.size.height]

    def show(self, rows: Sequence[Row], index: int) -> None:
        """The cursor keeps its place on the screen when rows come or go above it."""
        if rows is not self.rows and self._top:
            self._top += index - self.index
        self.rows = rows
        self._place_cursor(index)

    def _place_cursor(self, index: int) -> None:
        self.index = max(min(index, len(self.rows) - 1), 0)
        height = max(self.size.height, 1)
        self._top = min(max(self._top, self.index - height + 1), self.index, len(self.rows) - height)
        self._top = max(self._top, 0)
        self.refresh()

    def on_resize(self) -> None:
        self._place_cursor(self.index)

    def _move_to(self, index: int) -> None:
        before = self.index
        self._place_cursor(index)
        if self.index != before:
            self._moved(self.rows[self.index])

    def action_step(self, rows: int) -> None:
        self._move_to(self.index + rows)

    def action_jump(self, fraction: float) -> None:
        self._move_to(round(fraction * (len(self.rows) - 1)))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and offset.x < self.text_width and self._top + offset.y < len(self.rows):
            self._move_to(self._top + offset.y)
            if event.chain == 2:
                self._chosen()

    def extent(self) -> tuple[float, float]:
        total = max(len(self.rows), 1)
        return self._top / total, min((self._top + self.size.height) / total, 1)

    def draw_line(self, y: int) -> Strip:
        console, width, style = painter(self.app), self.text_width, self.rich_style
        index = self._top + y
        if not self.rows:
            lines = Text.assemble((self.empty, "muted")).wrap(console, max(width - 2, 1))
            return to_strip(Text(" ") + lines[y] if y < len(lines) else Text(), console, width, style)
        if index >= len(self.rows):
            return Strip.blank(width, style)
        here = index == self.index
        text = Text.assemble(("▌" if here else " ", "accent"), self._draw(self.rows[index], width - 1))
        return to_strip(text, console, width, style + console.get_style("cursor") if here else style)
