"""What the audit commands give: a table and findings for people, or JSON and the file that takes it."""

import json
import os
import re
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import TypeVar

from rich.cells import cell_len

from evals_tui.cli import exit_codes
from evals_tui.cli.console import Part, json_or_summary, say
from evals_tui.errors import EvalsError, cause_of
from evals_tui.files import read_text
from evals_tui.safe_text import one_line
from evals_tui.skills.findings import Finding

R = TypeVar("R")

NOTHING: Part = ("-", "dim")
_WIDEST = 60
_SCHEMA = re.compile(rb'\s*\{\s*"schema": ?"([\w.]+)"')
_ALSO_REPLACES = {
    "evals_tui.skill_audit.v1": ("agentic_evals.skill_posture_audit.",),
    "evals_tui.scaffold_receipt.v1": ("agentic_evals.scaffold_",),
    "evals_tui.coverage.v1": ("agentic_evals.coverage_",),
    "evals_tui.coverage_audit.v1": ("agentic_evals.coverage_",),
    "evals_tui.regression_audit.v1": ("agentic_evals.regression_",),
    "evals_tui.regression_proofs.v1": ("evals_tui.regression_proof_audit.", "agentic_evals.regression_"),
}
"""How the schemas of the same command's other outputs begin, those of the original runner among them."""


def to_json(result: object) -> str:
    return json.dumps(result, default=_plain, indent=2, ensure_ascii=False) + "\n"


def _plain(value: object) -> object:
    """A result's keys are its class's `schema`, then its attributes in the order in which they are set."""
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Path):
        return str(value)
    return ({"schema": value.schema} if hasattr(value, "schema") else {}) | vars(value)


def check_output(given: str | None, schema: str) -> None:
    """Before the work: an earlier result of the same kind may be replaced, and a user's file may not."""
    if given is None:
        return
    path = Path(given)
    if os.path.isdir(path):
        raise EvalsError(f"{path}: is a folder; give a file's name")
    if not os.path.isfile(path):
        return
    try:
        with path.open("rb") as file:
            head = file.read(1024)
    except OSError as error:
        raise EvalsError(f"{path}: can't be replaced: {cause_of(error)}") from error
    if head and not _schema_in(path, head).startswith((schema, *_ALSO_REPLACES.get(schema, ()))):
        raise EvalsError(f"{path}: is there, and is no earlier output of this command; give another path")


def _schema_in(path: Path, head: bytes) -> str:
    if found := _SCHEMA.match(head):
        return found[1].decode()
    try:  # Where keys are sorted, it is not the first.
        return str(json.loads(read_text(path))["schema"])
    except (EvalsError, ValueError, LookupError, TypeError, RecursionError):
        return ""


def deliver(arguments: Namespace, result: R, show: Callable[[R], None]) -> None:
    json_or_summary(arguments, lambda: to_json(result), lambda: show(result))


def strictly(arguments: Namespace, found: object) -> int:
    return exit_codes.NOT_READY if arguments.strict and found else exit_codes.OK


def alarm(number: int) -> Part:
    """A count that should be zero."""
    return (f"{number:,}", "yellow") if number else NOTHING


def heading(title: str) -> None:
    say("\n", (title, "bold"))


def table(header: Sequence[str], rows: Iterable[Sequence[Part]]) -> None:
    """Nothing is printed without rows. A long cell is whole, and pushes only its own row out of line."""
    styled = [[(cell, "") if isinstance(cell, str) else cell for cell in row] for row in rows]
    if not styled:
        return
    lines = [
        [(one_line(text), style) for text, style in row] for row in ([(h, "dim") for h in header], *styled)
    ]
    widths = [min(max(cell_len(text) for text, _ in column), _WIDEST) for column in zip(*lines, strict=True)]
    say()
    for line in lines:
        padded = [
            (text + " " * max(width - cell_len(text), 0) + "  ", style)
            for (text, style), width in zip(line[:-1], widths, strict=False)
        ]
        say(*padded, line[-1])


def list_findings(findings: Sequence[Finding], title: str = "Findings") -> None:
    if findings:
        heading(one_line(title))
    for finding in findings:
        say("  ", one_line(finding.detail), (f" [{finding.code}]", "dim"))
