"""Plan a stored run: which trials it makes, and the record that says how. Nothing is run or written."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from evals_tui.bundle.appender import unique_name
from evals_tui.bundle.layout import RUN_ID
from evals_tui.bundle.records.run import Run
from evals_tui.bundle.records.start import Shard, StartRecord, Timeouts
from evals_tui.bundle.records.trial import Blobs, Outcome, add_blob
from evals_tui.bundle.stored_fixture import stored_fixture
from evals_tui.errors import EvalsError
from evals_tui.files import read_bytes
from evals_tui.fixture.loading import LoadedFixture
from evals_tui.fixture.models import Fixture
from evals_tui.fixture.spelling import suggestion
from evals_tui.masking import Masker
from evals_tui.responses.refusal.cues import own_cues
from evals_tui.run.capture import KEPT
from evals_tui.run.git import describe_repo, repo_root
from evals_tui.run.plan import PlannedCase
from evals_tui.run.source import Source, variable_hashes
from evals_tui.safe_text import storable
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.responses import ReviewStatus
from evals_tui.workspace.workspace import Workspace


class Only(StrEnum):
    """The values of `--only`, which picks cases by how they last went."""

    FAILED = "failed"
    BLOCKED = "blocked"
    REJECTED = "rejected"
    AWAITING = "awaiting"


_ONLY: dict[Only, Callable[[CaseScore], bool]] = {
    Only.FAILED: lambda score: score.outcome is Outcome.FAIL,
    Only.BLOCKED: lambda score: score.outcome is Outcome.BLOCKED,
    Only.REJECTED: lambda score: score.status is ReviewStatus.REJECTED,
    Only.AWAITING: lambda score: score.status.awaits,
}


@dataclass(frozen=True)
class RunOptions:
    jobs: int | None = None
    forced_timeout_seconds: float | None = None
    default_timeout_seconds: float | None = None
    label: str | None = None
    cases: tuple[str, ...] = ()
    only: tuple[Only, ...] = ()
    sample: int | None = None
    shard: Shard | None = None
    run_id: str | None = None
    resume: bool = False
    marked: bool = False
    """A reviewer chose `cases` with their results in view."""

    @property
    def narrows(self) -> bool:
        return self.picked_by is not None

    @property
    def picked_by(self) -> str | None:
        """How its cases are chosen, as a start record says it; None for the whole fixture."""
        ways = {
            "only": self.only,
            "marks": self.marked and self.cases,
            "name": self.cases,
            "sample": self.sample,
        }
        return next((way for way, used in ways.items() if used), None)


@dataclass(frozen=True)
class Plan:
    start: StartRecord
    """Masked, and with its id."""
    data: bytes
    """The masked copy of the fixture, as the bundle stores it."""
    stored: Fixture
    blobs: Blobs
    cases: list[PlannedCase]


def plan_run(
    workspace: Workspace, loaded: LoadedFixture, options: RunOptions, masker: Masker, source: Source
) -> Plan:
    workspace.refresh()
    joined = _run_to_join(workspace, loaded, options, source)
    data, stored = stored_fixture(loaded, masker)
    resumed = joined if options.resume else None
    earlier = resumed.starts[-1] if resumed else None
    stored = joined.fixture if joined else stored
    selected = earlier.selected if earlier else _select_cases(workspace, loaded, stored, options)
    shard = options.shard or (earlier.shard if earlier else None)

    cases, missing = [], {}
    chosen = None if selected is None else set(selected)
    every = tuple(range(1, stored.trials + 1))
    for index, case in enumerate(loaded.fixture.cases):
        name = stored.cases[index].name
        numbers = resumed.unsettled_trials(name) if resumed else every
        if numbers and (chosen is None or name in chosen) and (not shard or shard.holds(index)):
            if unset := tuple(v for v in loaded.fixture.variables_of(case) if not os.environ.get(v)):
                missing[name] = unset
            else:
                cases.append(PlannedCase.of(loaded.fixture, case, numbers, name))

    blobs: Blobs = {}
    root = repo_root(loaded.folder)
    limits = earlier.timeouts if earlier else Timeouts()
    warnings = [*(f"The gate would reject this: {rule}" for rule in loaded.broken_rules), *loaded.warnings]
    start = StartRecord(
        run_id=joined.id if joined else options.run_id or unique_name(),
        at=workspace.next_moment(),
        skill=loaded.skill,
        label=options.label,
        fixture_sha256=loaded.sha256,
        stored_sha256=hashlib.sha256(data).hexdigest(),
        fixture_path=storable(os.path.relpath(loaded.path, os.path.realpath(workspace.bundle.root))),
        repo_path=root and storable(os.path.relpath(loaded.path, root)),
        source_id=source.id,
        source_detail=source.detail,
        source_unknown=source.unknown,
        source_whole=source.whole,
        subject_id=source.subject_id,
        variables=variable_hashes(loaded.fixture),
        checks_source=bool(cases),
        repo=describe_repo(loaded.folder),
        subject_files=_copy_subject_files(loaded, masker, blobs),
        not_admitted={
            kept.name: why
            for case, kept in zip(loaded.fixture.cases, stored.cases, strict=True)
            if (why := loaded.not_admitted.get(case.name))
        },
        exploratory=loaded.explore,
        selected=selected,
        picked_by=earlier.picked_by if earlier else options.picked_by,
        shard=shard,
        timeouts=Timeouts(
            forced_seconds=options.forced_timeout_seconds or limits.forced_seconds,
            default_seconds=options.default_timeout_seconds or limits.default_seconds,
        ),
        readings=tuple(loaded.readings.values()),
        missing_variables=missing,
        warnings=tuple(warnings),
        cues=own_cues(),
    )
    saw = tuple(run.id for run in workspace.runs if start.tests_the_same_as(run.start))
    return Plan(start.model_copy(update={"saw": saw}).sealed(masker)[0], data, stored, blobs, cases)


def _select_cases(
    workspace: Workspace, loaded: LoadedFixture, stored: Fixture, options: RunOptions
) -> tuple[str, ...] | None:
    """Their stored names, in file order; None for the whole fixture. Each option narrows the one before."""
    if not options.narrows:
        return None
    names = [case.name for case in stored.cases]
    if options.cases:
        known = {case.name: name for case, name in zip(loaded.fixture.cases, names, strict=True)}
        known |= dict(zip(names, names, strict=True))
        for name in options.cases:
            if name not in known:
                raise EvalsError(f'{loaded.path}: has no case "{name}"; {suggestion(name, names)}')
        wanted = {known[name] for name in options.cases}
        names = [name for name in names if name in wanted]
    if options.only:
        if not workspace.own_runs:
            raise EvalsError(f"--only goes by the last run, and {workspace.bundle.root} has none")
        last = workspace.last_results()
        names = [name for name in names if name in last and any(_ONLY[o](last[name]) for o in options.only)]
        if not names:
            raise EvalsError(f"no case is {' or '.join(options.only)} as of the last run, so nothing was run")
    if options.sample:
        # By a hash of the name: spread over the fixture, and the same each time, so that samples compare.
        drawn = set(sorted(names, key=lambda name: hashlib.sha256(name.encode()).digest())[: options.sample])
        names = [name for name in names if name in drawn]
    return tuple(names)


def _run_to_join(
    workspace: Workspace, loaded: LoadedFixture, options: RunOptions, source: Source
) -> Run | None:
    """The run that is resumed or gets another shard; None for a new run."""
    if options.run_id is not None and not RUN_ID.fullmatch(options.run_id):
        raise EvalsError("--run-id takes up to 100 letters, digits, dots, hyphens and underscores")
    if options.shard and not options.run_id:
        raise EvalsError("--shard needs --run-id, the same for every shard, so that they join into one run")
    if options.narrows and (options.resume or options.shard):
        raise EvalsError("--case, --only and --sample can't be given with --resume or --shard")
    runs = (
        [run for run in workspace.runs if run.id == options.run_id] if options.run_id else workspace.own_runs
    )
    if options.resume and not runs:
        raise EvalsError(f"{workspace.bundle.root}: has no run {options.run_id or ''}".strip() + " to resume")
    if not runs or not (options.resume or options.run_id):
        return None
    run = runs[-1]
    if options.resume and not run.resumable and (whole := workspace.find_run(options.run_id)).resumable:
        run = whole  # A few cases were tried in between.
    if not options.resume and not (options.shard and run.start.shard):
        raise EvalsError(f"the bundle already has a run {run.id}; choose another --run-id, or --resume it")
    refusal = f"can't {'resume' if options.resume else 'add a shard to'} the run {run.id}"
    if run.start.fixture_sha256 != loaded.sha256:
        raise EvalsError(f"{refusal}: the fixture has changed since it began; start a new run")
    if not source.is_that_of(run.start):
        raise EvalsError(f"{refusal}: the source has changed since it began; start a new run")
    for name, value in variable_hashes(loaded.fixture).items():
        if run.variables.get(name, value) != value:
            raise EvalsError(f"{refusal}: the variable {name} has changed since it began; start a new run")
    if len(run.fixture.cases) != len(loaded.fixture.cases):
        raise EvalsError(f"{refusal}: its copy of the fixture is damaged; start a new run")
    return run


def _copy_subject_files(loaded: LoadedFixture, masker: Masker, blobs: Blobs) -> dict[str, str | None]:
    copies = {}
    for name in loaded.fixture.subject_files:
        path = loaded.folder / name
        if not os.path.isfile(path):
            raise EvalsError(
                f'{loaded.path}: subject_files: "{name}" is not a file; mend the path or remove it'
            )
        small = os.path.getsize(path) <= KEPT
        copies[name] = add_blob(blobs, masker.data(read_bytes(path))) if small else None
    return copies
