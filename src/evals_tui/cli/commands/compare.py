"""`compare`: what a change fixed and broke."""

import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from evals_tui.cli import exit_codes
from evals_tui.cli.arguments import READABLE, bundle_and_run
from evals_tui.cli.console import print_json, say
from evals_tui.export.comparison_pages import Compared, writer_for
from evals_tui.export.exporting import check_output
from evals_tui.export.phrases import moment, said
from evals_tui.files import write_file
from evals_tui.rates.changes import Finding
from evals_tui.safe_text import one_line
from evals_tui.wording import listing
from evals_tui.workspace.comparing import NEW, ComparedCase, ComparisonReport, compare_runs
from evals_tui.workspace.unpacking import reading

EXAMPLES = (
    "compare eval.json@baseline eval.json",
    "compare old/ new/ -o changes.html",
    "compare evidence@baseline evidence --fail-on-worse --beyond-chance",
)
_MOST_IN_FULL = 3
_MOST_NAMED = 12
_MOST_DIFF_LINES = 40
_GROUP_COLOURS = {"newly wrong": "red", NEW: "yellow", "still wrong": "yellow", "fixed": "green"}
_ANSWER_COLOURS = {Finding.BETTER: "green", Finding.WORSE: "red", Finding.NOT_COMPARABLE: "yellow"}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("before", metavar="BEFORE", help=f"{READABLE}; add @RUN for a run's id or label")
    parser.add_argument("after", metavar="AFTER", help="the same, after the change")
    parser.add_argument("--output", "-o", metavar="FILE", help="write it as .md, .html or .json too")
    parser.add_argument("--json", action="store_true", help="print JSON in place of the summary")
    parser.add_argument(
        "--fail-on-worse", action="store_true", help="exit 1 if a case is newly wrong, or none was compared"
    )
    parser.add_argument(
        "--beyond-chance",
        action="store_true",
        help="exit 1 only if a rate rose by more than chance, or can't be compared",
    )


def main(arguments: Namespace) -> int:
    write = writer_for(Path(arguments.output)) if arguments.output else None
    (before_path, before_run), (after_path, after_run) = map(
        bundle_and_run, (arguments.before, arguments.after)
    )
    with reading(before_path) as before, reading(after_path) as after:
        report = compare_runs(before, before.find_run(before_run), after, after.find_run(after_run))
        if write:
            for workspace in (before, after):
                check_output(Path(arguments.output), workspace)
            write_file(Path(arguments.output), write(Compared(report, before, after)))
    if arguments.json:
        print_json(report.to_json())
    else:
        _print(report, arguments.output)
    gates = arguments.fail_on_worse or arguments.beyond_chance
    worse = gates and report.is_worse(beyond_chance=arguments.beyond_chance)
    return exit_codes.NOT_READY if worse else exit_codes.OK


def _print(report: ComparisonReport, output: str | None) -> None:
    for answer in report.answers():
        say((answer.sentence, _ANSWER_COLOURS.get(answer.verdict, "")))
    say()
    for when, run in (("Before", report.before), ("After ", report.after)):
        say((when, "bold"), "  ", one_line(run.title), (f"  {moment(run.started_at)}", "dim"))
        if run.usage:
            say((f"        {run.usage}", "dim"))
    for name, sides in report.rates().items():
        say("\n", (name, "bold"), (", as each run's own review has them", "dim"))
        for when, rate in sides:
            say((f"  {when.lower():8}", "dim"), str(rate.estimate))
    if diff := report.subject_diff.removesuffix("\n"):
        say("\n", ("Subject files", "bold"))
        lines = diff.split("\n")
        for line in lines[:_MOST_DIFF_LINES]:
            say("  ", (_fitted(line, 2), _DIFF_COLOURS.get(line[:1], "")))
        if len(lines) > _MOST_DIFF_LINES:
            say((f"  and {len(lines) - _MOST_DIFF_LINES:,} more lines", "dim"))
    for kind, cases in report.groups().items():
        if cases:
            say("\n", (f"{kind.capitalize()} ({len(cases):,})", _GROUP_COLOURS[kind]))
            _print_cases(cases)
    if report.not_compared:
        say("\n", (f"Not compared ({len(report.not_compared):,})", "bold"), ": blocked, left out or removed")
        say("  ", one_line(listing(report.not_compared, _MOST_NAMED)))
    if report.warnings:
        say("\n", ("Warnings", "bold"), *(f"\n  {one_line(warning)}" for warning in report.warnings))
    say("\n", (f"{report.headline}.", "bold"), " ", report.caveat)
    if output:
        say(one_line(f"Wrote {output}."))
    elif any(len(cases) > _MOST_IN_FULL for cases in report.groups().values()):
        say(("For every case with both responses, add --output changes.html", "dim"))


def _print_cases(cases: list[ComparedCase]) -> None:
    for case in cases[:_MOST_IN_FULL]:
        wrong = case.after if case.after.wrong else case.before
        say("  ", (one_line(case.case), "bold"), ("  " + case.counts, "dim"))
        rows = [("prompt", case.prompt)] if case.prompt else []
        for when, side in (("before", case.before), ("after", case.after)):
            rows.append((when, (side.response or "").strip() or "(blank)" if side else "(not run)"))
            if side and side is wrong:
                rows.append(("wrong", side.why))
        for label, text in (*rows, *(("verdict", said(note)) for note in case.notes)):
            say((f"    {label:8}", "dim"), _fitted(" ".join(text.split()), 12))
    if rest := cases[_MOST_IN_FULL:]:
        for case in rest[:_MOST_NAMED]:
            say("  ", one_line(case.case), ("  " + case.counts, "dim"))
        if rest[_MOST_NAMED:]:
            say((f"  and {len(rest) - _MOST_NAMED:,} more", "dim"))


def _fitted(text: str, indent: int) -> str:
    return one_line(text, max(shutil.get_terminal_size((120, 24)).columns - indent, 40))
