"""Tell a sheet's format from its bytes, and hand it to its reader."""

import re

from evals_tui.errors import EvalsError
from evals_tui.importers.input_file import InputFile
from evals_tui.importers.options import ReadOptions
from evals_tui.importers.sheets.columns import UnclearColumns
from evals_tui.importers.sheets.delimited import read_csv
from evals_tui.importers.sheets.jsonl import read_jsonl
from evals_tui.importers.sheets.rows import SheetRow, Table, pointer_of, text_pointers
from evals_tui.wording import listing
from evals_tui.zips import ZIP_MARK

_JSON_ENDINGS = (".jsonl", ".ndjson", ".json")
_NOT_TEXT = {
    (b"\xd0\xcf\x11\xe0",): "is an old workbook (.xls), or one with a password; save it as .xlsx or CSV",
    (b"PAR1\x15",): "is a Parquet file; convert it to CSV or JSONL",
    (b"\x1f\x8b", b"\x28\xb5\x2f\xfd"): "is compressed; unpack it first",
}


def open_table(file: InputFile, options: ReadOptions) -> Table:
    """The sheet's columns, with a guess at their roles. Its rows are read as they are asked for."""
    for marks, problem in _NOT_TEXT.items():
        if file.data.startswith(marks):
            raise EvalsError(problem)
    if file.data.startswith(ZIP_MARK):
        from evals_tui.importers.sheets.workbook import read_workbook  # openpyxl is slow to load.

        return read_workbook(file, options)
    is_json = file.path.suffix.lower() in _JSON_ENDINGS or re.match(r'\s*+\[?\s*+\{\s*+"', file.text)
    table = read_jsonl(file, options) if is_json else read_csv(file, options)
    if options.part is not None and not table.facts:
        raise EvalsError("has only one sheet; leave out --sheet")
    table.facts += file.facts
    return table


def read_table(file: InputFile, options: ReadOptions) -> Table:
    """As `open_table`, but a sheet that lacks a column that is needed is an error."""
    table = open_table(file, options)
    try:
        table.header.check()
    except UnclearColumns as error:
        cells = next(iter(table.rows), SheetRow(0, {})).cells.items()
        inside = [p for at, cell in cells for p in text_pointers(cell, pointer_of(table.names[at]))]
        if pointers := listing(pointer for pointer in inside if pointer.count("/") > 1):
            raise UnclearColumns(f"{error}. A JSON pointer names nested text: {pointers}") from error
        raise
    return table
