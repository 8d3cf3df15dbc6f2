"""Read a verdict and a reason from a judge's reply. Where there is doubt, it has none."""

import json
import re
from typing import NamedTuple

from evals_tui.bundle.records.verdict import Verdict
from evals_tui.responses.refusal.own_words import split_reasoning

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
_FENCE = re.compile(r"\A```\w*\n|\n```\Z")


class Reply(NamedTuple):
    verdict: Verdict | None
    reason: str
    """The whole reply, if it has no verdict."""


def read_reply(printed: str) -> Reply:
    """The verdict opens the reply, follows `Verdict:`, is alone on the last line, or is a key of its JSON."""
    text = _FENCE.sub("", split_reasoning(printed)[0].strip()).strip()
    if from_json := _from_json(text):
        text = from_json
    opening = _OPENING.match(text)
    closing = _ALONE.fullmatch(text.rpartition("\n")[2])
    in_text = [*filter(None, [opening]), *_LABELLED.finditer(text)]
    # A weak model may repeat the whole list that it was to choose from.
    listed = _LISTED.finditer(text) if opening else ()
    named = {_verdict(found[1]) for found in (*in_text, *filter(None, [closing]), *listed)}
    if len(named) != 1 or any(_HEDGE.match(text, found.end()) for found in in_text):
        return Reply(None, printed)
    return Reply(named.pop(), _REASON_LABEL.sub("", text[opening.end() :]) if opening else text)


def _verdict(word: str) -> Verdict:
    return Verdict(re.sub(r"\\?_|[ -]", "_", word))


def _from_json(text: str) -> str | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    if isinstance(value, dict) and isinstance(verdict := value.get("verdict"), str):
        return f"{verdict}: {value.get('reason') or ''}"
    return None
