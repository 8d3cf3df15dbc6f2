"""Do something slow in a thread, and take up its result on the thread that draws."""

import asyncio
import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from textual.dom import DOMNode
from textual.worker import WorkType

from evals_tui.errors import EvalsError, cause_of
from evals_tui.safe_text import visible

T = TypeVar("T")
STOP_SECONDS = 10
"""How long leaving waits for a stopped run to end its processes."""


def tell(node: DOMNode, message: str | EvalsError) -> None:
    """Show a toast, which may hold outside text. An error is red, and stays longer."""
    text, error = visible(str(message)), isinstance(message, EvalsError)
    node.app.notify(
        text, severity="error" if error else "information", timeout=12 if error else 6, markup=False
    )


@contextmanager
def telling_errors(node: DOMNode) -> Iterator[None]:
    try:
        yield
    except EvalsError as error:
        tell(node, error)


def in_background(
    node: DOMNode,
    work: Callable[[], T],
    then: Callable[[T], object],
    *,
    failed: Callable[[EvalsError], object] | None = None,
    latest_of: str | None = None,
) -> threading.Event:
    """Run `work`, which must touch no widget, and give its result to `then`. The event is set when it ends.

    An error is shown, or given to `failed`. Of the jobs that share `latest_of`, only the last counts. Such a
    job must only read: quitting doesn't wait for it, as it does for the others.
    """
    ended = threading.Event()

    def run() -> T:
        try:
            return work()
        except OSError as error:
            raise EvalsError(f"{error.filename}: {cause_of(error)}") from error
        finally:
            ended.set()

    async def job() -> None:
        try:
            node.call_later(then, await (_in_daemon_thread(run) if latest_of else asyncio.to_thread(run)))
        except EvalsError as error:
            node.call_later(failed or partial(tell, node), error)

    # Not called here: a job that is replaced before it starts would leave a coroutine unawaited.
    work_to_start: WorkType[None] = job
    node.run_worker(work_to_start, group=latest_of or "background", exclusive=latest_of is not None)
    return ended


def _in_daemon_thread(work: Callable[[], T]) -> "asyncio.Future[T]":
    """Python waits at exit for the threads of an executor, but not for a daemon."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:  # noqa: BLE001 - It is raised again in whoever awaits it.
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(future)


@dataclass
class Chore:
    """Work that is done over and over in the background, with rests that leave the time to keys."""

    node: DOMNode
    rest_after: Callable[[float], float]
    """The seconds to rest, for the seconds that the work took by `clock`."""
    latest_of: str | None = None
    clock: Callable[[], float] = time.thread_time
    busy: bool = False
    _ended_at: float = -math.inf
    _rest: float = 1.0

    def is_due(self, rests: int = 1) -> bool:
        return not self.busy and time.monotonic() >= self._ended_at + self._rest * rests

    def start(self, work: Callable[[], T], then: Callable[[T | EvalsError], object]) -> None:
        def timed() -> T:
            started, result = self.clock(), work()
            self._rest = self.rest_after(self.clock() - started)
            return result

        def ended(result: T | EvalsError) -> None:
            self.busy, self._ended_at = False, time.monotonic()
            then(result)

        self.busy = True
        in_background(self.node, timed, ended, failed=ended, latest_of=self.latest_of)
