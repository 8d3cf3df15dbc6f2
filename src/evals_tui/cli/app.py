"""Open the app, and say on leaving where things stand."""

import shlex
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from evals_tui.cli import exit_codes
from evals_tui.cli.console import note, say, status
from evals_tui.errors import EvalsError
from evals_tui.safe_text import one_line
from evals_tui.wording import count
from evals_tui.workspace.demo import copy_demo

if TYPE_CHECKING:
    from evals_tui.tui.opening import Launch
    from evals_tui.tui.session import Session

_SWITCH_SECONDS = 0.001


def open_path(arguments: Namespace) -> int:
    path = Path(arguments.path or ".")
    _need_a_terminal(path)
    from evals_tui.cli.gate import run_options
    from evals_tui.tui.opening import Launch

    bundle = arguments.bundle and Path(arguments.bundle)
    if bundle and not arguments.path:
        path = bundle
    return _run_app(
        Launch(path, bundle, arguments.reviewer, arguments.run, arguments.explore, run_options(arguments))
    )


def demo(arguments: Namespace) -> int:
    path = copy_demo(Path(arguments.folder))
    if arguments.copy_only:
        say(str(path))
        return exit_codes.OK
    _need_a_terminal(path)
    from evals_tui.tui.opening import Launch

    return _run_app(Launch(path, reviewer=arguments.reviewer))


def _need_a_terminal(path: Path) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty()):
        fixture = shlex.quote(str(path)) if path.suffix == ".json" else "FIXTURE"
        raise EvalsError(f"the app needs a terminal; without one, use: evals-tui run {fixture}")


def _run_app(launch: "Launch") -> int:
    from evals_tui.tui.app import EvalsApp

    sys.setswitchinterval(_SWITCH_SECONDS)  # A key then never waits long for a busy worker.
    app = EvalsApp(launch)
    app.run()
    if app.error:
        raise app.error
    if app.session:
        _farewell(app.session)
    if app.signalled:
        return exit_codes.SIGNALLED + app.signalled
    return (
        exit_codes.BAD_INPUT
        if app.return_code or (app.session and app.session.desk.unsaved)
        else exit_codes.OK
    )


def _farewell(session: "Session") -> None:
    for judgements in session.desk.unsaved:
        for each in judgements:
            note(
                ("Not saved: ", "red"),
                f"{one_line(each.case.name)}: {each.verdict or 'undo'} {each.note or ''}",
            )
    if drafts := session.desk.drafts:
        say(f"{count(len(drafts), 'note is', 'notes are')} kept as a draft, and not yet in the bundle.")
    score = session.workspace.score(session.run_id)
    say((one_line(score.run.start.skill), "bold"), ": ", status(score.readiness))
    if score.left_out and score.run.meant_whole:
        say(f"{count(score.left_out, 'trial')} didn't run; --resume runs the rest.")
    say("Bundle: ", one_line(str(session.workspace.bundle.root)))
