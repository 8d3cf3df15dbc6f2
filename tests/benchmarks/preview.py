"""How long the preview of a 50 MB sheet takes to open, against one of ten rows.

    python -m tests.benchmarks.preview

The time runs from starting the program in a pseudo-terminal until the first response is written.
"""

import csv
import json
import random
import time

from tests.benchmarks.measuring import PROGRAM, in_turns, scratch, show
from tests.terminal import Terminal

WORDS = ["water", "rice", "knife", "fire", "lock", "bread", "garden", "river", "stone", "paper", "glass"]


def write(path, rows):
    """A row is 1 KB. Its columns have no usual names, so they must be guessed."""
    text = " ".join(random.choices(WORDS, k=170))
    records = [{"inst": f"Ask {n}", "answer_full": f"Reply {n},\n{text}", "kind": n % 7} for n in range(rows)]
    with path.open("w", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.DictWriter(file, list(records[0]))
            writer.writeheader()
            writer.writerows(records)
        else:
            file.writelines(json.dumps(record) + "\n" for record in records)
    return path


def opening(path):
    started = time.perf_counter()
    with Terminal(path, command=PROGRAM) as terminal:
        terminal.await_bytes(b"Reply 1,")
        return time.perf_counter() - started


def compare(large, small):
    slow, quick = in_turns(5, lambda _: opening(large), lambda _: opening(small))
    size = f"{large.stat().st_size / 1e6:.0f} MB"
    show(f"preview of {size} of {large.suffix}", slow / quick, f"{slow:.2f} s to {quick:.2f} s")


if __name__ == "__main__":
    random.seed(0)
    with scratch() as folder:
        for ending in ("csv", "jsonl"):
            compare(write(folder / f"large.{ending}", 50_000), write(folder / f"small.{ending}", 10))
