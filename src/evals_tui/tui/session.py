"""One open fixture: its run in progress, its reviewer's saves, and the snapshot that follows its bundle.

Workers do everything that waits. They post what happened, and never touch a widget.
"""

import math
import threading
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual.message import Message
from textual.widget import Widget

from evals_tui.errors import EvalsError
from evals_tui.review.snapshot import Snapshot, take_snapshot
from evals_tui.review.stages import Stage
from evals_tui.review.targets import ResponseKey, by_key
from evals_tui.review.triage import Triage
from evals_tui.run.live_trial import Trial
from evals_tui.scoring.queue import QueueEntry
from evals_tui.tui.background import in_background
from evals_tui.tui.keys import KeyGuard
from evals_tui.tui.launch import Opened
from evals_tui.workspace.freshness import find_fixture
from evals_tui.workspace.reports import Freshness, check_freshness, contradictions
from evals_tui.workspace.running import LiveRun
from evals_tui.workspace.suggestions import suggestions_version

if TYPE_CHECKING:
    from evals_tui.review.likely import Learner

_POLL_SECONDS = 1.0
_STALE_SECONDS = 60.0
_WARM_UP_AT = 3
_SOURCE_REST_FACTOR = 50
_REST_FACTOR = 20
"""Scoring rests this many times as long as it works, which leaves the time to keys."""
_FLURRY_SECONDS = 0.3
_FLURRY_FACTOR = 4
"""While keys come that close together, it rests this many times longer still."""


@dataclass
class Scored(Message):
    snapshot: Snapshot | None
    """None if nothing had changed."""
    seconds: float
    error: str | None = None


@dataclass
class RunEnded(Message):
    error: str | None


@dataclass
class SourceChecked(Message):
    run_id: str
    freshness: Freshness
    seconds: float


@dataclass
class Learned(Message):
    run_id: str
    likely: dict[ResponseKey, QueueEntry]
    seconds: float


class Written(Message):
    """Verdicts or drafts were written, or could not be."""


class Session:
    def __init__(self, host: Widget, opened: Opened) -> None:
        self.workspace = opened.workspace
        self.triage = Triage(opened.workspace, opened.reviewer, opened.snapshot, self.write_soon)
        self.run_id = opened.snapshot.score.run.id
        """The run to show."""
        self.live: LiveRun | None = None
        self.live_since = 0.0
        self.freshness: Freshness | None = None
        self.trouble: str | None = None
        """Why the bundle can't be read just now."""
        self.run_error: str | None = None
        self.closed = False
        self._host = host
        self._blind_review = opened.blind_review
        self._run_over = threading.Event()
        self._scoring = False
        self._wanted = False
        self._resting_since = self._rest = 0.0
        self._polled_at = self._scored_at = time.monotonic()
        self._source_due = 0.0
        self._trials_seen = 0
        self._revision: object = None
        self._saves_seen = self._restored_seen = 0
        self._learner: Learner | None = None
        self._learned_from: Snapshot | None = None
        self._learning_due = 0.0

    @property
    def snapshot(self) -> Snapshot:
        return self.triage.snapshot

    @property
    def fixture_path(self) -> Path | None:
        return find_fixture(self.workspace, self.snapshot.score.run)

    def running_trial(self, case: str) -> Trial | None:
        trials = self.live.schedule.running if self.live and self.live.run_id == self.run_id else ()
        return next((trial for trial in trials if trial.planned.stored_name == case), None)

    def show_run(self, run_id: str) -> None:
        self.run_id, self.freshness, self._rest = run_id, None, 0.0
        self.rescore()

    def follow(self, live: LiveRun) -> None:
        self.live, self.live_since, self._trials_seen = live, time.monotonic(), 0
        self.run_error = None
        self._run_over.clear()
        self._host.run_worker(partial(self._execute, live), group="run", thread=True)
        self.show_run(live.run_id)

    def _execute(self, live: LiveRun) -> None:
        try:
            live.execute()
            self._host.post_message(RunEnded(None))
        except EvalsError as error:
            self._host.post_message(RunEnded(str(error)))
        finally:
            self._run_over.set()

    def run_ended(self, message: RunEnded) -> None:
        self._rest = 0.0
        self.live, self.run_error = None, message.error and f"The run stopped: {message.error}"
        self.rescore()

    def write_soon(self) -> None:
        """Also the way to try a failed save again."""

        def write() -> None:
            self.triage.saver.write()
            self._host.post_message(Written())

        self._host.run_worker(write, group="save", thread=True)

    def _write_drafts(self) -> None:
        drafts = self.triage.drafts
        failure = drafts.failure
        drafts.write()
        if drafts.failure != failure:
            self._host.post_message(Written())

    def require_saved(self) -> None:
        """For a worker that needs every verdict given so far to be in the bundle."""
        self.triage.saver.write()
        self._host.post_message(Written())
        if failure := self.triage.saver.failure:
            raise EvalsError(f"A verdict is not saved yet: {failure}")

    def follow_saves(self) -> None:
        if self._saves_seen != (done := self.triage.saver.done):
            self._saves_seen = done
            self.rescore()

    def newly_restored(self) -> int:
        before, self._restored_seen = self._restored_seen, self.triage.saver.restored
        return self._restored_seen - before

    def tick(self) -> None:
        if self.triage.drafts.due:
            self._host.run_worker(self._write_drafts, group="save", thread=True)
        self.follow_stage()
        now = time.monotonic()
        if now >= self._source_due and not self.live:
            self.check_source()
        landed = self.live is not None and len(self.live.ended) != self._trials_seen
        if self._is_rested and (landed or self._wanted or now - self._polled_at > _POLL_SECONDS):
            self._start_scoring()

    def end_blind_review(self) -> None:
        self._blind_review.ended, self._rest = True, 0.0
        self.rescore()

    def follow_stage(self) -> None:
        """Have workers find what the triage's stage offers, where that is missing or out of date."""
        stages = self.triage.stages
        if stages.population != self.snapshot.sample.population:
            self._rest = 0.0
            self.rescore()
        elif self._learning_due < math.inf and self._should_learn():
            self._learned_from, self._learning_due = self.snapshot, math.inf
            work = partial(self._learn, self.snapshot)
            in_background(self._host, work, self._host.post_message, latest_of="learn")

    def _should_learn(self) -> bool:
        stages = self.triage.stages
        if stages.stage is Stage.LIKELY:
            stale = self._learned_from is not self.snapshot and time.monotonic() >= self._learning_due
            return stale or stages.is_preparing
        # The first round is the slow one, so it is done while the last of the queue is being read.
        nearly_there = self.triage.saver.added > 0 and len(stages.offered) <= _WARM_UP_AT
        return nearly_there and not self._learned_from and stages.following is Stage.LIKELY

    def _learn(self, snapshot: Snapshot) -> Learned:
        from evals_tui.review.likely import Learner  # It brings in NumPy and SciPy.

        started = time.thread_time()
        self._learner = self._learner or Learner()
        likely = by_key(self._learner.likely(snapshot.score, snapshot.visible.workspace.judged_responses()))
        return Learned(snapshot.score.run.id, likely, time.thread_time() - started)

    def learned(self, message: Learned) -> None:
        self._learning_due = time.monotonic() + min(message.seconds * _REST_FACTOR, 2 * _POLL_SECONDS)
        if message.run_id == self.snapshot.score.run.id and self.triage.stages.stage is Stage.LIKELY:
            self.triage.stages.learned(message.likely)

    def rescore(self) -> None:
        """At once, unless scoring is under way or resting; then at a later tick."""
        self._wanted = True
        if self._is_rested:
            self._start_scoring()

    @property
    def _is_rested(self) -> bool:
        now = time.monotonic()
        flurry = now - KeyGuard.of(self._host).pressed_at < _FLURRY_SECONDS
        return now >= self._resting_since + self._rest * (_FLURRY_FACTOR if flurry else 1)

    def _start_scoring(self) -> None:
        if self._scoring:
            return
        now = time.monotonic()
        poll = now - self._polled_at > _POLL_SECONDS
        force = self._wanted or now - self._scored_at > _STALE_SECONDS  # An exemption may have expired.
        self._polled_at = now if poll else self._polled_at
        self._trials_seen = len(self.live.ended) if self.live else 0
        self._scoring, self._wanted = True, False
        work = partial(self._score, self.run_id, self.triage.saver.done, poll=poll, force=force)
        self._host.run_worker(work, group="score", thread=True)

    def _score(self, run_id: str, saves: int, *, poll: bool, force: bool) -> None:
        started, workspace, snapshot = time.thread_time(), self.workspace, None
        try:
            if poll:
                workspace.refresh()
                self.triage.saver.restore()
            revision = workspace.revision, suggestions_version(workspace)
            if not workspace.bundle.exists:
                raise workspace.bundle.gone()
            if all(run.id != run_id for run in workspace.runs):  # It was pruned.
                run_id = workspace.find_run().id
            if force or revision != self._revision:
                reviewer, running = self.triage.reviewer.name, bool(self.live)
                snapshot = take_snapshot(
                    self._blind_review,
                    run_id,
                    reviewer,
                    saves,
                    running=running,
                    before=self.snapshot,
                    population=self.triage.stages.population,
                )
            self._revision = revision
            self._host.post_message(Scored(snapshot, time.thread_time() - started))
        except EvalsError as error:
            self._revision = None
            self._host.post_message(Scored(None, 0, str(error)))

    def scored(self, message: Scored) -> None:
        self._scoring, self.trouble = False, message.error
        self._resting_since, self._rest = time.monotonic(), min(message.seconds * _REST_FACTOR, _POLL_SECONDS)
        if message.snapshot:
            self.triage.catch_up(message.snapshot)
            self._scored_at = time.monotonic()
            if all(run.id != self.run_id for run in self.snapshot.runs) and not self.live:
                self.run_id = self.snapshot.score.run.id

    def check_source(self) -> None:
        workspace, score = self.snapshot.visible.workspace, self.snapshot.score
        self._source_due = math.inf

        def check() -> None:
            started = time.monotonic()
            freshness = check_freshness(workspace, score)
            if not freshness.warning:  # `report` would fail on this, so READY must not stand alone.
                against = (each.sentence for each in contradictions(workspace, score) if each.decisive)
                freshness = replace(freshness, warning=next(against, None))
            self._host.post_message(SourceChecked(score.run.id, freshness, time.monotonic() - started))

        self._host.run_worker(check, group="source", thread=True)

    def source_checked(self, message: SourceChecked) -> None:
        """It is checked again and again, and the less often the larger the repository."""
        self._source_due = time.monotonic() + max(message.seconds * _SOURCE_REST_FACTOR, 2 * _POLL_SECONDS)
        if message.run_id == self.run_id:
            self.freshness = message.freshness

    def close(self) -> None:
        """End the processes, keep what finished, and write what is waiting to be written."""
        self.closed = True
        if self.live:
            self.live.schedule.stop()
            self._run_over.wait(10)
        self.triage.save_now()
