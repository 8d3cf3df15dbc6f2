"""Whether people's verdicts show that a run's rate is within a limit."""

from enum import IntEnum
from typing import NamedTuple

from evals_tui.rates.estimates import Survey
from evals_tui.report.run_score import RunScore
from evals_tui.scoring.measures import WRONG, Measure
from evals_tui.wording import count, percent

CONFIDENCE = 0.995
"""People look again after every read, and each look is another chance for a 95% bound to be wrong."""
MOST_LEFT_OUT = 0.05


class Gate(IntEnum):
    """From the best result to the worst."""

    PASSED = 0
    NEEDS_REVIEW = 1
    FAILED = 2


class Ruling(NamedTuple):
    gate: Gate
    why: str
    """One sentence."""


def rule_on_rate(score: RunScore, measure: Measure, limit: float) -> Ruling:
    survey, name = score.surveys[measure], measure.title
    if fault := _fault(score, survey):
        return Ruling(Gate.FAILED, f"{name} can't be held to a limit: {fault}.")
    gate, what = rule_on_bounds(survey, limit)
    return Ruling(gate, f"{name} {what}.")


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
    """The ruling's words go after the rate's title, as in `are at most 3.0%, within the limit of 5%`."""
    allowed = f"the limit of {limit * 100:g}%"
    lacking = survey.lack_reviewers
    others = f"; {count(lacking, 'trial needs', 'trials need')} another reviewer" if lacking else ""
    if not (bounds := survey.bounds(CONFIDENCE)):
        if survey.measure is WRONG and survey.found / survey.trials > limit:
            return Ruling(
                Gate.FAILED, f"are above {allowed}: {survey.found:,} of {survey.trials:,} were found"
            )
        checks = count(survey.checks_to_go, "spot check")
        return Ruling(Gate.NEEDS_REVIEW, f"are unchecked: bounds need up to {checks}{others}")
    low, high = bounds
    if high <= limit:
        return Ruling(Gate.PASSED, f"are at most {percent(high)}, within {allowed}")
    if low > limit:
        return Ruling(Gate.FAILED, f"are at least {percent(low)}, above {allowed}")
    remedy = "do more spot checks" if survey.unread else "settle the verdicts that count as unsure"
    return Ruling(
        Gate.NEEDS_REVIEW,
        f"are {percent(low)} to {percent(high)}, either side of {allowed}: {remedy}{others}",
    )
