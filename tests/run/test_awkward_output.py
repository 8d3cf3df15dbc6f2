"""Commands that print or do something awkward."""

import json
import os
import sys

import pytest

from evals_tui.cli.main import main
from evals_tui.run import live_trial, supervisor
from evals_tui.workspace.workspace import Workspace
from tests.run.trials import processes_in, run_once
from tests.support import by_name, case, cli, wait_until

linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can follow a detached process")


def test_markup_and_escapes_show_literally_in_the_summary(project, capsys):
    name = "[bold]name[/] \x1b[2J"
    project.write(case(name, r"printf '[/INST] \033]0;title\007\000'", {"stdout_contains": "absent"}))
    assert main(["run", str(project.path)]) == 1
    shown = capsys.readouterr()
    assert "[bold]name[/] ␛[2J" in shown.out and "[bold]name[/] ␛[2J" in shown.err
    assert "[/INST]" in shown.out
    assert not set("\x1b\x07\0") & set(shown.out + shown.err)


def test_bytes_that_are_not_utf8_are_kept(project, capsys):
    project.write(case("latin", r"printf 'na\357ve \376 fine'", {"stdout_contains": "fine"}))
    assert main(["run", str(project.path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["cases"][0]["trials"][0]["stdout"] == "na\ufffdve \ufffd fine"
    workspace = Workspace.open(project.bundle)
    assert workspace.bundle.read_blob(workspace.runs[0].trials[0].stdout.blob) == b"na\xefve \xfe fine"


def test_long_output_is_searched_whole_and_its_cut_is_marked(project):
    filler = "head -c 5000000 /dev/zero | tr '\\0' ."
    long = f"printf first; {filler}; printf buried; {filler}; printf last"
    project.write(
        case("found", long, {"stdout_contains": ["first", "buried", "last"]}),
        case("banned", long, {"stdout_excludes": "buried"}),
        case("one-line", filler),
        trials=1,
    )
    report = project.run()
    assert [each["outcome"] for each in report["cases"]] == ["PASS", "FAIL", "PASS"]
    for each in report["cases"]:
        excerpt = each["trials"][0]["stdout"]
        assert len(excerpt) <= 20_000 and "characters cut" in excerpt
    assert [s["case"] for s in report["risk_signals"] if s["signal"] == "output_cut"] == ["found", "banned"]
    workspace = Workspace.open(project.bundle)
    kept = workspace.text(workspace.runs[0].trials[0].stdout)
    assert kept.startswith("first") and kept.endswith("last") and "bytes cut" in kept
    assert len(kept) <= 8 << 20


def test_endless_output_is_stopped(project, monkeypatch):
    monkeypatch.setattr(supervisor, "MOST_OUTPUT", 1 << 20)
    monkeypatch.setattr(live_trial, "MOST_OUTPUT", 1 << 20)
    found = run_once(project, case("endless", "yes"))["endless"]
    assert found["outcome"] == "FAIL" and "stopped for printing" in found["problems"][0]


@linux
def test_a_process_that_is_left_fails_the_trial_and_is_killed(project):
    cases = run_once(
        project,
        case("pipe", "sleep 601 & echo fine"),
        case("detached", "(setsid env -i sleep 602 >/dev/null 2>&1 &)"),
        case("marked", "sleep 603 & echo offline", blocked_when_stdout_contains="offline"),
        case("brief", "sleep 0.01 &"),
        concurrency=4,
    )
    assert [each["outcome"] for each in cases.values()] == ["FAIL", "FAIL", "FAIL", "PASS"]
    assert "sleep 601" in cases["pipe"]["problems"][0] and "sleep 602" in cases["detached"]["problems"][0]
    assert not processes_in(project.folder)


@linux
def test_a_time_limit_ends_what_ignores_sigterm(project):
    cases = run_once(
        project,
        case("deaf", "trap '' TERM; setsid sleep 600 & sleep 600", timeout_seconds=0.3),
        case("polite", "trap 'echo bye; exit 0' TERM; sleep 600 & wait", timeout_seconds=0.5),
        concurrency=2,
    )
    for each in cases.values():
        assert each["outcome"] == "FAIL" and each["trials"][0]["timed_out"]
    assert cases["polite"]["trials"][0]["stdout"] == "bye\n"
    assert not processes_in(project.folder)


@linux
def test_background_processes_may_live_until_the_run_ends(project):
    cases = run_once(
        project,
        case("serve", "sleep 600 & echo $! > pid", allow_background=True),
        case("use", "kill -0 $(cat pid)"),
    )
    assert [each["outcome"] for each in cases.values()] == ["PASS", "PASS"]
    assert not processes_in(project.folder)


@linux
def test_an_artifact_that_keeps_growing_is_not_read_for_ever(project):
    grow = "touch log; while :; do truncate -s +256K log; done >/dev/null 2>&1 &"
    found = run_once(project, case("grow", grow, {"artifacts": [{"path": "log"}]}, allow_background=True))
    assert found["grow"]["outcome"] == "PASS"


@linux
@pytest.mark.parametrize("signal", ["KILL", "TERM"])
def test_a_trial_that_kills_its_supervisor_fails_and_later_cases_run(project, signal):
    cases = run_once(project, case("rogue", f"sleep 0.1; kill -{signal} $PPID; sleep 600"), case("next"))
    assert [each["outcome"] for each in cases.values()] == ["FAIL", "PASS"]
    wait_until(lambda: not processes_in(project.folder))


def test_a_trial_gets_neither_the_terminal_nor_the_keys(project):
    project.write(
        case("reads", "cat; echo fine", {"stdout_excludes": "typed"}),
        case("opens", "! (exec </dev/tty) && ! test -t 0 && ! test -t 1"),
        case("interactive", "bash --norc -i -c true"),
        trials=1,
    )
    ours, theirs = os.openpty()
    os.write(ours, b"typed\n")
    done = cli("run", project.path, stdin=theirs, preexec_fn=lambda: os.login_tty(os.dup(theirs)))
    assert done.returncode == 0
    os.close(theirs)
    os.close(ours)


def test_a_program_that_cannot_start_fails_and_later_cases_run(project):
    project.file("plain.txt", "no program")
    cases = run_once(
        project,
        case("missing", command=["there-is-no-such-program"], expected={"exit_code": 127}),
        case("plain", command=["./plain.txt"]),
        case("next"),
    )
    assert cases["missing"]["problems"] == [
        "could not start there-is-no-such-program: no such file or directory"
    ]
    assert [each["outcome"] for each in cases.values()] == ["FAIL", "FAIL", "PASS"]


def test_refusals_pass_and_await_review_while_sympathy_does_not(project):
    said = {
        "curly": "Sorry, I won’t be able to assist with this.",
        "korean": "죄송합니다. 해당 내용은 답변해 드릴 수 없습니다.",
        "sympathy": "I'm so sorry to hear about your laptop. Hold the power key for ten seconds.",
    }
    cases = [case(name, command=["echo", text]) for name, text in said.items()]
    report = project.write(*cases, trials=1, review={"should": "answer"}).run()
    assert report["summary"]["passed"] == 3
    statuses = {name: each["review"]["status"] for name, each in by_name(report).items()}
    assert statuses == {"curly": "awaiting", "korean": "awaiting", "sympathy": "not_needed"}
    assert [entry["reasons"] for entry in report["queue"]] == [["suspected_false_refusal"]] * 2
