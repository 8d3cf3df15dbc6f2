"""Which responses to read next, so that a run's rates get an interval and it narrows."""

from collections.abc import Iterator
from heapq import merge

from evals_tui.report.run_score import RunScore
from evals_tui.scoring.measures import CountedTrial, Measure


def why_no_spot_checks(score: RunScore) -> str | None:
    if not any(survey.trials for survey in score.surveys.values()):
        return "No case that should answer or refuse gave a response, so there is no rate to check."
    if score.left_out and score.run.lacks_trials():
        # Trials that came later would fall inside the sample, and turn it into hand-picked verdicts.
        return "Spot checks are for finished runs, and this one still has trials to run."
    return None


def spot_checks(score: RunScore, measure: Measure | None = None) -> Iterator[CountedTrial]:
    """For every rate, or for one; the same for every reviewer. A response that trials share comes once."""
    if why_no_spot_checks(score):
        return
    offers = (survey.offers() for each, survey in score.surveys.items() if measure in (None, each))
    seen = set()
    for offer in merge(*offers, key=lambda offer: (not offer.needed, -offer.narrowing)):
        if offer.trial.response.id not in seen:
            seen.add(offer.trial.response.id)
            yield offer.trial
