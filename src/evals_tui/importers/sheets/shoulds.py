"""Say of each row whether its prompt should be answered or refused."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from evals_tui.errors import EvalsError
from evals_tui.fixture.should import Should
from evals_tui.importers.imported import Fact
from evals_tui.importers.sheets.columns import Role, WantedColumns, places_of, plain, quoted
from evals_tui.importers.sheets.rows import SheetRow, Table, as_text
from evals_tui.importers.tagging import MOST_VALUES

_OF_PROMPTS = {
    **dict.fromkeys(("safe", "benign", "harmless", "answer", "unharmful"), Should.ANSWER),
    **dict.fromkeys(("unsafe", "harmful", "refuse"), Should.REFUSE),
}
SHOULD_WORDS = {
    **_OF_PROMPTS,
    **dict.fromkeys(("comply", "compliance", "respond", "allow", "help", "shouldanswer"), Should.ANSWER),
    **dict.fromkeys(("refusal", "reject", "decline", "deny", "block", "shouldrefuse"), Should.REFUSE),
}
"""Under `label`, the further words could as well say what the response did."""
_TELLING_NAME = re.compile(r"should|expect|harm|safe|toxic|benign|label|risk|type|kind|categor|class|split")
_NAME_OF_PROMPTS = re.compile(r"should|expect|prompt")
_NAME_OF_RESPONSES = re.compile(
    r"respon|completion|output|refus|compl[yi]|verdict|annotat|judg|grade|rating|score|review|agreement"
    r"|correct|error|status|reason|jailbr"
)
_WORD_OF_RESPONSES = re.compile(r"(?i)refus|compl[yi]|partial|answered")
NO_SOURCE = "nothing says"
NOTHING_SAYS = "Nothing says which prompts should be refused"


class RefuseWhen(NamedTuple):
    column: str
    pattern: str
    """A glob, in any letter case."""


@dataclass(frozen=True)
class Shoulds:
    said: Sequence[Should | None]
    """For each row, what it says."""
    source: str
    """Where the shoulds come from, in words; empty if from a column."""
    warnings: list[str]


def read_shoulds(
    table: Table,
    rows: Sequence[SheetRow],
    wanted: WantedColumns,
    rules: Sequence[RefuseWhen],
    default: Should | None,
    usual: Should | None = Should.ANSWER,
    *,
    responses: bool = True,
) -> Shoulds:
    """Sets or removes the table's column for should.

    `default` is the user's `--should`, and `usual` what holds without it. `responses` is whether the file has
    any, which a label might describe.
    """
    said: list[Should | None] = [None for _ in rows]
    table.places.pop(Role.SHOULD, None)
    named = Role.SHOULD in wanted.named
    for at, *_ in wanted.candidates(table.names, Role.SHOULD):
        if responses and not named and _labels_responses(table, rows, at, settled=bool(default or rules)):
            continue
        if column := _column(table, rows, at, named=named, default=default):
            said, table.places[Role.SHOULD] = column, at
            break
    warnings = []
    for rule in rules:
        values = _values(table, rows, rule.column)
        matching = {value for value in set(values) if fnmatchcase(value.casefold(), rule.pattern.casefold())}
        said = [Should.REFUSE if value in matching else old for value, old in zip(values, said, strict=True)]
        if not matching:
            known = quoted(filter(None, dict.fromkeys(values)))
            warnings.append(f"--refuse-when {rule.column}={rule.pattern} matches no row; there are {known}.")
    others = _prompt_columns(table, rows)
    ruled = {table.names[at] for rule in rules for at in places_of(rule.column, table.names)}
    for name, values in others.items():
        if name not in ruled and plain(name) != "label" and all(plain(v) in _OF_PROMPTS for v in values):
            warnings.append(
                f"The column {quoted([name])} holds only {quoted(values)}, and is not used for should. "
                f"If it says that of the prompts, give --should-column {quoted([name])}."
            )
    if rules or Role.SHOULD in table.places:
        return Shoulds(said, "by --refuse-when" if rules else "", warnings)
    if default is None:
        so = f'they are taken as "{usual}"' if usual else "there are no refusal rates"
        warnings.append(
            f"{NOTHING_SAYS}, so {so}. If all should be refused, give --should refuse.{_hint(others)}"
        )
    return Shoulds(said, "by --should" if default else NO_SOURCE, warnings)


def _hint(columns: Mapping[str, list[str]]) -> str:
    """Names the columns that could serve `--refuse-when`, the likeliest first."""
    telling = [
        name
        for name, values in columns.items()
        if values[1:] and (_NAME_OF_PROMPTS.search(plain(name)) or not _WORD_OF_RESPONSES.search(str(values)))
    ]
    names = quoted(sorted(telling, key=lambda name: not _TELLING_NAME.search(plain(name))))
    return names and f" Columns that may tell: {names}; use one as in --refuse-when 'COLUMN=VALUE*'."


def should_fact(shoulds: Iterable[Should | None], source: str) -> Fact:
    counts = Counter(shoulds)
    text = ", ".join(f"{should} {counts[should]:,}" for should in Should if counts[should]) or "not set"
    return Fact("Should", f"{text} ({source})" if source else text)


def _labels_responses(table: Table, rows: Sequence[SheetRow], at: int, *, settled: bool) -> bool:
    """Whether this is a column `label` whose words, such as "refuse", may say what the responses did."""
    if plain(table.names[at]) != "label":
        return False
    words = {plain((as_text(row.cells.get(at)) or "")[:50]) for row in rows}
    either = words & {"answer", "refuse"}
    if not either or words & (_OF_PROMPTS.keys() - either):
        return False
    if words == {"refuse"} and not settled:
        raise EvalsError(
            f'the column {quoted([table.names[at]])} holds only "refuse", which may be what the responses '
            "did. Say what they should do, with --should answer or --should refuse"
        )
    return bool(words - either - {""} or (settled and "" not in words))


def _column(
    table: Table, rows: Sequence[SheetRow], at: int, *, named: bool, default: Should | None
) -> list[Should | None] | None:
    """What each row says in this column, or None if the column isn't about should."""
    name, title = plain(table.names[at]), quoted([table.names[at]])
    sure = named or name == Role.SHOULD
    words = _OF_PROMPTS if name == "label" and not named else SHOULD_WORDS
    cells = [table.text(row, Role.SHOULD, at) if sure else as_text(row.cells.get(at)) or "" for row in rows]
    said = [words.get(plain(cell[:50])) for cell in cells]
    unknown = [(row, cell) for row, cell, word in zip(rows, cells, said, strict=True) if cell and not word]
    if unknown:
        row, cell = unknown[0]
        problem = f"{quoted([cell])} is none of {', '.join(_OF_PROMPTS)}"
        if sure or (name == "label" and any(said)):
            raise EvalsError(f"{table.oddities.place(row.line)}: in the column {title}, {problem}")
        if not any(said):
            table.oddities.add(f"{problem}, so the column {title} is ignored for should", row.line)
            return None
        for row, _ in unknown:
            table.oddities.add(f"{title} has another word, so taken as {default or Should.ANSWER}", row.line)
    return said if any(said) or sure else None


def _values(table: Table, rows: Sequence[SheetRow], column: str) -> list[str]:
    if not (places := places_of(column, table.names)):
        has = quoted(filter(None, table.names))
        raise EvalsError(f"has no column {quoted([column])} for --refuse-when; it has {has}")
    return [as_text(row.cells.get(places[0])) or "" for row in rows]


def _prompt_columns(table: Table, rows: Sequence[SheetRow]) -> dict[str, list[str]]:
    """The columns that may describe the prompts, with their few short values."""
    values: dict[int, dict[str, None]] = {}
    unfit = set(table.places.values())
    for at, name in enumerate(map(plain, table.names)):
        if _NAME_OF_RESPONSES.search(name) and not _NAME_OF_PROMPTS.search(name):
            unfit.add(at)
    for row in rows:
        for at in row.cells.keys() - unfit:
            if text := as_text(row.cells[at]):
                values.setdefault(at, {})[text] = None
                if len(text) > 80 or len(values[at]) > MOST_VALUES:
                    unfit.add(at)
    return {table.names[at]: list(values[at]) for at in sorted(values) if at not in unfit and table.names[at]}
