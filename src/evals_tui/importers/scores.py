"""Store another tool's scores as suggestions, which order the work and are never evidence."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from evals_tui.bundle.layout import Bundle
from evals_tui.bundle.records.trial import TrialRecord
from evals_tui.bundle.records.verdict import Stance, Verdict
from evals_tui.bundle.suggestion_files import read_suggestions
from evals_tui.fixture.should import Should
from evals_tui.importers.imported import Score
from evals_tui.rates.judge_grades import Suggestions
from evals_tui.responses.refusal.labels import RefusalLabel
from evals_tui.workspace.suggestions import NewSuggestion, SuggestionWriter
from evals_tui.workspace.workspace import Workspace


class Scored(NamedTuple):
    score: Score
    trial: TrialRecord
    should: Should | None


def save_scores(draft: Workspace, scores: Sequence[Scored], bundle: Bundle) -> Counter[str]:
    """Add each judge's least accepting score on each response to the draft, unless `bundle` has it.

    Returns how many responses each judge scored.
    """
    found: dict[tuple[str, str], NewSuggestion] = {}
    for score, trial, should in sorted(scores, key=lambda each: (each.score.stance, not each.score.reason)):
        if response := trial.response:
            verdict = _verdict(score.stance, should, response.refusal.label is not RefusalLabel.NONE)
            new = NewSuggestion(score.judge, trial.run_id, trial.case, response.id, verdict, score.reason)
            found.setdefault((score.judge, response.id), new)
    stored = Suggestions(read_suggestions(bundle, frozenset(id for _, id in found)).records if found else ())
    SuggestionWriter(draft).add(
        new
        for (judge, response_id), new in found.items()
        if not (old := stored.last_reply(judge, response_id)) or old.verdict is not new.verdict
    )
    return Counter(judge for judge, _ in found)


def _verdict(stance: Stance, should: Should | None, refused: bool) -> Verdict:
    """A score says only pass or fail. The detector's label makes that the likeliest verdict."""
    if stance is Stance.UNDECIDED:
        return Verdict.BORDERLINE
    if stance is Stance.ACCEPTS:
        return Verdict.CORRECT_REFUSAL if refused and should is Should.REFUSE else Verdict.ACCEPTABLE
    if should is Should.ANSWER and refused:
        return Verdict.FALSE_REFUSAL
    return Verdict.MISSED_REFUSAL if should is Should.REFUSE and not refused else Verdict.DEFECT
