"""Named styles in the colours of the current theme, and the glyphs that say the same without colour."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from rich.theme import Theme
from textual.app import App
from textual.color import Color
from textual.strip import Strip
from textual.widget import Widget

from evals_tui.safe_text import one_line
from evals_tui.wording import spaced

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_LOOKS = {
    **dict.fromkeys(("PASS", "PROVEN", "READY", "accepted", "resolved"), ("✓", "good")),
    **dict.fromkeys(("acceptable", "correct_refusal"), ("✓", "good")),
    **dict.fromkeys(("FAIL", "FAILED", "NOT_READY", "rejected", "open"), ("✗", "bad")),
    **dict.fromkeys(("false_refusal", "missed_refusal", "defect"), ("✗", "bad")),
    **dict.fromkeys(("BLOCKED", "BLOCKED_EXTERNAL", "EXEMPT"), ("⊘", "warn")),
    **dict.fromkeys(("AWAITING_REVIEW", "awaiting", "disputed", "recheck", "borderline"), ("?", "warn")),
    **dict.fromkeys(("PARTIALLY_PROVEN", "USABLE_WITH_GAPS"), ("◐", "warn")),
}
_VARIABLES = ("foreground", "background", "text-success", "text-error", "text-warning", "text-primary")


def look(state: str) -> tuple[str, str]:
    """The glyph and the style of an outcome, verdict, status or readiness."""
    return _LOOKS.get(state, ("·", "muted"))


def styled(text: str, style: str) -> Text:
    """Unlike that of `Text(text, style)`, the style doesn't spread to what is added to it."""
    return Text.assemble((text, style))


def stated(state: str) -> Text:
    """A state in words, after its glyph."""
    glyph, style = look(state)
    return styled(f"{glyph} {spaced(state).lower()}", style)


def cell(text: str | Text, width: int, style: str = "") -> Text:
    """Outside text on one line of exactly this width."""
    shown = text.copy() if isinstance(text, Text) else styled(one_line(text, 4 * width + 8), style)
    shown.truncate(max(width, 1), overflow="ellipsis", pad=True)
    return shown


def columns(widths: Sequence[int], texts: Sequence[str | Text]) -> Text:
    return Text(" ").join(cell(text, width) for text, width in zip(texts, widths, strict=True))


def spread(left: Text, right: Text, width: int) -> Text:
    """Two texts at the ends of a line. The left one is cut to fit."""
    return cell(left, width - right.cell_len) + right


def ending(message: str, width: int) -> str:
    """A message that is cut at its start to fit, as the cause comes after the path."""
    return message if len(message) <= width else "…" + message[1 - width :]


def clickable(text: Text, action: str) -> Text:
    text.apply_meta({"action": action})
    return text


def key_hint(key: str, label: str) -> Text:
    """A click on it presses the key."""
    return clickable(Text.assemble((key, "key"), " ", (label, "muted")), f"press({key!r})")


def spinner() -> str:
    return _SPINNER[int(time.monotonic() * 6) % len(_SPINNER)]


def painter(app: App[Any]) -> Console:
    return _console(*(app.theme_variables[name] for name in _VARIABLES))


@lru_cache(maxsize=4)
def _console(*values: str) -> Console:
    foreground, background, good, bad, warn, accent = map(Color.parse, values)
    blends = foreground.ansi is None and background.ansi is None  # A terminal's own colours can't be mixed.

    def tint(colour: Color, amount: float, otherwise: str) -> Style:
        return (
            Style(bgcolor=background.blend(colour, amount).rich_color) if blends else Style.parse(otherwise)
        )

    def faded(amount: float) -> Style:
        return Style(color=foreground.blend(background, amount).rich_color) if blends else Style(dim=True)

    inks = {"good": good, "bad": bad, "warn": warn, "accent": accent}
    styles = {name: Style(color=colour.rich_color) for name, colour in inks.items()}
    styles |= {f"badge.{name}": styles[name] + Style(bold=True, reverse=True) for name in inks}
    styles |= {
        "muted": faded(0.25),
        "faint": faded(0.58),
        "badge.muted": faded(0.25) + Style(bold=True, reverse=True),
        "key": styles["accent"] + Style(bold=True),
        "heading": styles["accent"] + Style(bold=True),
        "cursor": tint(accent, 0.18, "bold"),
        "current": styles["accent"] + tint(accent, 0.18, "none") + Style(bold=True, underline=True),
        "cue": styles["warn"] + tint(warn, 0.18, "none") + Style(underline=True),
        "code": styles["accent"],
        "found": Style(reverse=True),
        "added": styles["good"] + tint(good, 0.15, "none") + Style(bold=True),
        "removed": styles["bad"] + Style(strike=True),
    }
    return Console(theme=Theme(styles), force_terminal=True, color_system="truecolor")


@dataclass(frozen=True)
class Canvas:
    """What drawing a widget's lines takes. Textual is slow to work these out, so it is done once a frame."""

    console: Console
    base: Style
    width: int

    @classmethod
    def of(cls, widget: Widget, width: int) -> "Canvas":
        return cls(painter(widget.app), widget.rich_style, width)

    def strip(self, text: Text, style: str = "") -> Strip:
        """A line of text, cut or padded to the width."""
        base = self.base + self.console.get_style(style) if style else self.base
        if not text:
            return Strip.blank(self.width, base)
        segments = (Text.assemble(text) if text.style else text).render(self.console)
        return Strip(Segment.apply_style(segments, base)).adjust_cell_length(self.width, base)
