"""`report`: score a stored run against today's verdicts."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from evals_tui.cli.arguments import add_bundle
from evals_tui.cli.console import note
from evals_tui.cli.earlier_output import clear_outputs
from evals_tui.cli.summary import add_reporting, exit_code, show
from evals_tui.workspace.reports import ReportedRun
from evals_tui.workspace.results import of_stored_run
from evals_tui.workspace.workspace import Workspace

EXAMPLES = ("report eval.json --require-current",)


def add_arguments(parser: ArgumentParser) -> None:
    add_bundle(parser)
    parser.add_argument(
        "--require-current", action="store_true", help="exit 1 unless the source is known to be unchanged"
    )
    add_reporting(parser)


def main(arguments: Namespace) -> int:
    clear_outputs({"--output": arguments.output})
    run = ReportedRun.of(Workspace.open(Path(arguments.bundle)), arguments.run)
    result, objection = of_stored_run(
        run, require_current=arguments.require_current, by_name=bool(arguments.run)
    )
    show(arguments, run, result)
    if objection:
        sys.stdout.flush()
        why = "--require-current: " if arguments.require_current else "This run doesn't pass: "
        note((why, "red"), objection)
    return exit_code(result, arguments)
