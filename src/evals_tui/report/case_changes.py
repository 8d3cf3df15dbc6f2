"""What a change did: which cases are right or wrong in one run and in another. It claims no readiness."""

from dataclasses import dataclass

from evals_tui.bundle.records.trial import Outcome
from evals_tui.report.run_score import RunScore
from evals_tui.responses.refusal.labels import RefusalLabel
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.responses import ResponseScore, ReviewStatus


@dataclass(frozen=True)
class Side:
    """A case in one of the two runs."""

    score: CaseScore
    wrong: str | None
    """Why it is wrong, if it is."""
    response: ResponseScore | None
    """The one that is wrong, else the first."""
    wrong_trials: int

    @property
    def confirmed(self) -> bool:
        """Whether people say so too: they rejected what is wrong, or accepted all of what is right."""
        if self.wrong:
            return any(response.rejected for response in self.score.responses)
        return self.score.status is ReviewStatus.ACCEPTED


@dataclass(frozen=True)
class Change:
    case: str
    before: Side | None
    """None if the earlier run didn't have the case, or didn't run it."""
    after: Side


@dataclass(frozen=True)
class Comparison:
    before: RunScore
    after: RunScore
    fixed: list[Change]
    still_wrong: list[Change]
    newly_wrong: list[Change]
    not_compared: list[str]
    """Cases that the later run blocked, left out or no longer has: none of them counts as fixed."""


def compare(before: RunScore, after: RunScore) -> Comparison:
    gone = [score.name for score in before.cases if score.name not in after.positions]
    found = Comparison(before, after, [], [], [], gone)
    for score in after.cases:
        earlier = before.case(score.name)
        change = Change(score.name, _side(earlier) if earlier and earlier.trials else None, _side(score))
        was_wrong = change.before and change.before.wrong
        if change.after.wrong:
            (found.still_wrong if was_wrong else found.newly_wrong).append(change)
        elif score.outcome is not Outcome.PASS:
            found.not_compared.append(score.name)
        elif was_wrong:
            found.fixed.append(change)
    return found


def is_wrong(score: CaseScore) -> bool:
    return any(_why_wrong(score, response) for response in score.responses)


def _side(score: CaseScore) -> Side:
    wrong = [(why, response) for response in score.responses if (why := _why_wrong(score, response))]
    if not wrong:
        return Side(score, None, score.responses[0] if score.responses else None, 0)
    why, response = min(
        wrong, key=lambda pair: (not (pair[1].rejected or pair[1].disputed), not pair[1].failed)
    )
    return Side(score, why, response, sum(len(each.trials) for _, each in wrong))


def _why_wrong(score: CaseScore, response: ResponseScore) -> str | None:
    should = score.review.should
    if response.rejected or response.disputed:
        return "rejected" if response.rejected else "disputed"
    if response.failed:
        return "failed"
    if not response.opposes(should) or response.accepted(score.review):
        return None
    partial = response.refusal.label is RefusalLabel.PARTIAL
    return f"should {should}, and reads as " + ("a partial refusal" if partial else "if it doesn't")
