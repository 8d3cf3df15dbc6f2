"""Blind review: where a case needs several people, others' verdicts stay hidden until the reviewer gives one.

A verdict shows in statuses, queues, causes and rates. So none of those is censored: instead, all that the
reviewer sees is scored from a workspace that lacks the hidden verdicts.
"""

from collections.abc import Sequence
from typing import NamedTuple

from evals_tui.bundle.records.standing import person
from evals_tui.bundle.records.verdict import VerdictRecord
from evals_tui.report.run_score import RunScore
from evals_tui.review.targets import ResponseKey
from evals_tui.workspace.workspace import Workspace


class Visible(NamedTuple):
    workspace: Workspace
    """It lacks the hidden verdicts, so it is for reading only."""
    hidden: frozenset[ResponseKey] = frozenset()
    """The responses of the run on which a hidden verdict stands."""
    hides_any: bool = False
    """Whether any verdict is hidden, in this run or another."""


class BlindReview:
    """Works out what a reviewer may see. Use it from one thread at a time."""

    def __init__(self, workspace: Workspace) -> None:
        self.ended = False
        self._workspace = workspace
        self._records: list[VerdictRecord] = []
        self._view = workspace.with_verdicts(self._records)

    def visible(self, run_id: str, reviewer: str) -> Visible:
        workspace = self._workspace
        score, records = workspace.score(run_id), workspace.verdicts
        if self.ended or all(case.review.reviewers == 1 for case in score.cases):
            return Visible(workspace)
        # Even with nothing to hide yet, as another's verdict may reach the workspace at any moment.
        ids = _to_hide(workspace, score, records, reviewer)
        shown = {record.id: record for record in records if record.response_id not in ids}
        if any(record.id not in shown for record in self._records):
            self._records = []
            self._view = workspace.with_verdicts(self._records)
        known = {record.id for record in self._records}
        self._records += [record for id, record in shown.items() if id not in known]
        hidden = (
            ResponseKey(c.name, r.id) for c in score.cases for r in c.responses if r.id in ids and r.verdicts
        )
        return Visible(self._view, frozenset(hidden), hides_any=bool(ids))


def _to_hide(
    workspace: Workspace, score: RunScore, records: Sequence[VerdictRecord], reviewer: str
) -> set[str]:
    """The ids of the responses whose verdicts to hide. One that the reviewer ever judged stays open."""
    me = person(reviewer)
    others = {name for name in {record.reviewer for record in records} if person(name) != me}
    shared = {case.name: case for case in score.cases if case.review.reviewers > 1}
    here = {response.id for case in shared.values() for response in case.responses}
    earlier = {run.id for run in workspace.runs if run.order < score.run.order}

    def may_be_judged(record: VerdictRecord) -> bool:
        """A response that this run has replaced is past judging, and a recheck needs its note."""
        case = shared.get(record.case)
        return record.response_id in here or bool(case and not (case.responses and record.run_id in earlier))

    own = {record.response_id for record in records if record.reviewer not in others}
    return {record.response_id for record in records if may_be_judged(record)} - own
