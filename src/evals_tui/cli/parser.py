"""The command line as a whole."""

import argparse
import os
from importlib import import_module

from evals_tui import __version__
from evals_tui.cli.commands import BY_JOB, SUMMARIES, describe

_ABOUT = """\
Run evaluation fixtures, review the responses, and keep the evidence.

With no command, the app opens PATH: a fixture (its last run, or a new one), a
bundle, an exported zip, a folder of fixtures or skills, or a sheet or log."""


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
    """The result's `handler` runs the command."""
    first = argv[0] if argv else ""
    if first in ("-h", "--help", "--version"):
        _overview().parse_args([first])
    if first not in SUMMARIES:
        if first and not first.startswith("-") and not os.path.exists(first):
            _overview().error(_neither(first))
        argv = ["open", *argv]
    name = argv[0]
    module = import_module(
        "evals_tui.cli.commands." + (f"{name}_" if name in ("import", "try") else name.replace("-", "_"))
    )
    parser = argparse.ArgumentParser(prog=f"evals-tui {name}", allow_abbrev=False)
    describe(parser, SUMMARIES[name], module.EXAMPLES)
    parser.set_defaults(handler=getattr(module, "main", None))  # Else each of its own commands sets one.
    parser.set_defaults(argv=argv)
    module.add_arguments(parser)
    return parser.parse_args(argv[1:])


def _overview() -> argparse.ArgumentParser:
    jobs = (
        "\n".join([f"{job}:", *(f"  {name:18}{summary}" for name, summary in commands.items())])
        for job, commands in BY_JOB.items()
    )
    parser = argparse.ArgumentParser(
        prog="evals-tui",
        usage="evals-tui [PATH] [options]\n       evals-tui COMMAND ...",
        description="\n\n".join([_ABOUT, *jobs]),
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"evals-tui {__version__}")
    return parser


def _neither(word: str) -> str:
    from difflib import get_close_matches

    close = get_close_matches(word, SUMMARIES, 1)
    return f"{word!r} is neither a file nor a command" + (f"; did you mean {close[0]}?" if close else "")
