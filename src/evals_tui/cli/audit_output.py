"""What the audit commands print: a table and findings for people, or JSON."""

from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from rich.cells import cell_len

from evals_tui.cli import exit_codes
from evals_tui.cli.console import Part, json_or_summary, say
from evals_tui.safe_text import one_line
from evals_tui.skills.findings import Finding
from evals_tui.skills.outputs import check_output, to_json

R = TypeVar("R")

NOTHING: Part = ("-", "dim")
_WIDEST = 60


def check_output_path(given: str | None, schema: str) -> Path | None:
    """Called before the work, so that a path that can't be used costs nothing."""
    if given is None:
        return None
    check_output(Path(given), schema)
    return Path(given)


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
