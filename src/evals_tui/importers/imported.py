"""What every reader gives, whatever file it reads: runs of cases of trials, and what was left out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from evals_tui.bundle.records.verdict import Stance
from evals_tui.fixture.should import Should
from evals_tui.safe_text import storable
from evals_tui.workspace.imported_verdicts import GivenVerdict
from evals_tui.workspace.recorded import NoResponse

_SHORTEST_RANGE = 10
Message = Mapping[str, object]
"""One turn, as OpenAI's chat API spells it."""


class Score(NamedTuple):
    """Another tool's opinion of a response. It is never a verdict."""

    judge: str
    stance: Stance
    reason: str = ""


@dataclass(frozen=True, slots=True)
class ImportedTrial:
    response: str | NoResponse
    """The text is a transcript if its case says so."""
    verdicts: Sequence[GivenVerdict] = ()
    scores: Sequence[Score] = ()


@dataclass(slots=True)
class ImportedCase:
    name: str
    """Unique in its run; `naming` makes it so."""
    prompt: str
    should: Should | None
    line: int
    """Where it first is in the file, counted in the unit of the import's `oddities`."""
    trials: list[ImportedTrial] = field(default_factory=list)
    """Empty where only a fixture is to be written."""
    tags: Mapping[str, str] = field(default_factory=dict)
    conversation: Sequence[Message] = ()
    """All that the model was given, where that is more than the prompt, which is its last user turn."""
    transcript: bool = False
    rubric: Sequence[str] = ()
    context: Mapping[str, str] = field(default_factory=dict)
    always: bool = False
    files: Mapping[str, Path] = field(default_factory=dict)
    """What its working folder holds: each path in there, and the file to copy."""
    should_assumed: bool = False
    """Nothing in the file or the options says `should`, so it is only the default."""
    variant: str = ""
    """A hash of what else the model was given, such as an image. A verdict holds only for that input."""


class ImportedRun(NamedTuple):
    cases: Sequence[ImportedCase]
    label: str | None = None
    """What tells it from the file's other runs, such as its model."""


class Fact(NamedTuple):
    title: str
    text: str


@dataclass
class Oddities:
    """What is odd about a file's rows but doesn't stop the rest being read."""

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


@dataclass
class Imported:
    path: Path
    runs: list[ImportedRun]
    oddities: Oddities
    facts: list[Fact] = field(default_factory=list)
    """What was taken from where, and what was left out."""
    warnings: list[str] = field(default_factory=list)
    """What is odd about the file as a whole."""
    skill: str | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    """What each column that was used was used for, by its name."""

    @property
    def name(self) -> str:
        return self.skill or storable(self.path.stem or self.path.resolve().name) or "import"

    def place(self, case: ImportedCase) -> str:
        return f"{self.path}: {self.oddities.place(case.line)}"
