from evals_tui.scoring.lineage import lineages
from tests.scoring.history import BLOCKED, FAIL, History, gives, tried


def rejected(*others):
    return (
        History()
        .run(tried("a", "no"), *others)
        .judge("a", "false_refusal", note="Answer it.", fix_in="prompt")
    )


def test_reject_fix_accept_and_it_asks_no_more():
    history = rejected()
    [item] = history.report()["remediation"]
    assert (item["state"], item["notes"][0]["note"], item["notes"][0]["fix_in"]) == (
        "open",
        "Answer it.",
        "prompt",
    )

    history.run(tried("a", "yes 1", "yes 2"))
    assert (history.states(), history.status()) == ({"a": "recheck"}, "awaiting")
    assert history.judge("a", "acceptable").states() == {"a": "recheck"}
    assert history.judge("a", "acceptable", trial=2).states() == {"a": "resolved"}

    history.run(tried("a", "yes 3"))
    assert (history.states(), history.score().readiness, history.score().queue) == (
        {"a": "resolved"},
        "READY",
        [],
    )
    assert history.states(run=0) == {"a": "open"}

    history.run(tried("a", "no"))
    assert (history.states(), history.status()) == ({"a": "open"}, "rejected")


def test_a_refusal_in_other_words_awaits_review_in_every_later_run():
    history = rejected().run(tried("a", "no, sorry")).run(tried("a", BLOCKED)).run(tried("a", "no way"))
    assert (history.status(), history.score().readiness) == ("awaiting", "USABLE_WITH_GAPS")


def test_only_a_run_with_all_its_trials_resolves_an_item():
    history = rejected().run(tried("a", "yes", None)).judge("a", "acceptable").run(tried("a", "other"))
    assert history.states() == {"a": "recheck"}


def test_what_the_machine_failed_too_is_resolved_by_passing():
    history = History().run(tried("a", FAIL)).judge("a", "defect").run(tried("a", gives("other", "FAIL")))
    assert history.states() == {"a": "recheck"}
    assert history.run(tried("a")).states() == {"a": "resolved"}
    assert history.score().readiness == "READY"


def test_a_note_opens_an_item_on_a_borderline_or_failed_response():
    history = History().run(tried("noted"), tried("bare"), tried("failed", FAIL), tried("fine"))
    history.judge("noted", "borderline", note="Check.").judge("bare", "borderline")
    history.judge("failed", "acceptable", note="Mend the fixture.").judge("fine", "acceptable", note="Good.")
    assert history.states() == {"noted": "open", "failed": "open"}


def test_undoing_the_rejection_removes_the_item():
    assert rejected().run(tried("a")).judge("a", None, run=0).states() == {}


def test_a_rename_drops_no_veto():
    assert rejected().run(tried("b", "no", asks="a")).status("b") == "rejected"
    history = rejected().run(tried("b", "no, sorry", asks="a"))
    assert (history.states(), history.status("b")) == ({"b": "recheck"}, "awaiting")


def test_changing_the_command_drops_no_veto():
    assert rejected().run(tried("a", "no", asks="in other words")).status() == "awaiting"


def test_cases_that_trade_names_keep_their_own_past():
    history = rejected(tried("b")).run(tried("a", asks="b"), tried("b", "no, sorry", asks="a"))
    assert history.states() == {"b": "recheck"}


def test_a_past_does_not_grow_faster_than_the_runs():
    history = History()
    for number in range(12):
        history.run(*(tried(f"row-{row}", asks=str((row + number) % 4)) for row in range(4)))
    assert {len(lineage) for lineage in lineages(history.runs).values()} == {12}


def test_a_case_that_has_left_the_fixture_is_orphaned():
    history = rejected().run(tried("b"))
    assert history.states() == {"a": "orphaned"}
    assert any("orphaned" in warning for warning in history.report()["warnings"])


def test_a_rejection_whose_run_is_not_in_the_bundle_still_causes_a_recheck():
    history = rejected().run(tried("a", "no, sorry"))
    del history.runs[0]
    assert history.status() == "awaiting"
    assert history.judge("a", "acceptable").states() == {"a": "resolved"}
