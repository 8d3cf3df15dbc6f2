"""Verdicts on their way to the bundle: in order, and written again if the bundle loses them."""

import threading
from collections import deque
from collections.abc import Sequence

from evals_tui.bundle.records.verdict import VerdictRecord
from evals_tui.errors import BundleError, EvalsError
from evals_tui.wording import count
from evals_tui.workspace.annotating import NewVerdict, Reviewer, save_verdicts
from evals_tui.workspace.workspace import Workspace


class Saver:
    """`add` never waits. `write` waits for the disk, and may be called from any thread."""

    def __init__(self, workspace: Workspace, reviewer: Reviewer) -> None:
        self.reviewer = reviewer
        self.added = 0
        self.done = 0
        """How many of the saves that were added are finished."""
        self.saved: deque[Sequence[NewVerdict]] = deque()
        """The finished saves, for the triage to take up. One that was refused is empty."""
        self.news: deque[str | EvalsError] = deque()
        """What the reviewer has yet to be told."""
        self._workspace = workspace
        self._waiting: deque[Sequence[NewVerdict]] = deque()
        self._written: list[tuple[NewVerdict, VerdictRecord]] = []
        self._lost: list[NewVerdict] = []
        self._failure: str | None = None
        self._writing = threading.Lock()

    @property
    def unsaved(self) -> list[NewVerdict]:
        """What is not on disk, oldest first."""
        waiting = [verdict for verdicts in self._waiting.copy() for verdict in verdicts]
        return [*self._lost, *waiting]

    @property
    def failure(self) -> str | None:
        return self._failure if self._waiting or self._lost else None

    def add(self, verdicts: Sequence[NewVerdict]) -> None:
        self._waiting.append(verdicts)
        self.added += 1

    def write(self, *, only_lost: bool = False) -> None:
        """Write again what has gone from the bundle, as after `git reset --hard`, and then all that waits.

        A save that fails stays first, so calling this again is the retry.
        """
        with self._writing:
            try:
                self._restore()
                while self._waiting and not only_lost:
                    self.saved.append(self._save(self._waiting[0]))
                    self._waiting.popleft()
                    self.done += 1
                self._failure = self._failure if only_lost else None
            except BundleError as error:
                self._failure = str(error)

    def _save(self, verdicts: Sequence[NewVerdict]) -> Sequence[NewVerdict]:
        try:
            records = save_verdicts(self._workspace, verdicts, self.reviewer, "tui")
        except BundleError:
            raise
        except EvalsError as error:  # Trying again wouldn't help.
            self.news.append(EvalsError(f"Not saved: {error}"))
            return ()
        self._written += zip(verdicts, records, strict=True)
        return verdicts

    def _restore(self) -> None:
        def missing(stored: Sequence[VerdictRecord]) -> list[VerdictRecord]:
            ids = {record.id for record in stored}
            self._lost = [verdict for verdict, record in self._written if record.id not in ids]
            # The very same records, so nothing is doubled if the lost lines come back.
            return [record for _, record in self._written if record.id not in ids]

        if self._written and (restored := self._workspace.add_verdicts(missing)):
            what = count(len(restored), "verdict had", "verdicts had")
            self.news.append(f"{what} gone from the bundle, perhaps through git. All is saved again.")
        self._lost = []
