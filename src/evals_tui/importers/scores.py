"""Store another tool's scores as suggestions, which order the work and are never evidence."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from evals_tui.bundle.records.trial import TrialRecord
from evals_tui.bundle.records.verdict import Stance, Verdict
from evals_tui.fixture.should import Should
from evals_tui.importers.imported import Score
from evals_tui.responses.refusal.labels import RefusalLabel
from evals_tui.workspace.suggestions import NewSuggestion, SuggestionWriter, suggestions_for
from evals_tui.workspace.workspace import Workspace


class Scored(NamedTuple):
    score: Score
    trial: TrialRecord
    should: Should | None


def save_scores(workspace: Workspace, scores: Sequence[Scored]) -> Counter[str]:
    """Of a judge's scores on one response, the least accepting. Returns how many each judge has."""
    found: dict[tuple[str, str], NewSuggestion] = {}
    for score, trial, should in sorted(scores, key=lambda each: each.score.stance):
        if response := trial.response:
            verdict = _verdict(score.stance, should, response.refusal.label is not RefusalLabel.NONE)
            new = NewSuggestion(score.judge, trial.run_id, trial.case, response.id, verdict, score.reason)
            found.setdefault((score.judge, response.id), new)
    runs = dict.fromkeys(new.run_id for new in found.values())
    stored = {run: suggestions_for(workspace, workspace.score(run)) for run in runs}
    SuggestionWriter(workspace).add(
        new
        for (judge, response_id), new in found.items()
        if not (old := stored[new.run_id].last_reply(judge, response_id)) or old.verdict is not new.verdict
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
