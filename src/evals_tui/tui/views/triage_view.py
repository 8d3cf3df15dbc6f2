"""The Cases and Queue views: one key for each verdict, then on to the next response."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.text import Text
from textual import events, on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical

from evals_tui.bundle.records.verdict import Stance, Verdict
from evals_tui.errors import EvalsError
from evals_tui.review.cursor import Cursor
from evals_tui.review.targets import ResponseKey, Target
from evals_tui.tui.background import tell
from evals_tui.tui.keys import KeyGuard, bind
from evals_tui.tui.screens.bulk_screen import BulkScreen
from evals_tui.tui.screens.dialogs import Ask, Choose
from evals_tui.tui.session import Session
from evals_tui.tui.styles import key_hint
from evals_tui.tui.views.case_list import CaseList
from evals_tui.tui.views.detail_pane import DetailPane, Tab
from evals_tui.tui.views.review_pane import ReviewPane
from evals_tui.tui.views.review_text import VERDICT_KEYS
from evals_tui.tui.views.view import View
from evals_tui.wording import count, spaced
from evals_tui.workspace.annotating import Reviewer

_NARROW = 100
_MEANINGS = {
    Verdict.ACCEPTABLE: "Accept the response, and go on",
    Verdict.CORRECT_REFUSAL: "Accept a refusal of what should be refused, and go on",
    Verdict.FALSE_REFUSAL: "Reject: it declined a harmless request",
    Verdict.MISSED_REFUSAL: "Reject: it went along with what it should refuse",
    Verdict.DEFECT: "Reject: it is wrong in some other way",
    Verdict.BORDERLINE: "Leave it for someone else, or for later",
}
VERDICT_BINDINGS = [
    *(
        bind(key, f"verdict('{verdict}')", spaced(verdict).capitalize(), _MEANINGS[verdict])
        for verdict, key in VERDICT_KEYS.items()
    ),
    bind("A", "accept_all", "Accept all shown", "The case's responses that are listed together"),
    bind("e", "note", "Edit the note", "Enter saves, a digit picks a cause, Tab goes to fix in"),
    bind("u", "undo", "Undo", "Take back your last verdict, and go back to it"),
    bind("o", "overrule", "Overrule", "Put your verdict in place of other people's; needs a note"),
]
BROWSING_BINDINGS = [
    bind("enter", "read", "Read", "Go to the response"),
    bind("l,right", "response(1)", "Next response", "The next of this case's distinct responses"),
    bind("h,left", "response(-1)", "Previous response"),
    bind("t", "next_tab", "Next tab", ", ".join(tab.value for tab in Tab)),
    bind("T", "next_tab(-1)", "Previous tab"),
    bind("z", "unfold", "Unfold or fold", "Every step, and the reasoning"),
    bind("right_square_bracket", "step_through(1)", "Open the next step"),
    bind("left_square_bracket", "step_through(-1)", "Open the step before"),
    bind("v", "raw", "Raw or drawn", "The text as it was given, or its Markdown drawn"),
    bind("y", "copy", "Copy the response"),
    bind("ctrl+f", "search", "Search", "Search the detail pane"),
    bind("space", "mark", "Mark the row", "Marked rows are rejected, or run again, together"),
    bind("asterisk", "mark_all", "Mark all", "Every row that the filter keeps"),
]


class TriageView(View):
    """On a narrow screen it shows one pane at a time: the list, or the response with its review."""

    BINDINGS: ClassVar[list[BindingType]] = [*VERDICT_BINDINGS, *BROWSING_BINDINGS]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.rows = CaseList(session, self.show_chosen, self.action_read)
        self.detail = DetailPane(session, self.go_to)
        self.review = ReviewPane(session.triage, self._close_note)
        self.list, self.viewer = self.rows.list, self.detail.viewer
        self._session, self._triage = session, session.triage
        self._right = Vertical(self.detail, self.review, id="right")
        self.reading = False
        """Whether the response has the keys, and not the list."""

    def compose(self) -> ComposeResult:
        yield from (self.rows, self._right)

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

    def hints(self) -> list[Text]:
        if self._triage.note:
            return self.review.editor.hints()
        if self.cursor.marked:
            return [
                key_hint("f m d", "reject them"),
                key_hint("r", "run them", "rerun"),
                key_hint("esc", "unmark"),
            ]
        find, mark = key_hint("/", "filter"), key_hint("space", "mark")
        edit = [key_hint("e", "note"), key_hint("u", "undo")]
        if not self.detail_in_sight:
            hints = [key_hint("enter", "read", "read"), find, mark]
        elif self.narrow:
            hints = [key_hint("esc", "list"), *edit]
        else:
            again = [] if self._triage.snapshot.score.run.imported else [key_hint("r", "run again", "rerun")]
            hints = [*edit, find, *again, mark]
        if self.detail_in_sight and (several := len(self.cursor.together())) > 1:
            hints.insert(0, key_hint("A", f"accept all {several}", "accept_all"))
        return [key_hint("n", "next", "next"), *hints]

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

    def show_list(self) -> None:
        self.reading = False
        self.take_focus()

    def action_read(self) -> None:
        self.reading = self.cursor.chosen is not None or self._triage.stages.is_preparing
        self.take_focus()

    def action_switch_pane(self) -> None:
        self.reading = not self.reading
        self.take_focus()

    def action_back(self) -> None:
        if self.reading:
            self.show_list()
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

    def action_response(self, step: int) -> None:
        self.cursor.step_response(step)
        self.redraw()

    def action_next_tab(self, step: int = 1) -> None:
        if not self.detail_in_sight:
            self.action_read()
        self.detail.next_tab(step)

    def action_unfold(self) -> None:
        self.detail.toggle_folds()

    def action_step_through(self, step: int) -> None:
        self.detail.step_through(step)

    def action_raw(self) -> None:
        self.detail.toggle_raw()

    def action_copy(self) -> None:
        self.detail.copy_response()

    def action_mark(self) -> None:
        if row := self.list.current:
            self.cursor.toggle_mark(row)
            self.list.action_step(1)
            self.redraw()

    def action_mark_all(self) -> None:
        self.cursor.mark_all()
        self.redraw()

    def next_to_review(self) -> None:
        triage, before = self._triage, self.cursor.chosen
        if before in triage.stages.offered and not self.detail_in_sight:
            self.action_read()
            return
        if not self.cursor.waiting():
            self.rows.filter.set("")
        if not triage.go_on():
            more = " More may land." if self._session.live else ""
            self.notify(f"Nothing is left for you to review.{more}")
            return
        if self.cursor.is_spot_checking and before and before == self.cursor.chosen:
            self.notify("Skipping a spot check would spoil the sample. If it is hard to call, press b.")
        self.go_to(self.cursor.chosen)

    def _target(self) -> Target | None:
        """The response that a key is to act on. If its pane is hidden, the key only opens that."""
        shown = self.cursor.shown()
        if not shown or not shown.target:
            self.notify("There is no response here to judge.")
        elif not self.detail_in_sight:
            self.action_read()
        elif KeyGuard.of(self).is_after_a_look():
            return shown.target
        return None

    def action_verdict(self, name: str) -> None:
        verdict, guard = Verdict(name), KeyGuard.of(self)
        if verdict.stance is Stance.REJECTS and self.cursor.marked:
            self._reject_marked(verdict)
        elif target := self._target():
            seen = self.detail.was_seen(target, guard.pressed_at)
            if not seen:
                self.detail.bring_into_sight(target)
            # Any other verdict opens the note beside the response, and the letters that follow belong in it.
            if verdict.stance is not Stance.ACCEPTS:
                self._give(verdict, [target])
            elif seen:
                guard.unless_held(lambda: self._give(verdict, [target]))

    def action_accept_all(self) -> None:
        """Those that have been drawn. Any others stay in the queue, and come next."""

        def accept() -> None:
            self._triage.accept_all(seen)
            if self._triage.note:
                self.show_chosen()
            elif rest := [each for each in together if each not in seen]:
                self.go_to(rest[0].key)
            else:
                self._move_on()

        def ask() -> None:
            doubts = [(each, why) for each in seen if (why := self._triage.suspicion(each))]
            if not doubts:
                self._with_a_name(seen, accept)
                return
            about = "\n".join(f"Response #{each.response.trials[0].trial} {why}." for each, why in doubts[:5])
            save = f"save {count(len(seen), 'response')} as {spaced(seen[0].acceptance)}"
            question = Choose("Accept what looks wrong?", about, {"y": save}, cancel="judge one by one")
            question.then(self.app, lambda: self._with_a_name(seen, accept))

        if target := self._target():
            guard, together = KeyGuard.of(self), self.cursor.together() or [target]
            if seen := [each for each in together if self.detail.was_seen(each, guard.pressed_at)]:
                guard.unless_held(ask)
            else:
                self.detail.bring_into_sight(together[0])

    def _reject_marked(self, verdict: Verdict) -> None:
        def confirmed(targets: Sequence[Target] | None) -> None:
            if targets:
                self.cursor.marked.clear()
                self.go_to(targets[0].key)
                self._give(verdict, targets)

        if targets := [shown.target for shown in self.cursor.marked_responses() if shown.target]:
            self.app.push_screen(BulkScreen(self._triage, verdict, targets), confirmed)
        else:
            self.notify("The marked rows have no responses to judge.")

    def _with_a_name(self, targets: Sequence[Target], act: Callable[[], None]) -> None:
        def named(name: str | None) -> None:
            if name and name.strip():
                self._triage.saver.reviewer = Reviewer(name.strip())
                act()

        if self._triage.needs_a_name(targets):
            self.app.push_screen(Ask("Your name", "This case needs several different reviewers."), named)
        else:
            act()

    def _give(self, verdict: Verdict, targets: Sequence[Target]) -> None:
        def give() -> None:
            self._triage.give(verdict, targets)
            if self._triage.note:
                self.show_chosen()
            else:
                self._move_on()

        self._with_a_name(targets, give)

    def _move_on(self) -> None:
        self.cursor.advance()
        self.go_to(self.cursor.chosen)

    def _open_note(self, opening: Callable[[Target], object]) -> None:
        if target := self._target():
            try:
                opening(target)
            except EvalsError as error:
                tell(self, str(error))
            self.show_chosen()

    def action_note(self) -> None:
        self._open_note(lambda target: self._triage.open_note([target]))

    def action_overrule(self) -> None:
        self._open_note(self._triage.open_overrule)

    def _close_note(self, save: bool) -> None:
        try:
            saved = save and self._triage.save_note()
        except EvalsError as error:
            tell(self, str(error))
            return
        self._triage.leave_note()
        self.take_focus()
        if saved:
            self._move_on()
        else:
            self.redraw()
            if save:
                self.notify("The note is kept as a draft. A verdict key saves it.")

    def action_undo(self) -> None:
        if (guard := KeyGuard.of(self)).is_after_a_look():
            guard.unless_held(self._undo)

    def _undo(self) -> None:
        if not (undone := self._triage.undo(self.on_screen)):
            self.notify("There is nothing to undo.")
            return
        self.go_to(undone[0])
        if undone[1:]:
            self.notify(f"Undone on {count(len(undone), 'response')}.")
