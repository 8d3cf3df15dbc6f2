"""Print the summary of a run or of a comparison, with the flags that `run` and `report` share."""

import shlex
import shutil
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from evals_tui.bundle.records.run import Run
from evals_tui.cli import exit_codes
from evals_tui.cli.console import Part, json_or_summary, say
from evals_tui.export.outline import Line, Medium, Outline, Section, Span, tone_of
from evals_tui.export.plain_text import text_rows, title_of
from evals_tui.export.run_outline import run_outline
from evals_tui.report.gates import Result
from evals_tui.safe_text import one_line
from evals_tui.wording import count
from evals_tui.workspace.reports import ReportedRun

_MOST_ITEMS = 15
_MOST_LINES = 40
_COLOURS = {"strong": "bold", "dim": "dim", "good": "green", "bad": "red", "warn": "yellow"}


def titled(run: Run) -> str:
    return f"{run.id} ({run.label})" if run.label else run.id


def _print_summary(exported: ReportedRun, *, new_bundle: bool) -> None:
    """It ends with the answer, since the end is what stays on a terminal's screen."""
    outline, score = run_outline(exported, Medium.TERMINAL), exported.score
    _print([Span(outline.title, "strong"), Span(": "), *outline.tally_line.spans], "\n")
    for text in filter(None, (str(outline.about), outline.caveat)):
        _print([Span(text, "dim")])
    _print_sections(outline)
    _print([Span("Readiness: ", "strong"), outline.headline], "\n")
    for reason in filter(None, (*map(str, outline.reasons), outline.disclaimer)):
        say("  ", one_line(reason))
    bundle = str(exported.workspace.bundle.root)
    say("\nBundle: ", one_line(bundle), " (new)" if new_bundle else "", (f"  run {score.run.id}", "dim"))
    if score.queue:
        say(f"Review {count(len(score.queue), 'response')} with: evals-tui ", one_line(shlex.quote(bundle)))


def print_comparison(outline: Outline) -> None:
    for line in outline.lead:
        _print(line.spans)
    _print_sections(outline)
    _print([outline.headline, Span(": "), *outline.tally_line.spans, Span(".")], "\n")
    if outline.caveat:
        _print([Span(outline.caveat)])


def _print_sections(outline: Outline) -> None:
    for section in (*outline.sections, Section("Warnings", [Line(each) for each in outline.warnings])):
        if section.blocks:
            _print([Span(title_of(section), "strong")], "\n")
        for margin, spans in text_rows(section.cut_to(_MOST_ITEMS), _MOST_LINES, "  "):
            _print(spans, margin)


def _print(spans: Iterable[Span], margin: str = "") -> None:
    def part(span: Span) -> Part:
        if span.style == "excerpt":
            return one_line(span.text, max(shutil.get_terminal_size((120, 24)).columns - len(margin), 40))
        style = tone_of(span.text) if span.style == "state" else span.style
        return one_line(span.text), _COLOURS.get(style, "")

    say(margin, *map(part, spans))


def add_reporting(parser: ArgumentParser) -> None:
    parser.add_argument("--output", "-o", metavar="FILE", help="write the JSON report here")
    parser.add_argument("--json", action="store_true", help="print the report in place of the summary")
    parser.add_argument("--report-only", action="store_true", help="exit 0 whatever the readiness")


def exit_code(result: Result, arguments: Namespace) -> int:
    return exit_codes.OK if arguments.report_only and result is not Result.ERROR else result.exit_code


def show(arguments: Namespace, run: ReportedRun, result: Result, *, new_bundle: bool = False) -> None:
    json_or_summary(
        arguments,
        lambda: run.report(result.exit_code).to_json(),
        lambda: _print_summary(run, new_bundle=new_bundle),
    )
