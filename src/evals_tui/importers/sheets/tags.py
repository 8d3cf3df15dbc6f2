"""Choose which of a sheet's other columns, or of a log's metadata, are kept as tags."""

from collections.abc import Sequence

from evals_tui.importers.imported import Fact, ImportedCase
from evals_tui.importers.options import Role
from evals_tui.importers.sheets.columns import last_part, quoted
from evals_tui.importers.sheets.own_exports import TAG_COLUMN
from evals_tui.importers.sheets.rows import LONGEST_VALUE, MOST_VALUES, SheetRow, Table, as_text

_OF_TAGS = ("/tags/", TAG_COLUMN)
_TOO_MANY = f"over {MOST_VALUES} values"
_TOO_LONG = "long or nested values"
_VARIES = "varying within a case"


def give_tags(table: Table, cases: Sequence[tuple[ImportedCase, Sequence[SheetRow]]]) -> list[Fact]:
    """A tag has few and short values, one for each case. Returns which were kept, and which not."""
    names = _tag_names(table)
    values: dict[int, set[str]] = {}
    unfit: dict[int, str] = {}
    tags: list[dict[int, str]] = [{} for _ in cases]
    for own, (_, rows) in zip(tags, cases, strict=True):
        for at, cell in (pair for row in rows for pair in row.cells.items()):
            if at not in names or at in unfit or (value := as_text(cell)) == "":
                continue
            if value is None or len(value) > LONGEST_VALUE or "\n" in value:
                unfit[at] = _TOO_LONG
            elif own.setdefault(at, value) != value:
                unfit[at] = _VARIES
            else:
                values.setdefault(at, set()).add(value)
                if len(values[at]) > MOST_VALUES:
                    unfit[at] = _TOO_MANY
    for own, (case, _) in zip(tags, cases, strict=True):
        case.tags = {names[at]: value for at, value in own.items() if at not in unfit}
    kept = [at for at in values if at not in unfit]
    table.others |= dict.fromkeys(kept, Role.TAG)
    facts = [Fact("Tags", quoted(dict.fromkeys(names[at] for at in kept)))] if kept else []
    for reason in dict.fromkeys(unfit.values()):
        facts.append(
            Fact("Left out", f"{quoted(names[at] for at in unfit if unfit[at] == reason)} ({reason})")
        )
    return facts


def _tag_names(table: Table) -> dict[int, str]:
    """For each column with no role. A nested key goes by its last part, unless another column does."""
    names, used, taken = {}, set(table.names), table.roles
    for at, name in enumerate(table.names):
        short = last_part(name).removeprefix(TAG_COLUMN)
        if at not in taken and name:
            names[at] = short if short and (short not in used or name.startswith(_OF_TAGS)) else name
            used.add(names[at])
    return names
