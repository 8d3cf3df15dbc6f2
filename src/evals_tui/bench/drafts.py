"""Subject files and drafts of them. People see and edit them masked, and commands get their secrets back."""

import difflib
import hashlib
import os
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from evals_tui.errors import EvalsError, about
from evals_tui.files import decode_any, read_bytes, write_file
from evals_tui.masking import MASK, Masker

_LINE = r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+"
_SECRET = "\U0010fffd"
"""Holds the place of a secret, so that cutting a text into pieces never cuts through one."""


def unix_lines(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text)


def _shown(marked: str) -> str:
    return unix_lines(marked).replace(_SECRET, MASK)


class MaskedText:
    """A text as it is shown and edited, masked and with Unix line endings, and the way back."""

    def __init__(self, text: str, masker: Masker) -> None:
        data = text.encode(errors="backslashreplace")
        edges = [0, *(edge for span in masker.spans(data) for edge in span), len(data)]
        parts = [data[start:end].decode(errors="replace") for start, end in pairwise(edges)]
        self._marked, self._secrets = _SECRET.join(parts[::2]), parts[1::2]
        self.shown = _shown(self._marked)

    def pieces(self, pattern: str) -> list[tuple[str, str]]:
        """Each match of a pattern that covers the whole text: as it is shown, and as it is."""
        secrets = iter(self._secrets)
        return [
            (_shown(piece), re.sub(_SECRET, lambda found: next(secrets, found[0]), piece))
            for piece in re.findall(pattern, self._marked)
        ]

    def restored(self, edited: str) -> str:
        """An edit of `shown` with secrets and line endings put back. A secret's line must be as it was."""
        originals: dict[str, list[str]] = {}
        for shown, real in self.pieces(_LINE):
            originals.setdefault(shown.removesuffix("\n"), []).append(real)
        usual = max(("\n", "\r\n", "\r"), key=re.findall(r"\r\n?|\n", self._marked).count)
        lines, seen, restored = edited.split("\n"), Counter[str](), []
        for number, line in enumerate(lines, 1):
            reals = originals.get(line, [])
            if (
                MASK in line
                and len({r.rstrip("\r\n") for r in reals}) != 1
                and len(reals) != lines.count(line)
            ):
                raise EvalsError(
                    f"line {number} has {MASK} in place of a secret, and there is no telling which; "
                    "leave such a line as it was, or take the mask out"
                )
            real = reals[seen[line] % len(reals)] if reals else line
            seen[line] += 1
            text = real.rstrip("\r\n")
            restored += [text, real[len(text) :] or usual]
        return "".join(restored[:-1])


@dataclass(frozen=True)
class Subject:
    """A subject file, as it was when it was read."""

    name: str
    path: Path
    """With its links followed."""
    data: bytes
    masker: Masker

    @classmethod
    def read(cls, folder: Path, name: str, masker: Masker) -> "Subject":
        return cls(name, Path(os.path.realpath(folder / name)), read_bytes(folder / name), masker)

    @cached_property
    def version(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @cached_property
    def _decoded(self) -> tuple[str, str]:
        text, encoding = decode_any(self.data)
        if "\0" in text:
            raise EvalsError(f"{self.name}: is not text")
        return text, encoding

    @cached_property
    def text(self) -> MaskedText:
        return MaskedText(self._decoded[0], self.masker)

    def edited(self, text: str, name: str) -> "Candidate":
        """A draft from an edit of the file as it is shown."""
        with about(name):
            return self.holding(self.text.restored(text), name)

    def holding(self, text: str, name: str = "") -> "Candidate":
        """A draft with this text, in the file's own encoding."""
        try:
            return Candidate(name, self, text.encode(self._decoded[1]))
        except (UnicodeError, LookupError) as error:
            raise EvalsError(
                f"{self.name}: is saved as {self._decoded[1]}, which can't hold the draft"
            ) from error

    def diff(self, edited: str) -> str:
        """From the file to an edit of it, masked."""
        old, new = self.text.shown.split("\n"), self.masker.text(edited).split("\n")
        return "\n".join(list(difflib.unified_diff(old, new, n=2, lineterm=""))[2:])

    def apply(self, data: bytes) -> None:
        """Write a draft to the real file, unless that has changed since it was read."""
        if read_bytes(self.path) != self.data:
            raise EvalsError(f"{self.name}: has changed meanwhile, so the draft was not applied")
        write_file(self.path, data)


@dataclass(frozen=True, eq=False)
class Candidate:
    """The files to try: the present ones, with a draft in place of one subject file or of none."""

    name: str
    subject: Subject | None = None
    data: bytes = b""


AS_IT_IS = Candidate("as it is")
