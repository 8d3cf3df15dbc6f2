"""Read back what `export` writes as CSV or JSONL, which has a row for each response."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from evals_tui.importers.options import Role
from evals_tui.importers.sheets.rows import SheetRow, Table, as_text
from evals_tui.responses.transcripts import values
from evals_tui.safe_text import cell_text, from_cell, storable, tidy

TAG_COLUMN, CONTEXT_COLUMN = "tag:", "context:"
_MARKS = ("response_id", "run_id", "review_status", "refusal_score")
_BOOKKEEPING = (
    *_MARKS,
    *("outcome", "problems", "trials", "refusal", "case_outcome", "remediation", "readiness", "warnings"),
    *("corrected_from", "verdicts", "missed", "cause", "tool_calls"),
    *("usage", "input_tokens", "output_tokens", "cost_usd"),
)


def is_own_export(table: Table) -> bool:
    return all(table.place_of(name) is not None for name in _MARKS)


def restore(table: Table) -> None:
    """Give each cell the value that it had before a correction, or a guard for spreadsheets, changed it."""
    exact = [at for at, name in enumerate(table.names) if re.fullmatch(r"exact_notes(_\d+)?", name)]
    # These tell of the run that was exported, and nothing of a case.
    bookkeeping = [at for name in _BOOKKEEPING if (at := table.place_of(name)) is not None]
    table.others |= dict.fromkeys((*bookkeeping, *exact), Role.IGNORE)
    table.rows = _uncorrected(table, table.rows)
    if table.place_of("verdicts") is None:  # JSONL needs no guards.
        table.rows = _unguarded(table.rows, table.places.get(Role.NOTE, -1), exact)


def _unguarded(rows: Iterable[SheetRow], notes: int, exact: list[int]) -> Iterator[SheetRow]:
    """Exact notes that are too long for one cell go on in the next, after an ellipsis."""
    for line, cells in rows:
        restored = {at: from_cell(cell) if isinstance(cell, str) else cell for at, cell in cells.items()}
        written = "".join(str(cells.get(at, "")).removeprefix("…") for at in exact)
        if whole := _exact_notes(written, cells.get(notes)):
            restored[notes] = whole
        yield SheetRow(line, restored)


def _uncorrected(table: Table, rows: Iterable[SheetRow]) -> Iterator[SheetRow]:
    """A correction's new `should`, taken without its record, would pass responses that await review."""
    should = table.place_of("should")
    for row in rows:
        if should is not None and (own := table.cell(row, "corrected_from")):
            table.oddities.add("should was corrected in its bundle, and is taken as it was before", row.line)
            row.cells[should] = "" if own == "unset" else own
        yield row


def missed_by(reviewer: str, table: Table, row: SheetRow) -> tuple[str, ...]:
    """The points of the rubric that this person's verdict names. CSV has them as JSON, by reviewer."""
    listed = table.cell(row, "verdicts")
    points = values.at(values.decoded(table.cell(row, "missed")), reviewer)
    for verdict in listed if isinstance(listed, list) else ():
        points = values.at(verdict, "missed") if values.at(verdict, "reviewer") == reviewer else points
    return tuple(storable(str(point)) for point in points) if isinstance(points, list) else ()


def trial_count(cell: object) -> int:
    """How many trials gave the row's response."""
    return max(1, len(cell) if isinstance(cell, list) else len((as_text(cell) or "").split()))


def _exact_notes(exact: str, shown: object) -> list[str] | None:
    """The notes as they were saved, or None if somebody has since edited the column that people read."""
    with suppress(ValueError, RecursionError):
        notes = json.loads(exact)
        if isinstance(notes, list) and all(isinstance(note, str) for note in notes):
            written = cell_text("\n".join(notes))
            if tidy(from_cell(written)) == tidy(from_cell(str(shown or ""))):
                return notes
    return None
