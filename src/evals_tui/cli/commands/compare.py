"""`compare`: what a change fixed and broke."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from evals_tui.cli import exit_codes
from evals_tui.cli.arguments import READABLE, add_rate, bundle_and_run
from evals_tui.cli.console import note, print_json, say
from evals_tui.cli.summary import print_comparison
from evals_tui.export.comparison_outline import MOST_IN_FULL, Compared, comparison_outline
from evals_tui.export.exporting import check_output, writer_for
from evals_tui.export.outline import Medium
from evals_tui.files import write_file
from evals_tui.safe_text import one_line
from evals_tui.scoring.measures import Measure
from evals_tui.workspace.comparing import ComparisonReport
from evals_tui.workspace.unpacking import reading

EXAMPLES = (
    "compare eval.json@baseline eval.json",
    "compare old/ new/ -o changes.html",
    "compare evidence@baseline evidence@tonight --fail-on-worse --beyond-chance",
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("before", metavar="BEFORE", help=f"{READABLE}; add @RUN for a run's id or label")
    parser.add_argument("after", metavar="AFTER", help="the same, after the change")
    add_rate(parser, "the rate that pairs were read for")
    parser.add_argument("--output", "-o", metavar="FILE", help="write it as .md, .html or .json too")
    parser.add_argument("--json", action="store_true", help="print JSON in place of the summary")
    parser.add_argument(
        "--fail-on-worse", action="store_true", help="exit 1 if a case is newly wrong, or none was compared"
    )
    parser.add_argument(
        "--beyond-chance",
        action="store_true",
        help="exit 1 only if a rate is worse or can't be compared, and 4 if it takes a person to tell",
    )


def main(arguments: Namespace) -> int:
    write = writer_for(Path(arguments.output)) if arguments.output else None
    before_path, before_run = bundle_and_run(arguments.before)
    after_path, after_run = bundle_and_run(arguments.after)
    with reading(before_path) as before, reading(after_path) as after:
        runs = (before, before.find_run(before_run)), (after, after.find_run(after_run))
        compared = Compared(*runs, arguments.rate)
        if write:
            for workspace in (before, after):
                check_output(Path(arguments.output), workspace)
            write_file(Path(arguments.output), write(compared))
        if arguments.json:
            print_json(compared.report.to_json())
        else:
            _print(compared, arguments.output)
            if before.bundle.root == after.bundle.root:
                _suggest_pairs(compared.report, after_path, before_run, after_run, arguments.rate)
    if not (arguments.fail_on_worse or arguments.beyond_chance):
        return exit_codes.OK
    result, why = compared.report.gate(beyond_chance=arguments.beyond_chance)
    # It takes no red or green, as it may rest on a guess.
    (note if arguments.json else say)((f"{result.word}: ", "bold"), one_line(why))
    return result.exit_code


def _suggest_pairs(
    report: ComparisonReport, bundle: Path, before: str | None, after: str | None, asked_for: Measure | None
) -> None:
    """For the chosen rate until it is settled, and then for any other that may be worse."""
    chosen = next(iter(report.leading), None)
    worth_it = (key for key, each in report.leading.items() if each.to_go and (key == chosen or each.suspect))
    if (rate := next(worth_it, None)) and not report.obstacle:
        runs = "--run", after or report.after.run_id, "--against", before or report.before.run_id
        which = ("--rate", rate) if asked_for or rate != chosen else ()
        command = shlex.join(["next", str(bundle), *runs, *which])
        say((one_line(f"To read pairs, press 5 and p in the app, or use: evals-tui {command}"), "dim"))


def _print(compared: Compared, output: str | None) -> None:
    outline = comparison_outline(compared, Medium.TERMINAL)
    print_comparison(outline)
    if output:
        say(one_line(f"Wrote {output}."))
    elif max(outline.tally.values()) > MOST_IN_FULL[Medium.TERMINAL]:
        say(("For every case with both responses, add --output changes.html", "dim"))
