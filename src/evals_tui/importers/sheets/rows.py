"""The table of rows that every kind of sheet is read into."""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from jsonpointer import escape, unescape

from evals_tui.errors import EvalsError
from evals_tui.importers.imported import Fact
from evals_tui.importers.oddities import Oddities
from evals_tui.importers.sheets.columns import Role, UnclearColumns, plain, quoted
from evals_tui.responses.transcripts.values import decoded
from evals_tui.safe_text import tidy
from evals_tui.wording import listing
from evals_tui.workspace.recorded import NoResponse

HEADER_WITHIN = 30
"""The header is looked for in so many filled rows."""
MOST_ROWS = 1_100_000
"""Blank rows count too: a spreadsheet may save all 1,048,576 of its rows."""


_LONGEST_LITERAL = 1_000_000


class SheetRow(NamedTuple):
    line: int
    cells: Mapping[int, object]
    """The filled cells by column: text, another value of JSON, or `NoResponse` for NaN and #N/A."""


@dataclass
class Table:
    names: Sequence[str]
    places: dict[Role, int]
    rows: Iterable[SheetRow]
    """Read as they are asked for, so that a sheet over a limit is refused early."""
    oddities: Oddities
    facts: list[Fact] = field(default_factory=list)
    """Which part of the file it is, and the file's encoding."""
    pointers: Sequence[str] = ()
    """Where the first row has nested text, which the user may name as a column."""

    def place_of(self, name: str) -> int | None:
        return next((at for at, other in enumerate(self.names) if plain(other) == plain(name)), None)

    def cell(self, row: SheetRow, column: Role | str) -> object:
        """The row's cell for a role, or in the column of this name. None if it has none."""
        at = self.places.get(column) if isinstance(column, Role) else self.place_of(column)
        return None if at is None else row.cells.get(at)

    def title(self, role: Role) -> str:
        return quoted([self.names[self.places[role]]])

    def text(self, row: SheetRow, role: Role, at: int | None = None) -> str:
        """The row's cell for a role, or for that role at another place. It must be text."""
        at = self.places.get(role, -1) if at is None else at
        value = row.cells.get(at)
        if (text := as_text(value)) is not None:
            return text
        name = self.names[at]
        inside = listing(text_pointers(value, pointer_of(name)))
        raise UnclearColumns(
            f"{self.oddities.place(row.line)}: {quoted([name])} is "
            f"{'a list' if isinstance(value, list) else 'an object'}, not text; choose another key with "
            f"--{role}-column" + (f", or a JSON pointer such as {inside}" if inside else "")
        )


def as_text(value: object) -> str | None:
    """A cell's tidied text, or None for a list or an object."""
    if isinstance(value, str):
        return tidy(value)
    if isinstance(value, dict | list):
        return None
    return "" if value is None or isinstance(value, NoResponse) else json.dumps(value)


def nested(cell: object) -> object:
    """The list or object that a cell's text spells, in JSON or as pandas writes it; else the cell."""
    if not isinstance(cell, str) or not cell.lstrip().startswith(("[", "{")):
        return cell
    if (value := decoded(cell)) is cell and len(cell) < _LONGEST_LITERAL:
        with (
            suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError),
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore")  # Python warns of odd escapes.
            # An array is written with line breaks in place of commas.
            value = decoded(json.dumps(ast.literal_eval(cell.strip().replace("\n ", ", "))))
    return value


def pointer_of(column: str) -> str:
    return column if column.startswith("/") else f"/{escape(column)}"


def pointed_at(value: object, pointer: str) -> object:
    """What a JSON pointer names, or None. It leads on into JSON text, and -1 is a list's last item."""
    for key in map(unescape, pointer.split("/")[1:]):
        value = nested(value)
        if isinstance(value, list) and re.fullmatch(r"-?[0-9]{1,9}", key):
            value = value[int(key)] if -len(value) <= int(key) < len(value) else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value


def text_pointers(value: object, pointer: str, depth: int = 6) -> list[str]:
    """Where a nested value holds text. Of a list, only the first item is looked at."""
    if isinstance(value, list):
        value = {"0": value[0]} if value else {}
    if isinstance(value, dict) and depth:
        return [p for key in value for p in text_pointers(value[key], f"{pointer}/{escape(key)}", depth - 1)]
    return [pointer] if isinstance(value, str) else []


def check_row_count(number: int) -> None:
    if number > MOST_ROWS:
        raise EvalsError(f"has more rows than the limit of {MOST_ROWS:,}; split it")
