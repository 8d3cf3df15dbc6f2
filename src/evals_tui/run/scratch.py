"""Scratch folders that are removed even if this process is killed, and the copies that trials run in."""

import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Self

from evals_tui.errors import EvalsError, cause_of
from evals_tui.fixture.paths import way_out

# A line on stdin says that all is over. Without one this process was killed, and its trials may write
# for the moment that it takes to end them.
_JANITOR = """
PATH=$PATH:/usr/bin:/bin
remove() { [ -L "$1" ] || chmod -R u+rwX "$1"; rm -rf "$1"; }
read -r over || { remove "$1"; sleep 2; }
remove "$1"
"""


class Scratch:
    """Nothing is made until the first `new_folder`, which any thread may call."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._janitor: subprocess.Popen[bytes] | None = None
        self._root = Path()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._janitor:
            self._janitor.communicate(b"\n")
            self._janitor = None

    def new_folder(self) -> Path:
        """An empty one. Its name and its parent's are random, so they occur in no text by chance."""
        try:
            with self._lock:
                if not self._janitor:
                    self._start()
            folder = self._root / os.urandom(8).hex()
            folder.mkdir()
        except OSError as error:
            raise EvalsError(f"can't make a scratch folder: {cause_of(error)}") from error
        return folder

    def _start(self) -> None:
        self._root = Path(os.path.realpath(tempfile.gettempdir()), f"evals-tui-{os.urandom(8).hex()}")
        self._janitor = subprocess.Popen(
            ["/bin/sh", "-c", _JANITOR, "evals-tui-janitor", self._root],
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._root.mkdir(mode=0o700)


def copy_into(folder: Path, place: str, source: Path, is_evidence: Callable[[Path], bool]) -> None:
    """Put the file or folder at the real path `source` in a working folder, over whatever is at `place`.

    It keeps its modes and links, and loses bundles and whatever would lead a trial back to the original.
    """
    copy = folder / place
    failure = f"{source}: can't be copied for a trial" + ("" if place == "." else f' to "{place}"')
    if out := way_out(source, folder, place):
        raise EvalsError(f'{failure}: a link leads "{out}" out of its folder')
    links = []

    def left_out(folder: str, names: list[str]) -> list[str]:
        out = []
        for path in (Path(folder, name) for name in names):
            if path.is_symlink():
                links.append(path)
            elif path.is_dir():
                if not is_evidence(path) and not copy.is_relative_to(path):
                    continue
            elif path.is_file() and path.name != ".git":  # Such a file points at the real repository.
                continue
            out.append(path.name)
        return out

    try:
        if source.is_file():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)  # Unlike `copy2`, it refuses a folder in the file's place.
            shutil.copystat(source, copy)
        else:
            shutil.copytree(source, copy, ignore=left_out, dirs_exist_ok=True)
        for link in links:
            _copy_link(link, source, copy)
    except shutil.Error as error:
        raise EvalsError(f"{failure}: {error.args[0][0][2]}") from error
    except OSError as error:
        raise EvalsError(f"{failure}: {cause_of(error)}") from error


def _copy_link(link: Path, source: Path, copy: Path) -> None:
    """One that leads into the source leads into the copy; any other leads where it did."""
    written, target = os.readlink(link), Path(os.path.realpath(link))
    direct = Path(os.path.normpath(link.parent / written))
    if not target.is_relative_to(source):
        written = written if direct.is_relative_to(source) else str(link.parent / written)
    elif os.path.isabs(written) or ".." in Path(written).parts:
        written = os.path.relpath(target, link.parent)
    new = copy / link.relative_to(source)
    mode = new.parent.stat().st_mode
    new.parent.chmod(0o700)
    new.unlink(missing_ok=True)
    new.symlink_to(written)
    new.parent.chmod(mode)
