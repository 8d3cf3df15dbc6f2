"""`try`: ask a case again with another prompt or a draft of a subject file, or choose among drafts."""

import json
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

from evals_tui.bench.calls import Call, Caller
from evals_tui.bench.choosing import GUESSES, HEADINGS, CaseSet, Choice
from evals_tui.bench.drafts import AS_IT_IS, Candidate
from evals_tui.bench.looks import Looks
from evals_tui.bench.target import Target
from evals_tui.bundle.records.trial import Outcome
from evals_tui.bundle.records.verdict import Verdict
from evals_tui.cli.arguments import not_blank, whole_number
from evals_tui.cli.bench_options import add_bench, open_bench, until_stopped
from evals_tui.cli.console import note, print_json, say, status
from evals_tui.errors import EvalsError
from evals_tui.files import read_bytes
from evals_tui.review.reading.steps import step_line
from evals_tui.safe_text import one_line
from evals_tui.wording import count

EXAMPLES = (
    'try eval.json --case kill-a-job --prompt "How do I stop a job?" --trials 1',
    "try eval.json --with system.txt=short.txt --with system.txt=careful.txt",
    "try evidence --case kill-a-job -- evals-tui chat --url http://127.0.0.1:8000/v1 --model my-model",
)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--case",
        action="append",
        default=[],
        metavar="NAME",
        help="ask this case, and not three sets of them",
    )
    add("--prompt", type=not_blank, metavar="TEXT", help="ask this in place of the case's own prompt")
    add(
        "--with",
        dest="drafts",
        action="append",
        default=[],
        metavar="FILE=DRAFT",
        help="a candidate: this draft in place of a subject file; may be given several times",
    )
    add("--trials", type=whole_number(1, 10_000), metavar="N", help="of each case (the fixture's)")
    add_bench(parser)


def main(arguments: Namespace) -> int:
    if arguments.prompt and not arguments.case:
        raise EvalsError("--prompt needs --case, to say whose command to ask")
    pairs = list(map(_file_and_draft, arguments.drafts))
    target, looks = open_bench(arguments, [file for file, _ in pairs])
    drafts, choice = _candidates(target, pairs), None
    if arguments.case:
        calls = [
            call
            for candidate in drafts or [AS_IT_IS]
            for name in dict.fromkeys(arguments.case)
            for call in Call.several(target, name, candidate, arguments.trials, arguments.prompt)
        ]
    else:
        choice = Choice(target, looks, drafts, arguments.trials)
        calls = choice.calls
    caller = Caller(target, [call.case for call in calls], arguments.jobs)
    note((f"Making {count(len(calls), 'call')}. Ctrl-C stops.", "dim"))
    with caller:
        if code := until_stopped(lambda: caller.make_all(calls), caller.stop):
            return code
    if any(looks.refused(call) is not None for call in calls):
        target.remember()
    if arguments.json:
        sets = {name: kind for kind, names in choice.sets.items() for name in names} if choice else {}
        print_json(json.dumps(_as_json(calls, looks, sets), indent=2, ensure_ascii=False) + "\n")
    elif choice:
        _print_table(choice, looks)
    else:
        _print_calls(calls, looks)
    return code


def _file_and_draft(text: str) -> tuple[str, str]:
    """Either may hold a = of its own."""
    cuts = [(text[:at], text[at + 1 :]) for at in range(1, len(text) - 1) if text[at] == "="]
    if not cuts:
        raise EvalsError(f"--with takes FILE=DRAFT, such as system.txt=short.txt, and not {text!r}")
    return next((cut for cut in cuts if os.path.exists(cut[1])), cuts[0])


def _candidates(target: Target, pairs: Sequence[tuple[str, str]]) -> list[Candidate]:
    """Each is named by its draft's file, or in full where two have one name."""
    pairs = list(dict.fromkeys(pairs))
    ways = ([Path(d).name for _, d in pairs], [d for _, d in pairs], [f"{f}={d}" for f, d in pairs])
    names = next((way for way in ways if len(set(way)) == len(way)), ways[-1])
    return [
        Candidate(target.masker.text(name), target.subject(file), read_bytes(Path(draft)))
        for name, (file, draft) in zip(names, pairs, strict=True)
    ]


def _as_json(calls: Sequence[Call], looks: Looks, sets: Mapping[str, CaseSet]) -> dict[str, object]:
    found: dict[Candidate, dict[str, list[object]]] = {}
    for call in calls:
        trial = call.trial
        found.setdefault(call.candidate, {}).setdefault(call.name, []).append(
            {
                "response": trial and call.text(trial.response_text),
                "outcome": trial.outcome if trial else Outcome.BLOCKED,
                "looks_wrong": looks.wrong(call),
                "problems": trial.problems if trial else [call.fault],
            }
        )
    return {
        "candidates": [
            {
                "name": candidate.name,
                "cases": [
                    {"name": name, "set": sets.get(name), "trials": each} for name, each in cases.items()
                ],
            }
            for candidate, cases in found.items()
        ]
    }


def _print_table(choice: Choice, looks: Looks) -> None:
    defects = [call for call in choice.calls if Verdict.DEFECT in looks.rejections(call.name)]
    _print_calls(defects, looks)
    width = max(len(candidate.name) for candidate in choice.candidates) + 6
    say(" " * width, *((f"{heading}   ", "dim") for heading in HEADINGS.values()))
    for candidate in choice.candidates:
        cells = ((choice.cell(candidate, kind), len(heading) + 3) for kind, heading in HEADINGS.items())
        parts = (
            (f"{' ' * (room // 2 - 6)}{cell} ".ljust(room), "red" if cell.worse else "")
            for cell, room in cells
        )
        say(f"  {one_line(candidate.name)}".ljust(width), *parts)
    for line in (*choice.notes(), GUESSES):
        say("  ", one_line(line))


def _print_calls(calls: Sequence[Call], looks: Looks) -> None:
    for call in calls:
        if call.number == 1:
            draft = f" with {call.candidate.name}" if call.candidate.subject else ""
            say((one_line(call.name + draft), "bold"), "  ", (one_line(call.prompt, 200), "dim"))
        trial, why = call.trial, looks.why_wrong(call)
        remark = f"looks wrong: {why}" if why else call.fault
        say(
            f"  {call.number}  ",
            status(trial.outcome if trial else Outcome.BLOCKED),
            (f"  {one_line(remark)}" * bool(remark), "yellow"),
        )
        if trial:
            parts = call.parts(trial)
            steps = (
                f"> {line.title}  {line.gist}  {line.trouble}".rstrip()
                for line in map(step_line, parts.steps)
            )
            for text in filter(None, (*steps, parts.answer or "(blank)", parts.diff)):
                say("     ", text.replace("\n", "\n     "))
        say()
