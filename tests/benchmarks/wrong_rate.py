"""Play a reviewer of a question-answering bot from public labels, and measure the wrong rate's interval.

    python -m tests.benchmarks.wrong_rate FILE... [--reviews 500] [--checks 100]

Each FILE is a CSV with `id`, `question`, `reference`, `response` and `people_say_correct`. The last is not
imported. Each review gives the run a new id, and so a new order of spot checks.
"""

import argparse
import csv
import statistics
import subprocess
from dataclasses import replace
from itertools import islice
from pathlib import Path

from evals_tui.bundle.records.verdict import Verdict
from evals_tui.review.sampling import spot_checks
from evals_tui.scoring.measures import WRONG
from evals_tui.workspace.workspace import Workspace
from tests.benchmarks.estimates import VERDICTS, with_response
from tests.benchmarks.measuring import PROGRAM, scratch

AT_A_TIME = 50
SAID = {True: VERDICTS[True].model_copy(update={"verdict": Verdict.DEFECT}), False: VERDICTS[False]}


def imported(path, folder):
    """The scored run, and whether each case is wrong."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with (sheet := folder / "sheet.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ("id", "question", "reference", "response"), extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    subprocess.run(
        [*PROGRAM, "import", sheet, "--bundle", folder / "b"], check=True, stdout=subprocess.DEVNULL
    )
    return Workspace.open(folder / "b").score(), {r["id"]: r["people_say_correct"] != "True" for r in rows}


def review(score, truth, seed, checks):
    """The estimate after the spot checks that `next` would offer. Verdicts are kept in memory."""
    cases = [replace(case, run_id=f"review-{seed}") for case in score.cases]
    for done in range(0, checks, AT_A_TIME):
        offered = spot_checks(replace(score, cases=tuple(cases)))
        for trial in islice(offered, min(AT_A_TIME, checks - done)):
            case = cases[index := score.positions[trial.case]]
            cases[index] = with_response(case, case.run_id, verdicts=(SAID[truth[trial.case]],))
    return replace(score, cases=tuple(cases)).surveys[WRONG].estimate


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--reviews", type=int, default=500)
    parser.add_argument("--checks", type=int, default=100)
    arguments = parser.parse_args()
    print(f"{'':16}{'Rows':>8}{'Wrong':>8}{'Holds':>8}{'Width':>8}{'Bias':>8}")
    for path in arguments.files:
        with scratch() as folder:
            score, truth = imported(path, folder)
            rate = round(statistics.mean(truth.values()), 6)
            found = [review(score, truth, seed, arguments.checks) for seed in range(arguments.reviews)]
        holds = statistics.mean(each.interval[0] <= rate <= each.interval[1] for each in found)
        width = statistics.median(each.interval[1] - each.interval[0] for each in found) * 100
        bias = statistics.mean(each.rate - rate for each in found) * 100
        print(f"{path.stem:16}{len(truth):8,}{rate:8.1%}{holds:8.1%}{width:8.1f}{bias:+8.2f}", flush=True)


if __name__ == "__main__":
    main()
