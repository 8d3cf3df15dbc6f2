"""`annotate --from`: give the verdicts of a sheet to the responses that a bundle holds."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from evals_tui.errors import EvalsError, about
from evals_tui.files import read_bytes
from evals_tui.importers.imported import Fact, Oddities
from evals_tui.importers.input_file import CUT_OFF, InputFile
from evals_tui.importers.options import VERDICT_ROLES, ReadOptions, Role
from evals_tui.importers.sheets.columns import quoted
from evals_tui.importers.sheets.formats import read_table
from evals_tui.importers.sheets.own_exports import is_own_export, restore
from evals_tui.importers.sheets.rows import as_text
from evals_tui.importers.sheets.verdict_columns import VerdictColumns
from evals_tui.wording import count
from evals_tui.workspace.annotating import find_reviewer
from evals_tui.workspace.imported_verdicts import VerdictTally, save_imported
from evals_tui.workspace.matching import VerdictRow, place_verdicts
from evals_tui.workspace.workspace import Workspace

_NAMING = (Role.RESPONSE_ID, Role.PROMPT, Role.RESPONSE, Role.ID)


class SheetOutcome(NamedTuple):
    tally: VerdictTally
    facts: list[Fact]
    warnings: list[str]
    complete: bool
    """False if a verdict or a note was left out, or is in conflict with another."""


def annotate_from(workspace: Workspace, path: Path, options: ReadOptions, run: str | None) -> SheetOutcome:
    """`run` narrows the search from all of the bundle's runs to one."""
    reviewer = find_reviewer(options.reviewer, workspace.home)
    options = replace(options, required=(), optional=(*VERDICT_ROLES, *_NAMING), reviewer=reviewer.name)
    sought, blank_rows = [], 0
    with about(path):
        table = read_table(InputFile(path, read_bytes(path), options.encoding), options)
        if is_own_export(table):
            restore(table)
        if not (columns := VerdictColumns(table)).present:
            raise EvalsError(table.header.why_no_column(Role.VERDICT))
        if Role.RESPONSE_ID not in table.places and not {Role.PROMPT, Role.RESPONSE} <= table.places.keys():
            raise EvalsError(
                'has no column "response_id", nor both "prompt" and "response", to say which response a row '
                "means; name those two with --prompt-column and --response-column"
            )
        for row in table.rows:
            verdicts = columns.of(row)
            blank_rows += not verdicts
            names = (as_text(table.cell(row, role)) or "" for role in _NAMING)
            sought += [VerdictRow(verdicts, *names)] if verdicts else []
        if not sought and columns.warnings:
            raise EvalsError(f"has no verdict. {columns.warnings[0].rstrip('.')}")
    unplaced = Oddities(table.oddities.unit)
    login = reviewer.name if reviewer.is_login else None
    placed = place_verdicts(workspace, sought, run, unplaced.add, login=login)
    tally = save_imported(workspace, placed, table.oddities.add)
    lost = unplaced.lines or tally.conflicts or columns.left_out or CUT_OFF in table.oddities.lines
    used = range(len(table.names)) if is_own_export(table) else table.places.values()
    unused = [name for at, name in enumerate(table.names) if name and at not in used]
    facts = table.facts
    if blank_rows:
        facts.append(Fact("Skipped", f"{count(blank_rows, 'row')} with no verdict"))
    if unused:
        facts.append(Fact("Left out", quoted(unused)))
    return SheetOutcome(
        tally, facts, [*table.oddities.sentences(), *unplaced.sentences(), *columns.warnings], not lost
    )
