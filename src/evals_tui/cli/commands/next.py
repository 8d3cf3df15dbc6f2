"""`next`: what the app would offer a reviewer, for a script or another way of reviewing."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from evals_tui.bundle.records.verdict import Verdict
from evals_tui.cli.arguments import add_bundle, add_rate, add_reviewer, whole_number
from evals_tui.cli.console import note, print_json, say
from evals_tui.errors import EvalsError
from evals_tui.pausing import without_collecting
from evals_tui.report.run_score import RunScore
from evals_tui.review.offering import to_review
from evals_tui.review.pairing import Pairing, to_read, unjudged
from evals_tui.review.sampling import to_spot_check, why_no_spot_checks
from evals_tui.safe_text import one_line
from evals_tui.scoring.queue import QueueEntry, Reason
from evals_tui.wording import spaced
from evals_tui.workspace.annotating import find_reviewer
from evals_tui.workspace.workspace import Workspace

EXAMPLES = (
    "next evidence",
    "next evidence --count 20 --json",
    "next evidence --spot-check --json",
    "next evidence --run after --against before --count 2 --json",
)


def add_arguments(parser: ArgumentParser) -> None:
    add_bundle(parser)
    parser.add_argument("--count", type=whole_number(1), default=1, metavar="N", help="how many (1)")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--spot-check", action="store_true", help="random ones, which give a rate its interval")
    kind.add_argument("--against", metavar="BEFORE", help="pairs with this run, which settle a comparison")
    add_rate(parser, "spot checks or pairs for one rate")
    parser.add_argument("--json", action="store_true", help="print JSON in place of the text")
    add_reviewer(parser)


@without_collecting()
def main(arguments: Namespace) -> None:
    workspace = Workspace.open(Path(arguments.bundle))
    score = workspace.score(arguments.run)
    reviewer = find_reviewer(arguments.reviewer, workspace.home).name
    entries: Iterator[QueueEntry]
    if arguments.against is not None:
        pairing = Pairing(workspace, workspace.find_run(arguments.against).id, score.run.id, arguments.rate)
        rate = pairing.rate(workspace)
        change = rate.change()
        if not change.to_go:
            note(f"You can stop here. {change.sentence}")
        elif not arguments.json:  # The detector's guess stays out of sight, as in the app.
            say(f"From here, {change.to_go}.", "\n")
        entries = (entry for pair in to_read(rate, reviewer) for entry in unjudged(pair, reviewer))
    elif not (arguments.spot_check or arguments.rate):
        entries = to_review(workspace, score, reviewer)
    elif why := why_no_spot_checks(score, arguments.rate):
        raise EvalsError(why)
    else:
        surveys = arguments.rate and {arguments.rate: score.surveys[arguments.rate]}
        entries = to_spot_check(score, reviewer, surveys)
    offered = [_describe(workspace, score, entry) for entry in islice(entries, arguments.count)]
    if arguments.json:
        print_json(json.dumps({"responses": offered}, indent=2, ensure_ascii=False) + "\n")
    elif not offered:
        note("Nothing is left to review.")
    for each in () if arguments.json else offered:
        why = f"run {each['run_id']}" if arguments.against else spaced(each["reason"])
        say((one_line(each["case"]), "bold"), (one_line(f"  trial {each['trial']}, {why}"), "dim"))
        rows = [(one_line(name), text.strip()) for name, text in _rows(each) if text is not None]
        width = max(8, *(len(name) for name, _ in rows))
        for name, text in rows:
            say((f"  {name:{width}}  ", "dim"), text.replace("\n", "\n" + " " * (width + 4)))
        say()


def _rows(offered: dict[str, Any]) -> Iterator[tuple[str, str | None]]:
    yield from ((part, offered[part]) for part in ("prompt", "should"))
    yield from offered["context"].items()
    yield from ((f"rubric {number}", point) for number, point in enumerate(offered["rubric"], 1))
    yield "response", offered["response"]
    yield from (("failed", problem) for problem in offered["problems"])
    for question in offered.get("questions", ()):
        yield "question", one_line(f"{question['reviewer']}: {question['note']}")


def _describe(workspace: Workspace, score: RunScore, entry: QueueEntry) -> dict[str, Any]:
    trial, case = entry.response.trials[0], score.cases[score.positions[entry.case]]
    asked = (record for record in entry.response.verdicts if record.verdict is Verdict.BORDERLINE)
    questions = [{"reviewer": record.reviewer, "note": record.note} for record in asked]
    return {
        "case": entry.case,
        "run_id": trial.run_id,
        "trial": trial.trial,
        "response_id": entry.response.id,
        "reason": entry.reasons[0],
        "prompt": case.case.stdin if case.case.prompt is None else case.case.prompt,
        "should": case.corrected or case.review.should,
        "context": dict(case.review.context),
        "rubric": case.review.rubric,
        "response": workspace.text(trial.response_text),
        "problems": trial.problems,
        **({"questions": questions} if Reason.BORDERLINE in entry.reasons else {}),
    }
