"""What the main screen does with files: export the run, edit a source, and keep a regression."""

import os
import shlex
import shutil
import signal
import subprocess
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import SuspendNotSupported
from textual.dom import DOMNode

from evals_tui.errors import EvalsError, cause_of
from evals_tui.export.archive import HoldsSecrets
from evals_tui.export.exporting import FORMATS, export
from evals_tui.skills.regressions.retain import Added, add_regression
from evals_tui.tui.background import in_background, tell
from evals_tui.tui.keys import KeyGuard, bind
from evals_tui.tui.screens.dialogs import Choice, ask, confirm

if TYPE_CHECKING:
    from evals_tui.tui.screens.main_screen import MainScreen

FILE_KEYS = [
    bind("x", "files.export", "Export", f"As {', '.join(FORMATS)}"),
    bind("E", "files.edit", "Edit a file", "The fixture or a subject file, in $EDITOR"),
    bind("P", "files.retain", "Protect against this", "Keep a rejection and its note as a regression"),
]
_FORMATS = {
    "h": ("html", "HTML: one page to read and share"),
    "z": ("zip", "Zip: the whole bundle, with checksums"),
    "m": ("md", "Markdown: for a pull request"),
    "c": ("csv", "CSV: a row for each response"),
    "j": ("jsonl", "JSONL: the same, for scripts"),
    "u": ("xml", "JUnit XML: for CI"),
}


def edit_file(node: DOMNode, path: Path) -> None:
    """The app steps aside until the editor exits. A run goes on meanwhile."""
    chosen = (os.environ.get("VISUAL") or os.environ.get("EDITOR") or "").strip()
    named = chosen or shutil.which("nano") or "vi"
    problem = None
    with suppress(SuspendNotSupported), node.app.suspend():
        try:
            _wait_for(subprocess.Popen([*shlex.split(named), os.path.abspath(path)]))
            return
        except (OSError, ValueError) as error:  # Caught in here, or the app would not be brought back.
            problem = f"{named} can't be started: {cause_of(error) if isinstance(error, OSError) else error}"
    tell(node, EvalsError(f"{problem or 'No editor can open here'}. Set $EDITOR, or open {path} yourself."))


def _wait_for(editor: "subprocess.Popen[bytes]") -> None:
    """Ctrl-C is the editor's for now, and must not end the app."""
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        editor.wait()
    finally:
        signal.signal(signal.SIGINT, before)


class FileActions:
    def __init__(self, main: "MainScreen") -> None:
        self._main, self._session = main, main.session

    def export(self) -> None:
        def ask_where(key: str) -> None:
            skill = "".join(c if c.isalnum() else "-" for c in self._session.snapshot.score.run.start.skill)
            ending, about = _FORMATS[key][0], f"A relative path starts in {os.getcwd()}"
            name = f"{skill[:40]}-evidence.{ending}"
            ask(self._main, "Export to", about, partial(self._export, ending), name)

        labels = {key: about for key, (_, about) in _FORMATS.items()}
        about = "The run that is shown, with today's verdicts."
        self._main.app.push_screen(Choice("Export", about, labels, ask_where))

    def _export(self, ending: str, typed: str) -> None:
        if not typed:
            return
        main, session, path = self._main, self._session, Path(os.path.abspath(os.path.expanduser(typed)))

        def start(*, secrets: bool = False) -> None:
            def write() -> None:
                session.require_saved()
                export(session.workspace, path, run=session.run_id, format=ending, allow_secrets=secrets)

            in_background(main, write, lambda _: tell(main, f"Exported to {path}"), failed=failed)

        def failed(error: EvalsError) -> None:
            if isinstance(error, HoldsSecrets):
                yes = "write the zip with them"
                confirm(main, "Export the secrets too?", error.naming(3), yes, partial(start, secrets=True))
            else:
                tell(main, error)

        if os.path.lexists(path):
            confirm(main, "Replace it?", f"{path} is there already.", "replace", start)
        else:
            start()

    def edit(self) -> None:
        """It asks even about one file: under Caps Lock, `e` and a note would go into the fixture."""
        if path := self._session.fixture_to_use():
            names = [path.name, *self._session.snapshot.score.run.fixture.subject_files]
            labels = dict(zip("123456789", names, strict=False))

            def edit(key: str) -> None:
                edit_file(self._main, path.parent / labels[key])
                self._session.check_source()

            self._main.app.push_screen(Choice("Edit", "The fixture, or a file that it tests.", labels, edit))

    def retain(self) -> None:
        main, session = self._main, self._session
        if len(cases := main.view.chosen_cases) != 1:
            tell(main, "Choose a rejected response first.")
        elif KeyGuard.of(main).is_no_stray() and (path := session.fixture_to_use()):

            def retain() -> Added:
                session.require_saved()
                return add_regression(path, session.workspace.score(session.run_id), cases[0])

            def retained(added: Added) -> None:
                kept = "Kept" if added.new else "Already kept"
                tell(main, f"{kept} as {added.regression_id} in {added.path}")

            in_background(main, retain, retained)
