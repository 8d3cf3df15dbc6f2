"""Read JSONL, or the rows that a JSON file holds, as a sheet whose columns are the keys."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, starmap
from typing import Any

from jsonpointer import escape

from evals_tui.errors import EvalsError
from evals_tui.fixture.json_text import SURROGATE_ESCAPE, PrintedJson
from evals_tui.fixture.models import MOST_CASES
from evals_tui.fixture.tags import WORD
from evals_tui.importers.conversations import is_turn
from evals_tui.importers.imported import Fact, Oddities
from evals_tui.importers.input_file import InputFile, JsonRow, check_row_count, json_rows
from evals_tui.importers.options import ALL_LISTS, ReadOptions, Role
from evals_tui.importers.sheets.columns import Header, choose_parts, plain
from evals_tui.importers.sheets.json_layouts import ROLES_OF_A_ROW, is_grid, lists_in
from evals_tui.importers.sheets.rows import SheetRow, Table, pointed_at, pointer_of
from evals_tui.workspace.recorded import NoResponse

_BETWEEN_ITEMS = re.compile(r"[\s,]*+")
SHEET_JSON = PrintedJson(NoResponse, unique_keys=True)
"""In a sheet, NaN spoils one cell and not the file."""
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
HALF_MENDED = "half of a character, such as an emoji that was cut, so replaced by \ufffd"
LIST_COLUMN = "sheet"
"""Where several lists are read as one, it has the name of each row's list."""
_HOLDERS_OF_TAGS = ("tags", "metadata", "meta")


def read_jsonl(file: InputFile, options: ReadOptions) -> Table:
    text, oddities, facts = file.text, Oddities(), list[Fact]()
    lines = json_rows(text, oddities, SHEET_JSON)
    opening = list(islice(lines, 2))
    items: Iterable[JsonRow] = chain(opening, lines)
    whole = opening[0].value if len(opening) == 1 and not oddities.lines else None
    if isinstance(whole, list) and not is_grid(whole):
        items = _items(whole, text, oddities)
    elif whole and (lists := _lists_of_rows(whole, options, "\n" not in text.strip())):
        headers = {name: _header(rows, options) for name, rows in lists.items()}
        names, fact = choose_parts(headers, options.part, "list")
        oddities.unit, facts = "item", [fact] if any(names) else []
        items = map(JsonRow._make, enumerate(_joined(lists, names, options.part == ALL_LISTS), 1))
    records = _records(file.first(items), oddities, mend=bool(SURROGATE_ESCAPE.search(text)))
    # A key may first appear far down, so as many rows as there can be cases have a say in the columns.
    first = list(islice(records, MOST_CASES))
    places: dict[str, int] = {}
    names = []
    for key in dict.fromkeys(chain.from_iterable(_flat(record) for _, record in first)):
        if places.setdefault(plain(key), len(names)) == len(names):
            names.append(key)
    # A pointer goes by a row as it was written, which its columns may not keep.
    given = _pointers([record for _, record in first], options)
    pointers = [pointer for pointer in given if pointer not in names and pointer[1:] not in names]

    def row(line: int, record: dict[str, Any]) -> SheetRow:
        cells: dict[int, object] = {}
        for key, value in _flat(record).items():
            # Of two spellings of one key in a row, the column's own is taken.
            if (at := places.get(plain(key))) is not None and (at not in cells or key == names[at]):
                cells[at] = value
        cells |= {at: pointed_at(record, pointer) for at, pointer in enumerate(pointers, len(names))}
        return SheetRow(line, {at: value for at, value in cells.items() if value not in (None, "")})

    table = Table([*names, *pointers], starmap(row, chain(first, records)), oddities, options)
    table.facts += facts
    return table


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


def _lists_of_rows(document: Any, options: ReadOptions, one_line: bool) -> dict[str, list[Any]]:
    """The rows inside a file that is one value, by their path. None if that value is the only row."""

    def fewest_lacking() -> int:
        return min((len(_header(rows, options).lacking) for rows in lists.values()), default=len(Role))

    lists, own = dict(lists_in(document)), _header([document], options)
    of_texts = [key for key in own.names if isinstance(pointed_at(document, pointer_of(key)), str)]
    texts = Header(of_texts, options)
    if fewest_lacking() and (texts.lacking or ROLES_OF_A_ROW.isdisjoint(texts.found)):
        lists = dict(lists_in(document, options))
    if options.part is not None or "" in lists:
        return lists
    is_row = one_line and not ROLES_OF_A_ROW.isdisjoint(own.found) and len(own.lacking) <= fewest_lacking()
    # The turns of a conversation are no rows, and nor are the tools beside them.
    one_call = any(is_turn(rows[0]) for rows in lists.values()) and fewest_lacking() == len(options.required)
    return {} if is_row or one_call else lists


def _header(rows: Sequence[Any], options: ReadOptions) -> Header:
    records = [row for row in rows if isinstance(row, dict)]
    return Header([*dict.fromkeys(chain.from_iterable(records)), *_pointers(records, options)], options)


def _pointers(records: Sequence[dict[str, Any]], options: ReadOptions) -> list[str]:
    """Those of the user's pointers that lead somewhere in these records."""
    pointers = (name for name in options.all_names if name.startswith("/"))
    return [name for name in pointers if any(pointed_at(record, name) is not None for record in records)]


def _joined(lists: dict[str, list[Any]], names: list[str], marked: bool) -> Iterator[Any]:
    """The rows of these lists. If `marked`, each says which list it is from."""
    check_row_count(sum(len(lists[name]) for name in names))
    keys = [name.rpartition("/")[2] for name in names]
    for name, short in zip(names, keys if len(set(keys)) == len(keys) else names, strict=True):
        mark = {LIST_COLUMN: short} if marked else {}
        yield from (row | mark if isinstance(row, dict) else row for row in lists[name])


def _records(items: Iterable[JsonRow], oddities: Oddities, *, mend: bool) -> Iterator[JsonRow]:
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
