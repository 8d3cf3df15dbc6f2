"""An outline's sections as rows of text, which the terminal and the app each colour in their own way."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evals_tui.export.outline import Block, Item, Line, Rates, Section, Span, Style, Table, Verbatim, said
from evals_tui.safe_text import one_line
from evals_tui.wording import listing

_MOST_NAMED = 3
_WIDEST_LABEL = 22
_LONGEST_LINE = 200
_DIFF_STYLES: dict[str, Style] = {"+": "good", "-": "bad", "@": "dim"}


class TextRow(NamedTuple):
    margin: str
    """Its indent and its label, which are safe to show. Text that wraps stays clear of them."""
    spans: Sequence[Span]


def title_of(section: Section) -> str:
    """`Remediation (3 open, 1 resolved)`."""
    counts = ", ".join(f"{number:,} {state}" for state, number in section.counts.items())
    return f"{section.title} ({counts})" if counts else section.title


def lines_of(item: Item, most_named: int = _MOST_NAMED) -> list[Line | Verbatim]:
    """What stands under an item's name, where there is only text to show it with."""
    about = [Line(Span(item.about, "excerpt"))] if item.about else []
    cases = [Line(Span(listing(item.cases, most_named), "dim"))] if item.cases else []
    return [*about, *cases, *item.details, *map(Line, dict.fromkeys(map(said, item.verdicts)))]


def text_rows(blocks: Sequence[Block], most_lines: int | None = None, indent: str = "") -> Iterator[TextRow]:
    """With `most_lines`, each verbatim text is cut to that many lines, and its long lines are cut too."""
    labels = (len(block.label) + 2 for block in blocks if isinstance(block, Line) and block.label)
    label_width = max((width for width in labels if width <= _WIDEST_LABEL), default=0)
    for block in blocks:
        match block:
            case Line() if len(block.label) + 2 > _WIDEST_LABEL:
                yield TextRow(indent, [Span(f"{block.label}: ", "dim"), *block.spans])
            case Line():
                label = f"{one_line(block.label)}: ".ljust(label_width) if block.label else ""
                yield TextRow(indent + label, block.spans)
            case Item():
                state = Span(block.state, "state"), " " if block.state else ""
                aside = Span(block.aside and f"  {block.aside}", "dim")
                yield TextRow(indent, Line(*state, block.name, aside).spans)
                yield from text_rows(lines_of(block), most_lines, indent + "  ")
            case Verbatim():
                lines = block.text.removesuffix("\n").split("\n")
                styles = _DIFF_STYLES if block.language == "diff" else {}
                for line in lines[:most_lines]:
                    text = one_line(line, most_lines and _LONGEST_LINE)
                    yield TextRow(indent, [Span(text, styles.get(line[:1], ""))])
                if most_lines and (rest := lines[most_lines:]):
                    yield TextRow(indent, [Span(f"and {len(rest):,} more lines", "dim")])
            case Table():
                yield from _table(block, indent)
            case Rates():
                yield from text_rows([table._replace(header=()) for table in block.tables()], indent=indent)


def _table(table: Table, indent: str) -> Iterator[TextRow]:
    """The first column is the margin, the last runs on, and those between are set to the right."""
    from rich.cells import cell_len  # A run with no rates starts sooner without it.

    header = [[Span(name, "dim") for name in table.header]] if table.header else []
    rows = [[cell._replace(text=one_line(cell.text)) for cell in row] for row in (*header, *table.rows)]
    widths = [max(cell_len(cell.text) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        gaps = [" " * (width - cell_len(cell.text)) for cell, width in zip(row, widths, strict=True)]
        between = [Span(f"{gap}{cell.text}  ", cell.style) for cell, gap in zip(row, gaps, strict=True)][1:-1]
        yield TextRow(f"{indent}{row[0].text}{gaps[0]}  ", [*between, row[-1]])
