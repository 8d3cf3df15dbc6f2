"""What the main screen asks of each view, and the shape that the simpler ones share."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Generic

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container
from textual.message import Message

from evals_tui.review.filters import FILTER_HINT
from evals_tui.tui.keys import HasParts, bind
from evals_tui.tui.widgets.blocks import Block
from evals_tui.tui.widgets.fields import NO_MATCH, FilterField
from evals_tui.tui.widgets.lines import Hints, Lines, Pane
from evals_tui.tui.widgets.row_list import RowList, RowT
from evals_tui.tui.widgets.viewer import Viewer

if TYPE_CHECKING:
    from evals_tui.tui.screens.main_screen import MainScreen

_UNCUT_WIDTH = 600
TICK_SECONDS = 0.15
ROOMY_HEIGHT = 30
"""From this many lines on, some are spent on spacing."""


class View(HasParts, Container):
    """A list, and a viewer that shows the chosen row."""

    BINDINGS = [
        bind("tab,shift+tab", "switch_pane", "Switch pane"),
        bind("J", "scroll_detail(1)", "Scroll down", "The detail, while the list has the keys"),
        bind("K", "scroll_detail(-1)", "Scroll up"),
        bind("slash", "filter", "Filter", f"Any list, by words; cases by {FILTER_HINT}"),
        bind("escape", "back", "Back", "Back to the list; there, clear the marks, then the filter"),
    ]
    viewer: Viewer

    class RowsShown(Message):
        """The hints may differ now."""

    def action_scroll_detail(self, halves: int) -> None:
        self.viewer.action_step(halves * max(self.viewer.size.height // 2, 1))

    @property
    def chosen_cases(self) -> Sequence[str]:
        """The names of the cases that the chosen row is about."""
        return []

    def redraw(self) -> None:
        """Show the state of things now."""
        raise NotImplementedError

    def take_focus(self) -> None:
        raise NotImplementedError

    def hints(self) -> Hints:
        raise NotImplementedError


class TableView(View, Generic[RowT]):
    """A table above, and the chosen row in full below."""

    BINDINGS = [bind("enter", "choose", "Open", "Open the chosen row")]
    LIST_SHARE = 0.4
    title = ""
    empty = ""
    """What to do next, shown when there are no rows at all."""

    def __init__(self) -> None:
        super().__init__()
        self.list: RowList[RowT] = RowList(
            self.draw_row, lambda _: self.show_detail(), self.action_choose, is_heading=self.is_heading
        )
        self.viewer = Viewer()
        self._heading = Lines(self._draw_heading)
        self.all_rows: Sequence[RowT] = ()
        """The rows, with those that the filter hides."""
        self.list.empty = self.empty
        self._filter = FilterField(self.list, lambda: self.show_rows(self.all_rows), "words")
        self._above = Pane(self._heading, self.list, self._filter)
        self._above.caption(self.title)
        self._below = Pane(self.viewer, classes="detail")
        self._detailed: object = None

    def compose(self) -> ComposeResult:
        yield from (self._above, self._below)

    def draw_row(self, row: RowT, width: int) -> Text:
        raise NotImplementedError

    def column_names(self, width: int) -> Text:
        return Text()

    def identify(self, row: RowT) -> str:
        """What stays the same when the row is made anew."""
        raise NotImplementedError

    def describe(self, row: RowT | None) -> tuple[str, Iterable[Block]]:
        """The title and the document of the lower pane."""
        raise NotImplementedError

    def action_choose(self) -> None:
        raise NotImplementedError

    def is_heading(self, row: RowT) -> bool:
        return False

    def listed(self, words: Sequence[str]) -> Sequence[RowT]:
        """The rows to show, for the words of the filter."""
        return [row for row in self.all_rows if self.is_heading(row) or self.has_all(row, words)]

    def has_all(self, row: RowT, words: Sequence[str]) -> bool:
        return not words or all(map(self.searched_text(row).casefold().__contains__, words))

    def searched_text(self, row: RowT) -> str:
        """What the filter looks in."""
        return self.draw_row(row, _UNCUT_WIDTH).plain

    def action_filter(self) -> None:
        self._filter.open()
        self._fit()

    def action_back(self) -> None:
        if self.screen.focused is self.viewer:
            self.take_focus()
        else:
            self._filter.set("")

    def _draw_heading(self, width: int) -> list[Text]:
        names = self.list.rows and self.column_names(width - 2)
        return [Text.assemble(" ", names, style="muted")] if names else []

    def show_rows(self, rows: Sequence[RowT]) -> None:
        self.all_rows = rows
        rows = self.listed(words := self._filter.value.casefold().split())
        self.list.empty = NO_MATCH if words else self.empty
        self._above.caption(self.title, self._filter.caption(sum(not self.is_heading(row) for row in rows)))
        chosen = self.list.current and self.identify(self.list.current)
        self.list.show(rows, next((i for i, row in enumerate(rows) if self.identify(row) == chosen), 0))
        self._heading.redraw()
        self._fit()
        self.show_detail()
        self.post_message(self.RowsShown())

    def on_resize(self) -> None:
        self._fit()

    def _fit(self) -> None:
        most = max(int((self.size.height or self.app.size.height) * self.LIST_SHARE), 5)
        needed = max(len(self.list.rows), 1) + (4 if self._filter.display else 3)
        self._above.styles.height = min(needed, most)

    def show_detail(self) -> None:
        row = self.list.current
        title, blocks = self.describe(row)
        before, self._detailed = self._detailed, row and self.identify(row)
        self._below.caption(title)
        self.viewer.show(list(blocks), same=before == self._detailed)

    def take_focus(self) -> None:
        self.screen.set_focus(self.list)

    def action_switch_pane(self) -> None:
        self.screen.set_focus(self.list if self.screen.focused is self.viewer else self.viewer)


class SessionView(TableView[RowT]):
    """A table of the main screen. To add one, list it in that screen's `VIEWS`."""

    def __init__(self, main: "MainScreen") -> None:
        super().__init__()
        self._main, self._session = main, main.session
