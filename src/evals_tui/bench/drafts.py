"""Subject files and drafts of them. People see and edit them masked, and commands get their secrets back."""

import difflib
import hashlib
import os
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from evals_tui.errors import EvalsError
from evals_tui.files import decode_any, read_bytes, write_file
from evals_tui.masking import MASK, Masker

LINE = r"[^\n]*\n|[^\n]+"
_SECRET = "\U0010fffd"
"""Holds the place of a secret, so that cutting a text into pieces never cuts through one."""


class MaskedText:
    """A text as it may be shown, with the way back to its secrets."""

    def __init__(self, text: str, masker: Masker) -> None:
        data = text.encode(errors="backslashreplace")
        edges = [0, *(edge for span in masker.spans(data) for edge in span), len(data)]
        parts = [data[start:end].decode(errors="replace") for start, end in pairwise(edges)]
        self._marked, self._secrets = _SECRET.join(parts[::2]), parts[1::2]
        self.shown = self._marked.replace(_SECRET, MASK)

    def pieces(self, pattern: str) -> list[tuple[str, str]]:
        """Each match of a pattern that covers the whole text: as it is shown, and as it is."""
        secrets = iter(self._secrets)
        return [
            (piece.replace(_SECRET, MASK), re.sub(_SECRET, lambda found: next(secrets, found[0]), piece))
            for piece in re.findall(pattern, self._marked)
        ]

    def unmasked(self, edited: str) -> str:
        """An edit of `shown` with the secrets put back. A line that holds one must be as it was."""
        originals: dict[str, list[str]] = {}
        for shown, real in self.pieces(LINE):
            originals.setdefault(shown.rstrip("\r\n"), []).append(real.rstrip("\r\n"))
        lines = re.findall(LINE, edited)
        bare = [line.rstrip("\r\n") for line in lines]
        for at, line in enumerate(bare):
            if MASK in line:
                reals = originals.get(line, [])
                if len(set(reals)) != 1 and len(reals) != bare.count(line):
                    raise EvalsError(
                        f"line {at + 1} has {MASK} in place of a secret, and there is no telling which; "
                        "leave such a line as it was, or take the mask out"
                    )
                lines[at] = reals[bare[:at].count(line) % len(reals)] + lines[at][len(line) :]
        return "".join(lines)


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

    @property
    def editable(self) -> str:
        """Masked, and with Unix line endings."""
        return self.text.shown.replace("\r\n", "\n")

    def edited(self, text: str, name: str) -> "Candidate":
        """A draft from an edit of `editable`, with the file's own secrets and line endings."""
        try:
            return self.holding(
                self.text.unmasked(text.replace("\n", "\r\n") if "\r\n" in self.text.shown else text), name
            )
        except EvalsError as error:
            raise EvalsError(f"{name}: {error}") from error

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
        old, new = self.editable.split("\n"), self.masker.text(edited).split("\n")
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
