"""`export`: write a run as a zip, a page, a sheet or JUnit."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from evals_tui.cli.arguments import add_bundle
from evals_tui.cli.console import say, status, warn
from evals_tui.cli.summary import titled
from evals_tui.errors import EvalsError
from evals_tui.export.archive import HoldsSecrets
from evals_tui.export.exporting import export
from evals_tui.safe_text import one_line
from evals_tui.workspace.workspace import Workspace

EXAMPLES = (
    "export eval.json -o evidence.zip",
    "export eval.json -o report.html --run baseline",
    "export eval.json -o /dev/stdout --format md | less",
)


def add_arguments(parser: ArgumentParser) -> None:
    add_bundle(parser)
    parser.add_argument(
        "--output", "-o", required=True, metavar="FILE", help=".zip, .html, .md, .csv, .jsonl or .xml (JUnit)"
    )
    parser.add_argument("--format", metavar="FORMAT", help="one of those, whatever the file's name")
    parser.add_argument(
        "--allow-secrets", action="store_true", help="write a zip though older records hold secrets"
    )


def main(arguments: Namespace) -> None:
    workspace, output = Workspace.open(Path(arguments.bundle)), Path(arguments.output)
    run, format = arguments.run, arguments.format
    try:
        exported = export(workspace, output, run=run, format=format, allow_secrets=arguments.allow_secrets)
    except HoldsSecrets as error:
        raise EvalsError(f"{error} To write the zip all the same, add --allow-secrets.") from error
    warn(exported.warnings)
    if os.path.isfile(output) and not str(output).startswith("/dev/"):  # Else this would join the export.
        say(one_line(f"Wrote {output}: run {titled(exported.score.run)}, "), status(exported.score.readiness))
