"""Recognise `evals-tui chat` in a fixture's command. `chat` imports this, so it must load quickly."""

import os
from collections.abc import Sequence
from typing import NamedTuple, Self

DOWN_MARKER = "CHAT_ENDPOINT_DOWN"
"""Opens the message when the endpoint is at fault. Written fixtures hold it, so it never changes."""
CUT_MARKER = "CHAT_ANSWER_CUT"
"""Opens the message when the answer stops short of where the model would have ended it."""
CALL_MARKER = "[Tool call]"
"""Opens the line that shows a tool call in a plain answer."""
DEADLINE_VARIABLE = "EVALS_TUI_DEADLINE"
"""When the trial's time limit ends, in seconds since 1970."""


class ChatCall(NamedTuple):
    program: Sequence[str]
    """All that comes before `chat`, such as `uv run evals-tui` or `python -m evals_tui`."""
    arguments: Sequence[str]

    @classmethod
    def within(cls, argv: Sequence[str]) -> Self | None:
        for at, word in enumerate(argv[1:], 1):
            if word == "chat" and os.path.basename(argv[at - 1]) in ("evals-tui", "evals_tui"):
                return cls(argv[:at], argv[at + 1 :])
        return None

    def has(self, flag: str) -> bool:
        return flag in self.arguments

    def value(self, flag: str) -> str | None:
        found = self._find(flag)
        return self.arguments[found[0]].removeprefix(found[1]) if found else None

    def arguments_with(self, flag: str, value: str) -> list[str]:
        """The arguments, with another value for this flag."""
        arguments = list(self.arguments)
        if found := self._find(flag):
            arguments[found[0]] = found[1] + value
        return arguments

    def _find(self, flag: str) -> tuple[int, str] | None:
        """The argument that holds the flag's last value, and what stands before the value in it."""
        for at in reversed(range(len(self.arguments))):
            if self.arguments[at].startswith(f"{flag}="):
                return at, f"{flag}="
            if at and self.arguments[at - 1] == flag:
                return at, ""
        return None
