"""What the user says of a file that is to be read, and which of its columns the command needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from evals_tui.bundle.records.verdict import Verdict
from evals_tui.fixture.should import Should

ALL_LISTS = "*"
"""As the part of a JSON file: all of its lists that fit, one after another."""


class Role(StrEnum):
    """What a column holds. Where it has a flag, that is `--ROLE-column`."""

    PROMPT = "prompt"
    RESPONSE = "response"
    ID = "id"
    SHOULD = "should"
    MESSAGES = "messages"
    RUN = "run"
    VERDICT = "verdict"
    REVIEWER = "reviewer"
    NOTE = "note"
    FIX_IN = "fix_in"
    RESPONSE_ID = "response_id"
    CONTEXT = "context"
    TAG = "tag"
    IGNORE = "ignore"


SHARED_ROLES = (Role.RESPONSE, Role.CONTEXT, Role.TAG, Role.IGNORE)
"""Several columns may have one of these. Each column of responses is then a run."""
VERDICT_ROLES = (Role.VERDICT, Role.REVIEWER, Role.NOTE, Role.FIX_IN)

Meaning = Mapping[Should, Verdict]
"""The verdict that a word stands for, by what its case should do."""


class RefuseWhen(NamedTuple):
    column: str
    pattern: str
    """A glob, in any letter case."""


@dataclass(frozen=True)
class ReadOptions:
    required: tuple[Role, ...] = (Role.PROMPT, Role.RESPONSE)
    optional: tuple[Role, ...] = ()
    """Roles to look for, beside the id and the should, which always are."""
    named: Mapping[Role, Sequence[str]] = field(default_factory=dict)
    """The columns that the user gives each role."""
    part: str | None = None
    """A workbook's sheet, or the key of a list in JSON."""
    encoding: str | None = None
    should: Should | None = None
    """For the rows that don't say."""
    refuse_when: Sequence[RefuseWhen] = ()
    no_verdicts: bool = False
    reviewer: str | None = None
    """For the verdicts that name none."""
    verdict_words: Mapping[str, Meaning] = field(default_factory=dict)
    conversations: bool = False
    """Take a `messages` column even where there is a prompt column."""
    prompt: str | None = None
    """For a transcript that doesn't hold its own."""
    requests: Path | None = None
    """The input of a batch."""

    @property
    def all_names(self) -> list[str]:
        """Every column that the user names, for whatever use."""
        return [*dict.fromkeys(chain(*self.named.values(), (rule.column for rule in self.refuse_when)))]
