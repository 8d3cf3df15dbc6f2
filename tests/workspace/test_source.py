"""A run's `source_id`, and whether a run is still current."""

import pytest

from evals_tui import EvalsError
from evals_tui.bundle.records.trial import TrialRecord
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


def is_current(project):
    return main(["report", str(project.bundle), "--require-current"]) == 0


def commit(project, **files):
    for name, text in files.items():
        project.file(name, text)
    git(project.folder, "add", "--", "eval.json", *files)
    git(project.folder, "commit", "--allow-empty", "-m", "Go on")


@pytest.mark.parametrize(
    ("scripts", "ready", "current", "words"),
    [
        (["git checkout -q fixed", "true"], False, False, "was checked out, which differs in notes"),
        (
            ["git checkout -q fixed; sleep 0.3", "sleep 0.5; git checkout -q main"],
            False,
            False,
            "checked out",
        ),
        (["echo Be kind. > prompt.txt"], False, False, "a subject file changed (prompt.txt)"),
        (["echo more >> notes"], True, False, "never current: notes"),
        (["git checkout -q same; touch prompt.txt"], True, True, None),
    ],
)
def test_the_source_is_compared_again_during_the_run(committed, scripts, ready, current, words):
    cases = (case(str(n), script) for n, script in enumerate(scripts))
    commit(committed.write(*cases, trials=1, subject_files="prompt.txt"), notes="broken")
    git(committed.folder, "checkout", "-b", "fixed")
    commit(committed, notes="fixed")
    git(committed.folder, "checkout", "-b", "same", "main")
    commit(committed, **{"other/bundle.json": '{"schema": "evals_tui.bundle.v1"}'})
    git(committed.folder, "checkout", "main")
    report = committed.run()
    git(committed.folder, "checkout", "--force", "main")
    committed.file("prompt.txt", "Be brief.")
    assert (report["readiness"] == "READY", is_current(committed)) == (ready, current)
    assert not words or words in " ".join(report["warnings"] if ready else report["readiness_reasons"])


def test_a_promised_comparison_cannot_go_missing(committed):
    committed.run()
    [file] = committed.bundle.glob("runs/*/*.jsonl")
    start, last = file.read_bytes().splitlines(keepends=True)
    without = TrialRecord.model_validate_json(last).model_copy(update={"source_check": None})
    file.write_bytes(start + without.sealed()[1])
    assert "was not compared" in committed.report()["readiness_reasons"][0]


def test_when_git_fails_the_source_is_unknown(committed, monkeypatch):
    committed.run()
    with monkeypatch.context() as without_git:
        without_git.setenv("PATH", "/nowhere")
        assert not is_current(committed)
        assert "git can't be run" in committed.report()["warnings"][0]
    (committed.folder / ".git").rename(committed.folder.parent / "away")
    committed.file(".git", "gitdir: /nowhere")
    report = committed.run()
    assert report["source_id"] is None and "not a git repository" in " ".join(report["warnings"])
    assert not is_current(committed)


def test_a_change_of_mode_is_a_change(committed):
    committed.run()
    assert is_current(committed)
    (committed.folder / "bot.sh").chmod(0o755)
    assert not is_current(committed)


@pytest.mark.parametrize("in_git", [True, False])
def test_source_paths_narrow_the_source(project, in_git):
    counted = ["mine/deep/a.txt", "lib/a.py", "input.txt", "tool.sh", "start/a", "prompt.txt"]
    for name in (*counted, "theirs/b.txt", "lib/b.txt"):
        project.file(name, "true")
    project.write(
        case("a", 'bash "$EVALS_TUI_FIXTURE_DIR/tool.sh" --in={fixture}/input.txt'),
        trials=1,
        source_paths=["mine", "lib/*.py"],
        subject_files="prompt.txt",
        trial_setup={"workdir": "start"},
    )
    for arguments in (["init"], ["add", "."]) if in_git else ():
        git(project.folder, *arguments)
    project.run()
    for name in (*counted, "theirs/b.txt", "lib/b.txt"):
        project.file(name, "false")
        assert is_current(project) == (name not in counted), name
        project.file(name, "true")
    with pytest.raises(EvalsError, match="matches nothing"):
        project.write(case("a"), source_paths="gone").run()
