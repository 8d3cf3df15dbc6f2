"""What is odd about a file's rows but doesn't stop the rest being read."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

_SHORTEST_RANGE = 10


@dataclass
class Oddities:
    unit: str = "line"
    """What the numbers count: the lines of a text, a workbook's rows, a list's items."""
    lines: dict[str, list[int]] = field(default_factory=dict)

    def add(self, what: str, line: int) -> None:
        """`what` says what is odd, and what was done about it."""
        self.lines.setdefault(what, []).append(line)

    def place(self, line: int) -> str:
        return f"{self.unit} {line}"

    def sentences(self) -> list[str]:
        """A sentence for each kind of oddity, which names all of its rows."""
        return [
            f"{self.unit.capitalize()}{'s' if len(set(lines)) > 1 else ''} "
            f"{', '.join(_ranges(lines))}: {what}."
            for what, lines in self.lines.items()
        ]


def _ranges(numbers: Iterable[int]) -> Iterator[str]:
    for _, pairs in groupby(enumerate(sorted(set(numbers))), lambda pair: pair[1] - pair[0]):
        run = [str(number) for _, number in pairs]
        yield from run if len(run) < _SHORTEST_RANGE else [f"{run[0]} to {run[-1]}"]
