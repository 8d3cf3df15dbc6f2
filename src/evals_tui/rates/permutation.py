"""Tell a change between two runs from chance, by permuting the trials of each case between them."""

from collections import Counter
from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evals_tui.rates.changes import Difference, Finding, direction

_NEGLIGIBLE = 1e-18
_UNSEEN_VARIANCE = 0.5
"""That of one case that got worse and one that got better. Without it, equal runs would leave no doubt."""


class CaseCounts(NamedTuple):
    """One case in both runs. Each run has at least one trial of it."""

    wrong_before: int
    trials_before: int
    wrong_after: int
    trials_after: int
    repeats: bool = False
    """It has several trials, and each run gave the same response in all of them."""

    @classmethod
    def of(cls, before: Sequence[tuple[str, bool]], after: Sequence[tuple[str, bool]]) -> "CaseCounts":
        """Each trial is given by its response's id, and whether it is wrong."""
        repeats = len(before) + len(after) > 2 and len(set(before)) == len(set(after)) == 1
        old, new = (sum(wrong for _, wrong in side) for side in (before, after))
        return cls(old, len(before), new, len(after), repeats)

    @property
    def rise(self) -> float:
        return self.wrong_after / self.trials_after - self.wrong_before / self.trials_before


class _Chances(NamedTuple):
    """The distribution of a count."""

    least: int
    of_each: NDArray[np.float64]

    def plus(self, other: "_Chances") -> "_Chances":
        summed = np.convolve(self.of_each, other.of_each)
        kept = np.flatnonzero(summed > _NEGLIGIBLE)
        return _Chances(self.least + other.least + int(kept[0]), summed[kept[0] : kept[-1] + 1])


def difference(cases: Sequence[CaseCounts], level: float) -> Difference:
    """The exact test of Cochran, Mantel and Haenszel, at `level` in each direction.

    A case weighs the same on both sides, so the shares are plain shares of trials when each run tries its
    cases equally often, and can't be moved by one run trying its hard cases more often.

    If cases that repeat themselves have changed in both directions, their trials are no separate draws, so
    the change must also be clear when each such case counts once.
    """
    if not cases:
        return Difference(Finding.UNCLEAR, 0, 0, 1, (-1, 1))
    clustered = {case.rise for case in cases if case.repeats} >= {1, -1}
    weight = before = after = variance = step = 0.0
    total = _Chances(0, np.ones(1))
    for case, times in Counter(cases).items():
        trials, wrong = case.trials_before + case.trials_after, case.wrong_before + case.wrong_after
        each = case.trials_before * case.trials_after / trials
        weight += times * each
        before += times * each * case.wrong_before / case.trials_before
        after += times * each * case.wrong_after / case.trials_after
        if clustered and case.repeats and case.rise:
            variance, step = variance + times * each**2, max(step, each)
        else:
            variance += times * each * wrong * (trials - wrong) / (trials * (trials - 1))
        total = total.plus(_sum_of(times, _dealt_to_after(case)))
    seen = sum(case.wrong_after for case in cases) - total.least
    at_most, at_least = total.of_each[: max(seen + 1, 0)].sum(), total.of_each[max(seen, 0) :].sum()
    p_value = min(float(at_least if after > before else at_most), 1.0)
    if clustered:
        p_value = max(p_value, NormalDist().cdf((step - abs(after - before)) / sqrt(variance)))

    change = (after - before) / weight
    reach = (NormalDist().inv_cdf(1 - level) * sqrt(variance + _UNSEEN_VARIANCE)) / weight
    low, high = max(change - reach, -1.0), min(change + reach, 1.0)
    if p_value > level:
        low, high = min(low, 0.0), max(high, 0.0)
    else:
        low, high = (max(low, 0.0), high) if change > 0 else (low, min(high, 0.0))
    verdict = direction(change, clear=p_value <= level)
    return Difference(verdict, before / weight, after / weight, p_value, (low, high))


def _dealt_to_after(case: CaseCounts) -> _Chances:
    """How many of a case's wrong trials a shuffle gives to the later run: hypergeometric."""
    wrong, dealt = case.wrong_before + case.wrong_after, case.trials_after
    right = case.trials_before + dealt - wrong
    least, most = max(dealt - right, 0), min(wrong, dealt)
    counts = np.arange(least, most, dtype=np.float64)
    steps = (wrong - counts) * (dealt - counts) / (counts + 1) / (right - dealt + counts + 1)
    logs = np.concatenate(([0.0], np.cumsum(np.log(steps))))
    chances = np.exp(logs - logs.max())
    return _Chances(least, chances / chances.sum())


def _sum_of(times: int, one: _Chances) -> _Chances:
    if times == 1:
        return one
    half = _sum_of(times // 2, one)
    return half.plus(half).plus(one) if times % 2 else half.plus(half)
