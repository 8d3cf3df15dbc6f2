import os
import subprocess
import sys

from evals_tui.runner import reaper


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
