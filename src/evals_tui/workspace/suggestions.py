"""Add and read a bundle's suggestions. They lie apart from all that a score is made of."""

from collections.abc import Iterable
from dataclasses import dataclass

from evals_tui.bundle.appender import Appender
from evals_tui.bundle.layout import SUGGESTIONS
from evals_tui.bundle.records.record import now
from evals_tui.bundle.records.suggestion import LONGEST_REASON, SuggestionRecord
from evals_tui.bundle.records.verdict import Verdict
from evals_tui.bundle.suggestion_files import has_suggestions, read_suggestions, versions_of
from evals_tui.rates.judge_grades import Suggestions
from evals_tui.report.run_score import RunScore
from evals_tui.run.masking import Masker
from evals_tui.safe_text import storable
from evals_tui.workspace.workspace import Workspace

_LONGEST_NAME = 200


@dataclass(frozen=True)
class NewSuggestion:
    judge: str
    run_id: str
    case: str
    response_id: str
    verdict: Verdict | None
    """None for a reply that couldn't be read."""
    reason: str = ""


class SuggestionWriter:
    """All that one writer adds goes into one file. Use it from one thread at a time."""

    def __init__(self, workspace: Workspace) -> None:
        self._appender = Appender(workspace.bundle, workspace.bundle.root / SUGGESTIONS)
        self._masker = Masker()

    def add(self, suggestions: Iterable[NewSuggestion]) -> None:
        """Secrets are masked, and a long reason is cut. They are on disk when this returns."""
        if lines := b"".join(self._record(each).sealed()[1] for each in suggestions):
            self._appender.append(lines, sync=True)

    def _record(self, new: NewSuggestion) -> SuggestionRecord:
        return SuggestionRecord(
            by="machine",
            judge=self._stored(new.judge, _LONGEST_NAME),
            response_id=new.response_id,
            verdict=new.verdict,
            reason=self._stored(new.reason, LONGEST_REASON),
            at=now(),
            run_id=storable(new.run_id),
            case=new.case,
        )

    def _stored(self, text: str, most: int) -> str:
        masked = self._masker.text(storable(text)).strip()
        return masked if len(masked) <= most else masked[: most - 1] + "…"


def suggestions_version(workspace: Workspace) -> object:
    """A token that changes whenever a suggestion comes or goes."""
    return versions_of(workspace.bundle)


def suggestions_for(workspace: Workspace, score: RunScore) -> Suggestions:
    """Those on the run's responses, in whichever run they were given."""
    if not has_suggestions(workspace.bundle):
        return Suggestions()
    ids = frozenset(response.id for case in score.cases for response in case.responses)
    found = read_suggestions(workspace.bundle, ids)
    return Suggestions(found.records, damaged=found.damaged)
