"""A case's outcome from its trials, and a readiness from the outcomes of cases."""

from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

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


class Passes(NamedTuple):
    """The three facts about a case that a readiness is worked out from."""

    ran: bool
    """At least one trial ran."""
    passed: bool
    some_trial_passed: bool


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


def readiness_of(cases: Collection[Passes]) -> Readiness:
    if not any(case.ran for case in cases):
        return Readiness.NOT_ESTABLISHED
    if all(case.passed for case in cases):
        return Readiness.READY
    if any(case.some_trial_passed for case in cases):
        return Readiness.USABLE_WITH_GAPS
    return Readiness.NOT_READY
