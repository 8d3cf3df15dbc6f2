"""The screen of an open fixture: it holds the views, and keeps them up with the session."""

from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.screen import Screen

from evals_tui.export.outline import Line, Medium, Section
from evals_tui.export.run_outline import run_outline
from evals_tui.review.filters import filter_word
from evals_tui.review.sampling import why_no_spot_checks
from evals_tui.review.stages import Queue, SpotChecks
from evals_tui.review.targets import ResponseKey
from evals_tui.tui.background import in_background, tell
from evals_tui.tui.bench_controls import BENCH_KEYS, BenchControls
from evals_tui.tui.documents.outline import outline_document
from evals_tui.tui.file_actions import FILE_KEYS, FileActions
from evals_tui.tui.keys import HasParts, KeyGuard, bind
from evals_tui.tui.launch import Opened
from evals_tui.tui.questions import show_unseen_answers
from evals_tui.tui.run_controls import RUN_KEYS, RunControls
from evals_tui.tui.screens.dialogs import Page, confirm
from evals_tui.tui.session import Session
from evals_tui.tui.views.claims_view import ClaimsView
from evals_tui.tui.views.header import header_lines
from evals_tui.tui.views.rates_view import RatesView
from evals_tui.tui.views.remediation_view import RemediationView
from evals_tui.tui.views.review_pane import failure_lines
from evals_tui.tui.views.runs_view import History, RunsView
from evals_tui.tui.views.triage_view import TriageView
from evals_tui.tui.views.view import TICK_SECONDS, SessionView, View
from evals_tui.tui.widgets.blocks import Block
from evals_tui.tui.widgets.fields import TextEntry
from evals_tui.tui.widgets.lines import HELP_AND_QUIT, HintBar, Hints, Lines
from evals_tui.workspace.reports import ReportedRun

VIEWS: dict[str, tuple[type[TriageView | SessionView[Any]], str]] = {
    "Cases": (TriageView, "Every case, with a mark for each trial"),
    "Queue": (TriageView, "What needs a person, the most urgent first"),
    "Claims": (ClaimsView, "What is proven, and what would prove the rest"),
    "Remediation": (RemediationView, "The causes by count, each with its cases"),
    "Runs": (RunsView, "The history, and what changed between runs"),
    "Rates": (RatesView, "How often it refuses wrongly: in all, by tag and by run"),
}
"""Each has a tab, and the key of its number."""
VIEW_KEYS = [
    *(bind(str(number), f"view('{name}')", name, VIEWS[name][1]) for number, name in enumerate(VIEWS, 1)),
    bind("n", "next", "Next to review", "Through your queue, then likely ones, then spot checks"),
    bind("S", "spot_check", "Spot checks", "Go straight to them, or back to the queue"),
    bind("w", "explain", "Why this readiness?", "With the rates, agreement, judges and warnings"),
    bind("B", "end_blind_review", "End blind review", "Show other people's verdicts before giving your own"),
    bind("ctrl+s", "save_again", "Save again", "After a save has failed"),
]
CONTROL_KEYS = [
    *BENCH_KEYS,
    *RUN_KEYS,
    *FILE_KEYS,
    bind("O", "app.start_screen", "Open another", "Back to the start screen"),
]
_NEED_A_FIXTURE = frozenset("rRsE")


class MainScreen(HasParts, Screen[None]):
    AUTO_FOCUS = ""
    BINDINGS = [*VIEW_KEYS, *CONTROL_KEYS]

    def __init__(self, opened: Opened) -> None:
        super().__init__()
        self.opened = opened
        session = self.session = Session(self, opened, self._show_changes)
        self.history = History(session, lambda: self.view.redraw())
        self.runs, self.files, self.bench = RunControls(self), FileActions(self), BenchControls(self)
        self.triage_view = TriageView(session)
        self.view: View = self.triage_view
        self._views: dict[str, View] = {
            name: self.triage_view if issubclass(kind, TriageView) else kind(self)
            for name, (kind, _) in VIEWS.items()
        }
        self._view_name, self._shown_run = "Cases", session.run_id
        self._bars = (
            Lines(lambda width: header_lines(session, VIEWS, self._view_name, width)),
            Lines(lambda width: failure_lines(session.triage, width)),
            HintBar(self._hints, lambda: {} if session.triage.note else HELP_AND_QUIT),
        )

    def compose(self) -> ComposeResult:
        header, *footer = self._bars
        yield from (header, *dict.fromkeys(self._views.values()), *footer)

    @property
    def shows_a_response(self) -> bool:
        return self.view is self.triage_view and self.triage_view.on_screen is not None

    @property
    def runs_trials(self) -> bool:
        return self.session.live is not None

    def on_mount(self) -> None:
        if self.opened.live:
            self.session.execute(self.opened.live)
        self.session.catch_up()
        snapshot = self.session.snapshot
        if not self.opened.live and snapshot.queue and any(case.status.awaits for case in snapshot.rows):
            self._open_queue()
        else:
            self.action_view("Cases")
        self.set_interval(TICK_SECONDS, self._tick)
        show_unseen_answers(self, snapshot)

    def on_unmount(self) -> None:
        self.session.close()

    def _tick(self) -> None:
        self.session.catch_up()
        if self.session.live:
            self.redraw_bars()
            if self.view is self.triage_view:
                self.triage_view.animate_running()

    @on(View.RowsShown)
    def redraw_bars(self) -> None:
        for bar in (*self._bars, self.triage_view.detail.tabs):
            bar.redraw()

    def _hints(self) -> Hints:
        session, hints = self.session, self.view.hints()
        if session.triage.note:
            return hints
        running = {"s": "stop"} if session.live else {"R": "run all"}
        why = {"B": "end blind review"} if session.snapshot.visible.hidden else {"w": "why"}
        unusable = _NEED_A_FIXTURE if session.snapshot.score.run.imported else frozenset()
        first = dict([hint for hint in hints.items() if hint[0] not in unusable][:4])
        first |= {} if session.live else self.bench.hints()
        every = first | (running if self.view is self.triage_view else {}) | why | hints | {"x": "export"}
        return {key: label for key, label in every.items() if key not in unusable}

    def _show_changes(self, new_rows: bool) -> None:
        if self._shown_run != (run_id := self.session.snapshot.score.run.id):
            self._shown_run = run_id
            self.triage_view.rows.filter.set("")
            self.session.check_source()
        if new_rows:
            self.view.redraw()
        elif self.view is self.triage_view:
            self.triage_view.show_chosen()
        self.redraw_bars()

    def action_view(self, name: str) -> None:
        triage = self.session.triage
        triage.leave_note()
        if name == "Cases":  # It is a list to browse, and `/` must filter it.
            self.triage_view.reading = False
        self._view_name, self.view = name, self._views[name]
        self.history.want(())
        triage.cursor = triage.queue if name == "Queue" else triage.cases
        for view in self._views.values():
            view.display = view is self.view
        self.view.redraw()
        self.view.take_focus()
        self.redraw_bars()

    def _open_queue(self) -> None:
        self.session.triage.queue.forget()
        self.action_view("Queue")
        if not self.triage_view.detail_in_sight:
            self.triage_view.action_read()

    def show_cases(self, name: str, value: str) -> None:
        self.action_view("Cases")
        self.triage_view.rows.filter.set(filter_word(name, value))

    def show_case(self, name: str) -> None:
        if self.session.snapshot.row(name):
            self.action_view("Cases")
            self.triage_view.go_to(ResponseKey(name))

    def show_run(self, run_id: str) -> None:
        self.session.show_run(run_id)
        self.action_view("Cases")

    @property
    def is_typing(self) -> bool:
        """While it is, no background job may move the focus, or the next letters would act as keys."""
        return isinstance(self.focused, TextEntry)

    def action_next(self) -> None:
        triage = self.session.triage
        in_cases = self._view_name == "Cases" and isinstance(triage.stage, Queue)
        if self._view_name != "Queue" and not in_cases:
            self._open_queue()
            if triage.stage.offered:
                return
        self.triage_view.next_to_review()
        if triage.cursor.of_queue and self._view_name != "Queue":
            self.action_view("Queue")
        self.session.catch_up()

    def action_spot_check(self) -> None:
        triage = self.session.triage
        if self.view is self.triage_view and triage.cursor.is_spot_checking:
            triage.enter(Queue(triage))
        elif obstacle := why_no_spot_checks(self.session.snapshot.score):
            tell(self, obstacle)
            return
        else:
            population = self.view.population if isinstance(self.view, RatesView) else None
            triage.enter(SpotChecks(triage, population))
        self.triage_view.rows.filter.set("")
        self._open_queue()
        self.session.catch_up()

    def action_end_blind_review(self) -> None:
        if not self.session.snapshot.visible.hides_any:
            tell(self, "No verdict is hidden from you.")
        elif KeyGuard.of(self).is_no_stray():
            about = "Your verdicts on those responses are then recorded as not blind."
            confirm(self, "Show the others' verdicts?", about, "show", self.session.end_blind_review)

    def action_save_again(self) -> None:
        self.session.save_soon()

    def action_explain(self) -> None:
        snapshot = self.session.snapshot
        workspace, score = snapshot.visible.workspace, snapshot.score
        if snapshot.visible.hidden:
            tell(self, "The readiness shows once you have given your own verdicts, or after B.")
            return

        def explain() -> list[Block]:
            outline = run_outline(ReportedRun(workspace, score), Medium.APP)
            bundle = Line(str(workspace.bundle.root), label="Bundle")
            evidence = Section("Evidence", [outline.about, outline.footer, bundle])
            return list(outline_document(outline, evidence))

        def show(blocks: list[Block]) -> None:
            if self.app.screen is self and not self.is_typing:
                self.app.push_screen(Page("Readiness", blocks))

        in_background(self, explain, show, latest_of="why")
