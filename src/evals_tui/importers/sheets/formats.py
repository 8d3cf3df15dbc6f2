"""Tell a sheet's format from its bytes, and hand it to its reader."""

import re

from evals_tui.errors import EvalsError
from evals_tui.importers.input_file import InputFile
from evals_tui.importers.sheets.columns import WantedColumns
from evals_tui.importers.sheets.delimited import read_csv
from evals_tui.importers.sheets.jsonl import read_jsonl
from evals_tui.importers.sheets.rows import Table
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
    except EvalsError as error:
        hint = f". A JSON pointer names nested text: {listing(table.pointers)}" if table.pointers else ""
        raise EvalsError(f"{error}{hint}") from error
    return table


def open_table(file: InputFile, wanted: WantedColumns) -> Table:
    """The sheet's columns, with a guess at their roles. Its rows are read as they are asked for."""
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
