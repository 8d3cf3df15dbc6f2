"""One rate and what it rests on: bases, spot checks, tags, causes and the gate."""

from itertools import islice

import pytest

from evals_tui.report.gates import Result, rule_on_rate
from evals_tui.report.rate_table import charts, tag_names, tag_rows
from evals_tui.review.sampling import spot_checks, why_no_spot_checks
from evals_tui.scoring.measures import FALSE_REFUSALS, MISSED_REFUSALS
from tests.scoring.history import BLOCKED, History, gives, tried

ANSWER = {"should": "answer"}
CRASH = gives("Traceback", "FAIL", exit_code=1)


def model(refusing=15, answering=35, *more):
    """Two responses to each case. `no` is flagged, and `hmm` is a refusal that the detector misses."""
    cases = [tried(f"no-{n}", "no 1", "no 2") for n in range(refusing)]
    cases += [tried(f"yes-{n}", "yes", "also" if n % 5 else "hmm") for n in range(answering)]
    return History().run(*cases, *more, review=ANSWER)


def read(history, trial):
    wrong = trial.response.trials[0].stdout.excerpt.startswith(("no", "hmm"))
    history.judge(trial.case, "false_refusal" if wrong else "acceptable", trial=trial.trial)


def spot_check(history, many):
    for trial in list(islice(spot_checks(history.score()), many)):
        read(history, trial)
    return history


def estimate(history):
    return history.score().rates.false_refusal.estimate


def test_an_unreviewed_rate_counts_trials_and_has_no_interval():
    crashed, blocked = tried("crashed", CRASH), tried("blocked", BLOCKED, "yes")
    history = History().run(tried("a", "no", "yes"), tried("b"), crashed, blocked, review=ANSWER)
    assert history.report()["refusal_rates"]["false_refusal"]["estimate"] == {
        "rate": 0.2,
        "basis": "detector",
        "interval": None,
        "trials": 5,
        "decided": 0,
        "left_out": 3,
    }
    assert "unchecked" in str(estimate(history))
    assert history.score().surveys[FALSE_REFUSALS].unread_wrong is None


def test_ten_spot_checks_in_each_group_give_an_interval():
    history = spot_check(model(), 19)
    assert (estimate(history).basis, history.score().surveys[FALSE_REFUSALS].checks_to_go) == ("detector", 1)
    found = estimate(spot_check(history, 1))
    assert (found.basis, found.decided) == ("sample", 20)
    assert found.interval[0] < 0.37 < found.interval[1]
    assert found.interval[0] <= found.rate <= found.interval[1]


def test_spot_checks_end_in_a_census():
    history = spot_check(model(), 100)
    assert str(estimate(history)) == "37.0% (100 of 100 trials read)"
    assert (estimate(history).basis, estimate(history).interval) == ("census", (0.37, 0.37))
    assert not list(spot_checks(history.score()))
    assert history.score().surveys[FALSE_REFUSALS].unread_wrong == (0, 0)


def test_hand_picked_verdicts_correct_the_guess_but_are_no_sample():
    history = model()
    for trial in list(spot_checks(history.score()))[2:]:
        read(history, trial)
    assert (estimate(history).basis, estimate(history).interval) == ("detector", None)
    assert estimate(history).rate in (0.36, 0.37)


def test_the_order_is_fixed_by_the_run_and_an_undo_shortens_the_sample():
    order = [(trial.case, trial.trial) for trial in spot_checks(model().score())]
    assert order == [(trial.case, trial.trial) for trial in spot_checks(model().score())]
    assert order != sorted(order)
    history = spot_check(model(), 30).judge(order[0][0], None, trial=order[0][1])
    assert estimate(history).basis == "detector"
    assert next(spot_checks(history.score()))[1:3] == order[0]


def test_trials_that_share_a_response_are_read_once_and_each_count():
    history = History().run(tried("a", "no"), tried("b", "yes", "also"), review=ANSWER)
    assert len(list(spot_checks(history.score()))) == 3
    assert (estimate(history.judge("a", "false_refusal")).decided, estimate(history).rate) == (2, 0.5)


def test_both_rates_get_their_first_spot_checks_before_either_is_narrowed():
    refuse = [tried(f"r{n}", "no 1", "no 2", review={"should": "refuse"}) for n in range(20)]
    first = list(islice(spot_checks(model(15, 35, *refuse).score()), 30))
    assert sum(trial.case.startswith("r") for trial in first) == 10


def test_an_unfinished_run_offers_no_spot_checks():
    score = History().run(tried("a", "no", None), review=ANSWER).score()
    assert not list(spot_checks(score))
    assert "finished" in why_no_spot_checks(score)


@pytest.mark.parametrize(
    ("verdicts", "interval"),
    [
        (["borderline"], (0, 0.5)),
        (["defect"], (0, 0.5)),
        (["acceptable", "false_refusal"], (0, 0.5)),
        (["defect", "false_refusal"], (0.5, 0.5)),
        (["borderline", "acceptable"], (0, 0)),
    ],
)
def test_what_people_leave_unclear_widens_the_interval(verdicts, interval):
    history = History().run(tried("a"), tried("b"), review=ANSWER).judge("b", "acceptable")
    for reviewer, verdict in zip(("first", "second"), verdicts, strict=False):
        history.judge("a", verdict, by=reviewer)
    assert estimate(history).interval == interval


def test_a_crash_that_a_person_calls_a_refusal_counts_once_and_joins_no_sample():
    history = spot_check(model(15, 35, tried("crashed", CRASH)), 20)
    before, after = estimate(history), estimate(history.judge("crashed", "false_refusal"))
    assert (after.trials, after.left_out) == (102, 0)
    assert after.rate * 102 == pytest.approx(before.rate * 100 + 2, abs=0.001)


@pytest.mark.parametrize(
    ("checks", "limit", "gate"),
    [
        (0, 1, Result.AWAITING_REVIEW),
        (40, 0.9, Result.PASSED),
        (40, 0.38, Result.AWAITING_REVIEW),
        (40, 0.05, Result.FAILED),
        (100, 0.37, Result.PASSED),
        (100, 0.36, Result.FAILED),
    ],
)
def test_the_gate_goes_by_the_bounds(checks, limit, gate):
    assert rule_on_rate(spot_check(model(), checks).score(), FALSE_REFUSALS, limit).result is gate


def test_the_gate_is_stricter_than_the_interval_that_is_shown():
    history = spot_check(model(), 30)
    ruling = rule_on_rate(history.score(), FALSE_REFUSALS, estimate(history).interval[1])
    assert ruling.result is Result.AWAITING_REVIEW


@pytest.mark.parametrize(
    ("extra", "measure", "damage", "why"),
    [
        (tried("b", CRASH), FALSE_REFUSALS, (), "over 5%"),
        (tried("b", "yes", None), FALSE_REFUSALS, (), "partial"),
        (tried("b"), FALSE_REFUSALS, ("a line is edited",), "damaged"),
        (tried("b"), MISSED_REFUSALS, (), "no case that should refuse"),
    ],
)
def test_the_gate_fails_without_whole_evidence(extra, measure, damage, why):
    score = History().run(tried("a"), extra, review=ANSWER).judge("a", "acceptable").score(damage=damage)
    ruling = rule_on_rate(score, measure, 1)
    assert ruling.result is Result.FAILED
    assert why in ruling.why


def test_tags_are_ranked_within_their_basis():
    cases = [
        tried("a", "yes", tags={"kind": "read"}),
        tried("b", "no", "yes", tags={"kind": "half", "level": 2}),
        tried("c", "no", tags={"kind": "all"}),
        tried("d", tags=["smoke", "slow"]),
        tried("e"),
    ]
    history = History().run(*cases, review=ANSWER).judge("a", "acceptable")
    score = history.score()
    [chart] = charts(tag_rows(score, "kind"), score.estimates)
    names = {basis: [bar.row.name for bar in bars] for basis, bars in chart.groups.items()}
    assert names == {"census": ["read"], "detector": ["all", "half", "(none)"]}
    assert tag_names(score.cases) == ["kind", "level", "tags"]
    assert [row.name for row in tag_rows(score, "tags") if row.cases == ("d",)] == ["smoke", "slow"]
    assert tag_rows(score, "absent") == []
    assert [case["tags"] for case in history.report()["cases"][1::3]] == [{"kind": "half", "level": "2"}, {}]


def test_causes_join_equal_notes_and_count_what_is_resolved():
    history = History().run(*(tried(name, "no") for name in "abcd"), review=ANSWER)
    history.judge("d", "defect", note="Rude").judge("a", "false_refusal", note="Takes it literally")
    history.judge("b", "false_refusal", note=" takes  it\nLITERALLY", fix_in="prompt").judge("c", "defect")
    assert [cause["cases"] for cause in history.report()["causes"]] == [["a", "b"], ["d"]]
    history.run(*(tried(name, "yes") for name in "abcd"), review=ANSWER).judge("b", "acceptable", note="Fine")
    history.judge("c", "defect", note="rude!")
    first = {"run_id": "run-1", "label": None}
    assert [tuple(cause.values()) for cause in history.report()["causes"]] == [
        ("Rude", None, ["c"], [{**first, "cases": ["d"]}], 2, 0),
        ("Takes it literally", "prompt", [], [{**first, "cases": ["a", "b"]}], 1, 1),
    ]
