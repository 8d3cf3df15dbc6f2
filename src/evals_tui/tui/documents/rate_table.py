"""Refusal rates, each with what it rests on."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from evals_tui.rates.refusal_rates import Rate
from evals_tui.tui.widgets.blocks import Block, field, heading

_NAME = 17


def rate_table(title: str, rows: Sequence[tuple[str, Rate]]) -> Iterator[Block]:
    if rows:
        yield heading(title)
    for name, rate in rows:
        figure = Text.assemble(
            (rate.estimate.shown.rjust(6), "bold"), (f"  {rate.estimate.grounds}", "muted")
        )
        yield field(name, figure, width=_NAME)
