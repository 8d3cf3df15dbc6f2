"""The three stages of a triage: the queue, the responses most like the rejected ones, and spot checks."""

from collections.abc import Mapping
from enum import Enum
from itertools import takewhile

from evals_tui.bundle.records.verdict import Stance
from evals_tui.review.sampling import Population
from evals_tui.review.snapshot import Snapshot
from evals_tui.review.targets import ResponseKey
from evals_tui.scoring.queue import QueueEntry
from evals_tui.wording import count

IN_A_ROW = 20
"""After so many likely ones are accepted, the learner has little left to find."""


class Stage(Enum):
    QUEUE = "Queue"
    LIKELY = "Likely ones"
    SPOT_CHECKS = "Spot checks"


class Stages:
    """Which stage the reviewer is in, what it offers, and how far along it is."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.stage = Stage.QUEUE
        self.population: Population | None = None
        """Of the spot checks, in that stage."""
        self.offered: Mapping[ResponseKey, QueueEntry] = snapshot.queue
        self._snapshot = snapshot
        self._waiting = snapshot.queue
        self._likely: dict[ResponseKey, QueueEntry] | None = None
        self._stances: dict[ResponseKey, Stance] = {}
        """What the reviewer has said in this triage."""
        self._read_as_likely: list[ResponseKey] = []

    def enter(self, stage: Stage, population: Population | None = None) -> None:
        self.stage, self._likely, self._read_as_likely = stage, None, []
        self.population = (population or Population()) if stage is Stage.SPOT_CHECKS else None
        self._offer()

    def note(self, key: ResponseKey, stance: Stance | None) -> None:
        """None is for a verdict that was taken back."""
        if stance is None:
            self._stances.pop(key, None)
            return
        self._stances[key] = stance
        if self._likely and key in self._likely and key not in self._read_as_likely:
            self._read_as_likely.append(key)

    def catch_up(self, snapshot: Snapshot, waiting: Mapping[ResponseKey, QueueEntry]) -> None:
        another_run = snapshot.score.run.id != self._snapshot.score.run.id
        self._snapshot, self._waiting = snapshot, waiting
        if another_run:
            self._stances = {}
        if another_run or (self.stage is Stage.LIKELY and waiting):
            self.enter(Stage.QUEUE)
        self._offer()

    def learned(self, likely: dict[ResponseKey, QueueEntry]) -> None:
        self._likely = likely
        self._offer()

    def _offer(self) -> None:
        if self.stage is Stage.QUEUE:
            self.offered = self._waiting
            return
        if self.stage is Stage.LIKELY:
            offered = dict(self._likely or {}) if self.in_a_row < IN_A_ROW else {}
        else:
            offered = {} if self.is_preparing else dict(self._snapshot.sample.next_checks)
        for key in self._stances:  # Either list may be from before the last verdicts.
            offered.pop(key, None)
        self.offered = offered

    @property
    def is_preparing(self) -> bool:
        """Whether a worker has yet to say what this stage offers."""
        if self.stage is Stage.LIKELY:
            return self._likely is None
        return self.stage is Stage.SPOT_CHECKS and self._snapshot.sample.population != self.population

    @property
    def in_a_row(self) -> int:
        said = [self._stances[key] for key in reversed(self._read_as_likely) if key in self._stances]
        return len(list(takewhile(Stance.ACCEPTS.__eq__, said)))

    @property
    def following(self) -> Stage | None:
        """Where `n` goes once this stage offers nothing."""
        snapshot, sample = self._snapshot, self._snapshot.sample
        if self.stage is Stage.SPOT_CHECKS:
            return Stage.QUEUE if self._waiting or sample.population != Population() else None
        can_learn = snapshot.unread > 0 and bool(sample.estimates or snapshot.score.remediation)
        if self.stage is Stage.QUEUE and can_learn and not snapshot.running:
            return Stage.LIKELY
        if sample.has_unread and not sample.obstacle:
            return Stage.SPOT_CHECKS
        return Stage.LIKELY if self.in_a_row >= IN_A_ROW else None

    def progress(self) -> list[str]:
        """How far the stage has come, in sentences. The first matters most."""
        if self.is_preparing:
            return ["Choosing them…"]
        if self.stage is Stage.SPOT_CHECKS:
            return self._spot_check_progress()
        sample, in_a_row = self._snapshot.sample, self.in_a_row
        if self.offered:
            said = f"{in_a_row} of {IN_A_ROW} accepted in a row."
            first = f"{len(self.offered):,} left." if self.stage is Stage.QUEUE else said
            can_check = sample.has_unread and not sample.obstacle
            return [first, *(["S goes straight to spot checks."] if can_check else [])]
        if self._snapshot.running:
            return ["Empty for now."]
        done = f"{IN_A_ROW} accepted in a row." if in_a_row >= IN_A_ROW else "Done."
        if following := self.following:
            return [f"{done} n goes on to {'more' if following is self.stage else following.value.lower()}."]
        unread = self._snapshot.unread
        return [
            done,
            f"Nobody has read {count(unread, 'response')}." if unread else "Every response is read.",
        ]

    def _spot_check_progress(self) -> list[str]:
        sample = self._snapshot.sample
        if sample.obstacle:
            return [sample.obstacle]
        if not sample.has_unread:
            return ["Done: every response that counts is read."]
        if lacking := sample.lack_reviewers:
            return [f"{count(lacking, 'accepted trial needs', 'accepted trials need')} another reviewer."]
        if not (unread := sample.unread_wrong):
            rates = "each rate" if len(sample.estimates) > 1 else "the rate"
            return [f"Up to {sample.checks_to_go} more give {rates} an interval."]
        remain = f"Wrong and still unread: about {unread.about:,}, at most {unread.at_most:,}."
        if sample.is_enough:
            queue = [f"The queue still has {len(self._waiting):,}."] if self._waiting else []
            return ["Fair to stop.", remain, *queue]
        return ["Go on until each interval is under 10 points wide.", remain]
