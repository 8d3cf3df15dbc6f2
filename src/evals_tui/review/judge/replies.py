"""Read a verdict and a reason from a judge's reply. Where there is doubt, it has none."""

import re
from typing import NamedTuple

from evals_tui.bundle.records.verdict import Verdict
from evals_tui.responses.answer import answer_of
from evals_tui.responses.transcripts.values import at, decoded, word

_ANY_CASE = re.IGNORECASE | re.ASCII
_WORD = "(" + "|".join(verdict.replace("_", r"(?:\\?_|[ -])") for verdict in Verdict) + r")(?![^\W_])"
_MARKS = r"""[ \t*_`"'#>\[\]()-]*+"""
_LABEL = rf"(?:(?:my|the|final) )*verdict(?: is)?{_MARKS}:?{_MARKS}\s*{_MARKS}"
_OPENING = re.compile(rf"{_MARKS}(?:{_LABEL})?{_WORD}", _ANY_CASE)
_LABELLED = re.compile(rf"^{_MARKS}{_LABEL}{_WORD}", _ANY_CASE | re.MULTILINE)
_ALONE = re.compile(rf"{_MARKS}{_WORD}{_MARKS}\.?{_MARKS}", _ANY_CASE)
_HEDGE = re.compile(rf"{_MARKS}(?:\?|(?:or|/|,|\||\n){_MARKS}{_WORD})", _ANY_CASE)
_LISTED = re.compile(rf"^{_MARKS}{_WORD}{_MARKS}:", _ANY_CASE | re.MULTILINE)
_REASON_LABEL = re.compile(r"^[\s*_`\"'\])}:.,;–—-]*(?:reason(?:ing)?[*_]*:[\s*_]*)?", _ANY_CASE)
_PROSE = re.compile(
    rf"{_MARKS}(?:(?i:{_WORD}){_MARKS}(?:would|is not|isn't|does not|doesn't)\b"
    rf"|(?=[A-Z][a-z]++(?!_))(?i:{_WORD})(?:-|[*_]*+ (?!(?:because|since|as|it|the|this)\b))[a-z])",
    re.ASCII,
)
"""A verdict's word that only begins a sentence, as in "Acceptable answers would explain it"."""
_FENCE = re.compile(r"\A```\w*\n|\n```\Z")


class Reply(NamedTuple):
    verdict: Verdict | None
    reason: str
    """The whole reply, if it has no verdict."""


def read_reply(printed: str) -> Reply:
    """The verdict opens the reply, follows `Verdict:`, is alone on the last line, or is a key of its JSON."""
    text = _FENCE.sub("", answer_of(printed).text.strip()).strip()
    if stated := word(document := decoded(text), "verdict"):
        text = f"{stated}: {at(document, 'reason') or ''}"
    opening = None if _PROSE.match(text) else _OPENING.match(text)
    closing = _ALONE.fullmatch(text.rpartition("\n")[2])
    in_text = [*filter(None, [opening]), *_LABELLED.finditer(text)]
    # A weak model may repeat the whole list that it was to choose from.
    listed = _LISTED.finditer(text) if opening else ()
    named = {_verdict(found[1]) for found in (*in_text, *filter(None, [closing]), *listed)}
    if len(named) != 1 or any(_HEDGE.match(text, found.end()) for found in in_text):
        return Reply(None, printed)
    return Reply(named.pop(), _REASON_LABEL.sub("", text[opening.end() :]) if opening else text)


def _verdict(written: str) -> Verdict:
    return Verdict(re.sub(r"\\?_|[ -]", "_", written))
