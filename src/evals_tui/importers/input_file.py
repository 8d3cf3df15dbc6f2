"""A file that is being imported, and its text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TypeVar

from evals_tui.errors import EvalsError
from evals_tui.files import decode, decode_any
from evals_tui.importers.imported import Fact
from evals_tui.masking import Masker
from evals_tui.safe_text import unix_lines

T = TypeVar("T")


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
