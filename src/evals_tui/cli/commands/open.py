"""`open`, the default command: run the app, and say on leaving where things stand."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from evals_tui.cli import exit_codes
from evals_tui.cli.arguments import add_reviewer
from evals_tui.cli.console import note, say, status
from evals_tui.cli.run_options import add_running, run_options
from evals_tui.errors import EvalsError
from evals_tui.files import SHEET_ENDINGS
from evals_tui.report.reasons import disclaimer
from evals_tui.review.triage import Triage
from evals_tui.safe_text import one_line
from evals_tui.tui.app import EvalsApp
from evals_tui.tui.launch import Launch
from evals_tui.tui.session import Session
from evals_tui.wording import count

EXAMPLES = ("eval.json --run -j 4", "results.csv")


def run_app(launch: Launch) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty()):
        fixture = shlex.quote(str(launch.path)) if launch.path.suffix == ".json" else "FIXTURE"
        sheet = launch.path.suffix.lower() in SHEET_ENDINGS
        instead = f"import {shlex.quote(str(launch.path))} --bundle DIR" if sheet else f"run {fixture}"
        raise EvalsError(f"the app needs a terminal; without one, use: evals-tui {instead}")
    # A key passes through three threads, and each would wait 5 ms at a time for a busy worker.
    sys.setswitchinterval(0.002)
    app = EvalsApp(launch)
    app.run()
    for words in app.imported:
        say(words)
    if app.error:
        raise app.error
    unsaved = [words for session in app.sessions for words in _unsaved(session.triage)]
    for words in unsaved:
        note(("Not saved: ", "red"), words)
    if app.session:
        _farewell(app.session)
    if app.signalled:
        return exit_codes.SIGNALLED + app.signalled
    return exit_codes.BAD_INPUT if app.return_code or unsaved else exit_codes.OK


def _unsaved(triage: Triage) -> list[str]:
    """In full, as this may be the only copy."""
    verdicts = (
        f"{each.case.name}: {each.verdict or 'undo'} {each.note or ''}" for each in triage.saver.unsaved
    )
    return [*verdicts, *triage.unsaved_drafts]


def _farewell(session: Session) -> None:
    for draft in session.triage.drafts.notes(on_disk=True):
        say(("Kept as a draft, not in the bundle: ", "yellow"), draft)
    if not session.workspace.bundle.exists:
        raise session.workspace.bundle.gone()
    score = session.workspace.score(session.run_id)
    name = (one_line(score.run.start.skill), "bold")
    if hidden := len(session.snapshot.visible.hidden):
        say(name, f": in blind review, with {count(hidden, 'response')} left that others have judged")
    elif score.run.imported and score.estimates:
        for rate in score.estimates.values():
            say((rate.title, "bold"), f": {rate}")
    else:
        say(name, ": ", status(score.readiness))
    for caveat in (disclaimer(score.run.fixture), session.freshness and session.freshness.warning):
        if caveat:
            say(caveat)
    if score.left_out and score.run.meant_whole:
        say(f"{count(score.left_out, 'trial')} didn't run; --resume runs the rest.")
    say("Bundle: ", one_line(str(session.workspace.bundle.root)))


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "path", nargs="?", metavar="PATH", help="a fixture, bundle, zip, folder, sheet or log"
    )
    parser.add_argument("--run", action="store_true", help="start a new run, even if the bundle has one")
    add_reviewer(parser)
    add_running(parser)


def main(arguments: Namespace) -> int:
    path = Path(arguments.path or arguments.bundle or ".")
    bundle = arguments.bundle and Path(arguments.bundle)
    options = run_options(arguments)
    return run_app(Launch(path, bundle, arguments.reviewer, arguments.run, arguments.explore, options))
