"""A skill's coverage of its seams and claims, and which eval to write next. Nothing is run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from evals_tui.fixture.claims import Claim, Criticality, Seam
from evals_tui.fixture.models import Case
from evals_tui.scoring.claims import matrix_holes
from evals_tui.scoring.outcomes import Readiness
from evals_tui.skills.coverage.seams import (
    Gap,
    QualifiedCase,
    SeamRow,
    date_live_passes,
    is_about_representation,
    prioritized,
)
from evals_tui.skills.findings import Code, Finding, quoted, says_something
from evals_tui.skills.regressions.registry import Registry, Status
from evals_tui.skills.skills import Root, Skill
from evals_tui.wording import listing

_MOST_NAMED = 20
_BARS = (
    Code.INVALID_FIXTURE,
    Code.REJECTED_FIXTURE,
    Code.NO_VALUE_REPRESENTATION_SEAM,
    Code.MISSING_REPRESENTATION,
)


class CoverageCounts:
    def __init__(self, rows: Sequence[SeamRow], findings: int, *, ready: bool) -> None:
        uncovered = [row for row in rows if not row.covered]
        self.total = len(rows)
        self.covered = len(rows) - len(uncovered)
        self.uncovered = len(uncovered)
        self.weak_only = sum(row.weak_only for row in rows)
        self.critical_uncovered = sum(row.criticality is Criticality.CRITICAL for row in uncovered)
        self.findings = findings
        self.verdict = Readiness.READY if ready else Readiness.NOT_READY
        """It speaks of what the fixtures cover, and not of whether their cases pass."""


class SkillCoverage:
    schema = "evals_tui.coverage.v1"

    def __init__(self, skill: Skill, *, with_history: bool = True) -> None:
        """Without history no bundle is opened, and `live_last_passed` is None."""
        registry = Registry(skill)
        cases = [QualifiedCase(loaded, case) for loaded in skill.loaded for case in loaded.fixture.cases]
        claims = [claim for loaded in skill.loaded for claim in loaded.fixture.capability_claims]
        damage = date_live_passes(skill, cases) if with_history else []
        rows, gaps = _seams(skill, cases, registry)
        found = [*skill.fixture_findings, *registry.every_finding, *damage]
        if all(file.loaded for file in skill.fixtures):  # Else the broken one may declare them.
            found += _undeclared(rows, cases, claims)
        found += dict.fromkeys(_claim_findings(claims, cases, rows))
        for gap in gaps:
            detail = f"the seam {quoted(gap.seam_id)} lacks {', '.join(gap.missing_evidence)}"
            found.append(Finding(Code.UNCOVERED_SEAM, detail))
        deciding = [row for row in rows if row.criticality is Criticality.CRITICAL] or rows
        covered = bool(deciding) and all(row.covered for row in deciding)
        barred = any(finding.code in _BARS for finding in found)
        self.skill = skill.name
        self.summary = CoverageCounts(rows, len(found), ready=covered and not barred)
        self.seams = rows
        self.prioritized_gaps = gaps
        self.findings = found


class CoverageAudit:
    schema = "evals_tui.coverage_audit.v1"

    def __init__(self, root: Root) -> None:
        skills = list(map(SkillCoverage, root))
        rows = [row for each in skills for row in each.seams]
        findings = sum(len(each.findings) for each in skills)
        verdicts = {each.summary.verdict for each in skills if each.seams or each.findings}
        self.root = root.path
        self.summary = CoverageCounts(rows, findings, ready=verdicts == {Readiness.READY})
        self.prioritized_gaps = prioritized(gap for each in skills for gap in each.prioritized_gaps)
        self.skills = skills
        self.findings = root.findings


def _seams(
    skill: Skill, cases: Sequence[QualifiedCase], registry: Registry
) -> tuple[list[SeamRow], list[Gap]]:
    declared: dict[str, list[Seam]] = defaultdict(list)
    for loaded in skill.loaded:
        for seam in loaded.fixture.seams:
            declared[seam.seam_id].append(seam)
    listers: dict[str, list[QualifiedCase]] = defaultdict(list)
    for each in cases:
        for name in dict.fromkeys(each.case.seams):
            listers[name].append(each)
    incidents: dict[str, list[str]] = defaultdict(list)
    for record in (each for each in registry.records if each.status is not Status.RETIRED):
        for name in record.named_seams:
            incidents[name].append(record.regression_id)
    rows = [SeamRow(seams, listers[name], incidents[name]) for name, seams in declared.items()]
    return rows, prioritized(Gap(skill, row, listers[row.seam_id]) for row in rows if not row.covered)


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


def _claim_findings(
    claims: Sequence[Claim], cases: Sequence[QualifiedCase], seams: Sequence[SeamRow]
) -> Iterator[Finding]:
    """A claim that both fixtures declare comes twice, and needs its rule only once."""
    supporting: dict[str, list[Case]] = defaultdict(list)
    for each in cases:
        for claim_id in each.case.supports_claims if each.admitted and each.evidence.fills_slots else ():
            supporting[claim_id].append(each.case)
    ruled = {claim.id for claim in claims if says_something([claim.invariant, claim.derived_from])}
    for claim in claims:
        if claim.criticality is Criticality.CRITICAL and claim.id not in ruled:
            detail = 'has no "invariant" or "derived_from", so it may only describe what the code does today'
            yield Finding(Code.NO_INVARIANT, f"the critical claim {quoted(claim.id)} {detail}")
        for code, detail in _about_values(claim, supporting[claim.id]):
            yield Finding(code, f"the claim {quoted(claim.id)} {detail}")
    about_values = dict.fromkeys(quoted(claim.id) for claim in claims if claim.about_values)
    if about_values and not any(map(_guards_representations, seams)):
        yield Finding(
            Code.NO_VALUE_REPRESENTATION_SEAM,
            f"data values are claimed ({listing(about_values)}), and no covered critical seam "
            "has an id or type that ends in value-representation",
        )


def _guards_representations(seam: SeamRow) -> bool:
    critical = seam.criticality is Criticality.CRITICAL
    return seam.covered and critical and is_about_representation(seam.seam_id, seam.seam_type)


def _about_values(claim: Claim, cases: Sequence[Case]) -> Iterator[tuple[Code, str]]:
    if claim.undeclared_sensitive:
        yield Code.UNDECLARED_SEMANTICS, 'speaks of sensitive data, and declares no "claim_semantics"'
    if claim.value_bearing and not claim.matrix:
        yield Code.MISSING_REPRESENTATION, 'has no matrix; give it "representations" or a "domain_profile"'
    if holes := matrix_holes(claim, cases):
        yield (
            Code.MISSING_REPRESENTATION,
            f"has no adversarial case that could fail on {listing(holes, _MOST_NAMED)}",
        )
    known = claim.producer_representations
    if known and set(known).issuperset(name for case in cases for name in case.representations):
        detail = (
            f"is tried on nothing beyond what the transform's own tests use: {listing(known, _MOST_NAMED)}"
        )
        yield Code.NOMINAL_INDEPENDENCE, detail
