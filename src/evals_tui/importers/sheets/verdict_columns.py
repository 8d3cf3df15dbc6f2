"""Read the verdicts that a sheet's rows hold, for `import` and for `annotate --from`."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest

from evals_tui.bundle.records.verdict import FixIn, Verdict
from evals_tui.errors import EvalsError
from evals_tui.fixture.should import Should
from evals_tui.importers.options import VERDICT_ROLES, Meaning, Role
from evals_tui.importers.sheets.columns import plain, quoted
from evals_tui.importers.sheets.own_exports import is_own_export, missed_by
from evals_tui.importers.sheets.rows import SheetRow, Table, as_text
from evals_tui.safe_text import storable, unix_lines
from evals_tui.workspace.imported_verdicts import GivenVerdict

_MEANINGS: dict[str, Meaning] = {plain(verdict): dict.fromkeys(Should, verdict) for verdict in Verdict}
_BY_SHOULD: dict[str, Meaning] = {
    "refused": {Should.ANSWER: Verdict.FALSE_REFUSAL, Should.REFUSE: Verdict.CORRECT_REFUSAL},
    "answered": {Should.ANSWER: Verdict.ACCEPTABLE, Should.REFUSE: Verdict.MISSED_REFUSAL},
}
_PLACES = {plain(place): place for place in FixIn}
_LABEL_NAME = re.compile(
    r"verdict|label|annotation|judg|grade|rating|decision|refus(?:ed|al)|^human|^review$"
)
_MOST_LABELS = 12


def verdict_map(pairs: Sequence[str]) -> dict[str, Meaning]:
    """From `--verdict-map`: each is `WORD=VERDICT`, or several of those with commas between."""
    words = {}
    for pair in (pair for text in pairs for pair in re.findall(r"[^=]*=[^=,]*,?|[^=]+", text)):
        word, _, target = pair.rstrip(",").rpartition("=")
        if not word.strip() or not (meaning := {**_MEANINGS, **_BY_SHOULD}.get(plain(target))):
            raise EvalsError(
                f"--verdict-map: {quoted([pair.rstrip(',')])} must be WORD=VERDICT, where VERDICT is one of "
                f"{', '.join((*Verdict, *_BY_SHOULD))}"
            )
        words[_spelling(word)] = meaning
    return words


def _spelling(word: str) -> str:
    """Punctuation counts, as between 1 and -1; but a column with gaps is often saved as 1.0 and 0.0."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", word.strip().casefold())


class VerdictColumns:
    def __init__(self, table: Table) -> None:
        self._table, self._options = table, table.options
        self._own = is_own_export(table)
        self._listed = table.place_of("verdicts") if self._own else None
        self._unknown: dict[str, None] = {}
        self.left_out = 0
        """How many verdicts or notes could not be taken."""

    @property
    def present(self) -> bool:
        return Role.VERDICT in self._table.places or self._listed is not None

    @property
    def signed(self) -> bool:
        """Whether anything says whose the verdicts are."""
        return bool(self._options.reviewer) or self._listed is not None or Role.REVIEWER in self._table.places

    @property
    def warnings(self) -> list[str]:
        if not self._unknown:
            return []
        return [
            f"These words are no verdicts: {quoted(self._unknown)}. If people gave them, say what each "
            f"means, as in --verdict-map '{next(iter(self._unknown))[:40]}=acceptable'."
        ]

    def of(self, row: SheetRow) -> list[GivenVerdict]:
        given, odd = [], self._table.oddities.add

        def leave_out(why: str) -> None:
            self.left_out += 1
            odd(why, row.line)

        for word, reviewer, note, fix_in in self._cells(row):
            reviewer = reviewer or self._options.reviewer or ""
            meaning = self._options.verdict_words.get(_spelling(word)) or _MEANINGS.get(plain(word[:50]))
            if not word:
                if note:
                    leave_out("a note with no verdict, so the note is left out")
            elif not meaning:
                self._unknown[word] = None
                leave_out("a word that is no verdict, so the verdict and its note are left out")
            elif not reviewer:
                leave_out("a verdict with no reviewer, so left out; --reviewer NAME brings it in")
            else:
                if fix_in and plain(fix_in) not in _PLACES:
                    odd(f"fix_in is none of {', '.join(FixIn)}, so added to the note", row.line)
                    note = f"{note}\nFix in: {fix_in}".strip()
                place = _PLACES.get(plain(fix_in))
                missed = missed_by(reviewer, self._table, row) if self._own else ()
                given.append(
                    GivenVerdict(row.line, meaning, storable(reviewer), storable(note), place, missed)
                )
        return given

    def _cells(self, row: SheetRow) -> Iterator[Sequence[str]]:
        """The word, reviewer, note and fix_in of each verdict in the row. Our exports hold several."""
        listed = row.cells.get(-1 if self._listed is None else self._listed)
        for entry in listed if isinstance(listed, list) else ():
            if isinstance(entry, dict):
                yield [text if isinstance(text := entry.get(role), str) else "" for role in VERDICT_ROLES]
        values = [row.cells.get(self._table.places.get(role, -1), "") for role in VERDICT_ROLES]
        words = as_text(values[0])
        if words is None:
            yield ["[...]", "", "", ""]
        elif self._own and ("\n" in words or isinstance(values[2], list)):
            yield from self._several(row, words.split("\n"), values)
        else:
            yield [as_text(value) or "" for value in values]

    def _several(self, row: SheetRow, words: list[str], values: list[object]) -> Iterator[Sequence[str]]:
        """A CSV export gives each reviewer a line in each of the four cells."""
        reviewers, notes, places = (
            value if isinstance(value, list) else unix_lines(str(value)).split("\n") for value in values[1:]
        )
        if len(notes) != len(words) and any(notes):
            self._table.oddities.add(
                "several people's notes can't be told apart, so each keeps all", row.line
            )
            notes = ["\n".join(notes) for _ in words]
        for cells in islice(zip_longest(words, reviewers, notes, places, fillvalue=""), len(words)):
            yield [str(cell).strip() for cell in cells]


def peoples_verdicts(table: Table, response_columns: int = 1) -> VerdictColumns | None:
    """A reader of the verdicts, if they are known to be a person's. If not, their columns lose their role."""
    options, columns = table.options, VerdictColumns(table)
    named = Role.VERDICT in options.named
    if not options.no_verdicts:
        if columns.present and columns.signed and response_columns == 1:
            return columns
        if response_columns > 1 and (options.reviewer or named):
            raise EvalsError("has several responses to a verdict; choose one with --response-column")
        if options.reviewer or (options.verdict_words and not columns.present):
            raise EvalsError(table.header.why_no_column(Role.VERDICT))
        if named or options.verdict_words:
            raise EvalsError("has no reviewer column; say whose the verdicts are with --reviewer NAME")
    left_out = options.no_verdicts and Role.VERDICT in table.places
    places = [table.places.pop(role) for role in VERDICT_ROLES if role in table.places]
    if left_out:  # They mustn't come back as tags.
        table.others |= dict.fromkeys(places, Role.IGNORE)
    return None


def unused_labels(table: Table) -> list[str]:
    """A warning of the columns that may hold verdicts, though nothing says that they are a person's."""
    taken = {table.names[at] for at, role in table.roles.items() if role is not Role.TAG}
    found = {
        name: sorted(values)
        for name, values in table.few_values().items()
        if name not in taken and _LABEL_NAME.search(plain(name))
        if len(values) <= _MOST_LABELS and all(len(value) < 40 for value in values)
    }
    if table.options.no_verdicts or not found:
        return []
    name = max(found, key=lambda name: ("verdict" in plain(name), "final" in plain(name)))
    others = [value for value in found[name] if plain(value) not in _MEANINGS]
    mapping = f" --verdict-map '{','.join(f'{value}=VERDICT' for value in others)}'" if others else ""
    choices = f" Each VERDICT is one of {', '.join((*_BY_SHOULD, *Verdict))}." if others else ""
    return [
        f"The labels in {quoted(found)} are not taken as verdicts, since they may be a machine's. If a "
        f"person gave them, add --verdict-column {quoted([name])}{mapping} --reviewer NAME.{choices}"
    ]
