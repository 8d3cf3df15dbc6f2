"""`from-prompts`: write a fixture from a sheet of prompts."""

import shlex
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from evals_tui.cli import exit_codes, sheet_options
from evals_tui.cli.arguments import not_blank, whole_number
from evals_tui.cli.console import say
from evals_tui.cli.parser import parse_arguments
from evals_tui.cli.sheet_options import as_argument, fact, list_facts, list_warnings
from evals_tui.importers.from_prompts import read_prompts, write_fixture
from evals_tui.importers.options import Role
from evals_tui.masking import Masker
from evals_tui.run.chat.options import ChatCall
from evals_tui.safe_text import one_line
from evals_tui.wording import count

EXAMPLES = (
    "from-prompts prompts.csv -o eval.json -- ./ask.sh {prompt}",
    "from-prompts prompts.csv -o eval.json -- evals-tui chat --url http://127.0.0.1:8000/v1 --model my-model",
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s SHEET --output FIXTURE [options] -- COMMAND..."
    parser.add_argument("sheet", metavar="SHEET", help="CSV, TSV, JSON(L), .xlsx, or a skill's evals.json")
    add = parser.add_argument
    add("command", nargs="+", metavar="COMMAND", help="gets the prompt in place of {prompt}, else on stdin")
    add("--output", "-o", required=True, type=not_blank, metavar="FIXTURE", help="the file to write")
    add("--force", action="store_true", help="replace that file if it is there")
    add("--trials", type=whole_number(2, 10_000), default=3, metavar="N", help="of each case (3)")
    add("--response-pointer", metavar="POINTER", help="where the response is, if the command prints JSON")
    sheet_options.add_sheet(
        parser, Role.PROMPT, Role.MESSAGES, Role.ID, Role.SHOULD, Role.CONTEXT, Role.IGNORE
    )
    sheet_options.add_should(parser)
    sheet_options.add_review_options(parser)


def main(arguments: Namespace) -> int:
    if chat := ChatCall.within(arguments.command):
        _check(chat)
    conversations = bool(chat and chat.has("--messages"))
    options = replace(sheet_options.read_options(arguments), conversations=conversations)
    sheet = read_prompts(Path(arguments.sheet), options)
    written = write_fixture(
        sheet,
        Path(arguments.output),
        arguments.command,
        sheet_options.review_options(arguments),
        trials=arguments.trials,
        response_pointer=arguments.response_pointer,
        force=arguments.force,
    )
    cases = count(len(sheet.runs[0].cases), "case")
    say("Wrote ", (one_line(arguments.output), "bold"), f": {cases}, {arguments.trials:,} trials each.")
    list_facts(sheet.facts)
    fed = f" (the {written.fed} on stdin)" if written.command.reads_stdin else ""
    fact("Command", Masker().text(shlex.join(written.command.argv)) + fed)
    if written.files:
        fact("Files", f"copied to {written.files}; each trial runs in a fresh copy of its case's folder")
    list_warnings([*sheet.oddities.sentences(), *sheet.warnings, *written.warnings])
    say("\nRun it with: evals-tui ", as_argument(arguments.output), " --run")
    return exit_codes.OK


def _check(chat: ChatCall) -> None:
    """A slip in chat's arguments shows now, and not in every trial."""
    from evals_tui.run.chat.endpoint import completions_url  # It brings in httpx.

    completions_url(parse_arguments(["chat", *chat.arguments]).url)
