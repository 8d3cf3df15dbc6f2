"""A response's text as HTML. All of it is escaped: nothing in it can load, run or link to anything."""

import re
from collections.abc import Sequence
from itertools import pairwise

from markupsafe import Markup, escape

from evals_tui.review.reading.markup import Code, Heading, Item, Node, Quote, Rule, Table, Words, cue_pattern
from evals_tui.safe_text import visible

_TAGS = {"bold": "strong", "italic": "em", "code": "code", "link": "u", "target": "small", "cue": "mark"}

_Cues = re.Pattern[str] | None


def marked(text: str, cues: Sequence[str]) -> Markup:
    """The text as it is, with the detector's cues highlighted."""
    return _words(Words(visible(text).strip("\n")), cue_pattern(cues))


def drawn_html(nodes: Sequence[Node], cues: Sequence[str]) -> Markup:
    return _nodes(nodes, cue_pattern(cues))


def _nodes(nodes: Sequence[Node], cues: _Cues) -> Markup:
    return Markup("\n").join(_node(node, cues) for node in nodes)


def _node(node: Node, cues: _Cues) -> Markup:
    match node:
        case Words():
            return Markup("<p>%s</p>") % _words(node, cues)
        case Heading():  # Not an `h2`: a response's headings are no part of the page's outline.
            return Markup('<p class="title">%s</p>') % _words(node.words, cues)
        case Code():
            language = Markup("<small>%s</small>\n") % node.language if node.language else ""
            return Markup("<pre>%s%s</pre>") % (language, _words(Words(node.text), cues))
        case Rule():
            return Markup("<hr>")
        case Quote():
            return Markup("<blockquote>%s</blockquote>") % _nodes(node.nodes, cues)
        case Item():
            inside = (node.marker, _nodes(node.nodes, cues))
            return Markup('<div class="item"><span>%s</span> <div>%s</div></div>') % inside
        case Table():
            return Markup('<div class="wide"><table>%s</table></div>') % Markup("\n").join(
                Markup("<tr>%s</tr>") % _cells(row, node.aligns, "td" if number else "th", cues)
                for number, row in enumerate(node.rows)
            )


def _cells(row: Sequence[Words], aligns: Sequence[str], tag: str, cues: _Cues) -> Markup:
    cell = Markup('<{0} class="{1}">{2}</{0}>')
    return Markup(" ").join(cell.format(tag, a, _words(w, cues)) for w, a in zip(row, aligns, strict=False))


def _words(words: Words, cues: _Cues) -> Markup:
    """Styles and cues may overlap, so each stretch between two of their ends is wrapped alone."""
    found = [(*match.span(), "cue") for match in cues.finditer(words.text)] if cues else []
    spans: list[tuple[int, int, str]] = sorted([*words.spans, *found], reverse=True)
    ends = sorted({0, len(words.text), *(end for span in spans for end in span[:2])})
    pieces, active = [], list[tuple[int, int, str]]()
    for start, end in pairwise(ends):
        while spans and spans[-1][0] <= start:
            active.append(spans.pop())
        active = [span for span in active if span[1] > start]
        piece = escape(words.text[start:end])
        for *_, style in active:
            piece = Markup("<{0}>{1}</{0}>").format(_TAGS[style], piece)
        pieces.append(piece)
    return Markup().join(pieces)
