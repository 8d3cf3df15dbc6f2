"""A document is a list of blocks of text. Only the pieces in sight are ever styled and wrapped."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rich.ansi import AnsiDecoder
from rich.style import Style
from rich.text import Span, Text

from evals_tui.safe_text import visible
from evals_tui.tui.styles import styled

_PIECE = 4096
_COLOUR_CODE = re.compile(r"(\x1b\[[0-9;]{0,40}m)")

Marks = Sequence[tuple[re.Pattern[str], str]]
"""Patterns, each with the style of what it matches."""
LABEL_WIDTH = 9


@dataclass(frozen=True)
class Block:
    text: str | Text = ""
    """A plain string is outside text, and is made safe to show. Whoever builds a `Text` sees to that."""
    style: str = ""
    label: Text | None = None
    """Drawn before the first row."""
    indent: Text | None = None
    """Drawn before the other rows, in place of spaces as wide as the label."""
    marks: Marks = ()
    name: str = ""
    """The viewer can go to it by this, and notes when it reaches the screen."""
    action: str = ""
    """What a click on it does."""

    @property
    def later_label(self) -> Text:
        return self.indent or Text(" " * (self.label.cell_len if self.label else 0))

    @property
    def plain(self) -> str:
        return self.text if isinstance(self.text, str) else self.text.plain

    def piece_at(self, offset: int) -> tuple[int, int]:
        """The start and end of the line, or of the part of a very long line, that holds the offset."""
        text = self.plain
        line_start = text.rfind("\n", 0, offset) + 1
        column = max(offset - line_start - (text[offset : offset + 1] in "\n"), 0)
        start = line_start + column // _PIECE * _PIECE
        end = text.find("\n", start, start + _PIECE + 1)
        return start, end if end >= 0 else min(start + _PIECE, len(text))

    def styled(self, start: int, end: int, more_marks: Marks) -> Text:
        if isinstance(self.text, Text):
            text = self.text[start:end]
        else:
            earlier = self.text[max(start - _PIECE, 0) : start]
            text = _with_colours(self.text[start:end].removesuffix("\r"), earlier)
        if self.style:
            text.stylize_before(self.style)
        for pattern, style in (*self.marks, *more_marks):
            text.spans += [Span(*match.span(), style) for match in pattern.finditer(text.plain) if match[0]]
        return text


def _with_colours(piece: str, earlier: str) -> Text:
    """Colour codes show as colour, and every other control as a symbol. Nothing can hide text."""
    if "\x1b" not in piece and "\x1b" not in earlier:
        return Text(visible(piece))
    parts = [part if index % 2 else visible(part) for index, part in enumerate(_COLOUR_CODE.split(piece))]
    text = AnsiDecoder().decode_line("".join([*_COLOUR_CODE.findall(earlier)[-8:], *parts]))
    text.spans = [span._replace(style=_legible(span.style)) for span in text.spans]
    return text


def _legible(style: Style | str) -> Style | str:
    if isinstance(style, str):
        return style
    colour = style.color
    plain = colour is None or colour.is_default or colour.number in (0, 7, 15, 16, 231)  # Black and white.
    return Style(
        color=None if plain else colour, bold=style.bold, italic=style.italic, underline=style.underline
    )


GAP = Block()


def heading(text: str) -> Block:
    return Block(text, "heading")


def field(name: str, text: str | Text, style: str = "", width: int = LABEL_WIDTH) -> Block:
    return Block(text, style, styled(name.ljust(width - 1) + " ", "muted"))


def bullet(glyph: str, glyph_style: str, text: str | Text, style: str = "") -> Block:
    return Block(text, style, styled(f"{glyph} ", glyph_style))
