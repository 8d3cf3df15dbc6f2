"""A fixture's report speaks of that fixture, with all that is known against it, wherever it has moved."""

import json
import shutil
from datetime import timedelta

import pytest

from evals_tui.bundle.records.record import now
from tests.export.sharing import command, succeed
from tests.support import Project, by_name, case


def says(project, words, exit_code=0):
    """As when a model behind the program changes: the source stays the same."""
    project.file("bot.sh", ". ./mood")
    project.file("mood", f"echo {words}; exit {exit_code}")


def neighbour(project, name, *cases):
    other = Project(project.folder)
    other.path = project.folder / name
    return other.write(*cases, source_paths=name)


def test_two_fixtures_share_a_bundle(project):
    first = neighbour(project, "a.json", case("same", "exit 1"), case("other"))
    second = neighbour(project, "b.json", case("same"))
    never_run = neighbour(project, "c.json", case("same", "echo c"))
    failed, passed = first.run(), second.run()
    assert (first.report()["run_id"], command("report", first.path).code) == (failed["run_id"], 1)
    assert "only of other fixtures" in command("report", never_run.path).err
    assert "runs of other fixtures" in command("report", project.bundle).out
    again = json.loads(command("run", first.path, "--only", "failed", "--json").out)
    assert again["outcome_counts"] == {"PASS": 0, "FAIL": 1, "BLOCKED": 0, "NOT_TESTED": 1}
    succeed("prune", project.bundle, "--keep", 1, "--labelled")
    assert second.report()["run_id"] == passed["run_id"]
    assert command("report", second.path, "--require-current").code == 0
    second.path.unlink()
    assert first.report()["run_id"] == failed["run_id"]


@pytest.mark.parametrize(
    ("required", "edited", "code"), [(True, False, 1), (False, False, 0), (True, True, 0)]
)
def test_a_later_partial_failure_of_the_same_source_wins(project, required, edited, code):
    says(project, "fine")
    ready = project.write(case("a", "bash bot.sh", required=required), case("b")).run()
    says(project, "broken", 1)
    if edited:
        project.file("bot.sh", "exit 1")
    project.run(cases=["a"])
    done = command("report", project.path)
    assert (done.code, "in the later run" in done.out) == (code, True)
    assert ("READY, but a later run contradicts it" in done.out) is bool(code)
    assert command("report", project.path, "--run", ready["run_id"]).code == 0
    assert command("report", project.path, "--require-current").code == 1


def test_a_failure_that_a_run_did_not_see_is_later_whatever_the_clocks_say(project, monkeypatch):
    says(project, "fine")
    project.write(case("a", "bash bot.sh"), source_paths="bot.sh")
    with monkeypatch.context() as ahead:
        ahead.setattr("evals_tui.workspace.workspace.now", lambda: now() + timedelta(days=1))
        project.run()
    says(project, "broken", 1)
    project.run(bundle=project.folder / "elsewhere")
    succeed("merge", project.folder / "elsewhere", "--into", project.bundle)
    succeed("prune", project.bundle, "--keep", 1, "--labelled")
    for flags in ([], ["--require-current"]):
        done = command("report", project.path, *flags)
        assert (done.code, "didn't see" in done.err) == (1, True)
    says(project, "fine")
    project.run()
    assert command("report", project.path, "--require-current").code == 0


@pytest.mark.parametrize("edit", [None, "the fixture", "its name"])
def test_a_rejection_follows_a_renamed_folder(project, tmp_path, edit):
    bundle = project.write(case("a"), case("b", "echo b"), bundle=None).run()["bundle"]
    project.annotate("a", "defect", note="Say more.")
    moved = Project(project.folder.rename(tmp_path / "renamed"))
    if edit == "the fixture":
        moved.write(case("a"), case("c", "echo c"), bundle=None)
    if edit == "its name":
        moved.path = moved.path.rename(moved.folder / "main.json")
    report = moved.run()
    assert (report["bundle"], by_name(report)["a"]["review"]["status"]) == (bundle, "rejected")
    assert any(str(project.path) in warning for warning in report["warnings"])
    Project(project.folder).write(case("z"), bundle=None).run()  # Another project takes the old place.
    again = moved.run()
    assert (again["bundle"], by_name(again)["a"]["review"]["status"]) == (bundle, "rejected")


def test_a_copy_a_neighbour_and_a_stranger_get_bundles_of_their_own(tmp_path):
    skills = [Project(tmp_path / "skills" / name).write(case("a"), bundle=None) for name in "abc"]
    bundles = [skill.run()["bundle"] for skill in skills[:2]]
    copy = Project(shutil.copytree(skills[0].folder, tmp_path / "copy"))
    assert copy.run()["bundle"] not in bundles
    (tmp_path / "skills").rename(tmp_path / "moved")
    stranger = Project(tmp_path / "stranger").write(case("z", "echo z"), bundle=None)
    assert stranger.run()["bundle"] not in bundles
    found = [Project(tmp_path / "moved" / name).run()["bundle"] for name in "cba"]
    assert found[0] not in bundles and found[:0:-1] == bundles


@pytest.mark.parametrize("asks", [{"prompt": "Kill it"}, {"stdin": "Kill it"}, {}])
def test_a_rejection_follows_a_new_name_and_a_new_flag(project, asks):
    def ask(name, *flags):
        argv = ["bash", "bot.sh", *flags, *([] if asks else ["Kill it"])]
        return project.write(case(name, command=argv, **asks), case("b")).run()

    says(project, "wrong")
    ask("old")
    project.annotate("old", "defect", note="Say more.")
    report = ask("new", "--fast")
    [item] = report["remediation"]
    assert (item["case"], item["state"], item["notes"][0]["note"]) == ("new", "recheck", "Say more.")
    assert (by_name(report)["new"]["review"]["status"], report["readiness"]) == (
        "awaiting",
        "USABLE_WITH_GAPS",
    )


def test_cases_that_only_their_names_tell_apart_are_accepted_one_by_one(project):
    def statuses():
        return [each["review"]["status"] for each in project.report()["cases"]]

    project.write(case("a", "echo Yes"), case("b", "echo Yes"), review={"always": True}).run()
    project.annotate("a", "acceptable")
    assert statuses() == ["accepted", "awaiting"]
    project.annotate("b", "acceptable")
    assert statuses() == ["accepted", "accepted"]
    project.annotate("b", "defect")
    assert statuses() == ["rejected", "rejected"]
    project.annotate("b", None)
    project.run()
    assert statuses() == ["accepted", "awaiting"]


def test_resume_and_only_take_blocked_trials(project):
    script = "echo $EVALS_TUI_TRIAL >> tried; test -e up -o $EVALS_TUI_TRIAL = 1 || echo DOWN"
    project.write(case("a", script, blocked_when_stdout_contains="DOWN"), case("b")).run()
    only = json.loads(command("run", project.path, "--only", "blocked", "--json").out)
    assert [each["outcome"] for each in only["cases"]] == ["BLOCKED", "NOT_TESTED"]
    project.file("up", "")
    project.file("tried", "")
    for _ in range(2):  # The partial run, and then the full one behind it.
        done = command("run", project.path, "--resume")
    assert (done.code, (project.folder / "tried").read_text()) == (0, "2\n2\n")
    assert (command("report", project.path).code, project.report()["warnings"][1:]) == (0, [])
