"""The options of `chat`. They live here, below the command line, because the runner reads them too."""

import argparse
import os
import re
from typing import Any

from evals_tui.fixture.json_text import JsonError, parse_json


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
    if not re.fullmatch(r"[\w.-]+", text, re.ASCII) or text.lower() in (
        "content-length",
        "transfer-encoding",
    ):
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
