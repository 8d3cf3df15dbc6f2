"""Tell a sheet's format from its bytes, and hand it to its reader."""

import re
from collections.abc import Iterable
from dataclasses import replace

from evals_tui.errors import EvalsError
from evals_tui.importers.input_file import InputFile
from evals_tui.importers.sheets.columns import UnclearColumns, WantedColumns
from evals_tui.importers.sheets.delimited import read_csv
from evals_tui.importers.sheets.jsonl import read_jsonl
from evals_tui.importers.sheets.rows import SheetRow, Table, pointed_at, pointer_of
from evals_tui.wording import listing
from evals_tui.zips import ZIP_MARK

_NOT_TEXT = {
    (b"\xd0\xcf\x11\xe0",): "is an old workbook (.xls), or one with a password; save it as .xlsx or CSV",
    (b"PAR1\x15",): "is a Parquet file; convert it to CSV or JSONL",
    (b"\x1f\x8b", b"\x28\xb5\x2f\xfd"): "is compressed; unpack it first",
}


def read_table(file: InputFile, wanted: WantedColumns) -> Table:
    """As `open_table`, but a sheet that lacks a column that is needed is an error."""
    table = open_table(file, wanted)
    try:
        wanted.columns(table.names)
    except UnclearColumns as error:
        hint = f". A JSON pointer names nested text: {listing(table.pointers)}" if table.pointers else ""
        raise UnclearColumns(f"{error}{hint}") from error
    return table


def open_table(file: InputFile, wanted: WantedColumns) -> Table:
    """The sheet's columns, with a guess at their roles. Its rows are read as they are asked for."""
    table = _table_in(file, wanted)
    table = with_pointers(replace(table, rows=file.first(table.rows)), wanted.all_names)
    return replace(table, places=wanted.guess(table.names))


def with_pointers(table: Table, names: Iterable[str]) -> Table:
    """With a column for each of these names that is a JSON pointer to something inside a column's cells."""
    starts = {
        name: (at, name.removeprefix(pointer_of(column)))
        for name in names
        for at, column in enumerate(table.names)
        if name not in table.names and name.startswith(f"{pointer_of(column)}/")
    }
    if not starts:
        return table
    header, rows = list(table.names), list(table.rows)
    for name, (at, rest) in starts.items():
        cells = [pointed_at(row.cells.get(at), rest) for row in rows]
        if any(cell is not None for cell in cells):
            added = ({} if cell in (None, "") else {len(header): cell} for cell in cells)
            rows = [SheetRow(row.line, {**row.cells, **more}) for row, more in zip(rows, added, strict=True)]
            header.append(name)
    return replace(table, names=header, rows=rows)


def _table_in(file: InputFile, wanted: WantedColumns) -> Table:
    if file.data.startswith(ZIP_MARK):
        from evals_tui.importers.sheets.workbook import read_workbook  # openpyxl is slow to load.

        return read_workbook(file.data, wanted)
    for marks, problem in _NOT_TEXT.items():
        if file.data.startswith(marks):
            raise EvalsError(problem)
    text = file.text
    if file.path.suffix.lower() in (".jsonl", ".ndjson", ".json") or re.match(r'\s*+\[?\s*+\{\s*+"', text):
        table = read_jsonl(text, wanted)
    else:
        table = read_csv(text, wanted)
    if wanted.part is not None and not table.facts:
        raise EvalsError("has only one sheet; leave out --sheet")
    table.facts += file.facts
    return table
