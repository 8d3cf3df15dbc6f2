import pytest

import evals_tui
from tests.skills.building import codes, details, fixture, guard, make_skill, record, registry, save

PLAIN = {"exit_code": 0}


def seam(name="s", evidence=("live_e2e",), **keys):
    return {"seam_id": name, "required_evidence": evidence, **keys}


def coverage(command, folder, *cases, live=None, regressions=None, **keys):
    make_skill(folder, fixture(guard("gate"), *cases, **keys), live=live, regressions=regressions)
    return command.json("coverage", "show", folder)


@pytest.mark.parametrize(
    ("keys", "covered", "weak", "present", "step"),
    [
        ({}, True, False, ["live_e2e"], None),
        ({"seams": []}, False, False, [], "add a case of class live_e2e"),
        ({"real_world": False}, False, False, ["deterministic"], "add a case"),
        ({"evidence_class": "adversarial_live_e2e"}, False, False, ["adversarial_live_e2e"], "add a case"),
        (
            {"evidence_class": "live_e2e", "mocked": True},
            False,
            False,
            ["fault_injected_deterministic"],
            "stubs",
        ),
        ({"type": "positive", "readback": True, "expected": PLAIN}, False, True, [], "more than exit code 0"),
    ],
)
def test_a_seam_needs_a_case_of_its_class_that_can_fail(
    command, tmp_path, keys, covered, weak, present, step
):
    result = coverage(command, tmp_path, guard(**{"seams": ["s"], **keys}), seams=[seam()])
    (row,) = result["seams"]
    assert (row["covered"], row["weak_only"], row["present_evidence"]) == (covered, weak, present)
    assert row["missing_evidence"] == ([] if covered else ["live_e2e"])
    assert row["covering_cases"] == (["guard"] if present else [])
    assert row["has_live_coverage"] == any("live" in name for name in present)
    assert [step in gap["next_step"] for gap in result["prioritized_gaps"]] == ([] if covered else [True])
    assert command("coverage", "show", tmp_path, "--strict") == (not covered)


def test_the_live_fixture_counts_and_may_ask_for_more(command, tmp_path):
    live = fixture(guard(seams=["a", "b"]), seams=[seam("b", ["property_or_fuzz"])])
    retired = record("old", seams=["a"], status="RETIRED", retirement="gone")
    records = registry(record(seams=["a"]), retired)
    a, b = coverage(command, tmp_path, seams=[seam("a"), seam("b")], live=live, regressions=records)["seams"]
    assert (a["covered"], a["incident_regressions"]) == (True, ["r1"])
    assert (b["covered"], b["missing_evidence"]) == (False, ["property_or_fuzz"])


def test_gaps_go_by_criticality_then_by_classes_missing(command, tmp_path):
    two = ["live_e2e", "deterministic"]
    coverage(command, tmp_path / "a", seams=[seam("4", two, criticality="optional"), seam("2")])
    coverage(command, tmp_path / "b", seams=[seam("3", criticality="important"), seam("1", two)])
    result = command.json("coverage", "audit", tmp_path)
    assert [gap["skill"] + gap["seam_id"] for gap in result["prioritized_gaps"]] == ["b1", "a2", "b3", "a4"]
    assert (result["summary"]["uncovered"], result["summary"]["critical_uncovered"]) == (4, 2)


def test_undeclared_names_are_findings(command, tmp_path):
    result = coverage(command, tmp_path, guard(seams=["s", "typo"]), seams=[seam(claim_id="gone")])
    assert codes(result) == ["undeclared_seam", "unknown_claim"]
    assert '"typo"' in details(result)


VALUES = {"invariant": "Nothing leaks.", "representations": ["string", "integer"]}
BOTH = {"representations": ["string", "integer"]}


@pytest.mark.parametrize(
    ("claim", "case", "its_seam", "found"),
    [
        ({}, {}, {}, ["no_invariant"]),
        ({"invariant": " "}, {}, {}, ["no_invariant"]),
        ({"derived_from": {"brief": "page 2"}}, {}, {}, []),
        ({"criticality": "important"}, {}, {}, []),
        (VALUES, BOTH, {}, []),
        (VALUES, BOTH, {"criticality": "important"}, ["no_value_representation_seam"]),
        (VALUES, BOTH, {"seam_type": "parsing"}, ["no_value_representation_seam"]),
        (VALUES, BOTH | {"seams": []}, {}, ["no_value_representation_seam", "uncovered_seam"]),
        (VALUES, {"representations": ["string"]}, {}, ["missing_representation"]),
        (VALUES, BOTH | {"type": "negative"}, {}, ["missing_representation"]),
        (VALUES, BOTH | {"supports_claims": []}, {}, ["missing_representation"]),
        ({"invariant": "x", "claim_semantics": "value_bearing"}, BOTH, {}, ["missing_representation"]),
        (VALUES | {"producer_representations": ["string"]}, BOTH, {}, []),
        (VALUES | {"producer_representations": ["integer", "string"]}, BOTH, {}, ["nominal_independence"]),
        ({"invariant": "x", "description": "Removes PII."}, {}, {}, ["undeclared_semantics"]),
    ],
)
def test_findings_on_claims(command, tmp_path, claim, case, its_seam, found):
    result = coverage(
        command,
        tmp_path,
        guard(**{"supports_claims": ["c"], "seams": ["s"], **case}),
        capability_claims=[{"id": "c", **claim}],
        seams=[seam(**{"seam_type": "json-value-representation", **its_seam})],
    )
    assert codes(result) == found


def test_the_last_live_pass_is_apart_from_coverage(command, tmp_path):
    def row():
        (found,) = coverage(command, tmp_path, guard(seams=["s"]), seams=[seam()], bundle="evidence")["seams"]
        assert found["covered"]
        return found["live_last_passed"]

    path = tmp_path / "fixtures" / "agentic_eval.json"
    assert row() is None
    save(tmp_path / "run.sh", "echo fine")
    first = evals_tui.run_fixture(path)["run_id"]
    passed = row()
    assert passed
    save(tmp_path / "run.sh", "echo leak")
    evals_tui.run_fixture(path)
    assert row() == passed
    evals_tui.annotate(path, "guard", "defect", run=first)
    assert row() is None

    save(tmp_path / "fixtures" / "evidence" / "reviews" / "bad.jsonl", "nonsense\n")
    assert codes(command.json("coverage", "show", tmp_path)) == ["damaged_bundle"]


@pytest.mark.parametrize(
    ("case", "keys", "verdict", "code"),
    [
        ({}, {}, "READY", None),
        ({"seams": []}, {}, "NOT_READY", "uncovered_seam"),
        ({"seams": []}, {"seams": []}, "NOT_READY", None),
        ({"execution_mode": "exploration"}, {}, "NOT_READY", "uncovered_seam"),
        (
            {},
            {"capability_claims": [{"id": "no-phone-number-leaks"}]},
            "NOT_READY",
            "no_value_representation_seam",
        ),
    ],
)
def test_the_verdict(command, tmp_path, case, keys, verdict, code):
    result = coverage(command, tmp_path, guard(**{"seams": ["s"]} | case), **{"seams": [seam()]} | keys)
    assert (
        result["summary"]["verdict"]
        == command.json("coverage", "audit", tmp_path)["summary"]["verdict"]
        == verdict
    )
    assert code in codes(result) if code else not codes(result)
