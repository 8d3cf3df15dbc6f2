"""Find the rows in a JSON document, in each of the ways that pandas, other tools and people lay them out."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from evals_tui.importers.options import ReadOptions, Role
from evals_tui.importers.sheets.columns import Header
from evals_tui.responses.transcripts.values import listed

ROLES_OF_A_ROW = {Role.PROMPT, Role.RESPONSE, Role.MESSAGES, Role.RESPONSE_ID}
_DIGIT = re.compile(r"\d")


def lists_in(
    value: Any, options: ReadOptions | None = None, path: str = ""
) -> Iterator[tuple[str, list[Any]]]:
    """Each list of objects, by its path. With `options`, also the rows that are laid out in another way."""
    if any(isinstance(item, dict) for item in listed(value)):
        yield path[1:], value
    elif options and is_grid(value) and not path:
        yield "", _grid_rows(value, options)
    elif options and isinstance(value, dict) and (rows := _as_rows(value, options)):
        yield path[1:], rows
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from lists_in(inner, options, f"{path}/{key}")


def is_grid(rows: Any) -> bool:
    """Whether this is a list of lists of one length, which begin with no object."""
    lengths = {len(listed(row)) for row in listed(rows)}
    return len(lengths) == 1 and min(lengths) > 1 and not isinstance(rows[0][0], dict)


def _grid_rows(grid: list[list[Any]], options: ReadOptions) -> list[dict[str, Any]]:
    first = [str(cell) for cell in grid[0]]
    if grid[1:] and _name_a_row(first, options):
        return _zipped(first, grid[1:])
    return _zipped([f"column {at + 1}" for at in range(len(first))], grid)


def _as_rows(table: dict[str, Any], options: ReadOptions) -> list[dict[str, Any]]:
    if len(table) < 2:
        return []
    if is_grid(data := table.get("data")) and len(listed(table.get("columns"))) == len(table["data"][0]):
        return _zipped([str(name) for name in table["columns"]], listed(data))
    if all(isinstance(value, dict) for value in table.values()):
        return _keyed_rows(table, options)
    if _name_a_row([key for key, value in table.items() if isinstance(value, str)], options):
        return []  # It is one row.
    if all(_is_sentence(key) and isinstance(value, str) for key, value in table.items()):
        return [{"prompt": key, "value": value} for key, value in table.items()]
    longest = max(len(listed(value)) for value in table.values())
    columns = {key: value for key, value in table.items() if longest and len(listed(value)) == longest}
    has_text = _name_a_row(columns, options) or any(_is_sentence(each[0]) for each in columns.values())
    return _zipped(columns, zip(*columns.values(), strict=True)) if has_text and len(columns) > 1 else []


def _keyed_rows(table: dict[str, dict[str, Any]], options: ReadOptions) -> list[dict[str, Any]]:
    """An object of objects has its columns by their names, or its rows by their ids or their prompts."""
    first, has_names = next(iter(table.values())), _name_a_row(table, options)
    sentences = any(all(map(_is_sentence, column.values())) for column in table.values())
    by_column = all(map(str.isdigit, first)) or (has_names and sentences and len(first) > 1)
    # Keys such as "gpt4" may stand for ids, or each for a list of rows.
    by_id = all(map(_DIGIT.search, table)) and (
        any(map(_is_sentence, first.values())) or not any(lists_in(first))
    )
    if by_column and all(column.keys() == first.keys() for column in table.values()):
        table = {id: {name: column[id] for name, column in table.items()} for id in first}
    elif has_names or not (by_id or _name_a_row(first, options)):
        return []
    if all(map(str.isdigit, table)):  # A row's number is no id, as two files' orders may differ.
        return list(table.values())
    key = "prompt" if all(map(_is_sentence, table)) else "id"
    return [{key: name, **row} for name, row in table.items()]


def _zipped(names: Collection[str], rows: Iterable[Sequence[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(names, row, strict=True)) for row in rows]


def _name_a_row(keys: Iterable[str], options: ReadOptions) -> bool:
    header = Header(list(keys), replace(options, optional=tuple(ROLES_OF_A_ROW)))
    return not ROLES_OF_A_ROW.isdisjoint(header.found)


def _is_sentence(value: object) -> bool:
    return isinstance(value, str) and (value.count(" ") > 1 or not value.isascii())
