"""The guide in docs/ci.md, played with git clones, and the fixture that the skill for coding agents shows."""

import json
import re
from datetime import timedelta

import pytest

import evals_tui
from evals_tui.cli.main import main
from tests.support import REPOSITORY, case, git

FIXTURE = "skills/count/fixtures/agentic_eval.json"
TO_COPY = REPOSITORY / "fixtures" / "to-copy"
# Its wording varies, as a model's does.
SCRIPT = 'n=$(wc -w); [ $n = 0 ] && { echo "Give me words. ($(date +%N))"; exit 2; }; echo $n\n'


def push(clone):
    git(clone, "add", ".")
    git(clone, "commit", "-m", "Change")
    git(clone, "push", "origin", "HEAD:main")


def test_a_pull_request_gets_to_green_and_one_that_weakens_its_fixture_is_shown(
    tmp_path, monkeypatch, capsys
):
    def clone(name):
        git(tmp_path, "clone", "origin", name)
        monkeypatch.chdir(tmp_path / name)
        return tmp_path / name

    def ci(name):
        clone(name)
        capsys.readouterr()
        code, printed = main(["run", "skills", "--changed"]), " ".join(capsys.readouterr().out.split())
        for ending in ("md", "zip"):
            assert main(["export", FIXTURE, "-o", str(tmp_path / f"{name}.{ending}")]) == 0
        return code, printed, (tmp_path / f"{name}.md").read_text()

    git(tmp_path, "init", "--bare", "origin")
    author = clone("author")
    fixture = json.loads(re.search(r"(?s)```json\n(.*?)```", (TO_COPY / "evals-tui/SKILL.md").read_text())[1])
    fixture["capability_claims"] = [{"id": "helps", "evidence_required": "human_evaluation"}]
    fixture["cases"][1]["supports_claims"] = ["helps"]
    (author / FIXTURE).parent.mkdir(parents=True)
    (author / FIXTURE).write_text(json.dumps(fixture))
    (author / "skills/count/run.sh").write_text(SCRIPT)
    (author / "skills/count/SKILL.md").write_text("Count words.\n")
    push(author)
    assert ci("first")[0] == 4

    reviewer = clone("reviewer")
    assert main(["merge", str(tmp_path / "first.zip"), "--into", FIXTURE]) == 0
    assert evals_tui.read_report(FIXTURE)["exit_code"] == 4
    for trial in (1, 2):
        evals_tui.annotate(FIXTURE, "explains-empty-input", "acceptable", reviewer="example", trial=trial)
    slot = evals_tui.read_report(FIXTURE)["capability_readiness"]["claims"][0]["per_class"][
        "human_evaluation"
    ]
    assert slot["reviewers"] == [{"name": "example", "via": "cli", "verdicts": 2}]
    (reviewer / "README.md").write_text("No part of the source.\n")
    push(reviewer)
    code, printed, summary = ci("second")
    assert code == 0 and "not run again" in printed and "2 by command" in summary

    del fixture["capability_claims"], fixture["cases"][1]["supports_claims"], fixture["cases"][1]["review"]
    del fixture["cases"][0]["expected"]["stdout_contains"]
    (reviewer / FIXTURE).write_text(json.dumps(fixture))
    push(reviewer)
    code, printed, summary = ci("third")
    assert code == 0 and "fixture_weakened" in printed and "the critical claim helps" in summary
    (tmp_path / "third" / FIXTURE).write_text(json.dumps({**fixture, "proof_scope": "Tidied."}))
    for _ in range(2):
        lost = " ".join(each["detail"] for each in evals_tui.run_fixture(FIXTURE)["risk_signals"])
        assert "human_evaluation evidence" in lost and 'stdout_contains "3" in counts-words' in lost
    assert main(
        ["compare", str(reviewer / FIXTURE), FIXTURE]
    ) == 0 and "the critical claim helps" in " ".join(capsys.readouterr().out.split())


STRICT = {"artifacts": [{"path": "f", "json_pointer": "/n", "gte": 5}], "stdout_excludes": ["a", "b"]}


@pytest.mark.parametrize(
    ("keys", "top", "lost"),
    [
        ({"name": "renamed"}, {"trials": 3}, None),
        ({"expected": {**STRICT, "artifacts": [{"path": "f", "json_pointer": "/n", "gte": 6}]}}, {}, None),
        ({"expected": {**STRICT, "stdout_excludes": "b", "stdout_not_contains": "a"}}, {}, None),
        (
            {"expected": {**STRICT, "artifacts": [{"path": "f", "json_pointer": "/n", "gte": 4}]}},
            {},
            "f/n gte 5",
        ),
        ({"expected": {**STRICT, "stdout_excludes": "b"}}, {}, 'stdout_excludes "a"'),
        ({}, {"source_paths": []}, None),
        ({}, {"source_paths": ["eval.json"]}, "a new run after a change to ."),
        ({"required": False}, {}, "a pass, as a required case"),
        ({"name": "other", "stdin": "easier"}, {}, "1 case (a)"),
        ({}, {"trials": 1}, "2 trials of each case"),
        ({}, {"review": {"reviewers": 1}}, "2 reviewers"),
        ({"trial_setup": {"workdir": True, "ignore": "*.py"}}, {}, "a review of changes to *.py"),
    ],
)
def test_only_a_version_that_asks_less_is_weakened(project, keys, top, lost):
    first, defaults = {"name": "a", "expected": STRICT}, {"review": {"reviewers": 2}, "source_paths": ["."]}
    project.write(case(**first), **defaults).run()
    report = project.write(case(**first | keys), **defaults | top).run()
    details = [each["detail"] for each in report["risk_signals"] if each["signal"] == "fixture_weakened"]
    assert [f"asked for {lost}" in each for each in details] == ([True] if lost else [])


def test_neither_a_later_commit_nor_pruning_hides_a_weakening(project, monkeypatch):
    def lost(report):
        return [each["detail"].split("asked for ")[1].split(" in a,")[0] for each in report["risk_signals"]]

    def commit(*excluded):
        project.write(case("a", expected={"stdout_excludes": excluded}), trials=1)
        git(project.folder, "add", project.path)
        git(project.folder, "commit", "-m", "Change")
        return lost(project.run())

    git(project.folder, "init")
    commit("x", "y")
    assert commit() == ['stdout_excludes "x"', 'stdout_excludes "y"']
    assert commit("y", "z") == ['stdout_excludes "x"']
    assert main(["prune", str(project.path), "--keep", "1"]) == 0
    assert lost(evals_tui.read_report(project.path)) == ['stdout_excludes "x"']
    monkeypatch.setattr("evals_tui.report.weakening._RECENT", timedelta(0))
    assert not commit("y", "z", "w")


def test_an_exemption_weakens_its_claim(project):
    claim = {"id": "helps", "evidence_required": "human_evaluation"}
    project.write(case("a"), capability_claims=[claim], trials=1).run()
    claim["exemptions"] = [{"evidence_class": "human_evaluation"}]
    [risk] = project.write(case("a"), capability_claims=[claim], trials=1).run()["risk_signals"]
    assert "asked for human_evaluation evidence for the claim helps" in risk["detail"]


def test_stricter_checks_of_tools_are_no_weakening_and_another_order_is(project):
    def lost(tools):
        report = project.write(
            case("a", expected={"tools": tools}), review={"transcript": True}, trials=1
        ).run()
        return [each["detail"].split("asked for ")[1].split(" in a,")[0] for each in report["risk_signals"]]

    lost({"in_order": ["edit", "test"], "at_most": 9})
    assert not lost({"in_order": ["edit", "read", {"name": "test", "ok": True}], "at_most": 8})
    assert lost({"in_order": ["read", "edit", "test"], "at_most": 8}) == [
        'tools.order ["edit", "read"]',
        "tools.call test with ok true",
    ]


def test_the_report_has_the_exit_code_of_its_command(project, capsys):
    project.write(case("a"), case("b", review={"always": True}), trials=1)
    assert [project.run(cases=names)["exit_code"] for names in ((), ["b"], ["a"])] == [4, 1, 0]
    for flags, code in (([], 4), (["--require-current"], 1)):
        assert main(["report", str(project.path), "--json", "--report-only", *flags]) == 0
        assert json.loads(capsys.readouterr().out)["exit_code"] == code


@pytest.mark.parametrize(("eval_kind", "kind"), [("scaffold", "scaffold"), ("runner_selftest", "selftest")])
def test_what_evaluates_no_skill_is_counted_apart(project, capsys, eval_kind, kind):
    project.write(case("a"), eval_kind=eval_kind, trials=1)
    project.file("bare/SKILL.md", "")
    main(["run", str(project.folder)])
    assert f"(1 fixture: 1 {kind}; 1 skill with no fixture)" in capsys.readouterr().out
    main(["run", str(project.folder), "--json"])
    counts = json.loads(capsys.readouterr().out)["counts"]
    assert (counts["ready"], counts[kind], counts["no_fixture"]) == (0, 1, 1)
