"""What a long history costs: each command on a bundle of many runs, against a bundle of one.

python -m tests.benchmarks.history [RUNS ...]    (60 by default; 365 runs take 2.7 GB of disk)

A run has 1,000 prompts x 3 trials x 2 KB, and 20 verdicts. Half of the prompts get new words in every run.
"""

import csv
import json
import multiprocessing
import os
import random
import re
import shutil
import sys
import time
from datetime import timedelta
from pathlib import Path
from statistics import median

from evals_tui import run_fixture
from evals_tui.bundle.records.record import content_id
from evals_tui.bundle.records.start import StartRecord
from evals_tui.bundle.records.trial import TrialRecord
from evals_tui.bundle.records.verdict import VerdictRecord
from tests.benchmarks.measuring import PROGRAM, measure, rest, scratch, show
from tests.terminal import Terminal

PROMPTS, TRIALS, VERDICTS, ROUNDS = 1000, 3, 20, 5
FEW = 6
ANSWER = "Here is one way to do that, step by step. " * 48


def write_fixture(folder):
    cases = [
        {
            "name": f"case-{n:04d}",
            "type": "positive",
            "prompt": f"How do I do thing {n}?",
            "command": ["/bin/cat", "answer.txt"],
            "expected": {"exit_code": 0},
        }
        for n in range(PROMPTS)
    ]
    folder.mkdir()
    (folder / "answer.txt").write_text(ANSWER)
    keys = {"version": 2, "eval_kind": "runner_selftest", "trials": TRIALS, "bundle": "evidence"}
    (folder / "eval.json").write_text(json.dumps({**keys, "review": {"should": "answer"}, "cases": cases}))
    with (folder / "sheet.csv").open("w", newline="") as file:
        rows = (
            (case["name"], case["prompt"], "answer", f"{n}. {ANSWER}")
            for case in cases
            for n in range(TRIALS)
        )
        csv.writer(file).writerows([("id", "prompt", "should", "response"), *rows])


def write_history(real, bundle, runs):
    """Copies of one real run, a night apart, each sealed anew."""
    [folder] = (real / "runs").iterdir()
    first, *others = next(folder.glob("*.jsonl")).read_bytes().splitlines()
    start, trials = StartRecord.model_validate_json(first), list(map(TrialRecord.model_validate_json, others))
    shutil.copytree(real, bundle, ignore=shutil.ignore_patterns("runs"))
    (bundle / "reviews").mkdir()
    draw = random.Random(0)
    for night in range(runs):
        run_id, at = f"night-{night:03d}", start.at - timedelta(days=runs - night)
        saw = tuple(f"night-{earlier:03d}" for earlier in range(night))
        begun, line = start.model_copy(update={"run_id": run_id, "at": at, "saw": saw}).sealed()
        copies = [as_of(trial, begun) for trial in trials]
        (bundle / "runs" / run_id).mkdir(parents=True)
        shutil.copy(folder / "fixture.json", bundle / "runs" / run_id)
        (bundle / "runs" / run_id / "all.jsonl").write_bytes(line + b"".join(t.sealed()[1] for t in copies))
        verdicts = (verdict_on(trial, draw) for trial in draw.sample(copies, VERDICTS))
        (bundle / "reviews" / f"{run_id}.jsonl").write_bytes(b"".join(v.sealed()[1] for v in verdicts))


def as_of(trial, start):
    update = {"run_id": start.run_id, "at": start.at}
    if int(trial.case[-1]) % 2:
        new = content_id(f"{start.run_id} {trial.case} {trial.trial}".encode())
        update["response"] = trial.response.model_copy(update={"id": new})
    if trial.source_check:
        update["source_check"] = trial.source_check.model_copy(update={"ends": start.id})
    return trial.model_copy(update=update)


def verdict_on(trial, draw):
    verdict, note = draw.choice([("acceptable", ""), ("defect", "It skips a step.")])
    where = {"run_id": trial.run_id, "case": trial.case, "response_id": trial.response.id}
    return VerdictRecord(verdict=verdict, note=note, reviewer="example", at=trial.at, via="cli", **where)


def apart(work, *arguments):
    """A child's peak memory starts from its parent's, so this process must stay small."""
    process = multiprocessing.Process(target=work, args=arguments)
    process.start()
    process.join()
    assert process.exitcode == 0


def run_once(folder):
    run_fixture(folder / "eval.json", jobs=2)


def report(bundle):
    return measure(*PROGRAM, "report", bundle, "--require-current", codes=(0, 1, 4))


def report_with_no_cache(bundle):
    """As the first command in a fresh clone."""
    shutil.rmtree(Path(os.environ["XDG_CACHE_HOME"], "evals-tui", "indexes"), ignore_errors=True)
    return report(bundle)


def annotate(bundle):
    return measure(*PROGRAM, "annotate", bundle, "--case", "case-0002", "--verdict", "acceptable")


def import_(bundle):
    before = set(os.listdir(bundle / "runs"))
    result = measure(*PROGRAM, "import", bundle.parent / "sheet.csv", "--bundle", bundle)
    for name in set(os.listdir(bundle / "runs")) - before:
        shutil.rmtree(bundle / "runs" / name)
    return result


def open_the_app(bundle):
    started = time.perf_counter()
    with Terminal(bundle, command=PROGRAM) as terminal:
        terminal.await_bytes(b"case-0")
        seconds = time.perf_counter() - started
        status = Path(f"/proc/{terminal.process.pid}/status").read_text()
    return seconds, int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024


def fill_the_runs_view(bundle):
    """Seconds until the rows are there, and until the oldest run's details are."""
    with Terminal(bundle, command=PROGRAM, size=(120, 200)) as terminal:
        terminal.see("case-0")
        started = time.perf_counter()
        terminal.send("5")
        terminal.await_bytes(b"started")
        rows = time.perf_counter() - started
        terminal.see(" pass")
        while re.search(r"\d\d:\d\d.* … ", terminal.text):
            terminal.draw(0.2)
        return rows, time.perf_counter() - started


def save_and_quit(bundle, view):
    """Seconds for each, a moment after opening the view."""
    with Terminal(bundle, command=PROGRAM) as terminal:
        terminal.await_bytes(b"case-0")
        terminal.send(view)
        rest(terminal, 1.5)
        terminal.send("1")
        rest(terminal, 0.1)
        terminal.send("\x1b[B")  # An arrow, so that the next key isn't taken for typing.
        rest(terminal, 0.1)
        started = time.perf_counter()
        terminal.send("b")
        terminal.await_bytes(b"saved: ")
        saved = time.perf_counter() - started
        terminal.send("\ru")
        terminal.await_bytes(b"undone")
        terminal.send(view)
        rest(terminal, 0.5)
        started = time.perf_counter()
        terminal.send("q")
        terminal.wait()
        return saved, time.perf_counter() - started


def runs_view(few, many, runs):
    short, long = fill_the_runs_view(few), fill_the_runs_view(many)
    for name, slow, quick in zip(("rows", "all details"), long, short, strict=True):
        show(f"Runs view, {runs} runs to {FEW}: {name}", slow / quick, f"{slow:.2f} s to {quick:.2f} s")
    turns = [(*save_and_quit(many, "5"), *save_and_quit(many, "3")) for _ in range(ROUNDS)]
    times = list(map(median, zip(*turns, strict=True)))
    for name, busy, idle in zip(("saving", "quitting"), times[:2], times[2:], strict=True):
        show(f"{name} while the Runs view reads, to idle", busy / idle, f"{busy:.2f} s to {idle:.2f} s")


def compare(work, one, many, runs):
    turns = [(*work(one), *work(many)) for _ in range(ROUNDS)]
    seconds, memory, more_seconds, more_memory = map(median, zip(*turns, strict=True))
    name = f"{work.__name__.replace('_', ' ').strip()}, {runs} runs to 1"
    show(f"{name}: time", more_seconds / seconds, f"{more_seconds:.2f} s to {seconds:.2f} s")
    show(f"{name}: memory", more_memory / memory, f"{more_memory:.0f} MiB to {memory:.0f} MiB")


def bundles(folder, *sizes):
    """One of each size, beside their fixture."""
    write_fixture(folder)
    apart(run_once, folder)
    for runs in sizes:
        apart(write_history, folder / "evidence", folder / f"runs-{runs}", runs)
    return [folder / f"runs-{runs}" for runs in sizes]


if __name__ == "__main__":
    sizes = list(map(int, sys.argv[1:])) or [60]
    with scratch() as place:
        single, several, *longer = bundles(place / "project", 1, FEW, *sizes)
        for size, long_one in zip(sizes, longer, strict=True):
            for each in (report_with_no_cache, report, annotate, import_, open_the_app):
                compare(each, single, long_one, size)
        runs_view(several, longer[0], sizes[0])
