"""Put outside text into Markdown so that it stays text."""

import re

from evals_tui.rates.refusal_rates import Rate
from evals_tui.safe_text import visible

# A word, or one character that could be markup.
_PIECE = re.compile(r"([\w@#:/.?=%+-]+)|[\\`*\[\]<>&|~$]")
# No escape stops a forge from linking these or notifying someone; a code span does.
_LINKED = re.compile(r"://|www\.|@\w|#\d|:[a-z_+-]{1,40}:", re.IGNORECASE)
_WORD_MARKUP = re.compile(r"#|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(\d{1,9}(?=[.)](?!\d))|(?=[-+=]))")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "`": "&#96;"}


def _piece(match: re.Match[str]) -> str:
    if not (word := match.group(1)):
        return _ENTITIES.get(match.group(), "\\" + match.group())
    return f"`{word}`" if _LINKED.search(word) else _WORD_MARKUP.sub(r"\\\g<0>", word)


def inline(text: str, limit: int | None = None) -> str:
    """On one line, and safe anywhere: in a heading, a list, a quote or a table's cell."""
    text = " ".join(visible(text).split())
    if limit and len(text) > limit:
        text = text[: limit - 1] + "…"
    return _BLOCK_START.sub(r"\1\\", _PIECE.sub(_piece, text))


def fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{visible(text).rstrip()}\n{fence}"


def table(header: list[str], rows: list[list[str]]) -> str:
    """The cells are Markdown already."""
    return (
        "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)) if rows else ""
    )


def bullets(items: list[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def section(title: str, *blocks: str) -> list[str]:
    """Nothing, if there is nothing to say."""
    return [f"## {title}", *blocks] if any(blocks) else []


def document(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def rates_table(rates: list[tuple[str, Rate]]) -> str:
    rows = [
        [name, f"**{inline(rate.estimate.shown)}**", inline(rate.estimate.grounds)] for name, rate in rates
    ]
    return table(["Mistake", "Share of trials", "Rests on"], rows)
