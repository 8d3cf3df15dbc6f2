"""What `try` and `explain` share: their arguments, opening the bench, and stopping it in good order."""

import os
import shlex
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from evals_tui.bench.looks import Looks
from evals_tui.bench.memory import GivenCommand, Memory
from evals_tui.bench.target import GivenTarget, Target
from evals_tui.cli import exit_codes
from evals_tui.cli.arguments import whole_number
from evals_tui.cli.console import note
from evals_tui.cli.progress import stopping_on_signals
from evals_tui.errors import EvalsError
from evals_tui.fixture.loading import load_fixture
from evals_tui.run.supervisor import Stopped
from evals_tui.safe_text import one_line
from evals_tui.workspace.freshness import find_fixture
from evals_tui.workspace.locating import is_bundle_path
from evals_tui.workspace.workspace import Workspace


def add_bench(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s PATH [options] [-- COMMAND...]"
    add = parser.add_argument
    add("path", metavar="PATH", help="a fixture, or a bundle of imported responses")
    command = add(
        "command", nargs="+", metavar="COMMAND", help="answers for imported responses; it is remembered"
    )
    command.required = False  # With nargs="*", argparse would look for it before the options.
    add("--bundle", metavar="DIR", help="where the fixture's verdicts are (its own bundle)")
    add("--run", metavar="ID", help="a run's id or label (the last of the whole fixture)")
    add("--jobs", "-j", type=whole_number(1, 256), metavar="N", help="calls to make at once (as in a run)")
    add("--json", action="store_true", help="print JSON in place of the text")


def open_bench(arguments: Namespace, files: Sequence[str]) -> tuple[Target, Looks]:
    """`files` are those that are to have drafts."""
    path = Path(arguments.path)
    if not (os.path.isdir(path) or is_bundle_path(path)):
        loaded = load_fixture(path, explore=True)
        if arguments.command:
            raise EvalsError(f"{path}: has commands of its own; one after -- is for a bundle's responses")
        workspace = Workspace.of(loaded, arguments.bundle and Path(arguments.bundle))
        target = Target(workspace, loaded)
    else:
        workspace = Workspace.open(path)
        target = _target_of_bundle(arguments, workspace, files)
    return target, Looks(target, workspace, arguments.run and workspace.find_run(arguments.run).id)


def _target_of_bundle(arguments: Namespace, workspace: Workspace, files: Sequence[str]) -> Target:
    run, memory = workspace.find_run(arguments.run), Memory.of(workspace.bundle.root)
    if arguments.command:
        return GivenTarget(workspace, run, GivenCommand(argv=arguments.command, folder=os.getcwd()), files)
    if fixture := find_fixture(workspace, run):  # A bundle from someone else may name any file.
        shown = one_line(shlex.quote(str(fixture)))
        if sys.stdin.isatty():
            note(f"This runs the commands of {shown}, which the bundle names. Go on? (y/n)")
        if not sys.stdin.isatty() or not sys.stdin.readline().lower().startswith("y"):
            raise EvalsError(
                f"to run the commands of this bundle's fixture, name it in place of the bundle: {shown}"
            )
        return Target(workspace, load_fixture(fixture, explore=True))
    if not memory.command:
        why = "its responses were imported" if run.imported else "its fixture is not here"
        raise EvalsError(
            f"{arguments.path}: {why}, so there is no command to ask. Give one after --, such as: "
            "-- evals-tui chat --url http://127.0.0.1:8000/v1 --model my-model"
        )
    note((one_line(f"Asking {shlex.join(memory.command.argv)}, as before"), "dim"))
    return GivenTarget(workspace, run, memory.command, files)


def until_stopped(work: Callable[[], None], stop: Callable[[], None]) -> int:
    """The exit code: 0, or that of the signal that stopped the work."""
    with stopping_on_signals(stop) as received:
        try:
            work()
        except Stopped:
            note("Stopped. Nothing was stored or changed.")
    return exit_codes.SIGNALLED + received[0] if received else exit_codes.OK
