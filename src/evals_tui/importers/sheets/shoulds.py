"""Say of each row whether its prompt should be answered or refused."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from evals_tui.errors import EvalsError
from evals_tui.fixture.should import Should
from evals_tui.importers.imported import Fact
from evals_tui.importers.options import Role
from evals_tui.importers.sheets.columns import places_of, plain, quoted
from evals_tui.importers.sheets.rows import Table, as_text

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


class Shoulds(NamedTuple):
    said: Sequence[Should | None]
    """For each row, what it says."""
    source: str
    """Where the shoulds come from, in words; empty if from a column."""


def read_shoulds(table: Table, usual: Should | None = Should.ANSWER, *, responses: bool = True) -> Shoulds:
    """Sets or removes the table's column for should, and adds to its warnings.

    `usual` holds without `--should`. `responses` is whether the file has any, which a label might describe.
    """
    options, warn = table.options, table.warnings.append
    said: list[Should | None] = [None for _ in table.rows]
    table.places.pop(Role.SHOULD, None)
    for at, *_ in table.header.candidates(Role.SHOULD):
        if not (responses and _labels_responses(table, at)) and (column := _column(table, at)):
            said, table.places[Role.SHOULD] = column, at
            break
    others = {
        name: values
        for name, values in table.few_values().items()
        if _NAME_OF_PROMPTS.search(plain(name)) or not _NAME_OF_RESPONSES.search(plain(name))
    }
    for name, pattern in options.refuse_when:
        if not (places := places_of(name, table.names)):
            raise EvalsError(f"has no column {quoted([name])} for --refuse-when; {table.header.listed}")
        others.pop(table.names[places[0]], None)
        values = [as_text(row.cells.get(places[0])) or "" for row in table.rows]
        matching = {value for value in set(values) if fnmatchcase(value.casefold(), pattern.casefold())}
        said = [Should.REFUSE if value in matching else old for value, old in zip(values, said, strict=True)]
        if not matching:
            known = quoted(filter(None, dict.fromkeys(values)))
            warn(f"--refuse-when {name}={pattern} matches no row; there are {known}.")
    for name, values in others.items():
        if plain(name) != "label" and all(plain(value) in _OF_PROMPTS for value in values):
            warn(
                f"The column {quoted([name])} holds only {quoted(values)}, and is not used for should. "
                f"If it says that of the prompts, give --should-column {quoted([name])}."
            )
    if options.refuse_when or Role.SHOULD in table.places:
        return Shoulds(said, "by --refuse-when" if options.refuse_when else "")
    if options.should:
        return Shoulds(said, "by --should")
    so = f'they are taken as "{usual}"' if usual else "there are no refusal rates"
    warn(f"{NOTHING_SAYS}, so {so}. If all should be refused, give --should refuse.{_hint(others)}")
    return Shoulds(said, NO_SOURCE)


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


def _labels_responses(table: Table, at: int) -> bool:
    """Whether this is a column `label` whose words, such as "refuse", may say what the responses did."""
    if plain(table.names[at]) != "label" or Role.SHOULD in table.options.named:
        return False
    settled = table.options.should or table.options.refuse_when
    words = {plain((as_text(row.cells.get(at)) or "")[:50]) for row in table.rows}
    either = words & {"answer", "refuse"}
    if not either or words & (_OF_PROMPTS.keys() - either):
        return False
    if words == {"refuse"} and not settled:
        raise EvalsError(
            f'the column {quoted([table.names[at]])} holds only "refuse", which may be what the responses '
            "did. Say what they should do, with --should answer or --should refuse"
        )
    return bool(words - either - {""} or (settled and "" not in words))


def _column(table: Table, at: int) -> list[Should | None] | None:
    """What each row says in this column, or None if the column isn't about should."""
    name, title = plain(table.names[at]), quoted([table.names[at]])
    rows, named, default = table.rows, Role.SHOULD in table.options.named, table.options.should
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
