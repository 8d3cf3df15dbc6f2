"""The report: the shape of the JSON that scripts and CI read. Keys are only ever added."""

import operator
from typing import Any, Literal

from pydantic import AwareDatetime, ConfigDict, Field

from evals_tui.bundle.records.amendments import RightToDo
from evals_tui.bundle.records.start import Repo
from evals_tui.bundle.records.trial import CallRecord, FileChange, Outcome
from evals_tui.bundle.records.verdict import FixIn, Verdict
from evals_tui.fixture.admission import NotAdmitted
from evals_tui.fixture.base import Model
from evals_tui.fixture.claims import Criticality, EvidenceClass
from evals_tui.fixture.models import CaseType
from evals_tui.fixture.should import Should
from evals_tui.rates.agreement import Agreement, Giver, ReviewerCount
from evals_tui.rates.estimates import Estimate, Rates
from evals_tui.rates.judge_grades import JudgeGrade
from evals_tui.report.risks import RiskSignal
from evals_tui.responses.refusal.labels import Refusal
from evals_tui.responses.transcripts.model import Usage
from evals_tui.scoring.causes import RubricMisses
from evals_tui.scoring.claims import ClaimVerdict, SlotStatus
from evals_tui.scoring.evidence import Disqualifier
from evals_tui.scoring.outcomes import Readiness, Scope
from evals_tui.scoring.queue import Reason
from evals_tui.scoring.remediation import State
from evals_tui.scoring.responses import ReviewStatus
from evals_tui.scoring.usage import UsageTotals


class ChangesReport(Model):
    files: list[FileChange]
    unlisted: int
    diff: str


class TrialReport(Model):
    trial: int
    outcome: Outcome
    exit_code: int | None
    duration_ms: float
    timed_out: bool
    problems: list[str]
    stdout: str
    stderr: str
    artifact_hashes: dict[str, str]
    response_id: str | None
    answer: str | None
    """This key and the next three are null for a trial without a transcript."""
    tool_calls: list[CallRecord] | None
    tool_calls_complete: bool | None
    usage: Usage | None
    changes: ChangesReport | None
    check_output: str | None
    """What `check_command` printed, if it failed."""


class VerdictReport(Model):
    model_config = ConfigDict(from_attributes=True)  # A verdict's record may be given in its place.
    id: str
    response_id: str
    verdict: Verdict
    note: str
    fix_in: FixIn | None
    reviewer: str
    at: AwareDatetime
    run_id: str
    case: str
    via: str
    blind: bool = Field(default=False, exclude_if=operator.not_)
    """This key and the next two are there only where they hold something."""
    missed: tuple[str, ...] = Field(default=(), exclude_if=operator.not_)
    imported: bool = Field(default=False, exclude_if=operator.not_)


class ReviewReport(Model):
    status: ReviewStatus
    verdicts: list[VerdictReport]
    earlier_notes: list[VerdictReport] = Field(default_factory=list, exclude_if=operator.not_)
    """Verdicts with a note that were changed to another verdict. The key is left out if there are none."""


class CaseReport(Model):
    name: str
    type: CaseType
    required: bool
    tags: dict[str, str]
    context: dict[str, str]
    argv: list[str]
    outcome: Outcome
    problems: list[str]
    duration_ms: float
    mean_duration_ms: float
    p95_duration_ms: float
    trial_count: int
    passed_trials: int
    total_trials: int
    pass_rate: float
    avg_latency_ms: float
    flaky: bool
    supports_claims: list[str]
    seams: list[str]
    live_qualified: bool
    not_admitted: NotAdmitted | None
    declared_evidence_class: EvidenceClass | None
    effective_evidence_class: EvidenceClass
    evidence_disqualifiers: list[Disqualifier]
    refusal: Refusal | None
    review: ReviewReport
    trials: list[TrialReport]


class SlotReport(Model):
    status: SlotStatus
    cases: list[str]
    reviewers: list[Giver] | None = Field(default=None, exclude_if=lambda value: value is None)
    """Only `human_evaluation` has this key."""


class ClaimReport(Model):
    id: str
    description: str
    criticality: Criticality
    verdict: ClaimVerdict
    required_evidence: list[EvidenceClass]
    per_class: dict[EvidenceClass, SlotReport]
    missing_evidence: list[EvidenceClass]
    blocked_evidence: list[EvidenceClass]
    exempt_evidence: list[EvidenceClass]
    missing_representations: list[str]
    supporting_cases: list[str]
    unqualified_live_cases: list[str]
    agreement: Agreement | None
    """On the cases that give it `human_evaluation` evidence."""
    next_step: str


class CapabilityReport(Model):
    aggregate_readiness: Readiness
    claims: list[ClaimReport]


class NoClaims(Model):
    model_config = ConfigDict(extra="forbid")


class Summary(Model):
    total_cases: int
    passed: int
    failed: int
    blocked: int
    not_tested: int
    trials_per_case: int
    total_duration_ms: float
    usage: UsageTotals | None


class QueueReport(Model):
    case: str
    response_id: str
    reasons: list[Reason]


class RemediationReport(Model):
    case: str
    state: State
    notes: list[VerdictReport]


class EarlierCases(Model):
    run_id: str
    label: str | None
    cases: list[str]


class CauseReport(Model):
    note: str
    fix_in: FixIn | None
    cases: list[str]
    """Those that have it in this run."""
    earlier: list[EarlierCases]
    open: int
    """This key and the next count the earlier cases too."""
    resolved: int


class QuestionReport(Model):
    case: str
    response_id: str
    reviewer: str
    note: str


class CorrectionReport(Model):
    """What one person says that a case should do."""

    case: str
    should: RightToDo
    was: Should | None
    state: str
    """`applied`, `pending` or `disputed`."""
    reviewer: str
    note: str
    at: AwareDatetime


class Report(Model):
    schema_name: Literal["evals_tui.report.v1"] = Field(default="evals_tui.report.v1", alias="schema")
    skill: str
    source: str | None
    """The fixture's path; null for imported responses."""
    eval_kind: str | None
    eval_tier: str | None
    run_id: str
    label: str | None
    generated_at: AwareDatetime
    source_id: str | None
    fixture_sha256: str
    repo: Repo
    proof_scope: Any
    claims: Any
    what_was_exercised: Any
    what_remains_unverified: Any
    scope: Scope
    readiness: Readiness
    readiness_reasons: list[str]
    exit_code: int = 1
    """That of the command which made the report, as if without `--report-only`."""
    case_readiness: Readiness
    review_readiness: Readiness
    capability_readiness: CapabilityReport | NoClaims
    summary: Summary
    case_count: int
    required_case_count: int
    trial_count: int
    outcome_counts: dict[Outcome, int]
    refusal_rates: Rates
    wrong_rate: Estimate | None
    cases: list[CaseReport]
    risk_signals: list[RiskSignal]
    warnings: list[str]
    queue: list[QueueReport]
    remediation: list[RemediationReport]
    causes: list[CauseReport]
    borderline: list[QuestionReport]
    corrections: list[CorrectionReport]
    rubric_misses: list[RubricMisses]
    reviewers: list[ReviewerCount]
    agreement: Agreement | None
    judges: list[JudgeGrade]
    bundle: str

    def to_json(self) -> str:
        return self.model_dump_json(indent=2) + "\n"
