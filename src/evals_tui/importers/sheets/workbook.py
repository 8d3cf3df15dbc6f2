"""Read one sheet of an .xlsx workbook."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.worksheet.cell_range import CellRange

from evals_tui.errors import EvalsError
from evals_tui.files import FILE_LIMIT, MIB
from evals_tui.importers.oddities import Oddities
from evals_tui.importers.sheets.columns import Wanted
from evals_tui.importers.sheets.header import WITHIN_LINES
from evals_tui.importers.sheets.parts import choose_part
from evals_tui.importers.sheets.rows import Missing, Row, Table, as_text, check_row_count
from evals_tui.safe_text import one_line

_TOO_LARGE = f"unpacks to more than the limit of {FILE_LIMIT // MIB} MiB; split it"
_LONGEST_CELL = 32_767
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f])_")


def read_workbook(data: bytes, wanted: Wanted) -> Table:
    oddities = Oddities("row")
    with _as_our_error():
        _check_zip(data)
        book = _load(data, results=False)
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        sheets = visible if visible and wanted.part is None else book.worksheets
        headers = {sheet.title: _header(sheet, wanted) for sheet in sheets}
        names = {title: _names(header) for title, header in headers.items()}
        title, facts = choose_part(names, wanted, "sheet")
        places = wanted.columns(names[title])
        rows = [row for row in _rows(book[title]) if row.line > headers[title].line]
        if any(isinstance(cell, _Formula) for row in rows for cell in row.cells.values()):
            rows = list(_with_results(rows, _load(data, results=True)[title], oddities))
        rows = list(_filled_down(rows, book[title]))
    for row in rows:
        if any(isinstance(cell, str) and len(cell) == _LONGEST_CELL for cell in row.cells.values()):
            oddities.add("a cell is as long as a workbook allows, so may be cut; taken as it is", row.line)
    width = max((at + 1 for row in rows for at in row.cells), default=0)
    header = [*names[title], *("" for _ in range(len(names[title]), width))]
    return Table(header, places, (row for row in rows if _names(row) != names[title]), oddities, facts)


class _Formula(str):
    """A cell's formula, until its result is looked up."""


@contextmanager
def _as_our_error() -> Iterator[None]:
    """openpyxl meets a damaged file with any kind of exception, and warns of styles that it doesn't know."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except EvalsError:
        raise
    except Exception as error:
        cause = one_line(str(error.__cause__ or error), 120) or type(error).__name__
        raise EvalsError(f"is a damaged workbook ({cause}); save it again, or as CSV") from error


def _check_zip(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        if not any(member.filename.endswith("workbook.xml") for member in members):
            raise EvalsError("is a zip, but no .xlsx workbook; unpack it, or save the sheet as .xlsx or CSV")
        if sum(member.file_size for member in members) > FILE_LIMIT:
            raise EvalsError(_TOO_LARGE)
        for member in members:
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("it is packed in a way that no spreadsheet uses")
            # openpyxl reads some members whole. Read in pieces, one that lies of its size fails cheaply.
            with archive.open(member) as file:
                while file.read(MIB):
                    pass


def _load(data: bytes, *, results: bool) -> openpyxl.Workbook:
    return openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=results, keep_links=False)


def _rows(sheet: Any) -> Iterator[Row]:
    """The rows that aren't blank. Of results, blank rows too, as a blank is a result."""
    sheet.reset_dimensions()  # Some programs state too few rows, and the rest would be dropped unseen.
    size = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        check_row_count(number)
        values = {at: _value(cell) for at, cell in enumerate(cells) if _is_filled(cell)}
        # Cells may share one long string, or lie far to the right, so a small file can mean a vast sheet.
        size += len(cells) + sum(len(value) for value in values.values() if isinstance(value, str))
        if size > FILE_LIMIT:
            raise EvalsError(_TOO_LARGE)
        if sheet.parent.data_only or not _is_blank(values):
            yield Row(number, values)


def _is_filled(cell: Any) -> bool:
    """openpyxl leaves the type `str` on a formula whose stored result is an empty text."""
    return cell.value not in (None, "") or cell.data_type == "str"


def _is_blank(cells: dict[int, object]) -> bool:
    return all(isinstance(value, str) and not value.strip() for value in cells.values())


def _value(cell: Any) -> object:
    value = "" if cell.value is None else cell.value
    if cell.data_type == "f":
        return _Formula(getattr(value, "text", value))
    if cell.data_type == "e":
        return Missing(value)
    if isinstance(value, str):
        return _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time.min:
        return str(value.date())
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _with_results(rows: list[Row], sheet: Any, oddities: Oddities) -> Iterator[Row]:
    """A response that starts with `=` is saved as a formula, which has no result or can't be parsed."""
    results = dict(_rows(sheet))
    for line, cells in rows:
        resolved = {}
        for at, cell in cells.items():
            result = results.get(line, {}).get(at) if isinstance(cell, _Formula) else cell
            if isinstance(cell, _Formula) and result in (None, Missing("#NAME?"), Missing("#ERROR!")):
                oddities.add("a formula has no result, so its own text is taken", line)
                result = str(cell)
            if result != "":
                resolved[at] = result
        if not _is_blank(resolved):
            yield Row(line, resolved)


def _filled_down(rows: list[Row], sheet: Any) -> Iterator[Row]:
    """A cell that is merged over several rows is stored only in the first."""
    with sheet._get_source() as source:  # In read-only mode, openpyxl doesn't give the merged ranges.
        ranges = [CellRange(found.decode()) for found in _MERGED.findall(source.read())]
    last_rows = {(each.min_row, each.min_col - 1): each.max_row for each in ranges}
    merged: dict[int, tuple[int, object]] = {}
    size = 0
    for line, cells in rows:
        merged = {at: each for at, each in merged.items() if each[0] >= line}
        if (size := size + sum(len(str(value)) for _, value in merged.values())) > FILE_LIMIT:
            raise EvalsError(_TOO_LARGE)
        yield Row(line, {**cells, **{at: value for at, (_, value) in merged.items()}})
        merged |= {at: (last_rows[line, at], cell) for at, cell in cells.items() if (line, at) in last_rows}


def _names(header: Row) -> list[str]:
    return [as_text(header.cells.get(at)) or "" for at in range(max(header.cells, default=-1) + 1)]


def _header(sheet: Any, wanted: Wanted) -> Row:
    """The row that best names the columns. A title above it has one cell."""

    def merit(row: Row) -> tuple[int, ...]:
        found = wanted.matches(_names(row))
        return -len(wanted.lacking(found)), len(found) > 1, bool(found) or len(row.cells) > 1, -row.line

    rows = list(islice(_rows(sheet), WITHIN_LINES))
    wide = [row for row in rows if len(row.cells) > 1 and not wanted.lacking(wanted.matches(_names(row)))]
    return max(wide or rows, key=merit, default=Row(0, {}))
