"""A triage's verdicts on their way to the bundle: in order, and written again if the bundle loses them."""

import threading
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from evals_tui.bundle.records.verdict import VerdictRecord
from evals_tui.errors import BundleError, EvalsError
from evals_tui.workspace.annotating import NewVerdict, Reviewer, save_verdicts
from evals_tui.workspace.workspace import Workspace


class Finished(NamedTuple):
    verdicts: Sequence[NewVerdict]
    refusal: str | None = None
    """Why they were given up, as trying again wouldn't help."""


class _Written(NamedTuple):
    verdict: NewVerdict
    record: VerdictRecord


class Saver:
    """`add` never waits. `write` and `restore` wait for the disk, and may be called from any thread."""

    def __init__(self, workspace: Workspace, reviewer: Reviewer) -> None:
        self.reviewer = reviewer
        self.added = 0
        self.done = 0
        """How many of the saves that were added are finished."""
        self.finished: deque[Finished] = deque()
        """For the triage to take up."""
        self.restored = 0
        """How many records had gone from the bundle, and were written again."""
        self._workspace = workspace
        self._waiting: deque[Sequence[NewVerdict]] = deque()
        self._written: list[_Written] = []
        self._lost: list[_Written] = []
        self._failure: str | None = None
        self._writing = threading.Lock()

    @property
    def unsaved(self) -> list[NewVerdict]:
        """What is not on disk, oldest first."""
        waiting = [verdict for verdicts in self._waiting.copy() for verdict in verdicts]
        return [*(lost.verdict for lost in self._lost), *waiting]

    @property
    def failure(self) -> str | None:
        return self._failure if self._waiting or self._lost else None

    def add(self, verdicts: Sequence[NewVerdict]) -> None:
        self._waiting.append(verdicts)
        self.added += 1

    def write(self) -> None:
        """Write all that waits. A save that fails stays first, so calling this again is the retry."""
        with self._writing:
            try:
                self._restore()
                while self._waiting:
                    self.finished.append(self._save(self._waiting[0]))
                    self._waiting.popleft()
                    self.done += 1
                self._failure = None
            except BundleError as error:
                self._failure = str(error)

    def _save(self, verdicts: Sequence[NewVerdict]) -> Finished:
        try:
            records = save_verdicts(self._workspace, verdicts, self.reviewer, "tui")
        except BundleError:
            raise
        except EvalsError as error:
            return Finished(verdicts, str(error))
        self._written += map(_Written, verdicts, records)
        return Finished(verdicts)

    def restore(self) -> None:
        """Write again what has gone from the bundle since it was saved, as after `git reset --hard`."""
        with self._writing:
            try:
                self._restore()
            except BundleError as error:
                self._failure = str(error)

    def _restore(self) -> None:
        def missing(stored: Sequence[VerdictRecord]) -> list[VerdictRecord]:
            ids = {record.id for record in stored}
            self._lost = [written for written in self._written if written.record.id not in ids]
            # The very same records, so nothing is doubled if the lost lines come back.
            return [lost.record for lost in self._lost]

        if self._written:
            self.restored += len(self._workspace.add_verdicts(missing))
            self._lost = []
