"""The Runs view: the bundle's history, and what changed between any two runs."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from rich.text import Text

from evals_tui.bundle.records.run import Run
from evals_tui.errors import EvalsError
from evals_tui.export.comparison_outline import Compared, comparison_outline
from evals_tui.export.outline import Medium
from evals_tui.pausing import pausing
from evals_tui.rates.estimates import Basis, Estimate
from evals_tui.report.run_score import RunSummary
from evals_tui.review.pairing import Pairing
from evals_tui.safe_text import one_line
from evals_tui.scoring.measures import Measure
from evals_tui.scoring.outcomes import Scope
from evals_tui.tui.background import in_background, tell
from evals_tui.tui.documents.outline import outline_document, run_name
from evals_tui.tui.keys import KeyGuard, bind
from evals_tui.tui.screens.pairs_screen import PairsScreen
from evals_tui.tui.session import Session
from evals_tui.tui.styles import cell, stated, styled
from evals_tui.tui.views.view import TICK_SECONDS, SessionView
from evals_tui.tui.widgets.blocks import Block
from evals_tui.tui.widgets.lines import Hints

_ROOMY = 130


class RunPair(NamedTuple):
    before: Run
    after: Run


class History:
    """Summaries and comparisons of a bundle's runs, read one at a time in a worker that nothing waits for."""

    def __init__(self, session: Session, changed: Callable[[], None]) -> None:
        self.summaries: dict[str, RunSummary | EvalsError] = {}
        self._comparisons: dict[RunPair, tuple[int, list[Block]]] = {}
        """Each with the number of verdicts that it was read from."""
        self._host, self._session, self._changed = session.host, session, changed
        self._wanted: Sequence[Run | RunPair] = ()
        self._read_at: dict[object, object] = {}
        """For each summary and comparison, the state of the records that it was read from."""
        self._reading = False

    def comparison(self, pair: RunPair) -> list[Block] | None:
        """None until it has been read with the latest verdicts, which an older one may contradict."""
        verdicts, blocks = self._comparisons.get(pair, (0, None))
        return blocks if verdicts == self._session.snapshot.verdict_count else None

    def want(self, items: Sequence[Run | RunPair]) -> None:
        """What the view on screen needs, the most urgent first. Nothing else is read."""
        self._wanted = items
        if self._reading:
            return
        # What was never read comes before what has only changed, or a run in progress would starve the rest.
        for item in sorted(items, key=self._read_at.__contains__):
            if self._read_at.get(item) != (state := self._state_of(item)):
                self._read_at[item], self._reading = state, True
                in_background(self._host, partial(self._read, item), self._was_read, latest_of="history")
                return

    def _state_of(self, item: Run | RunPair) -> object:
        snapshot, runs = self._session.snapshot, item if isinstance(item, RunPair) else (item,)
        # Only the shown run and the latest are likely to grow, and a snapshot is taken whenever one does.
        may_grow = snapshot.score.run in runs or snapshot.runs[-1] in runs
        return snapshot.verdict_count, snapshot.visible.hides_any, snapshot.score.now if may_grow else None

    def _read(self, item: Run | RunPair) -> None:
        snapshot, keys = self._session.snapshot, KeyGuard.of(self._host)
        workspace = snapshot.visible.workspace

        def quiet_at() -> float:
            if not self._host.is_running:
                raise EvalsError("It was closed before this was read.")
            return keys.pressed_at + TICK_SECONDS

        try:
            with pausing(until=quiet_at):
                if isinstance(item, RunPair):
                    compared = Compared((workspace, item.before), (workspace, item.after))
                    if snapshot.visible.hides_any:
                        compared.hide_readiness()
                    blocks = list(outline_document(comparison_outline(compared, Medium.APP)))
                    self._comparisons[item] = snapshot.verdict_count, blocks
                else:
                    self.summaries[item.id] = workspace.summary(item.id)
        except EvalsError as error:
            if isinstance(item, RunPair):
                self._comparisons[item] = snapshot.verdict_count, [Block(str(error), "bad")]
            else:
                self.summaries[item.id] = error

    def _was_read(self, _: None) -> None:
        self._reading = False
        if self._wanted:
            self._changed()
            self.want(self._wanted)


class RunsView(SessionView[Run]):
    BINDINGS = [
        bind("space", "mark", "Compare against it", "In place of the run before the chosen one"),
        bind("p", "pairs", "Read pairs", "Both runs side by side, blind, until the change is settled"),
    ]
    LIST_SHARE = 0.35
    title = "Runs"
    _base: str | None = None
    """The id of the run that is marked, to compare the others against."""

    def redraw(self) -> None:
        self.show_rows(self._session.snapshot.runs[::-1])

    def show_detail(self) -> None:
        super().show_detail()
        rows, index, pair = self.list.rows, self.list.index, self._pair()
        nearest = [rows[i] for i in sorted(range(len(rows)), key=lambda i: abs(i - index))]
        wanted: list[Run | RunPair] = [*nearest[:1], *([pair] if pair else []), *nearest[1:], *self.all_rows]
        self._main.history.want(() if isinstance(self.app.screen, PairsScreen) else wanted)

    def _columns(self, width: int, *texts: str | Text) -> Text:
        """A column that says nothing of these runs has no width, and is left out."""
        label = min(max((len(run.label or "") for run in self.all_rows), default=0), width // 6)
        state = 0 if all(run.imported for run in self.all_rows) else 18
        rates = [21 if width >= _ROOMY else 8] * len(self._measures)
        widths = [5, 12, label and max(label, 5), state, *rates]
        widths.append(width - sum(each + 1 for each in widths if each))
        return Text(" ").join(cell(text, each) for text, each in zip(texts, widths, strict=True) if each)

    def column_names(self, width: int) -> Text:
        titles = [each.title.lower() for each in self._measures]
        titles = titles if width >= _ROOMY else [title.split()[0] for title in titles]
        return self._columns(width, "", "started", "label", "readiness", *titles, "cases")

    def draw_row(self, row: Run, width: int) -> Text:
        summary = self._main.history.summaries.get(row.id)
        role = "base" if row.id == self._base else "shown" if row.id == self._session.run_id else ""
        state, counts = _summary_cells(row, summary, blind=self._session.snapshot.visible.hides_any)
        estimates = summary.all_estimates if isinstance(summary, RunSummary) else {}
        return self._columns(
            width,
            styled(role, "accent"),
            f"{row.start.at.astimezone():%b %d %H:%M}",
            row.label or "",
            state,
            *(_rate_cell(estimates.get(measure), roomy=width >= _ROOMY) for measure in self._measures),
            counts,
        )

    @property
    def _measures(self) -> list[Measure]:
        """The rates that lead in the run that is shown."""
        return list(self._session.snapshot.sample.estimates)

    def identify(self, row: Run) -> str:
        return row.id

    def _pair(self) -> RunPair | None:
        """The chosen run, with the marked one or else the last whole one before it."""
        if not (row := self.list.current):
            return None
        older = [run for run in self.all_rows if run.order < row.order]
        marked = [run for run in self.all_rows if run.id == self._base and run is not row]
        other = next(iter(marked or [run for run in older if run.meant_whole] or older), None)
        return RunPair(*sorted((row, other), key=lambda run: run.order)) if other else None

    def describe(self, row: Run | None) -> tuple[str, Iterable[Block]]:
        if not (pair := self._pair()):
            hint = "No earlier run. Change something and press R, and this shows what got better."
            if row and row.imported:
                bundle = one_line(shlex.quote(str(self._main.session.workspace.bundle.root)))
                hint = "No earlier run. To compare another file, open it in this bundle:\n\n"
                hint += f"evals-tui FILE --bundle {bundle}"
            return "Compare", [Block(hint if row else "", "muted")]
        title = one_line(f"From {run_name(pair.before)} to {run_name(pair.after)}", 100)
        return title, self._main.history.comparison(pair) or [Block("Comparing…", "muted")]

    def action_mark(self) -> None:
        if row := self.list.current:
            self._base = None if self._base == row.id else row.id
            self.list.repaint()
            self.show_detail()

    def action_pairs(self) -> None:
        session, pair = self._session, self._pair()

        def prepare(before: Run, after: Run) -> Pairing:
            session.require_saved()
            return Pairing(session.snapshot.visible.workspace, before.id, after.id)

        def show(pairing: Pairing) -> None:
            if self.app.screen is self._main and self.display and not self._main.is_typing:
                self.app.push_screen(PairsScreen(session, pairing), lambda _: self.redraw())

        if not pair:
            tell(self, "Pairs need an earlier run to compare with.")
        elif KeyGuard.of(self).is_no_stray():
            in_background(self, partial(prepare, *pair), show, latest_of="pairs")

    def action_choose(self) -> None:
        if row := self.list.current:
            self._main.show_run(row.id)

    def hints(self) -> Hints:
        if not self.all_rows[1:]:
            return {}
        hints = {"p": "read pairs", "enter": "show this run", "space": "compare against it"}
        return hints | {"/": "filter", "J K": "scroll"}


def _rate_cell(estimate: Estimate | None, *, roomy: bool) -> Text:
    """Where there is no room for its basis, a guess has a mark of doubt."""
    if not estimate:
        return Text()
    guess = estimate.basis is Basis.DETECTOR
    basis = f" {estimate.basis.word}" if roomy else "?" if guess and estimate.rate is not None else ""
    return Text.assemble(estimate.shown, (basis, "warn" if guess else "muted"))


def _summary_cells(run: Run, summary: RunSummary | EvalsError | None, *, blind: bool) -> list[str | Text]:
    if not isinstance(summary, RunSummary):
        return ["can't be read", str(summary)] if summary else ["…", ""]
    counts = {
        "fail": summary.failed,
        "rejected": summary.rejected,
        "to review": summary.awaiting,
        "pass": 0 if run.imported else summary.passed,
    }
    parts = [
        "" if run.imported or summary.scope is Scope.FULL else summary.scope,
        *(f"{number:,} {word}" for word, number in counts.items() if number),
        "" if run.fixture.evaluates_a_skill else "no evaluation of a skill",
    ]
    state = "imported" if run.imported else "blind review" if blind else stated(summary.readiness)
    return [state, ", ".join(filter(None, parts))]
