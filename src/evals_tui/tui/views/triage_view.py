"""The Cases and Queue views: a list, the chosen response and its review, and which of them has the keys."""

from collections.abc import Sequence

from textual import events, on
from textual.containers import Vertical

from evals_tui.review.cursor import Cursor
from evals_tui.review.targets import ResponseKey, Target
from evals_tui.tui.background import tell
from evals_tui.tui.keys import bind
from evals_tui.tui.session import Session
from evals_tui.tui.views.case_list import CaseList
from evals_tui.tui.views.detail_pane import DetailPane, Tab
from evals_tui.tui.views.judging import JUDGING_KEYS, Judging
from evals_tui.tui.views.review_pane import ReviewPane
from evals_tui.tui.views.view import View
from evals_tui.tui.widgets.lines import Hints

_NARROW = 100
BROWSING_KEYS = [
    bind("enter", "read", "Read", "Go to the response"),
    bind("l,right", "rows.step_response(1)", "Next response", "The next of this case's distinct responses"),
    bind("h,left", "rows.step_response(-1)", "Previous response"),
    bind("t", "next_tab(1)", "Next tab", ", ".join(Tab)),
    bind("T", "next_tab(-1)", "Previous tab"),
    bind("z", "detail.action_unfold", "Unfold or fold", "Every step, and the reasoning"),
    bind("right_square_bracket", "detail.step_through(1)", "Open the next step"),
    bind("left_square_bracket", "detail.step_through(-1)", "Open the step before"),
    bind("v", "detail.toggle_raw", "Raw or drawn", "The text as it was given, or its Markdown drawn"),
    bind("y", "detail.copy_response", "Copy the response"),
    bind("ctrl+f", "search", "Search", "Search the detail pane"),
    bind("space", "rows.toggle_mark", "Mark the row", "Marked rows are rejected, or run again, together"),
    bind("asterisk", "rows.mark_all", "Mark all", "Every row that the filter keeps"),
]


class TriageView(View):
    """On a narrow screen it shows one pane at a time: the list, or the response with its review."""

    BINDINGS = [*JUDGING_KEYS, *BROWSING_KEYS]

    def __init__(self, session: Session) -> None:
        self.rows = CaseList(session, self.show_chosen, self.action_read)
        self.detail = DetailPane(session, self.go_to)
        self.judging = Judging(self, session)
        self.review = ReviewPane(session.triage, self.judging.close_note)
        self.list, self.viewer = self.rows.list, self.detail.viewer
        self._session, self._triage = session, session.triage
        self._right = Vertical(self.detail, self.review, id="right")
        super().__init__(self.rows, self._right)
        self.reading = False
        """Whether the response has the keys, and not the list."""

    @property
    def cursor(self) -> Cursor:
        return self._triage.cursor

    @property
    def narrow(self) -> bool:
        return self.app.size.width < _NARROW

    @property
    def detail_in_sight(self) -> bool:
        return self.reading or self._triage.note is not None or not self.narrow

    @property
    def on_screen(self) -> Target | None:
        shown = self.cursor.shown() if self.detail_in_sight else None
        return shown.target if shown else None

    def hints(self) -> Hints:
        if self._triage.note:
            return self.review.editor.hints()
        if self.cursor.marked:
            keys = "f m d" if self._triage.snapshot.about_refusals else "d"
            return {keys: "reject them", "r": "run them", "esc": "unmark"}
        if not self.detail_in_sight:
            return {"n": "next", "enter": "read", "/": "filter", "space": "mark"}
        first = {"n": "next"} | ({"A": f"accept all {n}"} if (n := len(self.cursor.together())) > 1 else {})
        if self.narrow:
            return first | {"esc": "list", "e": "note", "u": "undo"}
        return first | {"e": "note", "u": "undo", "/": "filter", "r": "run again", "space": "mark"}

    @property
    def chosen_cases(self) -> Sequence[str]:
        return [self.cursor.chosen.case] if self.cursor.chosen else []

    def on_resize(self) -> None:
        self.rows.display = not (self.narrow and self.detail_in_sight)
        self._right.display = self.detail_in_sight
        self.rows.set_class(self.narrow, "-alone")

    def take_focus(self) -> None:
        self.on_resize()
        if self._triage.note:
            self.review.editor.take_focus()
        else:
            self.screen.set_focus(self.viewer if self.reading else self.list)

    @on(events.DescendantFocus)
    def _follow_focus(self, event: events.DescendantFocus) -> None:
        """A click can move the focus too. Only one on the list closes an open note."""
        if event.widget is not self.screen.focused or event.widget not in (self.list, self.viewer):
            return
        if self._triage.note and event.widget is self.viewer:
            self.review.editor.take_focus()
        else:
            self.reading = event.widget is self.viewer
            self._triage.leave_note()
            self.show_chosen()

    def redraw(self) -> None:
        self.rows.redraw()

    def show_chosen(self) -> None:
        shown, note = self.cursor.shown(), self._triage.note
        # An open note holds the screen, even if another run has taken its response out of the list.
        if not note or (shown and shown.key == note.targets[0].key):
            self.detail.show(shown)
        self.review.show(shown)

    def animate_running(self) -> None:
        """Turn the spinners, and stream the output."""
        self.list.repaint()
        if self.cursor.chosen and self._session.running_trial(self.cursor.chosen.case):
            self.show_chosen()

    def go_to(self, key: ResponseKey | None) -> None:
        self.cursor.chosen = key
        self.redraw()
        if not self.detail_in_sight:
            self.action_read()

    def move_on(self) -> None:
        self.cursor.advance()
        self.go_to(self.cursor.chosen)

    def action_read(self) -> None:
        self.reading = self.cursor.chosen is not None or self._triage.stage.is_preparing
        self.take_focus()

    def action_switch_pane(self) -> None:
        self.reading = not self.reading
        self.take_focus()

    def action_back(self) -> None:
        if self.reading:
            self.action_switch_pane()
        elif self.cursor.marked:
            self.cursor.marked.clear()
            self.redraw()
        elif self.rows.filter.value:
            self.rows.filter.set("")

    def action_filter(self) -> None:
        if self.reading:
            self.detail.open_search()
        else:
            self.rows.filter.open()

    def action_search(self) -> None:
        self.action_read()
        if self.reading:
            self.detail.open_search()

    def action_next_tab(self, step: int) -> None:
        if not self.detail_in_sight:
            self.action_read()
        self.detail.next_tab(step)

    def next_to_review(self) -> None:
        triage, before = self._triage, self.cursor.chosen
        if before in triage.stage.offered and not self.detail_in_sight:
            self.action_read()
            return
        if not self.cursor.waiting():
            self.rows.filter.set("")
        if not triage.go_on():
            more = " More may land." if self._session.live else ""
            tell(self, f"Nothing is left for you to review.{more}")
            return
        if self.cursor.is_spot_checking and before and before == self.cursor.chosen:
            tell(self, "Skipping a spot check would spoil the sample. If it is hard to call, press b.")
        self.go_to(self.cursor.chosen)
