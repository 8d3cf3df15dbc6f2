"""A file that is being imported: its text, and the JSON values in that."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from evals_tui.errors import EvalsError
from evals_tui.files import decode, decode_any
from evals_tui.fixture.json_text import JsonError, PrintedJson
from evals_tui.importers.imported import Fact, Oddities
from evals_tui.masking import Masker
from evals_tui.safe_text import unix_lines

T = TypeVar("T")
MOST_ROWS = 1_100_000
"""Blank rows count too: a spreadsheet may save all 1,048,576 of its rows."""
CUT_OFF = "cut off, so left out"
_NOT_BLANK = re.compile(r"[^\s\ufeff]")
_NAN_AS_NONE = PrintedJson(lambda _: None)


@dataclass
class InputFile:
    path: Path
    data: bytes
    encoding: str | None = None
    """The one that the user names. Without it, the encoding is detected."""
    most_rows: int | None = None
    """For a preview, which reads no more rows or samples than this."""
    is_cut: bool = False
    """`data` is only the file's beginning."""
    facts: list[Fact] = field(default_factory=list, init=False)
    """Once the text is read: which encoding was taken, if that isn't UTF-8."""

    def first(self, rows: Iterable[T]) -> Iterable[T]:
        return islice(rows, self.most_rows)

    @cached_property
    def text(self) -> str:
        """With Unix line ends, and without the marks that some programs put around a text."""
        named = self.encoding
        try:
            text, encoding = (decode(self.data, named), named) if named else decode_any(self.data)
        except EvalsError as error:
            raise EvalsError(f"{error}, or name its encoding with --encoding") from error
        text = unix_lines(text).lstrip("\ufeff").rstrip("\x1a\0")
        if text.startswith("```"):
            # As copied from a chat. The fence's line stays, so that lines keep their numbers.
            text = "\n" + text.partition("\n")[2].rstrip().removesuffix("```")
        if not text.strip():
            raise EvalsError("is empty")
        if not encoding.lower().startswith(("utf-8", "utf8")):
            self.facts = [Fact("Encoding", encoding + _sample(text))]
        return text


def _sample(text: str) -> str:
    """A line that would look wrong under the wrong encoding."""
    if not (found := re.search(r"[^\0-\x7f]", text)):
        return ""
    number = text.count("\n", 0, found.start()) + 1
    line = Masker().text(text.split("\n", number)[number - 1])
    shown = re.search(r"[\0-\x7f]{0,30}[^\0-\x7f].{0,30}|$", line)
    return f'; line {number} reads "{shown and shown[0]}". If that is wrong, give another with --encoding'


def check_row_count(number: int) -> None:
    if number > MOST_ROWS:
        raise EvalsError(f"has more rows than the limit of {MOST_ROWS:,}; split it")


class JsonRow(NamedTuple):
    line: int
    value: Any


def json_rows(text: str, oddities: Oddities, parser: PrintedJson = _NAN_AS_NONE) -> Iterator[JsonRow]:
    """Each value at the top level. A last line that is cut off is left out, as a stopped tool leaves one."""
    check_row_count(text.count("\n{"))
    line, start, end, number = 1, 0, 0, 0
    while found := _NOT_BLANK.search(text, end):
        line, start, number = line + text.count("\n", start, found.start()), found.start(), number + 1
        check_row_count(number)
        try:
            value, end = parser.value_at(text, start)
        except JsonError:
            if number == 1 or not _is_cut_off(text[start:].rstrip()):
                raise
            oddities.add(CUT_OFF, line)
            return
        yield JsonRow(line, value)


def _is_cut_off(rest: str) -> bool:
    """Whether the rest of a file is one line that opens more brackets than it closes."""
    if "\n" in rest or rest[0] not in "{[":
        return False
    bare = re.sub(r'"(?:[^"\\]|\\.?)*+"?', "", rest)
    return bare.count("{") + bare.count("[") > bare.count("}") + bare.count("]")
