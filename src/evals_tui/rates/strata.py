"""How many of a population are wrong, from a random sample of each of its groups.

What a group holds beyond its sample is beta-binomial, under a prior close to Jeffreys'. The sums are exact,
and are written out here because importing SciPy takes far longer than all of them.
"""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from math import exp, log, sqrt
from operator import mul
from typing import NamedTuple

ENOUGH = 10
"""A smaller sample says nothing of its group."""
_PRIOR = 0.5
_LEAN = 0.15
"""Each bound's prior leans this far its way. Without that, they hold under 92% of the time at some rates."""
_NEGLIGIBLE = -25.0
"""A count is ignored if the log of its chance is this far below that of the likeliest count."""


class Reads(NamedTuple):
    wrong: int = 0
    unsure: int = 0
    right: int = 0

    @property
    def total(self) -> int:
        return self.wrong + self.unsure + self.right


class Group(NamedTuple):
    size: int
    sample: Reads
    """The verdicts on the trials that were drawn at random."""
    known: Reads
    """All the verdicts. Those outside the sample were picked by hand, so they only bound the result."""

    @property
    def unread(self) -> int:
        return self.size - self.known.total

    @property
    def sampled(self) -> bool:
        return self.sample.total >= min(ENOUGH, self.size)

    @property
    def likely_wrong(self) -> float:
        """The sample's share of the group, within what is known."""
        guess = self.size * self.sample.wrong / max(self.sample.total, 1)
        return min(max(guess, self.known.wrong), self.known.wrong + self.unread)

    def mirrored(self) -> "Group":
        """With right and wrong swapped: the fewest wrong are the size less the most right."""
        return Group(self.size, Reads(*reversed(self.sample)), Reads(*reversed(self.known)))

    def variance(self, more: int = 0) -> float:
        """The variance of the number wrong, after `more` spot checks that leave the share as it is."""
        share = (self.sample.wrong + self.sample.unsure / 2 + _PRIOR) / (self.sample.total + 1)
        read = self.sample.total + more
        return share * (1 - share) * (self.size - read) * (self.size + 1) / (read + 2)


def narrowing(groups: Sequence[Group], more: Sequence[int], index: int) -> float:
    """About how much one more read of a group narrows the interval of the share, after `more` of each."""
    whole = sum(group.variance(extra) for group, extra in zip(groups, more, strict=True))
    gain = groups[index].variance(more[index]) - groups[index].variance(more[index] + 1)
    return (sqrt(whole) - sqrt(max(whole - gain, 0))) / sum(group.size for group in groups)


@lru_cache(maxsize=256)
def wrong_between(first: Group, second: Group, confidence: float) -> tuple[int, int]:
    """Bounds on the number wrong in both. An unsure one is right for the lower, and wrong for the upper."""
    tail = (1 - confidence) / 2
    most_right = _most_wrong(first.mirrored(), second.mirrored(), tail)
    return first.size + second.size - most_right, _most_wrong(first, second, tail)


class _Chances(NamedTuple):
    least: int
    each: list[float]
    """The chance that the count is `least`, that it is one more, and so on."""


def _most_wrong(first: Group, second: Group, tail: float) -> int:
    """The least total that is exceeded with a chance of at most `tail`."""
    short, long = sorted((_chances(first), _chances(second)), key=lambda chances: len(chances.each))
    beyond = list(accumulate(reversed(long.each), initial=0.0))[::-1][1:]

    def is_enough(total: int) -> bool:
        # The short group exceeds the total by itself, or the long one exceeds what the short one leaves.
        fewest = max(total - len(beyond) + 1, 0)
        together = sum(map(mul, short.each[fewest : total + 1], beyond[total - fewest :: -1]))
        return sum(short.each[total + 1 :]) + together <= tail

    totals = range(len(short.each) + len(long.each) - 1)
    return short.least + long.least + bisect_left(totals, True, key=is_enough)


@lru_cache(maxsize=8)
def _chances(group: Group) -> _Chances:
    """The chance of each number of trials being wrong or unsure, for an upper bound.

    Numbers below what is known are dropped, and not counted as the known number: a sample that missed what
    was then found by hand must not prove that nothing is left. Those above what is possible count as the
    highest.
    """
    seen, least = group.sample.wrong + group.sample.unsure, group.known.wrong + group.known.unsure
    if not group.unread:
        return _Chances(least, [1.0])
    # With none seen, Jeffreys' bound is too low about one time in twelve, so it gives way to the exact one.
    wrong, right = max(seen + _PRIOR + _LEAN, 1), group.sample.right + _PRIOR - _LEAN
    rest = group.size - group.sample.total
    steps = (
        log((rest - found) * (found + wrong) / ((found + 1) * (rest - found - 1 + right)))
        for found in range(least - seen, rest)
    )
    logs = list(accumulate(steps, initial=0.0))
    peak = max(logs)
    while logs[-1] - peak < _NEGLIGIBLE:
        logs.pop()
    weights = [exp(value - peak) for value in logs]
    whole = sum(weights)
    possible = [*weights[: group.unread], sum(weights[group.unread :])]
    return _Chances(least, [weight / whole for weight in possible])
