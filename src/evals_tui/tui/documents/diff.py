"""The difference between two responses."""

import difflib
import json
import re
from collections.abc import Iterator
from itertools import islice

from rich.text import Text

from evals_tui.bundle.records.trial import TrialRecord
from evals_tui.review.reading.markup import diff_lines
from evals_tui.safe_text import visible
from evals_tui.scoring.responses import ResponseScore
from evals_tui.tui.widgets.blocks import GAP, Block, bullet

_WORD = re.compile(r"\S+\s*|\s+")
_MOST_WORDS = 1500  # Comparing is quadratic at worst; longer texts are compared by line.
_ALIKE = 0.4


def difference(before: ResponseScore, after: ResponseScore, *, after_is_shown: bool = False) -> list[Block]:
    """Their words, and then the tool calls and the edits that only one of them has."""
    old, new = visible(before.text).strip(), visible(after.text).strip()
    blocks = _of_words(old, new, after_is_shown) if old != new else []
    for title, lines_of in (("The calls differ", _calls), ("The edits differ", _edits)):
        was, now = (list(islice(lines_of(each.trials[0]), _MOST_WORDS)) for each in (before, after))
        if lines := [line for line in difflib.unified_diff(was, now, n=0) if line[0] != "@"][2:]:
            blocks += [*([GAP] if blocks else []), Block(title, "bold")]
            blocks += [bullet(line[0], "good" if line[0] == "+" else "bad", line[1:]) for line in lines]
    same = "The words are the same. The exit code, a file, a step or what the case asks differs."
    return blocks or [Block(same, "muted")]


def _calls(trial: TrialRecord) -> Iterator[str]:
    for call in trial.transcript.tool_calls if trial.transcript else ():
        arguments = json.dumps(call.arguments, ensure_ascii=False)
        yield f"{call.name}{' (failed)' if call.failed else ''} {arguments}"


def _edits(trial: TrialRecord) -> Iterator[str]:
    """The lines that it added and removed. Their own marks would be taken for those of the comparison."""
    path = ""
    for kind, text in diff_lines(trial.changes.diff.excerpt if trial.changes else ""):
        if kind == "file":
            path = text
        elif kind != "plain" and not text.startswith("@@"):
            yield f"{path}: {text}" if kind == "hunk" else f"{path}: {kind} {text[1:]}"


def _of_words(old: str, new: str, after_is_shown: bool) -> list[Block]:
    """Word by word where the two are alike; else one after the other, which reads better."""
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
