"""The Rates view: how often the model is wrong, on which tags, and how that moved over the runs."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult

from evals_tui.bundle.records.run import Run
from evals_tui.rates.estimates import Estimate, scale_of
from evals_tui.report.rate_table import RateRow, bar_text, charts, tag_names, tag_rows
from evals_tui.report.reasons import rate_caveats
from evals_tui.report.run_score import RunScore, RunSummary
from evals_tui.review.sampling import Population, leading_surveys, unread_wrong
from evals_tui.safe_text import one_line
from evals_tui.scoring.measures import Measure
from evals_tui.tui.background import in_background
from evals_tui.tui.documents.outline import run_name
from evals_tui.tui.keys import bind
from evals_tui.tui.styles import cell
from evals_tui.tui.views.view import SessionView
from evals_tui.tui.widgets.blocks import Block, bullet, field
from evals_tui.tui.widgets.lines import Hints
from evals_tui.wording import count

_LEVELS = "▁▂▃▄▅▆▇█"
_MOST_RUNS = 30
_LABEL = 17
_NO_RATES = "There are no rates: no case gave a response."


class _Line(NamedTuple):
    """A bar for one run or one value of a tag, or a heading over such bars."""

    title: str
    """Of the rate."""
    text: str
    estimate: Estimate | None = None
    """None for a heading."""
    scale: float = 1
    row: RateRow | None = None
    run_id: str = ""


class _Grouped:
    """A run's rates by one of its tags, which is slow to work out. After the last tag come the runs."""

    def __init__(self, score: RunScore, turns: int) -> None:
        tags = [*tag_names(score.cases), None]
        self.score, self.caveats = score, list(rate_caveats(score))
        self.tag, self.next_tag = tags[turns % len(tags)], tags[(turns + 1) % len(tags)]
        self.lines = list(_tag_lines(score, self.tag)) if self.tag else []


class RatesView(SessionView[_Line]):
    BINDINGS = [
        bind("t,l,right", "group(1)", "Group by the next tag", "After the last tag comes a row for each run"),
        bind("T,h,left", "group(-1)", "Group by the tag before"),
    ]
    title = "Rates"
    _turns = 0
    """How far the reviewer has moved along the tags."""
    _asked: object = None
    _grouped: _Grouped | None = None
    _name_width = _shown_width = _aside_width = 0

    def compose(self) -> ComposeResult:
        yield from (self._below, self._above)

    def redraw(self) -> None:
        score = self._session.snapshot.score
        if self._asked != (score, self._turns):
            self._asked = score, self._turns
            in_background(self, partial(_Grouped, score, self._turns), self._show_grouped, latest_of="rates")
        self._main.history.want(self._runs()[::-1])
        self._show_lines()

    def _show_grouped(self, grouped: _Grouped) -> None:
        self._grouped = grouped
        self._show_lines()

    def _show_lines(self) -> None:
        if grouped := self._grouped:
            lines = grouped.lines if grouped.tag else list(self._run_lines())
            self._name_width = max((cell_len(line.text) for line in lines if line.estimate), default=0)
            self._shown_width = max([7, *(len(line.estimate.shown) for line in lines if line.estimate)])
            asides = (_aside(line, line.estimate) for line in lines if line.estimate)
            self._aside_width = max((len("  ".join(aside)) for aside in asides), default=0)
            self.title = f"By {grouped.tag or 'run'}"
            self.show_rows(lines)

    def _runs(self) -> list[Run]:
        """The runs of the trend. Other runs of chosen cases are left out, as their rates don't compare."""
        snapshot = self._session.snapshot
        runs = [run for run in snapshot.runs if run.meant_whole or run.id == snapshot.score.run.id]
        return runs[-_MOST_RUNS:]

    def _summaries(self) -> list[tuple[Run, RunSummary]]:
        """Oldest first, as far as the runs have been read."""
        summaries = ((run, self._main.history.summaries.get(run.id)) for run in self._runs())
        return [(run, summary) for run, summary in summaries if isinstance(summary, RunSummary)]

    def _trend(self, measure: Measure) -> list[tuple[Run, Estimate]]:
        return [(run, found) for run, each in self._summaries() if (found := each.all_estimates.get(measure))]

    def _run_lines(self) -> Iterator[_Line]:
        for measure in dict.fromkeys(m for _, each in self._summaries()[::-1] for m in each.estimates):
            if trend := self._trend(measure):
                estimates = [estimate for _, estimate in trend]
                scale = scale_of(estimates)
                title = next((each.title for each in estimates if not each.interval), measure.title)
                yield _Line(title, "the latest first" + (f"; bars from 0 to {scale:.0%}" if scale else ""))
                for run, estimate in reversed(trend):
                    yield _Line(measure.title, run_name(run), estimate, scale, run_id=run.id)

    def is_heading(self, row: _Line) -> bool:
        return row.estimate is None

    def identify(self, row: _Line) -> str:
        return f"{row.title} {row.run_id or row.text}"

    def draw_row(self, row: _Line, width: int) -> Text:
        if not (estimate := row.estimate):
            title = (row.title, "heading")
            return Text.assemble(title, (f"  {row.text}", "muted")) if row.text else Text()
        name = min(self._name_width, width // 3)
        about, reads = _aside(row, estimate)
        room = width - name - self._shown_width - self._aside_width - 6
        bar = bar_text(estimate, row.scale, min(max(room, 6), 60))
        return Text.assemble(
            "  ",
            cell(row.text, name),
            (f" {estimate.shown:>{self._shown_width}} ", "bold"),
            (bar, "accent" if estimate.interval else "warn"),
            " ",
            (about, "" if estimate.span else "muted"),
            (reads.rjust(self._aside_width - len(about)), "muted"),
        )

    def describe(self, row: _Line | None) -> tuple[str, Iterable[Block]]:
        if not self._grouped:
            return "Rates", []
        blocks = []
        for measure, estimate in self._grouped.score.estimates.items():
            rate = estimate.shown
            left_out = f", {estimate.left_out:,} left out" if estimate.left_out else ""
            grounds = f"{estimate.figure.removeprefix(rate)}; {estimate.tally}{left_out}"
            figure = Text.assemble((rate, "bold"), (grounds, "muted"))
            blocks.append(field(estimate.title, figure, width=_LABEL))
            known = [each for _, each in self._trend(measure) if each.rate is not None]
            blocks += [self._trend_block(known)] if len(known) > 1 else []
        if (unread := unread_wrong(leading_surveys(self._grouped.score))) and unread.at_most:
            remain = f"about {unread.about:,} wrong, at most {unread.at_most:,}"
            blocks.append(field("Still unread", remain, width=_LABEL))
        caveats = (bullet("!", "warn", caveat) for caveat in self._grouped.caveats)
        return "Rates", [*(blocks or [Block(_NO_RATES, "muted")]), *caveats]

    def _trend_block(self, estimates: Sequence[Estimate]) -> Block:
        top = max(each.bar for each in estimates) or 1
        levels = (
            (_LEVELS[round(each.bar / top * (len(_LEVELS) - 1))], "accent" if each.interval else "warn")
            for each in estimates
        )
        first, last = (f"{each.shown} {each.basis.word}" for each in (estimates[0], estimates[-1]))
        words = f"  {first} to {last}, in {count(len(estimates), 'run')}"
        return field("  trend", Text.assemble(*levels, (words, "muted")), width=_LABEL)

    def show_detail(self) -> None:
        super().show_detail()
        self._fit()

    def _fit(self) -> None:
        width, height = self.size if self.size.area else self.app.size
        lines = sum(cell_len(block.plain) // max(width - _LABEL - 4, 1) + 1 for block in self.viewer.blocks)
        self._below.styles.height = min(lines + 2, max(height // 2, 4))

    @property
    def population(self) -> Population | None:
        """The cases of the chosen tag, to spot-check."""
        line, tag = self.list.current, self._grouped and self._grouped.tag
        return Population(f"{tag}: {line.text}", frozenset(line.row.cases)) if line and line.row else None

    def action_group(self, step: int) -> None:
        self._turns += step
        self.redraw()

    def action_choose(self) -> None:
        if (line := self.list.current) and line.row and self._grouped and self._grouped.tag:
            self._main.show_cases(self._grouped.tag, line.text)
        elif line and line.run_id:
            self._main.show_run(line.run_id)

    def hints(self) -> Hints:
        if not (grouped := self._grouped):
            return {}
        following = one_line(grouped.next_tag or "run", 20)
        regroup = {"t": f"by {following}"} if grouped.next_tag != grouped.tag else {}
        if not grouped.tag:
            return {"enter": "show this run", **regroup, "S": "spot checks"}
        return {"enter": "its cases", **regroup, "S": "spot-check them"}


def _aside(line: _Line, estimate: Estimate) -> tuple[str, str]:
    """What a bar rests on. Among tags, the heading names the basis."""
    basis = estimate.basis.word if line.run_id else ""
    return estimate.span or basis, estimate.tally


def _tag_lines(score: RunScore, tag: str) -> Iterator[_Line]:
    for number, chart in enumerate(charts(tag_rows(score, tag), score.estimates)):
        if number:
            yield _Line(chart.title, "")
        for bars in chart.groups.values():
            first = bars[0].estimate
            scale = "" if first.rate is None else f"; bars to {chart.scale:.0%}"
            yield _Line(first.title, first.heading + scale)
            for row, estimate in bars:
                yield _Line(chart.measure.title, row.name, estimate, chart.scale, row)
