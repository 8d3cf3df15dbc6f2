"""`verify`: check a bundle or a zip for damage and edits."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from evals_tui.cli import exit_codes
from evals_tui.cli.arguments import READABLE
from evals_tui.cli.console import say, status, warn
from evals_tui.cli.summary import titled
from evals_tui.report.reasons import disclaimer
from evals_tui.safe_text import one_line
from evals_tui.wording import count, moment
from evals_tui.workspace import verifying

EXAMPLES = ("verify evidence.zip",)
_LONGEST_LINE = 400


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("bundle", metavar="BUNDLE_OR_ZIP", help=READABLE)


def main(arguments: Namespace) -> int:
    found = verifying.verify(Path(arguments.bundle))
    warn(found.warnings)
    if found.problems:
        say(one_line(arguments.bundle), ": ", (count(len(found.problems), "problem"), "red"))
        for problem in found.problems:
            say("  ", one_line(problem, _LONGEST_LINE))
        return exit_codes.NOT_READY
    say(one_line(arguments.bundle), ": ", ("intact", "green"), f" ({found.checked})")
    if score := found.score:
        when = f"On {moment(score.now)}, the records of run {titled(score.run)} give "
        say(one_line(when), status(score.readiness), ", as the report says.")
        if text := disclaimer(score.run.fixture):
            say(text)
    return exit_codes.OK
