"""The record of how a run was run."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, Field, PositiveInt

from evals_tui.bundle.records.record import Record
from evals_tui.fixture.admission import NotAdmitted
from evals_tui.fixture.base import Model
from evals_tui.fixture.command.facts import CommandFacts
from evals_tui.fixture.models import MOST_TRIALS
from evals_tui.responses.refusal.cues import Cue


class Repo(Model):
    sha: str | None = None
    ref: str | None = None
    dirty: bool | None = None


class Shard(Model):
    number: int
    """Shards are numbered from 1."""
    of: PositiveInt

    def holds(self, case_index: int) -> bool:
        return case_index % self.of + 1 == self.number


class Timeouts(Model):
    forced_seconds: float | None = None
    """Overrides every case's limit."""
    default_seconds: float | None = None
    """The limit for a case that has none of its own."""


class StartRecord(Record):
    """How a run was run. A run has one for each shard, retry and resumption."""

    kind: Literal["start"] = "start"
    run_id: str
    at: AwareDatetime
    skill: str
    label: str | None = None
    fixture_sha256: str
    """The hash of the author's file."""
    stored_sha256: str
    """The hash of the masked copy in the bundle."""
    fixture_path: str | None = None
    """The author's file, relative to the bundle; None for imported responses."""
    repo_path: str | None = None
    """The same file, relative to the root of its git repository."""
    source_id: str | None = None
    source_detail: str | None = None
    """A hash of what `source_id` leaves out, such as modes; None in older runs."""
    source_unknown: str | None = None
    """Why there is no `source_id`, if git failed."""
    source_whole: bool = False
    """Git or `source_paths` said which files make up the source. False in older runs."""
    subject_id: str | None = None
    """A hash of the subject files and of the scripts that commands name; None in older runs."""
    variables: dict[str, str] = Field(default_factory=dict)
    """A hash of each variable of `env_vars` that was set and is no secret."""
    checks_source: bool = False
    """The promise that this part's last trial has a `source_check`."""
    repo: Repo = Repo.model_construct()
    subject_files: dict[str, str | None] = Field(default_factory=dict)
    """The blob of each file, by its name; None if it was too large to keep."""
    saw: tuple[str, ...] | None = None
    """The runs of the same fixture and source that the bundle had; None in older runs."""
    not_admitted: dict[str, NotAdmitted] | None = None
    """The cases that are no evidence, found before masking changed their hashes; None in older runs."""
    exploratory: bool = False
    selected: tuple[str, ...] | None = None
    """The cases that it was meant to run; None for the whole fixture."""
    picked_by: str | None = None
    """How they were chosen: `name`, `sample`, `only` (by their results) or `marks` (by a reviewer)."""
    shard: Shard | None = None
    timeouts: Timeouts = Timeouts.model_construct()
    trial_counts: dict[str, Annotated[int, Field(le=MOST_TRIALS)]] = Field(default_factory=dict)
    """The number of trials of each imported case that doesn't have the fixture's number."""
    readings: tuple[CommandFacts, ...]
    """What each case's command does, in the fixture's order."""
    missing_variables: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    import_id: str | None = None
    """The same for all the runs that one import made."""
    should_assumed: bool = False
    """Nothing said which imported prompts should be refused, so all were taken as ones to answer."""
    cues: tuple[Cue, ...] = ()
    """The user's own cues, which the detector had beside the shipped ones."""

    def tests_the_same_as(self, other: "StartRecord") -> bool:
        """The same fixture and source, as far as is known: an unknown source may be any."""
        pairs = ((self.source_id, other.source_id), (self.source_detail, other.source_detail))
        same_source = all(mine == theirs or None in (mine, theirs) for mine, theirs in pairs)
        return self.fixture_sha256 == other.fixture_sha256 and same_source

    @property
    def blobs(self) -> set[str]:
        return set(filter(None, self.subject_files.values()))
