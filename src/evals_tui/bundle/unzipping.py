"""Unpack an export into a folder that its files can't leave, and check them against its SHA256SUMS."""

import os
import re
import stat
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from evals_tui.bundle.inventory import listed
from evals_tui.bundle.layout import MANIFEST, Bundle
from evals_tui.errors import BundleError, EvalsError, cause_of
from evals_tui.files import MIB, decode, read_bytes
from evals_tui.zips import DamagedZip, Zip

SUMS = "SHA256SUMS"
_LINE = re.compile(r"([0-9a-fA-F]{64}) [ *]?(?:\./)?(.+)")
MOST_BYTES = 1024 * MIB
MOST_ENTRIES = 200_000
_DEEPEST = 16


def format_sums(hashes: Mapping[str, str]) -> bytes:
    """The hashes of files, by their names, as `sha256sum` writes them."""
    return "".join(f"{digest}  {name}\n" for name, digest in sorted(hashes.items())).encode()


def _is_litter(name: PurePosixPath) -> bool:
    """Whether it is one of the files that macOS adds to any folder or zip that it touches."""
    return name.name == ".DS_Store" or "__MACOSX" in name.parts


def differences(bundle: Bundle) -> Iterator[str]:
    """A sentence for each file that is not as SHA256SUMS says. No file outside the folder is read."""
    present = _files_in(bundle.root)
    if present.pop(SUMS, None) is None:
        yield f"{SUMS}: is missing"
        return
    try:
        lines = re.split(r"\r\n?|\n", decode(read_bytes(listed(bundle, bundle.root / SUMS).path)))
    except EvalsError:
        yield f"{SUMS}: can't be read as text"
        return
    named = {SUMS}
    for number, line in enumerate(lines, 1):
        if match := _LINE.fullmatch(line.strip()):
            name = match.group(2)
            named.add(name)
            if name not in present:
                yield f"{name}: is missing"
            elif _hash(bundle, present[name]) != match.group(1).lower():
                yield f"{name}: was changed"
        elif line.strip():
            yield f"{SUMS}, line {number}: is not a hash and a file's name"
    yield from (f"{name}: was added" for name in sorted(present.keys() - named))


def _hash(bundle: Bundle, path: Path) -> str | None:
    try:
        return listed(bundle, path).sha256()
    except EvalsError:
        return None


def _files_in(root: Path) -> dict[str, Path]:
    found = {}
    for folder, folders, files in os.walk(root):
        links = [name for name in folders if os.path.islink(os.path.join(folder, name))]
        for path in (Path(folder, name) for name in (*files, *links)):
            if not _is_litter(name := PurePosixPath(path.relative_to(root))):
                found[str(name)] = path
    return found


@dataclass(frozen=True)
class Unzipped:
    bundle: Bundle
    broken: list[str]
    """A sentence for each entry whose bytes are damaged."""


def is_zip(path: Path) -> bool:
    return path.is_file() and (path.suffix.lower() == ".zip" or zipfile.is_zipfile(path))


@contextmanager
def unzipped(path: Path) -> Iterator[Unzipped]:
    """The zip's files, in a temporary folder. Nothing is written unless every entry is acceptable."""
    with tempfile.TemporaryDirectory(prefix="evals-tui-") as folder:
        try:
            with path.open("rb") as file:
                broken = list(_extract(Zip(file), Path(folder)))
        except EvalsError as error:
            raise BundleError(f"{path}: {error}") from error
        except OSError as error:
            raise BundleError(f"{path}: can't be unpacked: {cause_of(error)}") from error
        try:
            yield Unzipped(Bundle(Path(folder)), broken)
        except BundleError as error:
            raise BundleError(str(error).replace(folder, str(path))) from error


def _extract(archive: Zip, folder: Path) -> Iterator[str]:
    """Yields a sentence for each entry whose bytes are damaged."""
    advice = "if you trust it, unzip it yourself and open the folder"
    if len(archive.entries) > MOST_ENTRIES:
        raise BundleError(f"holds more than the limit of {MOST_ENTRIES:,} files; {advice}")
    archive.check(archive.entries, MOST_BYTES, advice)
    for name, entry in _places(archive.entries):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("xb") as file:
            try:
                file.writelines(archive.pieces(entry))
            except DamagedZip:
                yield f"{name}: is damaged in the zip"


def _places(every: list[zipfile.ZipInfo]) -> list[tuple[PurePosixPath, zipfile.ZipInfo]]:
    """Where in the folder each file goes."""
    files: dict[PurePosixPath, zipfile.ZipInfo] = {}
    for entry in every:
        text = entry.filename.replace("\\", "/")
        name = PurePosixPath(text)
        if why := "is there twice" if name in files else _refusal(name, entry):
            raise BundleError(f'is refused: its entry "{entry.filename[:200]}" {why}')
        if name.parts and not text.endswith("/") and not _is_litter(name):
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
    return None
