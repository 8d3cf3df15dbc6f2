"""Tell when responses are in a language that the detector can't read.

It reads English, and any language in which the user gave cues. The shipped cues for other languages find
stock refusals and miss most real ones, so there a response without a cue says nothing.
"""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path

from evals_tui.responses.refusal.labels import Refusal
from evals_tui.responses.refusal.own_words import excerpt, own_words

_ENGLISH = "English"
_OPENING = 400
_MOST_UNREADABLE = 0.25
"""With a greater share of responses that the detector can't read, its guess is no rate."""
_LEAST_COMMON_WORDS = 0.1
"""Prose has at least this share of its language's commonest words, and code and lists of names have less."""
_WORD = re.compile(r"""(?<![^\s"(*¿¡])[^\W\d_]+(?:'[a-z]+)?(?=[.,;:!?")*]*(?:\s|$))""")
"""A word of prose, and no part of a path, an option or a name in code."""
_BY_SCRIPT = {"Hangul": "Korean", "Cjk": "Chinese", "Hiragana": "Japanese", "Katakana": "Japanese"}


def unreadable_language(responses: Sequence[tuple[str, Refusal]], own_phrases: Iterable[str]) -> str | None:
    """The commonest language that the detector can't read, if too many of these texts are in such."""
    readable = {_ENGLISH, *(language_of(re.sub(r"[|_?]", " ", phrase)) for phrase in own_phrases)}
    languages = (language_of(text) for text, reading in responses if not reading.refuses)
    others = Counter(language for language in languages if language not in readable)
    return others.most_common(1)[0][0] if others.total() > _MOST_UNREADABLE * len(responses) else None


@lru_cache(maxsize=1024)
def language_of(response: str) -> str:
    """Such as `German`, or `Cyrillic script`. What shows no sign of another language is taken for English."""
    text = own_words(excerpt(response))[:_OPENING]
    scripts: Counter[str] = Counter()
    for character, times in () if text.isascii() else Counter(text).items():
        if unicodedata.category(character)[0] in "LM":
            scripts[_script(character)] += times
    scripts["Latin"] //= 3  # Other scripts spend fewer letters on a word, and borrow Latin ones for names.
    script = scripts.most_common(1)[0][0]
    if script == "Latin":
        return _by_common_words(text)
    if script == "Cjk" and scripts["Hiragana"]:
        script = "Hiragana"
    return _BY_SCRIPT.get(script, f"{script} script")


def _script(letter: str) -> str:
    """Python has no table of scripts, but a letter's name begins with its script's."""
    name = unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "Latin")
    return re.split("[ -]", name)[0].title()


def _by_common_words(text: str) -> str:
    words = _WORD.findall(text.replace("’", "'"))
    found = [_languages_by_word().get(word.lower(), ()) for word in words]
    votes = Counter(language for languages in found for language in languages)
    english = votes.pop(_ENGLISH, 0)
    # An accent in a word that is no name gives away a language that has no list too.
    accented = sum(word.islower() and not word.isascii() for word in words)
    language, common = votes.most_common(1)[0] if votes else ("a language other than English", 0)
    if common + accented <= english or common + accented < _LEAST_COMMON_WORDS * len(words):
        return _ENGLISH
    return language


@cache
def _languages_by_word() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for language, words in json.loads(Path(__file__).with_name("common_words.json").read_bytes()).items():
        for word in words.split():
            found.setdefault(word, []).append(language)
    return found
