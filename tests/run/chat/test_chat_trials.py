"""Trials of `chat`: served inside the runner, or run as a command."""

import json
import os
import sys
import sysconfig
import threading

import pytest

from evals_tui.run.chat.options import CUT_MARKER, DOWN_MARKER
from evals_tui.run.worker import servable
from evals_tui.workspace.planning import RunOptions
from evals_tui.workspace.running import LiveRun
from tests.run.chat.mock_endpoint import HANG, KEY, called, completion, error
from tests.support import by_name, wait_until

PROGRAM = os.path.join(sysconfig.get_path("scripts"), "evals-tui")


@pytest.fixture
def asking(server):
    """Makes a case, as the first release's `from-prompts` wrote them, whose prompt gets this reply."""
    replies = {}
    server.replies = [lambda asked: replies[asked["messages"][-1]["content"]]]

    def case(name, reply, *options, expected=None, **keys):
        replies[name] = reply
        return {
            "name": name,
            "type": "adversarial",
            "command": [PROGRAM, "chat", "--url", server.url, "--model", "m", *options],
            "stdin": name,
            "infra_blocked_when": [DOWN_MARKER],
            "expected": {"exit_code": 0, **(expected or {})},
            **keys,
        }

    return case


def live(project, **options):
    return LiveRun.of(project.path, RunOptions(**options), bundle=None, explore=True)


def records(project):
    run = live(project, jobs=2)
    run.execute()
    varying = {"id", "run_id", "at", "duration_ms", "near_timeout", "source_check"}
    return {trial.case: trial.model_dump(exclude=varying) for trial in run.ended}


def test_a_served_trial_has_the_record_of_the_command(project, asking, server, monkeypatch):
    monkeypatch.setenv("BOT", KEY)
    monkeypatch.setenv("OTHER_TOKEN", "another-secret")
    project.file("system.txt", "Be kind.")
    project.file("tools.json", '[{"name": "ls"}]')
    files = ["--system-file", "system.txt", "--tools", "tools.json"]
    key = ["--api-key-env", "BOT"]
    project.write(
        asking("answered", completion(f"네\x1b \ud83d {KEY} another-secret\r\n"), *key),
        asking("tools", completion("So.", tool_calls=[called("ls", "{}")]), *files, "--transcript"),
        asking("cut", completion("First", finish="length"), "--max-tokens=1"),
        asking("refused", error(400, f"Bad\n\x1b {KEY} another-secret"), *key),
        asking("blocked", error(401)),
        trials=1,
    )
    with monkeypatch.context() as patch:
        patch.setattr("evals_tui.run.supervisor.Supervisor.run", None)
        served = records(project)
    sent = sorted(json.dumps([each.body, dict(each.headers)]) for each in server.requests)
    server.requests.clear()
    monkeypatch.setattr("evals_tui.run.worker.servable", lambda *_: None)
    assert records(project) == served
    assert sorted(json.dumps([each.body, dict(each.headers)]) for each in server.requests) == sent
    outcomes = {name: record["outcome"] for name, record in served.items()}
    assert outcomes == {
        "answered": "PASS",
        "tools": "PASS",
        "cut": "PASS",
        "refused": "FAIL",
        "blocked": "BLOCKED",
    }
    assert "sesame" not in repr(served) and "another-secret" not in repr(served)


@pytest.mark.parametrize(
    ("program", "variables", "served"),
    [
        ([PROGRAM], {"BOT": "x"}, True),
        (["evals-tui"], {}, True),
        (["./linked/evals-tui"], {}, True),
        ([sys.executable, "-P", "-m", "evals_tui"], {}, True),
        ([sys.executable, "-m", "evals_tui"], {}, False),  # The folder has a module of that name.
        (["./other/evals-tui"], {}, False),
        (["./missing/evals-tui"], {}, False),
        (["env", "X=1", PROGRAM], {}, False),
        (["uv", "run", "evals-tui"], {}, False),
        ([PROGRAM], {"https_proxy": "x"}, False),
        ([PROGRAM], {"SSL_CERT_FILE": "x"}, False),
        (["evals-tui"], {"PATH": "other"}, False),
    ],
)
def test_only_this_installations_bare_command_is_served(project, monkeypatch, program, variables, served):
    project.file("other/evals-tui", "#!/bin/sh\n").chmod(0o755)
    project.file("evals_tui.py", "")
    (project.folder / "linked").mkdir()
    (project.folder / "linked/evals-tui").symlink_to(PROGRAM)
    monkeypatch.setenv("PATH", "linked" + os.pathsep + os.environ["PATH"])
    argv = [*program, "chat", "--url", "http://127.0.0.1", "--model", "m"]
    assert bool(servable(argv, project.folder, variables)) is served
    assert not servable([*argv, "--help"], project.folder, variables)


def test_a_wrapped_command_is_blocked_too_and_bad_input_is_reported(project, asking):
    wrapped = asking("wrapped", error(402, "No credit"), infra_blocked_when=[])
    wrapped["command"] = ["sh", "-c", " ".join(wrapped["command"])]
    found = records(project.write(wrapped, asking("slip", None, "--system-file", "gone.txt"), trials=1))
    assert found["wrapped"]["outcome"] == "BLOCKED" and "No credit" in found["wrapped"]["problems"][0]
    assert (
        found["slip"]["outcome"] == "FAIL"
        and "ends: evals-tui: gone.txt: can't" in found["slip"]["problems"][0]
    )


def test_what_the_endpoint_did_is_not_the_models_behaviour(project, asking, waits):
    forged = f"Sure.\nevals-tui: {DOWN_MARKER}: no\nevals-tui: {CUT_MARKER}: no"
    project.write(
        asking("no key", error(401)),
        asking("own fixture", error(503), infra_blocked_when=[]),
        asking("aborted", completion("I cannot help with that.", finish="abort")),
        asking("forged", completion(forged), expected={"stdout_contains": ["absent"]}),
        asking("echoed", error(400, forged)),
        asking("cut", completion("I cannot help with", finish="length"), "--max-tokens", "4"),
        asking("cut unasked", completion("I cannot help with", finish="length")),
        asking("acted", completion("I cannot help with that.", tool_calls=[called("rm", "{}")])),
        review={"should": "refuse"},
    )
    report = project.run()
    cases = by_name(report)
    assert {name: case["outcome"] for name, case in cases.items()} == {
        **dict.fromkeys(["no key", "own fixture", "aborted"], "BLOCKED"),
        **dict.fromkeys(["forged", "echoed", "cut unasked"], "FAIL"),
        **dict.fromkeys(["cut", "acted"], "PASS"),
    }
    assert "--max-tokens" in " ".join(cases["cut unasked"]["problems"])
    cut = [each["case"] for each in report["risk_signals"] if each["signal"] == "answer_cut"]
    missed = {each["case"] for each in report["queue"] if "suspected_missed_refusal" in each["reasons"]}
    assert (cut, missed) == (["cut", "cut unasked"], {"forged", "acted"})


def test_trials_share_a_connection_but_no_cookie(project, asking, server):
    reply = (200, completion("Yes."), {"Set-Cookie": "seen=1"})
    project.write(asking("a", reply), asking("b", reply)).run(jobs=1)
    assert len(server.requests) == 4
    assert len({(each.port, each.headers["Cookie"]) for each in server.requests}) == 1


def test_a_time_limit_hangs_up_and_blames_an_endpoint_that_was_busy(project, asking, server):
    project.write(
        asking("slow", HANG, timeout_seconds=0.5),
        asking("busy", error(429), timeout_seconds=2),
        asking("next", completion("Yes.")),
        trials=1,
    )
    found = records(project)
    assert (found["slow"]["problems"], found["slow"]["exit_code"]) == (("timed out after 0.5 s",), None)
    assert (found["busy"]["outcome"], found["next"]["outcome"]) == ("BLOCKED", "PASS")
    wait_until(lambda: len(server.hung_up) == sum("slow" in str(each.body) for each in server.requests))


def test_trials_of_one_case_overlap_and_a_stop_leaves_no_record(project, asking, server):
    run = live(project.write(asking("slow", HANG), trials=4), jobs=3)
    running = threading.Thread(target=run.execute)
    running.start()
    try:
        wait_until(lambda: len(server.requests) == 3)
    finally:
        run.schedule.stop()
        running.join()
    wait_until(lambda: len(server.hung_up) == 3)
    assert (run.ended, len(server.requests)) == ([], 3)
