import evals_tui
from evals_tui.fixture.paths import skill_of
from evals_tui.skills.overview import Guards, SkillOverview
from evals_tui.skills.skills import find_skills
from tests.skills.building import fixture, guard, make_skill, record, registry, save


def test_skills_are_the_folders_with_a_skill_md(tmp_path):
    assert find_skills(tmp_path / "gone") == find_skills(save(tmp_path / "file", "")) == []
    make_skill(tmp_path / "deep" / "a")
    (tmp_path / "loop").symlink_to("loop")
    assert find_skills(tmp_path) == []
    (tmp_path / "b").symlink_to("deep/a")
    make_skill(tmp_path / "a")
    assert find_skills(tmp_path) == [tmp_path / "a", tmp_path / "b"]
    assert skill_of(tmp_path / "fixtures" / "x.json") == skill_of(tmp_path / "x.json") == tmp_path


def test_a_skill_at_a_glance(tmp_path):
    cases = (guard(review={"always": True}), guard("fails", expected={"exit_code": 1}))
    records = registry(record(), record("r2", retained_case="gone"))
    main = fixture(*cases, seams=[{"seam_id": "s"}])
    make_skill(tmp_path, main, regressions=records, files={"run.sh": "echo $EVALS_TUI_TRIAL"})
    seen = SkillOverview(tmp_path)
    assert (seen.posture, seen.findings, seen.readiness, seen.awaiting) == ("agentic_fixture", (), None, 0)
    assert (seen.uncovered_seams, seen.unprotected_regressions) == (1, 1)

    evals_tui.run_fixture(seen.fixture)
    assert (SkillOverview(tmp_path).readiness, SkillOverview(tmp_path).awaiting) == ("USABLE_WITH_GAPS", 2)
    save(seen.fixture, "{")
    broken = SkillOverview(tmp_path)
    assert (broken.posture, broken.fixture, broken.awaiting) == ("invalid_fixture", seen.fixture, 2)


def test_a_ready_run_is_out_of_date_once_the_script_changes(tmp_path):
    make_skill(tmp_path, fixture())
    evals_tui.run_fixture(SkillOverview(tmp_path).fixture)
    assert SkillOverview(tmp_path).out_of_date is None
    save(tmp_path / "run.sh", "exit 1")
    assert "has changed" in SkillOverview(tmp_path).out_of_date


def test_a_bundle_that_cant_be_opened_is_a_finding(tmp_path):
    newer = {"fixtures/evidence/bundle.json": {"schema": "evals_tui.bundle.v9"}}
    seen = SkillOverview(make_skill(tmp_path, fixture(bundle="evidence"), files=newer))
    assert seen.readiness is None
    assert "upgrade" in seen.findings[0]


def test_guards_say_each_thing_once(tmp_path):
    main = fixture(seams=[{"seam_id": "s"}], capability_claims=[{"id": "c"}])
    make_skill(
        tmp_path, main, regressions=registry(record(), record("r2", status="gone"), incidents=["fire"])
    )
    guards = Guards(tmp_path / "fixtures" / "agentic_eval.json")
    assert [(row.seam_id, row.covered) for row in guards.seams] == [("s", False)]
    assert [len(row.problems) for row in guards.regressions] == [0, 1]
    invariant, incident = guards.findings
    assert "invariant" in invariant
    assert "fire" in incident


def test_guards_of_a_fixture_in_no_skill(tmp_path):
    path = save(tmp_path / "eval.json", fixture(guard(seams=["s"]), seams=[{"seam_id": "s"}]))
    assert (Guards(path).seams[0].covered, Guards(path).findings) == (True, ())
    save(tmp_path / "regressions.json", "{")
    save(path, "[")
    assert [finding.split(":")[0] for finding in Guards(path).findings] == [
        "eval.json",
        "regressions.json",
    ]


def test_a_run_is_out_of_date_once_the_program_has_changed(tmp_path):
    make_skill(tmp_path, fixture(), files={"run.sh": "echo one"})
    evals_tui.run_fixture(tmp_path / "fixtures" / "agentic_eval.json")
    assert SkillOverview(tmp_path).out_of_date is None
    save(tmp_path / "run.sh", "echo two")
    assert SkillOverview(tmp_path).out_of_date == "The source has changed since this run."
