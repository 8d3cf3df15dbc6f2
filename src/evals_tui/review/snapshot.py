"""All that the views draw, worked out away from the thread that takes keys."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

from evals_tui.bundle.records.run import Run
from evals_tui.bundle.records.suggestion import SuggestionRecord
from evals_tui.bundle.records.verdict import FixIn
from evals_tui.rates.agreement import Agreement
from evals_tui.rates.judge_grades import Suggestions
from evals_tui.report.run_score import RunScore
from evals_tui.review.blind import BlindReview, Visible
from evals_tui.review.offering import queue_of
from evals_tui.review.sampling import Population, Sample, sample_of
from evals_tui.review.targets import ResponseKey, Target, by_key
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.claims import ClaimVerdict, deciding
from evals_tui.scoring.outcomes import Readiness
from evals_tui.scoring.queue import QueueEntry, Reason
from evals_tui.scoring.responses import ResponseScore
from evals_tui.wording import count
from evals_tui.workspace.suggestions import suggestions_for
from evals_tui.workspace.workspace import Workspace

_MOST_NOTES = 50


@dataclass(frozen=True, eq=False)
class Snapshot:
    visible: Visible
    """All the rest is as this reviewer may see it."""
    score: RunScore
    suggestions: Suggestions
    agreement: Agreement | None
    rows: Sequence[CaseScore]
    """The run's cases; those that a partial run leaves alone, as of their last results."""
    listed: Mapping[str, int]
    """The rows worth listing, by name, each with its place among those. One with no result, that the run
    leaves alone, is not: a sample of a large fixture would be lost among them."""
    listed_rows: Sequence[CaseScore]
    queue: Mapping[ResponseKey, QueueEntry]
    """What this reviewer is offered, in order. The order may differ from one snapshot to the next."""
    unread: int
    """How many of the run's responses have no verdict."""
    sample: Sample
    running: bool
    """Whether this app is running trials."""
    last_judged: Mapping[ResponseKey, ResponseScore]
    """For each response of a case under recheck: the response that it is to be held against."""
    runs: Sequence[Run]
    verdicts: int
    """How many records the reviews have."""
    notes: Mapping[str, FixIn | None]
    """Earlier notes to reuse, the latest first."""
    advice: str
    """The next thing to do."""
    saves: int
    """How many of this app's saves it is sure to hold."""

    def row(self, name: str) -> CaseScore | None:
        return self.rows[self.score.positions[name]] if name in self.score.positions else None

    def suggested(self, target: Target) -> list[SuggestionRecord]:
        """None for a case that needs several people, until this reviewer's own verdict has opened it."""
        blind = target.case.review.reviewers > 1 and not target.response.verdicts
        return [] if blind else self.suggestions.on(target.response.id)

    def is_earlier(self, row: CaseScore) -> bool:
        return row is not self.score.case(row.name)


def take_snapshot(
    blind_review: BlindReview,
    run_id: str,
    reviewer: str,
    saves: int,
    *,
    running: bool,
    before: Snapshot | None = None,
    population: Population | None = None,
) -> Snapshot:
    visible = blind_review.visible(run_id, reviewer)
    workspace = visible.workspace
    score = workspace.score(run_id)
    suggestions = suggestions_for(workspace, score)
    rows: Sequence[CaseScore] = score.cases
    listed_rows, listed = rows, score.positions
    if not score.run.meant_whole:
        earlier = workspace.last_results(before=score.run)
        rows = [c if score.run.last_start_for(i) else earlier.get(c.name, c) for i, c in enumerate(rows)]
        listed_rows = [
            c for i, c in enumerate(rows) if c is not score.cases[i] or score.run.last_start_for(i)
        ]
        listed = {case.name: index for index, case in enumerate(listed_rows)}
    queue = by_key(queue_of(score, reviewer, suggestions))
    queue |= by_key(_hidden_entries(score, visible.hidden - queue.keys()))
    sample = sample_of(score, population, reviewer)
    notes: dict[str, FixIn | None] = {}
    verdicts = workspace.verdicts
    for record in sorted(verdicts, key=lambda record: record.at, reverse=True):
        if record.note and len(notes) < _MOST_NOTES:
            notes.setdefault(record.note, record.fix_in)
    _ = score.readiness, score.causes  # Worked out here, and kept, so that drawing finds them ready.
    return Snapshot(
        visible,
        score,
        suggestions,
        score.agreement if len({record.reviewer for record in verdicts}) > 1 else None,
        rows,
        listed,
        listed_rows,
        queue,
        sum(not response.verdicts for case in score.cases for response in case.responses),
        sample,
        running,
        _last_judged(workspace, listed_rows, before),
        workspace.own_runs,
        len(verdicts),
        notes,
        _advice(score, len(queue), running=running),
        saves,
    )


def _hidden_entries(score: RunScore, keys: Set[ResponseKey]) -> Iterator[QueueEntry]:
    """All that others have judged is offered, so that finishing the queue brings every verdict to light."""
    for case in score.cases if keys else ():
        for response in case.responses:
            if ResponseKey(case.name, response.id) in keys:
                yield QueueEntry(case.name, response, (Reason.HUMAN_EVALUATION,))


def _last_judged(
    workspace: Workspace, rows: Sequence[CaseScore], before: Snapshot | None
) -> dict[ResponseKey, ResponseScore]:
    """A case that was not scored again keeps what it had in the snapshot `before`."""
    found = {}
    for case in rows:
        for response in case.responses if case.recheck else ():
            key = ResponseKey(case.name, response.id)
            if before and before.row(case.name) is case:
                judged = before.last_judged.get(key)
            else:
                judged = workspace.last_judged(response.trials[0].run_id, case.name, response.id)
            if judged:
                found[key] = judged
    return found


def _advice(score: RunScore, queue: int, *, running: bool) -> str:
    if score.damage:
        return "the bundle is damaged; w says where"
    if score.readiness is Readiness.READY:
        return "x exports the evidence"
    if awaiting := sum(case.status.awaits for case in score.cases):
        return count(awaiting, "case awaits", "cases await") + " review"
    if queue:
        return count(queue, "response is", "responses are") + " worth a look"
    if running:
        return "running"
    if score.left_out and score.run.meant_whole:
        return f"{count(score.left_out, 'trial')} didn't run; s resumes"
    if wrong := sum(case.failed_or_rejected for case in score.required):
        return f"{count(wrong, 'case')} to fix" + (
            "; 4 lists the causes" if score.run.imported else "; then R runs again"
        )
    if score.left_out:
        return "R runs the whole fixture"
    if barred := sum(bool(case.not_admitted) for case in score.required):
        return f"{count(barred, 'case is', 'cases are')} not admitted; w says why"
    if unproven := sum(claim.verdict is not ClaimVerdict.PROVEN for claim in deciding(score.claims)):
        return f"{count(unproven, 'claim')} not proven; 3 says why"
    return "w says what is missing"
