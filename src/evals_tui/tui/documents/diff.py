"""The difference between two responses."""

import difflib
import re

from rich.text import Text

from evals_tui.safe_text import visible
from evals_tui.tui.widgets.blocks import GAP, Block, bullet

_WORD = re.compile(r"\S+\s*|\s+")
_MOST_WORDS = 1500  # Comparing is quadratic at worst; longer texts are compared by line.
_ALIKE = 0.4


def difference(before: str, after: str, *, after_is_shown: bool = False) -> list[Block]:
    """Word by word where the two are alike; else one after the other, which reads better."""
    old, new = visible(before).strip(), visible(after).strip()
    if old == new:
        same = "The words are the same. The exit code, an artifact or what the case asks differs."
        return [Block(same, "muted")]
    parts = [_WORD.findall(text) for text in (old, new)]
    if max(map(len, parts)) > _MOST_WORDS:
        parts = [text.splitlines(keepends=True) for text in (old, new)]
    matcher = (
        difflib.SequenceMatcher(None, parts[0], parts[1]) if max(map(len, parts)) <= _MOST_WORDS else None
    )
    if not matcher or matcher.ratio() < _ALIKE:
        was = bullet("-", "bad", old or "(blank)", "muted")
        return [was] if after_is_shown else [was, GAP, bullet("+", "good", new or "(blank)")]
    text = Text()
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if change != "equal":
            text.append("".join(parts[0][old_start:old_end]), "removed")
        text.append("".join(parts[1][new_start:new_end]), "" if change == "equal" else "added")
    return [Block(text)]
