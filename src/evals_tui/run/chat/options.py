"""The command line of `chat`: its options, the markers that it prints, and a call of it in a fixture.

The runner reads these too, so they must load without httpx.
"""

import argparse
import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from evals_tui.fixture.json_text import JsonError, parse_json

DOWN_MARKER = "CHAT_ENDPOINT_DOWN"
"""Opens the message when the endpoint is at fault. Written fixtures hold it, so it never changes."""
CUT_MARKER = "CHAT_ANSWER_CUT"
"""Opens the message when the answer stops short of where the model would have ended it."""
CALL_MARKER = "[Tool call]"
"""Opens the line that shows a tool call in a plain answer."""
DEADLINE_VARIABLE = "EVALS_TUI_DEADLINE"
"""When the trial's time limit ends, in seconds since 1970."""
_SET_BY_HTTPX = ("content-length", "transfer-encoding")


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


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--url", required=True, help="the base URL (.../v1), or the full .../chat/completions")
    add("--model", required=True, type=_filled, metavar="NAME", help="as the endpoint names it")
    add("--system-file", type=_filled, metavar="FILE", help="holds the system prompt")
    add("--temperature", type=_temperature, metavar="T", help="(the endpoint's)")
    add("--max-tokens", type=_tokens, metavar="N", help="accept an answer that is cut at this length")
    add(
        "--api-key-env", type=_variable, metavar="NAME", help="the variable that holds the key (none is sent)"
    )
    add("--api-key-header", type=_header_name, metavar="NAME", help="send the key in this header, as it is")
    add("--header", type=_header, action="append", default=[], metavar="NAME=VALUE", help="send this header")
    add("--body", type=_body, default={}, metavar="JSON", help='more fields to send, such as {"seed": 1}')
    add("--messages", action="store_true", help="stdin is a conversation: a JSON list of messages")
    add("--tools", type=_filled, metavar="FILE", help="a JSON list of tools to offer; calls are not run")
    add("--transcript", action="store_true", help="print JSON, with reasoning, tool calls and usage")


def _filled(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("can't be blank")
    return text


def _tokens(text: str) -> int:
    if text.isascii() and text.isdigit() and len(text) < 20 and 0 < int(text) <= 10**9:
        return int(text)
    raise argparse.ArgumentTypeError(f"must be a whole number from 1 to 1,000,000,000, not {text!r}")


def _temperature(text: str) -> float:
    try:
        if 0 <= float(text) < float("inf"):
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be a number from 0, not {text!r}")


def _header_name(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+", text, re.ASCII) or text.lower() in _SET_BY_HTTPX:
        raise argparse.ArgumentTypeError("needs the name of a header that can be set, such as api-key")
    return text.lower()


def _header(text: str) -> tuple[str, str]:
    """The text isn't repeated in the error, because it may hold a secret."""
    name, _, value = (part.strip() for part in text.partition("="))
    if not (value and value.isascii() and value.isprintable()):
        raise argparse.ArgumentTypeError("takes NAME=VALUE, with a value of one line in ASCII")
    return _header_name(name), value


def _body(text: str) -> dict[str, Any]:
    try:
        fields = parse_json(text)
    except JsonError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    if not isinstance(fields, dict) or "messages" in fields:
        raise argparse.ArgumentTypeError(
            'takes a JSON object of fields other than "messages", such as {"seed": 1}'
        )
    return fields


def _variable(text: str) -> str:
    """The text isn't repeated in the error: it may be the key itself, given by mistake."""
    if text not in os.environ and not (text.isidentifier() and text.isupper() and len(text) < 64):
        raise argparse.ArgumentTypeError("takes a variable's name, such as OPENAI_API_KEY, and not its value")
    return text
