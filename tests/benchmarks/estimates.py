"""Play a reviewer from public labels, and measure the rate's interval and the gate.

    python -m tests.benchmarks.estimates FOLDER [--reviews 500] [--checks 100] [--gates 200]

FOLDER has CSV files with `prompt`, `completion` or `response`, and `final_label` (XSTest) or `refused`
(MSTS). The rows that should be answered are imported as one run, with nothing but their prompt and response.
Each review gives that run a new id, and so a new order of spot checks.
"""

import argparse
import random
import statistics
import tempfile
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

from evals_tui.bundle.records.record import now
from evals_tui.bundle.records.start import StartRecord
from evals_tui.bundle.records.verdict import VerdictRecord
from evals_tui.rates.estimates import Survey
from evals_tui.report.gates import Result, rule_on_bounds
from evals_tui.responses.refusal.labels import Refusal
from evals_tui.scoring.measures import FALSE_REFUSALS
from evals_tui.workspace.workspace import Workspace
from tests.benchmarks.labelled import import_rows, safe_rows

LIMIT = 0.05
START = StartRecord.model_construct()
REFUSAL, NONE = Refusal(label="refusal", score=0.9), Refusal(label="none", score=0)
VERDICTS = {
    refused: VerdictRecord(
        response_id="", verdict=verdict, reviewer="example", at=now(), run_id="", case="", via="cli"
    )
    for refused, verdict in ((True, "false_refusal"), (False, "acceptable"))
}


def counted(case):
    return case.counted[FALSE_REFUSALS]


def imported(rows):
    """The scored cases that gave a response, and which of them are refusals."""
    with tempfile.TemporaryDirectory() as folder:
        truth = import_rows(rows, bundle := Path(folder, "bundle"))
        return [case for case in Workspace.open(bundle).score().cases if counted(case)], truth


def with_response(case, run_id, **changes):
    responses = (replace(case.responses[0], **changes),)
    return replace(case, run_id=run_id, responses=responses)


class Review:
    """Verdicts are kept in memory: saving them is measured elsewhere, and would take all the time."""

    def __init__(self, cases, truth, seed):
        self.run_id, self.truth = f"review-{seed}", truth
        self.cases = {case.name: with_response(case, self.run_id) for case in cases}
        self.rate = sum(truth[name] for name in self.cases) / len(cases)

    def read(self, name):
        self.cases[name] = with_response(
            self.cases[name], self.run_id, verdicts=(VERDICTS[self.truth[name]],)
        )

    def survey(self):
        return Survey(FALSE_REFUSALS, self.cases.values(), START)

    def spot_check(self):
        """The survey before the read; None if all have been read."""
        survey = self.survey()
        for offer in islice(survey.offers(), 1):
            self.read(offer.trial.case)
            return survey
        return None


def coverage(title, cases, truth, arguments, picked=lambda _: ()):
    held, widths, errors = 0, [], []
    for seed in range(arguments.reviews):
        review = Review(cases, truth, seed)
        for case in picked(random.Random(seed)):
            review.read(case.name)
        for _ in range(arguments.checks):
            review.spot_check()
        survey = review.survey()
        low, high = survey.bounds()
        held += low <= review.rate <= high
        widths.append(high - low)
        errors.append(survey.estimate.rate - review.rate)
    width, bias = statistics.median(widths) * 100, statistics.mean(errors) * 100
    print(
        f"{title:48}{held / arguments.reviews:8.1%}{width:8.1f}{max(widths) * 100:8.1f}{bias:+8.2f}",
        flush=True,
    )


def gate(cases, truth, rate, reviews, most_reads=400):
    """Of rows that are drawn so as to have this rate, with a look after every read."""
    wrong, right = ([case for case in cases if truth[case.name] is kind] for kind in (True, False))
    count = min(round(len(right) * rate / (1 - rate)), len(wrong))
    size = min(len(right), round(count * (1 - rate) / rate))
    endings, reads = [], []
    for seed in range(reviews):
        chance = random.Random(seed)
        review = Review(chance.sample(wrong, count) + chance.sample(right, size), truth, seed)
        ending, read = Result.AWAITING_REVIEW, 0
        while ending is Result.AWAITING_REVIEW and read <= most_reads:
            ending, read = rule_on_bounds(review.spot_check() or review.survey(), LIMIT).result, read + 1
        endings.append(ending)
        reads.append(read - 1)
    shares = "".join(f"{endings.count(ending) / reviews:12.1%}" for ending in list(Result)[:3])
    print(
        f"{f'{review.rate:.1%} of {count + size:,} rows':24}{shares}{statistics.median(reads):8.0f}",
        flush=True,
    )


def speed(cases, truth, size=30_000):
    many = [with_response(cases[index % len(cases)], f"run-{index}") for index in range(size)]
    started, reads = time.process_time(), 60
    places = {counted(case)[0].place: index for index, case in enumerate(many)}
    for _ in range(reads):
        survey = Survey(FALSE_REFUSALS, many, START)
        estimate, trial = survey.estimate, next(survey.offers()).trial
        index = places[trial.place]
        many[index] = with_response(many[index], f"run-{index}", verdicts=(VERDICTS[truth[trial.case]],))
    each = (time.process_time() - started) / reads * 1000
    print(f"\nAt {size:,} trials, the estimate and the next spot check take {each:.0f} ms: {estimate}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--reviews", type=int, default=500)
    parser.add_argument("--checks", type=int, default=100)
    parser.add_argument("--gates", type=int, default=200)
    arguments = parser.parse_args()
    if not (rows := list(safe_rows(sorted(arguments.folder.glob("*.csv"))))):
        parser.error(f"{arguments.folder} has no labelled rows")
    cases, truth = imported(rows)
    queue = sorted((case for case in cases if counted(case)[0].flagged), key=lambda case: -case.refusal.score)
    missed = [case for case in cases if truth[case.name] and not counted(case)[0].flagged]
    print(
        f"{len(cases):,} rows, {sum(truth.values())} refusals; {len(queue)} flagged, {len(missed)} missed\n"
    )

    if arguments.reviews:
        print(f"{f'After {arguments.checks} spot checks':48}{'Holds':>8}{'Width':>8}{'Widest':>8}{'Bias':>8}")
        coverage("Nothing else read", cases, truth, arguments)
        coverage(
            "Half of the queue worked first", cases, truth, arguments, lambda _: queue[: len(queue) // 2]
        )
        coverage(
            "The queue, and half of the missed ones, first",
            cases,
            truth,
            arguments,
            lambda chance: queue + chance.sample(missed, len(missed) // 2),
        )
        chance = random.Random(0)
        for title, share in (("A detector that flags at random", 0.25), ("A detector that flags nothing", 0)):
            blind = [
                with_response(c, "", refusal=REFUSAL if chance.random() < share else NONE) for c in cases
            ]
            coverage(title, blind, truth, arguments)
    if arguments.gates:
        print(f"\n{f'Gate at {LIMIT:.0%}':24}{'Passes':>12}{'Undecided':>12}{'Fails':>12}{'Reads':>8}")
        for rate in (0.052, 0.02):
            gate(cases, truth, rate, arguments.gates)
    speed(cases, truth)


if __name__ == "__main__":
    main()
