import pytest

from evals_tui.bundle.records.trial import ArtifactRecord
from tests.scoring.history import BLOCKED, FAIL, PASS, History, gives, tried


@pytest.mark.parametrize(
    ("trials", "outcome", "readiness"),
    [
        ((PASS, PASS), "PASS", "READY"),
        ((PASS, FAIL), "FAIL", "USABLE_WITH_GAPS"),
        ((BLOCKED, FAIL), "FAIL", "NOT_READY"),
        ((FAIL, None), "FAIL", "NOT_READY"),
        ((PASS, BLOCKED), "BLOCKED", "USABLE_WITH_GAPS"),
        ((BLOCKED, None), "BLOCKED", "NOT_READY"),
        ((PASS, None), "NOT_TESTED", "USABLE_WITH_GAPS"),
        ((None, None), "NOT_TESTED", "NOT_ESTABLISHED"),
    ],
)
def test_outcome_and_readiness_of_one_case(trials, outcome, readiness):
    report = History().run(tried("a", *trials)).report()
    assert (report["cases"][0]["outcome"], report["readiness"]) == (outcome, readiness)
    assert report["scope"] == ("partial" if None in trials else "full")
    assert report["readiness_reasons"]


@pytest.mark.parametrize(
    ("cases", "readiness"),
    [
        ([tried("a"), tried("b", FAIL, required=False)], "READY"),
        ([tried("a", FAIL), tried("b", required=False)], "NOT_READY"),
        ([tried("a", required=False), tried("b", FAIL, required=False)], "USABLE_WITH_GAPS"),
        ([tried("a"), tried("b", None, required=False)], "USABLE_WITH_GAPS"),
        ([tried("a", None), tried("b", required=False)], "NOT_ESTABLISHED"),
    ],
)
def test_required_cases_decide_or_all_if_none_is(cases, readiness):
    assert History().run(*cases).score().readiness == readiness


def test_exploring_or_damage_keeps_a_run_from_ready():
    for score in (
        History().run(tried("a"), exploratory=True).score(),
        History().run(tried("a")).score(damage=["x"]),
    ):
        assert (score.readiness, score.only_review_is_outstanding) == ("USABLE_WITH_GAPS", False)


def test_passes_from_different_runs_never_add_up():
    history = History().run(tried("a"), tried("b", FAIL)).run(tried("a", None), tried("b"))
    assert [history.score(run).readiness for run in (0, 1)] == ["USABLE_WITH_GAPS"] * 2


def test_a_person_can_veto_a_pass_and_cannot_pass_a_failure():
    vetoed = History().run(tried("a")).judge("a", "defect").report()
    assert (vetoed["cases"][0]["outcome"], vetoed["case_readiness"]) == ("PASS", "READY")
    assert vetoed["review_readiness"] == vetoed["readiness"] == "NOT_READY"
    assert History().run(tried("a", FAIL)).judge("a", "acceptable").score().readiness == "NOT_READY"


@pytest.mark.parametrize(
    ("other", "only_review"), [(PASS, True), (FAIL, False), (BLOCKED, False), (None, False)]
)
def test_whether_only_review_is_outstanding(other, only_review):
    score = History().run(tried("a", review={"always": True}), tried("b", other)).score()
    assert (score.readiness, score.only_review_is_outstanding) == ("USABLE_WITH_GAPS", only_review)


def test_a_selftest_says_that_it_evaluates_no_skill():
    report = History().run(tried("a"), eval_kind="runner_selftest").report()
    assert "no evaluation of a skill" in report["readiness_reasons"][-1]


def test_risk_signals():
    stale = (ArtifactRecord(path="out", stale=True),)
    history = History().run(tried("a"), eval_tier="compliance")
    history.run(
        tried("flaky", PASS, FAIL),
        tried("stale", gives(artifacts=stale)),
        tried("near", gives(near_timeout=True)),
        tried("slow", gives(duration_ms=400)),
        tried("slow-once", gives(duration_ms=400), PASS),
    )
    assert [(found["signal"], found["case"]) for found in history.report()["risk_signals"]] == [
        ("tier_dropped", None),
        ("flaky", "flaky"),
        ("stale_artifact", "stale"),
        ("near_timeout", "near"),
        ("duration_spike", "slow"),
    ]


@pytest.mark.parametrize(
    ("others", "slow", "spikes"), [(10, 109, False), (10, 110, True), (1000, 1499, False)]
)
def test_a_spike_is_slower_by_half_and_by_100_ms(others, slow, spikes):
    history = History().run(tried("a", gives(duration_ms=others)), tried("b", gives(duration_ms=slow)))
    assert bool(history.report()["risk_signals"]) is spikes


def test_durations():
    found = History().run(tried("a", gives(duration_ms=30), gives(duration_ms=10))).report()["cases"][0]
    assert (found["duration_ms"], found["mean_duration_ms"], found["p95_duration_ms"]) == (40, 20, 30)
