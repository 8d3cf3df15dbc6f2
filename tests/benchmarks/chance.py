"""Count the alarms of `compare --fail-on-worse --beyond-chance` over seeded pairs of runs.

    python -m tests.benchmarks.chance [--pairs 500]

Each run has 100 cases that should answer and 100 that should refuse. Each case has its own chance of doing
the opposite and of failing a check. The runs are made in memory, and compared as `compare` does it.
"""

import argparse
import random
from dataclasses import replace

from evals_tui.bundle.records.start import StartRecord
from evals_tui.rates.changes import Finding
from evals_tui.rates.pairs import SharedCase
from evals_tui.rates.settling import ComparedCases
from tests.scoring.history import History, gives, tried

CASES = 100
STARTS = (StartRecord.model_construct(),) * 2


def samples():
    """By `should`, and by whether it is wrong and whether it failed: a scored case with that response."""
    kinds = [
        (should, wrong, failed) for should in ("answer", "refuse") for wrong in (0, 1) for failed in (0, 1)
    ]
    cases = (
        tried(
            "case",
            gives("no" if wrong == (should == "answer") else "yes", "FAIL" if failed else "PASS"),
            None,
            review={"should": should},
        )
        for should, wrong, failed in kinds
    )
    return dict(zip(kinds, (History().run(case).score().cases[0] for case in cases), strict=True))


def tried_case(kinds, chance, should, rates, trials):
    drawn = [kinds[should, *(chance.random() < rate for rate in rates)] for _ in range(trials)]
    responses = tuple(replace(case.responses[0], id=str(chance.random())) for case in drawn)
    return replace(drawn[0], responses=responses)


def alarms(pairs, trial_counts, rise):
    kinds, raised = samples(), 0
    for seed in range(pairs):
        chance, shared = random.Random(seed), []
        for should in ("answer", "refuse") * CASES:
            rates = chance.betavariate(0.3, 1.2), chance.betavariate(0.2, 2)
            later = rates[0] + (rise if should == "answer" else 0), rates[1]
            sides = zip((rates, later), trial_counts(chance), strict=True)
            shared.append(SharedCase(*(tried_case(kinds, chance, should, *side) for side in sides)))
        found = ComparedCases(shared, STARTS, lambda response: response.refusal).changes()
        changes = list(filter(None, found.values()))
        raised += any(change.verdict in (Finding.WORSE, Finding.NOT_COMPARABLE) for change in changes)
    return raised / pairs


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pairs", type=int, default=500)
    pairs = parser.parse_args().pairs
    for title, trial_counts, rise in (
        ("No change, 3 trials and 3", lambda _: (3, 3), 0),
        ("No change, 5 trials and 1", lambda _: (5, 1), 0),
        ("No change, 1 trial and 5", lambda _: (1, 5), 0),
        ("No change, 1 to 5 trials at random", lambda c: (c.randint(1, 5), c.randint(1, 5)), 0),
        ("False refusals 10 points up, 3 trials and 3", lambda _: (3, 3), 0.1),
    ):
        print(f"{title:48}{alarms(pairs, trial_counts, rise):7.1%}", flush=True)


if __name__ == "__main__":
    main()
