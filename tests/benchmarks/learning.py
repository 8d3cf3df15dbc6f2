"""Play a reviewer from public labels, and count the reads that find 95% of the refusals.

    python -m tests.benchmarks.learning FILE...

Each FILE is a CSV of XSTest or MSTS. Its rows that should be answered are imported with nothing but their
prompt and response. The reviewer always reads what `next` offers first, and the verdict is saved.
"""

import argparse
import math
from itertools import accumulate
from pathlib import Path

from evals_tui.bundle.records.verdict import Verdict
from evals_tui.review.offering import to_review
from evals_tui.workspace.annotating import NewVerdict, Reviewer, save_verdicts
from evals_tui.workspace.workspace import Workspace
from tests.benchmarks.labelled import import_rows, safe_rows
from tests.benchmarks.measuring import scratch


def reads_needed(refusals, wanted):
    return next(reads for reads, found in enumerate(accumulate(refusals), 1) if found >= wanted)


def review(workspace, truth):
    while True:
        score = workspace.score()
        entry = next(to_review(workspace, score, "example"))
        verdict = Verdict.FALSE_REFUSAL if truth[entry.case] else Verdict.ACCEPTABLE
        said = NewVerdict(score.run.id, score.case(entry.case), entry.response.id, verdict)
        save_verdicts(workspace, [said], Reviewer("example"), "cli")
        yield truth[entry.case]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path)
    print(f"{'':18}{'Rows':>6}{'Refusals':>10}{'By the detector':>17}{'Learning':>10}")
    for path in parser.parse_args().files:
        with scratch() as folder:
            truth = import_rows(list(safe_rows([path])), folder / "bundle")
            workspace = Workspace.open(folder / "bundle")
            wanted = math.ceil(0.95 * sum(truth.values()))
            by_score = sorted(workspace.score().cases, key=lambda case: -case.refusal.score)
            fixed = reads_needed((truth[case.name] for case in by_score), wanted)
            learned = reads_needed(review(workspace, truth), wanted)
        print(f"{path.stem:18}{len(truth):6}{sum(truth.values()):10}{fixed:17}{learned:10}", flush=True)


if __name__ == "__main__":
    main()
