"""A verdict as a line of text."""

from collections.abc import Iterable, Iterator

from rich.text import Text

from evals_tui.bundle.records.verdict import VerdictRecord
from evals_tui.safe_text import one_line
from evals_tui.tui.styles import stated
from evals_tui.tui.widgets.blocks import Block, bullet
from evals_tui.workspace.annotating import NewVerdict


def verdict_line(said: VerdictRecord | NewVerdict, by: str) -> Text:
    facts = (
        f"  {by}"
        + (", overruling" if said.overrule else "")
        + (f", fix in {said.fix_in}" if said.fix_in else "")
        + (f", missed {one_line('; '.join(map(str, said.missed)), 400)}" if said.missed else "")
    )
    return Text.assemble(stated(said.verdict or "undone"), (facts, "muted"))


def record_line(record: VerdictRecord) -> Text:
    how = ", imported" if record.imported else ""
    return verdict_line(record, f"{one_line(record.reviewer, 40)}, {record.at:%Y-%m-%d}{how}")


def verdict_blocks(records: Iterable[VerdictRecord]) -> Iterator[Block]:
    for record in records:
        yield Block(record_line(record))
        if record.note:
            yield bullet(" ", "", record.note)
