"""`demo`: copy a demo, and open it."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from evals_tui.cli import exit_codes
from evals_tui.cli.arguments import add_reviewer
from evals_tui.cli.console import say
from evals_tui.workspace.demo import DEMO, TRIAGE_DEMO, copy_demo

EXAMPLES = ("demo", "demo --triage", "demo my-copy --copy-only")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", metavar="DIR", help=f"(./{DEMO}, or ./{TRIAGE_DEMO})")
    parser.add_argument(
        "--triage", action="store_true", help="the second demo: 150 prompts, a true rate, and a fix"
    )
    parser.add_argument("--copy-only", action="store_true", help="just copy it, and print the fixture's path")
    add_reviewer(parser)


def main(arguments: Namespace) -> int:
    default = TRIAGE_DEMO if arguments.triage else DEMO
    path = copy_demo(Path(default if arguments.folder is None else arguments.folder), triage=arguments.triage)
    if arguments.copy_only:
        say(str(path))
        return exit_codes.OK
    # Only now, as copying needs no Textual.
    from evals_tui.cli.commands.open import run_app
    from evals_tui.tui.launch import Launch

    return run_app(Launch(path, reviewer=arguments.reviewer))
