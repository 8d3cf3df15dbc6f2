"""Make the paths in a command work from the folder of the fixture that `from-prompts` writes."""

import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from evals_tui.fixture.command.programs import find_programs, script_position
from evals_tui.fixture.trial_setup import FIXTURE_FOLDER

OWN_PROGRAM = "evals-tui"
_PREFIX = re.compile(r"(?:[-\w]+=)?@?")
"""What may stand before a path in one argument: `--config=`, `NAME=`, curl's `@`."""


class Relocation:
    """Rewrites paths that work in the current folder so that they work where a fixture's trials run."""

    def __init__(self, folder: Path, *, own_folders: bool = False) -> None:
        """With `own_folders`, each trial runs in a working folder, from which `{fixture}` leads back."""
        self._folder = os.path.realpath(folder)
        self._own_folders = own_folders
        self._moves = own_folders or self._folder != os.getcwd()
        self.warnings: list[str] = []

    def path(self, path: str) -> str:
        """The same file, from the fixture's folder."""
        if os.path.isabs(path) or not self._moves:
            return path
        # Only the folders are resolved: a virtual environment's python must stay a link.
        parent, name = os.path.split(path)
        moved = os.path.relpath(os.path.join(os.path.realpath(parent), name), self._folder)
        return os.path.join(".", moved) if moved.startswith("-") or (parent and "/" not in moved) else moved

    def argument(self, path: str) -> str:
        """The same file, from where a trial runs."""
        moved = self.path(path)
        return os.path.join(FIXTURE_FOLDER, moved.removeprefix("./")) if self._own_folders else moved

    def command(self, argv: Sequence[str]) -> list[str]:
        """Rewrites each argument that is plainly a path. One that only may be a path gets a warning."""
        moved = [*self._program(argv[0]), *map(self._argument, argv[:-1], argv[1:])]
        doubtful = [word for word in argv[1:] if word in moved]
        if any(script_position(argv[start:]) for start in range(len(argv))):
            doubtful += [word for command in find_programs(argv).run for word in command.words]
        for word in dict.fromkeys(doubtful):
            if self._is_left_behind(word) and (word not in argv or word in moved):
                self.warnings.append(
                    f'Trials run in folders of their own, which have no "{word}". If the command needs it, '
                    "give its full path."
                    if self._own_folders
                    else f'Trials run in the fixture\'s folder, which has no "{word}". If the command needs '
                    "it, write the fixture in this folder."
                )
        return moved

    def _program(self, program: str) -> list[str]:
        if program == OWN_PROGRAM and not self._on_path(program):
            script = os.path.join(sysconfig.get_path("scripts"), OWN_PROGRAM)
            self.warnings.append(f"{OWN_PROGRAM} is not on PATH, so the fixture names it by its full path.")
            return [script] if os.access(script, os.X_OK) else [sys.executable, "-P", "-m", "evals_tui"]
        if "/" in program and os.path.exists(program):
            program = self.argument(program)
        if not (shutil.which(self._from_folder(program)) if "/" in program else self._on_path(program)):
            self.warnings.append(f'"{program}" is not a program that can be run here.')
        return [program]

    def _argument(self, previous: str, word: str) -> str:
        prefix = "" if os.path.exists(word) else _PREFIX.findall(word)[0]
        path = word.removeprefix(prefix)
        # A bare word may name a folder by chance, as in `npm test`; a flag's value is less likely to.
        meant = "/" in path or path in (".", "..") or prefix or previous.startswith("--")
        if previous != "-m" and (os.path.isfile(path) or (meant and os.path.exists(path))):
            return prefix + self.argument(path)
        return word

    def _is_left_behind(self, word: str) -> bool:
        return any(
            os.path.exists(path)
            and not os.path.isabs(path)
            and (self._own_folders or not os.path.exists(self._from_folder(path)))
            for path in (word, word.replace(".", "/") + ".py")
        )

    def _from_folder(self, path: str) -> str:
        return os.path.normpath(os.path.join(self._folder, path.replace(FIXTURE_FOLDER, ".")))

    def _on_path(self, program: str) -> bool:
        found = shutil.which(program)
        return found is not None and (os.path.isabs(found) or not self._moves)
