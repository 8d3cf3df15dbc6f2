"""Take in evidence from elsewhere: open an exported zip once it has been checked, and merge bundles."""

import hashlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from evals_tui.bundle.inventory import take_inventory
from evals_tui.bundle.joining import merge
from evals_tui.bundle.layout import MANIFEST, Bundle, bundles_home
from evals_tui.bundle.records.run import Run
from evals_tui.bundle.unzipping import SUMS, differences, is_zip, unzipped
from evals_tui.errors import BundleError, cause_of
from evals_tui.wording import listing
from evals_tui.workspace.workspace import Workspace

REPORT = "report.json"
PAGE = "report.html"


def is_export(bundle: Bundle) -> bool:
    """Whether the folder is an unpacked export, even one that has lost its hashes."""
    has = [os.path.lexists(bundle.root / name) for name in (SUMS, REPORT, PAGE)]
    return has[0] or all(has[1:])


@contextmanager
def _checked(path: Path) -> Iterator[Bundle]:
    """The bundle in a zip. An export must match its hashes; a bundle that CI merely zipped has none."""
    with unzipped(path) as found:
        problems = found.broken or (list(differences(found.bundle)) if is_export(found.bundle) else [])
        if problems:
            raise BundleError(f"{path}: is not as it was exported: {listing(problems, 3)}")
        if not found.bundle.exists:
            raise BundleError(f"{path}: is not an exported bundle: it has no {MANIFEST}")
        yield found.bundle


@contextmanager
def reading(path: Path) -> Iterator[Workspace]:
    """A bundle, a fixture's bundle or a zip, for a command that only reads it."""
    if is_zip(path):
        with _checked(path) as bundle:
            yield Workspace(bundle)
    else:
        yield Workspace.open(path)


def unpack(zip_path: Path) -> Path:
    """Unpack a zip to a bundle in the user's data folder, and return that.

    The folder is named by the records, so the same zip leads back to the verdicts given since.
    """
    with _checked(zip_path) as bundle:
        found = take_inventory(bundle)
        hashes = {file.name: file.sha256() for file in (*found.trials, *found.records)}
        home = bundles_home()
        target = Bundle(home / f"unpacked-{hashlib.sha256(ascii(hashes).encode()).hexdigest()[:16]}")
        sources = {str(zip_path): bundle}
        try:
            if not target.exists:
                home.mkdir(parents=True, exist_ok=True)
                with tempfile.TemporaryDirectory(prefix=".unpacking-", dir=home) as folder:
                    merge(sources, Bundle(staged := Path(folder, "bundle")))
                    with suppress(OSError):  # Another process was quicker.
                        return staged.rename(target.root)
            merge(sources, target)
        except OSError as error:
            raise BundleError(f"{home}: can't be written: {cause_of(error)}") from error
    return target.root


@dataclass(frozen=True)
class Merged:
    workspace: Workspace
    new_records: int
    warnings: list[str]


def merge_paths(paths: Sequence[Path], into: Path) -> Merged:
    """Merge bundles, fixtures' bundles and zips into a folder, which is made if it isn't there."""
    if is_zip(into) or (into.suffix.lower() == ".zip" and not into.is_dir()):
        raise BundleError(f"{into}: a zip can't be merged into; merge into a folder, then export that")
    workspace = Workspace.at(into) if into.exists() else Workspace(Bundle(Path(os.path.abspath(into))))
    before = _record_count(workspace)
    with ExitStack() as stack:
        sources = {str(path): stack.enter_context(reading(path)) for path in paths}
        merge({name: source.bundle for name, source in sources.items()}, workspace.bundle)
        for source in sources.values():
            source.check_runs()  # So that its warnings cover every run.
    unread = [f"{name}: {each}" for name, source in sources.items() for each in source.warnings]
    workspace = Workspace(workspace.bundle)
    return Merged(workspace, _record_count(workspace) - before, [*unread, *_warnings(workspace)])


def _record_count(workspace: Workspace) -> int:
    return len(workspace.verdicts) + sum(run.starts + run.trials for run in workspace.check_runs().values())


def _warnings(workspace: Workspace) -> Iterator[str]:
    runs = workspace.runs
    yield from (f"Damage: {each}" for each in workspace.all_damage)
    if len(skills := sorted({run.start.skill for run in runs})) > 1:
        yield f"A bundle is meant for one fixture, and this one has runs of {listing(skills)}."
    for run in runs:
        if missing := _missing_shards(run):
            yield f"The run {run.id} can't be READY without the shards that it lacks: {listing(missing)}."


def _missing_shards(run: Run) -> list[str]:
    if not (shard := run.start.shard):
        return []
    unstarted = (index for index in range(len(run.fixture.cases)) if not run.last_start_for(index))
    return [f"{number}/{shard.of}" for number in sorted({index % shard.of + 1 for index in unstarted})]
