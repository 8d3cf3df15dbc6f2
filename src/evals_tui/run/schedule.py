"""Hand a run's cases to workers in file order, keeping apart those that must not overlap."""

import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import product

from evals_tui.bundle.records.trial import Blobs, TrialRecord
from evals_tui.fixture.paths import may_be_one_file
from evals_tui.run.live_trial import Trial
from evals_tui.run.plan import PlannedCase, RunContext
from evals_tui.run.supervisor import Ending, Stopped
from evals_tui.run.worker import Worker, servable


class Schedule:
    """`run` blocks until the run ends; `stop` and `running` are for other threads.

    `on_trial` gets each trial as it ends, on the thread of its worker.
    """

    def __init__(
        self,
        context: RunContext,
        cases: Sequence[PlannedCase],
        jobs: int,
        on_trial: Callable[[TrialRecord, Blobs], None],
    ) -> None:
        self.total = sum(len(planned.trials) for planned in cases)
        self.stopped = False
        self._context = context
        self._on_trial = on_trial
        self._waiting = deque(part for planned in cases for part in self._split(planned))
        self._taken: list[PlannedCase] = []
        self._turn = threading.Condition()
        self._workers = [Worker() for _ in range(min(jobs, len(self._waiting)))]
        self._trials: dict[Worker, Trial | None] = dict.fromkeys(self._workers)
        self._errors: list[BaseException] = []

    @property
    def running(self) -> list[Trial]:
        return [trial for trial in self._trials.values() if trial]

    def run(self) -> None:
        threads = [threading.Thread(target=self._work, args=[worker]) for worker in self._workers]
        with self._context.scratch, ExitStack() as stack:
            try:
                for worker, thread in zip(self._workers, threads, strict=True):
                    stack.enter_context(worker)
                    thread.start()
                    stack.callback(thread.join)
                for thread in threads:
                    thread.join()
            except BaseException:
                self.stop()
                raise
        if self._errors:
            raise self._errors[0]

    def stop(self) -> None:
        """End the running trials, which leave no record, and start no more."""
        with self._turn:
            self.stopped = True
            self._turn.notify_all()
        for worker in self._workers:
            worker.stop()

    def _split(self, planned: PlannedCase) -> list[PlannedCase]:
        """A case's trials take turns, as they may share files. Those of `chat` share nothing."""
        if (
            planned.case.serial
            or planned.paths
            or not servable(planned.case.command, self._context.folder, planned.setup.env)
        ):
            return [planned]
        return [replace(planned, trials=(number,)) for number in planned.trials]

    def _work(self, worker: Worker) -> None:
        try:
            self._run_cases(worker)
        except Stopped:
            pass
        except BaseException as error:  # noqa: BLE001 - `run` raises it again, in the caller's thread.
            self._errors.append(error)
            self.stop()
        finally:
            self._trials[worker] = None

    def _run_cases(self, worker: Worker) -> None:
        """A trial that is quick to check is checked and saved while the next one starts."""
        ended: list[tuple[Trial, Ending]] = []

        def settle() -> None:
            while ended:
                trial, ending = ended.pop()
                blobs: Blobs = {}
                self._on_trial(trial.check(ending, blobs), blobs)

        try:
            while planned := self._take():
                context = self._context.for_case(planned)
                for number in planned.trials:
                    trial = self._trials[worker] = Trial(context, planned, number)
                    ended.append((trial, trial.run(worker, settle)))
                    if not trial.quick_to_check:
                        settle()
                self._trials[worker] = None
                if len(self._workers) > 1:  # It may have to wait for its next case.
                    settle()
                with self._turn:
                    self._taken.remove(planned)
                    self._turn.notify_all()
        finally:
            settle()

    def _take(self) -> PlannedCase | None:
        """The next case, once every earlier one that it must not overlap has ended."""
        with self._turn:
            if not self._waiting:
                return None
            planned = self._waiting.popleft()
            rivals = [other for other in self._taken if self._must_not_overlap(planned, other)]
            self._taken.append(planned)
            self._turn.wait_for(lambda: self.stopped or not any(other in self._taken for other in rivals))
            return None if self.stopped else planned

    def _must_not_overlap(self, one: PlannedCase, other: PlannedCase) -> bool:
        def full(planned: PlannedCase) -> list[str]:
            shared = (p for p in planned.paths if os.path.isabs(p) or not planned.setup.workdir)
            return [os.path.realpath(self._context.folder / path) for path in shared]

        if one.case.serial or other.case.serial:
            return True
        if not (one.paths and other.paths):
            return False
        return any(may_be_one_file(mine, theirs) for mine, theirs in product(full(one), full(other)))
