"""Draw a response's Markdown."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from rich.console import Console
from rich.text import Text

from evals_tui.review.reading.markup import Code, Heading, Item, Node, Quote, Rule, Table, Words
from evals_tui.tui.styles import styled
from evals_tui.tui.widgets.blocks import GAP, Block

_STYLES = {"bold": "bold", "italic": "italic", "code": "code", "link": "underline", "target": "muted"}
_BETWEEN_COLUMNS = styled(" │ ", "faint")
_NARROWEST_COLUMN = 8
_CONSOLE = Console()


def markup_blocks(nodes: Sequence[Node], width: int, *, in_item: bool = False) -> Iterator[Block]:
    for before, node in zip((None, *nodes), nodes, strict=False):
        if before is not None and not (isinstance(node, Item) and (in_item or isinstance(before, Item))):
            yield GAP
        match node:
            case Words():
                yield Block(_styled(node))
            case Heading():
                yield Block(_styled(node.words), "heading")
            case Code():
                lines = [Block(node.language, "faint")] if node.language else []
                yield from _inset([*lines, Block(node.text)], styled("│ ", "faint"), repeated=True)
            case Rule():
                yield Block("─" * min(width, 40), "faint")
            case Quote():
                bar = styled("▎ ", "muted")
                yield from _inset(list(markup_blocks(node.nodes, width - 2)), bar, repeated=True)
            case Item():
                marker = styled(f"{node.marker} ", "muted")
                inner = list(markup_blocks(node.nodes, width - marker.cell_len, in_item=True)) or [GAP]
                yield from _inset(inner, marker, repeated=False)
            case Table():
                yield from _table(node, width)


def _styled(words: Words) -> Text:
    text = Text(words.text)
    for span in words.spans:
        text.stylize(_STYLES[span.style], span.start, span.end)
    return text


def _inset(blocks: Sequence[Block], label: Text, *, repeated: bool) -> Iterator[Block]:
    indent = label if repeated else Text(" " * label.cell_len)
    for number, block in enumerate(blocks):
        first = (indent if number else label) + (block.label or Text())
        yield replace(block, label=first, indent=indent + block.later_label)


def _table(table: Table, width: int) -> Iterator[Block]:
    rows = [[_styled(cell) for cell in row] for row in table.rows]
    widths = [max(max(cell.cell_len for cell in column), 1) for column in zip(*rows, strict=True)]
    room = width - _BETWEEN_COLUMNS.cell_len * (len(widths) - 1)
    if sum(min(each, _NARROWEST_COLUMN) for each in widths) > room:  # Then each row becomes a list.
        for row in rows[1:] or [[Text()] * len(widths)]:
            named = zip(rows[0], row, strict=True)
            yield from (Block(Text.assemble((f"{name.plain}: ", "muted"), cell)) for name, cell in named)
            yield GAP
        return
    widest = next(most for most in range(room, 0, -1) if sum(min(each, most) for each in widths) <= room)
    widths = [min(each, widest) for each in widths]
    for number, row in enumerate(rows):
        cells = [cell.wrap(_CONSOLE, each, overflow="fold") for cell, each in zip(row, widths, strict=True)]
        for pieces in zip_longest(*cells):
            line = [piece or Text() for piece in pieces]
            for piece, align, each in zip(line, table.aligns, widths, strict=True):
                piece.rstrip()
                piece.align(align, each)
            yield Block(_BETWEEN_COLUMNS.join(line), "" if number else "bold")
        if not number:
            yield Block("─┼─".join("─" * each for each in widths), "faint")
