"""The screen of an open fixture: it holds the views, and keeps them up with the session."""

from typing import ClassVar

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import Screen
from textual.widgets import Tabs

from evals_tui.export.exported import Exported
from evals_tui.export.exporting import FORMATS
from evals_tui.export.outline import Line, Medium, Section
from evals_tui.export.run_outline import run_outline
from evals_tui.review.filters import filter_word
from evals_tui.review.sampling import why_no_spot_checks
from evals_tui.review.stages import Stage
from evals_tui.review.targets import ResponseKey
from evals_tui.tui.background import in_background, tell
from evals_tui.tui.documents.outline import outline_document
from evals_tui.tui.file_actions import ask_to_edit, ask_to_export, keep_as_regression
from evals_tui.tui.history import History
from evals_tui.tui.keys import KeyGuard, bind
from evals_tui.tui.launch import Opened
from evals_tui.tui.run_controls import RunControls
from evals_tui.tui.screens.dialogs import Choose, Page
from evals_tui.tui.session import Learned, RunEnded, Scored, Session, SourceChecked, Written
from evals_tui.tui.styles import key_hint
from evals_tui.tui.views.claims_view import ClaimsView
from evals_tui.tui.views.footer import failure_lines, general_hints, hint_line
from evals_tui.tui.views.header import VIEWS, StatusHeader
from evals_tui.tui.views.rates_view import RatesView
from evals_tui.tui.views.remediation_view import RemediationView
from evals_tui.tui.views.runs_view import RunsView
from evals_tui.tui.views.triage_view import TriageView
from evals_tui.tui.views.view import View
from evals_tui.tui.widgets.blocks import Block
from evals_tui.tui.widgets.fields import TextEntry
from evals_tui.tui.widgets.lines import Lines
from evals_tui.wording import count
from evals_tui.workspace.reports import check_freshness

_TICK_SECONDS = 0.15
VIEW_BINDINGS = [
    *(
        bind(str(number), f"view('{name}')", name, about)
        for number, (name, about) in enumerate(VIEWS.items(), 1)
    ),
    bind("n", "next", "Next to review", "Through your queue, then likely ones, then spot checks"),
    bind("S", "spot_check", "Spot checks", "Go straight to them, or back to the queue"),
    bind("w", "explain", "Why this readiness?", "With the rates, agreement, judges and warnings"),
    bind("B", "end_blind_review", "End blind review", "Show other people's verdicts before giving your own"),
    bind("ctrl+s", "retry", "Save again", "After a save has failed"),
]
CONTROL_BINDINGS = [
    bind("r", "rerun", "Run these cases", "The chosen or marked cases, as a new partial run"),
    bind("R", "run_all", "Run all", "Load the fixture again, and run it under a label"),
    bind("s", "stop", "Stop or resume", "Trials that finished are kept"),
    bind("x", "export", "Export", f"As {', '.join(FORMATS)}"),
    bind("E", "edit", "Edit a file", "The fixture or a subject file, in $EDITOR"),
    bind("P", "retain", "Protect against this", "Keep a rejected response and its note as a regression"),
    bind("O", "app.start_screen", "Open another", "Back to the start screen"),
]


class MainScreen(Screen[None]):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [*VIEW_BINDINGS, *CONTROL_BINDINGS]

    def __init__(self, opened: Opened) -> None:
        super().__init__()
        self.opened = opened
        session = self.session = Session(self, opened)
        history = History(self, session, lambda: self.view.redraw())
        self.triage_view = TriageView(session)
        self.remediation = RemediationView(session, self._show_case)
        self.view: View = self.triage_view
        self.rates = RatesView(session, history, self._show_cases, self._show_run)
        self._views: dict[str, View] = {
            "Cases": self.triage_view,
            "Queue": self.triage_view,
            "Claims": ClaimsView(session, lambda claim: self._show_cases("claim", claim)),
            "Remediation": self.remediation,
            "Runs": RunsView(session, history, self._show_run),
            "Rates": self.rates,
        }
        self._history = history
        self._view_name = "Cases"
        self._controls = RunControls(self, session, opened.launch, self._run_started)
        self._header = StatusHeader(session)
        self._footer = (
            Lines(lambda width: failure_lines(session.triage, width)),
            Lines(self._draw_hints, id="hints"),
        )

    def compose(self) -> ComposeResult:
        yield from (self._header, *dict.fromkeys(self._views.values()), *self._footer)

    @property
    def shows_a_response(self) -> bool:
        return self.view is self.triage_view and self.triage_view.on_screen is not None

    def on_mount(self) -> None:
        if self.opened.live:
            self.session.follow(self.opened.live)
        else:
            self.session.check_source()
        snapshot = self.session.snapshot
        if not self.opened.live and snapshot.queue and any(case.status.awaits for case in snapshot.rows):
            self._open_queue()
        else:
            self.action_view("Cases")
        self.set_interval(_TICK_SECONDS, self._tick)

    def on_unmount(self) -> None:
        self.session.close()

    def _tick(self) -> None:
        self.session.tick()
        if self.session.live:
            self.redraw_bars()
            if self.view is self.triage_view:
                self.triage_view.animate_running()

    @on(View.RowsShown)
    def redraw_bars(self) -> None:
        self._header.redraw()
        for bar in self._footer:
            bar.redraw()
        self.triage_view.detail.redraw_tabs()

    def _draw_hints(self, width: int) -> list[Text]:
        hints, more = self.view.hints(), [key_hint("w", "why", "explain")]
        if self.session.snapshot.visible.hidden:
            more = [key_hint("B", "end blind review", "end_blind_review")]
        if self.session.triage.note:
            return hint_line(hints, [], width)
        if self.view is self.triage_view and not self.session.snapshot.score.run.imported:
            more.insert(
                0, key_hint("s", "stop", "stop") if self.session.live else key_hint("R", "run all", "run_all")
            )
        return hint_line(
            [*hints[:4], *more, *hints[4:], key_hint("x", "export", "export")], general_hints(), width
        )

    @on(Scored)
    def _show_scores(self, message: Scored) -> None:
        before = self.session.snapshot.score.run.id
        self.session.scored(message)
        if self.session.snapshot.score.run.id != before:
            self.triage_view.rows.filter.set("")
            self.session.check_source()
        if message.snapshot:
            self.view.redraw()
        self._show_saves()

    @on(Learned)
    def _show_likely(self, message: Learned) -> None:
        self.session.learned(message)
        if self.view is self.triage_view:
            self.triage_view.redraw()
        self.redraw_bars()

    @on(Written)
    def _show_saves(self) -> None:
        for refusal in self.session.triage.take_up_saves():
            tell(self, f"Not saved: {refusal}", error=True)
        if restored := self.session.newly_restored():
            what = count(restored, "verdict had", "verdicts had")
            tell(self, f"{what} gone from the bundle, perhaps through git. All is saved again.")
        self.session.follow_saves()
        if self.view is self.triage_view:
            self.triage_view.show_chosen()
        self.redraw_bars()

    @on(RunEnded)
    def _end_run(self, message: RunEnded) -> None:
        self.session.run_ended(message)

    @on(SourceChecked)
    def _show_freshness(self, message: SourceChecked) -> None:
        self.session.source_checked(message)
        self.redraw_bars()

    @on(Tabs.TabActivated)
    def _follow_tabs(self) -> None:
        # The tabs are asked, as the message may be from before a later key.
        if (name := self._header.tabs.active) and name != self._view_name:
            self.action_view(name)

    def action_view(self, name: str) -> None:
        triage = self.session.triage
        triage.leave_note()
        if name == "Cases" and self._view_name != name:  # It is a list to browse, and `/` must filter it.
            self.triage_view.reading = False
        self._view_name, self.view = name, self._views[name]
        self._header.tabs.active = name
        self._history.want(())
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

    def _show_cases(self, name: str, value: str) -> None:
        self.action_view("Cases")
        self.triage_view.rows.filter.set(filter_word(name, value))

    def _show_case(self, name: str) -> None:
        if self.session.snapshot.row(name):
            self.action_view("Cases")
            self.triage_view.go_to(ResponseKey(name))

    def _show_run(self, run_id: str) -> None:
        self.session.show_run(run_id)
        self.action_view("Cases")

    @property
    def _is_typing(self) -> bool:
        """Then nothing that a worker reports may move the focus, or the next letters would act as keys."""
        return isinstance(self.focused, TextEntry)

    def _run_started(self) -> None:
        if not self._is_typing:
            self.action_view("Cases")
            self.triage_view.show_list()

    def action_next(self) -> None:
        triage = self.session.triage
        in_cases = self._view_name == "Cases" and triage.stages.stage is Stage.QUEUE
        if self._view_name != "Queue" and not in_cases:
            self._open_queue()
            if triage.stages.offered:
                return
        self.triage_view.next_to_review()
        if triage.cursor.of_queue and self._view_name != "Queue":
            self.action_view("Queue")
        self.session.follow_stage()

    def action_spot_check(self) -> None:
        triage = self.session.triage
        if self.view is self.triage_view and triage.cursor.is_spot_checking:
            triage.enter(Stage.QUEUE)
        elif obstacle := why_no_spot_checks(self.session.snapshot.score):
            tell(self, obstacle)
            return
        else:
            triage.enter(Stage.SPOT_CHECKS, self.rates.population if self.view is self.rates else None)
        self.triage_view.rows.filter.set("")
        self._open_queue()
        self.session.follow_stage()

    def action_end_blind_review(self) -> None:
        if not self.session.snapshot.visible.hides_any:
            tell(self, "No verdict is hidden from you.")
        elif KeyGuard.of(self).is_no_stray():
            about = "Your verdicts on those responses are then recorded as not blind."
            Choose("Show the others' verdicts?", about, {"y": "show"}).then(
                self.app, self.session.end_blind_review
            )

    def action_retry(self) -> None:
        self.session.write_soon()

    def action_explain(self) -> None:
        snapshot = self.session.snapshot
        workspace, score = snapshot.visible.workspace, snapshot.score
        if snapshot.visible.hidden:
            tell(self, "The readiness shows once you have given your own verdicts, or after B.")
            return

        def explain() -> list[Block]:
            outline = run_outline(Exported(workspace, score, check_freshness(workspace, score)), Medium.APP)
            bundle = Line(str(workspace.bundle.root), label="Bundle")
            return list(
                outline_document(outline, Section("Evidence", [outline.about, outline.footer, bundle]))
            )

        def show(blocks: list[Block]) -> None:
            if self.app.screen is self and not self._is_typing:
                self.app.push_screen(Page("Readiness", blocks))

        in_background(self, explain, show, latest_of="why")

    def action_rerun(self) -> None:
        if KeyGuard.of(self).is_no_stray():
            self._controls.run_selected(self.triage_view.cursor if self.view is self.triage_view else None)

    def action_run_all(self) -> None:
        if KeyGuard.of(self).is_no_stray():
            self._controls.run_all()

    def action_stop(self) -> None:
        if KeyGuard.of(self).is_no_stray():
            self._controls.stop_or_resume()

    def action_export(self) -> None:
        ask_to_export(self, self.session)

    def action_edit(self) -> None:
        ask_to_edit(self, self.session)

    def action_retain(self) -> None:
        item = self.remediation.item if self.view is self.remediation else None
        row = self.triage_view.cursor.chosen if self.view is self.triage_view else item
        if KeyGuard.of(self).is_no_stray():
            keep_as_regression(self, self.session, row.case if row else None)
