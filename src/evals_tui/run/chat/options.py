"""The options of `chat`. They live here, below the command line, because the runner reads them too."""

import argparse
import os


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


def _variable(text: str) -> str:
    """The text isn't repeated in the error: it may be the key itself, given by mistake."""
    if text not in os.environ and not (text.isidentifier() and text.isupper() and len(text) < 64):
        raise argparse.ArgumentTypeError("takes a variable's name, such as OPENAI_API_KEY, and not its value")
    return text
