from datetime import UTC, datetime
from itertools import permutations

from evals_tui.bundle.records.standing import person, standing, to_replace
from evals_tui.bundle.records.verdict import VerdictRecord


def record(reviewer, verdict, after=(), year=2030, overrule=False, replaces=None):
    return VerdictRecord(
        response_id="response",
        verdict=verdict,
        reviewer=reviewer,
        at=datetime(year, 1, 1, tzinfo=UTC),
        run_id="run",
        case="case",
        via="cli",
        replaces=replaces or to_replace(after, reviewer, overrule=overrule),
        overrule=overrule,
    ).sealed()[0]


def stands(*records):
    [found] = {standing(order) for order in permutations(records)}
    return set(found)


REJECTION = record("first", "defect")


def test_a_change_replaces_by_id_whatever_the_clock_says():
    change = record("First", "acceptable", [REJECTION], year=1999)
    assert stands(REJECTION, change) == {change}


def test_an_undo_leaves_no_verdict():
    assert stands(REJECTION, record("first", None, [REJECTION])) == set()


def test_of_one_persons_competing_records_the_least_accepting_stands():
    accepts, unsure = record("first", "acceptable", year=2040), record("first", "borderline")
    assert stands(REJECTION, accepts, unsure) == {REJECTION}
    assert stands(accepts, unsure) == {unsure}
    assert stands(REJECTION, accepts, record("first", None, [accepts], year=2041)) == {REJECTION}


def test_only_an_overrule_replaces_another_persons_verdict():
    plain = record("second", "acceptable", replaces=(REJECTION.id,))
    assert stands(REJECTION, plain) == {REJECTION, plain}
    overrule = record("second", "acceptable", [REJECTION], overrule=True)
    assert stands(REJECTION, overrule) == {overrule}


def test_undoing_an_overrule_brings_the_overruled_back():
    overrule = record("second", "acceptable", [REJECTION], overrule=True)
    assert stands(REJECTION, overrule, record("second", None, [REJECTION, overrule])) == {REJECTION}


def test_an_overruled_person_can_speak_again():
    overrule = record("second", "acceptable", [REJECTION], overrule=True)
    again = record("first", "defect", [REJECTION, overrule])
    assert stands(REJECTION, overrule, again) == {overrule, again}


def test_an_invisible_mark_makes_no_second_person():
    assert person("\ufeffEx\u200bample ") == person("example") != person("example 2")
