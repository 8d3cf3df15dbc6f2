"""Read JSONL, an object to a line, as a sheet whose columns are the keys."""

import io
import json
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

from evals_tui.errors import EvalsError
from evals_tui.exchange.sheet_columns import Role, Wanted, plain, quoted
from evals_tui.exchange.sheet_rows import Row, Table, check_row_count, tidy
from evals_tui.fixture.json_text import parse_json

_Objects = Iterator[tuple[int, dict[str, Any]]]
_ONE_TO_A_LINE = "JSONL has one whole object on each line (jq -c writes it so)"


def read_jsonl(text: str, wanted: Wanted) -> Table:
    spellings: dict[str, str] = {}
    # A key may first appear on any line, so all are read before the columns are chosen.
    objects = list(_objects(text))
    for key in dict.fromkeys(chain.from_iterable(record for _, record in objects)):
        spellings.setdefault(plain(key), key)
    names = list(spellings.values())
    columns = {role: names[at] for role, at in wanted.columns(names).items()}
    return Table(columns, (Row(line, _cells(line, record, columns)) for line, record in objects))


def _objects(text: str) -> _Objects:
    check_row_count(text.count("\n"))
    for line, content in enumerate(io.StringIO(text), 1):
        if not (content := content.rstrip().lstrip("\ufeff")):
            continue
        if content.lstrip() in ("{", "[") or content.startswith("["):
            raise EvalsError(f"line {line}: {_ONE_TO_A_LINE}")
        record = parse_json(content, line)
        if not isinstance(record, dict):
            raise EvalsError(f'line {line}: is not an object such as {{"prompt": "..."}}')
        yield line, record


def _cells(line: int, record: dict[str, Any], columns: Mapping[Role, str]) -> dict[Role, str]:
    cells = {}
    for role, name in columns.items():
        key = name if name in record else next((k for k in record if plain(k) == plain(name)), name)
        value = record.get(key)
        if isinstance(value, dict | list):
            kind = "a list" if isinstance(value, list) else "an object"
            raise EvalsError(
                f"line {line}: {quoted([key])} is {kind}, not text; choose another key with --{role}-column"
            )
        cells[role] = tidy(value) if isinstance(value, str) else "" if value is None else json.dumps(value)
    return cells
