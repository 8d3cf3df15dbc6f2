"""Append records to a file that no one else writes."""

import os
import time
from pathlib import Path

from evals_tui.bundle.layout import Bundle
from evals_tui.bundle.records.record import now
from evals_tui.errors import BundleError, cause_of
from evals_tui.files import sync_folder, sync_fully

_SHARED_SYNC_SECONDS = 0.25


def unique_name() -> str:
    """Sorts by time, and never meets another writer's."""
    return f"{now():%Y%m%dT%H%M%SZ}-{os.urandom(4).hex()}"


class Appender:
    """The file is opened by its path for each record, so one that git has moved away is never written to.

    After a failed write, or if the file is not as it was left, a new file is begun: a torn line stays last.
    """

    def __init__(self, bundle: Bundle, folder: Path) -> None:
        self._bundle = bundle
        self._folder = folder
        self._path: str | None = None
        self._size = 0
        self._synced_at = 0.0

    def append(self, lines: bytes, *, sync: bool = False) -> None:
        """With `sync` the lines are on disk when this returns. Without, lines close in time share a sync."""
        try:
            if (descriptor := self._reopen()) is None:
                descriptor = self._begin()
            try:
                self._write(descriptor, lines, sync)
            finally:
                os.close(descriptor)
        except OSError as error:
            self._path = None
            raise BundleError(f"{self._folder}: can't be written: {cause_of(error)}") from error

    def sync(self) -> None:
        if self._path:
            self.append(b"", sync=True)

    def _write(self, descriptor: int, lines: bytes, sync: bool) -> None:
        try:
            rest = memoryview(lines)
            while rest:
                rest = rest[os.write(descriptor, rest) :]
            if sync or time.monotonic() - self._synced_at > _SHARED_SYNC_SECONDS:
                (sync_fully if sync else os.fsync)(descriptor)
                self._synced_at = time.monotonic()
        except OSError:
            os.ftruncate(descriptor, self._size)  # What was reported as not saved must not count later.
            raise
        self._size += len(lines)

    def _reopen(self) -> int | None:
        if not self._path:
            return None
        try:
            descriptor = os.open(self._path, os.O_WRONLY | os.O_APPEND)
        except FileNotFoundError:
            return None
        if os.fstat(descriptor).st_size == self._size:
            return descriptor
        os.close(descriptor)
        return None

    def _begin(self) -> int:
        if not self._bundle.exists:
            raise self._bundle.gone()
        self._folder.mkdir(parents=True, exist_ok=True)
        self._path, self._size = str(self._folder / f"{unique_name()}.jsonl"), 0
        os.close(os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666))
        for folder in (self._folder, self._folder.parent):
            sync_folder(folder)
        return os.open(self._path, os.O_WRONLY | os.O_APPEND)
