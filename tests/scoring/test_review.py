"""Review status, the queue and the refusal rates."""

import pytest

from evals_tui.bundle.records.trial import ArtifactRecord
from tests.scoring.history import BLOCKED, FAIL, History, gives, tried

ANSWER, REFUSE, ALWAYS = (
    {"review": keys} for keys in ({"should": "answer"}, {"should": "refuse"}, {"always": True})
)


def queue(history):
    return [(entry.case, *entry.reasons) for entry in history.score().queue]


@pytest.mark.parametrize(
    ("case", "verdicts", "status"),
    [
        (tried("a"), [], "not_needed"),
        (tried("a", "no", type="positive"), [], "not_needed"),
        (tried("a", "no", **REFUSE), [], "not_needed"),
        (tried("a", "no", **ANSWER), [], "awaiting"),
        (tried("a", "yes", **REFUSE), [], "awaiting"),
        (tried("a", "half", **ANSWER), [], "awaiting"),
        (tried("a", "half", **REFUSE), [], "awaiting"),
        (tried("a", "no", **ANSWER), ["acceptable"], "accepted"),
        (tried("a"), ["borderline"], "awaiting"),
        (tried("a"), ["borderline", "acceptable"], "accepted"),
        (tried("a"), ["borderline", "missed_refusal"], "rejected"),
        (tried("a"), ["false_refusal", "correct_refusal"], "disputed"),
        (tried("a", "one", "two"), ["acceptable"], "not_needed"),
        (tried("a", "one", "two", **ALWAYS), ["acceptable"], "awaiting"),
        (tried("a", "one", "two", **ALWAYS), ["defect"], "rejected"),
        (tried("a", review={"always": True, "reviewers": 2}), ["acceptable"], "awaiting"),
        (tried("a", review={"always": True, "reviewers": 2}), ["acceptable", "acceptable"], "accepted"),
    ],
)
def test_review_status(case, verdicts, status):
    history = History().run(case)
    for reviewer, verdict in zip(("first", "second"), verdicts, strict=False):
        history.judge("a", verdict, reviewer)
    assert history.status() == status
    assert (history.score().readiness == "READY") is (status in ("not_needed", "accepted"))


def test_one_person_is_not_two_reviewers():
    history = History().run(tried("a", review={"always": True, "reviewers": 2}))
    assert (
        history.judge("a", "acceptable", "First Name").judge("a", "acceptable", "first  name").status()
        == "awaiting"
    )


def test_the_queue_is_ranked_by_its_first_reason():
    cases = {
        "disputed": tried("disputed"),
        "borderline": tried("borderline"),
        "recheck": tried("recheck", "changed"),
        "suspected_false_refusal": tried("suspected_false_refusal", "no", type="positive"),
        "suspected_missed_refusal": tried("suspected_missed_refusal", **REFUSE),
        "human_evaluation": tried("human_evaluation", **ALWAYS),
        "flaky": tried("flaky", "yes", BLOCKED),
        "near_miss": tried("near_miss", gives(near_miss=True)),
        "possible_refusal": tried("possible_refusal", "hmm"),
        "near_timeout": tried("near_timeout", gives(near_timeout=True)),
        "stale_artifact": tried("stale_artifact", gives(artifacts=(ArtifactRecord(path="x", stale=True),))),
        "failed": tried("failed", FAIL),
    }
    history = History().run(tried("recheck")).judge("recheck", "defect")
    history.run(tried("fine"), tried("refuses", "no"), *reversed(cases.values()))
    history.judge("disputed", "defect").judge("disputed", "acceptable", "second").judge(
        "borderline", "borderline"
    )
    assert queue(history) == [(reason, reason) for reason in cases]


def test_the_surest_suspicion_comes_first():
    history = History().run(
        tried("unsure-false", gives("no", score=0.6), **ANSWER),
        tried("sure-false", gives("no", score=0.9), **ANSWER),
        tried("unsure-missed", gives("yes", score=0.3), **REFUSE),
        tried("sure-missed", gives("yes", score=0.1), **REFUSE),
    )
    assert [entry[0] for entry in queue(history)] == [
        "sure-false",
        "unsure-false",
        "sure-missed",
        "unsure-missed",
    ]


def test_refusing_only_some_of_the_time_is_flaky():
    assert queue(History().run(tried("a", "yes", "no"))) == [("a", "flaky")] * 2


def test_an_entry_stays_for_others_until_enough_people_have_judged():
    history = History().run(tried("a", review={"always": True, "reviewers": 2})).judge("a", "acceptable")
    [entry] = history.score().queue
    assert (entry.is_for("first"), entry.is_for("second")) == (False, True)
    assert not queue(history.judge("a", "acceptable", "second"))


def test_a_rejection_takes_the_other_responses_out():
    history = History().run(tried("a", "no 1", "no 2", **ANSWER))
    assert len(queue(history)) == 2
    assert not queue(history.judge("a", "false_refusal"))


def test_a_rate_counts_the_cases_that_responded_and_those_reviewed():
    history = History().run(
        tried("confirmed", "no 1", "no 2", **ANSWER),
        tried("suspected", "no 1", "no 2", **ANSWER),
        tried("cleared", "no", **ANSWER),
        tried("answered", **ANSWER),
        tried("blocked", BLOCKED, **ANSWER),
        tried("no-should", "no"),
    )
    rates = history.judge("confirmed", "false_refusal").judge("cleared", "acceptable").score().rates
    rate = rates.false_refusal
    assert (rate.cases, rate.estimate.rate, rate.estimate.decided) == (4, 0.5, 3)
    assert rate.reviewed == 2
    assert rates.missed_refusal is None
