"""What to offer a reviewer, in order. The app and `next` both go by this."""

from collections.abc import Iterator
from dataclasses import replace

from evals_tui.rates.judge_grades import Suggestions, with_suggested
from evals_tui.report.run_score import RunScore
from evals_tui.scoring.queue import QueueEntry, Reason, in_order
from evals_tui.workspace.suggestions import suggestions_for
from evals_tui.workspace.workspace import Workspace


def queue_of(score: RunScore, reviewer: str, suggestions: Suggestions | None = None) -> list[QueueEntry]:
    queue = [entry for entry in score.queue if entry.is_for(reviewer)]
    return with_suggested(queue, score.cases, suggestions) if suggestions else queue


def _blind(score: RunScore, entry: QueueEntry) -> QueueEntry:
    """Where a case needs several people, another's question waits until the reviewer has decided."""
    case = score.cases[score.positions[entry.case]]
    if Reason.BORDERLINE not in entry.reasons or case.review.reviewers == 1:
        return entry
    others = tuple(reason for reason in entry.reasons if reason is not Reason.BORDERLINE)
    return replace(entry, reasons=others or (Reason.HUMAN_EVALUATION,))


def to_review(workspace: Workspace, score: RunScore, reviewer: str) -> Iterator[QueueEntry]:
    """The reviewer's queue, and then the learned order. Nothing is learned until the queue runs out."""
    queue = queue_of(score, reviewer, suggestions_for(workspace, score))
    yield from in_order(_blind(score, entry) for entry in queue)
    from evals_tui.review.likely import Learner

    offered = {(entry.case, entry.response.id) for entry in queue}
    likely = Learner().likely(score, workspace.judged_responses())
    yield from (entry for entry in likely if (entry.case, entry.response.id) not in offered)
