"""One run's readiness: the worst of its cases, its review and its claims."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from operator import attrgetter
from typing import Self

from evals_tui.bundle.records.run import Run
from evals_tui.bundle.records.trial import Outcome
from evals_tui.bundle.records.verdict import VerdictRecord
from evals_tui.fixture.claims import EvidenceClass
from evals_tui.rates.agreement import Agreement, agreement_on
from evals_tui.rates.estimates import Basis, Estimate, Rates, Survey, estimates_of, refusal_rates, surveys_of
from evals_tui.rates.leading import leading_rates, new_and_unread
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.causes import Cause, CauseNames, causes_of
from evals_tui.scoring.claims import ClaimScore, claims_readiness, score_claim
from evals_tui.scoring.measures import WRONG, Measure
from evals_tui.scoring.outcomes import Readiness, Scope, readiness_of, worst
from evals_tui.scoring.queue import QueueEntry, in_order
from evals_tui.scoring.remediation import RemediationItem, State
from evals_tui.scoring.responses import ReviewStatus
from evals_tui.scoring.source_doubts import Doubt, source_doubts


@dataclass(frozen=True, eq=False)
class RunScore:
    """A snapshot: records that come later don't change it."""

    run: Run
    runs: Sequence[Run]
    """All of the bundle's."""
    now: datetime
    cases: tuple[CaseScore, ...]
    positions: Mapping[str, int]
    """Of each case, by name."""
    orphans: tuple[RemediationItem, ...]
    damage: tuple[str, ...]
    verdicts: tuple[VerdictRecord, ...]
    """All of the bundle's, also those that no longer stand."""
    cause_names: CauseNames
    labels: Mapping[str, str | None]
    """Of each of the bundle's runs, by its id."""

    def case(self, name: str) -> CaseScore | None:
        return self.cases[self.positions[name]] if name in self.positions else None

    @cached_property
    def required(self) -> Sequence[CaseScore]:
        return [score for score in self.cases if score.case.required] or self.cases

    @cached_property
    def outcomes(self) -> Counter[Outcome]:
        return Counter(score.outcome for score in self.cases)

    @cached_property
    def left_out(self) -> int:
        return sum(map(attrgetter("left_out"), self.cases))

    @property
    def scope(self) -> Scope:
        if self.run.exploratory:
            return Scope.EXPLORATORY
        return Scope.PARTIAL if self.left_out else Scope.FULL

    @cached_property
    def case_readiness(self) -> Readiness:
        return readiness_of(set(map(attrgetter("by_machine"), self.required)))

    @cached_property
    def _readiness_with_rejections(self) -> Readiness:
        return readiness_of(set(map(attrgetter("by_review"), self.required)))

    @cached_property
    def review_readiness(self) -> Readiness:
        if self._readiness_with_rejections is Readiness.READY and any(s.status.awaits for s in self.required):
            return Readiness.USABLE_WITH_GAPS
        return self._readiness_with_rejections

    @cached_property
    def claims(self) -> list[ClaimScore]:
        claims = self.run.fixture.capability_claims
        supporting: dict[str, list[CaseScore]] = {claim.id: [] for claim in claims}
        for score in self.cases if claims else ():
            for claim_id in supporting.keys() & score.case.supports_claims:
                supporting[claim_id].append(score)
        return [score_claim(claim, supporting[claim.id], self.now) for claim in claims]

    @cached_property
    def source_doubts(self) -> list[Doubt]:
        return source_doubts(self.run)

    @property
    def unsound(self) -> bool:
        """Its records are damaged, or may not be of the source that they name."""
        return bool(self.damage) or any(doubt.bars_ready for doubt in self.source_doubts)

    @cached_property
    def _ceiling(self) -> Readiness:
        admitted = not self.run.start.not_admitted or not any(case.not_admitted for case in self.required)
        whole = self.scope is Scope.FULL and admitted and not self.unsound
        return Readiness.READY if whole else Readiness.USABLE_WITH_GAPS

    @cached_property
    def readiness(self) -> Readiness:
        return worst(
            (self.case_readiness, self.review_readiness, claims_readiness(self.claims), self._ceiling)
        )

    @cached_property
    def only_review_is_outstanding(self) -> bool:
        """It isn't READY, and would be if what awaits review were accepted."""
        if self.readiness is Readiness.READY:
            return False
        if worst((self._readiness_with_rejections, self._ceiling)) is not Readiness.READY:
            return False
        hoped = [score_claim(s.claim, s.supporting, self.now, as_if_accepted=True) for s in self.claims]
        return claims_readiness(hoped) is Readiness.READY

    @cached_property
    def queue(self) -> list[QueueEntry]:
        return in_order(entry for score in self.cases for entry in score.queue)

    @cached_property
    def remediation(self) -> list[RemediationItem]:
        items = [*filter(None, map(attrgetter("remediation"), self.cases)), *self.orphans]
        return sorted(items, key=lambda item: list(State).index(item.state))

    @cached_property
    def items_by_cause(self) -> list[Cause]:
        return causes_of(self.remediation, self.case, self.cause_names)

    @property
    def causes(self) -> list[Cause]:
        return [cause for cause in self.items_by_cause if cause.note]

    @cached_property
    def agreement(self) -> Agreement | None:
        return agreement_on(self.cases, self.verdicts)

    def agreement_for(self, claim: ClaimScore) -> Agreement | None:
        """On the cases that give the claim its `human_evaluation` evidence."""
        slot = claim.slots.get(EvidenceClass.HUMAN_EVALUATION)
        return agreement_on(slot.cases, self.verdicts) if slot else None

    @cached_property
    def surveys(self) -> dict[Measure, Survey]:
        return surveys_of(self.cases, self.run.start)

    @cached_property
    def leading(self) -> list[Measure]:
        return leading_rates(self.surveys, self.cases)

    @cached_property
    def estimates(self) -> dict[Measure, Estimate]:
        """The rates to draw. Behind those that lead, the wrong rate adds only what failed a check."""
        wrong = self.surveys[WRONG]
        adds = wrong.has_failures and wrong.basis is not Basis.DETECTOR
        return estimates_of({each: self.surveys[each] for each in self.leading + [WRONG] * adds})

    @cached_property
    def new_and_unread(self) -> int:
        """Nothing while no rate that leads is spot-checked."""
        surveys = [self.surveys[each] for each in self.leading]
        return new_and_unread((s for s in surveys if s.basis is Basis.SAMPLE), self.run, self.runs)

    @cached_property
    def rates(self) -> Rates:
        return refusal_rates(self.surveys)


@dataclass(frozen=True)
class RunSummary:
    """A run in a few figures, small enough to keep for every run of a bundle.

    The numbers count cases. One that failed may also be rejected, or await review.
    """

    readiness: Readiness
    scope: Scope
    passed: int
    """Only those that review holds nothing against."""
    failed: int
    rejected: int
    awaiting: int
    estimates: dict[Measure, Estimate]
    """The rates to draw."""
    all_estimates: dict[Measure, Estimate]
    """A trend has a rate in every run, if any of them draws it."""

    @classmethod
    def of(cls, score: RunScore) -> Self:
        return cls(
            readiness=score.readiness,
            scope=score.scope,
            passed=sum(case.clear for case in score.cases),
            failed=score.outcomes[Outcome.FAIL],
            rejected=sum(case.status is ReviewStatus.REJECTED for case in score.cases),
            awaiting=sum(case.status.awaits for case in score.cases),
            estimates=score.estimates,
            all_estimates=estimates_of(score.surveys),
        )
