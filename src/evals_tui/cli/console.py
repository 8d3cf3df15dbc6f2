"""Print for people. All text passes through here, so none shows a secret or can drive the terminal."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from evals_tui.files import write_file
from evals_tui.masking import Masker
from evals_tui.safe_text import one_line, visible

_CODES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}
_COLOURS = {
    **dict.fromkeys(("READY", "PASS", "PROVEN"), "green"),
    **dict.fromkeys(("NOT_READY", "NOT_ESTABLISHED", "FAIL", "FAILED", "REJECTED"), "red"),
}

Part = str | tuple[str, str]
"""Text, or text with its style."""


def status(word: str, width: int = 0) -> Part:
    """An outcome, verdict or readiness, in its colour."""
    return word.ljust(width), _COLOURS.get(word, "yellow")


def say(*parts: Part, to: TextIO | None = None) -> None:
    stream = to or sys.stdout
    colour = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    line, mask = "", Masker().text
    for part in parts:
        text, style = (part, "") if isinstance(part, str) else part
        text = visible(mask(text))
        line += f"\x1b[{_CODES[style]}m{text}\x1b[0m" if style and colour else text
    stream.write(line + "\n")


def note(*parts: Part) -> None:
    """Say it on stderr. A terminal that has gone away is no reason to stop."""
    with suppress(OSError):
        say(*parts, to=sys.stderr)


def counter(text: str) -> None:
    """Show a line on a terminal's stderr, in place of the last such line. An empty one clears it."""
    with suppress(OSError):
        if sys.stderr.isatty():
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        note(("warning: ", "yellow"), one_line(warning))


def complain(message: str) -> None:
    note(("evals-tui: ", "red"), message)


def print_json(text: str) -> None:
    """JSON is UTF-8 whatever the locale. What a terminal would act on is escaped, which keeps its meaning."""
    if not text.isascii() or "\x7f" in text:
        text = text.translate({code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)})
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode(errors="backslashreplace"))


def json_or_summary(arguments: Namespace, as_json: Callable[[], str], show: Callable[[], None]) -> None:
    """Write the JSON to any `--output`. Then print it for `--json`, or else show the result to people."""
    text = as_json() if arguments.output or arguments.json else ""
    if arguments.output:
        write_file(Path(arguments.output), text)
    if arguments.json:
        print_json(text)
    else:
        show()
