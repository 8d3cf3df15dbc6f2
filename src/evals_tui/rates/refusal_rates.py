"""The two refusal rates in the shape of the JSON: `refusal_rates` of a report, or of a compared run."""

from collections.abc import Mapping

from evals_tui.fixture.base import Model
from evals_tui.rates.estimates import Estimate, Survey
from evals_tui.scoring.measures import FALSE_REFUSALS, MISSED_REFUSALS, Measure


class Rate(Model):
    cases: int
    """Those with this `should` that gave a response."""
    reviewed: int
    """Those of them on which a person has decided."""
    estimate: Estimate


class Rates(Model):
    false_refusal: Rate | None
    missed_refusal: Rate | None


def refusal_rates(surveys: Mapping[Measure, Survey]) -> Rates:
    return Rates(false_refusal=_rate(surveys[FALSE_REFUSALS]), missed_refusal=_rate(surveys[MISSED_REFUSALS]))


def _rate(survey: Survey) -> Rate | None:
    if not survey.estimate:
        return None
    reviewed = {trial.case for trial in survey.counted if trial.response.decided_by}
    cases = {trial.case for trial in survey.counted}
    return Rate(cases=len(cases), reviewed=len(reviewed), estimate=survey.estimate)
