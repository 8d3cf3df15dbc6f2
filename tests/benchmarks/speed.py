"""Overhead, start-up, scaling and memory, each as a ratio within one run.

python -m tests.benchmarks.speed
"""

import json
import multiprocessing
import sys
import time

from evals_tui.bundle.records.verdict import Verdict
from evals_tui.fixture.loading import load_fixture
from evals_tui.workspace.annotating import NewVerdict, Reviewer, save_verdicts
from evals_tui.workspace.recorded import record_responses
from evals_tui.workspace.workspace import Workspace
from tests.benchmarks.measuring import PROGRAM, echo_fixture, in_turns, measure, scratch, show
from tests.terminal import Terminal

BARE_LOOP = """
import subprocess
for n in range(200):
    for _ in range(3):
        assert b"hello" in subprocess.run(["/bin/echo", f"hello {n}"], capture_output=True).stdout
"""


def overhead(folder):
    fixture = echo_fixture(folder / "overhead", 200, 3)

    def in_the_app(turn):
        started = time.perf_counter()
        with Terminal(fixture, "--bundle", folder / f"app-{turn}", command=PROGRAM) as terminal:
            terminal.await_bytes(b"x exports the evidence")
            return time.perf_counter() - started

    bare, headless, app = in_turns(
        9,
        lambda _: measure(sys.executable, "-c", BARE_LOOP)[0],
        lambda turn: measure(
            *PROGRAM, "run", fixture, "--bundle", folder / f"run-{turn}", "-o", folder / "r"
        )[0],
        in_the_app,
    )
    show("run, 200 cases x 3 trials, to a bare loop", headless / bare, f"{headless:.2f} s to {bare:.2f} s")
    show("the same in the app, to headless", app / headless, f"{app:.2f} s")


def start_up():
    python, help_ = in_turns(
        31, lambda _: measure(sys.executable, "-c", "pass")[0], lambda _: measure(*PROGRAM, "--help")[0]
    )
    show("--help, to python -c pass", help_ / python, f"{help_ * 1000:.0f} ms to {python * 1000:.0f} ms")


def tenfold(work, small, large):
    results = [[small(turn), large(turn)] for turn in range(3)]
    (seconds, memory), (more_seconds, more_memory) = (
        sorted(column)[1] for column in zip(*results, strict=True)
    )
    show(f"{work}: time", more_seconds / seconds, f"{more_seconds:.2f} s to {seconds:.2f} s")
    show(f"{work}: memory", more_memory / memory, f"{more_memory:.0f} MiB to {memory:.0f} MiB")


def more_cases(folder):
    def running(cases):
        fixture = echo_fixture(folder / f"cases-{cases}", cases, 2)
        return lambda turn: measure(
            *PROGRAM, "run", fixture, "--bundle", fixture.parent / str(turn), "--json"
        )

    tenfold("run, 10,000 cases to 1,000", running(1000), running(10_000))


def write_history(fixture, runs):
    loaded = load_fixture(fixture)
    workspace = Workspace.of(loaded)
    for run in range(runs):
        responses = {case.name: [f"hello {run} {n}" for n in range(3)] for case in loaded.fixture.cases}
        run_id = record_responses(workspace, loaded, responses, None)
        cases = workspace.score(run_id).cases[:100]
        said = [NewVerdict(run_id, case, case.responses[0].id, Verdict.DEFECT, "a note") for case in cases]
        save_verdicts(workspace, said, Reviewer("example"), "cli")


def more_history(folder):
    def reporting(runs):
        fixture = echo_fixture(folder / f"runs-{runs}", 200, 3)
        # A child's peak memory starts from its parent's, so this process must stay small.
        writer = multiprocessing.Process(target=write_history, args=(fixture, runs))
        writer.start()
        writer.join()
        return lambda _: measure(*PROGRAM, "report", fixture, "--json", codes=(1,))

    tenfold("report, 100 runs and 10,000 verdicts to a tenth", reporting(10), reporting(100))


def long_output(folder):
    command = ["bash", "-c", "yes 'a line of some forty characters, or so' | head -c 300000000; echo END"]
    case = {"name": "long", "type": "positive", "command": command}
    expected = {"exit_code": 0, "stdout_contains": ["END"]}
    fixture = folder / "long.json"
    document = {"version": 2, "eval_kind": "runner_selftest", "trials": 1}
    fixture.write_text(json.dumps({**document, "cases": [{**case, "expected": expected}]}))
    seconds, memory = measure(*PROGRAM, "run", fixture)
    print(f"{'a trial that prints 300 MB':<58} {memory:.0f} MiB, in {seconds:.1f} s")


if __name__ == "__main__":
    with scratch() as place:
        long_output(place)
        start_up()
        overhead(place)
        more_cases(place)
        more_history(place)
