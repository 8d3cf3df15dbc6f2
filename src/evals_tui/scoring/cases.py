"""Everything that is known of one case in one run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evals_tui.bundle.records.amendments import RightToDo
from evals_tui.bundle.records.run import Run
from evals_tui.bundle.records.trial import Outcome, TrialRecord
from evals_tui.bundle.records.verdict import VerdictRecord
from evals_tui.fixture.admission import NotAdmitted
from evals_tui.fixture.command.facts import CommandFacts
from evals_tui.fixture.models import Case, Review
from evals_tui.pausing import on_first_use
from evals_tui.responses.refusal.labels import Refusal
from evals_tui.scoring.corrections import Correction, under_should
from evals_tui.scoring.evidence import Evidence, qualify
from evals_tui.scoring.measures import CountedTrial, Measure, counted_trials
from evals_tui.scoring.outcomes import Readiness, case_outcome
from evals_tui.scoring.queue import QueueEntry, queue_entries
from evals_tui.scoring.remediation import RemediationItem, State
from evals_tui.scoring.responses import ResponseScore, ReviewStatus, Standing, distinct_responses


@dataclass(frozen=True, eq=False)
class CaseScore:
    """What not every command needs is worked out on first use, from these fields alone."""

    run_id: str
    name: str
    case: Case
    review: Review
    """With the fixture's defaults, and with any correction of `should` that has taken effect."""
    trials: tuple[TrialRecord, ...]
    planned_trials: int
    left_out: int
    """Planned trials that didn't run, though no variable was missing."""
    missing_variables: tuple[str, ...]
    reading: CommandFacts
    """What its command does."""
    responses: tuple[ResponseScore, ...]
    remediation: RemediationItem | None
    not_admitted: NotAdmitted | None
    """Why it is no evidence, whatever its outcome."""
    correction: Correction | None = None

    @on_first_use
    def outcome(self) -> Outcome:
        missing = bool(self.missing_variables)
        return case_outcome(self.trials, all_ran=not self.left_out, variable_missing=missing)

    @property
    def flaky(self) -> bool:
        return len({trial.outcome for trial in self.trials}) > 1

    @on_first_use
    def evidence(self) -> Evidence:
        return qualify(self.case, self.reading, self.trials if self.outcome is Outcome.PASS else ())

    @on_first_use
    def counted(self) -> Mapping[Measure, Sequence[CountedTrial]]:
        """For each rate that covers the case, the trials that count in it."""
        return counted_trials(self.run_id, self.review, self.responses)

    @on_first_use
    def status(self) -> ReviewStatus:
        responses, review = self.responses, self.review
        if any(response.rejected for response in responses):
            return ReviewStatus.REJECTED
        if self.should_disputed or any(response.disputed for response in responses):
            return ReviewStatus.DISPUTED
        if any(response.awaits(review, recheck=self.recheck) for response in responses):
            return ReviewStatus.AWAITING
        if responses and all(response.accepted(review) for response in responses):
            return ReviewStatus.ACCEPTED
        return ReviewStatus.NOT_NEEDED

    @on_first_use
    def queue(self) -> tuple[QueueEntry, ...]:
        return queue_entries(self)

    @on_first_use
    def by_machine(self) -> Readiness:
        """What it alone would give."""
        if self.outcome is Outcome.PASS:
            return Readiness.READY
        if self.passed_trials:
            return Readiness.USABLE_WITH_GAPS
        return Readiness.NOT_READY if self.trials else Readiness.NOT_ESTABLISHED

    @on_first_use
    def by_review(self) -> Readiness:
        """As `by_machine`, with rejected trials counted as failed."""
        if self.status is not ReviewStatus.REJECTED:
            return self.by_machine
        others = (trial.outcome for each in self.responses if not each.rejected for trial in each.trials)
        return Readiness.USABLE_WITH_GAPS if Outcome.PASS in others else Readiness.NOT_READY

    @property
    def passed(self) -> bool:
        """Its checks passed, and it isn't rejected."""
        return self.by_review is Readiness.READY

    @property
    def fills_slots(self) -> bool:
        return self.evidence.fills_slots and not self.not_admitted

    @property
    def failed_or_rejected(self) -> bool:
        return self.outcome is Outcome.FAIL or self.status is ReviewStatus.REJECTED

    @property
    def clear(self) -> bool:
        """It is admitted and passed, and review holds nothing against it."""
        return self.passed and not self.status.awaits and not self.not_admitted

    @property
    def passed_trials(self) -> int:
        return sum(trial.outcome is Outcome.PASS for trial in self.trials)

    @property
    def corrected(self) -> RightToDo | None:
        return self.correction.should if self.correction else None

    @property
    def should_disputed(self) -> bool:
        return self.correction is not None and self.correction.disputed

    @property
    def open_questions(self) -> list[VerdictRecord]:
        return [record for response in self.responses for record in response.open_questions(self.review)]

    @property
    def recheck(self) -> bool:
        return self.remediation is not None and self.remediation.state is State.RECHECK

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


def score_case(
    run: Run, index: int, standing: Standing, item: RemediationItem | None, correction: Correction | None
) -> CaseScore:
    case = run.fixture.cases[index]
    name = case.name
    trials = tuple(run.trials_of(name))
    unrun = len(run.unrun_trials(name))
    start = run.last_start_for(index) if unrun else None
    missing = start.missing_variables.get(name, ()) if start else ()
    responses = distinct_responses(case, trials, standing, needs_note=bool(item and item.needs_note))
    review = correction.review if correction else run.fixture.review_of(case)
    corrected = correction.should if correction else None
    if correction:
        responses = tuple(correction.over(each, run) for each in responses)
    return CaseScore(
        run_id=run.id,
        name=name,
        case=case,
        review=review,
        trials=trials,
        planned_trials=run.planned_trials(name),
        left_out=0 if missing else unrun,
        missing_variables=missing,
        reading=run.reading(index),
        responses=tuple(under_should(each, review, corrected) for each in responses),
        remediation=item,
        not_admitted=run.not_admitted(name),
        correction=correction,
    )
