"""Which cases a change fixed or broke, in the shape that the JSON of `compare` gives them."""

from typing import NamedTuple

from evals_tui.bundle.records.trial import Outcome
from evals_tui.bundle.records.verdict import VerdictRecord
from evals_tui.fixture.base import Model
from evals_tui.fixture.should import Should
from evals_tui.report.building import verdict_reports
from evals_tui.report.run_score import RunScore
from evals_tui.report.schema import VerdictReport
from evals_tui.responses.refusal.labels import Refusal, RefusalLabel
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.responses import ResponseScore, ReviewStatus


class ComparedSide(Model):
    """A case in one of the two runs."""

    outcome: Outcome
    wrong: str | None
    """Why it is wrong, if it is."""
    problems: list[str]
    response: str | None
    """The response that is wrong, else the first."""
    response_id: str | None
    refusal: Refusal | None
    trials: int
    """How many trials gave a response."""
    wrong_trials: int
    confirmed: bool
    """People rejected what is wrong, or accepted all of what is right."""

    @property
    def why(self) -> str:
        """Why it is wrong, with the checks that it failed."""
        return ": ".join(filter(None, (self.wrong, "; ".join(self.problems))))


class ComparedCase(Model):
    case: str
    prompt: str | None
    should: Should | None
    before: ComparedSide | None
    """None if the earlier run didn't try the case."""
    after: ComparedSide
    notes: list[VerdictReport]

    @property
    def new(self) -> bool:
        return not (self.before and self.before.trials)

    @property
    def counts(self) -> str:
        """`3/3 to 1/3 wrong, confirmed by a person`."""
        after = f"{self.after.wrong_trials}/{self.after.trials}"
        before = (
            f"{self.before.wrong_trials}/{self.before.trials} to " if self.before and not self.new else ""
        )
        return (
            f"{before}{after} wrong, {'confirmed' if self.after.confirmed else 'not confirmed'} by a person"
        )


class CaseChanges(NamedTuple):
    fixed: list[ComparedCase]
    still_wrong: list[ComparedCase]
    newly_wrong: list[ComparedCase]
    not_compared: list[str]
    """Cases that the later run blocked, left out or no longer has: none of them counts as fixed."""


def compare_cases(before: RunScore, after: RunScore) -> CaseChanges:
    found = CaseChanges([], [], [], [case.name for case in before.cases if case.name not in after.positions])
    for later in after.cases:
        earlier = before.case(later.name)
        earlier = earlier if earlier and earlier.trials else None
        was_wrong = earlier and is_wrong(earlier)
        if is_wrong(later):
            (found.still_wrong if was_wrong else found.newly_wrong).append(_case(earlier, later))
        elif later.outcome is not Outcome.PASS:
            found.not_compared.append(later.name)
        elif was_wrong:
            found.fixed.append(_case(earlier, later))
    return found


def is_wrong(score: CaseScore) -> bool:
    return any(_why_wrong(score, response) for response in score.responses)


def _case(before: CaseScore | None, after: CaseScore) -> ComparedCase:
    notes: dict[str, VerdictRecord] = {}
    for score in filter(None, (before, after)):
        shown, item = _response_to_show(score), score.remediation
        notes |= {
            each.id: each for each in (*(item.notes if item else ()), *(shown.verdicts if shown else ()))
        }
    return ComparedCase(
        case=after.name,
        prompt=after.case.prompt or after.case.stdin,
        should=after.review.should,
        before=_side(before) if before else None,
        after=_side(after),
        notes=verdict_reports(sorted(notes.values(), key=lambda note: (note.at, note.id))),
    )


def _side(score: CaseScore) -> ComparedSide:
    shown = _response_to_show(score)
    wrong = _why_wrong(score, shown) if shown else None
    rejected = any(response.rejected for response in score.responses)
    return ComparedSide(
        outcome=score.outcome,
        wrong=wrong,
        problems=list(score.problems),
        response=shown.text if shown else None,
        response_id=shown.id if shown else None,
        refusal=shown.refusal if shown else None,
        trials=sum(len(each.trials) for each in score.responses),
        wrong_trials=sum(len(each.trials) for each in score.responses if _why_wrong(score, each)),
        confirmed=rejected if wrong else score.status is ReviewStatus.ACCEPTED,
    )


def _response_to_show(score: CaseScore) -> ResponseScore | None:
    """One that people spoke against, else one that failed, else one that is flagged, else the first."""
    return min(
        score.responses,
        key=lambda each: (not (each.rejected or each.disputed), not each.failed, not _why_wrong(score, each)),
        default=None,
    )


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
