"""Read text as people save it, and write files that are never left half written."""

import fcntl
import json
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from evals_tui.errors import EvalsError, about, cause_of

APP_NAME = "evals-tui"
"""The name of our folders among the user's data, state and settings."""
MIB = 1024 * 1024
FILE_LIMIT = 64 * MIB
SHEET_ENDINGS = (".csv", ".tsv", ".jsonl", ".ndjson", ".xlsx", ".xls", ".parquet", ".eval")


def read_bytes(path: Path, limit: int = FILE_LIMIT, *, first: int | None = None) -> bytes:
    """A file's bytes, or its `first` ones. A file over the limit is refused before it is read."""
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            if status.st_size <= limit:
                data = file.read(first) if stat.S_ISREG(status.st_mode) else file.read(limit + 1)
                if len(data) <= limit:
                    return data
    except OSError as error:
        raise EvalsError(f"{path}: can't be read: {cause_of(error)}") from error
    except ValueError as error:
        raise EvalsError(f"{path}: is not a usable path: {error}") from error
    raise EvalsError(f"{path}: is larger than the limit of {limit // MIB} MiB")


def decode(data: bytes, encoding: str | None = None) -> str:
    """Text in the named encoding, or else in one that JSON may have: UTF-8, UTF-16 or UTF-32."""
    try:
        text = data.decode(encoding or json.detect_encoding(data))
        if encoding:
            text.encode()  # A few codecs can give half of a surrogate pair.
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        expected = encoding or "UTF-8 or UTF-16"
        raise EvalsError(f"line {line}: the text is not {expected}; save the file as UTF-8") from error
    except (LookupError, ValueError) as error:
        raise EvalsError(f"the encoding {encoding!r} is unknown; try one such as cp1252 or cp949") from error
    return text


def decode_any(data: bytes) -> tuple[str, str]:
    """Text that may be in a code page, as Excel saves it, and the name of its encoding."""
    try:
        return decode(data), json.detect_encoding(data).upper()
    except EvalsError:
        # Damaged UTF-8 would pass for a code page, and every letter outside ASCII would be garbled.
        text = data.decode(errors="replace")
        if len(text) - len(text.encode("ascii", "ignore")) > 2 * text.count("\ufffd"):
            if text.index("\ufffd") == len(text) - 1:  # Its writer was stopped within a character.
                return text, "UTF-8"
            raise
    import chardetng_py  # These would slow every start.
    import webencodings

    # Without the hint of a western site, "£5" in an English text reads as "Ł5".
    encoding = webencodings.lookup(chardetng_py.detect(data, allow_utf8=True, tld=b"uk"))
    return decode(data, encoding.codec_info.name), encoding.name


def read_text(path: Path, *, any_encoding: bool = False) -> str:
    """`any_encoding` is for prose. JSON is always Unicode, and a wrong guess could disarm a check in it."""
    data = read_bytes(path)
    with about(path):
        return decode_any(data)[0] if any_encoding else decode(data)


def sync_fully(descriptor: int) -> None:
    """On macOS `fsync` leaves the data in the drive's cache, where a power cut loses it."""
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        with suppress(OSError):  # Some file systems don't have it.
            fcntl.fcntl(descriptor, full_sync)
            return
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    """Make a new or renamed entry of the folder survive a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems can't sync a folder.
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


def own_stream(path: Path) -> int | None:
    """1 or 2 if the path is this process's stdout or stderr, as /dev/stdout is wherever that leads."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(os.fstat(descriptor), os.stat(path)):
                return descriptor
    return None


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole and on disk. Folders are made as needed."""
    try:
        stream = own_stream(path)
        if stream or (path.exists() and not path.is_file()):  # These must not be renamed over.
            with open(os.dup(stream) if stream else path, "wb") as device:
                yield device
            return
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.tmp")
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            with suppress(FileNotFoundError):
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            draft.replace(target)
            sync_folder(target.parent)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise EvalsError(f"{path}: can't be written: {cause_of(error)}") from error


def write_file(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)


@contextmanager
def taking_turns(folder: Path) -> Iterator[None]:
    """Locks a folder, so that two processes that rewrite its files don't drop each other's work."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise EvalsError(f"{folder}: can't be opened: {cause_of(error)}") from error
    try:
        with suppress(OSError):  # Some network file systems can't lock a folder.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
