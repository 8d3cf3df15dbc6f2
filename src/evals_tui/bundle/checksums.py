"""SHA256SUMS, as `sha256sum` writes and reads it."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from evals_tui.bundle.inventory import listed
from evals_tui.bundle.layout import Bundle
from evals_tui.errors import EvalsError
from evals_tui.files import decode, read_bytes

SUMS = "SHA256SUMS"
_LINE = re.compile(r"([0-9a-fA-F]{64}) [ *]?(?:\./)?(.+)")


def format_sums(hashes: Mapping[str, str]) -> bytes:
    return "".join(f"{digest}  {name}\n" for name, digest in sorted(hashes.items())).encode()


def is_litter(name: PurePosixPath) -> bool:
    """What macOS adds to any folder or zip that it touches. No reader looks at it."""
    return name.name == ".DS_Store" or "__MACOSX" in name.parts


def differences(bundle: Bundle) -> Iterator[str]:
    """Each file that is not as SHA256SUMS says. Whatever that names, only the folder is read."""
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
            if not is_litter(name := PurePosixPath(path.relative_to(root))):
                found[str(name)] = path
    return found
