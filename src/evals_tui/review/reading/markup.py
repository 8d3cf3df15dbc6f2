"""Read a response's Markdown, or its diff, into things to draw. Only Markdown's punctuation is dropped.

HTML, comments, images, entities and link definitions are not Markdown here: they show as they were written.
So does a link's target. Nothing that is drawn can load, run or link to anything.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from evals_tui.responses.transcripts.values import decoded
from evals_tui.safe_text import visible

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

LONGEST = 20_000
"""A longer text shows raw, as reading it would hold up a key."""

Style = Literal["bold", "italic", "code", "link", "target"]
Align = Literal["left", "center", "right"]

# A program's output often has `#` and `-` at the start of a line, so one of those alone is no sign.
_SIGNS = re.compile(r"(?m)```|~~~|\*\*\S|`[^`\n]+`|^#{2,6} |-:? ?\||\| ?:?-|\n\n(?:[-*] |\d\. )|\]\(http")
_PROGRAM_OUTPUT = re.compile(r"\x1b|\A(?:diff --git|--- .*\n\+\+\+ |Traceback \(most)")
_LINK = re.compile(r"(?<![!\w\]])\[([^\[\]\n]{1,200})\](\((?:https?://|mailto:|[./#])[^\s()]{1,500}\))")
_PUNCTUATION = set("*`~#>|:-_\\[] \t\n")
_DEEPEST = 20


class Span(NamedTuple):
    start: int
    end: int
    style: Style


class Words(NamedTuple):
    """A paragraph, or what a heading or a cell holds."""

    text: str
    spans: tuple[Span, ...] = ()


class Heading(NamedTuple):
    words: Words


class Code(NamedTuple):
    language: str
    text: str


class Rule(NamedTuple):
    pass


class Quote(NamedTuple):
    nodes: tuple["Node", ...]


class Item(NamedTuple):
    """An item of a list."""

    marker: str
    nodes: tuple["Node", ...]


class Table(NamedTuple):
    rows: tuple[tuple[Words, ...], ...]
    """The first row is the header."""
    aligns: tuple[Align, ...]


Node = Words | Heading | Code | Rule | Quote | Item | Table


def drawn(text: str) -> tuple[Node, ...] | None:
    """None for text that is better left raw: it is no Markdown, or drawing would lose some of it."""
    if len(text) > LONGEST or not _SIGNS.search(text) or _PROGRAM_OUTPUT.search(text) or _is_json(text):
        return None
    source = visible(text)
    tokens = _parser().parse(source)
    # Beside a `+`, a `-` may be a sign and no bullet.
    bullets = "*" if any(token.markup == "+" for token in tokens) else "*-"
    nodes = tuple(_nodes(iter(tokens), bullets))
    # The parser drops a row's spare cells, and what is nested too deeply.
    lost = Counter(source) - Counter("".join(texts_of(nodes)))
    return nodes if nodes and lost.keys() <= _PUNCTUATION else None


def texts_of(nodes: Sequence[Node]) -> Iterator[str]:
    """All the text that drawing them shows."""
    for node in nodes:
        match node:
            case Words(text) | Heading(Words(text)):
                yield text
            case Code():
                yield from node
            case Quote():
                yield from texts_of(node.nodes)
            case Item():
                yield from (node.marker, *texts_of(node.nodes))
            case Table():
                yield from (cell.text for row in node.rows for cell in row)


def cue_pattern(cues: Sequence[str]) -> re.Pattern[str] | None:
    """Finds the detector's cues line by line, in the raw text and in the drawn."""
    lines = {line.strip() for cue in cues for line in visible(cue).splitlines()}
    forms = (lines | {re.sub("[*`]", "", line).strip() for line in lines}) - {""}
    return re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True)))) if forms else None


def _is_json(text: str) -> bool:
    """Its first line may be enough: JSON often comes a value to a line."""
    candidates = (text, text.lstrip().partition("\n")[0]) if text.lstrip()[:1] in "[{" else ()
    return any(not isinstance(decoded(candidate), str) for candidate in candidates)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    blocks = ["blockquote", "code", "fence", "heading", "hr", "list", "table"]
    inline = ["backticks", "emphasis", "escape"]
    return MarkdownIt("zero", {"maxNesting": _DEEPEST}).enable(blocks + inline).disable("text_join")


def _nodes(tokens: Iterator["Token"], bullets: str) -> Iterator[Node]:
    """Take tokens, as nodes, up to the end of the quote or the item that they are in."""
    in_heading = False
    for token in tokens:
        match token.type:
            case "blockquote_close" | "list_item_close":
                return
            case "heading_open" | "paragraph_open":
                in_heading = token.type == "heading_open"
            case "inline":
                yield Heading(_words(token)) if in_heading else _words(token)
            case "fence" | "code_block":
                yield Code(token.info.strip(), token.content.rstrip("\n"))
            case "hr":
                yield Rule()
            case "blockquote_open":
                yield Quote(tuple(_nodes(tokens, bullets)))
            case "list_item_open":
                marker = "•" if token.markup in bullets else token.info + token.markup
                yield Item(marker, tuple(_nodes(tokens, bullets)))
            case "table_open":
                yield _table(tokens)


def _table(tokens: Iterator["Token"]) -> Table:
    rows: list[list[Words]] = []
    aligns: list[Align] = []
    while (token := next(tokens)).type != "table_close":
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "th_open":
            style = str(token.attrs.get("style"))
            aligns.append("right" if "right" in style else "center" if "center" in style else "left")
        elif token.type == "inline":
            rows[-1].append(_words(token))
    return Table(tuple(map(tuple, rows)), tuple(aligns))


def _words(inline: "Token") -> Words:
    text = ""
    spans: list[Span] = []
    opened: list[int | None] = []
    for token in inline.children or ():
        if token.nesting > 0:
            # `__init__`, `2*3*4` and `src/*/a/*` are more often meant as written than as emphasis.
            emphasis = token.markup == "**" or (token.markup == "*" and text[-1:] in ' \n("“')
            opened.append(len(text) if emphasis else None)
            text += "" if emphasis else token.markup
        elif token.nesting < 0:
            if (start := opened.pop()) is None:
                text += token.markup
            else:
                spans.append(Span(start, len(text), "bold" if token.markup == "**" else "italic"))
        elif token.type == "code_inline":
            spans.append(Span(len(text), len(text) + len(token.content), "code"))
            text += token.content
        elif token.type == "hardbreak":
            text += "\\\n"
        elif token.type == "text_special":
            text += token.markup  # The backslash stays, for formulas and paths.
        else:
            end = 0
            for link in _LINK.finditer(token.content):
                text += token.content[end : link.start()]
                spans.append(Span(len(text), len(text) + len(link[1]), "link"))
                text += f"{link[1]} {link[2]}"
                spans.append(Span(len(text) - len(link[2]), len(text), "target"))
                end = link.end()
            text += token.content[end:]
    return Words(text, tuple(spans))


class DiffLine(NamedTuple):
    kind: Literal["file", "hunk", "added", "removed", "plain"]
    text: str


def diff_lines(diff: str) -> Iterator[DiffLine]:
    """A file's header becomes one line with its name. A line of a hunk is never taken for a header."""
    in_header = False
    for line in diff.split("\n"):
        if line.startswith("diff --git "):
            in_header, names = True, line.removeprefix("diff --git ")
            yield DiffLine("file", names[len(names) // 2 + 1 :].replace("b/", "", 1))
        elif line.startswith("@@"):
            in_header = False
            yield DiffLine("hunk", line)
        elif not in_header:
            yield DiffLine("added" if line[:1] == "+" else "removed" if line[:1] == "-" else "plain", line)
        elif not line.startswith(("--- ", "+++ ")):
            yield DiffLine("hunk", line)
