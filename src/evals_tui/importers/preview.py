"""The first rows of a sheet or a log, to try roles on before the whole file is imported."""

import glob
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from evals_tui.errors import EvalsError, about
from evals_tui.files import FILE_LIMIT, MIB, read_bytes
from evals_tui.fixture.should import Should
from evals_tui.importers.fixture_json import ReviewOptions
from evals_tui.importers.guessing import Column, columns_of, guess_roles
from evals_tui.importers.imported import Imported, Oddities
from evals_tui.importers.importing import store
from evals_tui.importers.input_file import InputFile
from evals_tui.importers.logs.reader import LogFile
from evals_tui.importers.options import ALL_LISTS, ReadOptions, RefuseWhen, Role
from evals_tui.importers.recognising import find_log, read_file
from evals_tui.importers.sheets.columns import UnclearColumns, plain, quoted
from evals_tui.importers.sheets.formats import open_table
from evals_tui.importers.sheets.jsonl import LIST_COLUMN
from evals_tui.importers.sheets.reading import likelier_response
from evals_tui.importers.sheets.rows import SheetRow, Table, as_text
from evals_tui.importers.sheets.shoulds import SHOULD_WORDS
from evals_tui.responses.transcripts.values import at, listed
from evals_tui.zips import ZIP_MARK

FIRST_ROWS = 50
_NOTHING_SAID = ReadOptions()
_FIXTURE_ENDINGS = (".json", ".yaml", ".yml")
_SIZES = (MIB // 4, 4 * MIB)
"""So much of a file is tried, and then all of it."""
_WHOLE_CSV_ROWS = re.compile(rb'(?:[^"\n]*+(?:"[^"]*+"[^"\n]*+)*+\n)*+')
_MOST_TRIED_PARTS = 10


@dataclass(frozen=True)
class Choices:
    """What `import` is told of a file. All else is as it would find it."""

    roles: Mapping[str, Role] = field(default_factory=dict)
    part: str | None = None
    refuse: tuple[str, ...] | None = None
    """The values of the column for should that mean "refuse". None if it holds the usual words."""
    should: Should | None = None

    def giving(self, name: str, role: Role, *, alone: bool) -> "Choices":
        """With a role for this column. With `alone`, no other column keeps that role."""
        rivals = (Role.PROMPT, Role.MESSAGES) if role in (Role.PROMPT, Role.MESSAGES) else (role,)
        kept = {other: has for other, has in self.roles.items() if not (alone and has in rivals)}
        return replace(self, roles={**kept, name: role})

    @property
    def options(self) -> ReadOptions:
        """Ticked values become rules, and their column a tag, so that its own words no longer count."""
        ticked = [n for n, role in self.roles.items() if role is Role.SHOULD and self.refuse is not None]
        rules = [RefuseWhen(name, glob.escape(value)) for name in ticked for value in self.refuse or ()]
        should = Should.ANSWER if ticked and not rules else None if ticked else self.should
        named: dict[Role, list[str]] = {}
        for name, role in self.roles.items():
            named.setdefault(Role.TAG if name in ticked else role, []).append(name)
        return ReadOptions(named=named, part=self.part, should=should, refuse_when=tuple(rules))

    def arguments(self) -> Iterator[str]:
        """The same options, as `import` takes them."""
        told = self.options
        columns = [(f"--{role}-column", name) for role, names in told.named.items() for name in names]
        rules = [("--refuse-when", "=".join(rule)) for rule in told.refuse_when]
        for flag, value in [("--sheet", told.part), *columns, *rules, ("--should", told.should)]:
            if value:
                yield from [f"{flag}={value}"] if value.startswith("-") else [flag, value]


class Preview:
    """Its methods read files, so they are for a worker. It raises `EvalsError` if nothing can be read."""

    def __init__(self, path: Path, said: ReadOptions = _NOTHING_SAID) -> None:
        """`said` has the options that the user has given so far."""
        self.path, self._said = path, ReadOptions(named=said.named, part=said.part, encoding=said.encoding)
        self.parts: list[str] = []
        """The file's sheets or lists, if there is a choice."""
        self.columns: list[Column] = []
        self.guess = Choices()
        for head in self._heads():
            self._head = head
            with suppress(EvalsError) if head.is_cut else about(path):
                if self._look():
                    break

    def _heads(self) -> Iterator[InputFile]:
        """Ever more of the file, as some formats can't be read in part."""
        for size in _SIZES:
            data = read_bytes(self.path, FILE_LIMIT, first=size)
            if len(data) < size or data.startswith(ZIP_MARK):
                break
            rows = None if data.lstrip(b"\xef\xbb\xbf \r\n")[:1] in b"{[" else _WHOLE_CSV_ROWS.match(data)
            data = ((rows and rows[0]) or data).rpartition(b"\n")[0]
            yield InputFile(self.path, data, self._said.encoding, FIRST_ROWS, is_cut=True)
        yield replace(self._whole(), most_rows=FIRST_ROWS)

    def _whole(self) -> InputFile:
        return InputFile(self.path, read_bytes(self.path), self._said.encoding)

    def _look(self) -> bool:
        """Find the columns, and guess. False if the rest of the file is needed."""
        self._is_log = False
        if self._said == _NOTHING_SAID:
            try:
                imported = self.first_rows(self.guess)
                self._is_log = imported.facts[0].title == "Format"
                table = self._table(self._head, None)
                self.columns = columns_of(table, list(table.rows))
                return not (self._head.is_cut and imported.oddities.unit == "file")
            except EvalsError as error:
                # Other roles may mend a sheet, such as one with odd words for should.
                if not isinstance(error, UnclearColumns) and find_log(LogFile(self._head, _NOTHING_SAID)):
                    raise
        try:
            self.look_at(self._said.part)
        except UnclearColumns as error:
            self.parts = error.parts or self.parts
            if not self.parts:
                raise
            self.look_at(next(filter(self._has_answers, self.parts[:_MOST_TRIED_PARTS]), self.parts[0]))
        return True

    def _has_answers(self, part: str) -> bool:
        with suppress(EvalsError):
            roles = self.look_at(part).roles
            replies = (column for column in self.columns if roles.get(column.name) is Role.RESPONSE)
            return Role.MESSAGES in roles.values() or any(column.is_named_a_reply for column in replies)
        return False

    def look_at(self, part: str | None) -> Choices:
        """Take the columns of this sheet or list, and guess their roles."""
        table = open_table(self._head, replace(self._said, part=part))
        if not (rows := list(table.rows)):
            raise EvalsError("has no rows")
        self.columns = columns_of(table, rows)
        by_name = {column.name: column for column in self.columns}
        known = {role: by_name[table.names[place]] for role, place in table.places.items()}
        roles: dict[str, Role] = {}
        if Role.RESPONSE in known and (rival := likelier_response(table, rows[0])):
            roles[known[Role.RESPONSE].name] = Role.CONTEXT
            known[Role.RESPONSE] = by_name[rival]
        for role in (Role.CONTEXT, Role.TAG, Role.IGNORE, Role.ID, Role.SHOULD):
            roles |= {table.names[place]: role for place in table.header.named(role)}
        roles = guess_roles([column for column in self.columns if column.name not in roles], known) | roles
        if Role.RESPONSE in known and known[Role.RESPONSE].name in roles:  # It may be one model's of several.
            roles |= {table.names[place]: Role.RESPONSE for place in table.header.models}
        if part == ALL_LISTS and self.parts:
            says_should = all(plain(name.rpartition("/")[2]) in SHOULD_WORDS for name in self.parts[1:])
            few = len(self.parts) <= _MOST_TRIED_PARTS  # Such lists may each be a model's.
            roles[LIST_COLUMN] = Role.SHOULD if says_should else Role.RUN if few else Role.ID
        self.guess = Choices(roles, part)
        return self.guess

    def _table(self, file: InputFile, part: str | None) -> Table:
        """The sheet; or of a log, the metadata of its samples."""
        if not (self._is_log and (log := find_log(LogFile(file, _NOTHING_SAID)))):
            return open_table(file, ReadOptions(part=part))
        found = [sample.metadata for sample in file.first(log.samples)]
        names = [*dict.fromkeys(name for metadata in found for name in metadata)]
        rows = [
            SheetRow(0, {at: each[name] for at, name in enumerate(names) if name in each}) for each in found
        ]
        return Table(names, rows, Oddities(), _NOTHING_SAID)

    def doubts(self, choices: Choices) -> Iterator[str]:
        """What the person should know before they take a guessed column for the responses."""
        for column in self.columns:
            if choices.roles.get(column.name) is self.guess.roles.get(column.name) is Role.RESPONSE:
                name = quoted([column.name])
                if column.words in ("answer", "answers"):
                    yield f"{name} may hold reference answers. Import it only if a model wrote them."
                if column.one_of_many:
                    yield f"{name} is one item of a list. Name each other item as a response too."

    def first_rows(self, choices: Choices) -> Imported:
        return read_file(self._head, choices.options)

    def values(self, choices: Choices, name: str) -> Counter[str]:
        """How many rows of the whole file have each value in a column."""
        table = self._table(self._whole(), choices.part)
        table.add_pointers([name])
        place = table.names.index(name)
        return Counter(filter(None, (as_text(row.cells.get(place)) for row in table.rows)))

    def store(self, choices: Choices, bundle: Path) -> Imported:
        store(imported := read_file(self._whole(), choices.options), bundle, None, ReviewOptions())
        return imported


def holds_results(path: Path) -> bool:
    """Whether a file that doesn't load as a fixture was never meant as one."""
    with suppress(EvalsError, RecursionError):
        source = LogFile(InputFile(path, read_bytes(path)), _NOTHING_SAID)
        if not (head := source.head) or not isinstance(head, dict):
            is_json = source.text.lstrip().startswith(("{", "/", "#")) or path.suffix in _FIXTURE_ENDINGS
            return bool(head) or not is_json
        rows = [row for value in head.values() for row in listed(value)[:1]]
        has_commands = any(at(row, "command") for row in rows)
        if has_commands or {"version", "cases"} <= head.keys() or "readiness" in head:
            return False
        return not head.keys() & {"version", "skill"} or bool(find_log(source))
    return False
