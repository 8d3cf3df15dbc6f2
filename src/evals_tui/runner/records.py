"""What a run appends to its bundle: how it was run, then one record for each trial."""

import hashlib
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field, FiniteFloat, PositiveInt

from evals_tui.fixture.base import Model
from evals_tui.fixture.command import Reading
from evals_tui.fixture.models import MOST_TRIALS
from evals_tui.fixture.record import Record
from evals_tui.fixture.should import Refusal

EXCERPT = 20_000

Blobs = dict[str, bytes]
"""Content by its SHA-256, on the way to the bundle."""


def add_blob(blobs: Blobs, data: bytes) -> str:
    name = hashlib.sha256(data).hexdigest()
    blobs[name] = data
    return name


class Outcome(StrEnum):
    PASS = "PASS"
    FAIL = "FAIL"
    BLOCKED = "BLOCKED"
    NOT_TESTED = "NOT_TESTED"


class Output(Model):
    """Masked text. A blob holds the kept bytes whenever `excerpt` isn't all of them."""

    excerpt: str = ""
    blob: str | None = None
    cut: bool = False
    """Even the blob lacks the middle."""

    @classmethod
    def of(cls, data: bytes, blobs: Blobs, *, cut: bool = False) -> "Output":
        text = data.decode(errors="replace")
        if len(text) <= EXCERPT and text.encode() == data:
            return cls(excerpt=text)
        if len(text) > EXCERPT:
            half = EXCERPT // 2 - 32
            text = f"{text[:half]}\n[... {len(text) - 2 * half} characters cut ...]\n{text[-half:]}"
        return cls(excerpt=text, blob=add_blob(blobs, data), cut=cut)


class ArtifactRecord(Model):
    """A file as a trial left it."""

    path: str
    """As the fixture writes it."""
    found: str | None = None
    """The file that a path with `*` matched."""
    sha256: str | None = None
    """None if there was no such file."""
    size: int = 0
    stale: bool = False
    blob: str | None = None
    """A masked copy, unless it is too large."""


class Response(Model):
    """What a person judges."""

    id: str
    refusal: Refusal
    from_stderr: bool = False
    value: Output | None = None
    """The text at the case's `response_pointer`; else the response is one of the streams."""


class TrialRecord(Record):
    kind: Literal["trial"] = "trial"
    run_id: str
    case: str
    trial: int
    at: AwareDatetime
    outcome: Outcome
    exit_code: int | None = None
    duration_ms: FiniteFloat = 0
    timed_out: bool = False
    near_timeout: bool = False
    near_miss: bool = False
    """An expected string is there but for case, spaces or quotes."""
    met: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    stdout: Output = Output.model_construct()
    stderr: Output = Output.model_construct()
    artifacts: tuple[ArtifactRecord, ...] = ()
    response: Response | None = None
    """None for a blocked trial."""

    @property
    def response_text(self) -> Output:
        if self.response and self.response.value:
            return self.response.value
        return self.stderr if self.response and self.response.from_stderr else self.stdout

    @property
    def blobs(self) -> set[str]:
        holders = (self.stdout, self.stderr, self.response_text)
        return {blob for blob in (*(h.blob for h in holders), *(a.blob for a in self.artifacts)) if blob}


class Repo(Model):
    sha: str | None = None
    ref: str | None = None
    dirty: bool | None = None


class Shard(Model):
    number: int
    """From 1."""
    of: PositiveInt

    def holds(self, case_index: int) -> bool:
        return case_index % self.of + 1 == self.number


class Timeouts(Model):
    forced_seconds: float | None = None
    """Overrides every case's limit."""
    default_seconds: float | None = None
    """For a case that has no limit."""


class StartRecord(Record):
    """How a run was run. A run has one for each shard, retry and resumption."""

    kind: Literal["start"] = "start"
    run_id: str
    at: AwareDatetime
    skill: str
    label: str | None = None
    fixture_sha256: str
    """Of the author's file."""
    stored_sha256: str
    """Of the masked copy in the bundle."""
    fixture_path: str | None = None
    """Relative to the bundle; None for imported responses."""
    repo_path: str | None = None
    """The same file, relative to the root of its git repository."""
    source_id: str | None = None
    repo: Repo = Repo.model_construct()
    subject_files: dict[str, str | None] = Field(default_factory=dict)
    """The blob of each; None if it was too large to keep."""
    exploratory: bool = False
    selected: tuple[str, ...] | None = None
    """The cases that it was meant to run; None for the whole fixture."""
    shard: Shard | None = None
    timeouts: Timeouts = Timeouts.model_construct()
    trial_counts: dict[str, Annotated[int, Field(le=MOST_TRIALS)]] = Field(default_factory=dict)
    """Where imported cases don't all have the fixture's number of trials."""
    readings: tuple[Reading, ...]
    """What each case's command does, in the fixture's order."""
    missing_variables: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    warnings: tuple[str, ...] = ()

    @property
    def blobs(self) -> set[str]:
        return set(filter(None, self.subject_files.values()))
