"""A command that is given a prompt, which must stay text: never code, a program or a flag."""

import json
import os
import re
from collections.abc import Sequence
from itertools import pairwise

from evals_tui.errors import EvalsError
from evals_tui.fixture.command.programs import base_name, find_programs, script_position
from evals_tui.responses.transcripts.values import decoded

PLACEHOLDER = "{prompt}"
_LONGEST_ARGUMENT = 128 * 1024 - 1  # Linux starts no program with a longer one.
_CODE_FLAGS = {
    r"(?:python|pypy)[\d.]*|fish|t?csh|ash|su": r"-[A-Za-z]*c|--command",
    r"node|nodejs|bun|perl|ruby|php|Rscript": r"-[A-Za-z]*[eEpr]|--eval|--print",
    r"pwsh|powershell": r"(?i)-c|-command",
}
_USE_STDIN = f"leave {PLACEHOLDER} out, and the prompt goes to the command's stdin"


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
