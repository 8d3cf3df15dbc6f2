"""A run that is interrupted keeps its finished trials, leaves no process, and can be resumed."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.kill_rounds import kill_round
from tests.run.trials import processes_in
from tests.support import COMMAND, case, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="processes are looked for in /proc")

LOG = "echo -n $EVALS_TUI_CASE$EVALS_TUI_TRIAL >> log"
HANGS = "test $EVALS_TUI_TRIAL = 1 -o -e go || { setsid sleep 600 & touch hanging; sleep 600; }"


def hanging_run(project, *arguments, **options):
    project.file("prompt.txt", "Be brief.")
    cases = (case("a", LOG), case("b", f"{HANGS}; {LOG}"), case("c", LOG))
    project.write(*cases, subject_files="prompt.txt")
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options}
    process = subprocess.Popen([*COMMAND, "run", project.path, *arguments], **options)
    wait_until((project.folder / "hanging").exists)
    return process


@pytest.mark.parametrize(
    ("number", "code"),
    [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129), (signal.SIGKILL, -9)],
)
def test_a_signal_mid_run(project, command, number, code):
    output = project.file("report.json", '{"readiness": "READY"}')
    process = hanging_run(
        project, "-o", output, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)
    )
    process.send_signal(number)
    assert process.wait(30) == code
    if number == signal.SIGKILL:
        wait_until(lambda: not processes_in(project.folder))
        assert not output.exists()
    else:
        assert not processes_in(project.folder)
        assert json.loads(output.read_text())["scope"] == "partial"

    code, stopped = command("report")
    assert (code, [each["trial_count"] for each in stopped["cases"]]) == (1, [2, 1, 0])

    project.file("go", "")
    code, resumed = command("run", "--resume")
    assert (code, resumed["run_id"]) == (0, stopped["run_id"])
    assert (project.folder / "log").read_text() == "a1a2b1b2c1c2"


def test_a_closed_terminal_mid_run(project, command):
    ours, theirs = os.openpty()

    def on_the_terminal():
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        os.login_tty(theirs)

    output = project.folder / "report.json"
    process = hanging_run(project, "-o", output, preexec_fn=on_the_terminal)
    os.close(theirs)
    os.close(ours)
    assert process.wait(30) == 129
    assert not processes_in(project.folder)
    assert json.loads(output.read_text())["summary"]["passed"] == 1


def test_resume_refuses_a_changed_fixture_or_source(project, command):
    process = hanging_run(project)
    process.terminate()
    process.wait(30)
    project.file("prompt.txt", "Be kind.")
    assert "the source has changed" in command("run", "--resume")[1]
    project.write(case("a"))
    assert "the fixture has changed" in command("run", "--resume")[1]


@pytest.mark.parametrize("seed", range(3))
def test_sigkill_at_a_random_moment(tmp_path, seed):
    assert kill_round(tmp_path, seed).faults == []
