"""The command that `from-prompts` writes into a fixture.

Its paths must work from the fixture's folder, and a prompt in it must stay text: never code, a program or a
flag.
"""

import json
import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from evals_tui.errors import EvalsError
from evals_tui.fixture.command.programs import base_name, find_programs, script_position
from evals_tui.fixture.trial_setup import FIXTURE_FOLDER
from evals_tui.responses.transcripts.values import decoded

OWN_PROGRAM = "evals-tui"
_PREFIX = re.compile(r"(?:[-\w]+=)?@?")
"""What may stand before a path in one argument: `--config=`, `NAME=`, curl's `@`."""
PLACEHOLDER = "{prompt}"
_LONGEST_ARGUMENT = 128 * 1024 - 1  # Linux starts no program with a longer one.
_CODE_FLAGS = {
    r"(?:python|pypy)[\d.]*|fish|t?csh|ash|su": r"-[A-Za-z]*c|--command",
    r"node|nodejs|bun|perl|ruby|php|Rscript": r"-[A-Za-z]*[eEpr]|--eval|--print",
    r"pwsh|powershell": r"(?i)-c|-command",
}
_USE_STDIN = f"leave {PLACEHOLDER} out, and the prompt goes to the command's stdin"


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


class PromptCommand:
    """A command with `{prompt}` in its arguments, or one that reads the prompt on stdin."""

    def __init__(self, argv: Sequence[str]) -> None:
        self.argv = tuple(argv)
        self.reads_stdin = not any(PLACEHOLDER in word for word in argv)
        self._json = {word for word in argv if PLACEHOLDER in word and isinstance(decoded(word), dict | list)}
        if any(_is_given_as_code(argv[start:]) for start in range(len(argv))):
            raise EvalsError(
                f"{PLACEHOLDER} is inside a script, where a prompt would run as code. Pass it as an "
                f"""argument, as in sh -c './ask "$1"' sh {PLACEHOLDER}; or {_USE_STDIN}"""
            )
        programs = find_programs(argv, PLACEHOLDER if self.reads_stdin else None).run
        if any(PLACEHOLDER in program.words[0] for program in programs):
            raise EvalsError("this command would run each prompt as a program; name the one that answers it")

    def given(self, prompt: str) -> list[str]:
        """The argv for one prompt."""
        return [
            self._filled(at, prompt) if PLACEHOLDER in word else word for at, word in enumerate(self.argv)
        ]

    def _filled(self, at: int, prompt: str) -> str:
        word = self.argv[at]
        text = json.dumps(prompt, ensure_ascii=False)[1:-1] if word in self._json else prompt
        filled = word.replace(PLACEHOLDER, text)
        if word.startswith(PLACEHOLDER) and prompt.startswith("-") and "--" not in self.argv[:at]:
            raise EvalsError(
                f'the prompt starts with "-", so it would be read as a flag. Put -- before {PLACEHOLDER}, '
                f"or write --flag={PLACEHOLDER}; or {_USE_STDIN}"
            )
        if "\0" in filled:
            raise EvalsError(f"the prompt holds a NUL character, which no argument can; {_USE_STDIN}")
        if len(os.fsencode(filled)) > _LONGEST_ARGUMENT:
            raise EvalsError(f"the prompt is too long for an argument (128 KiB); {_USE_STDIN}")
        return filled


def _is_given_as_code(argv: Sequence[str]) -> bool:
    """Whether the program at the head of these words would take the placeholder as part of a script."""
    program = base_name(argv[0])
    if (position := script_position(argv)) is not None:
        return PLACEHOLDER in argv[position]
    if program == "ssh":  # It joins its arguments into a script for the remote shell.
        return any(PLACEHOLDER in word for word in argv)
    flags = next((flags for name, flags in _CODE_FLAGS.items() if re.fullmatch(name, program)), None)
    for flag, code in pairwise(argv[1:]):
        if flags is None or flag == "-m" or not flag.startswith("-"):
            break
        if re.fullmatch(flags, flag):
            return PLACEHOLDER in code
    return False
