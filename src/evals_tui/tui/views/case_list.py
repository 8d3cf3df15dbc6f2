"""The left pane of the Cases and Queue views: the rows of a cursor, and their filter."""

from collections.abc import Callable
from textwrap import wrap

from rich.text import Text
from textual.app import ComposeResult

from evals_tui.review.cursor import Cursor, ListRow
from evals_tui.review.filters import FILTER_HINT, CaseFilter
from evals_tui.review.targets import Target, key_of
from evals_tui.safe_text import visible
from evals_tui.scoring.queue import QueueEntry
from evals_tui.tui.session import Session
from evals_tui.tui.styles import cell
from evals_tui.tui.views.case_rows import draw_case, draw_entry, draw_imported
from evals_tui.tui.widgets.filter_field import NO_MATCH, FilterField
from evals_tui.tui.widgets.lines import Lines
from evals_tui.tui.widgets.pane import Pane
from evals_tui.tui.widgets.row_list import RowList

_NONE_YET = "Nothing to review yet. Responses that need a person land here as trials end."
_GO_ON = "Nothing is left at this stage. n goes on to the next."
_NONE_LEFT = "Nothing is left for you to review. w explains the readiness, and 4 lists what there is to fix."


class CaseList(Pane):
    def __init__(self, session: Session, changed: Callable[[], None], read: Callable[[], None]) -> None:
        """`changed` is called whenever another response may be the chosen one."""
        super().__init__(id="left")
        self.list: RowList[ListRow] = RowList(self._draw_row, self._moved, read, state=self._row_state)
        self.filter = FilterField(self.list, self._filter_edited, FILTER_HINT)
        self._session = session
        self._changed = changed
        self._problem = Lines(self._draw_problem)

    @property
    def cursor(self) -> Cursor:
        return self._session.triage.cursor

    def compose(self) -> ComposeResult:
        yield from (self.list, self._problem, self.filter)

    def _draw_problem(self, width: int) -> list[Text]:
        problem = visible(self.cursor.keep.problem) if self.cursor.keep else ""
        return [cell(f" {line}", width, "warn") for line in wrap(problem, max(width - 2, 8))[:4]]

    def redraw(self) -> None:
        rows, index = self.cursor.rows()
        query, marked = self.filter.value.strip(), len(self.cursor.marked)
        stage = self._session.triage.stage
        if query or stage.is_preparing:
            self.list.empty = NO_MATCH if query else "Choosing them…"
        else:
            self.list.empty = _NONE_YET if self._session.live else _GO_ON if stage.following else _NONE_LEFT
        self._problem.redraw()
        self.list.show(rows, index)
        self.caption(
            stage.name if self.cursor.of_queue else "Cases",
            f"{marked} marked" if marked else "",
            self.filter.caption(len(rows)),
        )
        self._changed()

    def step_response(self, step: int) -> None:
        self.cursor.step_response(step)
        self.redraw()

    def toggle_mark(self) -> None:
        if row := self.list.current:
            self.cursor.toggle_mark(row)
            self.list.action_step(1)
            self.redraw()

    def mark_all(self) -> None:
        self.cursor.mark_all()
        self.redraw()

    def _row_state(self, row: ListRow) -> object:
        session, marked = self._session, key_of(row) in self.cursor.marked
        if isinstance(row, QueueEntry):
            return marked, row is self.list.current and object()
        return marked, session.snapshot.is_earlier(row), session.running_trial(row.name) and object()

    def _draw_row(self, row: ListRow, width: int) -> Text:
        session, marked = self._session, key_of(row) in self.cursor.marked
        if isinstance(row, QueueEntry):
            if not (case := session.snapshot.row(row.case)):
                return Text()
            said = session.triage.said(Target(case, row.response))
            return draw_entry(row, case, width, marked=marked, said=said.verdict if said else None)
        run = session.snapshot.score.run
        if run.imported:
            return draw_imported(row, width, marked=marked)
        running = session.running_trial(row.name)
        text = draw_case(row, width, trials=run.fixture.trials, running=running, marked=marked)
        if session.snapshot.is_earlier(row):
            text.stylize("faint", 2 if marked else 0)
        return text

    def _moved(self, row: ListRow) -> None:
        if self._session.triage.note:  # The wheel was turned over the list; the cursor stays with the note.
            self.redraw()
        else:
            self.cursor.choose(row)
            self._changed()

    def _filter_edited(self) -> None:
        triage, query = self._session.triage, self.filter.value.strip()
        keep = CaseFilter(query, triage.snapshot) if query else None
        for cursor in (triage.cases, triage.queue):
            cursor.narrow_to(keep)
        self.redraw()
