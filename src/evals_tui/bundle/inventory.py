"""List the files that make up a bundle, so that it can be copied while a run or a review goes on."""

import hashlib
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from evals_tui.bundle.layout import BLOB_NAME, STORED_FIXTURE, Bundle, is_bundle
from evals_tui.errors import BundleError, cause_of
from evals_tui.files import MIB, replacing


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
    """Records are listed first, as what they name is written before them."""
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
    """A link is refused: it could carry any file of this machine into a copy."""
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
