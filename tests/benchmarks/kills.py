"""SIGKILL a process at many random moments while it runs and annotates, and count what is lost.

python -m tests.benchmarks.kills [--rounds 200]
"""

import argparse
import tempfile
from pathlib import Path

from tests.kill_rounds import kill_round

ROUNDS_IN_A_BUNDLE = 5


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=200)
    seeds = range(parser.parse_args().rounds)
    with tempfile.TemporaryDirectory() as scratch:
        rounds = [kill_round(Path(scratch, str(seed // ROUNDS_IN_A_BUNDLE)), seed) for seed in seeds]
    faults = [f"seed {seed}: {fault}" for seed, each in enumerate(rounds) for fault in each.faults]
    print(f"{len(rounds)} kills, {sum(bool(each.verdicts) for each in rounds)} of them after a verdict")
    print(f"{sum(each.verdicts for each in rounds):,} verdicts were reported saved")
    print(f"{sum(each.trials for each in rounds):,} trials were reported saved")
    print(
        f"{len(faults)} faults: records lost, damage, processes left or an unearned READY", *faults, sep="\n"
    )
    return bool(faults)


if __name__ == "__main__":
    raise SystemExit(main())
