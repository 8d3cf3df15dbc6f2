"""Show a run's progress on stderr: a line for each case as it ends, and a counter on a terminal."""

import threading
from collections import defaultdict

from evals_tui.bundle.records.trial import TrialRecord
from evals_tui.cli.console import counter, note, status
from evals_tui.safe_text import one_line
from evals_tui.scoring.outcomes import case_outcome
from evals_tui.wording import count, duration
from evals_tui.workspace.running import LiveRun

_EVERY_SECONDS = 0.2


class Progress:
    """It follows the run from a thread of its own, so a slow terminal never holds up a trial."""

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
