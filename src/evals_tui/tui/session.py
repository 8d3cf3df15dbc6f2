"""One open bundle: the run that is shown, the run in progress, and the chores that keep both up to date."""

import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual.widget import Widget

from evals_tui.errors import EvalsError
from evals_tui.review.snapshot import Snapshot
from evals_tui.review.stages import Likely, Offered
from evals_tui.review.targets import by_key
from evals_tui.review.triage import Triage
from evals_tui.run.live_trial import Trial
from evals_tui.tui.background import STOP_SECONDS, Chore, in_background, tell
from evals_tui.tui.keys import KeyGuard
from evals_tui.tui.launch import Opened
from evals_tui.tui.questions import tell_of_questions
from evals_tui.workspace.freshness import Freshness, find_fixture
from evals_tui.workspace.reports import ReportedRun
from evals_tui.workspace.running import LiveRun
from evals_tui.workspace.suggestions import suggestions_version

if TYPE_CHECKING:
    from evals_tui.review.likely import Learner

_POLL_SECONDS = 1.0
_FLURRY_SECONDS = 0.3
_FLURRY_RESTS = 4
"""While keys come that close together, scoring rests this many times as long."""
_WARM_UP_AT = 3


class Session:
    def __init__(self, host: Widget, opened: Opened, changed: Callable[[bool], None]) -> None:
        """`changed` is called whenever there may be something to redraw, and is told whether rows changed."""
        self.host, self.changed = host, changed
        self.workspace, self.blind_review = opened.workspace, opened.blind_review
        self.triage = Triage(opened.workspace, opened.reviewer, opened.snapshot, self.save_soon)
        self.run_id = opened.snapshot.score.run.id
        """The run to show. The snapshot follows a moment later."""
        self.live: LiveRun | None = None
        self.live_since = 0.0
        self.freshness: Freshness | None = None
        self.trouble: str | None = None
        """Why the bundle can't be read just now."""
        self.run_error: str | None = None
        self._run_ended = threading.Event()
        self._scoring, self._learning = _Scoring(self), _Learning(self)
        self._source_check = Chore(host, lambda took: max(50 * took, 2), "source", time.monotonic)

    @property
    def snapshot(self) -> Snapshot:
        return self.triage.snapshot

    @property
    def fixture_path(self) -> Path | None:
        return find_fixture(self.workspace, self.snapshot.score.run)

    def fixture_to_use(self) -> Path | None:
        """The fixture's path, for a key that needs it. If there is none, it says why."""
        if not (path := self.fixture_path):
            imported = self.snapshot.score.run.imported
            why = "Imported responses have no fixture." if imported else "The fixture isn't on this machine."
            tell(self.host, why)
        return path

    def running_trial(self, case: str) -> Trial | None:
        trials = self.live.schedule.running if self.live and self.live.run_id == self.run_id else ()
        return next((trial for trial in trials if trial.planned.stored_name == case), None)

    def catch_up(self) -> None:
        """Start whichever chores are due. Call it often, and whenever something else is to be shown."""
        drafts, failure = self.triage.drafts, self.triage.drafts.failure

        def written(_: None) -> None:
            if drafts.failure != failure:
                self.changed(False)

        if drafts.due:
            in_background(self.host, drafts.write, written)
        if self._source_check.is_due() and not self.live:
            self.check_source()
        self._scoring.catch_up()
        self._learning.catch_up()

    def show_run(self, run_id: str) -> None:
        self.run_id, self.freshness = run_id, None
        self.catch_up()

    def end_blind_review(self) -> None:
        self.blind_review.ended = True
        self.catch_up()

    def execute(self, live: LiveRun) -> None:
        """Run its trials, and show them as they land."""

        def ended(error: EvalsError | None) -> None:
            self.live, self.run_error = None, f"The run stopped: {error}" if error else None
            self.catch_up()

        self.live, self.live_since, self.run_error = live, time.monotonic(), None
        self._run_ended = in_background(self.host, live.execute, lambda _: ended(None), failed=ended)
        self.show_run(live.run_id)

    def save_soon(self) -> None:
        """Write the verdicts that wait. This is also how a failed save is tried again."""
        in_background(self.host, self.triage.saver.write, lambda _: self.take_up_saves())

    def require_saved(self) -> None:
        """For a background job that needs every verdict given so far to be in the bundle."""
        self.triage.saver.write()
        if failure := self.triage.saver.failure:
            raise EvalsError(f"A verdict is not saved yet: {failure}")

    def take_up_saves(self, *, new_rows: bool = False) -> None:
        self.triage.take_up_saves()
        while self.triage.saver.news:
            tell(self.host, self.triage.saver.news.popleft())
        self._scoring.catch_up()
        self.changed(new_rows)

    def check_source(self) -> None:
        """Find out whether the run that is shown is still that of the files as they are."""
        workspace, score = self.snapshot.visible.workspace, self.snapshot.score

        def check() -> Freshness:
            run = ReportedRun(workspace, score)
            # `report` would fail on a contradiction too, so READY must not stand alone.
            against = (each.sentence for each in run.contradictions if each.decisive)
            return Freshness(run.freshness.warning or next(against, None))

        def checked(freshness: Freshness | EvalsError) -> None:
            if score.run.id == self.run_id and isinstance(freshness, Freshness):
                self.freshness = freshness
                self.changed(False)

        self._source_check.start(check, checked)

    def close(self) -> None:
        """End the processes, keep what finished, and write what is waiting to be written."""
        if self.live:
            self.live.schedule.stop()
            self._run_ended.wait(STOP_SECONDS)
        self.triage.save_now()


class _Scoring:
    """Takes a new snapshot when the records have changed, or the reviewer is to see something else."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._chore = Chore(session.host, lambda took: min(20 * took, _POLL_SECONDS))
        self._subject, self._progress = self._subject_now(), (0, 0)
        self._polled_at = time.monotonic()
        self._snapshot_of: object = None

    def _subject_now(self) -> object:
        """What a snapshot is of. When this changes the reviewer is waiting, so scoring doesn't rest."""
        session = self._session
        return session.run_id, bool(session.live), session.triage.stage.population, session.blind_review.ended

    def catch_up(self) -> None:
        session, subject, now = self._session, self._subject_now(), time.monotonic()
        saves, trials = session.triage.saver.done, len(session.live.ended) if session.live else 0
        poll = now - self._polled_at > _POLL_SECONDS
        rests = _FLURRY_RESTS if now - KeyGuard.of(session.host).pressed_at < _FLURRY_SECONDS else 1
        due = (poll or (saves, trials) != self._progress) and self._chore.is_due(rests)
        if due or (subject != self._subject and not self._chore.busy):
            self._subject, self._progress = subject, (saves, trials)
            self._polled_at = now if poll else self._polled_at
            self._chore.start(partial(self._score, session.run_id, saves, poll=poll), self._scored)

    def _score(self, run_id: str, saves: int, *, poll: bool) -> Snapshot | None:
        """None if nothing has changed. `poll` also looks for what other processes wrote."""
        session, workspace, triage = self._session, self._session.workspace, self._session.triage
        if poll:
            workspace.refresh()
            triage.saver.write(only_lost=True)
        before, minute = self._snapshot_of, time.monotonic() // 60  # Time alone can end an exemption.
        self._snapshot_of = workspace.revision, suggestions_version(workspace), self._subject, saves, minute
        if not workspace.bundle.exists:
            raise workspace.bundle.gone()
        if all(run.id != run_id for run in workspace.runs):  # It was pruned.
            run_id = workspace.find_run().id
        if self._snapshot_of == before:
            return None
        name, live, population = triage.reviewer.name, bool(session.live), triage.stage.population
        visible = session.blind_review.visible(run_id, name)
        last = triage.snapshot
        return Snapshot(visible, run_id, name, saves, running=live, before=last, population=population)

    def _scored(self, result: Snapshot | EvalsError | None) -> None:
        session = self._session
        session.trouble = None
        if isinstance(result, EvalsError):
            session.trouble, self._snapshot_of = str(result), None
        elif result:
            tell_of_questions(session.host, session.snapshot, result)
            session.triage.catch_up(result)
            if all(run.id != session.run_id for run in result.runs) and not session.live:
                session.run_id = result.score.run.id
        session.take_up_saves(new_rows=isinstance(result, Snapshot))


class _Learning:
    """Ranks the unread responses again after each verdict, while the reviewer is among the likely ones."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._chore = Chore(session.host, lambda took: min(20 * took, 2), "learn")
        self._learner: Learner | None = None
        self._learned_from: Snapshot | None = None

    def catch_up(self) -> None:
        triage, snapshot = self._session.triage, self._session.snapshot
        stage = triage.stage
        if isinstance(stage, Likely):
            due = stage.is_preparing or (self._learned_from is not snapshot and self._chore.is_due())
        else:  # The first round is the slow one, so it is done while the last of the queue is being read.
            nearly_there = triage.saver.added > 0 and len(stage.offered) <= _WARM_UP_AT
            due = nearly_there and not self._learned_from and stage.following is Likely
        if due and not self._chore.busy:
            self._learned_from = snapshot
            self._chore.start(partial(self._learn, snapshot), partial(self._learned, snapshot.score.run.id))

    def _learn(self, snapshot: Snapshot) -> Offered:
        from evals_tui.review.likely import Learner  # It brings in NumPy and SciPy.

        self._learner = self._learner or Learner()
        return by_key(self._learner.likely(snapshot.score, snapshot.visible.workspace.judged_responses()))

    def _learned(self, run_id: str, likely: Offered | EvalsError) -> None:
        session, stage = self._session, self._session.triage.stage
        if isinstance(likely, EvalsError):
            tell(session.host, likely)
            likely = {}
        if run_id == session.snapshot.score.run.id and isinstance(stage, Likely):
            stage.learned(likely)
            session.changed(True)
