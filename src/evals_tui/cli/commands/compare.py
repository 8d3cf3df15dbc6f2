"""`compare`: what a change fixed and broke."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from evals_tui.cli import exit_codes
from evals_tui.cli.arguments import READABLE, bundle_and_run
from evals_tui.cli.console import print_json, say
from evals_tui.cli.summary import print_comparison
from evals_tui.export.comparison_outline import MOST_IN_FULL, Compared, comparison_outline
from evals_tui.export.exporting import check_output, writer_for
from evals_tui.export.outline import Medium
from evals_tui.files import write_file
from evals_tui.safe_text import one_line
from evals_tui.workspace.unpacking import reading

EXAMPLES = (
    "compare eval.json@baseline eval.json",
    "compare old/ new/ -o changes.html",
    "compare evidence@baseline evidence --fail-on-worse --beyond-chance",
)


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
        compared = Compared(before, before.find_run(before_run), after, after.find_run(after_run))
        if write:
            for workspace in (before, after):
                check_output(Path(arguments.output), workspace)
            write_file(Path(arguments.output), write(compared))
        if arguments.json:
            print_json(compared.report.to_json())
        else:
            _print(compared, arguments.output)
    gates = arguments.fail_on_worse or arguments.beyond_chance
    worse = gates and compared.report.is_worse(beyond_chance=arguments.beyond_chance)
    return exit_codes.NOT_READY if worse else exit_codes.OK


def _print(compared: Compared, output: str | None) -> None:
    outline = comparison_outline(compared, Medium.TERMINAL)
    print_comparison(outline)
    if output:
        say(one_line(f"Wrote {output}."))
    elif max(outline.tally.values()) > MOST_IN_FULL[Medium.TERMINAL]:
        say(("For every case with both responses, add --output changes.html", "dim"))
