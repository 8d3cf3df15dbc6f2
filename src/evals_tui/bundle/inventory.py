"""List a bundle's files, so that it can be copied or pruned while a run or a review goes on."""

import hashlib
import os
import re
import stat
import tempfile
import time
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from evals_tui.bundle.layout import BLOB_NAME, STORED_FIXTURE, Bundle, is_bundle
from evals_tui.errors import BundleError, cause_of
from evals_tui.files import MIB, replacing

_SETTLED_SECONDS = 3600
_NAMED_BLOB = re.compile(BLOB_NAME.pattern.encode())


@dataclass(frozen=True)
class Listed:
    """A file as it was when it was listed: what is appended later is no part of it."""

    name: str
    """Relative to the bundle."""
    path: Path
    size: int

    def chunks(self) -> Iterator[bytes]:
        left = self.size
        try:
            with self.path.open("rb") as file:
                while left and (chunk := file.read(min(left, MIB))):
                    left -= len(chunk)
                    yield chunk
        except OSError as error:
            raise BundleError(f"{self.path}: can't be read: {cause_of(error)}") from error

    def sha256(self) -> str:
        digest = hashlib.sha256()
        for chunk in self.chunks():
            digest.update(chunk)
        return digest.hexdigest()

    def copy_to(self, path: Path) -> None:
        with replacing(path) as copy:
            copy.writelines(self.chunks())


@dataclass(frozen=True)
class Inventory:
    trials: list[Listed]
    """The record files of the runs."""
    fixtures: list[Listed]
    records: list[Listed]
    """All other record files: the reviews, the suggestions, and those of kinds that we may not know."""
    blobs: list[Listed]


def take_inventory(bundle: Bundle) -> Inventory:
    """Records are listed first, so that no listed record names a blob or a fixture that isn't listed."""
    folders = [path for path in children(bundle.runs) if os.path.isdir(path)]
    trials = [file for folder in folders for file in _records(bundle, folder)]
    stored = [folder / STORED_FIXTURE for folder in folders]
    return Inventory(
        trials=trials,
        fixtures=[listed(bundle, path) for path in stored if os.path.lexists(path)],
        records=[file for folder in record_folders(bundle) for file in _records(bundle, folder)],
        blobs=[listed(bundle, path) for path in blob_paths(bundle)],
    )


def record_folders(bundle: Bundle) -> list[Path]:
    """Every folder but the runs and the blobs, because a later version may add kinds of record."""
    found = [bundle.reviews]
    for top in children(bundle.root):
        if top.name not in (bundle.runs.name, bundle.reviews.name, bundle.blobs.name, "lost+found"):
            found += _folders_from(top)
    return found


def _folders_from(folder: Path) -> Iterator[Path]:
    if folder.is_dir() and not folder.is_symlink() and not is_bundle(folder):
        yield folder
        for child in children(folder):
            yield from _folders_from(child)


def blob_paths(bundle: Bundle) -> list[Path]:
    return [path for path in children(bundle.blobs) if BLOB_NAME.fullmatch(path.name)]


def listed(bundle: Bundle, path: Path) -> Listed:
    """The file as it is now. A link is refused, as it could carry any file on the disk into a copy."""
    try:
        status = os.lstat(path)
    except OSError as error:
        raise BundleError(f"{path}: can't be read: {cause_of(error)}") from error
    if not stat.S_ISREG(status.st_mode):
        raise BundleError(f"{path}: is a link, or no regular file; put the file itself there")
    return Listed(str(path.relative_to(bundle.root)), path, status.st_size)


def _records(bundle: Bundle, folder: Path) -> list[Listed]:
    return [listed(bundle, path) for path in children(folder) if path.suffix == ".jsonl"]


def children(folder: Path) -> list[Path]:
    """What a folder holds, less what is hidden; nothing if it isn't there."""
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except FileNotFoundError:
        return []
    except OSError as error:
        raise BundleError(f"{folder}: can't be read: {cause_of(error)}") from error


def remove_runs(bundle: Bundle, run_ids: Iterable[str]) -> None:
    """Each run leaves in one step, so a crash never leaves a part of it behind as damage."""
    with tempfile.TemporaryDirectory(prefix=".pruning-", dir=bundle.root) as folder:
        for run_id in run_ids:
            (bundle.runs / run_id).rename(Path(folder, run_id))


def unneeded_blobs(bundle: Bundle, dropped: Container[str], released: set[str]) -> list[Path]:
    """The blobs that no record names once the runs `dropped` are gone. `released` are those runs' blobs.

    Any other that is new stays, since a blob is written just before the record that names it.
    """
    settled = time.time() - _SETTLED_SECONDS
    candidates = [p for p in blob_paths(bundle) if p.name in released or os.lstat(p).st_mtime < settled]
    named: set[bytes] = set()
    # By their text, so that a damaged line, or a record of a later version, keeps its blobs too.
    found = take_inventory(bundle)
    for file in (*found.records, *(file for file in found.trials if file.path.parent.name not in dropped)):
        with file.path.open("rb") as lines:
            for line in lines:
                named.update(_NAMED_BLOB.findall(line))
    return [path for path in candidates if path.name.encode() not in named]
