"""Read one sheet of an .xlsx workbook."""

import datetime
import io
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice, repeat
from typing import Any

import openpyxl
from openpyxl.worksheet.cell_range import CellRange

from evals_tui.errors import EvalsError
from evals_tui.files import FILE_LIMIT, MIB
from evals_tui.importers.imported import Oddities
from evals_tui.importers.input_file import InputFile, check_row_count
from evals_tui.importers.options import ReadOptions
from evals_tui.importers.sheets.columns import Header, choose_parts
from evals_tui.importers.sheets.rows import HEADER_WITHIN, SheetRow, Table, as_text
from evals_tui.safe_text import one_line
from evals_tui.workspace.recorded import NoResponse
from evals_tui.zips import DamagedZip, Zip

_TOO_LARGE = f"unpacks to more than the limit of {FILE_LIMIT // MIB} MiB; split it"
_LONGEST_CELL = 32_767
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s>]")
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f])_")


def read_workbook(file: InputFile, options: ReadOptions) -> Table:
    warnings.filterwarnings("ignore", module="openpyxl")  # It warns of styles that it doesn't know.
    data, oddities = file.data, Oddities("row")
    with _as_our_error():
        _check_zip(data)
        book = _load(data, results=True)
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        sheets = visible if visible and options.part is None else book.worksheets
        tops = {sheet.title: _header(sheet, options) for sheet in sheets}
    headers = {title: Header(_names(top), options) for title, top in tops.items()}
    (title,), fact = choose_parts(headers, options.part, "sheet")
    rows = _body(data, book[title], tops[title], oddities)
    table = Table(headers[title].names, file.first(rows), oddities, options)
    table.facts.append(fact)
    return table


@contextmanager
def _as_our_error() -> Iterator[None]:
    """openpyxl meets a damaged file with any kind of exception."""
    try:
        yield
    except Exception as error:
        if isinstance(error, EvalsError) and not isinstance(error, DamagedZip):
            raise
        cause = one_line(str(error.__cause__ or error), 120) or type(error).__name__
        raise EvalsError(f"is a damaged workbook ({cause}); save it again, or as CSV") from error


def _check_zip(data: bytes) -> None:
    archive = Zip(io.BytesIO(data))
    if not any(entry.filename.endswith("workbook.xml") for entry in archive.entries):
        raise EvalsError("is a zip, but no .xlsx workbook; unpack it, or save the sheet as .xlsx or CSV")
    archive.check(archive.entries, FILE_LIMIT, "split it")
    # openpyxl reads some entries whole. Read in pieces first, one that lies of its size fails cheaply.
    for entry in archive.entries:
        for _ in archive.pieces(entry):
            pass


def _load(data: bytes, *, results: bool) -> openpyxl.Workbook:
    return openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=results, keep_links=False)


def _header(sheet: Any, options: ReadOptions) -> SheetRow:
    """The row that best names the columns. A title above it has one cell."""

    def merit(row: SheetRow) -> tuple[int, ...]:
        header, wide = Header(_names(row), options), len(row.cells) > 1
        lacking, found = len(header.lacking), len(header.found)
        return -lacking, wide and not lacking, found > 1, found > 0 or wide, -row.line

    first_rows = islice(_rows(sheet, repeat(()), Oddities()), HEADER_WITHIN)
    return max(first_rows, key=merit, default=SheetRow(0, {}))


def _names(header: SheetRow) -> list[str]:
    return [as_text(header.cells.get(at)) or "" for at in range(max(header.cells, default=-1) + 1)]


def _body(data: bytes, sheet: Any, header: SheetRow, oddities: Oddities) -> Iterator[SheetRow]:
    """The rows under the header. A cell that is merged over several rows is stored only in the first."""
    with _as_our_error():
        with sheet._get_source() as source:  # In read-only mode, openpyxl doesn't give the merged ranges.
            xml = source.read()
        ranges = (CellRange(found.decode()) for found in _MERGED.findall(xml))
        last_lines = {(each.min_row, each.min_col - 1): each.max_row for each in ranges}
        formulas = _cells(_load(data, results=False)[sheet.title]) if _FORMULA.search(xml) else repeat(())
        merged: dict[int, tuple[int, object]] = {}
        size, names = 0, _names(header)
        for line, cells in (row for row in _rows(sheet, formulas, oddities) if row.line > header.line):
            merged = {at: each for at, each in merged.items() if each[0] >= line}
            merged |= {at: (last_lines[line, at], cells[at]) for at in cells if (line, at) in last_lines}
            filled = {**cells, **{at: value for at, (_, value) in merged.items()}}
            row = SheetRow(line, {at: cell for at, cell in filled.items() if at < len(names)})
            lengths = [len(cell) for cell in filled.values() if isinstance(cell, str)]
            if (size := size + sum(lengths)) > FILE_LIMIT:  # Cells may share one long text.
                raise EvalsError(_TOO_LARGE)
            if _LONGEST_CELL in lengths:
                oddities.add("a cell is as long as a workbook allows, so may be cut; taken as it is", line)
            if _names(row) != names:
                yield row


def _rows(sheet: Any, formulas: Iterable[Any], oddities: Oddities) -> Iterator[SheetRow]:
    """The rows that aren't blank. `formulas` are the same rows with formulas in place of their results."""
    size = 0
    for line, (cells, typed) in enumerate(zip(_cells(sheet), formulas, strict=False), 1):
        check_row_count(line)
        if (size := size + len(cells)) > FILE_LIMIT:  # A small file may have cells far to the right.
            raise EvalsError(_TOO_LARGE)
        values = {at: _value(cell) for at, cell in enumerate(cells) if cell.value not in (None, "")}
        for at, formula in enumerate(typed):
            if formula.data_type == "f" and _has_no_result(cells[at]):
                oddities.add("a formula has no result, so its own text is taken", line)
                values[at] = str(getattr(formula.value, "text", formula.value))
        if any(not isinstance(value, str) or value.strip() for value in values.values()):
            yield SheetRow(line, values)


def _cells(sheet: Any) -> Iterable[Any]:
    sheet.reset_dimensions()  # Some programs state too few rows, and the rest would be dropped unseen.
    yield from sheet.iter_rows()


def _has_no_result(cell: Any) -> bool:
    """As when a text that starts with `=` was saved as a formula. An empty `str` is a result."""
    return cell.value in (None, "#NAME?", "#ERROR!") and cell.data_type != "str"


def _value(cell: Any) -> object:
    value = cell.value
    if cell.data_type == "e":
        return NoResponse(value)
    if isinstance(value, str):
        return _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time.min:
        return str(value.date())
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
