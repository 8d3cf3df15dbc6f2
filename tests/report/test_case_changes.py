from evals_tui.report.case_changes import compare_cases
from tests.scoring.history import BLOCKED, FAIL, PASS, History, tried

CHANGES = {
    "mended": (FAIL, PASS),
    "answers-now": ("no", "yes"),
    "was-rejected": ("yes", "other"),
    "still-refuses": ("no", "no, sorry"),
    "refuses-now": ("yes", "no"),
    "breaks": (PASS, FAIL),
    "was-not-run": (None, FAIL),
    "accepted": ("yes", "no"),
    "reworded": ("yes", "other"),
    "blocked": (FAIL, BLOCKED),
    "left-out": (FAIL, None),
}


def test_what_a_change_did():
    history = History()
    for side, more in enumerate(([tried("removed", FAIL)], [])):
        history.run(
            *(tried(name, both[side]) for name, both in CHANGES.items()), *more, review={"should": "answer"}
        )
    history.judge("was-rejected", "defect", run=0).judge("accepted", "acceptable")
    found = compare_cases(history.score(0), history.score(1))
    assert [change.case for change in found.fixed] == ["mended", "answers-now", "was-rejected"]
    assert [change.case for change in found.still_wrong] == ["still-refuses"]
    assert [change.case for change in found.newly_wrong] == ["refuses-now", "breaks", "was-not-run"]
    assert list(found.not_compared) == ["removed", "blocked", "left-out"]


def test_the_response_shown_is_the_wrong_one():
    history = History().run(tried("a"), review=(should := {"should": "answer"}))
    history.run(tried("a", "yes", "no"), review=should)
    [change] = compare_cases(history.score(0), history.score(1)).newly_wrong
    assert (change.before.response_id, change.after.response_id) == ("a: yes", "a: no")
