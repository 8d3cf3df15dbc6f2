"""Split text into words, and find phrases in them whatever the case, spacing, commas or Markdown emphasis.

A phrase is words, with `a|b` for a choice, `a_b` for two words within a choice, `?a` for an optional
word, `@name` for any phrase of a named list, `...` for a few words of the same sentence, and `.` for
the edge of a sentence. Nothing repeats without bound, so no phrase can make a search slow.

The phrases make one automaton whose states are built when a text first reaches them. Compiling as many
regular expressions would cost each run a tenth of a second before its first trial.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

_GAP_WORDS = 6
_ANY = "*"
_NOTHING = ""
_LITERAL = " "
"""Marks a part as one word, ready to match. No written part can begin with it."""

_Parts = tuple[str, ...]
_Openings = dict[str, set[_Parts]]
"""For each word that can come first, what may be left to match. `_NOTHING` is a key if no word need come."""
STOP = "."
"""The word that stands for the edge of a sentence or a line."""
BARRIER = "\0"
"""A word that no phrase crosses, so it can stand where text was cut out."""

# `str.split` takes this for a space. It marks what was inserted, so that positions can be restored.
_PAD = "\x1f"
_REMEMBERED_CHARACTERS = 20_000


class _Grammar:
    """Works out how a phrase can begin, and remembers it for each part."""

    def __init__(self, lists: Mapping[str, Sequence[str]]) -> None:
        self._lists = lists
        self._known: dict[str, _Openings] = {}

    def steps(self, parts: _Parts) -> Iterator[tuple[_Openings, _Parts]]:
        """Each part that can come first, with those after it; then no openings, if all are optional."""
        for index, part in enumerate(parts, start=1):
            if (openings := self._known.get(part)) is None:
                openings = self._known[part] = self._openings(part)
            yield openings, parts[index:]
            if _NOTHING not in openings:
                return
        yield {}, ()

    def _openings(self, part: str) -> _Openings:
        if part.startswith(_LITERAL):
            return {part[1:]: {()}}
        if part == "...":
            return {_NOTHING: {()}, _ANY: {(_LITERAL + _ANY,) * count for count in range(_GAP_WORDS)}}
        found: _Openings = {}
        if part.startswith("?") and part != "?":
            found[_NOTHING], part = {()}, part[1:]
        for choice in part.split("|"):
            if choice.startswith("@"):
                for phrase in self._lists[choice[1:]]:
                    for openings, after in self.steps(tuple(phrase.split())):
                        for word in openings.keys() - {_NOTHING}:
                            found.setdefault(word, set()).update(rest + after for rest in openings[word])
            else:
                first, *others = words_of(choice) or [_NOTHING]
                found.setdefault(first, set()).add(tuple([_LITERAL + word for word in others]))
        return found


class _State:
    """Every way in which the words so far could go on to be a phrase."""

    def __init__(self, progress: set[tuple[int, _Parts]], grammar: _Grammar) -> None:
        self._grammar = grammar
        self._steps = [(index, *step) for index, parts in progress for step in grammar.steps(parts)]
        self.complete = max((index for index, openings, _ in self._steps if not openings), default=-1)
        """The last phrase that ends here, if any."""
        self.expected = {word for _, openings, _ in self._steps for word in openings}
        self.in_gap = _ANY in self.expected
        self.following: dict[str, _State] = {}

    def after(self, word: str) -> "_State | None":
        matches = {word, _ANY} if word != STOP and word != BARRIER else {word}
        if not (matches := matches & self.expected):
            return None
        # Unexpected words share one entry, so responses can't make the automaton grow without end.
        key = word if word in matches else _ANY
        if key not in self.following:
            progress = {
                (index, rest + after)
                for index, openings, after in self._steps
                for match in matches
                for rest in openings.get(match, ())
            }
            # Threads that race here build equal states, and either will do.
            self.following[key] = _State(progress, self._grammar)
        return self.following[key]


class Phrases:
    """A set of phrases to search for. Threads may share it."""

    def __init__(self, phrases: Sequence[str], lists: Mapping[str, Sequence[str]]) -> None:
        self._phrases = phrases
        self._grammar = _Grammar(lists)

    @cached_property
    def _start(self) -> _State:
        return _State(
            {(index, tuple(text.split())) for index, text in enumerate(self._phrases)}, self._grammar
        )

    def find(self, words: Sequence[str]) -> Iterator[tuple[int, int, int]]:
        """The longest phrase from each word (the later of equals): index, first word and end, less stops."""
        start, length = self._start, len(words)
        openers = start.expected
        for first in [index for index, word in enumerate(words) if word in openers]:
            state, position, phrase, end = start, first, -1, first
            while position < length and ((word := words[position]) in state.expected or state.in_gap):
                if (following := state.following.get(word) or state.after(word)) is None:
                    break
                state, position = following, position + 1
                if state.complete >= 0:
                    phrase, end = state.complete, position
            if phrase >= 0:
                while words[first] == STOP:
                    first += 1
                while words[end - 1] == STOP:
                    end -= 1
                yield phrase, first, end


def is_unspaced(character: str) -> bool:
    """Korean attaches its endings and varies in spacing; Chinese and Japanese have no spaces."""
    return "\u3040" <= character <= "\u9fff" or "\uac00" <= character <= "\ud7a3"


class _Spellings(dict[int, str]):
    """A table for `str.translate`: one character for each, apart from padding."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character in ".!?\n。！？":
            spelling = STOP
        elif character in "'’‘ʼ´`":
            spelling = "'"
        elif not character.isalnum():
            spelling = BARRIER if character == BARRIER else " "
        elif is_unspaced(character):
            spelling = f"{_PAD}{character}{_PAD}"
        else:
            spelling = character.lower()[0]  # "İ" lowers to two characters.
        if len(self) < _REMEMBERED_CHARACTERS:
            self[code] = spelling
        return spelling


_SPELLINGS = _Spellings()


def _spaced(text: str) -> str:
    text = text.translate(_SPELLINGS)
    text = text.replace(STOP, f"{_PAD}{STOP}{_PAD}").replace(BARRIER, f"{_PAD}{BARRIER}{_PAD}")
    if "'" in text:  # Only an apostrophe within a word belongs to it.
        text = text.replace(" '", "  ").replace("' ", "  ")
        text = text.replace(f"{_PAD}'", f"{_PAD} ").replace(f"'{_PAD}", f" {_PAD}")
    return text


def words_of(text: str) -> list[str]:
    if text.isascii() and text.isalnum():
        return [text.lower()]
    return _spaced(f" {text} ").split()


class Words:
    """A text's words, with a stop at each end."""

    def __init__(self, text: str) -> None:
        self._text = _spaced(f"{STOP}{text}{STOP}")
        self.words = self._text.split()

    def span(self, first: int, end: int) -> slice:
        """Where `words[first:end]` are in the text."""
        from_first = self._text.split(None, first)[-1]
        from_last = from_first.split(None, end - 1 - first)[-1]
        return slice(self._place(from_first), self._place(from_last) + len(self.words[end - 1]))

    def _place(self, rest: str) -> int:
        position = len(self._text) - len(rest)
        return position - self._text.count(_PAD, 0, position) - len(STOP)
