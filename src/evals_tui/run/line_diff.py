"""The hunks of a unified diff, within a budget: aligning lines can take cubic time."""

import difflib
import operator
from collections.abc import Iterable, Iterator
from itertools import accumulate, takewhile

_MOST_STEPS = 1_000_000
_CONTEXT = 3


class LineDiffer(difflib.SequenceMatcher[str]):
    """One budget serves all the files of a trial. Once it is spent, the rest is shown as replaced."""

    _steps_left = _MOST_STEPS

    def hunks(self, before: bytes, after: bytes) -> Iterator[str]:
        old, new = _lines(before), _lines(after)
        head = _shared(old, new)
        tail = _shared(reversed(old[head:]), reversed(new[head:]))
        old, new = old[head : len(old) - tail], new[head : len(new) - tail]
        self.set_seqs(old, new)
        places: dict[str, list[int]] = vars(self)["b2j"]
        self._steps_to = [0, *accumulate(1 + len(places.get(line, ())) for line in old)]

        def span(start: int, end: int) -> str:
            return f"{head + start + (1 if end > start else 0)},{end - start}"

        for group in self.get_grouped_opcodes(_CONTEXT):
            yield f"@@ -{span(group[0][1], group[-1][2])} +{span(group[0][3], group[-1][4])} @@\n"
            for kind, old_start, old_end, new_start, new_end in group:
                yield from (f"{' ' if kind == 'equal' else '-'}{line}" for line in old[old_start:old_end])
                yield from (f"+{line}" for line in new[new_start:new_end] if kind != "equal")

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> difflib.Match:
        self._steps_left -= self._steps_to[ahi or 0] - self._steps_to[alo]
        if self._steps_left < 0:
            return difflib.Match(alo, blo, 0)
        return super().find_longest_match(alo, ahi, blo, bhi)


def _shared(one: Iterable[str], other: Iterable[str]) -> int:
    """How many of the first lines are equal, less those that a hunk shows as its context."""
    return max(sum(takewhile(bool, map(operator.eq, one, other))) - _CONTEXT, 0)


def _lines(content: bytes) -> list[str]:
    """Only a line feed ends a line, so that every line of the diff starts with its mark."""
    *lines, last = content.decode(errors="backslashreplace").split("\n")
    return [f"{line}\n" for line in lines] + ([f"{last}\n\\ No newline at end of file\n"] if last else [])
