"""`apply-scaffolds`: scaffold each skill that has no evaluation."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from evals_tui.cli import exit_codes
from evals_tui.cli.arguments import add_json_output, add_root, whole_number
from evals_tui.cli.audit_output import check_output, deliver, list_findings, table
from evals_tui.cli.console import complain, say
from evals_tui.skills.posture.scaffolds import Receipt, ScaffoldStatus
from evals_tui.skills.skills import Root
from evals_tui.wording import count, spaced

EXAMPLES = (
    "apply-scaffolds skills",
    "apply-scaffolds skills --write --limit 10 -o receipt.json",
)


def add_arguments(parser: ArgumentParser) -> None:
    add_root(parser)
    parser.add_argument("--write", action="store_true", help="write them; without it, only list them")
    parser.add_argument("--limit", type=whole_number(0), metavar="N", help="only the first N skills")
    add_json_output(parser, "write a JSON receipt here")


def main(arguments: Namespace) -> int:
    check_output(arguments.output, Receipt.schema)
    receipt = Receipt(Root(Path(arguments.root)), write=arguments.write, limit=arguments.limit)
    deliver(arguments, receipt, _show_receipt)
    problems = [result.problem for result in receipt.results if result.problem]
    for problem in problems:
        complain(problem)
    return exit_codes.BAD_INPUT if problems else exit_codes.OK


def _show_receipt(receipt: Receipt) -> None:
    say((count(receipt.missing, "skill"), "bold"), " with no evaluation")
    rows = (
        (
            result.skill,
            (spaced(result.status), "red" if result.status is ScaffoldStatus.FAILED else ""),
            os.path.relpath(result.path, receipt.root),
        )
        for result in receipt.results
    )
    table(("Skill", "Status", "Scaffold"), rows)
    list_findings(receipt.findings)
    if receipt.dry_run and receipt.results:
        say("\nThis was a dry run; --write writes the scaffolds.")
