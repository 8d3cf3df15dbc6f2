"""Merge bundles and zips by their paths, and say what the result needs a second look for."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from evals_tui.bundle.joining import merge
from evals_tui.bundle.layout import Bundle
from evals_tui.bundle.records.run import Run
from evals_tui.bundle.unzipping import is_zip
from evals_tui.errors import BundleError
from evals_tui.wording import listing
from evals_tui.workspace.unpacking import reading
from evals_tui.workspace.workspace import Workspace


@dataclass(frozen=True)
class Merged:
    workspace: Workspace
    new_records: int
    warnings: list[str]


def merge_paths(paths: Sequence[Path], into: Path) -> Merged:
    if is_zip(into) or (into.suffix.lower() == ".zip" and not into.is_dir()):
        raise BundleError(f"{into}: a zip can't be merged into; merge into a folder, then export that")
    workspace = Workspace.at(into) if into.exists() else Workspace(Bundle(Path(os.path.abspath(into))))
    before = _records(workspace)
    with ExitStack() as stack:
        sources = {str(path): stack.enter_context(reading(path)) for path in paths}
        merge({name: source.bundle for name, source in sources.items()}, workspace.bundle)
        for source in sources.values():
            source.check_runs()  # So that its warnings cover every run.
    unread = [f"{name}: {each}" for name, source in sources.items() for each in source.warnings]
    workspace = Workspace(workspace.bundle)
    return Merged(workspace, _records(workspace) - before, [*unread, *_warnings(workspace)])


def _records(workspace: Workspace) -> int:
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
