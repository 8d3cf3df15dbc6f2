"""Run several fixtures from the start screen, in a worker."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from textual.message import Message
from textual.widget import Widget

from evals_tui.skills.batch_run import BatchRun, NotScored
from evals_tui.workspace.running import RunOptions


@dataclass
class FixtureEnded(Message):
    path: Path
    error: str | None


class BatchWorker:
    def __init__(self, host: Widget, paths: Sequence[Path], options: RunOptions) -> None:
        self.batch = BatchRun(paths, options)
        self.left = paths
        """The first of them is running."""
        self._host = host
        self._stopped = False
        self._over = threading.Event()
        host.run_worker(self._run, group="run", thread=True)

    def _run(self) -> None:
        try:
            for result in self.batch.run():
                self.left = () if self._stopped else self.left[1:]
                error = result.message if isinstance(result, NotScored) and not self._stopped else None
                self._host.post_message(FixtureEnded(result.path, error))
                if not self.left:
                    break
        finally:
            self._over.set()

    def stop(self, *, wait: bool = False) -> None:
        self._stopped = True
        self.batch.stop()
        if wait:
            self._over.wait(10)
