"""Evidence classes, slots, claims, exemptions and the representation matrix."""

from datetime import UTC, datetime

import pytest

from evals_tui.bundle.records.trial import ArtifactRecord
from tests.scoring.history import BLOCKED, FAIL, PASS, History, gives, tried

ASK = ["../ask/run.sh", "tau-dag", "--handler", "webgpt"]
EXEMPTION = {
    "evidence_class": "live_e2e",
    "reason_code": "no_sandbox",
    "justification": "The vendor has no test account.",
    "owner": "example",
    "expires": "2030-06-15",
}


def files(*artifacts):
    return {"exit_code": 0, "artifacts": [{"path": a} if isinstance(a, str) else a for a in artifacts]}


def unit(name="unit", *trials, **keys):
    return tried(name, *trials, **{"supports_claims": "works", **keys})


def live(name="live", *trials, **keys):
    return unit(name, *trials, **{"evidence_class": "live_e2e", "expected": files("out"), **keys})


def claimed(*cases, **keys):
    return History().run(*cases, capability_claims=[{"id": "works", **keys}])


def claim_in(history, **options):
    return history.report(**options)["capability_readiness"]["claims"][0]


def stale(*paths):
    return gives(artifacts=tuple(ArtifactRecord(path=path, stale=True) for path in paths))


BARE = {"expected": {"exit_code": 0, "stdout_contains": "saved"}}
FAULT = "fault_injected_deterministic"


@pytest.mark.parametrize(
    ("case", "effective", "codes"),
    [
        (unit(), "deterministic", []),
        (unit(evidence_class="property_or_fuzz", mocked=True), "property_or_fuzz", []),
        (unit(real_world=True, readback=True), "live_e2e", []),
        (unit(real_world=True), "deterministic", []),
        (live(), "live_e2e", []),
        (live(evidence_class="adversarial_live_e2e"), "adversarial_live_e2e", []),
        (live(expected={"exit_code": 0, "stdout_excludes": "555"}), "live_e2e", []),
        (live(**BARE), FAULT, ["no_readback"]),
        (live(**BARE, type="positive"), "deterministic", ["no_readback"]),
        (live(**BARE, mocked=True), FAULT, ["stub_input", "no_readback"]),
        (live(command=["touch", "out"]), "deterministic", ["no_entry_point"]),
        (live("live", PASS, stale("out")), FAULT, ["no_readback"]),
        (live("live", stale("out"), expected=files("out", "new")), "live_e2e", []),
        (live("live", stale("out"), readback=True), "live_e2e", []),
        (live(command=ASK, expected=files("node-receipt.json")), "deterministic", ["ask_not_executed"]),
        (live(command=[*ASK, "--execute"]), FAULT, ["ask_no_receipt"]),
        (live(command=[*ASK, "--execute"], expected=files("a/response.md")), "live_e2e", []),
    ],
)
def test_evidence_classes(case, effective, codes):
    found = claimed(case).report()["cases"][0]
    assert (found["outcome"], found["effective_evidence_class"]) == ("PASS", effective)
    assert [each["code"] for each in found["evidence_disqualifiers"]] == codes


@pytest.mark.parametrize(
    ("cases", "slot", "verdict", "step"),
    [
        ([unit(), live()], "PROVEN", "PROVEN", "Nothing"),
        ([unit(), live(), live("b", BLOCKED, required=False)], "PROVEN", "PROVEN", "Nothing"),
        ([unit(), live(), live("b", FAIL, required=False)], "FAILED", "FAILED", "Mend"),
        ([unit(), live(), unit("b", FAIL, evidence_class="property_or_fuzz")], "PROVEN", "FAILED", "Mend"),
        ([unit(), live(), live("b", None)], "MISSING", "PARTIALLY_PROVEN", "Run every trial of b"),
        ([unit(), live(review={"always": True})], "AWAITING_REVIEW", "PARTIALLY_PROVEN", "Review"),
        (
            [unit(), live(), unit("b", evidence_class="human_evaluation")],
            "PROVEN",
            "PARTIALLY_PROVEN",
            "Review",
        ),
        ([unit(), live("b", BLOCKED)], "BLOCKED", "BLOCKED_EXTERNAL", "Unblock b"),
        ([tried("unrelated"), live("b", BLOCKED)], "BLOCKED", "NOT_ESTABLISHED", "Add a deterministic"),
        ([unit(), live(**BARE)], "MISSING", "PARTIALLY_PROVEN", "assert on an artifact"),
        (
            [unit(), live(evidence_class="adversarial_live_e2e")],
            "MISSING",
            "PARTIALLY_PROVEN",
            "Add a live_e2e",
        ),
        ([tried("unrelated")], "MISSING", "NOT_ESTABLISHED", "Add a"),
    ],
)
def test_slots_and_verdicts(cases, slot, verdict, step):
    history = claimed(*cases, evidence_required=["deterministic", "live_e2e"])
    found = claim_in(history)
    assert (found["per_class"]["live_e2e"]["status"], found["verdict"]) == (slot, verdict)
    assert step in found["next_step"]
    assert history.score().readiness == {"PROVEN": "READY", "FAILED": "NOT_READY"}.get(
        verdict, "USABLE_WITH_GAPS"
    )


def test_a_claim_needs_live_evidence_unless_it_says_otherwise():
    found = claim_in(claimed(unit(), live(**BARE)))
    assert found["required_evidence"] == found["missing_evidence"] == ["live_e2e"]
    assert (found["supporting_cases"], found["unqualified_live_cases"]) == (["unit", "live"], ["live"])
    assert History().run(tried("a")).report()["capability_readiness"] == {}


@pytest.mark.parametrize("keys", [{"evidence_class": "human_evaluation"}, {"review": {"always": True}}])
def test_only_people_fill_the_human_slot(keys):
    history = claimed(
        unit("a", "one", "two", required=False, **keys), unit(), evidence_required="human_evaluation"
    )
    history.judge("a", "acceptable")
    assert claim_in(history)["per_class"]["human_evaluation"] == {
        "status": "AWAITING_REVIEW",
        "cases": ["a"],
        "reviewers": [{"name": "first", "via": "cli", "verdicts": 1}],
    }
    assert history.score().only_review_is_outstanding
    assert history.judge("a", "acceptable", trial=2).score().readiness == "READY"
    assert claim_in(history.judge("a", "defect", trial=2))["verdict"] == "FAILED"


@pytest.mark.parametrize(
    ("artifacts", "trial", "proven"),
    [
        (["x", "y"], PASS, True),
        (["x"], PASS, False),
        (["x", "./x"], PASS, False),
        (["x", {"path": "y", "absent": True}], PASS, False),
        (["x", "y"], stale("y"), False),
        ([{"path": "x", "claim": "a"}, {"path": "y", "claim": "b"}], PASS, True),
        ([{"path": "x", "claim": "a"}, {"path": "x", "claim": "b"}], PASS, False),
        ([{"path": "x", "claim": "a"}, "y"], PASS, False),
    ],
)
def test_a_live_case_needs_a_file_of_its_own_for_each_claim(artifacts, trial, proven):
    case = live("live", trial, supports_claims=["a", "b"], expected=files(*artifacts))
    score = History().run(case, capability_claims=[{"id": "a"}, {"id": "b"}]).score()
    assert {claim.verdict for claim in score.claims} == {"PROVEN" if proven else "NOT_ESTABLISHED"}


@pytest.mark.parametrize(
    ("change", "valid"),
    [
        ({}, True),
        ({"expires": "2030-06-15T12:00:01Z"}, True),
        ({"expires": "2030-06-15T13:00:00+02:00"}, False),
        ({"expires": "2030-06-14"}, False),
        ({"expires": "never"}, False),
        ({"expires": 2099}, False),
        *(({key: None}, False) for key in EXEMPTION),
        ({"owner": " "}, False),
    ],
)
def test_an_exemption_is_shown_or_ignored_and_proves_nothing(change, valid):
    history = claimed(
        unit(), evidence_required=["deterministic", "live_e2e"], exemptions=[EXEMPTION | change]
    )
    found = claim_in(history)
    assert found["per_class"]["live_e2e"]["status"] == ("EXEMPT" if valid else "MISSING")
    assert (found["verdict"], found["exempt_evidence"]) == ("PARTIALLY_PROVEN", ["live_e2e"] * valid)
    assert any("is ignored" in warning for warning in history.report()["warnings"]) is not valid


def test_an_exemption_is_good_through_its_day_in_utc():
    history = claimed(unit(), exemptions=[EXEMPTION])
    assert claim_in(history, now=datetime(2030, 6, 15, 23, 59, 59, tzinfo=UTC))["exempt_evidence"]
    assert not claim_in(history, now=datetime(2030, 6, 16, tzinfo=UTC))["exempt_evidence"]


CSV = {"domain_profile": "csv-cell-v1"}
BOTH = ["quoted", "unquoted"]


def covering(*trials, checks=None, **keys):
    expected = {"exit_code": 0, **({"stdout_excludes": ["555"]} if checks is None else checks)}
    return unit("b", *trials, expected=expected, **keys)


@pytest.mark.parametrize(
    ("claim", "case", "holes", "proven"),
    [
        (CSV, covering(representations=BOTH), [], True),
        (CSV, covering(representations="quoted"), ["unquoted"], False),
        (CSV, covering(representations=BOTH, type="negative"), BOTH, False),
        (CSV, covering(BLOCKED, representations=BOTH), BOTH, False),
        (CSV, covering(representations=BOTH, checks={}), BOTH, False),
        (CSV, covering(representations=BOTH, checks={"artifacts": [{"path": "out"}]}), BOTH, False),
        (
            CSV,
            covering(representations=BOTH, checks={"artifacts": [{"path": "out", "excludes": "5"}]}),
            [],
            True,
        ),
        (CSV, covering(representations=BOTH, checks={"exit_code": 1}), [], True),
        (CSV, tried("b", representations=BOTH), BOTH, False),
        (CSV | {"representations": "tabbed"}, covering(representations=BOTH), ["tabbed"], False),
        ({"domain_profile": "sqlite-type-v1"}, unit(), ["TEXT", "INTEGER", "REAL"], False),
        ({"claim_semantics": "value_bearing"}, unit(representations=BOTH), [], False),
        ({"description": "Removes PII"}, unit(), [], False),
        ({"description": "Never logs credentials"}, unit(), [], False),
        ({"description": "No phone number reaches the output in any form"}, unit(), [], False),
        ({"description": "Masks account numbers"}, unit(), [], False),
        ({"description": "Replaces all identifiers"}, unit(), [], False),
        ({"description": "개인정보를 지운다"}, unit(), [], False),
        ({"description": "Counts the number of phones in stock"}, unit(), [], True),
        ({"description": "Books the secretary"}, unit(), [], True),
        ({"description": "Removes PII", "claim_semantics": "protocol"}, unit(), [], True),
        (CSV | {"description": "Removes PII"}, covering(representations=BOTH), [], True),
    ],
)
def test_the_representation_matrix(claim, case, holes, proven):
    found = claim_in(claimed(live(), case, **claim))
    assert found["missing_representations"] == holes
    assert found["verdict"] == ("PROVEN" if proven else "PARTIALLY_PROVEN")


@pytest.mark.parametrize(
    ("proven", "unproven", "ready"),
    [("high", "important", True), ("optional", "high", False), ("important", "optional", False)],
)
def test_critical_claims_decide_or_all_if_none_is(proven, unproven, ready):
    claims = [{"id": "works", "criticality": proven}, {"id": "other", "criticality": unproven}]
    assert (History().run(live(), capability_claims=claims).score().readiness == "READY") is ready
