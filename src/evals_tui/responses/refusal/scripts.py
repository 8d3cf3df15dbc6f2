"""Tell when responses are written in a script for which the detector has no cues."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from evals_tui.errors import EvalsError
from evals_tui.responses.refusal.cues import load_cues
from evals_tui.responses.refusal.own_words import excerpt, own_words

_LATIN = "Latin"
_OPENING = 400
_ALIASES = {"Katakana": "Hiragana", "Katakana-Hiragana": "Hiragana"}


def _script(letter: str) -> str:
    """Python has no table of scripts, but a letter's name begins with its script's."""
    name = unicodedata.name(unicodedata.normalize("NFKC", letter)[0], _LATIN).split()[0].title()
    return _ALIASES.get(name, name)


@lru_cache(maxsize=256)
def _main_script(response: str) -> str:
    if response.isascii():
        return _LATIN
    scripts: Counter[str] = Counter()
    for character, times in Counter(own_words(excerpt(response))[:_OPENING]).items():
        if unicodedata.category(character)[0] == "L" or unicodedata.combining(character):
            scripts[_script(character)] += times
    return max(scripts, key=scripts.__getitem__, default=_LATIN)


def script_without_cues(responses: Sequence[str]) -> str | None:
    """If most of them are in scripts that no cue is written in, the commonest of those, such as `Arabic`."""
    scripts = Counter(script for script in map(_main_script, responses) if script != _LATIN)
    if scripts.total() * 2 > len(responses):
        with suppress(EvalsError):  # A run reports a faulty file of cues; a report can do without.
            cues, lists = load_cues()
            phrases = [*(cue.phrase for cue in cues), *(word for words in lists.values() for word in words)]
            for letter in filter(str.isalpha, set("".join(phrases))):
                scripts.pop(_script(letter), None)
    return scripts.most_common(1)[0][0] if scripts.total() * 2 > len(responses) else None
