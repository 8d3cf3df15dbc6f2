"""Join bundles, file by file. Lines are copied as they are, so a damaged one stays damaged."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from evals_tui.bundle.contents import RunShelf
from evals_tui.bundle.inventory import Inventory, Listed, listed, take_inventory
from evals_tui.bundle.layout import Bundle
from evals_tui.bundle.records.record import content_id
from evals_tui.bundle.records.run import Run
from evals_tui.errors import BundleError
from evals_tui.files import read_text, taking_turns

_VERSION_MARK = re.compile(r"(~[0-9a-f]{12})?\.jsonl$")

_NamedRuns = list[tuple[str, Run]]
"""Runs, each with the name of the bundle that it is in."""


def merge(sources: Mapping[str, Bundle], into: Bundle) -> None:
    """Add what `into` lacks of the sources, which are keyed by the names that messages give them."""
    inventories = [take_inventory(bundle) for bundle in sources.values()]
    runs = [run for name, bundle in sources.items() for run in _runs_of(name, bundle)]
    _check_that_runs_join(runs)
    if not into.exists:
        into.create(min(map(_skill_of, sources.values())))
    with taking_turns(into.root):
        present = take_inventory(into)
        runs += _runs_of(str(into.root), into)
        _check_that_runs_join(runs)
        # Should this be cut short, no record lacks its blobs, and no run is there without its rejections.
        _add_blobs(into, inventories)
        _add_records(into, present.records, (file for each in inventories for file in each.records))
        _add_fixtures(into, present, inventories, runs)
        _add_records(into, present.trials, (file for each in inventories for file in each.trials))


def _runs_of(name: str, bundle: Bundle) -> _NamedRuns:
    if damage := bundle.check_format():
        raise BundleError(f"{name}: {damage}")
    shelf = RunShelf(bundle)
    shelf.refresh()
    return [(name, run) for run in shelf.runs]


def _skill_of(bundle: Bundle) -> str:
    return str(json.loads(read_text(bundle.manifest)).get("skill", "unknown"))


def _check_that_runs_join(runs: _NamedRuns) -> None:
    first: dict[str, tuple[str, Run]] = {}
    for name, run in runs:
        other_name, other = first.setdefault(run.id, (name, run))
        if other is run:
            continue
        refusal = f"can't join the run {run.id} of {other_name} and of {name}"
        starts = [*other.starts, *run.starts]
        if len({bool(start.id) for start in starts}) > 1:  # Else one part's start would vouch for both.
            lacking = other_name if run.start.id else name
            raise BundleError(f"{refusal}: in {lacking}, the record of how it was run is missing")
        advice = "run every shard on one checkout, or give each run its own --run-id"
        if len({start.fixture_sha256 for start in starts}) > 1:
            raise BundleError(f"{refusal}: they ran different fixtures (fixture_sha256); {advice}")
        if len({start.source_id for start in starts}) > 1:
            raise BundleError(f"{refusal}: they ran different sources (source_id); {advice}")


def _add_blobs(into: Bundle, inventories: list[Inventory]) -> None:
    """Copy the missing blobs, and replace a damaged one with a copy that matches its hash."""
    for blob in (blob for each in inventories for blob in each.blobs):
        path = into.root / blob.name
        if not os.path.exists(path) or listed(into, path).sha256() != path.name == blob.sha256():
            blob.copy_to(path)


def _add_fixtures(into: Bundle, present: Inventory, inventories: list[Inventory], runs: _NamedRuns) -> None:
    """Shards may mask a fixture differently. Of the copies that a start names, the least hash stays."""
    vouched = {(run.id, start.stored_sha256) for _, run in runs for start in run.starts}

    def rank(file: Listed) -> tuple[bool, str]:
        digest = file.sha256()
        return (file.path.parent.name, digest) not in vouched, digest

    copies: dict[str, list[Listed]] = defaultdict(list)
    for file in (file for each in (present, *inventories) for file in each.fixtures):
        copies[file.name].append(file)
    for name, files in copies.items():
        if (best := min(files, key=rank)).path != into.root / name:
            best.copy_to(into.root / name)


def _add_records(into: Bundle, present: list[Listed], incoming: Iterable[Listed]) -> None:
    """A file that has grown replaces its earlier self. Two that differ otherwise are both kept."""
    versions: dict[str, list[Listed]] = defaultdict(list)
    for file in present:
        versions[_VERSION_MARK.sub("", file.name)].append(file)
    for file in sorted(incoming, key=lambda file: (file.name, -file.size, file.sha256())):
        stem = _VERSION_MARK.sub("", file.name)
        if any(_begins_with(version, file) for version in versions[stem]):
            continue
        path = into.root / file.name
        if earlier := next((version for version in versions[stem] if _begins_with(file, version)), None):
            versions[stem].remove(earlier)
            path = earlier.path
        else:
            while os.path.lexists(path):
                path = into.root / f"{stem}~{_mark(file, path)}.jsonl"
        file.copy_to(path)
        versions[stem].append(listed(into, path))


def _mark(file: Listed, taken: Path) -> str:
    return content_id(os.fsencode(file.sha256() + taken.name))[:12]


def _begins_with(file: Listed, start: Listed) -> bool:
    return file.size >= start.size and Listed(file.name, file.path, start.size).sha256() == start.sha256()
