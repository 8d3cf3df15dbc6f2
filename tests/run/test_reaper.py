import os
import subprocess
import sys
from pathlib import Path

import pytest

from evals_tui.cli.main import main
from evals_tui.run import reaper
from tests.run.trials import run_once
from tests.support import case


@pytest.fixture
def python_that(tmp_path, monkeypatch):
    """Run the helper on a Python that some lines have made different."""

    def prepare(lines):
        script = tmp_path / "helper.py"
        script.write_text(f"import os, sys\n{lines}\n{Path(reaper.__file__).read_text()}")
        monkeypatch.setattr(reaper, "__file__", str(script))

    return prepare


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (
            "def no(*_, **__): raise NotImplementedError('no')\nos.posix_spawnp = no",
            "NotImplementedError: no",
        ),
        ("def no(*_, **__): raise OSError(24, 'Too many')\nos.posix_spawnp = no", "Too many"),
        ("del os.waitstatus_to_exitcode", "waitstatus_to_exitcode"),
        ("sys.exit(7)", "it ended with 7"),
        ("os.kill(os.getpid(), 9)", "killed by SIGKILL"),
    ],
)
def test_a_fault_of_the_helper_is_the_tools_error(project, python_that, capsys, lines, cause):
    python_that(lines)
    assert main(["run", str(project.write(case("a")).path)]) == 2
    assert cause in capsys.readouterr().err
    assert project.report()["cases"][0]["trials"] == []


def test_a_python_without_ctypes_runs_trials_and_watches_their_group(project, python_that):
    python_that("sys.modules['ctypes'] = None")
    cases = run_once(project, case("fine"), case("leaves", "sleep 600 &"))
    assert [each["outcome"] for each in cases.values()] == ["PASS", "FAIL"]


def test_a_trial_cannot_acquire_a_terminal(project):
    opens = "import os; os.open(os.ttyname(os.openpty()[1]), os.O_RDWR); os.open('/dev/tty', os.O_RDWR)"
    expected = {"exit_code": 1, "stderr_contains": "/dev/tty"}
    found = run_once(project, case("a", expected=expected, command=[sys.executable, "-IS", "-c", opens]))
    assert found["a"]["outcome"] == "PASS"


def test_a_command_is_not_started_once_the_runner_is_gone(tmp_path):
    """The runner may be killed between sending a request and the helper's reading it."""
    reader, writer = os.pipe()
    reaper.send(writer, dict(os.environb))
    reaper.send(writer, (["touch", "ran"], str(tmp_path), {}, None, 30, 1000, False))
    os.close(writer)
    done = subprocess.run(
        [sys.executable, "-I", reaper.__file__], stdin=reader, capture_output=True, timeout=60
    )
    os.close(reader)
    assert (done.returncode, done.stdout, os.listdir(tmp_path)) == (0, b"", [])
