"""A run in a few figures, small enough to keep for every run of a bundle."""

from dataclasses import dataclass
from typing import Self

from evals_tui.bundle.records.trial import Outcome
from evals_tui.rates.estimates import Estimate
from evals_tui.report.run_score import RunScore
from evals_tui.scoring.measures import Measure
from evals_tui.scoring.outcomes import Readiness, Scope
from evals_tui.scoring.responses import ReviewStatus


@dataclass(frozen=True)
class RunSummary:
    """The numbers count cases, and overlap: one that passed may also be rejected, or await review."""

    readiness: Readiness
    scope: Scope
    passed: int
    failed: int
    rejected: int
    awaiting: int
    estimates: dict[Measure, Estimate]

    @classmethod
    def of(cls, score: RunScore) -> Self:
        return cls(
            readiness=score.readiness,
            scope=score.scope,
            passed=score.outcomes[Outcome.PASS],
            failed=score.outcomes[Outcome.FAIL],
            rejected=sum(case.status is ReviewStatus.REJECTED for case in score.cases),
            awaiting=sum(case.status.awaits for case in score.cases),
            estimates=score.estimates,
        )
