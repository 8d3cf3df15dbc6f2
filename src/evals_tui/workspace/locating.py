"""Which bundle a path means, and which of a bundle's runs are of a fixture."""

import hashlib
import os
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from evals_tui.bundle.layout import MANIFEST, STORED_FIXTURE, Bundle, bundles_home, default_bundle, is_bundle
from evals_tui.bundle.records.run import Run
from evals_tui.bundle.records.start import StartRecord
from evals_tui.bundle.run_folder import first_start
from evals_tui.errors import BundleError, EvalsError
from evals_tui.files import SHEET_ENDINGS, read_bytes, taking_turns
from evals_tui.fixture.json_text import read_json
from evals_tui.fixture.paths import resolved
from evals_tui.run.git import repo_root

STAND_INS = "EVALS_TUI_STAND_INS"
"""While a regression's guard is proved, this variable names a folder whose copies stand in for bundles."""


class Location(NamedTuple):
    """Where a bundle is or will be, and the fixture by which it was named."""

    bundle: Bundle
    fixture_path: Path | None = None
    moved_from: Path | None = None
    """Where the fixture was when it was last run, if that is how its bundle was found."""


def is_bundle_path(path: Path) -> bool:
    """Whether the path is a folder that holds a bundle, or a bundle's manifest."""
    if not os.path.isdir(path):
        return path.name == MANIFEST
    # Other tools have files of the manifest's name too, and a bundle may have lost its own.
    return is_bundle(path) or any(Bundle(path).runs.glob(f"*/{STORED_FIXTURE}"))


def locate(path: Path) -> Location:
    """The bundle that a path means: a bundle's folder, its manifest, or a fixture."""
    if os.path.isdir(path) or path.name == MANIFEST:
        return Location(_named(path if os.path.isdir(path) else path.parent))
    if not os.path.exists(path):
        raise BundleError(f"{path}: there is no such bundle or fixture")
    if path.suffix.lower() == ".zip":
        raise BundleError(f"{path}: is a zip; unpack it, or open it in the app")
    if path.suffix.lower() in SHEET_ENDINGS:
        own = default_bundle(path, None)
        first = f"import it first: evals-tui import {shlex.quote(str(path))} --bundle evidence"
        step = f"name the one that the app imported it into: {own.root}" if own.exists else first
        raise BundleError(f"{path}: is no bundle; {step}")
    document = read_json(path)  # Not loaded in full: a fixture that is broken today still has its evidence.
    if not isinstance(document, dict) or "cases" not in document or "readiness" in document:
        raise BundleError(f"{path}: is neither a bundle nor a fixture")
    return locate_for(path, document)


def locate_for(fixture_path: Path, document: dict[str, Any], folder: Path | None = None) -> Location:
    """The bundle in `folder`, else the fixture's own."""
    if folder:
        return Location(_named(folder), fixture_path)
    named = document.get("bundle")
    named = named if isinstance(named, str) and "\0" not in named else None
    bundle, moved_from = default_bundle(fixture_path, named), None
    if not named and (bundle.root.is_symlink() or not bundle.exists):
        bundle, moved_from = _after_a_move(bundle, resolved(fixture_path), document)
    return Location(_stand_in(bundle), fixture_path, moved_from)


def _named(folder: Path) -> Bundle:
    bundle = Bundle(Path(os.path.abspath(folder)))
    return _stand_in(bundle) if bundle.exists else bundle


def _stand_in(bundle: Bundle) -> Bundle:
    """The bundle itself; or a copy while a guard is proved, so that deliberate failures aren't stored."""
    scratch = os.environ.get(STAND_INS)
    if not scratch or bundle.root.is_relative_to(scratch):
        return bundle
    real = Path(os.path.realpath(bundle.root))
    copy = Path(scratch, hashlib.sha256(os.fsencode(real)).hexdigest()[:16])
    with taking_turns(Path(scratch)):
        if bundle.exists and not copy.exists():
            try:
                shutil.copytree(real, copy.with_suffix(".part"), dirs_exist_ok=True).rename(copy)
            except OSError as error:
                raise BundleError(f"{bundle.root}: can't be copied for a proof: {error}") from error
    return Bundle(copy)


class _LastRun(NamedTuple):
    bundle: Bundle
    start: StartRecord
    fixture_path: Path


def _after_a_move(default: Bundle, path: Path, document: dict[str, Any]) -> tuple[Bundle, Path | None]:
    """A default bundle is keyed by its fixture's path. After a move, a link leads from the new key to it."""
    if default.exists:
        linked = Bundle(Path(os.path.realpath(default.root)))
        last = _last_run(linked)
        return linked, last.fixture_path if last and not os.path.lexists(last.fixture_path) else None

    def likeness(last: _LastRun) -> tuple[int, float]:
        same = map(str.__eq__, reversed(path.parts), reversed(last.fixture_path.parts))
        return sum(takewhile(bool, same)), last.start.at.timestamp()

    left = (
        last for last in _last_runs() if last.fixture_path == path or not os.path.lexists(last.fixture_path)
    )
    best = max((last for last in left if _has_moved_to(path, document, last)), key=likeness, default=None)
    if not best:
        return default, None
    with suppress(OSError):
        default.root.symlink_to(best.bundle.root.name)
    return best.bundle, None if best.fixture_path == path else best.fixture_path


def _last_runs() -> Iterator[_LastRun]:
    with suppress(OSError):
        for entry in list(os.scandir(os.path.realpath(bundles_home()))):
            own = not entry.is_symlink() and not entry.name.startswith(("unpacked-", "."))
            if own and (last := _last_run(Bundle(Path(entry.path)))):
                yield last


def _last_run(bundle: Bundle) -> _LastRun | None:
    try:
        return _read_last_run(bundle, os.stat(bundle.runs).st_mtime_ns)
    except OSError:
        return None


@lru_cache(maxsize=4096)
def _read_last_run(bundle: Bundle, _changed: int) -> _LastRun | None:
    for file in sorted(bundle.runs.glob("*/*.jsonl"), key=lambda file: file.name, reverse=True):
        if (start := first_start(file)) and start.fixture_path:
            small = start.model_copy(update={"readings": (), "saw": None})
            return _LastRun(bundle, small, Path(os.path.normpath(bundle.root / start.fixture_path)))
    return None


def _has_moved_to(path: Path, document: dict[str, Any], last: _LastRun) -> bool:
    """Whether this is the fixture of `last`: by its content, or by its name and half of its cases."""
    old = last.fixture_path
    # Where a folder of skills has moved, the fixture may be a neighbour's, however alike the two are.
    same_place = (parent.joinpath(*old.parts[-depth:]) for depth, parent in enumerate(path.parents, 1))
    if any(place != path and os.path.isfile(place) for place in same_place if place.parent != path.parent):
        return False
    try:
        if hashlib.sha256(read_bytes(path)).hexdigest() == last.start.fixture_sha256:
            return True
        if old.name != path.name:
            return False
        were = _cases_in(read_json(last.bundle.runs / last.start.run_id / STORED_FIXTURE))
    except EvalsError:
        return False
    return 2 * len(were & _cases_in(document)) >= max(len(were), 1)


def _cases_in(document: Any) -> set[str]:
    cases = document.get("cases") if isinstance(document, dict) else None
    listed = cases if isinstance(cases, list) else []
    return {repr((case.get("name"), case.get("command"))) for case in listed if isinstance(case, dict)}


class Owner:
    """Tells the runs of one fixture's file from those of other fixtures that share its bundle."""

    def __init__(self, path: Path, bundle: Bundle) -> None:
        self._path = resolved(path)
        self._repo = repo_root(self._path.parent)
        self._bundle_root = os.path.realpath(bundle.root)
        self._known: dict[tuple[str, str | None], bool | None] = {}

    def runs_among(self, runs: Sequence[Run]) -> list[Run]:
        return [run for run in runs if self.owns(run)]

    def owns(self, run: Run) -> bool:
        """Whether the run is of this fixture. An imported run names no file, so it goes with any."""
        start = run.start
        if not start.fixture_path:
            return True
        if (key := (start.fixture_path, start.repo_path)) not in self._known:
            self._known[key] = self._is_at(*key)
        if (known := self._known[key]) is not None:
            return known
        # Its file is gone: it was moved or renamed, or the run was merged in from elsewhere.
        return os.path.basename(start.fixture_path) == self._path.name or start.fixture_sha256 == self._sha256

    def _is_at(self, fixture_path: str, repo_path: str | None) -> bool | None:
        places = [self._repo / repo_path] if self._repo and repo_path else []
        for place in (*places, Path(self._bundle_root, fixture_path)):
            if os.path.isfile(place):
                return resolved(place) == self._path
        return None

    @cached_property
    def _sha256(self) -> str | None:
        try:
            return hashlib.sha256(read_bytes(self._path)).hexdigest()
        except EvalsError:
            return None
