"""Keep what was worked out from a large file in the user's cache folder, until the file is touched."""

import hashlib
import marshal
import os
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from evals_tui.bundle.records.record import MASKING_RULES
from evals_tui.files import APP_NAME

T = TypeVar("T")
_FORMAT = (1, MASKING_RULES, marshal.version)
_LEAST_BYTES = 256 * 1024
_KEPT_SECONDS = 90 * 24 * 3600


def cached(path: Path, kind: str, work: Callable[[Path], T]) -> T:
    """What `work` gives for the file. `kind` names the cache's folder for that work."""
    try:
        status = os.stat(path)
    except OSError:
        return work(path)
    if status.st_size < _LEAST_BYTES:
        return work(path)
    from platformdirs import user_cache_path  # Slow to import.

    entry = user_cache_path(APP_NAME) / kind / hashlib.sha256(os.fsencode(path)).hexdigest()[:32]
    state = repr((_FORMAT, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode()
    with suppress(OSError):
        data = entry.read_bytes()
        if data[:4] == _checksum(state, data[4:]):
            found: T = marshal.loads(data[4:])
            return found
    made: Any = work(path)
    with suppress(OSError):
        entry.parent.mkdir(parents=True, exist_ok=True)
        _sweep(entry.parent)
        data = marshal.dumps(made)
        entry.write_bytes(_checksum(state, data) + data)  # One that is half written fails its checksum.
    return cast(T, made)


def _checksum(state: bytes, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(state)).to_bytes(4)


@cache
def _sweep(folder: Path) -> None:
    """Nothing says when a bundle has gone, so old entries go, and those still in use are made again."""
    for entry in os.scandir(folder):
        if time.time() - entry.stat().st_mtime > _KEPT_SECONDS:
            os.unlink(entry)
