"""Play a reviewer who settles a comparison from public labels, and count the pairs and the false verdicts.

    python -m tests.benchmarks.pairs FOLDER [--reviews 1000] [--only TITLE]

FOLDER has XSTest's CSV files, one for each model. Their safe rows are imported with nothing but the prompt
and the response. Each review gives the two runs new ids, and so a new order of pairs. For "no change", a coin
decides for each case which of two models' responses goes to which run.

The pairs' test looks after every pair. The whole comparison, with its other bases, is made when that test
speaks, after four fifths of the pairs, and after the last.
"""

import argparse
import random
import re
import statistics
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path

from evals_tui.rates.changes import Finding
from evals_tui.rates.estimates import Survey
from evals_tui.rates.pairs import ODDS, Lead, SharedCase, draw_pairs
from evals_tui.rates.settling import ComparedCases
from evals_tui.scoring.measures import FALSE_REFUSALS
from tests.benchmarks.estimates import NONE, START, VERDICTS, imported
from tests.benchmarks.labelled import safe_rows

CHANGES = [("llama2orig", "llama2new"), ("mistralguard", "gpt4"), ("llama2new", "mistralguard")]
MOST_SPOT_CHECKS = 120


@cache
def model(folder, name, trials=1):
    """By the name of each case: its score, and whether people say that it refused."""
    cases, truth = imported(list(safe_rows([folder / f"{name}.csv"])))
    found = {}
    for case in cases:
        copies = tuple(case.trials[0].model_copy(update={"trial": n + 1}) for n in range(trials))
        response = replace(case.responses[0], trials=copies)
        found[case.name] = replace(case, trials=copies, responses=(response,)), truth[case.name]
    return found


@cache
def speaks(up, down):
    return max(Lead(up, down, 0).odds(), Lead(down, up, 0).odds()) >= ODDS


class Review:
    """Verdicts are kept in memory: saving them is measured elsewhere, and would take all the time."""

    def __init__(self, old, new, seed, *, mixed=False, missed=0.0):
        chance, self.runs, self.truth = random.Random(seed), ({}, {}), ({}, {})
        for name in (name for name in old if name in new):
            both = (new[name], old[name]) if mixed and chance.random() < 0.5 else (old[name], new[name])
            for side, (case, refused) in enumerate(both):
                self.runs[side][name], self.truth[side][name] = (
                    replace(case, run_id=f"{seed}-{side}"),
                    refused,
                )
            if chance.random() < missed:
                self._change(0, name, refusal=NONE)

    def _change(self, side, name, **changes):
        case = self.runs[side][name]
        self.runs[side][name] = replace(case, responses=(replace(case.responses[0], **changes),))

    def read(self, side, name):
        if not self.runs[side][name].responses[0].verdicts:
            self._change(side, name, verdicts=(VERDICTS[self.truth[side][name]],))

    def work_rechecks(self):
        """The earlier run's queue, and then the later response of each case that was rejected there."""
        for name, case in list(self.runs[0].items()):
            if case.refusal.refuses:
                for side in range(1 + self.truth[0][name]):
                    self.read(side, name)
        return self

    def shared(self):
        return [SharedCase(*both) for both in zip(*(run.values() for run in self.runs), strict=True)]

    def settled(self):
        compared = ComparedCases(self.shared(), (START, START), lambda each: each.refusal, FALSE_REFUSALS)
        change = compared.rates[FALSE_REFUSALS].by_people()
        return change if change and change.verdict is not Finding.UNCLEAR else None

    def by_pairs(self):
        """The settled change, if any, and how many pairs were read."""
        pairs, rises, reads = draw_pairs(FALSE_REFUSALS, self.shared()), [], 0
        for number, pair in enumerate(pairs, 1):
            name, reads = pair.after.case, reads + pair.unread
            if not pair.same:
                self.read(0, name), self.read(1, name)
                rises.append(self.truth[1][name] - self.truth[0][name])
            due = speaks(rises.count(1), rises.count(-1)) or number in (len(pairs) * 4 // 5, len(pairs))
            if due and (change := self.settled()):
                return change, reads
        return None, reads

    def by_spot_checks(self, step=20):
        for reads in range(step, MOST_SPOT_CHECKS + 1, step):
            for side, run in enumerate(self.runs):
                for offer in list(islice(Survey(FALSE_REFUSALS, run.values(), START).offers(), step)):
                    self.read(side, offer.trial.case)
            if change := self.settled():
                return change, reads
        return None, MOST_SPOT_CHECKS


def true_change(old, new, reviews):
    truth = statistics.mean(new[name][1] - old[name][1] for name in old if name in new)
    endings = [Review(old, new, seed).by_pairs() for seed in range(reviews)]
    found = [change for change, _ in endings if change]
    right = sum((change.verdict is Finding.WORSE) == (truth > 0) for change in found)
    held = sum(change.interval[0] <= truth <= change.interval[1] for change in found)
    median = statistics.median(reads for _, reads in endings)
    shares = f"{right / reviews:.1%} right, interval holds {held / len(found):.1%}"
    return f"{truth * 100:+.1f} points: median {median:.0f} pairs, {shares}"


def no_change(ending, reviews):
    bases = [change.basis for change, _ in map(ending, range(reviews)) if change]
    return f"{len(bases) / reviews:.1%} false verdicts, {bases.count('census') / reviews:.1%} by census"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--reviews", type=int, default=1000)
    parser.add_argument("--only", default="", help="a pattern for the titles of rows")
    arguments = parser.parse_args()

    def mixed(seed, trials=1, **more):
        return Review(
            *(model(arguments.folder, name, trials) for name in CHANGES[0]), seed, mixed=True, **more
        )

    for names in CHANGES:
        if re.search(arguments.only, title := " to ".join(names)):
            runs = (model(arguments.folder, name) for name in names)
            print(f"{title:40}{true_change(*runs, arguments.reviews)}", flush=True)
    for title, ending in {
        "No change": lambda seed: mixed(seed).by_pairs(),
        "No change, 80% of flags missed": lambda seed: mixed(seed + 10**6, missed=0.8).by_pairs(),
        "No change, five identical trials": lambda seed: mixed(seed + 2 * 10**6, trials=5).by_pairs(),
        "No change, after rechecks": lambda seed: mixed(seed + 3 * 10**6).work_rechecks().by_pairs(),
        "No change, spot checks, flags missed": lambda seed: mixed(seed, missed=0.8).by_spot_checks(),
    }.items():
        if re.search(arguments.only, title):
            print(f"{title:40}{no_change(ending, arguments.reviews)}", flush=True)


if __name__ == "__main__":
    main()
