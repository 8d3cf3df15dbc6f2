"""What is known of a run's rates, and the spot checks that would add to it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from evals_tui.rates.estimates import Estimate, Unread
from evals_tui.report.run_score import RunScore
from evals_tui.report.spot_checks import why_no_spot_checks
from evals_tui.review.offering import to_spot_check
from evals_tui.review.targets import ResponseKey, by_key
from evals_tui.scoring.measures import Measure
from evals_tui.scoring.queue import QueueEntry

NARROW = 0.10
"""An interval this wide is five points to either side, which is enough for most decisions."""
_LISTED = 60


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
