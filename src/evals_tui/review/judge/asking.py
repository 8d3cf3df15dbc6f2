"""Put a run's responses to a judge, several at a time, and store each reply as it comes."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from evals_tui.bundle.records.standing import person
from evals_tui.bundle.records.suggestion import DETECTOR
from evals_tui.errors import EvalsError
from evals_tui.masking import Masker
from evals_tui.report.run_score import RunScore
from evals_tui.review.judge.briefing import brief, read_reply
from evals_tui.review.targets import Target
from evals_tui.run.chat.options import ChatCall
from evals_tui.run.chat.signs import MESSAGE_PREFIX, deadline_in
from evals_tui.run.checks import describe_exit
from evals_tui.run.supervisor import Command, Ending, Stopped
from evals_tui.run.worker import Worker
from evals_tui.safe_text import storable
from evals_tui.workspace.suggestions import NewSuggestion, SuggestionWriter, suggestions_for
from evals_tui.workspace.workspace import Workspace

_LONGEST_REPLY = 1 << 20
_GIVE_UP_AFTER = 5
"""After this many failures in a row, the fault is the command's and not a response's."""


@dataclass(frozen=True)
class Judge:
    name: str
    command: Sequence[str]
    template: str
    timeout_seconds: float


@dataclass
class Tally:
    suggested: int = 0
    unreadable: list[str] = field(default_factory=list)
    """The replies that have no verdict."""
    failures: list[str] = field(default_factory=list)
    """Why the command gave no reply."""

    @property
    def asked(self) -> int:
        return self.suggested + len(self.unreadable) + len(self.failures)


class JudgeRun:
    """One judge's pass over a run. `run` blocks until it is done, and `stop` is for another thread."""

    def __init__(
        self, workspace: Workspace, score: RunScore, judge: Judge, *, jobs: int, limit: int | None
    ) -> None:
        if person(judge.name) == DETECTOR:
            raise EvalsError(f'"{DETECTOR}" is the name of the built-in detector; choose another --name')
        self._workspace, self._judge = workspace, judge
        unanswered = _unanswered(workspace, score, judge.name)
        self.unanswered = len(unanswered)
        self._waiting = deque(unanswered[:limit])
        self.total = len(self._waiting)
        self.tally = Tally()
        self._workers = [Worker() for _ in range(min(jobs, self.total))]
        self._writer = SuggestionWriter(workspace)
        self._masker = Masker()
        self._failed_in_a_row = 0
        self._lock = threading.Lock()

    def run(self, after_each: Callable[[], None]) -> None:
        with ThreadPoolExecutor(max(len(self._workers), 1)) as pool:
            for work in [pool.submit(self._work, worker, after_each) for worker in self._workers]:
                work.result()

    def stop(self) -> None:
        for worker in self._workers:
            worker.stop()

    def _work(self, worker: Worker, after_each: Callable[[], None]) -> None:
        try:
            with worker:
                while question := self._take():
                    ending, stdout, stderr = self._ask(question, worker)
                    with self._lock:
                        self._settle(question, ending, stdout, stderr)
                        after_each()
        except Stopped:
            pass
        except BaseException:
            self.stop()
            raise

    def _take(self) -> Target | None:
        with self._lock:
            return self._waiting.popleft() if self._waiting else None

    def _ask(self, question: Target, worker: Worker) -> tuple[Ending, str, str]:
        judge, (case, response) = self._judge, question
        prompt = storable(brief(judge.template, self._workspace, case, response.trials[0])).encode()
        stdout, stderr = bytearray(), bytearray()

        def into(kept: bytearray) -> Callable[[bytes], None]:
            return lambda data: kept.extend(data[: _LONGEST_REPLY - len(kept)])

        limit = judge.timeout_seconds
        variables = deadline_in(limit) if ChatCall.within(judge.command) else {}
        ending = worker.run(
            Command(judge.command, Path.cwd(), limit, into(stdout), into(stderr), variables, stdin=prompt)
        )
        return ending, stdout.decode(errors="replace"), stderr.decode(errors="replace")

    def _settle(self, question: Target, ending: Ending, stdout: str, stderr: str) -> None:
        if ending.fault:
            raise EvalsError(f"the judge's command: {ending.fault}")
        if ending.exit_code != 0:
            self.tally.failures.append(self._masker.text(self._why_it_failed(ending, stderr)))
            self._failed_in_a_row += 1
            if self._failed_in_a_row >= _GIVE_UP_AFTER:
                self._waiting.clear()
            return
        self._failed_in_a_row = 0
        verdict, reason = read_reply(stdout)
        case, response = question
        suggestion = NewSuggestion(self._judge.name, case.run_id, case.name, response.id, verdict, reason)
        self._writer.add([suggestion])
        if verdict:
            self.tally.suggested += 1
        else:
            self.tally.unreadable.append(self._masker.text(reason)[:500])

    def _why_it_failed(self, ending: Ending, stderr: str) -> str:
        if ending.exit_code is None:
            return f"it timed out after {self._judge.timeout_seconds:g} s"
        last_words = stderr.strip().rpartition("\n")[2].removeprefix(MESSAGE_PREFIX)
        return f"it ended with {describe_exit(ending.exit_code)}" + (f": {last_words}" if last_words else "")


def _unanswered(workspace: Workspace, score: RunScore, judge: str) -> list[Target]:
    """What the judge has no verdict on. Unreadable replies come last, so that `--limit` makes progress."""
    suggestions = suggestions_for(workspace, score)
    new: dict[str, Target] = {}
    again: dict[str, Target] = {}
    for case in score.cases:
        for response in case.responses:
            last = suggestions.last_reply(judge, response.id)
            if not (last and last.verdict):
                (again if last else new).setdefault(response.id, Target(case, response))
    return [*new.values(), *again.values()]
