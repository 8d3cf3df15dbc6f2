"""A list with a cursor, quick at any length."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Generic, TypeVar

from rich.text import Text
from textual import events
from textual.geometry import Region
from textual.strip import Strip

from evals_tui.tui.styles import Canvas, styled
from evals_tui.tui.widgets.scrolled import Scrolled

RowT = TypeVar("RowT")
_MOST_CACHED = 500


@dataclass(frozen=True, eq=False)
class _Line(Generic[RowT]):
    row: RowT
    here: bool
    state: object

    def looks_like(self, other: "_Line[RowT]") -> bool:
        return self.row is other.row and self.here == other.here and self.state == other.state


class RowList(Scrolled, Generic[RowT]):
    """Its owner is called, not sent messages, so that the next key already finds the new row in place."""

    def __init__(
        self,
        draw: Callable[[RowT, int], Text],
        moved: Callable[[RowT], None],
        chosen: Callable[[], object],
        *,
        state: Callable[[RowT], object] = lambda _: object(),
        is_heading: Callable[[RowT], bool] = lambda _: False,
    ) -> None:
        """`state` is whatever else a row's look depends on. A row is drawn anew only when that changes."""
        super().__init__()
        self.rows: Sequence[RowT] = ()
        self.index = 0
        self.empty = ""
        """What to do next, shown when there are no rows."""
        self._draw = draw
        self._moved = moved
        self._chosen = chosen
        self._state = state
        self._is_heading = is_heading
        self._top = 0
        self._lines: list[_Line[RowT]] = []
        self._strips: dict[int, tuple[_Line[RowT], Canvas, Strip]] = {}

    @property
    def current(self) -> RowT | None:
        return self.rows[self.index] if self.rows else None

    def show(self, rows: Sequence[RowT], index: int) -> None:
        """The cursor keeps its place on the screen when rows come or go above it."""
        if rows is not self.rows and self._top:
            self._top += index - self.index
        self.rows = rows
        self._place_cursor(index)

    def bring_to_top(self, index: int) -> None:
        self._top = index
        self._place_cursor(index)

    def _place_cursor(self, index: int) -> None:
        index, height = max(min(index, len(self.rows) - 1), 0), max(self.size.height, 1)
        # The cursor goes on past a heading, and a heading stays in sight above its first row.
        before, after = range(index, -1, -1), range(index, len(self.rows))
        nearest = chain(before, after) if index < self.index else chain(after, before)
        self.index = first = next((i for i in nearest if self.rows and not self._is_heading(self.rows[i])), 0)
        while first and self.index - first < height - 1 and self._is_heading(self.rows[first - 1]):
            first -= 1
        self._top = min(max(self._top, self.index - height + 1), first, len(self.rows) - height)
        self._top = max(self._top, 0)
        self.repaint()

    def repaint(self) -> None:
        """Those lines that have changed."""
        before, (width, height) = self._lines, self.size
        in_sight = enumerate(self.rows[self._top : self._top + height], self._top)
        self._lines = [_Line(row, index == self.index, self._state(row)) for index, row in in_sight]
        if not before or len(before) != len(self._lines) or self.thumb() != self._thumb:
            self.refresh()
        elif changed := [y for y, line in enumerate(self._lines) if not line.looks_like(before[y])]:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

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

    def draw_line(self, y: int, canvas: Canvas) -> Strip:
        if not self.rows:
            words = styled(self.empty, "muted").wrap(canvas.console, max(canvas.width - 2, 1))
            return canvas.strip(Text(" ") + words[y] if y < len(words) else Text())
        if y >= len(self._lines):
            return canvas.strip(Text())
        line = self._lines[y]
        known = self._strips.get(id(line.row))
        if known and known[0].looks_like(line) and known[1] == canvas:
            return known[2]
        text = Text.assemble(("▌" if line.here else " ", "accent"), self._draw(line.row, canvas.width - 1))
        strip = canvas.strip(text, "cursor" if line.here else "")
        if len(self._strips) > _MOST_CACHED:
            self._strips.clear()
        self._strips[id(line.row)] = (line, canvas, strip)
        return strip
