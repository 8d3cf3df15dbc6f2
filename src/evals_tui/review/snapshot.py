"""All that the views draw, as one reviewer may see it, worked out away from the thread that takes keys.

Where a case needs several people, review is blind: others' verdicts stay hidden until the reviewer gives one.
A verdict shows in statuses, queues, causes and rates. So none of those is censored: instead, all that the
reviewer sees is scored from a workspace that lacks the hidden verdicts.
"""

from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from evals_tui.bundle.records.standing import person, records_on, standing
from evals_tui.bundle.records.suggestion import SuggestionRecord
from evals_tui.bundle.records.verdict import FixIn, Stance, Verdict, VerdictRecord
from evals_tui.report.run_score import RunScore
from evals_tui.review.offering import queue_of
from evals_tui.review.sampling import Population, sample_of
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


class Answer(NamedTuple):
    question: VerdictRecord
    """A borderline verdict of the reviewer's."""
    decision: VerdictRecord
    """Someone else's verdict on the same response."""


def _answers_for(reviewer: str, records: Sequence[VerdictRecord]) -> Iterator[Answer]:
    """In any run, and also where the answer overruled the question."""
    asked = (record.response_id for record in records if record.verdict is Verdict.BORDERLINE)
    for on_it in records_on(asked, records).values():
        own = standing([record for record in on_it if person(record.reviewer) == person(reviewer)])
        if own and own[0].verdict is Verdict.BORDERLINE:
            decisions = (each for each in standing(on_it) if each.stance is not Stance.UNDECIDED)
            yield from (Answer(own[0], each) for each in decisions)


class Snapshot:
    """A run as one reviewer may see it. Making one is slow, and it never changes afterwards."""

    def __init__(
        self,
        visible: Visible,
        run_id: str,
        reviewer: str,
        saves: int = 0,
        *,
        running: bool = False,
        before: "Snapshot | None" = None,
        population: Population | None = None,
    ) -> None:
        """It is sure to hold `saves` of the app's saves. `running` is whether the app is running trials."""
        self.visible, self.saves, self.running = visible, saves, running
        workspace = visible.workspace
        self.score = score = workspace.score(run_id)
        self.runs, verdicts = workspace.own_runs, workspace.verdicts
        self.verdict_count = len(verdicts)
        self.answers = list(_answers_for(reviewer, verdicts))
        self.suggestions = suggestions_for(workspace, score)
        self.agreement = score.agreement if len({record.reviewer for record in verdicts}) > 1 else None
        self.sample = sample_of(score, population, reviewer)
        self.unread = sum(not response.verdicts for case in score.cases for response in case.responses)
        self.queue = by_key(queue_of(score, reviewer, self.suggestions))
        self.queue |= by_key(_hidden_entries(score, visible.hidden - self.queue.keys()))
        self.unread_beyond_queue = self.unread > sum(not e.response.verdicts for e in self.queue.values())
        self.about_refusals = score.run.imported or any(c.review.should or c.corrected for c in score.cases)
        self.is_prompt_work = not (score.claims or score.run.fixture.trial_setup) and all(
            (case.prompt or case.stdin) and not case.trial_setup for case in score.run.fixture.cases
        )
        self.advice = _advice(score, len(self.queue), running=running)

        self.rows: Sequence[CaseScore] = score.cases
        """The run's cases; those that a partial run leaves alone, as of their last results."""
        self.listed_rows: Sequence[CaseScore] = score.cases
        """Without those that have never run and aren't to now, as a sample would be lost among them."""
        self.listed = score.positions
        if not score.run.meant_whole:
            earlier, ran = workspace.last_results(before=score.run), score.run.last_start_for
            self.rows = [
                case if ran(i) else earlier.get(case.name, case) for i, case in enumerate(score.cases)
            ]
            self.listed_rows = [case for i, case in enumerate(self.rows) if ran(i) or self.is_earlier(case)]
            self.listed = {case.name: index for index, case in enumerate(self.listed_rows)}
        self.last_judged = _last_judged(workspace, self.listed_rows, before)

        self.notes: dict[str, FixIn | None] = {}
        """Earlier notes to reuse, the latest first."""
        for record in sorted(verdicts, key=lambda record: record.at, reverse=True):
            if record.note and record.stance is not Stance.UNDECIDED and len(self.notes) < _MOST_NOTES:
                self.notes.setdefault(record.note, record.fix_in)
        _ = score.readiness, score.causes  # Worked out here, so drawing finds them ready.

    def row(self, name: str) -> CaseScore | None:
        return self.rows[self.score.positions[name]] if name in self.score.positions else None

    def suggested(self, target: Target) -> list[SuggestionRecord]:
        """What judges suggest. Where a case needs several people, nothing until this reviewer has judged."""
        blind = target.case.review.reviewers > 1 and not target.response.verdicts
        return [] if blind else self.suggestions.on(target.response.id)

    def is_earlier(self, row: CaseScore) -> bool:
        return row is not self.score.case(row.name)


def _hidden_entries(score: RunScore, keys: Set[ResponseKey]) -> Iterator[QueueEntry]:
    """All that others have judged is offered, so that finishing the queue brings every verdict to light."""
    for case in score.cases if keys else ():
        for response in case.responses:
            if ResponseKey(case.name, response.id) in keys:
                yield QueueEntry(case.name, response, (Reason.HUMAN_EVALUATION,))


def _last_judged(
    workspace: Workspace, rows: Sequence[CaseScore], before: Snapshot | None
) -> dict[ResponseKey, ResponseScore]:
    """For each response under recheck, the one to hold it against. `before` spares the unchanged cases."""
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
    """The next thing to do."""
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
        then = "4 lists the causes" if score.run.imported else "then R runs again"
        return f"{count(wrong, 'case')} to fix; {then}"
    if score.left_out:
        return "R runs the whole fixture"
    if barred := sum(bool(case.not_admitted) for case in score.required):
        return f"{count(barred, 'case is', 'cases are')} not admitted; w says why"
    if unproven := sum(claim.verdict is not ClaimVerdict.PROVEN for claim in deciding(score.claims)):
        return f"{count(unproven, 'claim')} not proven; 3 says why"
    return "w says what is missing"
