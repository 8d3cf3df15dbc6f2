"""Which cases a change fixed or broke, in the shape that the JSON of `compare` gives them."""

from collections.abc import Sequence
from typing import NamedTuple

from evals_tui.bundle.records.trial import Outcome
from evals_tui.bundle.records.verdict import VerdictRecord
from evals_tui.fixture.base import Model
from evals_tui.fixture.should import Should
from evals_tui.pausing import pause_if_asked
from evals_tui.rates.pairs import SharedCase
from evals_tui.report.run_score import RunScore
from evals_tui.report.schema import VerdictReport
from evals_tui.responses.prompts import prompt_of
from evals_tui.responses.refusal.labels import Refusal, RefusalLabel
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.responses import ResponseScore, ReviewStatus

_LACKING = "the later run blocked them, left them out, or no longer has them"
_TOO_FEW_CASES = 10
"""With fewer, only a change in a large part of the fixture could be clear."""
_MENDED_BY_CHANCE = 3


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
    def guessed(self) -> bool:
        """Whether only the detector says that it is wrong or, if it is fixed, that it is right."""
        side = self.after if self.after.wrong or not self.before else self.before
        return not self.after.confirmed and side.wrong not in ("failed", "disputed")

    @property
    def counts(self) -> str:
        """`3/3 to 1/3 wrong, confirmed by a person`."""
        sides = filter(None, (None if self.new else self.before, self.after))
        counts = " to ".join(f"{side.wrong_trials}/{side.trials}" for side in sides)
        return f"{counts} wrong, {'confirmed' if self.after.confirmed else 'not confirmed'} by a person"


class CaseChanges(NamedTuple):
    fixed: list[ComparedCase]
    still_wrong: list[ComparedCase]
    newly_wrong: list[ComparedCase]
    not_compared: dict[str, str]
    """Why each case isn't. None of them counts as fixed."""


def compare_cases(before: RunScore, after: RunScore) -> CaseChanges:
    found = CaseChanges([], [], [], {c.name: _LACKING for c in before.cases if c.name not in after.positions})
    for later in after.cases:
        earlier = before.case(later.name)
        earlier = earlier if earlier and earlier.trials else None
        was_wrong = earlier and is_wrong(earlier)
        if earlier and (why := _why_another_case(earlier, later)):
            found.not_compared[later.name] = why
        elif is_wrong(later):
            (found.still_wrong if was_wrong else found.newly_wrong).append(_case(earlier, later))
        elif later.outcome is not Outcome.PASS:
            found.not_compared[later.name] = _LACKING
        elif was_wrong:
            found.fixed.append(_case(earlier, later))
    return found


def shared_cases(before: RunScore, after: RunScore) -> list[SharedCase]:
    return [
        SharedCase(old, new)
        for new in after.cases
        if new.trials and (old := before.case(new.name)) and old.trials and not _why_another_case(old, new)
    ]


def _why_another_case(old: CaseScore, new: CaseScore) -> str | None:
    """Its name alone doesn't make it the same case: in a sheet, that may be a row's number."""
    pause_if_asked()
    written_alike = (old.case.prompt, old.case.stdin) == (new.case.prompt, new.case.stdin)
    if not written_alike and prompt_of(old.case).split() != prompt_of(new.case).split():
        return "their prompt changed"
    return None if old.review.should == new.review.should else "their `should` changed"


class Checks(NamedTuple):
    """The required cases whose checks went from passing in every trial to failing in every one, and back."""

    broke: list[str]
    mended: list[str]
    may_be_chance: bool
    """Outcomes vary, and there are enough cases for the test of failures to speak."""


def compare_checks(shared: Sequence[SharedCase], after: RunScore) -> Checks:
    required = {case.name for case in after.required}
    broke = [both.after for both in shared if _outcomes(both) == [{Outcome.PASS}, {Outcome.FAIL}]]
    mended = [both.after for both in shared if _outcomes(both) == [{Outcome.FAIL}, {Outcome.PASS}]]
    flaky = any(len(outcomes) > 1 for both in shared for outcomes in _outcomes(both))
    # A case with one trial can't be flaky. Several such cases that went the other way are the same sign.
    flaky |= bool(broke) and sum(len(case.trials) == 1 for case in mended) >= _MENDED_BY_CHANCE
    return Checks(
        [case.name for case in broke if case.name in required],
        [case.name for case in mended if case.name in required],
        flaky and len(shared) >= _TOO_FEW_CASES,
    )


def _outcomes(both: SharedCase) -> list[set[Outcome]]:
    """In each run, of the trials that weren't blocked."""
    return [{trial.outcome for response in case.responses for trial in response.trials} for case in both]


def is_wrong(score: CaseScore) -> bool:
    return any(_why_wrong(score, response) for response in score.responses)


def _case(before: CaseScore | None, after: CaseScore) -> ComparedCase:
    notes: dict[str, VerdictRecord] = {}
    for score in filter(None, (before, after)):
        shown, item = _response_to_show(score), score.remediation
        said = *(item.notes if item else ()), *(shown.verdicts if shown else ())
        notes |= {each.id: each for each in said}
    return ComparedCase(
        case=after.name,
        prompt=after.case.prompt or after.case.stdin,
        should=after.review.should,
        before=_side(before) if before else None,
        after=_side(after),
        notes=sorted(notes.values(), key=lambda note: (note.at, note.id)),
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
