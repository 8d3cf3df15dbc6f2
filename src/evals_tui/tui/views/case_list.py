"""The left pane of the Cases and Queue views: how its rows are drawn, marked and filtered."""

import time
from collections.abc import Callable
from textwrap import wrap

from rich.cells import cell_len
from rich.text import Text

from evals_tui.bundle.records.trial import Outcome
from evals_tui.responses.prompts import title_of
from evals_tui.review.cursor import Cursor, ListRow
from evals_tui.review.filters import FILTER_HINT, CaseFilter
from evals_tui.review.targets import Target, key_of
from evals_tui.run.live_trial import Trial
from evals_tui.safe_text import one_line, visible
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.queue import QueueEntry, Reason
from evals_tui.scoring.responses import ReviewStatus
from evals_tui.tui.session import Session
from evals_tui.tui.styles import cell, look, spinner, styled
from evals_tui.tui.widgets.fields import NO_MATCH, FilterField
from evals_tui.tui.widgets.lines import Lines, Pane
from evals_tui.tui.widgets.row_list import RowList
from evals_tui.wording import duration, excerpt, spaced

_MOST_MARKS = 8
_TAG_WIDTH = 10
_TIME_WIDTH = 7
_ROOMY = 44
_SHORT_REASONS = {
    Reason.SUSPECTED_FALSE_REFUSAL: "refusal?",
    Reason.SUSPECTED_MISSED_REFUSAL: "complied?",
    Reason.HUMAN_EVALUATION: "to review",
    Reason.POSSIBLE_REFUSAL: "hedges?",
    Reason.NEAR_TIMEOUT: "slow",
    Reason.STALE_ARTIFACT: "stale",
    Reason.LIKE_REJECTED: "likely",
}
_NONE_YET = "Nothing to review yet. Responses that need a person land here as trials end."
_GO_ON = "Nothing is left at this stage. n goes on to the next."
_NONE_LEFT = "Nothing is left for you to review. w explains the readiness, and 4 lists what there is to fix."


def _short(reason: Reason) -> str:
    return _SHORT_REASONS.get(reason) or spaced(reason)


def _tag(case: CaseScore) -> Text:
    """Where the review of a case stands, in a word or two."""
    if case.status in (ReviewStatus.REJECTED, ReviewStatus.DISPUTED, ReviewStatus.ACCEPTED):
        return cell(case.status, _TAG_WIDTH, look(case.status)[1])
    reason = case.queue[0].reasons[0] if case.queue else None
    if case.status.awaits:
        return cell(_short(reason) if reason else "to review", _TAG_WIDTH, "warn")
    words = _short(reason) if reason and reason is not Reason.FAILED else "flaky" if case.flaky else ""
    return cell(words, _TAG_WIDTH, "muted")


def _glyph(case: CaseScore) -> tuple[str, str]:
    """A case that is rejected or in doubt wears no tick, even if its checks passed."""
    in_doubt = case.status.awaits and case.outcome is Outcome.PASS
    return look(case.status if in_doubt or case.status is ReviewStatus.REJECTED else case.outcome)


def _trial_marks(case: CaseScore, running: Trial | None) -> Text:
    states: dict[str, str] = {trial.id: trial.outcome for trial in case.trials}
    for response in case.responses:
        if response.rejected or response.disputed or response.awaits(case.review, recheck=case.recheck):
            status = ReviewStatus.REJECTED if response.rejected else ReviewStatus.AWAITING
            states |= {trial.id: status for trial in response.trials if trial.outcome is Outcome.PASS}
    if case.planned_trials > _MOST_MARKS:
        ticks = sum(state is Outcome.PASS for state in states.values())
        return styled(f"{ticks}/{case.planned_trials}", _glyph(case)[1])
    marks = [("·", "faint")] * case.planned_trials
    if running and running.number <= len(marks):
        marks[running.number - 1] = (spinner(), "accent")
    for trial in sorted(case.trials, key=lambda trial: states[trial.id] is not Outcome.PASS):
        if 0 < trial.trial <= len(marks):
            marks[trial.trial - 1] = look(states[trial.id])
    return Text.assemble(*marks)


def _results(case: CaseScore, running: Trial | None, trials: int, *, timed: bool) -> Text:
    """The columns after the title. `trials` is the fixture's number, which sets the width of the marks."""
    marks = cell(_trial_marks(case, running), trials if trials <= _MOST_MARKS else len(f"{trials}/{trials}"))
    took = (time.monotonic() - running.started) * 1000 if running else case.mean_duration_ms
    if timed:
        marks += styled((duration(took) if took else "").rjust(_TIME_WIDTH), "muted")
    results = Text.assemble(marks, "  ", _tag(case))
    needs = ", ".join(case.missing_variables)
    return cell(f"needs {needs}", results.cell_len, "warn") if needs else results


def _title(case: CaseScore) -> Text:
    """A short id stays before the prompt, as people look a sheet's rows up by it."""
    title = title_of(case.case)
    is_short_id = title != case.name and cell_len(case.name) < 10 and any(map(str.isdigit, case.name))
    number = f"{one_line(case.name)} " if is_short_id else ""
    return Text.assemble((number, "muted"), one_line(excerpt(title[:1000])))


class CaseList(Pane):
    def __init__(self, session: Session, changed: Callable[[], None], read: Callable[[], None]) -> None:
        """`changed` is called whenever another response may be the chosen one."""
        self.list: RowList[ListRow] = RowList(self._draw_row, self._moved, read, state=self._row_state)
        self.filter = FilterField(self.list, self._filter_edited, FILTER_HINT)
        self._problem = Lines(self._draw_problem)
        super().__init__(self.list, self._problem, self.filter, id="left")
        self._session, self._changed = session, changed

    @property
    def cursor(self) -> Cursor:
        return self._session.triage.cursor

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
        title = stage.name if self.cursor.of_queue else "Cases"
        self.caption(title, f"{marked} marked" if marked else "", self.filter.caption(len(rows)))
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
        session, snapshot = self._session, self._session.snapshot
        marked, run = key_of(row) in self.cursor.marked, snapshot.score.run
        if isinstance(row, QueueEntry):
            if not (case := snapshot.row(row.case)):
                return Text()
            glyph, right = self._entry_cells(row, case)
        elif run.imported:  # Nothing was executed, so it has no marks of passing, and no time.
            case, right = row, _tag(row)
            glyph = look(case.status) if case.outcome is Outcome.PASS else _glyph(case)
        else:
            case, running = row, session.running_trial(row.name)
            glyph = (spinner(), "accent") if running else _glyph(case)
            timed = width >= _ROOMY and not snapshot.is_prompt_work
            right = _results(case, running, run.fixture.trials, timed=timed)
        title = cell(_title(case), width - right.cell_len - 3)
        text = Text.assemble(("●", "accent") if marked else glyph, " ", title, " ", right)
        if row is case and snapshot.is_earlier(case):
            text.stylize("faint", 2 if marked else 0)
        return text

    def _entry_cells(self, entry: QueueEntry, case: CaseScore) -> tuple[tuple[str, str], Text]:
        """Its glyph, and what follows its title. One that is judged stays while the cursor is on it."""
        trial = styled(f"#{entry.response.trials[0].trial} " if case.responses[1:] else "", "muted")
        if (said := self._session.triage.said(Target(case, entry.response))) and said.verdict:
            return look(said.verdict), trial + cell("judged", _TAG_WIDTH, "muted")
        # The colour of a spot check must not give away what the detector thinks of it.
        style = "warn" if case.status.awaits and Reason.SPOT_CHECK not in entry.reasons else "muted"
        reason = _short(entry.reasons[0]) if entry.reasons else ""
        return ("?", style), trial + cell(reason, _TAG_WIDTH, style)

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
