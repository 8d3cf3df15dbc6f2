"""Draw the outline of a run or of a comparison."""

from collections.abc import Iterable, Iterator

from rich.text import Text

from evals_tui.bundle.records.run import Run
from evals_tui.export.outline import Outline, Section, Span
from evals_tui.export.plain_text import text_rows, title_of
from evals_tui.safe_text import visible
from evals_tui.tui.styles import look, stated, styled
from evals_tui.tui.widgets.blocks import GAP, Block, bullet, heading
from evals_tui.wording import spaced

_MOST_ITEMS = 200
_STYLES = {"strong": "bold", "dim": "muted", "idle": "muted", "case": "", "excerpt": ""}
"""The other styles have the same name in the app."""


def run_name(run: Run) -> str:
    return run.label or f"{run.start.at.astimezone():%Y-%m-%d %H:%M:%S}"


def badge(readiness: str, *, in_doubt: bool = False) -> Text:
    return styled(f" {spaced(readiness)} ", f"badge.{'muted' if in_doubt else look(readiness)[1]}")


def outline_document(outline: Outline, *more: Section) -> Iterator[Block]:
    if headline := outline.headline.text:
        tone = _STYLES.get(outline.headline.style, outline.headline.style)
        yield Block(styled(f" {visible(spaced(headline))} ", f"badge.{tone}"))
    yield from (Block(_text(line.spans)) for line in outline.lead)
    yield from (bullet("•", "muted", _text(line.spans)) for line in outline.reasons)
    yield from (bullet("!", "warn", each) for each in (outline.disclaimer, *outline.warnings) if each)
    yield from (GAP, Block(_text(outline.tally_line.spans)))
    if outline.caveat:
        yield Block(outline.caveat, "muted")
    for section in (*outline.sections, *more):
        yield from (GAP, heading(title_of(section)))
        for margin, spans in text_rows(section.cut_to(_MOST_ITEMS)):
            yield Block(_text(spans), label=styled(margin, "muted"))


def _text(spans: Iterable[Span]) -> Text:
    return Text.assemble(
        *(
            stated(text) if style == "state" else (visible(text), _STYLES.get(style, style))
            for text, style in spans
        )
    )
