"""`rates`: how often a model is wrong, or refuses wrongly, by run or by tag; and a gate on that."""

import argparse
import json
import shutil
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from evals_tui.bundle.records.run import Run
from evals_tui.cli.arguments import READABLE, bundle_and_run, not_blank
from evals_tui.cli.console import note, print_json, say
from evals_tui.errors import EvalsError
from evals_tui.pausing import without_collecting
from evals_tui.rates.estimates import Basis, estimates_of
from evals_tui.report.gates import Result, Ruling, rule_on_rate
from evals_tui.report.rate_table import Chart, RateRow, bar_text, charts, tag_names, tag_rows
from evals_tui.report.reasons import rate_caveats
from evals_tui.report.run_score import RunScore
from evals_tui.safe_text import one_line
from evals_tui.scoring.measures import MEASURES, Measure
from evals_tui.wording import listing
from evals_tui.workspace.unpacking import reading
from evals_tui.workspace.workspace import Workspace

EXAMPLES = (
    "rates eval.json --by type",
    "rates evidence@baseline evidence@candidate",
    "rates eval.json --max-wrong 0.05",
)
_COLOURS = {Result.PASSED: "green", Result.AWAITING_REVIEW: "yellow", Result.FAILED: "red"}
_LONGEST_NAME, _LONGEST_BAR = 28, 40


class _RunRates(NamedTuple):
    """All that is shown of a run, so that its responses needn't stay in memory."""

    run_id: str
    label: str | None
    whole: RateRow
    drawn: list[Measure]
    by_tag: list[RateRow]
    tags: list[str]
    caveats: list[str]
    rulings: list[Ruling]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "bundles", metavar="BUNDLE", nargs="+", help=f"{READABLE}; add @RUN for a run's id or label"
    )
    parser.add_argument("--by", metavar="TAG", type=not_blank, help="a row for each value of this tag")
    parser.add_argument("--all", action="store_true", help="every run of a bundle that has no @RUN")
    parser.add_argument("--json", action="store_true", help="print JSON in place of the table")
    gate = parser.add_argument_group("gate: exit 0 within the limit, 1 above it, 4 if more review is needed")
    for measure in MEASURES:
        flag = f"--max-{measure.key.replace('_', '-')}"
        gate.add_argument(flag, dest=measure.key, metavar="SHARE", type=_share, help="such as 0.05, or 5%%")


def _share(text: str) -> float:
    try:
        if 0 <= (share := float(text[:-1]) / 100 if text.endswith("%") else float(text)) <= 1:
            return share
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be a share from 0 to 1, such as 0.05 or 5%, not {text!r}")


@without_collecting()
def main(arguments: Namespace) -> int:
    limits = {m: limit for m in MEASURES if (limit := vars(arguments)[m.key]) is not None}
    runs = [_rates_of(*found, arguments.by, limits) for found in _scores(arguments, gated=bool(limits))]
    if arguments.by and not any(run.by_tag for run in runs):
        known = listing(dict.fromkeys(name for run in runs for name in run.tags), 20)
        hint = f"use one of {known}" if known else "there are no tags"
        raise EvalsError(one_line(f'--by: no case has the tag "{arguments.by}"; {hint}'))
    if arguments.json:
        print_json(json.dumps({"runs": list(map(_json, runs))}, indent=2, ensure_ascii=False) + "\n")
    else:
        _print(runs, arguments.by)
    tell = note if arguments.json else say
    gap = "" if arguments.json else "\n"
    for run in runs:
        whose = f"{run.whole.name}: " if len(runs) > 1 else ""
        findings = [("Warning", "yellow", caveat) for caveat in run.caveats]
        findings += [(result.word, _COLOURS[result], why) for result, why in run.rulings]
        for word, colour, text in findings:
            tell(gap, (f"{word}: ", colour), one_line(whose + text))
            gap = ""
    return max((ruling.result for run in runs for ruling in run.rulings), default=Result.PASSED).exit_code


def _scores(arguments: Namespace, *, gated: bool) -> Iterator[tuple[Workspace, RunScore, str]]:
    """The runs to show, one at a time. The text is `BUNDLE@` where several bundles were given."""
    named = list(map(bundle_and_run, arguments.bundles))
    several = len({path for path, _ in named}) > 1
    for path, name in named:
        with reading(path) as workspace:
            runs = [workspace.find_run(name)]
            if name is None and (arguments.all or gated):
                runs = [run for run in workspace.own_runs if arguments.all or _came_together(run, runs[0])]
            for run in runs:
                yield workspace, workspace.score_aside(run.id), f"{path}@" if several else ""


def _came_together(run: Run, other: Run) -> bool:
    """A sheet of several models makes a run for each, and none of those is a later version of another."""
    return run is other or (run.start.import_id is not None and run.start.import_id == other.start.import_id)


def _rates_of(
    workspace: Workspace, score: RunScore, prefix: str, tag: str | None, limits: Mapping[Measure, float]
) -> _RunRates:
    stale = None
    if limits:
        from evals_tui.workspace.freshness import check_freshness  # Only a gate needs this slow import.

        stale = check_freshness(workspace, score).warning
    return _RunRates(
        run_id=score.run.id,
        label=score.run.label,
        whole=RateRow(prefix + (score.run.label or score.run.id), estimates_of(score.surveys)),
        drawn=[*score.estimates, *limits],
        by_tag=tag_rows(score, tag) if tag else [],
        tags=tag_names(score.cases),
        caveats=[*rate_caveats(score), *filter(None, [stale])],
        rulings=[rule_on_rate(score, measure, limit) for measure, limit in limits.items()],
    )


def _json(run: _RunRates) -> dict[str, object]:
    def rates(row: RateRow) -> dict[str, object]:
        return {m.key: row.estimates[m].model_dump() if m in row.estimates else None for m in MEASURES}

    ranked = (bar.row for chart in charts(run.by_tag, run.drawn) for bar in chart.bars)
    by_tag = {row.name: rates(row) for row in (*ranked, *run.by_tag) if not row.untagged}
    return {"run_id": run.run_id, "label": run.label, **rates(run.whole), "by": by_tag}


def _print(runs: Sequence[_RunRates], tag: str | None) -> None:
    drawn = dict.fromkeys(measure for run in runs for measure in run.drawn)
    whole = list(charts([run.whole for run in runs], drawn))
    # Every run's bars for one rate are on one scale.
    scales = {c.measure: c.scale for c in charts([row for run in runs for row in run.by_tag], drawn)}
    for run in runs:
        for chart in charts(run.by_tag, drawn):
            say("\n", (one_line(f"{chart.title} by {tag}, in {run.whole.name}"), "bold"))
            say(f"In all: {run.whole.estimates[chart.measure]}")
            _print_chart(chart._replace(scale=scales[chart.measure]))
    for chart in () if tag else whole:
        say("\n", (chart.title, "bold"))
        _print_chart(chart)
    for run in runs:
        if not run.whole.estimates:
            say("\n", one_line(run.whole.name), ": no case gave a response.")
        elif tag and not run.by_tag:
            say("\n", one_line(f'{run.whole.name}: no case has the tag "{tag}".'))
    if any(Basis.DETECTOR in chart.groups for chart in whole):
        say("\n", ("For an interval, do spot checks in the app or with evals-tui next --spot-check.", "dim"))


def _print_chart(chart: Chart) -> None:
    estimates = [bar.estimate for bar in chart.bars]
    name_width = min(max(cell_len(one_line(bar.row.name)) for bar in chart.bars), _LONGEST_NAME)
    span_width = max(len(each.span) + 2 if each.span else 0 for each in estimates)
    read_width = max(len(each.tally) for each in estimates)
    shown_width = max(7, *(len(each.shown) for each in estimates))
    room = shutil.get_terminal_size((100, 24)).columns - name_width - span_width - read_width - 10
    width = min(max(room - shown_width, 8), _LONGEST_BAR) if chart.scale else 0
    for bars in chart.groups.values():
        say((f"  {bars[0].estimate.heading.capitalize()}", "dim"))
        for row, estimate in bars:
            say(
                f"    {_fitted(one_line(row.name), name_width)} ",
                (f"{estimate.shown:>{shown_width}} ", "bold"),
                (bar_text(estimate, chart.scale, width), "cyan" if estimate.interval else "yellow"),
                f"{estimate.span:>{span_width}}",
                (f"  {estimate.tally:>{read_width}}", "dim"),
                (f", {estimate.left_out:,} left out" if estimate.left_out else "", "yellow"),
            )
    if chart.scale:
        say((f"{'':{name_width + shown_width + 6}}0{f'{chart.scale:.0%}':>{width - 1}}", "dim"))


def _fitted(name: str, width: int) -> str:
    """Cut in the middle, as the names of runs tend to differ at one end."""
    if cell_len(name) > width:
        half = width // 2
        name = f"{set_cell_size(name, width - half - 1)}…{set_cell_size(name[::-1], half)[::-1]}"
    return set_cell_size(name, width)
