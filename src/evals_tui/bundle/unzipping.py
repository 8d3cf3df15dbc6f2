"""Take the files out of a zip from anywhere, into a folder that they can't leave."""

import re
import shutil
import stat
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from evals_tui.bundle.checksums import is_litter
from evals_tui.bundle.layout import MANIFEST, Bundle
from evals_tui.errors import BundleError, cause_of
from evals_tui.files import MIB

MOST_BYTES = 1024 * MIB
MOST_ENTRIES = 200_000
_DEEPEST = 16
# Other methods are inflated without a bound, whatever size the entry states.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ENCRYPTED = 1
_BROKEN = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    NotImplementedError,
    ValueError,
    OverflowError,
)


@dataclass(frozen=True)
class Unzipped:
    bundle: Bundle
    broken: list[str]
    """A sentence for each entry whose bytes are damaged."""


def is_zip(path: Path) -> bool:
    return path.is_file() and (path.suffix.lower() == ".zip" or zipfile.is_zipfile(path))


@contextmanager
def unzipped(path: Path) -> Iterator[Unzipped]:
    """In a temporary folder. Nothing is written unless every entry is acceptable."""
    with tempfile.TemporaryDirectory(prefix="evals-tui-") as folder:
        try:
            with zipfile.ZipFile(path) as archive:
                entries = _entries(path, archive.infolist())
                broken = [name for name, entry in entries if not _extract(archive, entry, Path(folder, name))]
        except _BROKEN as error:
            raise BundleError(f"{path}: is not a zip, or is cut short or damaged") from error
        except OSError as error:
            raise BundleError(f"{path}: can't be unpacked: {cause_of(error)}") from error
        try:
            yield Unzipped(Bundle(Path(folder)), [f"{name}: is damaged in the zip" for name in broken])
        except BundleError as error:
            raise BundleError(str(error).replace(folder, str(path))) from error


def _entries(path: Path, every: list[zipfile.ZipInfo]) -> list[tuple[PurePosixPath, zipfile.ZipInfo]]:
    if len(every) > MOST_ENTRIES or sum(entry.file_size for entry in every) > MOST_BYTES:
        raise BundleError(
            f"{path}: unpacks past the limit of {MOST_BYTES // MIB:,} MiB in {MOST_ENTRIES:,} files; "
            "if you trust it, unzip it yourself and open the folder"
        )
    files: dict[PurePosixPath, zipfile.ZipInfo] = {}
    for entry in every:
        text = entry.filename.replace("\\", "/")
        name = PurePosixPath(text)
        if why := "is there twice" if name in files else _refusal(name, entry):
            raise BundleError(f'{path}: is refused: its entry "{entry.filename[:200]}" {why}')
        if name.parts and not text.endswith("/") and not is_litter(name):
            files[name] = entry
    # Zipping an unpacked export again puts it inside a folder.
    top = min((name.parent for name in files if name.name == MANIFEST), key=lambda n: n.parts, default=None)
    if top and all(top in name.parents for name in files):
        return [(name.relative_to(top), entry) for name, entry in files.items()]
    return list(files.items())


def _refusal(name: PurePosixPath, entry: zipfile.ZipInfo) -> str | None:
    if name.is_absolute() or ".." in name.parts or re.match("[A-Za-z]:", str(name)):
        return "leaves the folder"
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        return "is a link, or no regular file"
    if len(name.parts) > _DEEPEST:
        return f"lies more than {_DEEPEST} folders deep"
    if entry.flag_bits & _ENCRYPTED or entry.compress_type not in _METHODS:
        return "is encrypted, or compressed by another method than deflate"
    return None


def _extract(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, target: Path) -> bool:
    """`zipfile` gives no more bytes than the entry states."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("xb") as file:
        try:
            with archive.open(entry) as content:
                shutil.copyfileobj(content, file)
        except _BROKEN:
            return False
    return True
