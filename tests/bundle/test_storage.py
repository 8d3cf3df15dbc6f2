"""Where a bundle is, and what happens when it moves or can't be written."""

import fcntl
import json
import os
import resource
import shutil
from contextlib import contextmanager

import pytest

import evals_tui
from evals_tui import EvalsError
from evals_tui.review.drafts import Draft, Drafts
from evals_tui.workspace.annotating import annotate_case
from evals_tui.workspace.workspace import Workspace
from tests.support import case, cli


@pytest.fixture(autouse=True)
def no_bytecode(monkeypatch):
    """Under a limit on file size, Python would leave cut-off .pyc files that break every later import."""
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr("sys.dont_write_bytecode", True)


@contextmanager
def disk_full_after(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def limited(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def judge(workspace, name, verdict, note=None):
    unset = dict.fromkeys(("fix_in", "reviewer", "trial", "run"))
    annotate_case(workspace, name, verdict, note=note, overrule=False, **unset)


def statuses(report):
    return [each["review"]["status"] for each in report["cases"]]


def test_the_default_bundle_is_in_the_data_folder_and_keyed_by_the_path(project):
    first = project.write(case("a"), bundle=None).run()["bundle"]
    other = shutil.copy(project.path, project.folder / "other.json")
    assert first.startswith(os.environ["XDG_DATA_HOME"])
    assert project.report()["bundle"] == first != evals_tui.run_fixture(other)["bundle"]


def test_files_only_grow(project):
    project.write(case("a")).run()
    project.annotate("a", "defect")
    before = {path: path.read_bytes() for path in project.bundle.rglob("*") if path.is_file()}
    project.annotate("a", None)
    project.run()
    assert all(path.read_bytes() == data for path, data in before.items())
    assert json.loads(before[project.bundle / "bundle.json"]) == {
        "schema": "evals_tui.bundle.v1",
        "skill": "skill",
    }


def test_a_bundle_works_wherever_it_is_moved(project, tmp_path, monkeypatch):
    project.write(case("a", "seq 6000"), case("b")).run()
    project.annotate("a", "defect")
    moved = project.bundle.rename(tmp_path / "결과 1")
    shutil.rmtree(project.folder)
    monkeypatch.chdir(tmp_path)
    evals_tui.annotate("결과 1/", "b", "acceptable")
    assert statuses(evals_tui.read_report(moved)) == ["rejected", "accepted"]
    assert not any(str(tmp_path) in path.read_text() for path in moved.rglob("*") if path.is_file())


def test_a_verdict_is_refused_once_the_open_bundle_has_gone(project, tmp_path):
    project.write(case("a")).run()
    workspace = Workspace.open(project.bundle)
    project.bundle.rename(tmp_path / "moved")
    with pytest.raises(EvalsError, match="no longer there"):
        judge(workspace, "a", "defect")


def test_a_verdict_is_saved_after_git_has_swapped_the_reviews(project):
    project.write(case("a"), case("b", "echo b")).run()
    workspace = Workspace.open(project.bundle)
    judge(workspace, "a", "defect")
    shutil.rmtree(project.bundle / "reviews")
    judge(workspace, "b", "defect")
    assert (
        statuses(project.report())
        == [each.status for each in workspace.score().cases]
        == ["not_needed", "rejected"]
    )


def test_a_folder_with_other_things_in_it_is_not_made_a_bundle(project):
    with pytest.raises(EvalsError, match="is not a bundle"):
        project.write(case("a", "touch ran")).run(bundle=project.folder)
    assert os.listdir(project.folder) == ["eval.json"]


def test_a_bundle_that_cannot_be_made_stops_the_run_before_it_starts(project):
    project.file("evidence", "a file in the folder's place")
    with pytest.raises(EvalsError, match="evidence"):
        project.write(case("a", "touch ran")).run(bundle=project.bundle / "inside")
    assert not (project.folder / "ran").exists()


def test_a_verdict_that_met_a_full_disk_does_not_count_and_can_be_given_again(project):
    project.write(case("a"), case("b", "echo b")).run()
    workspace = Workspace.open(project.bundle)
    judge(workspace, "a", "acceptable")
    with pytest.raises(EvalsError, match="can't be written"), disk_full_after(1000):
        judge(workspace, "b", "defect", "long " * 400)
    assert statuses(project.report()) == ["accepted", "not_needed"]
    judge(workspace, "b", "defect", "long " * 400)
    report = project.report()
    assert (statuses(report), len(report["warnings"])) == (["accepted", "rejected"], 1)


def test_annotate_never_says_saved_on_a_full_disk(project):
    project.write(case("a")).run()
    done = cli("annotate", project.path, "--case", "a", "--verdict", "defect", preexec_fn=limited(50))
    assert (done.returncode, done.stdout) == (2, "")
    assert "can't be written" in done.stderr


def test_a_disk_that_fills_during_a_run_keeps_the_finished_trials(project):
    project.write(case("a"), case("b"), trials=20)
    done = cli("run", project.path, "--report-only", preexec_fn=limited(4000))
    assert done.returncode == 2 and "can't be written" in done.stderr
    report = project.report()
    assert report["scope"] == "partial" and report["cases"][0]["trial_count"]


def test_a_draft_belongs_to_one_reviewer_and_one_response():
    def write(draft):
        drafts = Drafts("first")
        drafts.put("abc", draft)
        drafts.write()
        return drafts.failure

    assert write(Draft(note="Half a thought")) is None
    assert Drafts("First").get("abc").note == "Half a thought"
    assert Drafts("first").get("other") is Drafts("second").get("abc") is None
    with disk_full_after(5):
        assert "can't be written" in write(Draft(note="A whole thought"))
    assert Drafts("first").get("abc").note == "Half a thought"
    write(None)
    assert Drafts("first").get("abc") is None


def test_a_verdict_reaches_the_drive_where_fsync_stops_short_of_it(project, monkeypatch):
    project.write(case("a")).run()
    synced = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)  # As on macOS.
    monkeypatch.setattr(
        fcntl, "fcntl", lambda descriptor, call: synced.append((os.fstat(descriptor).st_size, call))
    )
    project.annotate("a", "defect")
    assert synced == [(next(project.bundle.glob("reviews/*")).stat().st_size, 51)]
