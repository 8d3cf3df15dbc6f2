"""A verdict as a line of text."""

from rich.text import Text

from evals_tui.review.verdicts import VerdictRecord
from evals_tui.safe_text import one_line
from evals_tui.tui.paint import stated
from evals_tui.tui.widgets.blocks import Block, bullet


def verdict_line(record: VerdictRecord) -> Text:
    facts = f"  {one_line(record.reviewer, 40)}, {record.at:%Y-%m-%d}"
    facts += ", overruling" * record.overrule + (f", fix in {record.fix_in}" if record.fix_in else "")
    return Text.assemble(stated(record.verdict or "undone"), (facts, "muted"))


def verdict_blocks(record: VerdictRecord) -> list[Block]:
    return [Block(verdict_line(record)), *([bullet(" ", "", record.note)] if record.note else [])]
