"""What is known of a run's rates, and the spot checks that would add to it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from heapq import merge
from itertools import islice
from typing import NamedTuple

from evals_tui.rates.estimates import Estimate, Survey, Unread, estimates_of, surveys_of
from evals_tui.rates.leading import new_and_unread
from evals_tui.report.run_score import RunScore
from evals_tui.review.targets import ResponseKey, by_key
from evals_tui.scoring.measures import WRONG, CountedTrial, Measure
from evals_tui.scoring.queue import QueueEntry, Reason

NARROW = 0.10
"""An interval this wide is five points to either side, which is enough for most decisions."""
_LISTED = 60


Surveys = Mapping[Measure, Survey]


def why_no_spot_checks(score: RunScore, measure: Measure | None = None) -> str | None:
    if not (survey := score.surveys[measure or WRONG]).trials:
        return f"No {survey.measure.cases} gave a response, so there is no rate to check."
    if score.left_out and score.run.lacks_trials():
        # Trials that came later would fall inside the sample, and turn it into hand-picked verdicts.
        return "Spot checks are for finished runs, and this one still has trials to run."
    return None


def leading_surveys(score: RunScore, cases: frozenset[str] = frozenset()) -> Surveys:
    """Of the rates that lead in the run, over all its cases or only these."""
    surveys = score.surveys
    if cases:
        surveys = surveys_of([case for case in score.cases if case.name in cases], score.run.start)
    return {measure: surveys[measure] for measure in score.leading if surveys[measure].trials}


def spot_checks(score: RunScore, surveys: Surveys | None = None) -> Iterator[CountedTrial]:
    """For the rates that lead, or these; the same for every reviewer. A shared response comes once."""
    if why_no_spot_checks(score):
        return
    offers = (survey.offers() for survey in (leading_surveys(score) if surveys is None else surveys).values())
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
    """None while there is no interval to tell it from."""
    is_enough: bool
    """Whether more spot checks would add little to any interval."""
    new_and_unread: int
    obstacle: str | None
    """Why there can be no spot checks."""
    next_checks: Mapping[ResponseKey, QueueEntry]

    @property
    def has_unread(self) -> bool:
        return any(each.decided < each.trials for each in self.estimates.values())


def to_spot_check(score: RunScore, reviewer: str, surveys: Surveys | None = None) -> Iterator[QueueEntry]:
    """The spot checks that this reviewer hasn't judged. Their reason hides what the detector thinks."""
    for trial in spot_checks(score, surveys):
        if (entry := QueueEntry(trial.case, trial.response, (Reason.SPOT_CHECK,))).is_for(reviewer):
            yield entry


def _apart(surveys: Surveys) -> Iterable[Survey]:
    """Those that count no trial twice: the wrong rate takes in the others."""
    return [surveys[WRONG]] if WRONG in surveys else surveys.values()


def unread_wrong(surveys: Surveys) -> Unread | None:
    """Over all of these rates; None while it has no bounds."""
    each = [survey.unread_wrong for survey in _apart(surveys)]
    return Unread(*map(sum, zip(*filter(None, each), strict=True))) if each and all(each) else None


def _is_narrow(survey: Survey, *, wrong_leads: bool) -> bool:
    low, high = survey.bounds() or (0, 2)
    # A defect is unsure in a refusal rate, so where defects are common its interval never narrows.
    lasting = survey.unclear if wrong_leads and survey.measure is not WRONG else 0
    return not survey.unread or high - low - lasting <= NARROW


def sample_of(score: RunScore, population: Population | None, reviewer: str) -> Sample:
    surveys = leading_surveys(score, (population or Population()).cases)
    needed = {offer.trial.place for s in surveys.values() for offer in islice(s.offers(), s.checks_to_go)}
    return Sample(
        population,
        estimates_of(surveys),
        len(needed),
        sum(survey.lack_reviewers for survey in _apart(surveys)),
        unread_wrong(surveys),
        all(_is_narrow(survey, wrong_leads=WRONG in surveys) for survey in surveys.values()),
        new_and_unread(surveys.values(), score.run, score.runs) if population else 0,
        why_no_spot_checks(score),
        by_key(islice(to_spot_check(score, reviewer, surveys), _LISTED)) if population else {},
    )
