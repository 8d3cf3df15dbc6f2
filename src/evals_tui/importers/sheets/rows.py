"""The table of rows that every kind of sheet is read into."""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from jsonpointer import escape, unescape

from evals_tui.importers.imported import Fact, Oddities
from evals_tui.importers.options import ReadOptions, Role
from evals_tui.importers.sheets.columns import Header, UnclearColumns, plain, quoted
from evals_tui.responses.transcripts.values import decoded
from evals_tui.safe_text import tidy
from evals_tui.wording import listing
from evals_tui.workspace.recorded import NoResponse

HEADER_WITHIN = 30
"""The header is looked for in so many filled rows."""
MOST_VALUES, LONGEST_VALUE = 50, 80
"""The limits of a column that sorts rows into groups, as a tag does."""
_LONGEST_LITERAL = 1_000_000


class SheetRow(NamedTuple):
    line: int
    cells: dict[int, object]
    """The filled cells by column: text, another value of JSON, or `NoResponse` for NaN and #N/A."""


class Table:
    def __init__(
        self, names: Sequence[str], rows: Iterable[SheetRow], oddities: Oddities, options: ReadOptions
    ) -> None:
        """`rows` are read as they are asked for, so that a sheet over a limit is refused early."""
        self.names, self.rows, self.oddities, self.options = list(names), rows, oddities, options
        self.facts: list[Fact] = []
        self.warnings: list[str] = []
        self.add_pointers(options.all_names)
        self.header = Header(self.names, options)
        self.places = {role: places[0] for role, places in self.header.found.items() if len(places) == 1}
        self.others: dict[int, Role] = dict.fromkeys(self.header.named(Role.IGNORE), Role.IGNORE)
        """The columns that have one of the `SHARED_ROLES`. Any column with no role may become a tag."""

    def add_pointers(self, names: Iterable[str]) -> None:
        """Add a column for each of these names that is a JSON pointer to something in a column's cells."""
        for name, (at, column) in product(names, enumerate(self.names)):
            if name not in self.names and name.startswith(f"{pointer_of(column)}/"):
                self.rows, rest = list(self.rows), name.removeprefix(pointer_of(column))
                found = [(row, pointed_at(row.cells.get(at), rest)) for row in self.rows]
                for row, cell in found:
                    if cell not in (None, ""):
                        row.cells[len(self.names)] = cell
                if any(cell is not None for _, cell in found):
                    self.names.append(name)

    @property
    def roles(self) -> dict[int, Role]:
        return self.others | {at: role for role, at in self.places.items()}

    def place_of(self, name: str) -> int | None:
        return next((at for at, other in enumerate(self.names) if plain(other) == plain(name)), None)

    def cell(self, row: SheetRow, column: Role | str) -> object:
        """The row's cell for a role, or in the column of this name. None if it has none."""
        at = self.places.get(column) if isinstance(column, Role) else self.place_of(column)
        return None if at is None else row.cells.get(at)

    def few_values(self) -> dict[str, list[str]]:
        """The columns that have no role and only a few short values, with those values."""
        values: dict[int, dict[str, None]] = {}
        unfit = set(self.places.values())
        for row in self.rows:
            for at in row.cells.keys() - unfit:
                if text := as_text(row.cells[at]):
                    values.setdefault(at, {})[text] = None
                    if len(text) > LONGEST_VALUE or len(values[at]) > MOST_VALUES:
                        unfit.add(at)
        return {self.names[at]: list(values[at]) for at in sorted(values.keys() - unfit) if self.names[at]}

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
        unreadable = suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError)
        with unreadable, warnings.catch_warnings(action="ignore"):  # Python warns of odd escapes.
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
