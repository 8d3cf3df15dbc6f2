"""Read CSV and TSV: find the header under any title, and let no stray quote or separator shift a cell."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from evals_tui.errors import EvalsError
from evals_tui.files import FILE_LIMIT
from evals_tui.importers.imported import Oddities
from evals_tui.importers.input_file import MOST_ROWS, InputFile, check_row_count
from evals_tui.importers.options import ReadOptions, Role
from evals_tui.importers.sheets.columns import Header, plain
from evals_tui.importers.sheets.rows import HEADER_WITHIN, SheetRow, Table

_SEPARATORS = ",\t;|:^~\x1f"
_NO_SEPARATOR = "\ud800"
"""For a sheet of one column, whose commas are text. No decoded file holds this."""
_FILLED_LINE = re.compile(r"(?m)^[^\w\n]*+\w")
_OPENS_OBJECT = re.compile(r"""\{["']""")
_SAMPLE_CHARACTERS = 50_000
_SAMPLE_ROWS = 9
_ROWS = r'(?:[^"\n]*+(?:"[^"]*+"[^"\n]*+)*+\n){%d}+'
"""Counts the line breaks outside quotes, so that too long a sheet is refused before its rows are built."""


@dataclass(frozen=True)
class _Layout:
    """Where a text's header is, and how its cells are set apart."""

    line: int
    last_line: int
    end: int
    """Where the rows begin in the text."""
    separator: str
    names: list[str]
    quotes: bool = True
    """Whether quotes enclose a cell, or are text like any other."""


def _find_header(text: str, options: ReadOptions) -> _Layout:
    """The line that best names the columns. Each is read afresh, so a title's quote can't spoil the next."""
    announced = re.match(r'"?sep=([^\n" ])', text, re.IGNORECASE)
    candidates, line, start = [], 1, 0
    for match in islice(_FILLED_LINE.finditer(text), bool(announced), HEADER_WITHIN):
        line, start = line + text.count("\n", start, match.start()), match.start()
        lines = io.StringIO(text[start : start + _SAMPLE_CHARACTERS]).readlines()
        for separator in announced[1] if announced else _SEPARATORS:
            if separator != ":" or ": " not in lines[0]:  # As in "Question: why?", which is prose.
                candidates.append(_header_at(lines, line, start, separator))
    if not candidates:
        raise EvalsError("has no header that names its columns")
    return max(candidates, key=lambda header: _merit(header, text, options))


def _header_at(lines: list[str], line: int, start: int, separator: str) -> _Layout:
    cells, length = next(csv.reader(lines[:1], delimiter=separator, skipinitialspace=True)), 1
    with suppress(csv.Error):  # A name may hold a line break.
        reader = csv.reader(lines[:HEADER_WITHIN], delimiter=separator, skipinitialspace=True, strict=True)
        cells, length = next(reader), reader.line_num
    end = start + sum(map(len, lines[:length]))
    names = [cell.strip() for cell in cells]
    return _Layout(line, line + length - 1, end, separator if len(names) > 1 else _NO_SEPARATOR, names)


def _merit(header: _Layout, text: str, options: ReadOptions) -> tuple[int, ...]:
    """The names decide. `csv.Sniffer` goes by counts, and splits `prompt;note (a, b)` at the comma."""
    columns = Header(header.names, options)
    found = columns.found
    if sum(map(bool, header.names)) > 1:
        shape = 4 if len(found.keys() - options.optional) > 1 or _fits_its_rows(header, text) else 1
    else:
        # A lone "Prompts" is a title if a likelier header follows it.
        shape = 3 if Role.PROMPT in map(plain, header.names) else 2 * bool(found)
    if any(_OPENS_OBJECT.search(name) for name in header.names):
        shape = -1
    return -len(columns.lacking), shape, -header.line, len(found), len(header.names)


def _fits_its_rows(header: _Layout, text: str) -> bool:
    sample = io.StringIO(text[header.end : header.end + _SAMPLE_CHARACTERS])
    rows = filter(None, csv.reader(sample, delimiter=header.separator, skipinitialspace=True))
    fits = [len(row) == len(header.names) for row in islice(rows, _SAMPLE_ROWS)]
    return 2 * sum(fits) > len(fits)


def read_csv(file: InputFile, options: ReadOptions) -> Table:
    text, oddities = file.text, Oddities()
    csv.field_size_limit(FILE_LIMIT)
    if text.count("\n") > MOST_ROWS and re.match(_ROWS % (MOST_ROWS + HEADER_WITHIN), text):
        check_row_count(MOST_ROWS + 1)
    header = _find_header(text, options)
    body = text[header.end :]
    if header.separator == "\t" and '"' in body and _is_bare(body, header):
        header = replace(header, quotes=False)
    found = Header(header.names, options).found
    needed = max((at + 1 for role, (at, *_) in found.items() if role not in options.optional), default=1)
    return Table(header.names, file.first(_rows(body, header, needed, oddities)), oddities, options)


def _records(body: str, header: _Layout) -> Iterator[tuple[int, list[str]]]:
    """Each row that isn't blank, with the line on which it starts."""
    reader = csv.reader(
        io.StringIO(_unpadded(body, header) if header.quotes else body),
        delimiter=header.separator,
        quoting=csv.QUOTE_MINIMAL if header.quotes else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line = header.last_line + 1
    try:
        for number, cells in enumerate(reader, 1):
            check_row_count(number)
            if "".join(cells).strip():
                yield line, cells
            line = header.last_line + reader.line_num + 1
    except csv.Error as error:
        raise EvalsError(
            f"line {line}: a cell opens with a quote that isn't closed at the cell's end. "
            'Close it, and write each quote inside the cell twice ("")'
        ) from error


def _unpadded(body: str, header: _Layout) -> str:
    """Without spaces after a cell's closing quote, which a strict reader takes for a broken cell."""
    edge = re.escape(header.separator) + r"\n"
    if not re.search(rf'" ++(?![^{edge}])', body):
        return body
    return re.sub(rf'(?<![^{edge}]) *+("[^"]*+(?:""[^"]*+)*+") *+(?![^{edge}])', r"\1", body)


def _is_bare(body: str, header: _Layout) -> bool:
    """Many programs write TSV with no quoting: a row to a line, in which a quote is only text."""
    width = len(header.names)
    if any(len(cells) != width for _, cells in _records(body, replace(header, quotes=False))):
        return False
    with suppress(EvalsError):
        return any("\n" in cell for _, cells in _records(body, header) for cell in cells)
    return True


def _rows(body: str, header: _Layout, needed: int, oddities: Oddities) -> Iterator[SheetRow]:
    width = len(header.names)
    named = max(at for at, name in enumerate(header.names, 1) if name)
    for line, cells in _records(body, header):
        if len(cells) > width and "".join(cells[named:]).strip():
            raise EvalsError(
                f"line {line}: has {len(cells)} cells, and the header (line {header.line}) has {width}. "
                f"Put quotes around a cell that holds {header.separator!r}"
            )
        if cells[0].strip(" \ufeff") == header.names[0] and [*map(str.strip, cells[1:])] == header.names[1:]:
            continue  # The header again, where sheets were joined.
        if len(cells) < needed:
            oddities.add("fewer cells than the header, so the rest count as blank", line)
        if _may_hold_rows(cells, header):
            oddities.add("a quoted cell runs over lines that look like rows; is a quote missing?", line)
        yield SheetRow(line, {at: cell for at, cell in enumerate(cells[:width]) if cell})


def _may_hold_rows(cells: list[str], header: _Layout) -> bool:
    """An unclosed quote is valid CSV if a later cell ends in one. Prose has a space after its commas."""
    separator, width = header.separator, len(header.names)
    if width == 1 or "\n" not in (row := separator.join(cells)):
        return False
    lines = filter(None, row.split("\n"))
    return all(line.count(separator) - line.count(separator + " ") >= width - 1 for line in lines)
