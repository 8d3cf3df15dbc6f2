"""A run's `source_id`, and whether a run is still current."""

import pytest

from evals_tui import EvalsError
from evals_tui.cli.main import main
from tests.support import case, git


@pytest.fixture
def committed(project):
    project.file("bot.sh", "echo ok")
    project.write(case("a", "bash bot.sh"), trials=1, subject_files="prompt.txt")
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
        git(project.folder, *arguments)
    project.file("prompt.txt", "Be brief.")
    return project


def test_source_id_is_of_tracked_files_and_subject_files_as_they_are_on_disk(committed):
    first = committed.run()
    assert first["repo"] == {
        "sha": git(committed.folder, "rev-parse", "HEAD").strip(),
        "ref": "main",
        "dirty": False,
    }
    committed.file("scratch.txt", "untracked")
    committed.run(bundle=committed.folder / "another")
    committed.annotate("a", "acceptable")
    git(committed.folder, "add", "evidence", "another")
    git(committed.folder, "commit", "-m", "Keep the evidence")
    assert committed.run()["source_id"] == first["source_id"]

    committed.file("prompt.txt", "Be kind.")
    second = committed.run()
    committed.file("bot.sh", "echo  ok")
    third = committed.run()
    assert len({report["source_id"] for report in (first, second, third)}) == 3
    assert third["repo"]["dirty"]


@pytest.mark.parametrize("changed", ["bot.sh", "prompt.txt", "eval.json"])
def test_require_current(committed, capsys, changed):
    committed.run()
    report = ["report", str(committed.bundle)]
    assert main([*report, "--require-current"]) == 0
    committed.file(changed, (committed.folder / changed).read_text() + "\n")
    assert main(report) == 0
    assert "has changed since this run" in capsys.readouterr().out
    assert main([*report, "--require-current"]) == 1


def test_a_run_whose_fixture_is_gone_is_not_current(committed):
    committed.run()
    committed.path.unlink()
    assert main(["report", str(committed.bundle), "--require-current"]) == 1


def test_a_run_keeps_a_copy_of_each_subject_file(committed):
    committed.run()
    assert [path.read_text() for path in (committed.bundle / "blobs").iterdir()] == ["Be brief."]
    (committed.folder / "prompt.txt").unlink()
    with pytest.raises(EvalsError, match="subject_files"):
        committed.run()
