"""What every reader gives, whatever file it reads: runs of cases of trials, and what was left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from evals_tui.bundle.records.verdict import Stance
from evals_tui.fixture.should import Should
from evals_tui.importers.oddities import Oddities
from evals_tui.safe_text import storable
from evals_tui.workspace.imported_verdicts import GivenVerdict
from evals_tui.workspace.recorded import NoResponse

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
class Imported:
    path: Path
    runs: list[ImportedRun]
    oddities: Oddities
    """What is odd about single rows."""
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
