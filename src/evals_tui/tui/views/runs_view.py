"""The Runs view: the bundle's history, and what changed between any two runs."""

from collections.abc import Iterable
from functools import partial

from rich.text import Text

from evals_tui.bundle.records.run import Run
from evals_tui.errors import EvalsError
from evals_tui.rates.estimates import Basis, Estimate
from evals_tui.report.run_score import RunSummary
from evals_tui.review.pairing import Pairing
from evals_tui.safe_text import one_line
from evals_tui.scoring.measures import Measure
from evals_tui.scoring.outcomes import Scope
from evals_tui.tui.background import in_background, tell
from evals_tui.tui.documents.outline import run_name
from evals_tui.tui.history import RunPair
from evals_tui.tui.keys import KeyGuard, bind
from evals_tui.tui.screens.pairs_screen import PairsScreen
from evals_tui.tui.styles import cell, stated, styled
from evals_tui.tui.views.view import SessionView
from evals_tui.tui.widgets.blocks import Block
from evals_tui.tui.widgets.lines import Hints

_ROOMY = 130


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
            how = "Import another" if row and row.imported else "Change something and press R"
            hint = f"No earlier run. {how}, and this shows what got better."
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
        return {
            "p": "read pairs",
            "enter": "show this run",
            "space": "compare against it",
            "/": "filter",
            "J K": "scroll",
        }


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
