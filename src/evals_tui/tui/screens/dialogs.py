"""Small screens over the main one: a choice, a question, a page to read.

Each is given what to do with the answer, and does nothing if it is cancelled. None is awaited, as a key that
is typed ahead must find the next screen in place.
"""

from collections.abc import Callable, Iterable, Mapping

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.dom import DOMNode
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Static

from evals_tui.safe_text import one_line, visible
from evals_tui.tui.keys import KeyGuard, bind
from evals_tui.tui.widgets.blocks import Block
from evals_tui.tui.widgets.fields import Keys, LineField
from evals_tui.tui.widgets.lines import Lines, hint_lines
from evals_tui.tui.widgets.viewer import Viewer


class Dialog(ModalScreen[None]):
    """A titled box around some widgets. Esc closes it."""

    BINDINGS = [bind("escape", "close", "Cancel")]

    def __init__(self, title: str, *body: Widget, classes: str = "") -> None:
        super().__init__()
        self.box = Vertical(*body, classes=f"dialog {classes}")
        self.box.border_title = Content(one_line(title))

    def compose(self) -> ComposeResult:
        yield self.box

    def action_close(self, then: Callable[[], object] = lambda: None) -> None:
        if self.is_active:
            self.dismiss()
            then()


class Choice(Dialog):
    def __init__(
        self,
        title: str,
        text: str,
        labels: Mapping[str, str],
        then: Callable[[str], object],
        no: str = "cancel",
    ) -> None:
        """`labels` has one for each key, and `no` is that of Esc. `then` gets the key that was pressed."""
        super().__init__(title, Static(Content(visible(text))), Lines(self._draw))
        self._labels, self._then = {**labels, "esc": no}, then
        for key in ("n", *labels):
            self._bindings.bind(key, f"choose('{key}')" if key in labels else "close", priority=True)

    def _draw(self, width: int) -> list[Text]:
        hints = {key: one_line(label, width - 3) for key, label in self._labels.items()}
        return hint_lines(hints, 0) if len(lines := hint_lines(hints, width)) > 1 else lines

    def action_choose(self, key: str) -> None:
        if KeyGuard.of(self).is_no_stray():
            self.action_close(lambda: self._then(key))


def confirm(
    node: DOMNode, title: str, text: str, yes: str, then: Callable[[], object], no: str = "cancel"
) -> Dialog:
    """`yes` and `no` are the labels of `y` and Esc."""
    node.app.push_screen(dialog := Choice(title, text, {"y": yes}, lambda _: then(), no))
    return dialog


def ask(node: DOMNode, title: str, text: str, then: Callable[[str], object], value: str = "") -> None:
    """`then` gets the line that was typed, without the spaces around it."""
    keys: Keys = {
        "enter": lambda: dialog.action_close(lambda: then(field.value.strip())),
        "escape": lambda: dialog.action_close(lambda: None),
    }
    field = LineField(keys, value=value)
    hints = Lines(lambda width: hint_lines({"enter": "go ahead", "esc": "cancel"}, width))
    node.app.push_screen(dialog := Dialog(title, Static(Content(visible(text))), field, hints))


class Page(Dialog):
    BINDINGS = [bind("q,enter,w,question_mark", "close", "Close")]

    def __init__(self, title: str, blocks: Iterable[Block]) -> None:
        super().__init__(title, viewer := Viewer(), classes="page")
        self.box.border_subtitle = "j k scroll ─ esc closes"
        viewer.show(list(blocks))


class PageToConfirm(Page):
    """A page that shows what `y` would do."""

    BINDINGS = [bind("y", "confirm", "Go ahead"), bind("n", "close", "Cancel")]

    def __init__(self, title: str, blocks: Iterable[Block], yes: str, then: Callable[[], object]) -> None:
        super().__init__(title, blocks)
        self.box.border_subtitle, self._then = f"y {yes} ─ esc cancels", then

    def action_confirm(self) -> None:
        if KeyGuard.of(self).is_no_stray():
            self.action_close(self._then)
