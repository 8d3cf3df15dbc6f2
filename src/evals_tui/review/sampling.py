"""What is known of a run's rates, and the spot checks that would add to it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from heapq import merge
from itertools import islice
from typing import NamedTuple

from evals_tui.rates.estimates import Estimate, Unread
from evals_tui.report.run_score import RunScore
from evals_tui.review.targets import ResponseKey, by_key
from evals_tui.scoring.measures import CountedTrial, Measure
from evals_tui.scoring.queue import QueueEntry, Reason

NARROW = 0.10
"""An interval this wide is five points to either side, which is enough for most decisions."""
_LISTED = 60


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


class Population(NamedTuple):
    """The cases that spot checks are drawn from. With none named, it is the whole run."""

    name: str = ""
    cases: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Sample:
    """Where a reviewer's spot checks stand."""

    population: Population | None
    """None while nobody asks for spot checks. The figures are then the whole run's."""
    estimates: Mapping[Measure, Estimate]
    checks_to_go: int
    """The most spot checks that it can take to give every rate an interval."""
    lack_reviewers: int
    """How many trials have been accepted, but by fewer people than their case asks for."""
    unread_wrong: Unread | None
    """None unless every rate has an interval."""
    obstacle: str | None
    """Why there can be no spot checks."""
    next_checks: Mapping[ResponseKey, QueueEntry]

    @property
    def has_unread(self) -> bool:
        return any(each.decided < each.trials for each in self.estimates.values())

    @property
    def is_enough(self) -> bool:
        return all(
            each.interval and each.interval[1] - each.interval[0] <= NARROW
            for each in self.estimates.values()
            if each.decided < each.trials
        )


def to_spot_check(score: RunScore, reviewer: str) -> Iterator[QueueEntry]:
    """The spot checks that this reviewer hasn't judged. Their reason hides what the detector thinks."""
    entries = (QueueEntry(trial.case, trial.response, (Reason.SPOT_CHECK,)) for trial in spot_checks(score))
    return (entry for entry in entries if entry.is_for(reviewer))


def unread_wrong(score: RunScore) -> Unread | None:
    """Over all of a run's rates; None unless every one has an interval."""
    each = [survey.unread_wrong for survey in score.surveys.values() if survey.trials]
    return Unread(*map(sum, zip(*filter(None, each), strict=True))) if each and all(each) else None


def sample_of(score: RunScore, population: Population | None, reviewer: str) -> Sample:
    if population and population.cases:
        cases = tuple(case for case in score.cases if case.name in population.cases)
        score = replace(score, cases=cases, positions={case.name: i for i, case in enumerate(cases)})
    surveys = score.surveys.values()
    return Sample(
        population,
        score.estimates,
        sum(survey.checks_to_go for survey in surveys),
        sum(survey.lack_reviewers for survey in surveys),
        unread_wrong(score),
        why_no_spot_checks(score),
        by_key(islice(to_spot_check(score, reviewer), _LISTED)) if population else {},
    )
