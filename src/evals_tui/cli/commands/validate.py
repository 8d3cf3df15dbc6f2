"""`validate`: check fixtures without running them."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from evals_tui.bundle.records.record import now
from evals_tui.cli import exit_codes
from evals_tui.cli.arguments import add_explore
from evals_tui.cli.console import complain, say, warn
from evals_tui.errors import EvalsError
from evals_tui.fixture.loading import load_fixture
from evals_tui.report.reasons import loading_warnings
from evals_tui.safe_text import one_line
from evals_tui.skills.search import find_fixtures
from evals_tui.wording import count

EXAMPLES = ("validate eval.json", "validate skills")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "fixtures", nargs="+", metavar="PATH", help="a fixture, or a folder of skills or fixtures"
    )
    add_explore(parser)


def main(arguments: Namespace) -> int:
    code = exit_codes.OK
    found = find_fixtures(map(Path, arguments.fixtures))
    for path in found.fixtures:
        try:
            loaded = load_fixture(path, explore=arguments.explore)
        except EvalsError as error:
            complain(str(error))
            code = exit_codes.BAD_INPUT
            continue
        fixture = loaded.fixture
        sizes = (count(len(fixture.cases), "case"), count(fixture.trials, "trial"))
        say(one_line(str(path)), ": ", ("ok", "green"), f", {sizes[0]} of {sizes[1]} each")
        for warning in loading_warnings(loaded, now()):
            say(("  warning: ", "yellow"), one_line(warning))
    warn(found.warnings)
    return code
