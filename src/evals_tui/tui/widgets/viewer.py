"""Show a document of any size, wrapped by cell width."""

import re
import time
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from rich.text import Text
from textual import events
from textual.geometry import Size
from textual.strip import Strip

from evals_tui.tui.styles import Canvas, painter
from evals_tui.tui.widgets.blocks import GAP, Block
from evals_tui.tui.widgets.scrolled import Scrolled

_MOST_CACHED = 500


class Place(NamedTuple):
    block: int = 0
    offset: int = 0
    """Where a piece of the block starts."""
    row: int = 0
    """Of those that the piece wraps to."""


class _Sight(NamedTuple):
    size: Size
    places: list[Place]
    extent: tuple[float, float]


class Viewer(Scrolled):
    """It scrolls by place in the text, not by row number, so nothing out of sight is ever measured."""

    def __init__(self) -> None:
        super().__init__()
        self.blocks: Sequence[Block] = [GAP]
        self.painted: dict[str, float] = {}
        """When each block that has a name first reached the screen. Its owner clears it."""
        self._starts = [0, 1]
        """Of each block, and of the end, in characters."""
        self._wanted_top = Place()
        self._sought: re.Pattern[str] | None = None
        self._found = (0, -1)
        self._wrapped: dict[tuple[int, int, int], list[Text]] = {}
        self._sight: _Sight | None = None

    def show(self, blocks: Sequence[Block], *, same: bool = False) -> None:
        """With `same`, it is a newer state of the document that is shown, and the place is kept."""
        if same and blocks == self.blocks:
            return
        self.blocks = blocks or [GAP]
        self._starts = [0, *accumulate(len(block.plain) + 1 for block in self.blocks)]
        self._wrapped.clear()
        if same:
            self._go(self._sight.places[0] if self._sight else self._wanted_top)
        else:
            self._found = (0, -1)
            self._go(Place())

    def find(self, words: str, *, again: bool = False) -> bool:
        """Go to the first occurrence, or with `again` to the next, round the end. Case doesn't matter."""
        self._sought = re.compile(re.escape(words), re.IGNORECASE) if words else None
        self._wrapped.clear()
        self.refresh()
        if not self._sought:
            return True
        first, after = self._found if again else (0, -1)
        for step in range(len(self.blocks) + 1):
            index = (first + step) % len(self.blocks)
            if match := self._sought.search(self.blocks[index].plain, 0 if step else after + 1):
                self._found = (index, match.start())
                start, end = self.blocks[index].piece_at(match.start())
                row = len(self._rows(index, start)) * (match.start() - start) // max(end - start, 1)
                self._go(self._moved(Place(index, start, row), -2))
                return True
        return False

    def go_to(self, name: str) -> None:
        self._go(Place(next((index for index, block in enumerate(self.blocks) if block.name == name), 0)))

    async def on_click(self, event: events.Click) -> None:
        offset, places = event.get_content_offset(self), self._look().places
        on_text = offset and offset.x < self.text_width and offset.y < len(places)
        if offset and on_text and (action := self.blocks[places[offset.y].block].action):
            await self.app.run_action(action, self.parent)

    def action_step(self, rows: int) -> None:
        self._go(self._moved(self._look().places[0], rows))

    def action_jump(self, fraction: float) -> None:
        at = int(fraction * self._starts[-1])
        index = min(bisect_right(self._starts, at), len(self.blocks)) - 1
        self._go(self._place(index, at - self._starts[index], 0 if fraction < 1 else 10**9))

    def _place(self, block: int, offset: int, row: int) -> Place:
        start, _ = self.blocks[block].piece_at(min(offset, len(self.blocks[block].plain)))
        return Place(block, start, min(row, len(self._rows(block, start)) - 1))

    def _go(self, top: Place) -> None:
        self._wanted_top, self._sight = top, None
        self.refresh()

    def _moved(self, place: Place, rows: int) -> Place:
        return [*islice(self._forward(place) if rows > 0 else self._backward(place), abs(rows) + 1)][-1]

    def _forward(self, place: Place) -> Iterator[Place]:
        block, offset, row = place
        while block < len(self.blocks):
            yield from (Place(block, offset, n) for n in range(row, len(self._rows(block, offset))))
            text, end = self.blocks[block].plain, self.blocks[block].piece_at(offset)[1]
            offset, row = end + (text[end : end + 1] == "\n"), 0
            if end >= len(text):
                block, offset = block + 1, 0

    def _backward(self, place: Place) -> Iterator[Place]:
        while True:
            yield from (place._replace(row=n) for n in range(place.row, -1, -1))
            if place.offset:
                place = self._place(place.block, place.offset - 1, 10**9)
            elif place.block:
                place = self._place(place.block - 1, 10**18, 10**9)
            else:
                return

    def _rows(self, index: int, offset: int) -> list[Text]:
        key = (index, offset, self.text_width)
        if key not in self._wrapped:
            if len(self._wrapped) > _MOST_CACHED:
                self._wrapped.clear()
            block = self.blocks[index]
            text = block.styled(*block.piece_at(offset), [(self._sought, "found")] if self._sought else [])
            label = block.label or Text()
            width = max(self.text_width - label.cell_len - 1, 8)
            fits = text.cell_len <= width and "\t" not in text.plain
            rows = [text] if fits else text.wrap(painter(self.app), width, overflow="fold", tab_size=4)
            indent = block.later_label
            self._wrapped[key] = [(indent if offset or n else label) + row for n, row in enumerate(rows)]
        return self._wrapped[key]

    def _look(self) -> _Sight:
        """The rows in sight. A row's number holds only for one width, and a paint can precede `Resize`."""
        size = self.size
        if not self._sight or self._sight.size != size:
            block, offset, row = (
                self._sight.places[0] if self._sight and self._sight.size.area else self._wanted_top
            )
            top = self._place(min(block, len(self.blocks) - 1), offset, row)
            places = list(islice(self._forward(top), size.height + 1))
            if len(places) < size.height:  # The last row goes no higher than the foot of the widget.
                places = list(self._forward(self._moved(top, len(places) - size.height)))
            end = self._fraction(places[-1]) if len(places) > size.height else 1.0
            self._sight = _Sight(size, places, (self._fraction(places[0]), end))
        return self._sight

    def _fraction(self, place: Place) -> float:
        start, end = self.blocks[place.block].piece_at(place.offset)
        within = start + (end - start) * place.row / len(self._rows(place.block, start))
        return (self._starts[place.block] + within) / self._starts[-1]

    def extent(self) -> tuple[float, float]:
        return self._look().extent

    def draw_line(self, y: int, canvas: Canvas) -> Strip:
        places = self._look().places
        if y >= len(places):
            return canvas.strip(Text())
        block, offset, row = places[y]
        if name := self.blocks[block].name:
            self.painted.setdefault(name, time.monotonic())
        return canvas.strip(self._rows(block, offset)[row])
