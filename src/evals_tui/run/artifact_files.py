"""Find and read the files that a trial leaves, and tell which of them it didn't touch."""

import glob
import hashlib
import os
import stat
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evals_tui.errors import EvalsError, cause_of
from evals_tui.files import FILE_LIMIT, MIB, read_bytes
from evals_tui.fixture.paths import as_glob
from evals_tui.run import json_values
from evals_tui.run.capture import KEPT, Capture
from evals_tui.run.json_values import NoValue
from evals_tui.run.masking import Masker
from evals_tui.wording import listing

_Stamp = tuple[int, int, int, int]
_CLOCK_TICK_NS = 11_000_000
_WHOLE_SECOND_TICK_NS = 2_000_000_000


class NoFile(Exception):
    """A path doesn't name one readable file; the message says what was seen."""


@dataclass(frozen=True)
class ArtifactFile:
    name: str
    sha256: str
    stale: bool
    content: Capture


def feed_file(path: Path, content: Capture) -> str:
    """Returns the hash of the unmasked bytes."""
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        # A background process may add to it faster than it can be read.
        end = max(os.fstat(file.fileno()).st_size, KEPT)
        while content.size < end and (chunk := file.read(MIB // 4)):
            digest.update(chunk)
            content.feed(chunk)
    return digest.hexdigest()


class ArtifactFiles:
    """Made before a trial starts, and asked after it ends."""

    def __init__(self, folder: Path, patterns: Iterable[str]) -> None:
        self._folder = folder
        self._before = {name: self._stamp(name) for pattern in patterns for name in self.matches(pattern)}
        self._documents: dict[str, Any] = {}
        self._let_the_clock_tick()

    def _let_the_clock_tick(self) -> None:
        """File times move in steps. Without this wait, a quick rewrite could leave them as they were."""
        for stamp in filter(None, self._before.values()):
            changed = stamp[-1]
            tick = _CLOCK_TICK_NS if changed % 1_000_000_000 else _WHOLE_SECOND_TICK_NS
            if 0 < (wait := changed + tick - time.time_ns()) <= tick:
                time.sleep(wait / 1e9)

    def _stamp(self, name: str) -> _Stamp | None:
        try:
            status = os.stat(self._folder / name)
        except OSError:
            return None
        regular = stat.S_ISREG(status.st_mode)
        return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns) if regular else None

    def matches(self, pattern: str) -> list[str]:
        """Whatever is there, of any kind or age."""
        if "*" in pattern:
            return sorted(glob.glob(as_glob(pattern), root_dir=self._folder))
        return [pattern] if os.path.lexists(self._folder / pattern) else []

    def _is_stale(self, name: str) -> bool:
        return self._before.get(name) == self._stamp(name)

    def _locate(self, pattern: str) -> str:
        matches = self.matches(pattern)
        files = [name for name in matches if self._stamp(name)]
        if not files:
            raise NoFile("it is not a regular file" if matches else "there is no such file")
        if "*" not in pattern:
            return pattern
        written = [name for name in files if not self._is_stale(name)]
        if not written:
            raise NoFile(f"the trial wrote none of the files that match ({listing(files, 3)})")
        if len(written) > 1:
            raise NoFile(f"the trial wrote {len(written)} files that match ({listing(written, 3)})")
        return written[0]

    def read(self, pattern: str, masker: Masker, needles: Iterable[str]) -> ArtifactFile:
        name = self._locate(pattern)
        content = Capture(masker, needles)
        try:
            digest = feed_file(self._folder / name, content)
        except OSError as error:
            raise NoFile(f"it can't be read: {cause_of(error)}") from error
        content.finish()
        return ArtifactFile(name, digest, self._is_stale(name), content)

    def document(self, pattern: str) -> Any:
        if pattern not in self._documents:
            path = self._folder / self._locate(pattern)
            try:
                self._documents[pattern] = json_values.parse(read_bytes(path, FILE_LIMIT))
            except (EvalsError, NoValue) as error:
                raise NoFile(str(error).replace(f"{path}:", "it")) from error
        return self._documents[pattern]
