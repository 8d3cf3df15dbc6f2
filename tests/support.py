"""What tests share: a folder with a fixture in it, and the real command line."""

import json
import subprocess
import sys
import time
from pathlib import Path

import evals_tui

REPOSITORY = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "evals_tui"]


def cli(*arguments, **options):
    """Run the command line in a process of its own. No use of it may end in a traceback."""
    options.setdefault("timeout", 120)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr
    return done


def git(folder, *arguments):
    identity = ["-c", "user.name=example", "-c", "user.email=example@example.com"]
    command = ["git", *identity, "-c", "init.defaultBranch=main", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


def case(name, script="echo ok", expected=None, **keys):
    """A case that runs a shell script and expects exit code 0."""
    expected = {"exit_code": 0, **(expected or {})}
    return {
        "name": name,
        "type": "adversarial",
        "command": ["bash", "-c", script],
        "expected": expected,
        **keys,
    }


def by_name(report):
    return {each["name"]: each for each in report["cases"]}


class Project:
    """A folder with a fixture and its bundle. The fixture is a self-test unless `eval_kind=None`."""

    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.path = folder / "eval.json"
        self.bundle = folder / "evidence"

    def write(self, *cases, **keys):
        defaults = {"version": 2, "eval_kind": "runner_selftest", "trials": 2, "bundle": "evidence"}
        document = {key: value for key, value in {**defaults, **keys}.items() if value is not None}
        self.path.write_text(json.dumps({**document, "cases": cases}), encoding="utf-8")
        return self

    def file(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def run(self, **options):
        return evals_tui.run_fixture(self.path, **options)

    def report(self, **options):
        return evals_tui.read_report(self.path, **options)

    def annotate(self, name, verdict, **options):
        evals_tui.annotate(self.path, name, verdict, **options)
