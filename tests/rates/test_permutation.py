import random
from itertools import combinations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evals_tui.rates.permutation import CaseCounts, difference

LEVEL = 0.05 / 3
SIDES = st.lists(st.booleans(), min_size=1, max_size=3)


@given(st.lists(st.tuples(SIDES, SIDES), min_size=1, max_size=3))
def test_the_p_value_is_that_of_trying_every_permutation(cases):
    found = difference([CaseCounts(sum(old), len(old), sum(new), len(new)) for old, new in cases], LEVEL)
    deals = [list(map(sum, combinations(old + new, len(new)))) for old, new in cases]
    totals, seen = list(map(sum, product(*deals))), sum(sum(new) for _, new in cases)
    as_far = [total >= seen if found.after > found.before else total <= seen for total in totals]
    assert found.p_value == pytest.approx(sum(as_far) / len(totals))
    low, high = found.interval
    assert low <= found.after - found.before <= high and low < high


@pytest.mark.parametrize(("old", "new"), [(3, 3), (5, 1), (1, 5)])
def test_chance_alone_seldom_passes_for_a_change(old, new):
    chance, alarms = random.Random(0), 0
    for _ in range(200):
        rates = [chance.choice([0, 0, 0.1, 0.5, 1]) for _ in range(40)]
        wrong = [[sum(chance.random() < rate for _ in range(n)) for n in (old, new)] for rate in rates]
        alarms += difference([CaseCounts(a, old, b, new) for a, b in wrong], LEVEL).p_value <= LEVEL
    assert alarms <= 200 * 2 * LEVEL + 3


def test_trying_hard_cases_more_often_is_no_change():
    found = difference([CaseCounts(1, 1, 9, 9), CaseCounts(0, 9, 0, 1)] * 50, LEVEL)
    assert (found.before, found.after, found.p_value) == pytest.approx((0.5, 0.5, 1))


def test_a_change_too_large_for_any_chance_is_found_at_any_size():
    found = difference([CaseCounts(3, 3, 0, 3)] * 5000 + [CaseCounts(5000, 10_000, 4000, 10_000)], LEVEL)
    assert found.p_value < 1e-12 and found.interval[1] < 0
