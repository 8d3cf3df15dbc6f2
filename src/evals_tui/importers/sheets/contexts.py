"""Take a case's context out of its row: what the model was given to read, and the reference answer."""

import re
from collections.abc import Mapping

from evals_tui.importers.options import Role
from evals_tui.importers.sheets.columns import last_part, places_of, plain
from evals_tui.importers.sheets.own_exports import CONTEXT_COLUMN
from evals_tui.importers.sheets.rows import SheetRow, Table, as_text, nested
from evals_tui.importers.sheets.shoulds import SHOULD_WORDS
from evals_tui.responses.transcripts import values

_USUAL_NAME = re.compile(
    r"(?:retrieved|retrieval|reference|source|gold|groundtruth)?(?:contexts?|passages?|documents|chunks)"
    r"|contextstring|evidence|references?|refs|solution|groundtruths?|gold|ideal|expected"
    r"|(?:reference|ref|gold|golden|ideal|correct|expected|true|groundtruth|target|best|gt|desired|right|standard)"
    r"(?:answer|output|response|completion|result|solution|text)s?"
)


def has_usual_name(name: str) -> bool:
    return name.startswith(CONTEXT_COLUMN) or bool(_USUAL_NAME.fullmatch(plain(last_part(name))))


class ContextColumns:
    """A column gets the role of a context in the table once it has given some row one."""

    def __init__(self, table: Table) -> None:
        self._table, names = table, table.names
        self._named = table.header.named(Role.CONTEXT)
        taken = {*table.places.values(), *(at for n in table.options.all_names for at in places_of(n, names))}
        self._places = self._named + [
            at for at, name in enumerate(names) if at not in taken and _is_context(name, table)
        ]

    def of(self, row: SheetRow) -> dict[str, str]:
        context: dict[str, str] = {}
        for at in self._places:
            for name, text in _texts(self._table.names[at], row.cells.get(at)).items():
                # A column such as "expected" may only say whether to refuse.
                if text and (at in self._named or plain(text[:50]) not in SHOULD_WORDS):
                    context[self._table.names[at] if name in context else name] = text
                    self._table.others[at] = Role.CONTEXT
        return context


def _is_context(name: str, table: Table) -> bool:
    """Beside a response, an `answer` is the reference, and an `input` is what the `instruction` works on."""
    if Role.RESPONSE not in table.places or has_usual_name(name):
        return has_usual_name(name)
    if plain(name) == "input":
        return Role.PROMPT in table.places and plain(table.title(Role.PROMPT)) == "instruction"
    return plain(name) in ("answer", "answers")


def _texts(column: str, cell: object) -> Mapping[str, str]:
    if column.startswith(CONTEXT_COLUMN):
        return {column.removeprefix(CONTEXT_COLUMN) or column: _text(cell)}
    value = nested(cell)
    if column == Role.CONTEXT and isinstance(value, dict):
        return {name or column: _text(each) for name, each in value.items()}
    if isinstance(value, dict) and len(value) == 1:
        (cell,) = value.values()
    elif isinstance(value, list) and (value is cell or all(isinstance(each, str) for each in value)):
        cell = "\n\n".join(map(_text, value))
    keys = column.split("/") if column.startswith("/") else []
    return {next(filter(has_usual_name, keys), last_part(column)): _text(cell)}


def _text(cell: object) -> str:
    return values.as_text(cell) if (text := as_text(cell)) is None else text
