"""Which past incidents are no longer guarded. Nothing is run."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime

from evals_tui.bundle.records.record import now
from evals_tui.skills.coverage.seams import is_about_representation
from evals_tui.skills.findings import Code, Finding, quoted
from evals_tui.skills.regressions.registry import Entry, Registry, Regression, Status
from evals_tui.skills.skills import Root, Skill
from evals_tui.wording import count

FRESHNESS_DAYS = 30


class RegressionRow:
    def __init__(self, entry: Entry, last_proven: date | None, found: Sequence[Finding]) -> None:
        record, codes = entry.record, {finding.code for finding in found}
        self.regression_id = record.regression_id
        self.status = record.status
        self.retained_case = record.retained_case
        self.retained_fixture = record.retained_fixture
        self.claim_ids = record.named_claims
        self.seam_ids = record.named_seams
        self.evidence_class = record.evidence_class
        self.last_proven = last_proven
        self.protected = not entry.why_unguarded
        self.unprotected = Code.UNPROTECTED in codes
        """It is active, and not protected."""
        self.never_proven_fail_before_fix = Code.NEVER_PROVEN_FAIL_BEFORE_FIX in codes
        self.stale_live_proof = Code.STALE_LIVE_PROOF in codes
        self.problems = [finding.detail for finding in found]


class RegressionCounts:
    def __init__(self, rows: Sequence[RegressionRow], findings: Sequence[Finding]) -> None:
        self.total = len(rows)
        self.active = sum(row.status is Status.ACTIVE for row in rows)
        self.exempt = sum(row.status is Status.EXEMPT for row in rows)
        self.retired = sum(row.status is Status.RETIRED for row in rows)
        self.unprotected = sum(row.unprotected for row in rows)
        self.never_proven_fail_before_fix = sum(row.never_proven_fail_before_fix for row in rows)
        self.stale_live_proof = sum(row.stale_live_proof for row in rows)
        self.unmapped_incidents = sum(finding.code is Code.UNMAPPED_INCIDENT for finding in findings)
        self.findings = len(findings)


class SkillRegressions:
    schema = "evals_tui.regressions.v1"

    def __init__(self, skill: Skill, freshness_days: int = FRESHNESS_DAYS) -> None:
        registry, rows = Registry(skill), []
        files = [*skill.fixtures, *(entry.file for entry in registry.active if entry.record.retained_case)]
        findings = [*registry.findings, *dict.fromkeys(found for file in files for found in file.findings)]
        for entry in registry.entries:
            last_proven, found = _assess(entry, freshness_days)
            rows.append(RegressionRow(entry, last_proven, found))
            findings += (Finding(each.code, f"{entry.record.regression_id}: {each.detail}") for each in found)
        for name in registry.unmapped_incidents():
            findings.append(Finding(Code.UNMAPPED_INCIDENT, f"the open incident {name} has no record"))
        self.skill = skill.name
        self.summary = RegressionCounts(rows, findings)
        self.regressions = rows
        self.findings = findings


class RegressionAudit:
    schema = "evals_tui.regression_audit.v1"

    def __init__(self, root: Root, freshness_days: int) -> None:
        skills = [SkillRegressions(skill, freshness_days) for skill in root]
        rows = [row for each in skills for row in each.regressions]
        self.root = root.path
        self.summary = RegressionCounts(rows, [finding for each in skills for finding in each.findings])
        self.skills = skills
        self.findings = root.findings


def _assess(entry: Entry, days: int) -> tuple[date | None, list[Finding]]:
    """When it was last proven, and what is wrong with it."""
    record, today = entry.record, now().date()
    dates = {text: _date(text, today) for text in (record.last_proven, entry.proof.last_proven) if text}
    last = max(filter(None, dates.values()), default=None)
    found = [Finding(Code.INVALID_RECORD, problem) for problem in entry.problems]
    found += (
        Finding(Code.INVALID_RECORD, f"last_proven: {quoted(text)} must be a past date, as YYYY-MM-DD")
        for text, day in dates.items()
        if day is None
    )
    if record.status is Status.ACTIVE:
        found += (*_unguarded(entry), *_stale(record, last, today, days), *_unknown_ids(entry))
    return last, found


def _date(text: str, today: date) -> date | None:
    """None for a date to come, which would never go stale. It may be tomorrow already in another zone."""
    try:
        moment = datetime.fromisoformat(text.strip())
        day = (moment.astimezone(UTC) if moment.tzinfo else moment).date()
    except (ValueError, OverflowError):
        return None
    return day if (day - today).days <= 1 else None


def _unguarded(entry: Entry) -> Iterator[Finding]:
    if why := entry.why_unguarded:
        yield Finding(Code.UNPROTECTED, why)
    else:
        if entry.proof.proven and (why := entry.why_no_proof):
            yield Finding(Code.UNUSABLE_PROOF, why)
        if entry.file.findings:
            detail = f"its guard is there, but no run tries it until {entry.file.name} passes the gate"
            yield Finding(Code.REJECTED_FIXTURE, detail)
    if not entry.proof.proven:
        yield Finding(Code.NEVER_PROVEN_FAIL_BEFORE_FIX, "its guard was never shown to fail before the fix")


def _stale(record: Regression, last: date | None, today: date, days: int) -> Iterator[Finding]:
    if not (record.evidence_class and record.evidence_class.live):
        return
    if last is None:
        yield Finding(Code.STALE_LIVE_PROOF, 'its live proof has no date in "last_proven"')
    elif (today - last).days > days:
        yield Finding(Code.STALE_LIVE_PROOF, f"its live proof, of {last}, is over {count(days, 'day')} old")


def _unknown_ids(entry: Entry) -> Iterator[Finding]:
    """What a broken fixture declares isn't known, and that fixture is a finding already."""
    skill, record = entry.skill, entry.record
    files = (*skill.fixtures, entry.file)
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
