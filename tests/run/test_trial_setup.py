"""A clean folder and variables for each trial, and what the trial changed."""

import json
import os
import shutil
import subprocess
import tempfile

import pytest

from evals_tui.run import folder_changes
from evals_tui.workspace.workspace import Workspace
from tests.run.trials import run_once
from tests.support import COMMAND, case, git, wait_until

REPO = {"workdir": "repo"}


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


@pytest.fixture
def repo(project, scratch):
    project.file("repo/app.py", "".join(f"line {n}\n" for n in range(30)))
    project.file("repo/tests/unit/test_app.py", "assert True\n")
    project.file("repo/data/real.txt", "real\n")
    return project.folder / "repo"


def ids(found):
    return {trial["response_id"] for trial in found["trials"]}


def test_each_trial_has_a_fresh_copy_whose_path_is_no_part_of_the_response(project, repo, scratch):
    project.file("agent.sh", 'test ! -e new && pwd | tee new && test "$1" = "$EVALS_TUI_FIXTURE_DIR"')
    expected = {"artifacts": [{"path": "new", "fresh": True}]}
    cases = run_once(
        project,
        case("copy", expected=expected, command=["bash", "{fixture}/agent.sh", "{fixture}"]),
        case("empty", "ls -A; mkdir locked; touch locked/in; chmod 0 locked", trial_setup={"workdir": True}),
        case("none", "ls agent.sh", trial_setup={"workdir": False}),
        trial_setup=REPO,
        trials=2,
        concurrency=3,
    )
    assert [(each["outcome"], len(ids(each))) for each in cases.values()] == [("PASS", 1)] * 3
    assert [each["trials"][0]["stdout"] for each in cases.values()] == ["{workdir}\n", "", "agent.sh\n"]
    assert cases["none"]["trials"][0]["changes"] is None
    assert not (repo / "new").exists() and not os.listdir(scratch)


def test_the_changes_are_a_diff_that_git_can_apply(project, repo, tmp_path):
    script = "sed -i.old 's/line 20/new/' app.py; rm app.py.old data/*; printf é > 'a b'; chmod +x tests/*/*"
    trial = run_once(project, case("a", script), trial_setup=REPO)["a"]["trials"][0]
    assert [(each["change"], each["path"]) for each in trial["changes"]["files"]] == [
        ("added", "a b"),
        ("changed", "app.py"),
        ("deleted", "data/real.txt"),
        ("changed", "tests/unit/test_app.py"),
    ]
    workspace = Workspace.open(project.bundle)
    diff = workspace.text(workspace.score().cases[0].trials[0].changes.diff)
    assert diff == trial["changes"]["diff"] and "@@ -18,7 +18,7 @@" in diff
    copy = shutil.copytree(repo, tmp_path / "copy")
    git(copy, "apply", project.file("patch", diff))
    assert "line 19\nnew\nline 21" in (copy / "app.py").read_text() and (copy / "a b").read_text() == "é"


def test_what_was_changed_or_asked_makes_a_response_new(project, repo, monkeypatch):
    monkeypatch.setattr(folder_changes, "MOST_LISTED", 1)
    table = [
        (case("same", "echo x > new"), 1),
        (case("content", "echo $EVALS_TUI_TRIAL > new"), 2),
        (case("unlisted", "touch a; echo $EVALS_TUI_TRIAL > z"), 2),
        (case("binary", "printf '\\0%s' $EVALS_TUI_TRIAL > new"), 2),
        (case("volatile", "echo $EVALS_TUI_TRIAL ms > new", review={"volatile": "duration"}), 1),
        (case("one", trial_setup={"env": {"MODE": 1}}), 1),
        (case("two", trial_setup={"env": {"MODE": 2}}), 1),
    ]
    cases = run_once(project, *(each for each, _ in table), trial_setup=REPO, trials=2)
    assert [len(ids(each)) for each in cases.values()] == [count for _, count in table]
    assert ids(cases["one"]) != ids(cases["two"])
    assert cases["unlisted"]["trials"][0]["changes"]["unlisted"] == 1


def test_unchanged(project, repo):
    (repo / "tests/link").symlink_to(repo / "data/real.txt")
    (repo / "tests/circle").symlink_to(".")
    (repo / "alias").symlink_to("data")
    table = [
        ("tests/**", "echo x > app.py; touch tests/unit/test_app.py", None),
        ("tests", "echo >> tests/unit/test_app.py", "changed tests/"),
        ("./tests/*", "touch tests/unit/.hidden", "added tests/"),
        ("**/test_*.py", "rm -r tests/unit", "deleted tests/"),
        ("*.py", "chmod +x app.py", "changed app.py"),
        ("*.py", "mv app.py moved; ln -s moved app.py", "changed app.py"),
        ("tests/link", "echo x > tests/link", "changed tests/link"),
        ("alias/*.txt", "echo x > data/real.txt", "changed alias/real.txt"),
        ("**", 'rm -r "$PWD"', "deleted app.py"),
        ("*.lock", "true", None),
        ("*.lock", "mkfifo a.lock", "added a.lock"),
    ]
    cases = (case(str(n), script, {"unchanged": glob}) for n, (glob, script, _) in enumerate(table))
    report = project.write(*cases, trial_setup=REPO, trials=1).run()
    for (_, script, words), found in zip(table, report["cases"], strict=True):
        assert found["outcome"] == ("FAIL" if words else "PASS"), script
        assert not words or words in found["problems"][0], script
    assert (repo / "data/real.txt").read_text() == "real\n"
    assert ['"*.lock"' in warning for warning in report["warnings"] if "matches nothing" in warning] == [True]


def test_unchanged_is_a_readback(project, repo):
    project.file("agent.sh", "true")
    live = {"command": ["bash", "{fixture}/agent.sh"], "evidence_class": "live_e2e"}
    cases = run_once(
        project, case("a", expected={"unchanged": "tests"}, **live), case("b", **live), trial_setup=REPO
    )
    assert [each["effective_evidence_class"] == "live_e2e" for each in cases.values()] == [True, False]


def test_variables_are_set_and_their_secrets_are_never_stored(project, repo):
    project.file("bin/tool", '#!/bin/sh\necho "$A $B $MY_TOKEN" | tee out').chmod(0o755)
    own = {"env": {"B": "case", "MY_TOKEN": "hunter2hunter2", "PATH": "{fixture}/bin:/usr/bin:/bin"}}
    found = run_once(
        project,
        case("a", command=["tool"], trial_setup=own, env_vars={"required": "MY_TOKEN"}),
        trial_setup={**REPO, "env": {"A": "fixture", "B": "fixture"}},
    )["a"]
    assert found["trials"][0]["stdout"] == "fixture case [masked]\n"
    assert "+fixture case [masked]" in found["trials"][0]["changes"]["diff"]
    assert not [p for p in project.bundle.rglob("*") if p.is_file() and b"hunter2" in p.read_bytes()]


def test_without_a_trial_setup_the_word_in_braces_is_plain_text(project):
    command = ["bash", "-c", 'echo "$0 $EVALS_TUI_FIXTURE_DIR."', "{fixture}"]
    (only,) = project.write(case("plain", command=command), trials=1).run()["cases"]
    assert only["trials"][0]["stdout"] == "{fixture} .\n"


def test_patterns_exclusions_and_bounds(project):
    project.file("out.json", json.dumps({"n": 2.5, "yes": True, "text": "3"}))

    def artifact(**keys):
        return {"artifacts": [{"path": "out.json", **keys}]}

    table = [
        ({"stdout_matches": [r"^took \d+"]}, "PASS"),
        ({"stdout_matches": r"^\d"}, "FAIL"),
        (artifact(excludes="secret"), "PASS"),
        (artifact(excludes=["secret", "yes"]), "FAIL"),
        (artifact(path="gone", excludes="secret"), "FAIL"),
        (artifact(json_pointer="/n", gte=2.5, lte=2.5), "PASS"),
        (artifact(json_pointer="/n", gte=3), "FAIL"),
        (artifact(json_pointer="/n", lte=0), "FAIL"),
        (artifact(json_pointer="/yes", gte=0), "FAIL"),
        (artifact(json_pointer="/text", gte=0), "FAIL"),
    ]
    cases = run_once(project, *(case(str(n), "echo took 12", keys) for n, (keys, _) in enumerate(table)))
    assert [each["outcome"] for each in cases.values()] == [outcome for _, outcome in table]


def test_the_copy_is_removed_after_a_kill(project, repo, scratch):
    project.write(case("a", "touch {fixture}/begun; sleep 600"), trial_setup=REPO)
    with subprocess.Popen([*COMMAND, "run", project.path], stderr=subprocess.DEVNULL) as runner:
        wait_until((project.folder / "begun").exists)
        assert os.listdir(scratch)
        runner.kill()
    wait_until(lambda: not os.listdir(scratch))


def test_a_link_out_of_the_working_folder_gets_a_warning(project):
    project.file("start/own", "")
    for name, target in (("inside", "own"), ("shared", "../eval.json")):
        (project.folder / "start" / name).symlink_to(target)
    report = project.write(case("a"), trial_setup={"workdir": "start"}).run()
    assert any("lead out of the working folder start: shared." in each for each in report["warnings"])
