"""The stages of a review. A new one is a subclass of `Stage`, which `Triage.enter` starts."""

from collections.abc import Mapping
from itertools import takewhile
from typing import TYPE_CHECKING

from evals_tui.bundle.records.verdict import Stance
from evals_tui.review.sampling import Population
from evals_tui.review.snapshot import Snapshot
from evals_tui.review.targets import ResponseKey
from evals_tui.scoring.measures import WRONG
from evals_tui.scoring.queue import QueueEntry
from evals_tui.wording import count

if TYPE_CHECKING:
    from evals_tui.review.triage import Triage

IN_A_ROW = 20
"""After so many likely ones are accepted, the learner has little left to find."""

Offered = Mapping[ResponseKey, QueueEntry]


class Stage:
    name: str
    population: Population | None = None
    """The cases that it samples. In a sample the machine's opinion is hidden, and nothing can be skipped."""

    def __init__(self, triage: "Triage") -> None:
        self._triage = triage
        self.offered: Offered = {}

    def catch_up(self) -> None:
        """Work out `offered` again, after a verdict or a new snapshot."""
        offered = {} if self.is_preparing else dict(self._candidates())
        for key in self._triage.stances:  # The candidates may be from before the last verdicts.
            offered.pop(key, None)
        self.offered = offered

    def _candidates(self) -> Offered:
        raise NotImplementedError

    @property
    def is_preparing(self) -> bool:
        """Whether a background job has yet to say what it offers."""
        return False

    @property
    def following(self) -> "type[Stage] | None":
        """Where `n` goes once this stage offers nothing."""
        sample = self._triage.snapshot.sample
        return SpotChecks if sample.has_unread and not sample.obstacle else None

    def progress(self) -> list[str]:
        """How far it has come, in sentences. The first matters most."""
        raise NotImplementedError

    def _progress(self, going: str, done: str = "Done.") -> list[str]:
        """One sentence for while it offers something and one for afterwards, each with what comes next."""
        snapshot = self._triage.snapshot
        if self.offered:
            can_check = SpotChecks in stages_in_use(snapshot, self)
            return [going, *(["S goes straight to spot checks."] if can_check else [])]
        if snapshot.running:
            return ["Empty for now."]
        if following := self.following:
            return [f"{done} n goes on to {'more' if following is type(self) else following.name.lower()}."]
        unread = f"Nobody has read {count(snapshot.unread, 'response')}."
        return [done, unread if snapshot.unread else "Every response is read."]


class Queue(Stage):
    """The responses that need a person."""

    name = "Queue"

    def catch_up(self) -> None:
        self.offered = self._triage.waiting

    @property
    def following(self) -> type[Stage] | None:
        snapshot = self._triage.snapshot
        about_refusals = snapshot.sample.estimates.keys() - {WRONG}
        can_learn = snapshot.unread > 0 and bool(about_refusals or snapshot.score.remediation)
        return Likely if can_learn and not snapshot.running else super().following

    def progress(self) -> list[str]:
        return self._progress(f"{len(self.offered):,} left.")


class Likely(Stage):
    """The unread responses, those most like the rejected ones first."""

    name = "Likely ones"
    _ranking: Offered | None = None
    _ever_ranked: frozenset[ResponseKey] = frozenset()

    def learned(self, ranking: Offered) -> None:
        self._ranking, self._ever_ranked = ranking, self._ever_ranked.union(ranking)
        self.catch_up()

    def _candidates(self) -> Offered:
        return self._ranking if self._ranking and self.in_a_row < IN_A_ROW else {}

    @property
    def is_preparing(self) -> bool:
        return self._ranking is None

    @property
    def in_a_row(self) -> int:
        said = (stance for key, stance in reversed(self._triage.stances.items()) if key in self._ever_ranked)
        return len(list(takewhile(Stance.ACCEPTS.__eq__, said)))

    @property
    def following(self) -> type[Stage] | None:
        return super().following or (Likely if self.in_a_row >= IN_A_ROW else None)

    def progress(self) -> list[str]:
        done = f"{IN_A_ROW} accepted in a row." if self.in_a_row >= IN_A_ROW else "Done."
        return self._progress(f"{self.in_a_row} of {IN_A_ROW} accepted in a row.", done)


class SpotChecks(Stage):
    """Responses in a fixed random order, which give the rates their intervals."""

    name = "Spot checks"

    def __init__(self, triage: "Triage", population: Population | None = None) -> None:
        super().__init__(triage)
        self.population = population or Population()

    def _candidates(self) -> Offered:
        return self._triage.snapshot.sample.next_checks

    @property
    def is_preparing(self) -> bool:
        return self._triage.snapshot.sample.population != self.population

    @property
    def following(self) -> type[Stage] | None:
        return Queue if self._triage.waiting or self.population != Population() else None

    def progress(self) -> list[str]:
        sample = self._triage.snapshot.sample
        if sample.obstacle:
            return [sample.obstacle]
        if not sample.has_unread:
            return ["Done: every response that counts is read."]
        if lacking := sample.lack_reviewers:
            return [f"{count(lacking, 'accepted trial needs', 'accepted trials need')} another reviewer."]
        each = "each" if len(sample.estimates) > 1 else "the"
        if sample.checks_to_go or not (unread := sample.unread_wrong):
            return [f"Up to {sample.checks_to_go} more give {each} rate an interval."]
        remain = f"Wrong and still unread: about {unread.about:,}, at most {unread.at_most:,}."
        if new := sample.new_and_unread:
            return [f"Go on: {count(new, 'new response is', 'new responses are')} unread.", remain]
        if sample.is_enough:
            queue = [f"The queue still has {len(self._triage.waiting):,}."] if self._triage.waiting else []
            return ["Fair to stop.", remain, *queue]
        return [f"Go on until {each} interval is under 10 points wide.", remain]


def stages_in_use(snapshot: Snapshot, present: Stage) -> list[type[Stage]]:
    """In the order in which `n` leads through them. The later ones need responses that the queue lacks."""
    sample, more = snapshot.sample, snapshot.unread_beyond_queue
    useful: dict[type[Stage], object] = {
        Queue: True,
        Likely: more and (sample.estimates or snapshot.score.remediation),
        SpotChecks: more and sample.estimates and not sample.obstacle,
    }
    return [stage for stage in useful if useful[stage] or stage is type(present)]
