import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.skills.building import codes, details, fixture, guard, make_skill, record, registry

FIXTURE = fixture(
    capability_claims=[{"id": "c"}],
    seams=[{"seam_id": "s"}, {"seam_id": "numbers", "seam_type": "value-representation"}],
)


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).date().isoformat()


def proof(**keys):
    return {"fail_before_fix": record()["fail_before_fix"] | keys}


@pytest.mark.parametrize(
    ("keys", "found", "said"),
    [
        ({"claim_ids": "c", "seams": ["s"], "status": "active", "notes": "kept"}, [], ""),
        ({"retained_case": "gaurd"}, ["unprotected"], 'did you mean "guard"'),
        ({"retained_case": None}, ["unprotected"], "has no guard"),
        ({"retained_fixture": "gone.json"}, ["invalid_fixture", "unprotected"], "gone.json is missing"),
        ({"retained_fixture": "more/other.json", "retained_case": "elsewhere"}, [], ""),
        ({"fail_before_fix": None}, ["never_proven_fail_before_fix"], "never shown"),
        (proof(proven=0), ["never_proven_fail_before_fix"], "never shown"),
        (proof(proof_command=["false"]), ["unusable_proof"], "constant"),
        ({"claims_threatened": ["x"]}, ["unknown_claim"], '"x"'),
        ({"seam_ids": ["x"]}, ["unknown_seam"], '"x"'),
        ({"representation": "integer", "seams": ["s"]}, ["representation_without_seam"], "value-repr"),
        ({"representation": "integer", "seams": ["numbers"]}, [], ""),
        ({"evidence_class": "live_e2e"}, ["stale_live_proof"], "no date"),
        ({"evidence_class": "live_e2e", "last_proven": days_ago(29)}, [], ""),
        (
            {"evidence_class": "adversarial_live_e2e", "last_proven": days_ago(31)},
            ["stale_live_proof"],
            "30 days",
        ),
        ({"evidence_class": "live_e2e", **proof(last_proven=days_ago(1) + "T10:00:00Z")}, [], ""),
        ({"evidence_class": "deterministic", "last_proven": days_ago(400)}, [], ""),
        (
            {"evidence_class": "live_e2e", "last_proven": "2999-01-01"},
            ["invalid_record", "stale_live_proof"],
            "past",
        ),
        ({"last_proven": "01/02/2024"}, ["invalid_record"], "YYYY-MM-DD"),
        ({"evidence_class": "live-e2e"}, ["invalid_record"], 'did you mean "live_e2e"'),
        (proof(output_contain="x"), ["invalid_record"], 'did you mean "output_contains"'),
        ({"status": "EXEMPT", "retained_case": "gone"}, [], ""),
        ({"status": "RETIRED", "retirement": {"reason": "removed"}, "retained_case": "gone"}, [], ""),
        (
            {"status": "RETIRED", "retirement": " ", "retained_case": "x"},
            ["invalid_record", "unprotected"],
            "reason",
        ),
    ],
)
def test_what_is_wrong_with_a_record(command, tmp_path, keys, found, said):
    other = {"fixtures/more/other.json": fixture(guard("elsewhere"))}
    make_skill(tmp_path, FIXTURE, regressions=registry(record(**keys)), files=other)
    result = command.json("regressions", "show", tmp_path)
    assert codes(result) == found
    assert said in details(result)
    assert bool(result["regressions"][0]["problems"]) == bool(found)
    for key in ("unprotected", "never_proven_fail_before_fix", "stale_live_proof"):
        assert result["summary"][key] == (key in found)
    assert command("regressions", "show", tmp_path, "--strict") == bool(found)


def test_a_guard_behind_the_gate_is_not_all_well(command, tmp_path):
    make_skill(tmp_path, fixture(trials=1), regressions=registry(record()))
    (row,) = command.json("regressions", "show", tmp_path)["regressions"]
    assert not row["unprotected"]
    assert "passes the gate" in row["problems"][0]


def test_freshness_days(command, tmp_path):
    make_skill(
        tmp_path, FIXTURE, regressions=registry(record(evidence_class="live_e2e", last_proven=days_ago(5)))
    )
    for days, stale in ((0, 1), (4, 1), (6, 0)):
        result = command.json("regressions", "show", tmp_path, "--freshness-days", days)
        assert result["summary"]["stale_live_proof"] == stale


def test_a_broken_record_hides_neither_itself_nor_the_others(command, tmp_path):
    records = (record(**proof(proof_command="bash x.sh")), 7, record("r2", retained_case="gone"), record())
    make_skill(tmp_path, FIXTURE, regressions=registry(*records))
    rows = command.json("regressions", "show", tmp_path)["regressions"]
    assert [(row["regression_id"], row["unprotected"]) for row in rows] == [
        ("r1", False),
        ("regressions[1]", True),
        ("r2", True),
        ("r1", False),
    ]
    assert '["bash", "x.sh"]' in rows[0]["problems"][0]
    assert "also that of regressions[0]" in rows[3]["problems"][0]


def test_open_incidents_need_a_record(command, tmp_path):
    records = [
        record("a", incident="I-1"),
        record("b", incident={"issue": 12}),
        record("c", incident="words"),
    ]
    mapped = [{"id": "I-1"}, {"id": "I-2", "issue": "12"}, "words", {"id": "I-3", "status": "Closed"}]
    unmapped = [{"receipt": "r.json", "status": "open"}, {"date": "today"}, "other words"]
    make_skill(tmp_path, FIXTURE, regressions=registry(*records, incidents=mapped + unmapped))
    result = command.json("regressions", "show", tmp_path)
    assert result["summary"]["unmapped_incidents"] == 3
    assert all(name in details(result) for name in ("r.json", "today", "other words"))


def test_audit_sums_the_skills_and_runs_nothing(command, tmp_path):
    retired = record("old", status="RETIRED", retirement="gone")
    make_skill(
        tmp_path / "a", FIXTURE, regressions=registry(record(), retired), files={"prove.sh": "touch ran"}
    )
    make_skill(tmp_path / "b", "{", regressions=registry(record(claim_ids=["c"])))
    path = make_skill(tmp_path / "c", FIXTURE) / "fixtures" / "regressions.json"
    path.write_bytes(json.dumps(registry(record()), indent=1).replace("\n", "\r\n").encode("utf-16"))
    result = command.json("regressions", "audit", tmp_path)
    assert [result["summary"][key] for key in ("total", "active", "retired", "unprotected")] == [4, 3, 1, 1]
    assert [codes(skill) for skill in result["skills"]] == [[], ["invalid_fixture", "unprotected"], []]
    assert not list(tmp_path.rglob("ran"))


def test_a_record_is_protected_while_its_guard_is_there(command, tmp_path):
    records = (
        record(),
        record("r2", retained_case="gone"),
        record("r3", retained_case="gone", status="EXEMPT"),
    )
    rows = command.json(
        "regressions", "show", make_skill(tmp_path, fixture(), regressions=registry(*records))
    )
    assert [row["protected"] for row in rows["regressions"]] == [True, False, False]
