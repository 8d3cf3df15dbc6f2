"""What `run` and `report` share: their flags, what they print, and their exit code."""

import argparse
from argparse import Namespace

from evals_tui.cli import exit_codes
from evals_tui.cli.console import json_or_summary
from evals_tui.cli.summary import print_summary
from evals_tui.report.gates import Result
from evals_tui.workspace.reports import ReportedRun


def add_reporting(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", "-o", metavar="FILE", help="write the JSON report here")
    parser.add_argument("--json", action="store_true", help="print the report in place of the summary")
    parser.add_argument("--report-only", action="store_true", help="exit 0 whatever the readiness")


def exit_code(result: Result, arguments: Namespace) -> int:
    return exit_codes.OK if arguments.report_only and result is not Result.ERROR else result.exit_code


def show(arguments: Namespace, run: ReportedRun, result: Result, *, new_bundle: bool = False) -> None:
    json_or_summary(
        arguments,
        lambda: run.report(result.exit_code).to_json(),
        lambda: print_summary(run, new_bundle=new_bundle),
    )
