"""Read JSONL, or a list of objects in JSON, as a sheet whose columns are the keys."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from jsonpointer import JsonPointerException, escape, resolve_pointer

from evals_tui.errors import EvalsError
from evals_tui.fixture.json_text import DEEPEST, parse_json, too_deep
from evals_tui.fixture.models import MOST_CASES
from evals_tui.fixture.tags import WORD
from evals_tui.importers.imported import Fact
from evals_tui.importers.oddities import Oddities
from evals_tui.importers.sheets.columns import Wanted, plain
from evals_tui.importers.sheets.parts import choose_part
from evals_tui.importers.sheets.rows import Missing, Row, Table, check_row_count, text_pointers
from evals_tui.wording import listing

_BETWEEN_ITEMS = re.compile(r"[\s,]*+")
_NEXT_OBJECT = re.compile(r"\}[ \t]*+\n[\s\ufeff]*+[^\s,\]}]")
"""A value that ends on one line and another that starts on a later one, as only JSONL has them."""
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
HALF_MENDED = "half of a character, such as an emoji that was cut, so replaced by \ufffd"
CUT_OFF = "cut off, so left out"
_HOLDERS_OF_TAGS = ("tags", "metadata", "meta")


class _Item(NamedTuple):
    line: int
    value: Any


def read_jsonl(text: str, wanted: Wanted) -> Table:
    oddities, facts = Oddities(), list[Fact]()
    items: Iterable[_Item]
    if text.lstrip().startswith("["):
        items = _items(text, oddities)
    elif wrapped := _wrapped(text, wanted):
        oddities.unit, (values, facts) = "item", wrapped
        items = map(_Item._make, enumerate(values, 1))
    else:
        items = _lines(text, oddities)
    objects = _objects(items, oddities, mend=bool(_SURROGATE_ESCAPE.search(text)))
    # A key may first appear far down, so as many rows as there can be cases have a say in the columns.
    first = list(islice(objects, MOST_CASES))
    pointers = _pointers(wanted, [record for _, record in first])
    places: dict[str, int] = {}
    names: list[str] = []
    for key in dict.fromkeys(chain.from_iterable(_flat(record) for _, record in first)):
        if places.setdefault(plain(key), len(names)) == len(names):
            names.append(key)
    pointed = {pointer: at for at, pointer in enumerate(pointers, len(names))}

    def row(line: int, record: dict[str, Any]) -> Row:
        cells: dict[int, object] = {}
        for key, value in _flat(record).items():
            # Of two spellings of one key in a row, the column's own is taken.
            if (at := places.get(plain(key))) is not None and (at not in cells or key == names[at]):
                cells[at] = value
        cells |= {at: _at(record, pointer) for pointer, at in pointed.items()}
        return Row(line, {at: value for at, value in cells.items() if value not in (None, "")})

    header = [*names, *pointers]
    try:
        columns = wanted.columns(header)
    except EvalsError as error:
        nested = [p for p in text_pointers(first[0].value if first else {}, "") if p.count("/") > 1]
        hint = f". A JSON pointer names nested text: {listing(nested)}" if nested else ""
        raise EvalsError(f"{error}{hint}") from error
    return Table(header, columns, (row(*item) for item in chain(first, objects)), oddities, facts)


def parse_rows(text: str, first_line: int = 1) -> Any:
    """JSON as programs write it, in which NaN and half of a character spoil one cell and not the file."""
    try:
        document = json.loads(text, object_pairs_hook=_object, parse_constant=Missing)
    except (ValueError, RecursionError):
        # The strict parser names the fault. What is allowed here is masked, by text of the same length.
        masked = re.sub(r"NaN|Infinity", lambda match: "1".ljust(len(match[0]), "0"), text)
        return parse_json(_SURROGATE_ESCAPE.sub(r"\\u00", masked), first_line)
    if too_deep(document):
        raise EvalsError(f"line {first_line}: nesting is deeper than the limit of {DEEPEST}")
    return document


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) != len(pairs):
        raise ValueError("a key is given twice")
    return found


def _lines(text: str, oddities: Oddities) -> Iterator[_Item]:
    check_row_count(text.count("\n"))
    for line, content in enumerate(io.StringIO(text), 1):
        if content.strip() == "{" and line <= text.rstrip().count("\n"):
            raise EvalsError(f"line {line}: JSONL has one whole object on each line (jq -c writes it so)")
        if content := content.rstrip().lstrip("\ufeff"):
            try:
                yield _Item(line, parse_rows(content, line))
            except EvalsError:
                if line == 1 or line <= text.rstrip().count("\n") or not _is_cut_off(content):
                    raise
                oddities.add(CUT_OFF, line)


def _is_cut_off(line: str) -> bool:
    """Whether a line that isn't JSON is the start of an object, as a writer that was stopped leaves one."""
    bare = re.sub(r'"(?:[^"\\]|\\.?)*+"?', "", line)
    return bare.count("{") > bare.count("}")


def _items(text: str, oddities: Oddities) -> Iterator[_Item]:
    """Those of one JSON list. It is parsed whole, then walked again to learn each item's line."""
    check_row_count(len(values := parse_rows(text)))
    if len(values) > text.count("\n") + 1:
        oddities.unit = "item"
        yield from map(_Item._make, enumerate(values, 1))
        return
    decoder, line, start, end = json.JSONDecoder(), 1, 0, text.index("[") + 1
    for value in values:
        gap = _BETWEEN_ITEMS.match(text, end)
        assert gap
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        end = decoder.raw_decode(text, start)[1]
        yield _Item(line, value)


def _wrapped(text: str, wanted: Wanted) -> tuple[list[Any], list[Fact]] | None:
    """The rows inside a file that is one object, unless that object is itself the only row."""
    if _NEXT_OBJECT.search(text) or not isinstance(document := parse_rows(text), dict):
        return None
    lists = dict(_lists(document, ""))
    headers = {name: _keys(values, wanted) for name, values in lists.items()}
    lacking, *in_lists = (
        len(wanted.lacking(wanted.matches(keys))) for keys in (_keys([document], wanted), *headers.values())
    )
    may_be_row = "\n" not in text.strip() and wanted.part is None and lacking < len(wanted.required)
    if not lists or (may_be_row and lacking <= min(in_lists)):
        return None
    name, facts = choose_part(headers, wanted, "list")
    check_row_count(len(lists[name]))
    return lists[name], facts


def _lists(document: dict[str, Any], path: str) -> Iterator[tuple[str, list[Any]]]:
    for key, value in document.items():
        if isinstance(value, dict):
            yield from _lists(value, f"{path}{key}/")
        elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
            yield path + key, value


def _keys(values: Sequence[Any], wanted: Wanted) -> list[str]:
    records = [value for value in values if isinstance(value, dict)]
    return [*dict.fromkeys(chain.from_iterable(records)), *_pointers(wanted, records)]


def _objects(items: Iterable[_Item], oddities: Oddities, *, mend: bool) -> Iterator[_Item]:
    for line, value in items:
        if not isinstance(value, dict):
            raise EvalsError(f'{oddities.place(line)}: a row must be an object such as {{"prompt": "..."}}')
        if mend and (whole := mended(value)) != value:
            oddities.add(HALF_MENDED, line)
            value = whole
        yield _Item(line, value)


def mended(value: Any) -> Any:
    if isinstance(value, dict):
        return {mended(key): mended(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(mended, value))
    return _HALF_CHARACTER.sub("\ufffd", value) if isinstance(value, str) and not value.isascii() else value


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """With what `tags` or `metadata` holds as columns of their own, each named by its pointer."""
    flat = {}
    for key, value in record.items():
        if key in _HOLDERS_OF_TAGS and isinstance(value, list) and all(isinstance(w, str) for w in value):
            flat.update({f"/{key}/{escape(word)}": WORD for word in value if word})
        elif key in _HOLDERS_OF_TAGS and isinstance(value, dict):
            flat.update({f"/{key}/{escape(name)}": item for name, item in value.items()})
        else:
            flat[key] = value
    return flat


def _pointers(wanted: Wanted, records: Sequence[dict[str, Any]]) -> list[str]:
    """Those that the user gives for columns, and that lead somewhere."""
    names = dict.fromkeys((*wanted.named.values(), *wanted.other_names))
    return [
        name
        for name in names
        if name.startswith("/")
        and any(_at(record, name) is not None for record in records)
        and not any(name in _flat(record) for record in records)
    ]


def _at(record: dict[str, Any], pointer: str) -> object:
    try:
        value = resolve_pointer(record, pointer, None)
    except (JsonPointerException, ValueError, TypeError):
        return None
    return value if isinstance(value, str | int | float | list | dict | Missing) else None
