"""Which of a run's rates matter to its work, and whether its spot checks speak for what is new in it."""

from collections.abc import Iterable, Mapping, Sequence

from evals_tui.bundle.records.run import Run
from evals_tui.rates.estimates import Survey
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.measures import FALSE_REFUSALS, MISSED_REFUSALS, WRONG, Measure, wrong_leads

_ENOUGH_NEW = 30
"""About the fewest spot checks after which it can be fair to stop in a run that is all new."""


def leading_rates(surveys: Mapping[Measure, Survey], cases: Iterable[CaseScore]) -> list[Measure]:
    """The rates to draw and to spot-check, the most telling first."""
    false = surveys[FALSE_REFUSALS]
    refusals: list[Measure] = [each for each in (FALSE_REFUSALS, MISSED_REFUSALS) if surveys[each].trials]
    if wrong_leads((case.review, case.responses) for case in cases):
        if not false.likely_wrong and not surveys[MISSED_REFUSALS].trials:
            refusals = []  # Nothing is to be refused and nothing was, and "0%" would pass for a good result.
    elif refusals and not false.guesses_what_to_answer:
        return refusals
    return [WRONG, *refusals] if surveys[WRONG].trials else []


def new_and_unread(surveys: Iterable[Survey], run: Run, runs: Sequence[Run]) -> int:
    """How many responses are unread that no reviewed run gave, until enough such responses are read.

    Verdicts that carry over from another run can make a sample by themselves, and say nothing of these.
    """
    trials = [trial for survey in surveys for trial in survey.counted if not trial.response.failed]
    reviewed = {verdict.run_id for trial in trials for verdict in trial.response.verdicts} - {run.id}
    if not reviewed:
        return 0
    read = {trial.response.id: bool(trial.decision) for trial in trials}
    old = {
        each.response_id for other in runs if other.id in reviewed for each in other.sightings(read.keys())
    }
    new = [is_read for id, is_read in read.items() if id not in old]
    return new.count(False) if new.count(True) < _ENOUGH_NEW else 0
