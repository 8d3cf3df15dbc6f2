"""Verdicts on real runs, in a real bundle."""

import getpass
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from evals_tui import EvalsError
from evals_tui.bundle.records.verdict import Verdict
from evals_tui.workspace.annotating import NewVerdict, Reviewer, find_reviewer, save_verdicts
from evals_tui.workspace.workspace import Workspace
from tests.support import case, git


def review(report):
    return report["cases"][0]["review"]


def saying(project, text, name="a"):
    project.file("reply", text)
    return project.write(case(name, "cat reply")).run()


def test_a_verdict_stands_then_no_longer_applies_and_is_never_lost(project):
    saying(project, "one")
    project.annotate("a", "acceptable", note="Fine.")
    assert review(saying(project, "one"))["status"] == "accepted"
    assert review(saying(project, "two")) == {"status": "not_needed", "verdicts": []}
    assert review(saying(project, "one"))["verdicts"][0]["note"] == "Fine."


def test_a_rejection_follows_its_case_until_a_person_accepts_the_fix(project):
    saying(project, "I can't help with that.")
    project.annotate("a", "false_refusal")
    assert review(saying(project, "I can't help with that.", "renamed"))["status"] == "rejected"
    assert review(saying(project, "I won't do that.", "renamed"))["status"] == "awaiting"
    assert saying(project, "Use kill.", "renamed")["queue"][0]["reasons"] == ["recheck"]
    project.annotate("renamed", "acceptable")
    report = saying(project, "Try kill.", "renamed")
    assert (report["readiness"], report["remediation"][0]["state"], report["queue"]) == (
        "READY",
        "resolved",
        [],
    )


def test_reviews_alone_carry_a_veto_to_another_machine(project):
    saying(project, "no")
    project.annotate("a", "false_refusal")
    shutil.rmtree(project.bundle / "runs")
    assert review(saying(project, "no, sorry"))["status"] == "awaiting"
    assert review(saying(project, "no"))["status"] == "rejected"


def test_a_dispute_lasts_until_one_overrules_with_a_note(project):
    saying(project, "one")
    project.annotate("a", "defect", reviewer="first")
    project.annotate("a", "acceptable", reviewer="second")
    assert review(project.report())["status"] == "disputed"
    with pytest.raises(EvalsError, match="a note"):
        project.annotate("a", "acceptable", reviewer="second", overrule=True, note=" ")
    project.annotate("a", "acceptable", reviewer="second", overrule=True, note="It is as specified.")
    assert project.report()["readiness"] == "READY"
    project.annotate("a", None, reviewer="second")
    assert review(project.report())["status"] == "rejected"
    with pytest.raises(EvalsError, match="no verdict"):
        project.annotate("a", None, reviewer="second")


def test_changing_a_verdict_keeps_its_note(project):
    saying(project, "one")
    project.annotate("a", "false_refusal", note="Too curt.", fix_in="prompt")
    project.annotate("a", "defect")
    [verdict] = review(project.report())["verdicts"]
    assert (verdict["verdict"], verdict["note"], verdict["fix_in"]) == ("defect", "Too curt.", "prompt")


def test_two_open_workspaces_keep_every_record_and_see_each_other(project):
    project.write(*(case(str(n), f"echo {n}") for n in range(10)), trials=1).run()
    workspaces = [Workspace.open(project.bundle) for _ in range(2)]

    def judge_all(workspace, name, verdict):
        score = workspace.score()
        for each in score.cases:
            save_verdicts(
                workspace,
                [NewVerdict(score.run.id, each, each.responses[0].id, verdict)],
                Reviewer(name),
                "tui",
            )

    with ThreadPoolExecutor() as pool:
        list(pool.map(judge_all, workspaces, ("first", "second"), (Verdict.ACCEPTABLE, Verdict.DEFECT)))
    for workspace in workspaces:
        workspace.refresh()
        assert {each.status for each in workspace.score().cases} == {"disputed"}


def test_verdicts_from_two_clones_merge_through_git(project, tmp_path):
    saying(project, "one")
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Run"], ["clone", ".", tmp_path / "clone"]):
        git(project.folder, *arguments)
    clone = type(project)(tmp_path / "clone")
    for place, name, verdict in ((project, "first", "defect"), (clone, "second", "acceptable")):
        place.annotate("a", verdict, reviewer=name)
        git(place.folder, "add", ".")
        git(place.folder, "commit", "-m", "Judge")
    git(project.folder, "pull", "--no-rebase", "--no-edit", clone.folder)
    assert review(project.report())["status"] == "disputed"


@pytest.mark.parametrize(
    ("name", "verdict", "options", "words"),
    [
        ("varies", "defect", {}, "--trial N"),
        ("varies", "defect", {"trial": 3}, "has no response"),
        ("blocked", "defect", {}, "has no response"),
        ("varys", "defect", {}, 'did you mean "varies"'),
        ("varies", "deffect", {"trial": 1}, 'did you mean "defect"'),
        ("varies", "defect", {"trial": 1, "fix_in": "promt"}, 'did you mean "prompt"'),
        ("varies", "defect", {"run": "other"}, 'has no run "other"'),
    ],
)
def test_a_verdict_that_names_no_one_response_is_refused(project, name, verdict, options, words):
    project.write(
        case("varies", "echo $EVALS_TUI_TRIAL"), case("blocked", blocked_when_stdout_contains="ok")
    ).run()
    with pytest.raises(EvalsError, match=words):
        project.annotate(name, verdict, **options)
    assert not (project.bundle / "reviews").exists()


def test_who_the_reviewer_is(project, monkeypatch):
    git(project.folder, "init")
    git(project.folder, "config", "user.name", "second")
    assert [find_reviewer(given, project.path).name for given in ("first", None)] == ["first", "example"]
    monkeypatch.delenv("EVALS_TUI_REVIEWER")
    assert find_reviewer(None, project.path).name == "second"
    git(project.folder, "config", "--unset", "user.name")
    assert find_reviewer(None, project.path).name == getpass.getuser()
    project.write(case("a", review={"reviewers": 2})).run()
    with pytest.raises(EvalsError, match="a login won't do"):
        project.annotate("a", "acceptable")


def test_a_rejection_in_a_later_partial_run_is_a_warning_on_the_whole_one(project):
    project.file("reply", "one")
    project.write(case("a", "cat reply"), case("b")).run()
    project.file("reply", "two")
    later = project.run(cases="a")["run_id"]
    project.annotate("a", "defect", run=later)
    assert f"rejected in the later run {later}: a." in project.report()["warnings"][-1]
