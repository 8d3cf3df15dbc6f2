"""Read JSONL, or a list of objects in JSON, as a sheet whose columns are the keys."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from jsonpointer import escape

from evals_tui.errors import EvalsError
from evals_tui.fixture.json_text import SURROGATE_ESCAPE, PrintedJson
from evals_tui.fixture.models import MOST_CASES
from evals_tui.fixture.tags import WORD
from evals_tui.importers.conversations import is_turn
from evals_tui.importers.imported import Fact
from evals_tui.importers.json_rows import JsonRow, json_rows
from evals_tui.importers.oddities import Oddities
from evals_tui.importers.sheets.columns import ALL_LISTS, Role, WantedColumns, plain
from evals_tui.importers.sheets.rows import SheetRow, Table, check_row_count, pointed_at, text_pointers
from evals_tui.workspace.recorded import NoResponse

_BETWEEN_ITEMS = re.compile(r"[\s,]*+")
_DIGIT = re.compile(r"\d")
SHEET_JSON = PrintedJson(NoResponse, unique_keys=True)
"""In a sheet, NaN spoils one cell and not the file."""
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
HALF_MENDED = "half of a character, such as an emoji that was cut, so replaced by \ufffd"
_ROLES_OF_A_ROW = {Role.PROMPT, Role.RESPONSE, Role.MESSAGES, Role.RESPONSE_ID}
LIST_COLUMN = "sheet"
"""Where several lists are read as one, it has the name of each row's list."""
_HOLDERS_OF_TAGS = ("tags", "metadata", "meta")


def read_jsonl(text: str, wanted: WantedColumns) -> Table:
    oddities, facts = Oddities(), list[Fact]()
    lines = json_rows(text, oddities, SHEET_JSON)
    opening = list(islice(lines, 2))
    items: Iterable[JsonRow] = chain(opening, lines)
    whole = opening[0].value if len(opening) == 1 and not oddities.lines else None
    if isinstance(whole, list):
        items = _items(whole, text, oddities)
    elif isinstance(whole, dict) and (wrapped := _wrapped(whole, wanted, one_line="\n" not in text.strip())):
        oddities.unit, (values, facts) = "item", wrapped
        items = map(JsonRow._make, enumerate(values, 1))
    objects = _objects(items, oddities, mend=bool(SURROGATE_ESCAPE.search(text)))
    # A key may first appear far down, so as many rows as there can be cases have a say in the columns.
    first = list(islice(objects, MOST_CASES))
    pointers = _pointers(wanted, [record for _, record in first])
    places: dict[str, int] = {}
    names: list[str] = []
    for key in dict.fromkeys(chain.from_iterable(_flat(record) for _, record in first)):
        if places.setdefault(plain(key), len(names)) == len(names):
            names.append(key)
    pointed = {pointer: at for at, pointer in enumerate(pointers, len(names))}

    def row(line: int, record: dict[str, Any]) -> SheetRow:
        cells: dict[int, object] = {}
        for key, value in _flat(record).items():
            # Of two spellings of one key in a row, the column's own is taken.
            if (at := places.get(plain(key))) is not None and (at not in cells or key == names[at]):
                cells[at] = value
        cells |= {at: pointed_at(record, pointer) for pointer, at in pointed.items()}
        return SheetRow(line, {at: value for at, value in cells.items() if value not in (None, "")})

    header = [*names, *pointers]
    nested = [p for p in text_pointers(first[0].value if first else {}, "") if p.count("/") > 1]
    rows = (row(*item) for item in chain(first, objects))
    return Table(header, wanted.guess(header), rows, oddities, facts, nested)


def _items(values: list[Any], text: str, oddities: Oddities) -> Iterator[JsonRow]:
    """The items of a file that is one list. Its text is walked again to learn each item's line."""
    check_row_count(len(values))
    if len(values) > text.count("\n") + 1:
        oddities.unit = "item"
        yield from map(JsonRow._make, enumerate(values, 1))
        return
    line, start, end = 1, 0, text.index("[") + 1
    for value in values:
        gap = _BETWEEN_ITEMS.match(text, end)
        assert gap
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        end = SHEET_JSON.value_at(text, start)[1]
        yield JsonRow(line, value)


def _wrapped(
    document: dict[str, Any], wanted: WantedColumns, *, one_line: bool
) -> tuple[list[Any], list[Fact]] | None:
    """The rows inside a file that is one object, unless that object is itself the only row."""
    lists = dict(_lists(document, ""))
    found = wanted.matches(_keys([document], wanted))
    by_id = len(document) > 1 and all(
        isinstance(row, dict) and _DIGIT.search(id) for id, row in document.items()
    )
    if by_id and not (lists or found):  # Such as {"0": {...}, "1": {...}}.
        return list(document.values()), []
    headers = {name: _keys(values, wanted) for name, values in lists.items()}
    in_lists = [len(wanted.lacking(wanted.matches(keys))) for keys in headers.values()]
    may_be_row = one_line and wanted.part is None and not _ROLES_OF_A_ROW.isdisjoint(found)
    # The turns of a conversation are no rows, and nor are the tools beside them.
    one_call = wanted.part is None and any(is_turn(values[0]) for values in lists.values())
    if (
        not lists
        or (may_be_row and len(wanted.lacking(found)) <= min(in_lists))
        or (one_call and min(in_lists) == len(wanted.required))
    ):
        return None
    names, facts = wanted.choose_parts(headers, "list")
    rows = [(name.rpartition("/")[2], row) for name in names for row in lists[name]]
    check_row_count(len(rows))
    joined = wanted.part == ALL_LISTS
    return [
        row | {LIST_COLUMN: name} if joined and isinstance(row, dict) else row for name, row in rows
    ], facts


def _lists(document: dict[str, Any], path: str) -> Iterator[tuple[str, list[Any]]]:
    for key, value in document.items():
        if isinstance(value, dict):
            yield from _lists(value, f"{path}{key}/")
        elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
            yield path + key, value


def _keys(values: Sequence[Any], wanted: WantedColumns) -> list[str]:
    records = [value for value in values if isinstance(value, dict)]
    return [*dict.fromkeys(chain.from_iterable(records)), *_pointers(wanted, records)]


def _objects(items: Iterable[JsonRow], oddities: Oddities, *, mend: bool) -> Iterator[JsonRow]:
    for line, value in items:
        if not isinstance(value, dict):
            raise EvalsError(f'{oddities.place(line)}: a row must be an object such as {{"prompt": "..."}}')
        if mend and (whole := mended(value)) != value:
            oddities.add(HALF_MENDED, line)
            value = whole
        yield JsonRow(line, value)


def mended(value: Any) -> Any:
    """The value with each half of a surrogate pair replaced, as UTF-8 can't hold one."""
    if isinstance(value, dict):
        return {mended(key): mended(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(mended, value))
    return _HALF_CHARACTER.sub("\ufffd", value) if isinstance(value, str) and not value.isascii() else value


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """The record, in which each entry of `tags` or `metadata` is a column that is named by its pointer."""
    flat = {}
    for key, value in record.items():
        if key in _HOLDERS_OF_TAGS and isinstance(value, list) and all(isinstance(w, str) for w in value):
            flat.update({f"/{key}/{escape(word)}": WORD for word in value if word})
        elif key in _HOLDERS_OF_TAGS and isinstance(value, dict):
            flat.update({f"/{key}/{escape(name)}": item for name, item in value.items()})
        else:
            flat[key] = value
    return flat


def _pointers(wanted: WantedColumns, records: Sequence[dict[str, Any]]) -> list[str]:
    """The JSON pointers that the user gives as columns, less those that lead nowhere."""
    return [
        name
        for name in wanted.all_names
        if name.startswith("/")
        and any(pointed_at(record, name) is not None for record in records)
        and not any(name in _flat(record) for record in records)
    ]
