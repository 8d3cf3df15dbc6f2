"""Choose which of a file's other columns, or of a log's metadata, are kept as tags."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from evals_tui.importers.imported import Fact, ImportedCase
from evals_tui.importers.sheets.columns import quoted

MOST_VALUES = 50
_LONGEST_VALUE = 80

_TOO_MANY = f"over {MOST_VALUES} values"
_TOO_LONG = "long or nested values"
_VARIES = "varying within a case"


class CaseRows(NamedTuple):
    case: ImportedCase
    rows: Iterable[Mapping[str, str | None]]
    """What each of its rows says beside the prompt and the response. None is a value that is no text."""


def give_tags(cases: Sequence[CaseRows]) -> list[Fact]:
    """A tag has few and short values, one for each case. Returns which were kept, and which not."""
    values: dict[str, set[str]] = {}
    unfit: dict[str, str] = {}
    for case, rows in cases:
        own: dict[str, str] = {}
        for name, value in (pair for row in rows for pair in row.items() if pair[0] not in unfit):
            if value is None or len(value) > _LONGEST_VALUE or "\n" in value:
                unfit[name] = _TOO_LONG
            elif own.setdefault(name, value) != value:
                unfit[name] = _VARIES
            else:
                values.setdefault(name, set()).add(value)
                if len(values[name]) > MOST_VALUES:
                    unfit[name] = _TOO_MANY
        case.tags = own
    for case, _ in cases:
        case.tags = {name: value for name, value in case.tags.items() if name not in unfit}
    kept = [name for name in values if name not in unfit]
    facts = [Fact("Tags", quoted(kept))] if kept else []
    for reason in dict.fromkeys(unfit.values()):
        facts.append(Fact("Left out", f"{quoted(n for n in unfit if unfit[n] == reason)} ({reason})"))
    return facts
