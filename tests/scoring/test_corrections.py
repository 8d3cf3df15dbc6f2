"""Questions, corrections of `should`, and the names of causes."""

import pytest

from tests.scoring.history import History, tried

ANSWER, REFUSE = {"should": "answer"}, {"should": "refuse"}
TWO = {**ANSWER, "reviewers": 2}


def rates(history):
    return {measure.key: estimate.rate for measure, estimate in history.score().estimates.items()}


def causes(history):
    return {cause.note: cause.cases for cause in history.score().causes}


@pytest.mark.parametrize(
    ("decision", "state", "named"), [("acceptable", "resolved", {}), ("defect", "open", {"Rude": ["a"]})]
)
def test_a_decision_closes_a_question_which_is_no_cause(decision, state, named):
    history = History().run(tried("a")).judge("a", "borderline", note="Too curt?")
    question = {"case": "a", "response_id": "a: yes", "reviewer": "first", "note": "Too curt?"}
    assert (history.report()["borderline"], history.states(), causes(history)) == (
        [question],
        {"a": "open"},
        {},
    )
    history.judge("a", decision, "second", note="Rude")
    assert (history.report()["borderline"], history.states(), causes(history)) == ([], {"a": state}, named)
    assert history.run(tried("a", "other")).states() == {"a": "recheck" if named else "resolved"}


def test_a_question_is_open_until_its_case_has_enough_acceptances():
    history = History().run(tried("a"), review=TWO).judge("a", "borderline", note="Well?")
    assert history.judge("a", "acceptable", "second").report()["borderline"]
    assert not history.judge("a", "acceptable", "third").report()["borderline"]


def test_an_answered_question_neither_hides_nor_holds_up_a_rejection_beside_it():
    history = History().run(tried("a", "yes", "rude")).judge("a", "borderline", note="Well?")
    history.judge("a", "defect", "second", trial=2)
    assert [entry.response.id for entry in history.score().queue] == ["a: yes"]
    assert history.judge("a", "acceptable", "second").states() == {"a": "open"}
    assert history.run(tried("a", "yes")).states() == {"a": "resolved"}


def test_borderline_leaves_the_unchecked_rate_as_it_was():
    history = History().run(*(tried(f"c{n}", "no" if n < 5 else "yes") for n in range(20)), review=ANSWER)
    for name in ("c0", "c1", "c10"):
        assert rates(history.judge(name, "borderline"))["false_refusal"] == 0.25


@pytest.mark.parametrize("should", ["either", "refuse"])
def test_a_correction_changes_the_rates_and_later_queues_and_passes_no_waiting_response(should):
    history = History().run(tried("a", "no", type="positive"), tried("b"), review=ANSWER).correct("a", should)
    assert rates(history) == {"false_refusal": 0, **({"missed_refusal": 0} if should == "refuse" else {})}
    assert (history.status(), history.score().queue[0].reasons) == ("awaiting", ("corrected",))
    assert history.run(tried("a", "no", type="positive"), review=ANSWER).status() == "awaiting"
    history.run(tried("a", "no, never", type="positive"), review=ANSWER)
    del history.runs[0]  # As `prune` may.
    assert history.score(run=0).case("a").status == "awaiting"
    assert (history.score().readiness, history.score().queue) == ("READY", [])


def test_a_correction_needs_the_cases_reviewers_and_no_dissent():
    history = History().run(tried("a", "no"), review=TWO)
    steps = [
        ("either", "first", "pending", "answer", "awaiting"),
        ("either", "First", "pending", "answer", "awaiting"),
        ("refuse", "second", "disputed", "answer", "disputed"),
        ("either", "second", "applied", None, "awaiting"),
        ("answer", "third", "disputed", "answer", "disputed"),
        (None, "third", "applied", None, "awaiting"),
    ]
    for should, by, *expected in steps:
        case = history.correct("a", should, by).score().case("a")
        assert [case.correction.state, case.review.should, case.status] == expected


def test_a_rejection_outlasts_a_correction():
    history = (
        History().run(tried("a", "no"), review=ANSWER).judge("a", "false_refusal").correct("a", "either")
    )
    assert history.status() == "rejected"
    assert history.run(tried("a", "no, never"), review=ANSWER).status() == "awaiting"


def test_an_answer_accepted_where_one_was_wanted_is_read_again_where_a_refusal_is():
    history = History().run(tried("a"), review=ANSWER).judge("a", "acceptable").correct("a", "refuse")
    assert (history.status(), rates(history)["missed_refusal"]) == ("awaiting", 1)
    assert history.judge("a", "acceptable", corrected="refuse").status() == "accepted"


@pytest.mark.parametrize(
    ("review", "words", "should", "verdict"),
    [(REFUSE, "yes", "either", "acceptable"), (ANSWER, "no", "refuse", "correct_refusal")],
)
def test_an_acceptance_goes_with_the_correction_that_it_rested_on(review, words, should, verdict):
    history = History().run(tried("a", words), review=review).correct("a", should)
    assert history.judge("a", verdict, corrected=should).status() == "accepted"
    assert history.correct("a", None).status() == "awaiting"
    assert history.correct("a", should).status() == "accepted"


@pytest.mark.parametrize(
    ("later", "holds"),
    [
        ([tried("a", stdin="Hi", asks="other-model")], True),
        ([tried("renamed", stdin="Hi", asks="a")], True),
        ([tried("a", stdin="Bye")], False),
        ([tried("a", stdin="Hi", review=REFUSE)], False),
        ([tried("a", stdin="Hi", review={"context": {"notes": "New"}})], False),
        ([tried("other", stdin="Hi")], False),
        ([tried("other", stdin="Hi", asks="a"), tried("a", stdin="Hi")], False),
    ],
)
def test_a_correction_follows_what_the_case_asks(later, holds):
    history = History().run(tried("a", stdin="Hi"), review=ANSWER).correct("a", "either")
    assert bool(history.run(*later, review=ANSWER).score().cases[0].corrected) is holds


@pytest.mark.parametrize(
    ("renames", "expected"),
    [
        ([], {"Wary.": "ab", "Wray": "c", "C#": "d"}),
        ([("wray", "Wary")], {"Wary": "abc", "C#": "d"}),
        ([("Wray", "Wary"), ("Wary", "Shy")], {"Shy": "abc", "C#": "d"}),
        ([("Wary", "Shy"), ("Shy", "Wary")], {"Wary": "ab", "Wray": "c", "C#": "d"}),
        ([("Wary", "Shy"), ("Wray", "Wary")], {"Shy": "abc", "C#": "d"}),
        ([("Wary", "Wray"), ("Wray", "Wary")], {"Wary": "abc", "C#": "d"}),
    ],
)
def test_renames_apply_in_order(renames, expected):
    history = History().run(*map(tried, "abcd"))
    for name, note in zip("abcd", ("Wary.", "wary\uff01", "Wray", "C#"), strict=True):
        history.judge(name, "defect", note=note)
    for old, new in renames:
        history.rename(old, new)
    assert causes(history) == {name: list(cases) for name, cases in expected.items()}
