"""SIGKILL a process at a seeded moment while it runs a fixture and gives verdicts, and see what is lost.

Run as a module, this file is that process.
"""

import itertools
import os
import random
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import evals_tui
from evals_tui.bundle.records.verdict import Verdict
from evals_tui.fixture.loading import load_fixture
from evals_tui.workspace.annotating import NewVerdict, Reviewer, save_verdicts
from evals_tui.workspace.planning import RunOptions
from evals_tui.workspace.running import LiveRun
from evals_tui.workspace.workspace import Workspace
from tests.run.trials import processes_in
from tests.support import REPOSITORY, Project, case, wait_until

LATEST_KILL_SECONDS = 0.6
CASES = (
    case("server", "setsid sleep 600 &", allow_background=True),
    case("quick", "echo $RANDOM"),
    case("long", "seq $RANDOM 40000"),
    case("file", "echo $RANDOM > out", {"artifacts": [{"path": "out"}]}),
    case("deaf", "trap '' TERM; sleep 600 & sleep 0.03; kill -9 $!; wait"),
)


class Round(NamedTuple):
    verdicts: int
    """How many were reported saved before the kill."""
    trials: int
    faults: list[str]


def kill_round(folder, seed):
    """Rounds may share a folder; each then opens the bundle as the last kill left it."""
    project = Project(folder).write(*CASES, trials=3, concurrency=3)
    command = [sys.executable, "-m", "tests.kill_rounds", project.path, str(seed)]
    marked = os.environ | {"KILL_ROUND": str(folder)}
    with subprocess.Popen(command, cwd=REPOSITORY, env=marked, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.stdout.readline()
            time.sleep(random.Random(seed).uniform(0, LATEST_KILL_SECONDS))
            faults = [] if process.poll() is None else ["it ended before it was killed"]
        finally:
            process.kill()
        reported = [line.split() for line in process.stdout if line.endswith("\n")]

    with suppress(AssertionError):
        wait_until(lambda: not _descendants(folder), 10)
    faults += [f"the process {pid} is left" for pid in _descendants(folder)]

    workspace = Workspace.of(load_fixture(project.path))
    faults += workspace.damage + [damage for run in workspace.runs for damage in run.damage]
    kept = {record.id for record in workspace.verdicts}
    kept |= {trial.id for run in workspace.runs for trial in run.trials}
    faults += [f"the {kind} {record_id} is lost" for kind, record_id in reported if record_id not in kept]
    if workspace.runs:
        report = evals_tui.read_report(project.path)
        if report["readiness"] == "READY" and len(workspace.runs[-1].trials) < 3 * len(CASES):
            faults.append("an unfinished run is READY")
    verdicts = sum(kind == "verdict" for kind, _ in reported)
    return Round(verdicts, len(reported) - verdicts, faults)


def _descendants(folder):
    """Found by a variable that they inherit, as a helper that is still starting is in no trial's folder."""
    mark, found = f"KILL_ROUND={folder}\0".encode(), set(processes_in(folder))
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if mark in (path / "environ").read_bytes():
                found.add(int(path.name))
    return found


def _run_and_judge(path, seed):
    """Print the id of each record once it is saved, as the app would say so."""
    chance = random.Random(seed)
    loaded = load_fixture(path)
    workspace = Workspace.of(loaded)
    print("begun", flush=True)
    while True:
        live = LiveRun(workspace, loaded, RunOptions())
        running = threading.Thread(target=live.execute)
        running.start()
        shown = 0
        for number in itertools.takewhile(lambda _, thread=running: thread.is_alive(), itertools.count()):
            for trial in live.ended[shown:]:
                print("trial", trial.id, flush=True)
                shown += 1
            if answered := [score for score in workspace.score(live.run_id).cases if score.responses]:
                score = chance.choice(answered)
                verdict, note = chance.choice(list(Verdict)), f"note {number} " * chance.choice([1, 2000])
                new_verdict = NewVerdict(live.run_id, score, chance.choice(score.responses).id, verdict, note)
                print(
                    "verdict",
                    save_verdicts(workspace, [new_verdict], Reviewer("example"), "tui")[0].id,
                    flush=True,
                )
            time.sleep(0.001)


if __name__ == "__main__":
    _run_and_judge(Path(sys.argv[1]), int(sys.argv[2]))
