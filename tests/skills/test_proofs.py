import json
import os
import shlex
import signal
import subprocess
import sys

import pytest

import evals_tui
from tests.skills.building import fixture, guard, make_skill, record, registry, save
from tests.support import COMMAND, wait_until

RUN = shlex.join([*COMMAND, "run", "fixtures/agentic_eval.json"])


def verify(command, skill, script, *flags, argv=("bash", "prove.sh"), main=None, **keys):
    proof = {"proof_command": argv, **keys}
    make_skill(skill, main or fixture(), regressions=registry(record(fail_before_fix=proof)))
    save(skill / "prove.sh", script)
    code = command("regressions", "verify", skill, "--json", *flags)
    (result,) = json.loads(command.out)["results"]
    assert code == (not result["proven"])
    return result


@pytest.mark.parametrize(
    ("script", "keys", "unchecked"),
    [
        ("exit 1", {}, True),
        ("exit 3", {"expected_exit_code": 3}, False),
        ("echo one; echo two >&2; exit 1", {"output_contains": ["one", "two"]}, False),
        ("exit 124", {"expected_exit_code": 124}, False),
        ("exit 0", {"expected_fail": False}, True),
        ("echo held", {"expected_fail": False, "output_contains": "held"}, False),
        ("test -f agentic_eval.json && exit 1", {"argv": ["bash", "../prove.sh"], "cwd": "fixtures"}, True),
        ("no-such-helper; exit 1", {"output_contains": "no-such-helper"}, False),
        ("echo refresh: token not found; exit 1", {}, True),
    ],
)
def test_a_proof(command, tmp_path, script, keys, unchecked):
    result = verify(command, tmp_path, script, **keys)
    assert (result["proven"], result["cause_unchecked"]) == (True, unchecked)


@pytest.mark.parametrize(
    ("script", "keys", "problem"),
    [
        ("exit 0", {}, "exited 0"),
        ("", {"argv": None}, "has no proof"),
        ("", {"argv": []}, "must start with a program"),
        ("", {"argv": ["bash", "-c", "echo FAIL; exit 1"]}, "constant"),
        ("", {"argv": ["true"], "expected_fail": False}, "constant"),
        ("", {"argv": ["no-such-program"]}, "could not start"),
        ("", {"argv": ["bash", "gone.sh"]}, "exited 127"),
        ("", {"argv": [sys.executable, "gone.py"]}, "never started"),
        ("", {"argv": [sys.executable, "-m", "gone"], "expected_exit_code": 1}, "never started"),
        ("./prove.sh", {"expected_exit_code": 126}, "exited 126"),
        ("exit 1", {"cwd": "gone"}, "is no folder"),
        ("kill -SEGV $$", {}, "SIGSEGV"),
        ("bash -c 'kill -KILL $$'; exit $?", {}, "signal 9"),
        ("exit 143", {"expected_exit_code": 143}, "signal 15"),
        ("exit 124", {}, "timeout"),
        ("exit 1", {"expected_exit_code": 3}, "expects 3"),
        ("echo one; exit 1", {"output_contains": ["one", "two"]}, 'lacks "two"'),
        ("exit 1", {"output_contain": "two"}, 'did you mean "output_contains"'),
        ("exit 1", {"expected_fail": False}, "must exit 0"),
        ("exit 0", {"expected_fail": "false"}, "must be true or false"),
        ("exit 0", {"expected_exit_code": 0}, "must be 0 exactly when"),
        ("! no-such-guard", {"expected_fail": False}, "never started"),
        ("", {"argv": ["bash", "../run.sh"], "cwd": "fixtures", "expected_fail": False}, "just the guard"),
        ("exit 1", {"main": fixture(guard("renamed"))}, "is not in"),
    ],
)
def test_no_proof(command, tmp_path, script, keys, problem):
    assert problem in verify(command, tmp_path, script, **keys)["problem"]


def test_a_timeout_is_no_proof(command, tmp_path):
    assert "timed out" in verify(command, tmp_path, "sleep 60; exit 1", "--timeout-seconds", 0.1)["problem"]


@pytest.mark.parametrize(
    ("script", "keys", "case", "problem"),
    [
        (f"BROKEN=leak {RUN} --case guard", {}, {}, None),
        (f"BROKEN=leak {RUN} --case guard --json", {}, {}, None),
        (
            f"BROKEN=leak {RUN} --case guard",
            {"output_contains": "required"},
            {"type": "positive"},
            "never ran",
        ),
        (f"! {RUN} --case gaurd", {"expected_fail": False}, {}, "never ran"),
        (f"{RUN} --case guard", {"expected_fail": False}, {}, "didn't fail"),
        (f"{RUN} --case guard", {}, {"env_vars": {"required": ["UNSET_HERE"]}}, "didn't fail"),
        (f"{RUN} --case guard --json", {}, {"review": {"always": True}}, "didn't fail"),
    ],
    ids=["fails", "fails-json", "rejected-fixture", "negated", "passes", "blocked", "awaits-review"],
)
def test_a_proof_through_the_runner(command, tmp_path, script, keys, case, problem):
    save(tmp_path / "run.sh", 'echo "${BROKEN:-fine}"')
    result = verify(command, tmp_path, script, main=fixture(guard(**case)), **keys)
    assert problem in result["problem"] if problem else result["proven"]


def test_a_rejected_response_that_returns_is_a_proof(command, tmp_path):
    path = make_skill(tmp_path, fixture(), files={"run.sh": "echo no"}) / "fixtures" / "agentic_eval.json"
    evals_tui.run_fixture(path)
    evals_tui.annotate(path, "guard", "defect")
    assert verify(command, tmp_path, f"{RUN} --case guard")["proven"]


@pytest.mark.parametrize(
    ("arguments", "code", "keys", "proven"),
    [
        ("--case guard", 1, {}, True),
        ("--case guard", 2, {}, False),
        ("--case guard", 2, {"expected_exit_code": 2}, True),
        ("--case guard", 4, {}, False),
        ("--case guard", 0, {"expected_fail": False}, False),
        ("--case guard --explore", 1, {}, False),
        ("", 1, {}, False),
    ],
)
def test_a_runner_whose_output_is_hidden(command, tmp_path, arguments, code, keys, proven):
    save(tmp_path / "evals-tui", f"#!/bin/sh\nexit {code}").chmod(0o755)
    argv = ["bash", "-c", f"./evals-tui run eval.json {arguments} >/dev/null 2>&1"]
    assert verify(command, tmp_path, "", argv=argv, **keys)["proven"] == proven


def test_an_unchecked_cause_shows_its_last_lines_masked(command, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "hunter2-hunter2")
    result = verify(command, tmp_path, "seq 100; echo $MY_TOKEN >&2; exit 1")
    assert result["last_output"] == ["96", "97", "98", "99", "100", "[masked]"]
    assert command("regressions", "verify", tmp_path) == 0
    assert "cause_unchecked" in command.out
    assert "| [masked]" in command.out


def test_only_active_records_run_and_the_registry_is_untouched(command, tmp_path):
    records = (record("a", status="EXEMPT"), record("b", status="RETIRED", retirement="gone"), record("c"))
    make_skill(tmp_path, fixture(), regressions=registry(*records), files={"prove.sh": "echo >> ran"})
    before = (tmp_path / "fixtures" / "regressions.json").read_bytes()
    result = command.json("regressions", "verify", tmp_path, "--report-only")
    assert [(each["regression_id"], each["proven"]) for each in result["results"]] == [("c", False)]
    assert (tmp_path / "ran").read_text() == "\n"
    assert (tmp_path / "fixtures" / "regressions.json").read_bytes() == before


@pytest.mark.parametrize(("content", "code"), [(None, 0), ("{", 1), ({"regresions": [record()]}, 1), ([], 1)])
def test_a_broken_registry_proves_nothing(command, tmp_path, content, code):
    assert command("regressions", "verify", make_skill(tmp_path, fixture(), regressions=content)) == code


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_process_and_no_earlier_result(command, tmp_path, number):
    output = tmp_path / "proofs.json"
    assert verify(command, tmp_path, "exit 1", "-o", output)["proven"]
    save(tmp_path / "prove.sh", "sleep 600 & echo $$ $! > pids.new; mv pids.new pids; wait")
    with subprocess.Popen(
        [*COMMAND, "regressions", "verify", tmp_path, "-o", output],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_until((tmp_path / "pids").exists)
        process.send_signal(number)
        assert b"Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode in (128 + number, -number)
    for pid in (tmp_path / "pids").read_text().split():
        wait_until(lambda pid=pid: not alive(int(pid)))
    assert not output.read_text()


def alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_a_proof_leaves_the_real_bundle_alone(command, tmp_path):
    make_skill(tmp_path, fixture(), files={"run.sh": "echo $SAYS"})
    path = tmp_path / "fixtures" / "agentic_eval.json"
    ready = evals_tui.run_fixture(path)
    for flags in ("", f"--bundle {ready['bundle']}"):
        assert verify(command, tmp_path, f"SAYS=leak {RUN} {flags}")["proven"]
        assert [json.loads(command.out)[key] for key in ("verified", "unproven")] == [1, 0]
    assert os.listdir(f"{ready['bundle']}/runs") == [ready["run_id"]]
