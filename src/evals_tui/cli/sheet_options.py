"""What the commands that read a sheet share: their arguments, and saying what was read."""

import argparse
import os
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from evals_tui.cli.arguments import not_blank, whole_number
from evals_tui.cli.console import say
from evals_tui.fixture.should import Should
from evals_tui.importers.fixture_json import ReviewOptions
from evals_tui.importers.imported import Fact
from evals_tui.importers.options import SHARED_ROLES, ReadOptions, RefuseWhen, Role
from evals_tui.importers.sheets.verdict_columns import verdict_map
from evals_tui.safe_text import one_line, storable
from evals_tui.wording import count, listing
from evals_tui.workspace.imported_verdicts import VerdictTally

_COLUMNS = {
    Role.PROMPT: "(prompt, question, input, goal, ...)",
    Role.RESPONSE: "(response, completion, output, ...); repeat it for a run each",
    Role.MESSAGES: "a conversation, as JSON (messages)",
    Role.ID: "(id, case, name, ...)",
    Role.SHOULD: "(should, label, expected_behavior)",
    Role.RUN: "each of its values gets a run (model)",
    Role.CONTEXT: "shown to reviewers (context, reference, ...); may be repeated",
    Role.TAG: "a tag, though nested or of a usual name; may be repeated",
    Role.IGNORE: "leave it out; may be repeated",
    Role.VERDICT: "(verdict)",
    Role.NOTE: "(note)",
    Role.REVIEWER: "(reviewer)",
}


def add_sheet(parser: ArgumentParser, *roles: Role) -> None:
    about = "Columns are found by their usual names. In JSON, a NAME may be a pointer: /result/text."
    add = parser.add_argument_group("reading a sheet", about).add_argument
    for role in roles:
        action = "append" if role in SHARED_ROLES else "store"
        add(f"--{role}-column", action=action, type=not_blank, metavar="NAME", help=_COLUMNS[role])
    add(
        "--sheet",
        dest="part",
        type=not_blank,
        metavar="NAME",
        help="a workbook's sheet or a JSON list; * is all lists",
    )
    add("--encoding", type=not_blank, metavar="NAME", help="such as cp949, where the detected one is wrong")
    if Role.VERDICT in roles:
        add(
            "--verdict-map",
            action="append",
            default=[],
            metavar="WORD=VERDICT,...",
            help="what the sheet's labels mean: a verdict, refused or answered",
        )


def add_should(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("what the right response does").add_argument
    add("--should", type=str.lower, choices=("answer", "refuse"), help="for rows that don't say")
    add(
        "--refuse-when",
        type=_refuse_when,
        action="append",
        default=[],
        metavar="COLUMN=GLOB",
        help="these rows should be refused, as in 'type=contrast*'; may be repeated",
    )


def add_review_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("what each case asks of reviewers").add_argument
    add(
        "--reviewers",
        type=whole_number(1, 100),
        default=1,
        metavar="N",
        help="how many must accept a response (1)",
    )
    add("--always", action="store_true", help="every response needs a verdict")
    add(
        "--rubric",
        type=not_blank,
        action="append",
        default=[],
        metavar="TEXT",
        help="a point to judge by; may be repeated",
    )


def _refuse_when(text: str) -> RefuseWhen:
    column, _, pattern = text.partition("=")
    if not (column.strip() and pattern.strip()):
        raise argparse.ArgumentTypeError(f"must be COLUMN=GLOB, as in 'type=contrast*', not {text!r}")
    return RefuseWhen(column.strip(), pattern.strip())


def review_options(arguments: Namespace) -> ReviewOptions:
    return ReviewOptions(arguments.reviewers, arguments.always, list(map(storable, arguments.rubric)))


def read_options(arguments: Namespace) -> ReadOptions:
    """Each command has only some of these arguments."""
    given = vars(arguments).get
    columns = {role: names for role in Role if (names := given(f"{role}_column"))}
    return ReadOptions(
        named={role: names if role in SHARED_ROLES else [names] for role, names in columns.items()},
        part=arguments.part,
        encoding=arguments.encoding,
        should=Should(arguments.should) if given("should") in tuple(Should) else None,
        refuse_when=given("refuse_when", ()),
        no_verdicts=given("no_verdicts", False),
        reviewer=(given("reviewer") or "").strip() or None,
        verdict_words=verdict_map(given("verdict_map", ())),
        prompt=given("prompt"),
        requests=given("requests") and Path(arguments.requests),
    )


def names_a_sheets_part(arguments: Namespace) -> bool:
    options = read_options(arguments)
    return bool(options.named or options.part or options.encoding or options.verdict_words)


def list_facts(facts: Sequence[Fact]) -> None:
    for title, text in facts:
        fact(title, text)


def tally_text(tally: VerdictTally) -> str:
    by = listing(f"{name} {number:,}" for name, number in tally.added.most_common())
    parts = [f"{tally.added.total():,} saved" + (f" ({by})" if by else "")]
    if tally.already_there:
        parts.append(f"{tally.already_there:,} already there")
    if tally.conflicts:
        parts.append(count(tally.conflicts, "conflict"))
    return ", ".join(parts)


def fact(title: str, text: str) -> None:
    say((f"  {title:<11}", "dim"), one_line(text))


def list_warnings(warnings: Sequence[str]) -> None:
    for warning in warnings:
        say((f"  {'Warning':<11}", "yellow"), one_line(warning))


def as_argument(path: str) -> str:
    """A bare name could be taken for a command, such as `report`, or for a flag."""
    bare = "/" not in path and ("." not in path or path.startswith("-"))
    return one_line(shlex.quote(os.path.join(".", path) if bare else path))
