"""Everything that is known of one case in one run."""

from collections.abc import Mapping
from dataclasses import dataclass

from evals_tui.bundle.records.run import Run
from evals_tui.bundle.records.trial import Outcome, TrialRecord
from evals_tui.fixture.admission import NotAdmitted
from evals_tui.fixture.models import Case, Review
from evals_tui.responses.refusal.labels import Refusal
from evals_tui.scoring.evidence import Evidence, qualify
from evals_tui.scoring.measures import CountedTrial, Measure, counted_trials
from evals_tui.scoring.outcomes import Passes, case_outcome
from evals_tui.scoring.queue import QueueEntry, queue_entries
from evals_tui.scoring.remediation import Item, State
from evals_tui.scoring.responses import (
    ResponseScore,
    ReviewStatus,
    Standing,
    distinct_responses,
    review_status,
)


@dataclass(frozen=True, slots=True, eq=False)
class CaseScore:
    name: str
    case: Case
    review: Review
    """With the fixture's defaults."""
    trials: tuple[TrialRecord, ...]
    planned_trials: int
    left_out: int
    """Planned trials that didn't run, though no variable was missing."""
    missing_variables: tuple[str, ...]
    outcome: Outcome
    flaky: bool
    evidence: Evidence
    responses: tuple[ResponseScore, ...]
    counted: Mapping[Measure, tuple[CountedTrial, ...]]
    """For each rate that covers the case, the trials that count in it."""
    status: ReviewStatus
    remediation: Item | None
    queue: tuple[QueueEntry, ...]
    by_machine: Passes
    by_review: Passes
    """With rejected trials counted as failed."""
    not_admitted: NotAdmitted | None
    """Why it is no evidence, whatever its outcome."""

    @property
    def fills_slots(self) -> bool:
        return self.evidence.fills_slots and not self.not_admitted

    @property
    def failed_or_rejected(self) -> bool:
        return self.outcome is Outcome.FAIL or self.status is ReviewStatus.REJECTED

    @property
    def clear(self) -> bool:
        """It is admitted and passed, and review holds nothing against it."""
        return self.by_review.passed and not self.status.awaits and not self.not_admitted

    @property
    def passed_trials(self) -> int:
        return sum(trial.outcome is Outcome.PASS for trial in self.trials)

    @property
    def recheck(self) -> bool:
        return _is_recheck(self.remediation)

    @property
    def problems(self) -> tuple[str, ...]:
        found = [problem for trial in self.trials for problem in trial.problems]
        if self.missing_variables:
            found.append(f"needs {', '.join(self.missing_variables)}: unset or empty")
        if self.left_out:
            found.append(f"{self.left_out} of {self.planned_trials} trials didn't run")
        return tuple(dict.fromkeys(found))

    @property
    def refusal(self) -> Refusal | None:
        return max((response.refusal for response in self.responses), key=lambda r: r.score, default=None)

    @property
    def mean_duration_ms(self) -> float:
        return sum(trial.duration_ms for trial in self.trials) / max(len(self.trials), 1)


def _is_recheck(item: Item | None) -> bool:
    return item is not None and item.state is State.RECHECK


def score_case(run: Run, index: int, standing: Standing, item: Item | None) -> CaseScore:
    case = run.fixture.cases[index]
    review = run.fixture.review_of(case)
    trials = tuple(run.trials_of(case.name))
    unrun = len(run.unrun_trials(case.name))
    start = run.last_start_for(index) if unrun else None
    missing = start.missing_variables.get(case.name, ()) if start else ()
    outcome = case_outcome(trials, all_ran=not unrun, variable_missing=bool(missing))
    passed = outcome is Outcome.PASS
    flaky = len({trial.outcome for trial in trials}) > 1
    responses = distinct_responses(case, trials, standing, needs_note=bool(item and item.needs_note))
    recheck = _is_recheck(item)
    status = review_status(responses, review, recheck=recheck)
    with_a_pass = [r for r in responses if any(trial.outcome is Outcome.PASS for trial in r.trials)]
    return CaseScore(
        name=case.name,
        case=case,
        review=review,
        trials=trials,
        planned_trials=run.planned_trials(case.name),
        left_out=0 if missing else unrun,
        missing_variables=missing,
        outcome=outcome,
        flaky=flaky,
        evidence=qualify(case, run.reading(index), trials if passed else ()),
        responses=responses,
        counted=counted_trials(run.id, review, responses),
        status=status,
        remediation=item,
        queue=queue_entries(case, review, responses, recheck=recheck, flaky=flaky),
        by_machine=Passes(bool(trials), passed, bool(with_a_pass)),
        not_admitted=run.not_admitted(case.name),
        by_review=Passes(
            bool(trials),
            passed and status is not ReviewStatus.REJECTED,
            not all(response.rejected for response in with_a_pass),
        ),
    )
