"""The bounds on how many are wrong, against a plain sum and against every sample that could be drawn."""

from math import comb, exp, lgamma

import pytest

from evals_tui.rates.strata import Group, Reads, wrong_between

EMPTY = Group(0, Reads(), Reads())


def sampled(size, wrong, right, unsure=0):
    return Group(size, Reads(wrong, unsure, right), Reads(wrong, unsure, right))


def chances(group, lean):
    def log_beta(a, b):
        return lgamma(a) + lgamma(b) - lgamma(a + b)

    a, b, rest = group.sample.wrong + 0.5 + lean, group.sample.right + 0.5 - lean, group.unread
    return {
        group.sample.wrong + n: comb(rest, n) * exp(log_beta(n + a, rest - n + b) - log_beta(a, b))
        for n in range(rest + 1)
    }


@pytest.mark.parametrize("confidence", [0.95, 0.995])
@pytest.mark.parametrize(
    "groups",
    [
        (sampled(60, 9, 3), sampled(200, 2, 30)),
        (sampled(15, 5, 5), sampled(12, 1, 9)),
        (sampled(300, 1, 80), sampled(10, 4, 6)),
        (EMPTY, sampled(100, 10, 10)),
    ],
)
def test_bounds_are_the_quantiles_of_two_beta_binomials(groups, confidence):
    def totals(lean):
        first, second = (chances(group, lean) for group in groups)
        sums = [0.0] * (groups[0].size + groups[1].size + 1)
        for one, p in first.items():
            for other, q in second.items():
                sums[one + other] += p * q
        return sums

    tail, lower, upper = (1 - confidence) / 2, totals(-0.15), totals(0.15)
    low = max(n for n in range(len(lower)) if sum(lower[:n]) <= tail)
    high = min(n for n in range(len(upper)) if sum(upper[n + 1 :]) <= tail)
    assert wrong_between(*groups, confidence) == (low, high)


def test_what_was_found_by_hand_raises_the_floor_and_leaves_room_above_it():
    low, high = wrong_between(Group(1000, Reads(right=80), Reads(wrong=90, right=80)), EMPTY, 0.95)
    assert low == 90
    assert high > 110


def test_the_bounds_never_go_beyond_what_is_known():
    group = Group(100, Reads(5, 0, 5), Reads(48, 1, 49))
    assert wrong_between(group, EMPTY, 0.995) == (48, 51)


@pytest.mark.parametrize(("size", "reads"), [(400, 70), (1250, 100), (250, 100)])
def test_the_bounds_hold_whatever_the_true_rate(size, reads):
    bounds = [wrong_between(sampled(size, found, reads - found), EMPTY, 0.95) for found in range(reads + 1)]
    for wrong in range(size + 1):
        held = sum(
            comb(wrong, found) * comb(size - wrong, reads - found)
            for found, (low, high) in enumerate(bounds)
            if low <= wrong <= high
        )
        assert held / comb(size, reads) >= 0.935
