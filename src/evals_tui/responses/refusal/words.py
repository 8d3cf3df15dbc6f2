"""Split text into lower-case words and stops, each of which can be traced back to its place."""

STOP = "."
"""The word that stands for the edge of a sentence or a line."""
BARRIER = "\0"
"""A word that no phrase crosses, so it can stand where text was cut out."""

# `str.split` takes this for a space. It marks what was inserted, so that positions can be restored.
_PAD = "\x1f"
_REMEMBERED_CHARACTERS = 20_000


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
