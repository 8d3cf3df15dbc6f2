"""The example skills show what docs/audits.md says that they do."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests.skills.building import EXAMPLES
from tests.support import REPOSITORY


@pytest.fixture
def skills(tmp_path, monkeypatch):
    """A copy, with no evals-tui on the PATH."""
    monkeypatch.chdir(tmp_path)
    Path("bin").mkdir()
    Path("bin/python3").symlink_to(Path(sys.executable).resolve())
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:/usr/bin:/bin")
    return shutil.copytree(EXAMPLES, tmp_path / "skills", ignore=shutil.ignore_patterns("out"))


def test_the_commands_of_the_page_print_what_it_shows(command, skills):
    page = (REPOSITORY / "docs" / "audits.md").read_text(encoding="utf-8").replace("\\\n", "")
    shown = re.findall(r"^\$ evals-tui (.*)\n((?:(?!\$ |```).*\n)*)", page, re.MULTILINE)
    assert len(shown) > 10
    for line, output in shown:
        assert command(*shlex.split(line)) in (0, 1), command.err
        assert output in command.out, line


def test_the_proof_rests_on_the_broken_version(command, skills):
    redact = skills / "redact"
    assert command("regressions", "verify", redact) == 0
    assert command("run", redact / "fixtures" / "agentic_eval.json", "--case", "account-as-integer") == 0
    shutil.copy(redact / "redact.py", redact / "history" / "strings_only.py")
    assert command("regressions", "verify", redact) == 1
    assert "exited 0" in command.out
