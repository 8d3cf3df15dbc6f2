"""Arguments that several commands take."""

import argparse
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeAlias

from evals_tui.cli.commands import describe

READABLE = "a bundle's folder, a fixture, or an exported zip"

Actions: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_actions(parser: argparse.ArgumentParser) -> Actions:
    """Give a command subcommands, such as `coverage audit`."""
    return parser.add_subparsers(title="commands", metavar="COMMAND", required=True, prog=parser.prog)


def add_action(
    actions: Actions, handler: Callable[[argparse.Namespace], int], summary: str, examples: Iterable[str]
) -> argparse.ArgumentParser:
    """Add a subcommand that is named after its handler. Its help shows the examples that use it."""
    parser = actions.add_parser(handler.__name__, help=summary, allow_abbrev=False)
    describe(parser, summary, (line for line in examples if line.split()[1] == handler.__name__))
    parser.set_defaults(handler=handler)
    return parser


def add_bundle(parser: argparse.ArgumentParser) -> None:
    """Add BUNDLE, and `--run` to choose one of its runs."""
    parser.add_argument("bundle", metavar="BUNDLE", help="a bundle's folder, or a fixture for its bundle")
    parser.add_argument("--run", metavar="ID", help="a run's id or label (the last of the whole fixture)")


def add_rate(parser: argparse.ArgumentParser, help: str) -> None:
    """Add `--rate`, whose value is a measure."""
    from evals_tui.scoring.measures import MEASURES  # The commands without it don't wait for this import.

    measures = {measure.key: measure for measure in MEASURES}

    def measure(name: str) -> object:
        if found := measures.get(name.replace("-", "_")):
            return found
        raise argparse.ArgumentTypeError(f"{name!r} is none of {', '.join(measures)}")

    parser.add_argument("--rate", type=measure, help=f"{help}: {', '.join(measures)}")


def add_reviewer(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--reviewer", metavar="NAME", help="(EVALS_TUI_REVIEWER, else git's user.name)")


def add_explore(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--explore", action="store_true", help="turn the gate's errors into warnings; never READY"
    )


def add_root(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("root", metavar="ROOT", help="a folder of skills")


def add_skill(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("skill", metavar="SKILL", help="a folder with a SKILL.md")


def add_auditing(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--strict", action="store_true", help="exit 1 if there is a finding")
    add_json_output(parser)


def add_json_output(parser: argparse.ArgumentParser, meaning: str = "write the JSON here") -> None:
    parser.add_argument("--output", "-o", metavar="FILE", help=meaning)
    parser.add_argument("--json", action="store_true", help="print JSON in place of the table")


def bundle_and_run(text: str) -> tuple[Path, str | None]:
    """Split BUNDLE@RUN. Either may hold an @ of its own, so the longest path that exists is the bundle."""
    cuts = [index for index, character in enumerate(text) if index and character == "@"]
    if not cuts or os.path.exists(text):
        return Path(text), None
    cut = next((cut for cut in reversed(cuts) if os.path.exists(text[:cut])), cuts[-1])
    return Path(text[:cut]), text[cut + 1 :]


def not_blank(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("can't be blank")
    return text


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
