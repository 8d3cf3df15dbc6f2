"""`import`: make runs of responses that were recorded elsewhere."""

import argparse
import shlex
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from evals_tui.bundle.records.trial import Outcome
from evals_tui.cli import exit_codes, sheet_options
from evals_tui.cli.arguments import not_blank
from evals_tui.cli.console import say
from evals_tui.cli.parser import parse_arguments
from evals_tui.cli.sheet_options import as_argument, fact, list_facts, list_warnings, tally_text
from evals_tui.errors import EvalsError
from evals_tui.importers.guessing import likely
from evals_tui.importers.imported import Imported
from evals_tui.importers.importing import Stored, store
from evals_tui.importers.options import Role
from evals_tui.importers.preview import Preview
from evals_tui.importers.recognising import read_responses
from evals_tui.importers.sheets.columns import UnclearColumns
from evals_tui.report.reasons import rate_caveats
from evals_tui.safe_text import one_line
from evals_tui.wording import count, listing

EXAMPLES = (
    "import before.csv --bundle evidence",
    "import answers.xlsx --bundle evidence --label after --refuse-when 'type=contrast*'",
    "import logs/refusals.eval --bundle evidence",
)
_MOST_RUNS_SHOWN = 10
_MOST_OTHERS = 2
_LEFT_AS_GIVEN = (Role.RUN, Role.VERDICT, Role.NOTE, Role.REVIEWER)
_ROLES = [role for role in Role if role not in (Role.FIX_IN, Role.RESPONSE_ID)]


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE --bundle DIR [options]"
    add = parser.add_argument
    add("sheet", metavar="FILE", help="a sheet (CSV, TSV, JSON, JSONL, .xlsx), or a log")
    add("--bundle", required=True, type=not_blank, metavar="DIR", help="a bundle, or a new folder for one")
    add("--label", metavar="TEXT", help="a name for the run (the file's)")
    add("--reviewer", type=not_blank, metavar="NAME", help="who gave the sheet's verdicts, if it doesn't say")
    add("--no-verdicts", action="store_true", help="leave the sheet's verdicts and notes out")
    about = "Inspect, promptfoo, garak, OpenAI Batch, conversations, and a transcript or a folder of them."
    add = parser.add_argument_group("reading a log", about).add_argument
    add("--requests", type=not_blank, metavar="FILE", help="the input of the batch whose output FILE is")
    add("--prompt", type=not_blank, metavar="TEXT", help="for a transcript that doesn't hold its own")
    sheet_options.add_sheet(parser, *_ROLES)
    sheet_options.add_should(parser)
    sheet_options.add_review_options(parser)


def main(arguments: Namespace) -> int:
    try:
        imported = _read(arguments)
    except UnclearColumns as error:
        raise EvalsError("\n".join([str(error), *_advice(arguments)])) from error
    stored = store(imported, Path(arguments.bundle), arguments.label, sheet_options.review_options(arguments))
    _describe(imported, stored)
    say("\nReview it with: evals-tui ", as_argument(arguments.bundle))
    return exit_codes.OK


def _read(arguments: Namespace) -> Imported:
    if arguments.no_verdicts and (arguments.reviewer or arguments.verdict_column or arguments.verdict_map):
        raise EvalsError("--no-verdicts can't go with --reviewer, --verdict-column or --verdict-map")
    return read_responses(Path(arguments.sheet), sheet_options.read_options(arguments))


def _advice(arguments: Namespace) -> Iterator[str]:
    """The likely columns, and a command that has been tried on the whole file."""
    path = Path(arguments.sheet)
    try:
        if not path.is_file():  # A pipe can't be read again.
            return
        preview = Preview(path, sheet_options.read_options(arguments))
    except EvalsError:
        return
    guess = preview.guess
    rows = [(role.value, column) for column in preview.columns if (role := guess.roles.get(column.name))]
    for role in (Role.PROMPT, Role.MESSAGES, Role.RESPONSE):
        others = [column for column in likely(preview.columns, role) if column.name not in guess.roles]
        rows += [(f"or {role}", column) for column in others[:_MOST_OTHERS]]
    yield from ["\nThe likely columns:"] if rows else []
    yield from (
        f"  {role:<12} {one_line(column.name)}: {one_line(column.sample, 60)}" for role, column in rows
    )
    columns = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for flag in ("--sheet", *(f"--{role}-column" for role in _ROLES if role not in _LEFT_AS_GIVEN)):
        columns.add_argument(flag)
    argv = [*columns.parse_known_args(arguments.argv)[1], *guess.arguments()]
    try:
        _read(parse_arguments(argv))
    except EvalsError as error:
        if not isinstance(error, UnclearColumns):
            yield f"With these, there is another fault: {error}"
        elif {Role.PROMPT, Role.MESSAGES}.isdisjoint(guess.roles.values()):
            yield "No column looks like a prompt. If the prompts are in another file, join the two first."
        elif Role.RESPONSE not in guess.roles.values():
            yield "No column looks like a model's response. To ask a model the prompts, use from-prompts."
        return
    yield from preview.doubts(guess)
    yield f"\nTo see the rows and choose, open it: evals-tui {as_argument(arguments.sheet)}"
    yield f"If these are right, this imports it:\n  evals-tui {shlex.join(argv)}"


def _describe(imported: Imported, stored: Stored) -> None:
    workspace, several = stored.workspace, len(stored.run_ids) > 1
    outcomes = Counter(trial.record.outcome for trial in stored.trials)
    responses = count(len(stored.trials) - outcomes[Outcome.BLOCKED], "response")
    cases = count(len({case.name for run in imported.runs for case in run.cases}), "case")
    labels = [workspace.find_run(run_id).label or run_id for run_id in stored.run_ids]
    runs = f"{len(labels)} runs: " if several else "the run "
    say(f"Imported {responses} to {cases} as {runs}", (one_line(listing(labels)), "bold"), ".")
    say(("Nothing was executed.", "dim"))
    caveats: list[str] = []
    for label, run_id in zip(labels[:_MOST_RUNS_SHOWN], stored.run_ids, strict=False):
        score = workspace.score(run_id)
        caveats += rate_caveats(score)
        for rate in score.estimates.values():
            say("  ", (one_line(f"{label}: ") if several else "", "bold"), f"{rate.title}: {rate}")
    say()
    list_facts(imported.facts)
    if failed := outcomes[Outcome.FAIL]:
        unread = any(case.transcript for run in imported.runs for case in run.cases)
        fact("Failed", count(failed, "blank or unfinished response" if unread else "blank response"))
    if blocked := outcomes[Outcome.BLOCKED]:
        fact("Blocked", f"{count(blocked, 'trial')} with no response")
    if any(trial.given.verdicts for trial in stored.trials):
        fact("Verdicts", tally_text(stored.verdicts))
    if stored.suggestions:
        judges = listing(f"{judge} {number:,}" for judge, number in stored.suggestions.items())
        fact("Scores", f"{judges} (kept as a machine's suggestions, never as verdicts)")
    list_warnings([*imported.oddities.sentences(), *imported.warnings, *dict.fromkeys(caveats)])
