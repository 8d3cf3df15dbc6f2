"""Decide which runs a bundle can do without: those whose absence changes nothing for the runs that stay."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from functools import cache
from typing import NamedTuple, Self

from evals_tui.bundle.inventory import remove_runs, take_inventory, unneeded_blobs
from evals_tui.bundle.records.record import now
from evals_tui.bundle.records.run import Run
from evals_tui.bundle.records.start import StartRecord
from evals_tui.bundle.records.trial import TrialRecord
from evals_tui.bundle.records.verdict import VerdictRecord
from evals_tui.errors import BundleError
from evals_tui.files import taking_turns
from evals_tui.fixture.models import COMPLIANCE_TIER
from evals_tui.report.contradictions import later_runs, unread_flags
from evals_tui.report.scorer import Scorer
from evals_tui.report.weakening import stricter_runs
from evals_tui.wording import listing
from evals_tui.workspace.reports import runs_of_its_fixture
from evals_tui.workspace.workspace import Workspace, default_run

_GIVEN_UP_AFTER = timedelta(days=1)


class Kept(StrEnum):
    """Why an older run stays."""

    REPORTED = "`report` uses it"
    SAME_IMPORT = "it was imported with the run that `report` uses, and `rates` gates them together"
    VERDICT = "a verdict rests on it"
    REMEDIATION = "a remediation state rests on it"
    LATER_FAILURE = "a case failed or was flagged in it, after the run that `report` uses"
    STRICTER = "its fixture asked more than that of the run that `report` uses"
    TIER = "it is the last with the compliance tier"
    UNFINISHED = "it is unfinished, and may still be running"
    DAMAGED = "it is damaged"
    LABELLED = "it is the newest with its label; give --labelled to drop it"


@dataclass(frozen=True)
class Pruned:
    dropped: list[Run]
    spared: dict[Run, Kept]
    blob_sizes: list[int] | None
    """The sizes of the removed blobs. None if blobs were left alone, as a run in progress may need any."""


def prune(workspace: Workspace, keep: int, *, labelled: bool = False, dry_run: bool = False) -> Pruned:
    """Keep the newest `keep` runs, at least one, and every older one that something rests on.

    The newest run of each label stays too, unless `labelled`. With `dry_run` nothing is removed.
    """
    with taking_turns(workspace.bundle.root):
        take_inventory(workspace.bundle)  # What it refuses must be refused before anything is removed.
        facts = cache(lambda run: _Facts.of(workspace.whole_run(run)))
        planned_on = None
        while planned_on != (records := _refreshed(workspace)):  # A verdict may come while the plan is made.
            planned_on, runs = records, workspace.runs
            newest = runs[-max(keep, 1) :]
            spared = _spared(workspace, newest, facts, labelled)
        dropped = [run for run in runs if run not in newest and run not in spared]
        released = {blob for run in dropped for blob in facts(run).blobs}
        ids = {run.id for run in dropped}
        if not dry_run:
            remove_runs(workspace.bundle, ids)
        workspace.refresh()
        busy = any(_Facts.of(workspace.whole_run(run)).may_be_running for run in workspace.runs)
        blobs = [] if busy else unneeded_blobs(workspace.bundle, ids, released)
        sizes = None if busy else [path.lstat().st_size for path in blobs]
        for path in () if dry_run else blobs:
            path.unlink()
    return Pruned(dropped, {run: spared[run] for run in runs if run in spared}, sizes)


class _Facts(NamedTuple):
    """What only all of a run's records can tell. One run is in memory at a time."""

    damaged: bool
    may_be_running: bool
    """No record says that a run has ended, and it may be going on on another machine."""
    blobs: set[str]

    @classmethod
    def of(cls, run: Run) -> Self:
        records: list[StartRecord | TrialRecord] = [*run.trials, *run.starts]
        recent = now() - max(record.at for record in records) <= _GIVEN_UP_AFTER
        blobs = {blob for record in records for blob in record.blobs}
        return cls(bool(run.damage), recent and run.lacks_trials(of_absent_shards=True), blobs)


def _refreshed(workspace: Workspace) -> tuple[list[Run], int]:
    workspace.refresh()
    if damage := workspace.damage:
        raise BundleError(
            f"{workspace.bundle.root}: damage may hide a verdict, so mend it first: {listing(damage, 2)}"
        )
    return workspace.runs, len(workspace.verdicts)


def _spared(
    workspace: Workspace, newest: list[Run], facts: Callable[[Run], _Facts], labelled: bool
) -> dict[Run, Kept]:
    runs, verdicts = workspace.runs, workspace.verdicts
    if len(runs) == len(newest):
        return {}
    spared: dict[Run, Kept] = {}
    for run, why in (*_reported(workspace), *_plainly_needed(runs, verdicts, facts)):
        spared.setdefault(run, why)
    # Scripts name a run by its label, and fixtures that share a bundle each have their own.
    for run in {(run.start.fixture_path, run.label): run for run in runs}.values():
        if run.label and not labelled:
            spared.setdefault(run, Kept.LABELLED)
    for run in _needed_for_responses(runs, {*newest, *spared}, verdicts):
        spared[run] = Kept.VERDICT
    # A run that is spared must keep its own states too, which may spare others.
    while verdicts and (more := _needed_for_remediation(runs, {*newest, *spared}, verdicts)):
        spared.update(dict.fromkeys(more, Kept.REMEDIATION))
    return {run: why for run, why in spared.items() if run not in newest}


def _reported(workspace: Workspace) -> Iterator[tuple[Run, Kept]]:
    """The runs on which the default report rests, for each of the fixtures that share the bundle."""
    for last in {run.start.fixture_path: run for run in workspace.runs}.values():
        runs = runs_of_its_fixture(workspace, last)
        reported = default_run(runs or [last])
        yield reported, Kept.REPORTED
        if import_id := reported.start.import_id:
            yield from ((run, Kept.SAME_IMPORT) for run in runs if run.start.import_id == import_id)
        if later := later_runs(reported, runs):
            score, standing = workspace.score(reported.id), workspace.standing_verdicts()
            against = (run for run in later if run.failed_cases() or unread_flags(score, run, standing))
            yield from ((run, Kept.LATER_FAILURE) for run in against)
        yield from ((run, Kept.STRICTER) for run in stricter_runs(reported, runs))


def _plainly_needed(
    runs: list[Run], verdicts: Sequence[VerdictRecord], facts: Callable[[Run], _Facts]
) -> Iterator[tuple[Run, Kept]]:
    judged = {verdict.run_id for verdict in verdicts}
    strict = [run for run in runs if run.fixture.eval_tier == COMPLIANCE_TIER]
    for run in runs:
        holds = {
            Kept.VERDICT: run.id in judged,
            Kept.DAMAGED: facts(run).damaged,
            Kept.UNFINISHED: facts(run).may_be_running,
            Kept.TIER: run in strict[-1:],
        }
        yield from ((run, why) for why, held in holds.items() if held)


def _needed_for_responses(
    runs: list[Run], kept: set[Run], verdicts: Sequence[VerdictRecord]
) -> Iterator[Run]:
    """The further runs to keep so that each judged response can be read, with each outcome that it had."""
    judged = {verdict.response_id for verdict in verdicts}

    def held(run: Run) -> set[tuple[str, bool]]:
        sound = {brief.response_id for seen in run.sightings(judged) for brief in run.briefs(seen.case)}
        return {(seen.response_id, seen.failed) for seen in run.sightings(judged & sound)}

    seen = {pair for run in kept for pair in held(run)}
    for run in reversed(runs):
        if unseen := held(run) - seen:
            seen |= unseen
            yield run


def _needed_for_remediation(runs: list[Run], kept: set[Run], verdicts: Sequence[VerdictRecord]) -> list[Run]:
    """The runs without which an item of a kept run would change: they resolved it, or renamed its case."""

    def items(run: Run, among: list[Run]) -> object:
        return Scorer(among, run, verdicts).score(now()).remediation

    others = [run for run in runs if run not in kept]
    before = {run: items(run, runs) for run in reversed(runs) if others and run in kept}

    def changes_nothing(dropped: set[Run]) -> bool:
        among = [run for run in runs if run not in dropped]
        return all(items(run, among) == were for run, were in before.items())

    dropped = _droppable(others, set(), changes_nothing)
    return [run for run in others if run not in dropped]


def _droppable(runs: list[Run], dropped: set[Run], allowed: Callable[[set[Run]], bool]) -> set[Run]:
    """`dropped` and as many of `runs` as are allowed with it. Halving spares a scoring for each run."""
    if allowed(together := dropped.union(runs)):
        return together
    if len(runs) <= 1:
        return dropped
    half = len(runs) // 2
    return _droppable(runs[half:], _droppable(runs[:half], dropped, allowed), allowed)
