"""Counts, lists and durations as they read in a sentence."""

from collections.abc import Iterable
from datetime import datetime


def count(number: int, noun: str, plural: str | None = None) -> str:
    """`1 case`, `1,200 cases`; give `plural` where the noun is irregular or a verb follows it."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(names: Iterable[str], most: int = 5) -> str:
    """`a, b, c and 4 more`."""
    every = list(names)
    rest = len(every) - most
    return ", ".join(every[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def percent(share: float) -> str:
    """`8.2%`. Some never reads as none, nor most as all."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def dollars(cost: float) -> str:
    return f"${cost:,.{2 if cost >= 1 else 4}f}"


def duration(milliseconds: float) -> str:
    if milliseconds < 1000:
        return f"{milliseconds:.0f} ms"
    if milliseconds < 60_000:
        return f"{milliseconds / 1000:.1f} s"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes}:{seconds:02d}"


def moment(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M %Z}"


def excerpt(text: str, most: int = 300) -> str:
    """The start of a text, on one line."""
    words = " ".join(text.split())
    return words if len(words) <= most else words[: most - 1] + "…"


def spaced(code: str) -> str:
    """`false_refusal` as `false refusal`."""
    return code.replace("_", " ")
