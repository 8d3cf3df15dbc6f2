"""Turn a run's score into its report."""

from collections.abc import Iterable, Iterator
from math import ceil

from evals_tui.bundle.records.trial import Outcome, TrialRecord
from evals_tui.fixture.claims import EvidenceClass
from evals_tui.rates.agreement import Agreement, givers_of, reviewers_of
from evals_tui.rates.judge_grades import Suggestions, grade_judges
from evals_tui.report import schema
from evals_tui.report.reasons import next_step, readiness_reasons
from evals_tui.report.risks import risk_signals
from evals_tui.report.run_score import RunScore
from evals_tui.safe_text import storable
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.causes import Cause, rubric_misses
from evals_tui.scoring.claims import ClaimScore, SlotStatus, claims_readiness
from evals_tui.scoring.measures import WRONG
from evals_tui.scoring.usage import run_usage


def build_report(
    score: RunScore,
    bundle: str,
    warnings: Iterable[str],
    suggestions: Suggestions | None = None,
    source: str | None = None,
) -> schema.Report:
    run, fixture = score.run, score.run.fixture
    cases = [_case(case) for case in score.cases]
    outcomes = score.outcomes
    claims = [_claim(claim, score.agreement_for(claim)) for claim in score.claims]
    return schema.Report(
        skill=run.start.skill,
        source=source and storable(source),
        eval_kind=fixture.eval_kind,
        eval_tier=fixture.eval_tier,
        run_id=storable(run.id),
        label=run.label,
        generated_at=score.now,
        source_id=run.start.source_id,
        fixture_sha256=run.start.fixture_sha256,
        repo=run.start.repo,
        proof_scope=fixture.proof_scope,
        claims=fixture.claims,
        what_was_exercised=fixture.what_was_exercised,
        what_remains_unverified=fixture.what_remains_unverified,
        scope=score.scope,
        readiness=score.readiness,
        readiness_reasons=list(map(storable, readiness_reasons(score))),
        case_readiness=score.case_readiness,
        review_readiness=score.review_readiness,
        capability_readiness=(
            schema.CapabilityReport(aggregate_readiness=claims_readiness(score.claims), claims=claims)
            if claims
            else schema.NoClaims()
        ),
        summary=schema.Summary(
            total_cases=len(cases),
            passed=outcomes[Outcome.PASS],
            failed=outcomes[Outcome.FAIL],
            blocked=outcomes[Outcome.BLOCKED],
            not_tested=outcomes[Outcome.NOT_TESTED],
            trials_per_case=fixture.trials,
            total_duration_ms=round(sum(case.duration_ms for case in cases), 2),
            usage=run_usage(score.cases),
        ),
        case_count=len(cases),
        required_case_count=sum(case.required for case in cases),
        trial_count=sum(case.trial_count for case in cases),
        outcome_counts={outcome: outcomes[outcome] for outcome in Outcome},
        refusal_rates=score.rates,
        wrong_rate=score.surveys[WRONG].estimate,
        cases=cases,
        risk_signals=list(risk_signals(score)),
        warnings=list(map(storable, warnings)),
        queue=[
            schema.QueueReport(case=entry.case, response_id=entry.response.id, reasons=list(entry.reasons))
            for entry in score.queue
        ],
        remediation=[
            schema.RemediationReport(case=item.case, state=item.state, notes=item.notes)
            for item in score.remediation
        ],
        causes=[_cause(cause, score) for cause in score.causes],
        borderline=[
            schema.QuestionReport(
                case=case.name, **each.model_dump(include={"response_id", "reviewer", "note"})
            )
            for case in score.cases
            for each in case.open_questions
        ],
        corrections=[each for case in score.cases for each in _corrections(case)],
        rubric_misses=rubric_misses(score.cases),
        reviewers=reviewers_of(score.cases),
        agreement=score.agreement,
        judges=grade_judges(score.cases, suggestions or Suggestions()),
        bundle=storable(bundle),
    )


def _cause(cause: Cause, score: RunScore) -> schema.CauseReport:
    earlier = [
        schema.EarlierCases(run_id=id, label=score.labels.get(id), cases=[item.case for item in items])
        for id, items in cause.earlier.items()
    ]
    return schema.CauseReport(
        note=cause.note,
        fix_in=cause.fix_in,
        cases=cause.cases,
        earlier=earlier,
        open=cause.open,
        resolved=cause.resolved,
    )


def _corrections(case: CaseScore) -> Iterator[schema.CorrectionReport]:
    if correction := case.correction:
        for record in correction.records:
            said = record.model_dump(include={"should", "reviewer", "note", "at"})
            yield schema.CorrectionReport(
                case=case.name, was=correction.own.should, state=correction.state, **said
            )


def _case(score: CaseScore) -> schema.CaseReport:
    durations = sorted(trial.duration_ms for trial in score.trials)
    verdicts = [verdict for response in score.responses for verdict in response.verdicts]
    earlier = [note for response in score.responses for note in response.earlier_notes]
    return schema.CaseReport(
        name=score.name,
        type=score.case.type,
        required=score.case.required,
        tags=score.case.tags,
        context=dict(score.review.context),
        argv=list(score.case.command),
        outcome=score.outcome,
        problems=list(score.problems),
        duration_ms=round(sum(durations), 2),
        mean_duration_ms=round(score.mean_duration_ms, 2),
        p95_duration_ms=durations[ceil(len(durations) * 95 / 100) - 1] if durations else 0.0,
        trial_count=len(score.trials),
        passed_trials=score.passed_trials,
        total_trials=len(score.trials),
        pass_rate=round(score.passed_trials / max(len(score.trials), 1), 4),
        avg_latency_ms=round(score.mean_duration_ms, 2),
        flaky=score.flaky,
        supports_claims=list(score.case.supports_claims),
        seams=list(score.case.seams),
        live_qualified=score.evidence.effective.live,
        not_admitted=score.not_admitted,
        declared_evidence_class=score.case.evidence_class,
        effective_evidence_class=score.evidence.effective,
        evidence_disqualifiers=list(score.evidence.disqualifiers),
        refusal=score.refusal,
        review=schema.ReviewReport(status=score.status, verdicts=verdicts, earlier_notes=earlier),
        trials=[_trial(trial) for trial in score.trials],
    )


def _trial(trial: TrialRecord) -> schema.TrialReport:
    transcript = trial.transcript
    return schema.TrialReport(
        trial=trial.trial,
        outcome=trial.outcome,
        exit_code=trial.exit_code,
        duration_ms=trial.duration_ms,
        timed_out=trial.timed_out,
        problems=list(trial.problems),
        stdout=trial.stdout.excerpt,
        stderr=trial.stderr.excerpt,
        artifact_hashes={artifact.path: artifact.sha256 for artifact in trial.artifacts if artifact.sha256},
        response_id=trial.response.id if trial.response else None,
        answer=trial.response_text.excerpt if transcript and trial.response else None,
        tool_calls=list(transcript.tool_calls) if transcript else None,
        tool_calls_complete=not transcript.calls_in_doubt if transcript else None,
        usage=transcript.usage if transcript else None,
        changes=trial.changes
        and schema.ChangesReport(
            files=list(trial.changes.files), unlisted=trial.changes.unlisted, diff=trial.changes.diff.excerpt
        ),
        check_output=trial.check_output and trial.check_output.excerpt,
    )


def _claim(score: ClaimScore, agreement: Agreement | None) -> schema.ClaimReport:
    return schema.ClaimReport(
        id=score.claim.id,
        description=score.claim.description,
        criticality=score.claim.criticality,
        verdict=score.verdict,
        required_evidence=list(score.slots),
        per_class={
            name: schema.SlotReport(
                status=slot.status,
                cases=[case.name for case in slot.cases],
                reviewers=givers_of(slot.cases) if name is EvidenceClass.HUMAN_EVALUATION else None,
            )
            for name, slot in score.slots.items()
        },
        missing_evidence=score.slots_that_are(SlotStatus.MISSING),
        blocked_evidence=score.slots_that_are(SlotStatus.BLOCKED),
        exempt_evidence=list(score.exempt),
        missing_representations=list(score.missing_representations),
        supporting_cases=[case.name for case in score.supporting],
        unqualified_live_cases=[case.name for case in score.unqualified],
        agreement=agreement,
        next_step=next_step(score),
    )
