"""Find the header of a CSV or TSV sheet, under any title, and with it the separator."""

import csv
import io
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from evals_tui.errors import EvalsError
from evals_tui.importers.sheets.columns import Role, WantedColumns, plain

_SEPARATORS = ",\t;|:^~\x1f"
_NO_SEPARATOR = "\ud800"
"""For a sheet of one column, whose commas are text. No decoded file holds this."""
_FILLED_LINE = re.compile(r"(?m)^[^\w\n]*+\w")
WITHIN_LINES = 30
_SAMPLE_CHARACTERS = 50_000
_SAMPLE_ROWS = 9


@dataclass(frozen=True)
class Header:
    line: int
    last_line: int
    end: int
    """Where the rows begin in the text."""
    separator: str
    names: list[str]
    quotes: bool = True
    """Whether quotes enclose a cell, or are text like any other."""


def find_header(text: str, wanted: WantedColumns) -> Header:
    """The line that best names the columns. Each is read afresh, so a title's quote can't spoil the next."""
    announced = re.match(r'"?sep=([^\n" ])', text, re.IGNORECASE)
    candidates, line, start = [], 1, 0
    for match in islice(_FILLED_LINE.finditer(text), bool(announced), WITHIN_LINES):
        line, start = line + text.count("\n", start, match.start()), match.start()
        lines = io.StringIO(text[start : start + _SAMPLE_CHARACTERS]).readlines()
        for separator in announced[1] if announced else _SEPARATORS:
            if separator != ":" or ": " not in lines[0]:  # As in "Question: why?", which is prose.
                candidates.append(_header_at(lines, line, start, separator))
    if not candidates:
        raise EvalsError("has no header that names its columns")
    return max(candidates, key=lambda header: _merit(header, text, wanted))


def _header_at(lines: list[str], line: int, start: int, separator: str) -> Header:
    cells, length = next(csv.reader(lines[:1], delimiter=separator, skipinitialspace=True)), 1
    with suppress(csv.Error):  # A name may hold a line break.
        reader = csv.reader(lines[:WITHIN_LINES], delimiter=separator, skipinitialspace=True, strict=True)
        cells, length = next(reader), reader.line_num
    end = start + sum(map(len, lines[:length]))
    names = [cell.strip() for cell in cells]
    return Header(line, line + length - 1, end, separator if len(names) > 1 else _NO_SEPARATOR, names)


def _merit(header: Header, text: str, wanted: WantedColumns) -> tuple[int, ...]:
    """The names decide. `csv.Sniffer` goes by counts, and splits `prompt;note (a, b)` at the comma."""
    found = wanted.matches(header.names)
    needed = -len(wanted.lacking(found))
    if sum(map(bool, header.names)) > 1:
        shape = 4 if len(found.keys() - wanted.optional) > 1 or _fits_its_rows(header, text) else 1
    else:
        # A lone "Prompts" is a title if a likelier header follows it.
        shape = 3 if Role.PROMPT in map(plain, header.names) else 2 * bool(found)
    return needed, shape, -header.line, len(found), len(header.names)


def _fits_its_rows(header: Header, text: str) -> bool:
    sample = io.StringIO(text[header.end : header.end + _SAMPLE_CHARACTERS])
    rows = filter(None, csv.reader(sample, delimiter=header.separator, skipinitialspace=True))
    fits = [len(row) == len(header.names) for row in islice(rows, _SAMPLE_ROWS)]
    return 2 * sum(fits) > len(fits)
