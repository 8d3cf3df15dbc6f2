"""The command line as a whole."""

import argparse
import os

from evals_tui import __version__
from evals_tui.cli import args_audit, args_evidence, args_run, args_sheets
from evals_tui.cli.arguments import Commands
from evals_tui.cli.report_file import discard_earlier_report

_REPORTING = ("run", "report")
_ABOUT = """\
Run evaluation fixtures, review the responses, and keep the evidence.

With no command, the app opens PATH: a fixture (its last run, or a new one), a
bundle, an exported zip, or a folder of fixtures or skills."""
_EXAMPLES = """\
examples:
  evals-tui demo                          try it on a small real program
  evals-tui eval.json --run               run a fixture live, and review it
  evals-tui run eval.json -o report.json  the same, headless, as a CI gate
  evals-tui export eval.json -o out.html  a page to share
  evals-tui COMMAND --help                a command's options

exit codes:
  0 READY, 4 READY but for review, 1 not READY, 2 bad input, 130/143 interrupted"""


def parse_arguments(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="evals-tui",
        usage="evals-tui [PATH] [options]\n       evals-tui COMMAND ...",
        description=_ABOUT,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"evals-tui {__version__}")
    commands = Commands(parser)
    for group in (args_run, args_sheets, args_evidence, args_audit):
        group.add_commands(commands)

    first = argv[0] if argv else ""
    if first not in (*commands.names, "-h", "--help", "--version"):
        if first and not first.startswith("-") and not os.path.exists(first):
            parser.error(_neither(first, commands.names))
        argv = ["open", *argv]
    try:
        arguments = parser.parse_args(argv)
    except SystemExit as stop:
        if stop.code and first in _REPORTING:
            discard_earlier_report(_output_in(argv), only_a_report=True)
        raise
    if first in _REPORTING:
        discard_earlier_report(arguments.output)
    return arguments


def _neither(word: str, commands: list[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(word, commands, 1)
    return f"{word!r} is neither a file nor a command" + (f"; did you mean {close[0]}?" if close else "")


def _output_in(argv: list[str]) -> str | None:
    """The value of --output among arguments that don't parse."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--output", "-o", nargs="?")
    output: str | None = parser.parse_known_args(argv)[0].output
    return output
