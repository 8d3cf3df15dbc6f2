"""What a gate can answer, and whether people's verdicts show that a run's rate is within a limit."""

from enum import IntEnum
from typing import NamedTuple

from evals_tui.rates.estimates import Survey
from evals_tui.report.run_score import RunScore
from evals_tui.scoring.measures import WRONG, Measure
from evals_tui.wording import count, percent

CONFIDENCE = 0.995
"""People look again after every read, and each look is another chance for a 95% bound to be wrong."""
MOST_LEFT_OUT = 0.05


class Result(IntEnum):
    """A gate's answer, from the best to the worst, so that the worst of several is their `max`."""

    PASSED = 0
    AWAITING_REVIEW = 1
    FAILED = 2
    ERROR = 3
    """There is no run to speak of, as when the fixture is rejected."""

    @property
    def exit_code(self) -> int:
        return {Result.PASSED: 0, Result.AWAITING_REVIEW: 4, Result.FAILED: 1, Result.ERROR: 2}[self]

    @property
    def word(self) -> str:
        return "Needs review" if self is Result.AWAITING_REVIEW else self.name.capitalize()


class Ruling(NamedTuple):
    result: Result
    why: str
    """One sentence. A gate that goes by readiness gives one only for what else stands against the run."""


def rule_on_rate(score: RunScore, measure: Measure, limit: float) -> Ruling:
    survey = score.surveys[measure]
    if fault := _fault(score, survey):
        return Ruling(Result.FAILED, f"{measure.title} can't be held to a limit: {fault}.")
    return rule_on_bounds(survey, limit)


def _fault(score: RunScore, survey: Survey) -> str | None:
    """Why no verdicts could show the rate to be within a limit."""
    tried = survey.trials + survey.left_out
    if score.damage:
        return "the bundle is damaged"
    if score.unsound:
        return "the run may not be of the source that it names"
    if score.left_out:
        return "the run is partial"
    if not survey.trials:
        return f"no {survey.measure.cases} gave a response"
    if survey.left_out / tried > MOST_LEFT_OUT:
        most = f"{MOST_LEFT_OUT:.0%}"
        return f"over {most} of trials ({survey.left_out:,} of {tried:,}) {survey.measure.left_out}"
    return None


def rule_on_bounds(survey: Survey, limit: float) -> Ruling:
    they, allowed = survey.measure.title, f"the limit of {limit * 100:g}%"
    lacking = survey.lack_reviewers
    others = f"; {count(lacking, 'trial needs', 'trials need')} another reviewer" if lacking else ""
    if not (bounds := survey.bounds(CONFIDENCE)):
        if survey.measure is WRONG and survey.found / survey.trials > limit:
            found = f"{survey.found:,} of {survey.trials:,} were found"
            return Ruling(Result.FAILED, f"{they} are above {allowed}: {found}.")
        checks = count(survey.checks_to_go, "spot check")
        return Ruling(Result.AWAITING_REVIEW, f"{they} are unchecked: bounds need up to {checks}{others}.")
    low, high = bounds
    if high <= limit:
        return Ruling(Result.PASSED, f"{they} are at most {percent(high)}, within {allowed}.")
    if low > limit:
        return Ruling(Result.FAILED, f"{they} are at least {percent(low)}, above {allowed}.")
    between = f"{percent(low)} to {percent(high)}, either side of {allowed}"
    remedy = "do more spot checks" if survey.unread else "settle the verdicts that count as unsure"
    return Ruling(Result.AWAITING_REVIEW, f"{they} are {between}: {remedy}{others}.")
