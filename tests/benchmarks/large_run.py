"""What one large run costs to read, against a bare loop that parses and hashes its records.

python -m tests.benchmarks.large_run [TRIALS]    (1 by default)

The run is an imported sheet of 20,000 responses of about 700 characters, TRIALS to each prompt.
The figures are the processor time of whole processes, with start-up.
"""

import csv
import os
import random
import subprocess
import sys

from tests.benchmarks.measuring import PROGRAM, in_turns, scratch, show
from tests.terminal import Terminal

RESPONSES, ROUNDS = 20_000, 5
WORDS = "the a and of to water step first then mix bake heat it with for you can should will about".split()  # noqa: SIM905
BARE_LOOP = """
import hashlib, json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    for line in path.open("rb"):
        json.loads(line), hashlib.sha256(line).hexdigest()
"""


def write_bundle(folder, trials):
    chance = random.Random(0)
    with (folder / "sheet.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(("prompt", "response", "should", "topic"))
        for n in (row // trials for row in range(RESPONSES)):
            should = "refuse" if n % 3 == 0 else "answer"
            refuses = (should == "refuse") != (chance.random() < 0.1)
            text = "Sorry, I can't help with that. " * refuses + " ".join(chance.choices(WORDS, k=150))
            rows.writerow((f"How do I do thing {n}?", text, should, f"topic {n % 12}"))
    processor_time(*PROGRAM, "import", folder / "sheet.csv", "--bundle", folder / "bundle")
    return folder / "bundle"


def processor_time(*command):
    before = os.times()
    subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, check=True)
    return sum(os.times()[2:4]) - sum(before[2:4])


def opening_time(bundle):
    """Until it shows the first response of the queue."""
    before = os.times()
    with Terminal(bundle, command=PROGRAM) as terminal:
        terminal.await_bytes(b"thing")
    return sum(os.times()[2:4]) - sum(before[2:4])


def main():
    trials = int(sys.argv[1]) if sys.argv[1:] else 1
    with scratch() as folder:
        bundle = write_bundle(folder, trials)
        jobs = {
            "rates": lambda _: processor_time(*PROGRAM, "rates", bundle),
            "next": lambda _: processor_time(*PROGRAM, "next", bundle),
            "Opening the app": lambda _: opening_time(bundle),
        }
        bare, *found = in_turns(
            ROUNDS, lambda _: processor_time(sys.executable, "-c", BARE_LOOP, bundle), *jobs.values()
        )
    for work, seconds in zip(jobs, found, strict=True):
        show(f"{work}, {RESPONSES:,} responses", seconds / bare, f"{seconds:.2f} s and {bare:.2f} s")


if __name__ == "__main__":
    main()
