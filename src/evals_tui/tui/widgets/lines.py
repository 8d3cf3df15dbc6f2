"""Small widgets: a few lines of text that can be clicked, hints at keys, and a pane with a title."""

from collections.abc import Callable, Sequence

from rich.text import Text
from textual import events
from textual.containers import Vertical
from textual.content import Content
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from evals_tui.safe_text import one_line
from evals_tui.tui.styles import Canvas, key_hint, spread

Hints = dict[str, str]
"""Keys, each with a word or two on what it does, the most useful first."""
HELP_AND_QUIT = {"?": "help", "q": "quit"}


class Pane(Vertical):
    """A border whose titles may hold outside text."""

    _captions = ("", "")

    def caption(self, *title: str, status: str = "") -> None:
        """The parts of the title go on the top border, and the status on the bottom one."""
        captions = (one_line(" ─ ".join(filter(None, title)), 300), one_line(status))
        if captions != self._captions:  # Setting a title repaints the whole pane.
            self._captions = captions
            self.border_title, self.border_subtitle = map(Content, captions)


class Lines(Widget):
    """It is as high as the lines that `draw` gives for its width; with none, it takes no room."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "Lines { height: 1; }"

    def __init__(
        self, draw: Callable[[int], Sequence[Text]], *, id: str | None = None, classes: str | None = None
    ) -> None:
        super().__init__(id=id, classes=classes)
        self._draw = draw
        self._lines: Sequence[Text] | None = None

    def redraw(self) -> None:
        lines = self._draw(self.size.width or self.app.size.width)
        if lines == self._lines:
            return
        if self._lines is None or len(lines) != len(self._lines):
            self.styles.height = len(lines)
        self._lines = lines
        self.refresh()

    def on_resize(self) -> None:
        self.redraw()

    def render_lines(self, crop: Region) -> list[Strip]:
        self._canvas = Canvas.of(self, self.size.width)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        text = self._lines[y] if self._lines and y < len(self._lines) else Text()
        return self._canvas.strip(text)

    async def on_click(self, event: events.Click) -> None:
        if action := event.style.meta.get("action"):
            event.stop()
            for node in self.ancestors_with_self:
                if hasattr(node, f"action_{action.partition('(')[0]}"):
                    await self.app.run_action(action, node)
                    return


def flow(parts: Sequence[Text], width: int, gap: str = "  ") -> list[Text]:
    """The parts on as few lines as hold them, none of them broken."""
    lines: list[Text] = []
    for part in parts:
        if lines and lines[-1].cell_len + len(gap) + part.cell_len <= width:
            lines[-1] = Text.assemble(lines[-1], gap, part)
        else:
            lines.append(part)
    return lines


def hint_lines(hints: Hints, width: int, gap: str = "    ") -> list[Text]:
    return flow([key_hint(key, label) for key, label in hints.items()], width, gap)


class HintBar(Lines):
    """The foot of a screen: as many hints as fit, and at the right those that always show."""

    def __init__(self, hints: Callable[[], Hints], always: Callable[[], Hints]) -> None:
        super().__init__(self._draw_hints, id="hints")
        self._hints, self._always = hints, always

    def _draw_hints(self, width: int) -> list[Text]:
        left, right = Text(" "), Text.assemble(*hint_lines(self._always(), width, "   "), " ")
        for hint in hint_lines(self._hints(), 0):
            if left.cell_len + hint.cell_len + right.cell_len + 2 < width:
                left += hint + Text("   ")
        return [spread(left, right, width)]
