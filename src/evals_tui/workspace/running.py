"""Run a fixture as planned, and save each trial to its bundle as it ends."""

import os
import threading
from dataclasses import replace
from pathlib import Path
from typing import Self

from evals_tui.bundle.records.trial import Blobs, TrialRecord
from evals_tui.fixture.command.programs import find_programs
from evals_tui.fixture.command.stubs import absent_files
from evals_tui.fixture.command.written_files import remember_written
from evals_tui.fixture.loading import LoadedFixture, load_fixture
from evals_tui.fixture.paths import FIXTURES
from evals_tui.report.run_score import RunScore
from evals_tui.run.plan import PlannedCase, RunContext
from evals_tui.run.schedule import Schedule
from evals_tui.run.source import SourceReader, SourceWatch
from evals_tui.workspace.freshness import evidence_test
from evals_tui.workspace.planning import RunOptions, plan_run
from evals_tui.workspace.workspace import Workspace


class LiveRun:
    """Making one records the run's start. `execute` then blocks until it ends, or `schedule.stop`."""

    def __init__(self, workspace: Workspace, loaded: LoadedFixture, options: RunOptions) -> None:
        context = replace(RunContext.of(loaded), is_evidence=evidence_test(workspace))
        self._watch = SourceWatch(SourceReader(loaded.path, loaded.fixture, context.is_evidence))
        plan = plan_run(workspace, loaded, options, context.masker, self._watch.source)
        self.workspace = workspace
        self.options = options
        self.run_id = plan.start.run_id
        self.selected = plan.start.selected
        self.trial_counts = {case.stored_name: len(case.trials) for case in plan.cases}
        self.ended: list[TrialRecord] = []
        """The trials that are saved, in the order in which they ended. Any thread may follow it."""
        self.new_bundle = not workspace.bundle.exists
        self._context = context = replace(context, run_id=self.run_id, timeouts=plan.start.timeouts)
        self.schedule = Schedule(context, plan.cases, options.jobs or loaded.fixture.concurrency, self._save)
        self._start_id = plan.start.id
        self._absent = _absent_files(loaded, plan.cases)
        self._saving = threading.Lock()
        self._unsaved = self.schedule.total
        self._appender = workspace.record_start(plan.start, plan.data, plan.stored, plan.blobs)

    @classmethod
    def of(
        cls, path: Path, options: RunOptions, *, bundle: Path | None = None, explore: bool = False
    ) -> Self:
        """Load a fixture, and begin a run in its own bundle or in the folder `bundle`."""
        loaded = load_fixture(path, explore=explore)
        return cls(Workspace.of(loaded, bundle), loaded, options)

    def execute(self) -> None:
        try:
            self.schedule.run()
        finally:
            self._appender.sync()
            self._remember_written()

    def score(self) -> RunScore:
        """With the verdicts and shards that others have added in the meantime."""
        self.workspace.refresh()
        return self.workspace.score(self.run_id)

    def _save(self, trial: TrialRecord, blobs: Blobs) -> None:
        self.workspace.bundle.write_blobs(blobs)
        with self._saving:
            trial, line = self._with_source_check(trial).sealed(self._context.masker)
            self._appender.append(line)
            self._unsaved -= 1
        self.workspace.adopt(trial)
        self.ended.append(trial)

    def _remember_written(self) -> None:
        for command, name in self._absent:
            if os.path.isfile(os.path.join(self._context.folder, name)):
                remember_written(command, name)

    def _with_source_check(self, trial: TrialRecord) -> TrialRecord:
        """Note a change of the source when it is seen: the run may be cut short, or the change undone."""
        last = self._unsaved == 1
        if not last and not self._watch.touched():
            return trial
        self._remember_written()
        check = self._watch.drift().model_copy(update={"ends": self._start_id if last else None})
        return trial.model_copy(update={"source_check": check})


def _absent_files(loaded: LoadedFixture, cases: list[PlannedCase]) -> list[tuple[tuple[str, ...], str]]:
    """The files that commands name and that aren't there yet, each with its command, which may write it.

    That matters only in a `fixtures` folder or with `source_paths`, where it would else pass for an input.
    """
    if loaded.folder.name != FIXTURES and not loaded.fixture.source_paths:
        return []
    return [
        (planned.case.command, name)
        for planned in cases
        for name in absent_files(
            find_programs(planned.setup.as_one_command(planned.case.command)), loaded.folder
        )
    ]
