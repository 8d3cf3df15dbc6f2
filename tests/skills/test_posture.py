import json
import os

import pytest

from tests.skills.building import codes, details, fixture, guard, make_skill, record, registry, save

SCAFFOLD = fixture(eval_kind="scaffold")
SLOP = fixture(guard(type="positive"))


@pytest.mark.parametrize(
    ("name", "parts", "posture", "found"),
    [
        ("agentic-evals", {"main": fixture(eval_kind="runner_selftest")}, "eval_provider", []),
        ("eval-skills", {"main": "{"}, "eval_provider", ["invalid_fixture"]),
        ("a", {"main": "{", "text": "eval_not_required"}, "invalid_fixture", ["invalid_fixture"]),
        ("a", {"main": fixture(), "live": []}, "invalid_fixture", ["invalid_fixture"]),
        ("a", {"main": SCAFFOLD}, "scaffold_only", ["scaffold_only"]),
        ("a", {"main": SCAFFOLD, "live": fixture()}, "agentic_fixture", ["scaffold_only"]),
        ("a", {"main": SLOP}, "rejected_fixture", ["rejected_fixture"]),
        ("a", {"main": fixture(), "live": SLOP}, "rejected_fixture", ["rejected_fixture"]),
        ("a", {"main": fixture(), "files": {"fixtures/eval.json": {}}}, "agentic_fixture", []),
        ("a", {"live": fixture()}, "agentic_fixture", []),
        ("a", {"main": fixture(eval_kind="runner_selftest")}, "agentic_fixture", ["runner_selftest"]),
        ("a", {"main": fixture(), "regressions": "[1,]"}, "agentic_fixture", ["invalid_registry"]),
        (
            "a",
            {"main": fixture(), "regressions": registry(record(status=1))},
            "agentic_fixture",
            ["invalid_record"],
        ),
        ("a", {"files": {"fixtures/eval.json": {}}, "text": "eval-skills"}, "legacy_eval_fixture", []),
        ("a", {"files": {"fixtures/eval.json": "{"}}, "legacy_eval_fixture", ["invalid_fixture"]),
        ("a", {"text": "composes: [/agentic-evals]\neval_not_required"}, "delegates_to_eval_skill", []),
        ("a", {"text": "see my-agentic-evals-notes"}, "missing", ["missing_eval"]),
        ("a", {"text": "eval_not_required: true"}, "eval_not_required", []),
        ("a", {"text": "eval_not_required: no code is run"}, "eval_not_required", []),
        ("a", {"text": "An evaluation is not required."}, "eval_not_required", []),
        ("a", {"text": "eval_not_required: false"}, "missing", ["missing_eval"]),
        ("a", {"text": 'eval_not_required: "no"\r\n'}, "missing", ["missing_eval"]),
        ("a", {"text": "Retrieval is not required."}, "missing", ["missing_eval"]),
        ("a", {"text": "eval_not_required", "files": {"run.sh": ""}}, "missing", ["missing_eval"]),
        ("a", {"text": "eval_not_required", "files": {"sanity.sh": ""}}, "missing", ["missing_eval"]),
    ],
)
def test_the_first_posture_that_matches(command, tmp_path, name, parts, posture, found):
    make_skill(tmp_path / name, **parts)
    result = command.json("audit-skills", tmp_path)
    (skill,) = result["skills"]
    assert (skill["skill"], skill["eval_posture"], codes(skill)) == (name, posture, found)
    assert result["summary"] == {"skills_checked": 1, "posture_counts": {posture: 1}, "findings": len(found)}
    assert (skill["recommended_action"] != "none") == (bool(found) or posture == "legacy_eval_fixture")
    assert command("audit-skills", tmp_path, "--strict") == bool(found)


@pytest.mark.parametrize("audit", [["audit-skills"], ["regressions", "audit"], ["coverage", "audit"]])
@pytest.mark.parametrize("name", ["agentic_eval.json", "regressions.json"])
def test_a_file_that_cant_be_read_is_a_finding_with_its_cause(command, tmp_path, audit, name):
    breakages = {
        "binary": (lambda path: path.write_bytes(b"\x80\x81\x82"), "not UTF-8"),
        "comma": (lambda path: path.write_text('{"a": 1,\n}'), "trailing comma"),
        "folder": (lambda path: path.mkdir(), "not a regular file"),
        "link": (lambda path: path.symlink_to("gone"), "no such file"),
        "pipe": (os.mkfifo, "not a regular file"),
    }
    for skill, (damage, _) in breakages.items():
        (make_skill(tmp_path / skill) / "fixtures").mkdir()
        damage(tmp_path / skill / "fixtures" / name)
    skills = command.json(*audit, tmp_path)["skills"]
    assert [skill["skill"] for skill in skills] == list(breakages)
    for skill in skills:
        assert f"fixtures/{name}: " in details(skill)
        assert breakages[skill["skill"]][1] in details(skill)
    assert command(*audit, tmp_path, "--strict") == 1
    assert "trailing comma" in command.out


def test_skill_md_as_people_save_it(command, tmp_path):
    for encoding in ("cp1252", "utf-16"):
        (make_skill(tmp_path / encoding) / "SKILL.md").write_bytes("café eval_not_required".encode(encoding))
    (make_skill(tmp_path / "z", fixture(), text=None) / "SKILL.md").symlink_to("gone")
    *saved, broken = command.json("audit-skills", tmp_path)["skills"]
    assert [skill["eval_posture"] for skill in saved] == ["eval_not_required"] * 2
    assert codes(broken) == ["unreadable_skill"]


def test_a_wrong_root_never_looks_clean(command, tmp_path):
    assert command("audit-skills", tmp_path / "gone") == 2
    assert "no such file" in command.err
    assert command("audit-skills", tmp_path) == 0
    assert "has a SKILL.md" in command.out
    for audit in (["audit-skills"], ["regressions", "audit"], ["coverage", "audit"]):
        assert command(*audit, tmp_path, "--strict") == 1
    assert command("coverage", "show", tmp_path) == 2
    make_skill(tmp_path / "only")
    assert command.json("audit-skills", tmp_path / "only")["skills"][0]["skill"] == "only"
    assert command("coverage", "show", tmp_path) == 2
    assert "such as only" in command.err


def test_names_stay_text(command, tmp_path):
    make_skill(tmp_path / "\x1b[2J[red]\n결과")
    assert command("audit-skills", tmp_path) == 0
    assert "␛[2J[red]↵결과" in command.out
    assert "\x1b" not in command.out


def test_output_replaces_only_an_earlier_output(command, tmp_path):
    skill = make_skill(tmp_path / "a", fixture(), regressions=registry())
    for _ in range(2):
        assert command("audit-skills", tmp_path, "-o", tmp_path / "new" / "audit.json") == 0
    assert json.loads((tmp_path / "new" / "audit.json").read_text()) == command.json("audit-skills", tmp_path)
    for path in (*skill.glob("fixtures/*"), save(tmp_path / "notes.txt", "mine")):
        before = path.read_bytes()
        assert command("regressions", "verify", skill, "-o", path) == 2
        assert path.read_bytes() == before
    assert command("audit-skills", tmp_path, "-o", skill) == 2


@pytest.mark.parametrize(
    ("earlier", "code"),
    [
        ({"schema": "agentic_evals.skill_posture_audit.v1"}, 0),
        ({"findings": ["x" * 2000], "schema": "agentic_evals.skill_posture_audit.v1"}, 0),
        ({"schema": "agentic_evals.regressions.v1"}, 2),
    ],
)
def test_a_report_of_the_original_runner_is_replaced(command, tmp_path, earlier, code):
    output = save(tmp_path / "audit.json", earlier)
    assert command("audit-skills", make_skill(tmp_path / "skill"), "-o", output) == code
    assert ("evals_tui.skill_audit.v1" in output.read_text()) is (code == 0)
