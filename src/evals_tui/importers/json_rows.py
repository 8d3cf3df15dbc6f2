"""Take the JSON values out of a log or a sheet, one at a time, each with its line."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from evals_tui.fixture.json_text import JsonError, PrintedJson
from evals_tui.importers.oddities import Oddities
from evals_tui.importers.sheets.rows import check_row_count

CUT_OFF = "cut off, so left out"
_NOT_BLANK = re.compile(r"[^\s\ufeff]")
_NAN_AS_NONE = PrintedJson(lambda _: None)


class JsonRow(NamedTuple):
    line: int
    value: Any


def json_rows(text: str, oddities: Oddities, parser: PrintedJson = _NAN_AS_NONE) -> Iterator[JsonRow]:
    """Each value at the top level. A last line that is cut off is left out, as a stopped tool leaves one."""
    check_row_count(text.count("\n{"))
    line, start, end, number = 1, 0, 0, 0
    while found := _NOT_BLANK.search(text, end):
        line, start, number = line + text.count("\n", start, found.start()), found.start(), number + 1
        check_row_count(number)
        try:
            value, end = parser.value_at(text, start)
        except JsonError:
            if number == 1 or not _is_cut_off(text[start:].rstrip()):
                raise
            oddities.add(CUT_OFF, line)
            return
        yield JsonRow(line, value)


def _is_cut_off(rest: str) -> bool:
    """Whether the rest of a file is one line that opens more brackets than it closes."""
    if "\n" in rest or rest[0] not in "{[":
        return False
    bare = re.sub(r'"(?:[^"\\]|\\.?)*+"?', "", rest)
    return bare.count("{") + bare.count("[") > bare.count("}") + bare.count("]")
