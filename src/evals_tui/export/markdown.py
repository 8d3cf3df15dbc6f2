"""An outline as Markdown, for a pull request or a ticket. Outside text stays text."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from evals_tui.export.outline import Block, Item, Line, Outline, Rates, Span, Table, Verbatim
from evals_tui.export.plain_text import lines_of, title_of
from evals_tui.safe_text import visible

_MOST_ITEMS = 50
_MOST_NAMED = 10
# A word, or one character that could be markup.
_PIECE = re.compile(r"([\w@#:/.?=%+-]+)|[\\`*\[\]<>&|~$]")
# No escape stops a forge from linking these or notifying someone; a code span does.
_LINKED = re.compile(r"://|www\.|@\w|#\d|:[a-z_+-]{1,40}:", re.IGNORECASE)
_WORD_MARKUP = re.compile(r"#|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(\d{1,9}(?=[.)](?!\d))|(?=[-+=]))")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "`": "&#96;"}


def markdown(outline: Outline) -> str:
    blocks = [
        f"# {inline(': '.join(filter(None, (outline.title, outline.headline.text))))}",
        outline.disclaimer and f"> **{inline(outline.disclaimer)}**",
        *(_words(line.spans) for line in outline.lead),
        *_blocks(outline.reasons),
        f"Cases: {_words(outline.tally_line.spans)}. {inline(outline.caveat)}".strip(),
    ]
    if outline.warnings:
        blocks += ["## Warnings", *_blocks([Line(warning) for warning in outline.warnings])]
    for section in outline.sections:
        blocks += [f"## {inline(title_of(section))}", *_blocks(section.cut_to(_MOST_ITEMS))]
    blocks += [_words(outline.about.spans), _words(outline.footer.spans)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _blocks(blocks: Sequence[Block]) -> Iterator[str]:
    """Neighbouring lines and items make one list."""
    for listed, same in groupby(blocks, lambda block: isinstance(block, Line | Item)):
        yield ("\n" if listed else "\n\n").join(map(_block, same))


def _block(block: Block) -> str:
    match block:
        case Line():
            return f"- {f'**{inline(block.label)}**: ' if block.label else ''}{_words(block.spans)}"
        case Item():
            state = f"{inline(block.state)}: " if block.state else ""
            aside = f" ({inline(block.aside)})" if block.aside else ""
            head = f"- {state}{_words([Span(block.name.text, 'strong')])}{aside}"
            return "\n".join([head, *_blocks(lines_of(block, _MOST_NAMED))]).replace("\n", "\n  ")
        case Verbatim():
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
            return f"{fence}{block.language}\n{visible(block.text).rstrip()}\n{fence}"
        case Table():
            cells = [[_words([cell]) for cell in row] for row in block.rows]
            rows = (list(map(inline, block.header)), ["---"] * len(block.header), *cells)
            return "\n".join(f"| {' | '.join(row)} |" for row in rows)
        case Rates():
            return "\n\n".join(map(_block, block.tables()))


def _words(spans: Sequence[Span]) -> str:
    """Of the styles, only bold shows. Plain spans are escaped together, so no markup can form across them."""
    pieces = []
    for strong, same in groupby(spans, lambda span: span.style == "strong"):
        text = "".join(span.text for span in same)
        escaped = f"**{inline(text)}**" if strong and text.strip() else inline(text)
        pieces.append(f"{' ' * text[:1].isspace()}{escaped}{' ' * text[-1:].isspace()}")
    return "".join(pieces).strip()


def inline(text: str) -> str:
    """On one line, and safe anywhere: in a heading, a list, a quote or a table's cell."""
    return _BLOCK_START.sub(r"\1\\", _PIECE.sub(_piece, " ".join(visible(text).split())))


def _piece(match: re.Match[str]) -> str:
    if not (word := match.group(1)):
        return _ENTITIES.get(match.group(), "\\" + match.group())
    return f"`{word}`" if _LINKED.search(word) else _WORD_MARKUP.sub(r"\\\g<0>", word)
