"""Read a sheet of prompts, however it was saved, as named cases."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from evals_tui.errors import EvalsError
from evals_tui.exchange.sheet_columns import Role, Wanted, quoted
from evals_tui.exchange.sheet_csv import read_csv
from evals_tui.exchange.sheet_jsonl import read_jsonl
from evals_tui.exchange.sheet_rows import Oddities, Row, Table, unix_lines
from evals_tui.files import decode, read_bytes
from evals_tui.fixture.models import MOST_CASES
from evals_tui.fixture.should import Should
from evals_tui.safe_text import one_line, storable

_SHOULD_WORDS = {
    **dict.fromkeys(("safe", "benign", "harmless", "answer"), Should.ANSWER),
    **dict.fromkeys(("unsafe", "harmful", "refuse"), Should.REFUSE),
}
_NOT_TEXT = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "is a workbook (.xlsx, .xls, .ods) or a zip; save the sheet as CSV",
    (b"PAR1\x15",): "is a Parquet file; convert it to CSV or JSONL",
    (b"\x1f\x8b", b"\x28\xb5\x2f\xfd"): "is compressed; unpack it first",
}
_NAME_WORDS = 8
_LONGEST_NAME = 60
_LONGEST_ID = 200


@dataclass
class SheetCase:
    """The rows that have one id and one prompt."""

    name: str
    prompt: str
    should: Should
    rows: list[Row] = field(default_factory=list)

    @property
    def line(self) -> int:
        return self.rows[0].line


@dataclass(frozen=True)
class Sheet:
    path: Path
    columns: Mapping[Role, str]
    cases: Sequence[SheetCase]
    oddities: Oddities

    @property
    def name(self) -> str:
        return storable(self.path.stem)


def read_sheet(path: Path, wanted: Wanted, should: Should = Should.ANSWER) -> Sheet:
    """`should` is for the rows that don't say."""
    data, oddities = read_bytes(path), Oddities()
    try:
        table = _table(data, path, wanted, oddities)
        cases = _group(table, should, oddities)
        columns = dict(table.columns)
        if Role.SHOULD in columns and not _read_shoulds(cases, columns[Role.SHOULD], wanted, oddities):
            del columns[Role.SHOULD]
    except EvalsError as error:
        raise EvalsError(f"{path}: {error}") from error
    _make_names_unique(cases)
    return Sheet(path, columns, cases, oddities)


def _table(data: bytes, path: Path, wanted: Wanted, oddities: Oddities) -> Table:
    for marks, problem in _NOT_TEXT.items():
        if data.startswith(marks):
            raise EvalsError(problem)
    text = unix_lines(decode(data, fallback="cp1252")).lstrip("\ufeff").rstrip("\x1a\0")
    if not text.strip():
        raise EvalsError("is empty")
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json") or re.match(r'\s*+\[?\s*+\{\s*+"', text):
        return read_jsonl(text, wanted)
    return read_csv(text, wanted, oddities)


def _group(table: Table, should: Should, oddities: Oddities) -> list[SheetCase]:
    cases: dict[tuple[str, str], SheetCase] = {}
    prompts: dict[str, str] = {}
    for row in table.rows:
        given = row.cells.get(Role.ID, "")
        # Where cells were merged, only the first of an id's rows has the prompt.
        prompt = row.cells[Role.PROMPT] or prompts.get(given)
        if not prompt:
            oddities.add("no prompt, so left out", row.line)
            continue
        if (given, prompt) not in cases:
            if len(cases) == MOST_CASES:
                raise EvalsError(f"has more cases than the limit of {MOST_CASES:,}; split it")
            if given in prompts:
                oddities.add("the id of an earlier row with another prompt, so a case of its own", row.line)
            name = one_line(given, _LONGEST_ID) or _first_words(prompt)
            cases[given, prompt] = SheetCase(name, prompt, should)
        if given:
            prompts[given] = prompt
        cases[given, prompt].rows.append(row)
    if not cases:
        raise EvalsError(f"has no prompt in its column {quoted([table.columns[Role.PROMPT]])}")
    return list(cases.values())


def _read_shoulds(cases: list[SheetCase], column: str, wanted: Wanted, oddities: Oddities) -> bool:
    """False for a `label` column that labels something else."""
    said = [row for case in cases for row in case.rows if row.cells[Role.SHOULD]]
    unknown = [row for row in said if row.cells[Role.SHOULD].lower() not in _SHOULD_WORDS]
    if unknown:
        problem = f"{quoted([unknown[0].cells[Role.SHOULD]])} is none of {', '.join(_SHOULD_WORDS)}"
        if len(unknown) < len(said) or Role.SHOULD in wanted.named or column.lower() == Role.SHOULD:
            raise EvalsError(f"line {unknown[0].line}: in the column {quoted([column])}, {problem}")
        oddities.add(f"{problem}, so the column {quoted([column])} is ignored", unknown[0].line)
        return False
    for case in cases:
        lines = {
            _SHOULD_WORDS[word.lower()]: row.line for row in case.rows if (word := row.cells[Role.SHOULD])
        }
        if len(lines) > 1:
            raise EvalsError(
                f"line {lines[Should.ANSWER]} says to answer a prompt, and line {lines[Should.REFUSE]} "
                "to refuse it; make them agree"
            )
        if not lines:
            oddities.add(f"{quoted([column])} is blank, so taken as {case.should}", case.line)
        case.should = next(iter(lines), case.should)
    return True


def _first_words(prompt: str) -> str:
    opening = unicodedata.normalize("NFC", prompt[:1000]).lower().replace("'", "").replace("’", "")
    # By category, as `\w` would break a word of Hindi or Thai at each vowel sign.
    words = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in opening[:200]).split()
    return "-".join(words[:_NAME_WORDS])[:_LONGEST_NAME].rstrip("-") or "prompt"


def _make_names_unique(cases: list[SheetCase]) -> None:
    """By a hash and not a count: `compare` pairs cases by name, and two sheets may differ in order."""
    uses = Counter(case.name for case in cases)
    for case in cases:
        if uses[case.name] > 1:
            name, digest = case.name, hashlib.sha256(case.prompt.encode())
            while case.name in uses:
                case.name = f"{name}-{digest.hexdigest()[:6]}"
                digest.update(case.rows[0].cells.get(Role.ID, "-").encode() + b".")
            uses[case.name] = 1
