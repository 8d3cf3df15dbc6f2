"""Open a file in the user's editor."""

import os
import shlex
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from textual.app import SuspendNotSupported
from textual.dom import DOMNode

from evals_tui.errors import EvalsError, cause_of
from evals_tui.tui.background import tell


def edit_file(node: DOMNode, path: Path) -> None:
    """The app steps aside until the editor exits. A run goes on meanwhile."""
    named = (
        (os.environ.get("VISUAL") or os.environ.get("EDITOR") or "").strip() or shutil.which("nano") or "vi"
    )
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
