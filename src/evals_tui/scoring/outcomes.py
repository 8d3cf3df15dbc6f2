"""A case's outcome from its trials, and a readiness from the outcomes of cases."""

from collections.abc import Iterable, Sequence, Set
from enum import StrEnum

from evals_tui.bundle.records.trial import Outcome, TrialRecord


class Readiness(StrEnum):
    """Listed from the best to the worst."""

    READY = "READY"
    USABLE_WITH_GAPS = "USABLE_WITH_GAPS"
    NOT_READY = "NOT_READY"
    NOT_ESTABLISHED = "NOT_ESTABLISHED"


class Scope(StrEnum):
    FULL = "full"
    PARTIAL = "partial"
    EXPLORATORY = "exploratory"


def worst(readinesses: Iterable[Readiness]) -> Readiness:
    return max(readinesses, key=list(Readiness).index)


def case_outcome(trials: Sequence[TrialRecord], *, all_ran: bool, variable_missing: bool) -> Outcome:
    outcomes = {trial.outcome for trial in trials}
    if Outcome.FAIL in outcomes:
        return Outcome.FAIL
    if Outcome.BLOCKED in outcomes or variable_missing:
        return Outcome.BLOCKED
    if not all_ran or outcomes != {Outcome.PASS}:
        return Outcome.NOT_TESTED
    return Outcome.PASS


def readiness_of(cases: Set[Readiness]) -> Readiness:
    """From the readiness that each case would give alone."""
    if len(cases) < 2:
        return next(iter(cases), Readiness.NOT_ESTABLISHED)
    some_trial_passed = cases & {Readiness.READY, Readiness.USABLE_WITH_GAPS}
    return Readiness.USABLE_WITH_GAPS if some_trial_passed else Readiness.NOT_READY
