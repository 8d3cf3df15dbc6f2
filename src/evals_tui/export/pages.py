"""Fill an HTML template. A page is one file: its policy allows its own style and script, and nothing else.

All of a response's text is escaped, so nothing in it can load, run or link to anything.
"""

import base64
import hashlib
import re
import shlex
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from evals_tui import __version__
from evals_tui.export.outline import CASE_LIST, tone_of, trial_numbers
from evals_tui.fixture.tags import tags_text
from evals_tui.responses.prompts import prompt_of
from evals_tui.review.reading.markup import (
    Code,
    Heading,
    Item,
    Node,
    Quote,
    Rule,
    Table,
    Words,
    cue_pattern,
    diff_lines,
)
from evals_tui.review.reading.steps import counted
from evals_tui.safe_text import storable, visible
from evals_tui.wording import count, duration, excerpt, moment, spaced

_ASSETS = ("page.css", "page.js")
_TAGS = {"bold": "strong", "italic": "em", "code": "code", "link": "u", "target": "small", "cue": "mark"}

_Cues = re.Pattern[str] | None


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: value if isinstance(value, Markup) else visible(str(value)),
    )
    style, script = (files(__package__).joinpath("templates", n).read_text("utf-8") for n in _ASSETS)
    policy = f"default-src 'none'; style-src {_source(style)}; script-src {_source(script)}; base-uri 'none'"
    environment.globals.update(
        style=Markup(style),
        script=Markup(script),
        policy=Markup(policy),
        version=__version__,
        case_list=CASE_LIST,
    )
    environment.filters.update(
        moment=moment,
        counted=count,
        duration=duration,
        spaced=spaced,
        excerpt=excerpt,
        command=shlex.join,
        marked=_marked,
        drawn=lambda nodes, cues: _nodes(nodes, cue_pattern(cues)),
        diff_lines=diff_lines,
        steps_counted=counted,
        prompt_of=prompt_of,
        trial_numbers=trial_numbers,
        address=_address,
        tag_texts=lambda tags: [tags_text({name: value}) for name, value in tags.items()],
        sentence=lambda text: f"{text[:1].upper()}{text[1:]}.",
        tone=tone_of,
        length_of=lambda share: f"{share:.1%}",
        number=lambda number: f"{number:,}",
    )
    return environment


def _source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _address(value: str, key: str = "case") -> str:
    """The part of an address that opens a case or sets a filter. By name, so that it outlives the export."""
    return f"{key}={quote(storable(value), safe='')}"


def _marked(text: str, cues: Sequence[str]) -> Markup:
    """The text as it is, with the detector's cues highlighted."""
    return _words(Words(visible(text).strip("\n")), cue_pattern(cues))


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
