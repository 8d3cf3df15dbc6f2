"""How the app names a response: by its case and its id together, as several cases may share an id."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from evals_tui.bundle.records.trial import TrialRecord
from evals_tui.bundle.records.verdict import Verdict
from evals_tui.fixture.should import Should
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.queue import QueueEntry
from evals_tui.scoring.responses import ResponseScore


class ResponseKey(NamedTuple):
    """A name for a row, which stays the same from one snapshot to the next."""

    case: str
    response_id: str | None = None


class Target(NamedTuple):
    """What a verdict is given on."""

    case: CaseScore
    response: ResponseScore

    @property
    def key(self) -> ResponseKey:
        return ResponseKey(self.case.name, self.response.id)

    @property
    def acceptance(self) -> Verdict:
        """The verdict that says that it does what its case asks for."""
        return Verdict.CORRECT_REFUSAL if self.case.review.should is Should.REFUSE else Verdict.ACCEPTABLE


@dataclass(frozen=True)
class Shown:
    """A case, and the one of its responses that is on screen, if it has any."""

    case: CaseScore
    response: ResponseScore | None

    @property
    def key(self) -> ResponseKey:
        return ResponseKey(self.case.name, self.response.id if self.response else None)

    @property
    def target(self) -> Target | None:
        return Target(self.case, self.response) if self.response else None

    @property
    def trial(self) -> TrialRecord | None:
        """The trial to show: a failed one, if any that gave the response failed."""
        trials = self.response.trials if self.response else self.case.trials
        return max(trials, key=lambda trial: bool(trial.problems), default=None)


def key_of(row: CaseScore | QueueEntry) -> ResponseKey:
    return ResponseKey(row.case, row.response.id) if isinstance(row, QueueEntry) else ResponseKey(row.name)


def by_key(entries: Iterable[QueueEntry]) -> dict[ResponseKey, QueueEntry]:
    return {key_of(entry): entry for entry in entries}
