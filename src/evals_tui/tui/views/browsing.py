"""The panes of the Cases and Queue views, and moving among them."""

from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical

from evals_tui.scoring.queue import Entry
from evals_tui.tui.keys import bind
from evals_tui.tui.session import Session
from evals_tui.tui.views.case_rows import FILTER_HINT, case_filter, draw_case, draw_entry
from evals_tui.tui.views.detail import DetailPane, Tab
from evals_tui.tui.views.listing import Listing, Row, key_of
from evals_tui.tui.views.review import ReviewPane
from evals_tui.tui.views.view import View
from evals_tui.tui.widgets.fields import LineField
from evals_tui.tui.widgets.pane import Pane
from evals_tui.tui.widgets.row_list import RowList

_NARROW = 100


class BrowsingView(View):
    """On a narrow screen it shows one pane at a time: the list, or the response with its review."""

    BINDINGS: ClassVar[list[BindingType]] = [
        bind("enter", "read", "Read", "Go to the response"),
        bind("escape", "back", "Back", "Back to the list; there, clear the marks, then the filter"),
        bind("l,right", "response(1)", "Next response", "The next of this case's distinct responses"),
        bind("h,left", "response(-1)", "Previous response"),
        bind("t", "next_tab", "Next tab", ", ".join(tab.value for tab in Tab)),
        bind("T", "next_tab(-1)", "Previous tab"),
        bind("slash", "filter", "Filter", f"By {FILTER_HINT}; in the detail pane, search"),
        bind("ctrl+f", "search", "Search", "Search the detail pane"),
        bind("space", "mark", "Mark the row", "Marked rows are rejected, or run again, together"),
        bind("asterisk", "mark_all", "Mark all", "Every row that the filter keeps"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.cases, self.queue = Listing(session, of_queue=False), Listing(session, of_queue=True)
        self.listing = self.cases
        self.list: RowList[Row] = RowList(
            self._draw_row, self._moved, self.action_read, state=self._row_state
        )
        self.detail = DetailPane(session)
        self.viewer = self.detail.viewer
        self.review = ReviewPane(session, self.note_closed)
        self._filter = LineField(self._filter_key, self._filter_edited, placeholder=FILTER_HINT)
        self._filter.display = False
        self._left = Pane(self.list, self._filter, id="left")
        self._right = Vertical(self.detail, self.review, id="right")
        self._reading = False

    def compose(self) -> ComposeResult:
        yield from (self._left, self._right)

    def note_closed(self, move_on: bool) -> None:
        raise NotImplementedError

    @property
    def narrow(self) -> bool:
        return self.app.size.width < _NARROW

    @property
    def detail_in_sight(self) -> bool:
        return self._reading or self.review.writing or not self.narrow

    def on_resize(self) -> None:
        self._arrange()

    def _arrange(self) -> None:
        self._left.display = not (self.narrow and self.detail_in_sight)
        self._right.display = self.detail_in_sight
        self._left.set_class(self.narrow, "-alone")

    def take_focus(self) -> None:
        self._arrange()
        self.screen.set_focus(self.viewer if self._reading else self.list)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        """A click can move the focus too. Only one on the list closes an open note."""
        if event.widget is not self.screen.focused or event.widget not in (self.list, self.viewer):
            return
        if self.review.writing and event.widget is self.viewer:
            self.review.editor.take_focus()
        else:
            self._reading = event.widget is self.viewer
            self.review.leave_note()
            self.show_chosen()

    def redraw(self) -> None:
        rows, index = self.listing.rows()
        queue, query = self.listing.of_queue, self._filter.value.strip()
        self.list.empty = "Nothing matches. Esc clears the filter." if query else self._empty_queue()
        self.list.show(rows, index)
        marked = len(self.listing.marked)
        self._left.caption(
            "Queue" if queue else "Cases",
            f"{marked} marked" * bool(marked),
            f"{len(rows):,} for {query}" * bool(query),
        )
        self.show_chosen()

    def _empty_queue(self) -> str:
        if self.session.live:
            return "Nothing to review yet. Responses that need a person land here as trials end."
        return (
            "Nothing is left for you to review. w explains the readiness, and 4 lists what there is to fix."
        )

    def show_chosen(self) -> None:
        shown = self.listing.shown()
        if self.review.can_show(shown):
            self.detail.show(shown)
            self.review.show(shown)

    def animate_running(self) -> None:
        """Turn the spinners, and stream the output."""
        self.list.repaint()
        if self.listing.chosen and self.session.running_trial(self.listing.chosen[0]):
            self.show_chosen()

    def _row_state(self, row: Row) -> object:
        session, marked = self.session, key_of(row) in self.listing.marked
        if isinstance(row, Entry):
            return marked, row is self.list.current and object()
        return marked, session.snapshot.is_earlier(row), session.running_trial(row.name) and object()

    def _draw_row(self, row: Row, width: int) -> Text:
        session, marked = self.session, key_of(row) in self.listing.marked
        if isinstance(row, Entry):
            case = session.snapshot.row(row.case)
            assert case
            said = session.desk.said(case, row.response)
            return draw_entry(row, case, width, marked=marked, said=said.verdict if said else None)
        trials, running = session.snapshot.score.run.fixture.trials, session.running_trial(row.name)
        text = draw_case(row, width, trials=trials, running=running, marked=marked)
        if session.snapshot.is_earlier(row):
            text.stylize("faint", 2 if marked else 0)
        return text

    def _moved(self, row: Row) -> None:
        if self.review.writing:  # The wheel was turned over the list; the cursor stays with the note.
            self.redraw()
        else:
            self.listing.choose(row)
            self.show_chosen()

    def action_read(self) -> None:
        self._reading = self.listing.chosen is not None
        self.take_focus()

    def action_switch_pane(self) -> None:
        self._reading = not self._reading
        self.take_focus()

    def show_list(self) -> None:
        self._reading = False
        self.take_focus()

    def action_back(self) -> None:
        if self._reading:
            self.show_list()
        elif self.listing.marked:
            self.listing.marked.clear()
            self.redraw()
        elif self._filter.value:
            self.set_filter("")

    def action_response(self, step: int) -> None:
        if (shown := self.listing.shown()) and shown.response:
            responses = shown.case.responses
            self.listing.go_to(
                shown.case, responses[(responses.index(shown.response) + step) % len(responses)].id
            )
            self.show_chosen()

    def action_next_tab(self, step: int = 1) -> None:
        if not self.detail_in_sight:
            self.action_read()
        self.detail.next_tab(step)

    def action_mark(self) -> None:
        if row := self.list.current:
            marked, key = self.listing.marked, key_of(row)
            if not marked.pop(key, None):
                marked[key] = self.listing.chosen or key
            self.list.action_step(1)
            self.redraw()

    def action_mark_all(self) -> None:
        keep, row = self.listing.keep, self.session.snapshot.row
        keys = map(key_of, self.list.rows)
        self.listing.marked = {key: key for key in keys if (case := row(key[0])) and (not keep or keep(case))}
        self.redraw()

    def start_afresh(self) -> None:
        """For another run, of which the filter, the marks and the last save no longer speak."""
        self.cases.marked.clear()
        self.queue.marked.clear()
        self.queue.forget()
        self.review.start_afresh()
        self.set_filter("")

    def action_search(self) -> None:
        self.action_read()
        self.detail.open_search()

    def action_filter(self) -> None:
        if self._reading:
            self.detail.open_search()
        else:
            self._filter.display = True
            self.screen.set_focus(self._filter)

    def set_filter(self, query: str) -> None:
        self._filter.value, self._filter.cursor_position = query, len(query)
        self._filter_edited()

    def _filter_edited(self) -> None:
        keep = self.cases.keep = self.queue.keep = case_filter(self._filter.value)
        for listing in (self.cases, self.queue):
            if keep and (shown := listing.shown()) and not keep(shown.case):
                listing.forget()
        self.redraw()

    def _filter_key(self, key: str) -> bool:
        if key in ("up", "down"):
            self.list.action_step(1 if key == "down" else -1)
        elif key in ("enter", "escape", "tab"):
            if key == "escape":
                self.set_filter("")
            self.screen.set_focus(self.list)
            self._filter.display = False
        return key in ("up", "down", "enter", "escape", "tab")
