"""What the commands' parsers share. Like them, it imports nothing slow."""

import argparse
from collections.abc import Callable


class Commands:
    """Adds commands to a parser. A handler is `module:function` in this package, imported when it is run."""

    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self._subparsers = parser.add_subparsers(
            title="commands", metavar="COMMAND", required=True, prog=parser.prog
        )

    @property
    def names(self) -> list[str]:
        return list(self._subparsers.choices)

    def add(
        self, name: str, handler: str | None, summary: str, examples: str = ""
    ) -> argparse.ArgumentParser:
        parser: argparse.ArgumentParser = self._subparsers.add_parser(
            name,
            help=summary,
            description=summary[0].upper() + summary[1:] + ".",
            epilog=examples
            and "examples:\n" + "".join(f"  evals-tui {line}\n" for line in examples.split("\n")),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        if handler:
            parser.set_defaults(handler=handler)
        return parser


def whole_number(least: int, most: int = 10**9) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isascii() and text.isdigit() and len(text) < 20 and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"must be a whole number from {least} to {most:,}, not {text!r}")
        return int(text)

    return parse


def positive_number(text: str) -> float:
    try:
        if 0 < float(text) < float("inf"):
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be a number above 0, not {text!r}")
