"""Whether a run still speaks of the source and the fixture as they are now."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from evals_tui.bundle.layout import is_bundle
from evals_tui.bundle.records.run import Run
from evals_tui.errors import EvalsError
from evals_tui.files import read_bytes
from evals_tui.fixture.paths import resolved
from evals_tui.run.git import repo_root
from evals_tui.run.source import SourceReader, modes_changed_since
from evals_tui.scoring.source_doubts import source_doubts, unknown_source
from evals_tui.workspace.locating import Owner
from evals_tui.workspace.workspace import Workspace


def evidence_test(workspace: Workspace) -> Callable[[Path], bool]:
    """Tells the folders that are bundles, or are about to be."""
    own = Path(os.path.realpath(workspace.bundle.root))
    return lambda place: place == own or is_bundle(place)


def find_fixture(workspace: Workspace, run: Run) -> Path | None:
    """The file that the run's fixture came from, if this machine has it."""
    start = run.start
    if not start.fixture_path:  # Its responses were imported.
        return None
    root = Path(os.path.realpath(workspace.bundle.root))
    opened = workspace.fixture_path
    places = [
        opened if opened and Owner(opened, workspace.bundle).owns(run) else None,
        root / start.fixture_path,
    ]
    if start.repo_path:  # A bundle that was merged or moved no longer lies where it was written.
        places += [
            repo / start.repo_path for repo in map(repo_root, (root, Path(os.path.abspath(".")))) if repo
        ]
    found = next((place for place in places if place and os.path.isfile(place)), None)
    return resolved(found) if found else None


def what_changed(workspace: Workspace, run: Run, fixture_path: Path) -> str | None:
    """A sentence, or None if the run is current."""
    try:
        same_fixture = hashlib.sha256(read_bytes(fixture_path)).hexdigest() == run.start.fixture_sha256
    except EvalsError:
        same_fixture = False
    if not same_fixture:
        return "The fixture has changed since this run."
    if doubt := next(iter(source_doubts(run)), None):
        return doubt.sentence
    reader = SourceReader(fixture_path, run.fixture, evidence_test(workspace))
    source = reader.read()
    if source.unknown:
        return unknown_source(source.unknown)
    same = all(map(source.is_that_of, run.starts))
    repo = run.start.repo
    if same and not run.start.source_detail and reader.root and repo.sha and repo.dirty is False:
        same = not modes_changed_since(reader.root, repo.sha)  # Older runs don't record modes, but git does.
    return None if same else "The source has changed since this run."
