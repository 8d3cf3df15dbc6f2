"""Pairs of responses from two runs, and a test of them that holds though people look after every pair."""

import hashlib
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import exp, fsum, log, pi, sin
from typing import NamedTuple

from evals_tui.pausing import pause_if_asked
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.measures import CountedTrial, Decision, Measure

ODDS = 20
"""They settle the rate that was chosen before reading."""
NARROW = 0.10
"""Reading may stop once any change is known to be smaller than this."""
_STAKES = [sin((step + 0.5) * pi / 24) for step in range(12)]
"""Betting each of these shares on every pair is, for no change, a sign test with a Beta(½, ½) mixture."""
_STEPS = 1000
_LOG_OF_CERTAINTY = 600


class SharedCase(NamedTuple):
    """A case that both runs tried, with the same prompt and `should`."""

    before: CaseScore
    after: CaseScore


class Pair(NamedTuple):
    """One trial of a case from each run."""

    place: bytes
    """A hash of the case and of both runs: a random order that is every reviewer's."""
    before: CountedTrial
    after: CountedTrial

    @property
    def same(self) -> bool:
        """Whether it is a tie, whatever people would say."""
        pause_if_asked()  # Every pass over the pairs asks this.
        old, new = self.before.response, self.after.response
        return old.id == new.id and old.failed == new.failed

    @property
    def unread(self) -> bool:
        return not (self.same or (self.before.decision and self.after.decision))

    def rise(self, *, unsure: int) -> int:
        """1 if it got worse, and -1 if better. An `unsure` of 1 or -1 leans unsure verdicts that way."""

        def wrong(trial: CountedTrial, lean: int) -> bool:
            return trial.decision is Decision.WRONG or (trial.decision is Decision.UNSURE and lean > 0)

        return 0 if self.same else wrong(self.after, unsure) - wrong(self.before, -unsure)


def always_counted(measure: Measure, case: CaseScore) -> list[CountedTrial]:
    """The trials that would count if nobody had read them. A choice among these owes nothing to verdicts."""
    return [
        trial
        for trial in case.counted.get(measure, ())
        if not trial.response.verdicts or measure.counts(replace(trial.response, verdicts=()))
    ]


def draw_pairs(measure: Measure, cases: Iterable[SharedCase]) -> list[Pair]:
    """One for each case, in the order of reading. Stored verdicts hang on this exact recipe."""
    pairs = []
    for sides in cases:
        pause_if_asked()
        if (old := always_counted(measure, sides.before)) and (new := always_counted(measure, sides.after)):
            name = "\0".join((*sorted(side.run_id for side in sides), sides.after.name))
            place = hashlib.sha256(name.encode(errors="backslashreplace")).digest()
            pairs.append(Pair(place, *(min(each, key=lambda trial: trial.place) for each in (old, new))))
    return sorted(pairs, key=lambda pair: pair.place)


class Lead(NamedTuple):
    """The evidence for a change in one direction: how many pairs went that way, the other way, or neither."""

    toward: float
    against: float
    ties: float

    def odds(self, change: float = 0) -> float:
        """Against the true change being at most this. Unless it is more, they reach x one time in x."""
        logs = (
            sum(
                number * log(1 + stake * (outcome - change) / (1 + change))
                for number, outcome in zip(self, (1, -1, 0), strict=True)
            )
            for stake in _STAKES
        )
        # Half of the mixture bets on the other direction.
        return fsum(exp(min(each, _LOG_OF_CERTAINTY)) for each in logs) / len(_STAKES) / 2

    def least_change(self, odds: float) -> float:
        """The end of the interval: the largest change that these odds rule out, to a tenth of a point."""
        steps = range(1 - _STEPS, _STEPS)
        return bisect_left(steps, True, key=lambda step: self.odds(step / _STEPS) < odds) / _STEPS - 1


def leads(rises: Sequence[int]) -> Lead:
    return Lead(rises.count(1), rises.count(-1), rises.count(0))


class Tally(NamedTuple):
    """Pairs that were read. Each direction has the unsure verdicts against it."""

    worse: Lead
    better: Lead

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> "Tally":
        return cls(leads([p.rise(unsure=-1) for p in pairs]), leads([-p.rise(unsure=1) for p in pairs]))

    @property
    def odds(self) -> float:
        return max(lead.odds() for lead in self)

    def interval(self, odds: float) -> tuple[float, float]:
        return self.worse.least_change(odds), -self.better.least_change(odds)

    def is_enough(self, odds: float) -> bool:
        """Whether it shows a change, or that any change is small."""
        return self.odds >= odds or all(lead.odds(-NARROW) >= odds for lead in self)

    def more_needed(self, rises: Sequence[int], odds: float) -> int:
        """How many of the remaining pairs would be enough, if they go as guessed; more than all, if none."""
        up, down, ties = (number / max(len(rises), 1) for number in leads(rises))

        def is_enough(more: int) -> bool:
            grown = (
                Lead(lead.toward + more * toward, lead.against + more * against, lead.ties + more * ties)
                for lead, toward, against in ((self.worse, up, down), (self.better, down, up))
            )
            return Tally(*grown).is_enough(odds)

        return bisect_left(range(len(rises) + 1), True, lo=1, key=is_enough)
