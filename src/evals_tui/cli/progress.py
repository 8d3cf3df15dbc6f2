"""Long work in a terminal: show its progress on stderr, and let Ctrl-C stop it in good order."""

import signal
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from evals_tui.bundle.records.trial import TrialRecord
from evals_tui.cli.console import counter, note, status
from evals_tui.safe_text import one_line
from evals_tui.scoring.outcomes import case_outcome
from evals_tui.wording import count, duration
from evals_tui.workspace.running import LiveRun

_INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_EVERY_SECONDS = 0.2


@contextmanager
def stopping_on_signals(stop: Callable[[], None], so_far: list[int] | None = None) -> Iterator[list[int]]:
    """Call `stop` on a signal, and add its number to the list that this yields: `so_far`, if given."""
    received = [] if so_far is None else so_far

    def handle(number: int, _frame: object) -> None:
        received.append(number)
        threading.Thread(target=stop).start()  # A handler must not wait for a lock.

    # A signal that the caller ignores, as `nohup` does, stays ignored.
    wanted = [n for n in _INTERRUPTS if n != signal.SIGHUP or signal.getsignal(n) is not signal.SIG_IGN]
    before = {number: signal.signal(number, handle) for number in wanted}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class Progress:
    """A line for each case as it ends, from a thread of its own, so a slow terminal holds up no trial."""

    def __init__(self, live: LiveRun, *, each_case: bool = True) -> None:
        self._each_case = each_case
        self._live = live
        self._shown = 0
        self._trials: dict[str, list[TrialRecord]] = defaultdict(list)
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._follow)

    def __enter__(self) -> None:
        if self._each_case:
            note((f"Run {self._live.run_id}: {count(self._live.schedule.total, 'trial')}", "dim"))
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _follow(self) -> None:
        while not self._done.wait(_EVERY_SECONDS):
            self._show_ended()
            running = self._live.schedule.running
            name = one_line(running[0].planned.stored_name, 30) if running else ""
            counter(f"{self._shown}/{self._live.schedule.total} {name}")
        self._show_ended()

    def _show_ended(self) -> None:
        counter("")
        ended = self._live.ended[self._shown :]
        self._shown += len(ended)
        for trial in ended if self._each_case else ():
            trials = self._trials[trial.case]
            trials.append(trial)
            if len(trials) == self._live.trial_counts[trial.case]:
                outcome = case_outcome(self._trials.pop(trial.case), all_ran=True, variable_missing=False)
                mean = duration(sum(each.duration_ms for each in trials) / len(trials))
                note("  ", status(outcome, 8), one_line(trial.case), (f"  {mean}", "dim"))
