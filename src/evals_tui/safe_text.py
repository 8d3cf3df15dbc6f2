"""Make outside text safe to show on a terminal or to put in a document."""

import re
import unicodedata

# Controls, the marks that reorder or break a line, and what UTF-8 or XML can't carry.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_CUT_MARK = re.compile(r"\n\[\.\.\. \d+ characters cut \.\.\.\]\n| \[\.\.\. cut\]$")
_CONTROL_PICTURES = 0x2400
_LONGEST_CELL = 32_000
"""Excel spills a longer one into the next rows, where its text could begin a formula."""


def _picture(match: re.Match[str]) -> str:
    code = ord(match.group())
    if code < 0x20:
        return chr(_CONTROL_PICTURES + code)
    return f"\\x{code:02x}" if code <= 0xFF else f"\\u{code:04x}"


def visible(text: str) -> str:
    """The text with every control character but newline and tab drawn as a symbol."""
    return _UNSAFE.sub(_picture, text.replace("\r\n", "\n"))


def one_line(text: str, limit: int | None = None) -> str:
    """`visible`, on one line, and cut with an ellipsis to `limit` characters."""
    if limit is not None and len(text) > limit:
        text = text[: limit - 1] + "…"
    return visible(text).replace("\n", "↵").replace("\t", " ")


def storable(text: str) -> str:
    """The text with lone surrogates, which stand for bytes that weren't UTF-8, spelled as escapes."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def unix_lines(text: str) -> str:
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def tidy(text: str) -> str:
    """Without the padding that saving adds, so that a response has one id however its file was saved.

    A text of several lines keeps its indent, which matters in code. One space before prose is no indent:
    many models open every answer with it.
    """
    text = unix_lines(text).rstrip("\0").rstrip()
    bare = text.lstrip()
    if len(bare) == len(text) or "\n" not in bare:
        return bare
    indent = text[: -len(bare)].rpartition("\n")[2]
    return bare if indent == " " and re.search(r"\n\S", bare) else indent + bare


def without_middle(text: str, half: int) -> str:
    """So many characters of each end, and a line that counts the rest."""
    return f"{text[:half]}\n[... {len(text) - 2 * half} characters cut ...]\n{text[-half:]}"


def was_cut(text: str) -> bool:
    """Whether it has the mark of `without_middle` or of `cell_text`."""
    return bool(_CUT_MARK.search(text))


def cell_text(text: str) -> str:
    """`visible`, as a cell that no spreadsheet takes for a formula: such a one gets a quote in front."""
    text = visible(text)
    if len(text) > _LONGEST_CELL:
        text = text[:_LONGEST_CELL] + " [... cut]"
    return f"'{text}" if _needs_a_quote(text) else text


def from_cell(cell: str) -> str:
    """Without the quote that `cell_text` put in front."""
    return cell[1:] if cell.startswith("'") and _needs_a_quote(cell) else cell


def _needs_a_quote(text: str) -> bool:
    text = text.lstrip("'")  # So that a quote of the text's own is told from ours.
    first = unicodedata.normalize("NFKC", text.lstrip(" \t\n\xa0\u3000\ufeff\u200b")[:1])
    return first.startswith(("=", "+", "-", "@")) or text.startswith("\t")
