"""Whether a run still speaks of the source and the fixture as they are now."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from evals_tui.bundle.layout import is_bundle
from evals_tui.bundle.records.run import Run
from evals_tui.errors import EvalsError
from evals_tui.files import read_bytes
from evals_tui.fixture.paths import resolved
from evals_tui.report.run_score import RunScore
from evals_tui.run.git import repo_root
from evals_tui.run.source import SourceReader, variable_hashes
from evals_tui.scoring.source_doubts import unknown_source
from evals_tui.wording import listing
from evals_tui.workspace.locating import Owner
from evals_tui.workspace.workspace import Workspace

SOURCE_NOT_LISTED = (
    "Nothing says which files make up the source, so no run can be shown to be current. "
    'Add them to git, or list them in the fixture\'s "source_paths".'
)


@dataclass(frozen=True)
class Freshness:
    """A run is current if it has neither sentence."""

    warning: str | None = None
    """What has changed since the run, or casts doubt on its source."""
    unknown: str | None = None
    """Why there is no telling. Only a gate minds that."""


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


def check_freshness(workspace: Workspace, score: RunScore) -> Freshness:
    run = score.run
    if not (path := find_fixture(workspace, run)):
        return Freshness(unknown="This run's fixture can't be found to compare with.")
    try:
        same_fixture = hashlib.sha256(read_bytes(path)).hexdigest() == run.start.fixture_sha256
    except EvalsError:
        same_fixture = False
    if not same_fixture:
        return Freshness("The fixture has changed since this run.")
    if doubt := next(iter(score.source_doubts), None):
        return Freshness(doubt.sentence)
    source = SourceReader(path, run.fixture, evidence_test(workspace)).read()
    if source.unknown:
        return Freshness(unknown_source(source.unknown))
    if not all(map(source.is_that_of, run.starts)):
        return Freshness("The source has changed since this run.")
    if names := _changed_variables(run):
        return Freshness(f"This run didn't record the present value of {listing(names, 3)}.")
    return Freshness(unknown=None if source.whole else SOURCE_NOT_LISTED)


def _changed_variables(run: Run) -> list[str]:
    """A required variable that is unset here has no value to compare, as where a gate only reads a bundle."""
    fixture, now = run.fixture, variable_hashes(run.fixture)
    required = {name for case in fixture.cases for name in fixture.variables_of(case)}
    return [
        name
        for name in sorted(now.keys() | run.variables.keys())
        if now.get(name) != run.variables.get(name) and (os.environ.get(name) or name not in required)
    ]
