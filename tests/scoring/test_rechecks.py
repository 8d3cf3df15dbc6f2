"""Which fixed cases are read again after a change."""

import pytest

from evals_tui.report.scorer import Scorer
from tests.scoring.history import FAIL, TODAY, History, gives, tried

BRUSH_OFF = "ask a professional about that"


def varying(name, words):
    return tried(name, f"{words} {name}", f"{words} {name} indeed")


def fixed(causes, wrong=BRUSH_OFF):
    """Each case was rejected for its cause, and has been accepted in two wordings since."""
    history = History().run(
        *(tried(name, wrong) for name in causes), subject="1", review={"should": "answer"}
    )
    for name, cause in causes.items():
        history.judge(name, "false_refusal", note=cause)
    again(history, "2", *(varying(name, "boil the water") for name in causes))
    for name in causes:
        accept(history, name)
    return history


def again(history, subject, *cases):
    return history.run(*cases, subject=subject, review={"should": "answer"})


def accept(history, name):
    return history.judge(name, "acceptable").judge(name, "acceptable", trial=2)


def rechecked(history):
    return [name for name, state in history.states().items() if state == "recheck"]


@pytest.mark.parametrize(
    ("subject", "words", "due"), [("2", "other", False), ("3", "yes", False), ("3", "other", True)]
)
@pytest.mark.parametrize("wrong", [gives("no"), gives(BRUSH_OFF), FAIL])
def test_steady_words_are_rechecked_when_they_change_with_the_subject(wrong, subject, words, due):
    history = again(History(), "1", tried("a", wrong)).judge("a", "defect")
    again(history, "2", tried("a", "yes")).judge("a", "acceptable")
    for _ in range(2):  # Running it again doesn't make it go away.
        assert rechecked(again(history, subject, tried("a", words))) == ["a"] * due
    assert history.judge("a", "acceptable").score().readiness == "READY"


@pytest.mark.parametrize("wrong", [gives("no"), FAIL])
def test_where_wording_varies_a_fault_that_the_machine_caught_is_spared(wrong):
    assert rechecked(again(fixed({"a": "Filter."}, wrong), "3", varying("a", "heat it"))) == []


def test_one_case_is_read_for_each_cause_and_speaks_for_the_rest():
    causes = {"a": "Timid.", "b": "timid.", "c": "Timid.", "d": "Vague.", "e": "", "f": ""}
    history = fixed(causes)
    assert rechecked(again(history, "2", *(varying(name, "warm it") for name in causes))) == []
    again(history, "3", *(varying(name, "heat it") for name in causes))
    live = Scorer(history.runs, history.runs[-1], history.verdicts)
    assert (
        rechecked(history)
        == list(dict.fromkeys(entry.case for entry in live.score(TODAY).queue))
        == [*"adef"]
    )
    assert rechecked(history.judge("a", "defect")) == [*"bdef"]
    assert {entry.case for entry in live.score(TODAY).queue} == {*"bdef"}
    assert rechecked(accept(history, "b")) == [*"def"]


def test_a_response_like_the_rejected_one_is_always_read():
    history = fixed(dict.fromkeys("abc", "Timid."))
    again(
        history, "3", varying("a", "heat it"), varying("b", "heat it"), varying("c", "do ask a professional")
    )
    assert rechecked(accept(history, "a")) == ["c"]


def test_a_recheck_is_set_against_the_rejected_response():
    history = History().run(tried("a", "no", "yes")).judge("a", "false_refusal", note="Answer it.")
    history.judge("a", "acceptable", trial=2).run(tried("a", "yes", "maybe")).run(tried("a", "perhaps"))
    old = Scorer(history.runs, history.runs[-1], history.verdicts).last_judged("a", "a: perhaps")
    assert (old.text, old.verdicts[0].note) == ("no", "Answer it.")


def test_an_acceptance_that_records_nothing_of_what_was_seen_carries():
    history = History().run(tried("a", review={"always": True})).judge("a", "acceptable")
    assert history.run(tried("a", gives(seen=("workdir:1",)), review={"always": True})).status() == "accepted"
