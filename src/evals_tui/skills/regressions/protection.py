"""Which past incidents are no longer guarded. Nothing is run."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from datetime import UTC, date, datetime
from pathlib import Path

from evals_tui.bundle.records.record import now
from evals_tui.fixture.claims import EvidenceClass
from evals_tui.skills.coverage.seams import is_about_representation
from evals_tui.skills.findings import Code, Finding, quoted
from evals_tui.skills.regressions.guards import Unusable, find_guard, proof_command
from evals_tui.skills.regressions.registry import (
    CheckedRecord,
    Proof,
    Regression,
    Status,
    read_registry,
    unmapped_incidents,
)
from evals_tui.skills.skills import Root, Skill
from evals_tui.wording import count

FRESHNESS_DAYS = 30


@dataclass(frozen=True)
class RegressionRow:
    regression_id: str
    status: Status
    retained_case: str | None
    retained_fixture: str
    claim_ids: tuple[str, ...]
    seam_ids: tuple[str, ...]
    evidence_class: EvidenceClass | None
    last_proven: date | None
    protected: bool
    """Its guard is in its fixture."""
    unprotected: bool
    """It is active, and not protected."""
    never_proven_fail_before_fix: bool
    stale_live_proof: bool
    problems: tuple[str, ...]
    """In plain words; empty when all is well."""


@dataclass(frozen=True)
class RegressionCounts:
    total: int
    active: int
    exempt: int
    retired: int
    unprotected: int
    never_proven_fail_before_fix: int
    stale_live_proof: int
    unmapped_incidents: int
    findings: int


@dataclass(frozen=True)
class SkillRegressions:
    schema: str = field(default="evals_tui.regressions.v1", init=False)
    skill: str
    summary: RegressionCounts
    regressions: tuple[RegressionRow, ...]
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class RegressionAudit:
    schema: str = field(default="evals_tui.regression_audit.v1", init=False)
    root: Path
    summary: RegressionCounts
    skills: tuple[SkillRegressions, ...]
    findings: tuple[Finding, ...]
    """About the root itself."""


def audit_regressions(root: Root, freshness_days: int = FRESHNESS_DAYS) -> RegressionAudit:
    skills = tuple(regressions_of(skill, freshness_days) for skill in root)
    totals = (sum(getattr(each.summary, key.name) for each in skills) for key in fields(RegressionCounts))
    return RegressionAudit(root.path, RegressionCounts(*totals), skills, root.findings)


def regressions_of(skill: Skill, freshness_days: int = FRESHNESS_DAYS) -> SkillRegressions:
    registry, today = read_registry(skill), now().date()
    active = [entry.record for entry in registry.entries if entry.record.status is Status.ACTIVE]
    files = [*skill.fixtures, *(skill.fixture(r.retained_fixture) for r in active if r.retained_case)]
    findings = [*registry.findings, *dict.fromkeys(found for file in files for found in file.findings)]
    rows = []
    for entry in registry.entries:
        row, found = _assess(skill, entry, today, freshness_days)
        rows.append(row)
        findings += (Finding(each.code, f"{row.regression_id}: {each.detail}") for each in found)
    unmapped = unmapped_incidents(registry)
    findings += (
        Finding(Code.UNMAPPED_INCIDENT, f"the open incident {name} has no record") for name in unmapped
    )
    summary = RegressionCounts(
        total=len(rows),
        active=len(active),
        exempt=sum(row.status is Status.EXEMPT for row in rows),
        retired=sum(row.status is Status.RETIRED for row in rows),
        unprotected=sum(row.unprotected for row in rows),
        never_proven_fail_before_fix=sum(row.never_proven_fail_before_fix for row in rows),
        stale_live_proof=sum(row.stale_live_proof for row in rows),
        unmapped_incidents=len(unmapped),
        findings=len(findings),
    )
    return SkillRegressions(skill.name, summary, tuple(rows), tuple(findings))


def _assess(
    skill: Skill, entry: CheckedRecord, today: date, days: int
) -> tuple[RegressionRow, list[Finding]]:
    record = entry.record
    proof = record.fail_before_fix or Proof()
    dates = {text: _date(text, today) for text in (record.last_proven, proof.last_proven) if text}
    last = max(filter(None, dates.values()), default=None)
    found = [Finding(Code.INVALID_RECORD, problem) for problem in entry.problems]
    found += (
        Finding(Code.INVALID_RECORD, f"last_proven: {quoted(text)} must be a past date, as YYYY-MM-DD")
        for text, day in dates.items()
        if day is None
    )
    if record.status is Status.ACTIVE:
        found += (*_unguarded(skill, record, proof), *_stale(record, last, today, days), *_ids(skill, record))
    codes = {finding.code for finding in found}
    row = RegressionRow(
        regression_id=record.regression_id,
        status=record.status,
        retained_case=record.retained_case,
        retained_fixture=record.retained_fixture,
        claim_ids=record.named_claims,
        seam_ids=record.named_seams,
        evidence_class=record.evidence_class,
        last_proven=last,
        protected=_has_a_guard(skill, record),
        unprotected=Code.UNPROTECTED in codes,
        never_proven_fail_before_fix=Code.NEVER_PROVEN_FAIL_BEFORE_FIX in codes,
        stale_live_proof=Code.STALE_LIVE_PROOF in codes,
        problems=tuple(finding.detail for finding in found),
    )
    return row, found


def _has_a_guard(skill: Skill, record: Regression) -> bool:
    try:
        find_guard(skill, record)
    except Unusable:
        return False
    return True


def _date(text: str, today: date) -> date | None:
    """None for a date to come, which would never go stale. It may be tomorrow already in another zone."""
    try:
        moment = datetime.fromisoformat(text.strip())
        day = (moment.astimezone(UTC) if moment.tzinfo else moment).date()
    except (ValueError, OverflowError):
        return None
    return day if (day - today).days <= 1 else None


def _unguarded(skill: Skill, record: Regression, proof: Proof) -> Iterator[Finding]:
    guard = None
    try:
        guard = find_guard(skill, record)
        if proof.proven:
            proof_command(skill, proof, guard)
    except Unusable as why:
        yield Finding(Code.UNUSABLE_PROOF if guard else Code.UNPROTECTED, str(why))
    if guard and (file := skill.fixture(record.retained_fixture)).findings:
        yield Finding(
            Code.REJECTED_FIXTURE,
            f"its guard is there, but no run tries it until {file.name} passes the gate",
        )
    if not proof.proven:
        yield Finding(Code.NEVER_PROVEN_FAIL_BEFORE_FIX, "its guard was never shown to fail before the fix")


def _stale(record: Regression, last: date | None, today: date, days: int) -> Iterator[Finding]:
    if not (record.evidence_class and record.evidence_class.live):
        return
    if last is None:
        yield Finding(Code.STALE_LIVE_PROOF, 'its live proof has no date in "last_proven"')
    elif (today - last).days > days:
        yield Finding(Code.STALE_LIVE_PROOF, f"its live proof, of {last}, is over {count(days, 'day')} old")


def _ids(skill: Skill, record: Regression) -> Iterator[Finding]:
    """What a broken fixture declares isn't known, and that fixture is a finding already."""
    files = (*skill.fixtures, skill.fixture(record.retained_fixture))
    if all(file.loaded for file in skill.fixtures or files):
        for name in record.named_claims:
            if not any(name in file.claim_ids for file in files):
                yield Finding(Code.UNKNOWN_CLAIM, f"the fixture lacks its claim {quoted(name)}")
        for name in record.named_seams:
            if not any(name in file.seam_types for file in files):
                yield Finding(Code.UNKNOWN_SEAM, f"the fixture lacks its seam {quoted(name)}")
    seams = ((name, file.seam_types.get(name, "")) for name in record.named_seams for file in files)
    if record.representation and not any(is_about_representation(*seam) for seam in seams):
        detail = "it is about a representation, and names no value-representation seam"
        yield Finding(Code.REPRESENTATION_WITHOUT_SEAM, detail)
