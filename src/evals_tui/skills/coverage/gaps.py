"""A skill's coverage of its seams, and which eval to write next. Nothing is run."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from pathlib import Path

from evals_tui.fixture.claims import Claim, Criticality, EvidenceClass, Seam
from evals_tui.scoring.evidence import can_fail
from evals_tui.scoring.outcomes import Readiness
from evals_tui.skills.coverage.claim_checks import claim_findings
from evals_tui.skills.coverage.seams import (
    CaseKey,
    QualifiedCase,
    SeamRow,
    qualified_cases,
    seam_row,
    urgency,
)
from evals_tui.skills.findings import Code, Finding, quoted
from evals_tui.skills.past_runs import last_live_passes, open_history
from evals_tui.skills.regressions.registry import Status, read_registry
from evals_tui.skills.skills import Root, Skill
from evals_tui.wording import listing

_BARS = (
    Code.INVALID_FIXTURE,
    Code.REJECTED_FIXTURE,
    Code.NO_VALUE_REPRESENTATION_SEAM,
    Code.MISSING_REPRESENTATION,
)


@dataclass(frozen=True)
class Gap:
    skill: str
    seam_id: str
    criticality: Criticality
    missing_evidence: tuple[EvidenceClass, ...]
    next_step: str


@dataclass(frozen=True)
class CoverageCounts:
    total: int
    covered: int
    uncovered: int
    weak_only: int
    critical_uncovered: int
    findings: int
    verdict: Readiness
    """READY or NOT_READY. It speaks of what the fixtures cover, and not of whether their cases pass."""


@dataclass(frozen=True)
class SkillCoverage:
    schema: str = field(default="evals_tui.coverage.v1", init=False)
    skill: str
    summary: CoverageCounts
    seams: tuple[SeamRow, ...]
    prioritized_gaps: tuple[Gap, ...]
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class CoverageAudit:
    schema: str = field(default="evals_tui.coverage_audit.v1", init=False)
    root: Path
    summary: CoverageCounts
    prioritized_gaps: tuple[Gap, ...]
    skills: tuple[SkillCoverage, ...]
    findings: tuple[Finding, ...]
    """About the root itself."""


def audit_coverage(root: Root) -> CoverageAudit:
    skills = tuple(map(coverage_of, root))
    counts = (key.name for key in fields(CoverageCounts) if key.type is int)
    totals = {name: sum(getattr(each.summary, name) for each in skills) for name in counts}
    verdicts = {each.summary.verdict for each in skills if each.seams or each.findings}
    verdict = Readiness.READY if verdicts == {Readiness.READY} else Readiness.NOT_READY
    gaps = _prioritized(gap for each in skills for gap in each.prioritized_gaps)
    return CoverageAudit(root.path, CoverageCounts(**totals, verdict=verdict), gaps, skills, root.findings)


def coverage_of(skill: Skill, *, with_history: bool = True) -> SkillCoverage:
    """Without history no bundle is opened, and `live_last_passed` is None."""
    registry, cases = read_registry(skill), qualified_cases(skill.loaded)
    claims = [claim for loaded in skill.loaded for claim in loaded.fixture.capability_claims]
    declared: dict[str, list[Seam]] = defaultdict(list)
    for loaded in skill.loaded:
        for seam in loaded.fixture.seams:
            declared[seam.seam_id].append(seam)
    listers: dict[str, list[QualifiedCase]] = defaultdict(list)
    for each in cases:
        for name in dict.fromkeys(each.case.seams):
            listers[name].append(each)
    incidents: dict[str, list[str]] = defaultdict(list)
    for record in (entry.record for entry in registry.entries if entry.record.status is not Status.RETIRED):
        for name in record.named_seams:
            incidents[name].append(record.regression_id)
    passes, damage = _history(skill, cases) if with_history else ({}, [])

    rows = tuple(seam_row(seams, listers[name], incidents[name], passes) for name, seams in declared.items())
    gaps = _prioritized(_gap(skill, row, listers[row.seam_id]) for row in rows if not row.covered)
    found = [*skill.fixture_findings, *registry.every_finding, *damage]
    if all(file.loaded for file in skill.fixtures):  # Else the broken one may declare them.
        found += _undeclared(rows, cases, claims)
    found += dict.fromkeys(claim_findings(claims, cases, rows))
    found += (
        Finding(
            Code.UNCOVERED_SEAM, f"the seam {quoted(gap.seam_id)} lacks {', '.join(gap.missing_evidence)}"
        )
        for gap in gaps
    )
    summary = CoverageCounts(
        total=len(rows),
        covered=len(rows) - len(gaps),
        uncovered=len(gaps),
        weak_only=sum(row.weak_only for row in rows),
        critical_uncovered=sum(gap.criticality is Criticality.CRITICAL for gap in gaps),
        findings=len(found),
        verdict=_verdict(rows, found),
    )
    return SkillCoverage(skill.name, summary, rows, gaps, tuple(found))


def _verdict(rows: Sequence[SeamRow], findings: Sequence[Finding]) -> Readiness:
    deciding = [row for row in rows if row.criticality is Criticality.CRITICAL] or rows
    covered = deciding and all(row.covered for row in deciding)
    return Readiness.READY if covered and not any(f.code in _BARS for f in findings) else Readiness.NOT_READY


def _history(skill: Skill, cases: Sequence[QualifiedCase]) -> tuple[dict[CaseKey, datetime], list[Finding]]:
    passes: dict[CaseKey, datetime] = {}
    findings: list[Finding] = []
    live = [each.key for each in cases if each.case.seams and each.covers_live]
    for file in skill.fixtures:
        if file.loaded and (names := {name for path, name in live if path == file.loaded.path}):
            workspace, damage = open_history(file)
            findings += damage
            found = last_live_passes(workspace, names) if workspace else {}
            passes |= {(file.loaded.path, name): moment for name, moment in found.items()}
    return passes, findings


def _prioritized(gaps: Iterable[Gap]) -> tuple[Gap, ...]:
    return tuple(sorted(gaps, key=lambda gap: (urgency(gap.criticality), -len(gap.missing_evidence))))


def _gap(skill: Skill, row: SeamRow, cases: Sequence[QualifiedCase]) -> Gap:
    steps = "; ".join(_step(name, cases) for name in row.missing_evidence)
    return Gap(skill.name, row.seam_id, row.criticality, row.missing_evidence, steps)


def _step(wanted: EvidenceClass, cases: Sequence[QualifiedCase]) -> str:
    """Mending a case that nearly gives the evidence is less work than writing one."""
    for each in cases:
        if each.evidence.effective is wanted and not each.admitted:
            return f"have {quoted(each.case.name)} admitted; validate says why it isn't"
        if each.evidence.effective is wanted and not can_fail(each.case):
            return f"make {quoted(each.case.name)} check more than exit code 0"
        if each.case.evidence_class is wanted and each.evidence.disqualifiers:
            return (
                f"make {quoted(each.case.name)} qualify as {wanted} ({each.evidence.disqualifiers[0].detail})"
            )
    return f"add a case of class {wanted}"


def _undeclared(
    rows: Sequence[SeamRow], cases: Sequence[QualifiedCase], claims: Sequence[Claim]
) -> Iterator[Finding]:
    seam_ids, claim_ids = {row.seam_id for row in rows}, {claim.id for claim in claims}
    for each in cases:
        if unknown := [quoted(name) for name in each.case.seams if name not in seam_ids]:
            detail = f'the case {quoted(each.case.name)} lists {listing(unknown)}, which "seams" lacks'
            yield Finding(Code.UNDECLARED_SEAM, detail)
    for row in rows:
        if row.claim_id and row.claim_id not in claim_ids:
            names = quoted(row.seam_id), quoted(row.claim_id)
            detail = f"the seam {names[0]} names the claim {names[1]}, which the fixture lacks"
            yield Finding(Code.UNKNOWN_CLAIM, detail)
