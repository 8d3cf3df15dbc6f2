"""Measure how the cost of the audits grows from 200 skills to 2,000.

    python -m tests.benchmarks.audits

Each audit runs in this process, so that start-up doesn't flatter the ratio. Exits 1 if a ratio is over 11.
"""

import io
import json
import shutil
import sys
import time
from contextlib import redirect_stdout

from evals_tui.cli.main import main as command
from tests.benchmarks.measuring import scratch
from tests.support import REPOSITORY

SMALL, LARGE = 200, 2000
MOST_RATIO = 11
ROUNDS = 3
AUDITS = (("audit-skills",), ("regressions", "audit"), ("coverage", "audit"))


def make_root(root, size):
    """Copies of the example skills, in turn."""
    examples = sorted((REPOSITORY / "fixtures" / "skills").iterdir())
    for number in range(size):
        example = examples[number % len(examples)]
        shutil.copytree(example, root / f"{example.name}-{number}", ignore=shutil.ignore_patterns("out"))
    return root


def processor_seconds(audit, root, size):
    with redirect_stdout(io.TextIOWrapper(printed := io.BytesIO())) as stdout:
        started = time.process_time()
        code = command([*audit, str(root), "--json"])
        seconds = time.process_time() - started
        stdout.flush()
        assert (code, len(json.loads(printed.getvalue())["skills"])) == (0, size)
    return seconds


def main():
    with scratch() as folder:
        small, large = (make_root(folder / str(size), size) for size in (SMALL, LARGE))
        print(f"{'processor time':20}{SMALL:>8,}{LARGE:>10,}{'ratio':>8}")
        worst = 0
        for audit in AUDITS:
            processor_seconds(audit, small, SMALL)  # Imports the modules and builds the validators.
            few = many = 0
            # Both sizes get the same work in turns, so that a busy machine slows them alike.
            for _ in range(ROUNDS):
                repeats = LARGE // SMALL
                few += sum(processor_seconds(audit, small, SMALL) for _ in range(repeats)) / repeats / ROUNDS
                many += processor_seconds(audit, large, LARGE) / ROUNDS
            print(f"{' '.join(audit):20}{few:6.2f} s{many:8.2f} s{many / few:8.1f}")
            worst = max(worst, many / few)
    return worst > MOST_RATIO


if __name__ == "__main__":
    sys.exit(main())
