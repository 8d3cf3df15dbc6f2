"""The base of the list and the viewer: Line API widgets whose work is in proportion to what is in sight."""

from dataclasses import replace

from rich.text import Text
from textual import events
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from evals_tui.tui.keys import bind
from evals_tui.tui.styles import Canvas

_WHEEL_ROWS = 3


class Scrolled(Widget, can_focus=True):
    """It draws its own scroll bar, in the last column, so that new content never costs a layout."""

    ALLOW_SELECT = False
    _thumb = range(0)
    BINDINGS = [
        bind("j,down", "step(1)", "Down"),
        bind("k,up", "step(-1)", "Up"),
        bind("pagedown", "page(1)", "Page down"),
        bind("pageup", "page(-1)", "Page up"),
        bind("g,home", "jump(0)", "To the top"),
        bind("G,end", "jump(1)", "To the end"),
    ]

    @property
    def text_width(self) -> int:
        return max(self.size.width - 1, 1)

    def extent(self) -> tuple[float, float]:
        """Where the part in sight begins and ends, from 0 to 1."""
        raise NotImplementedError

    def draw_line(self, y: int, canvas: Canvas) -> Strip:
        raise NotImplementedError

    def action_step(self, rows: int) -> None:
        raise NotImplementedError

    def action_jump(self, fraction: float) -> None:
        raise NotImplementedError

    def action_page(self, pages: int) -> None:
        self.action_step(pages * max(self.size.height - 1, 1))

    def thumb(self) -> range:
        """The lines that the scroll bar's thumb covers."""
        (start, end), height = self.extent(), self.size.height
        first = min(int(start * height), height - 1)
        return range(first, max(first, int(end * height)) + 1) if end - start < 1 else range(0)

    def render_lines(self, crop: Region) -> list[Strip]:
        self._canvas, self._thumb = Canvas.of(self, self.text_width), self.thumb()
        self._edges = [replace(self._canvas, width=1).strip(Text(edge), "faint") for edge in " ▐"]
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        return Strip.join([self.draw_line(y, self._canvas), self._edges[y in self._thumb]])

    def on_mouse_scroll_down(self) -> None:
        self.action_step(_WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self.action_step(-_WHEEL_ROWS)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if (offset := event.get_content_offset(self)) and offset.x >= self.text_width:
            self.capture_mouse()
            self._drag_to(event)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self._drag_to(event)

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def _drag_to(self, event: events.MouseEvent) -> None:
        y = event.get_content_offset_capture(self).y
        self.action_jump(min(max(y / max(self.size.height - 1, 1), 0), 1))
