"""Which of a skill's seams its cases cover, going by the fixtures' text."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime

from evals_tui.bundle.records.trial import Outcome
from evals_tui.fixture.claims import Criticality, EvidenceClass, Seam
from evals_tui.fixture.loading import LoadedFixture
from evals_tui.fixture.models import Case
from evals_tui.scoring.evidence import can_fail, qualify
from evals_tui.skills.findings import Finding, quoted
from evals_tui.skills.skills import Skill
from evals_tui.workspace.workspace import Workspace


class QualifiedCase:
    def __init__(self, loaded: LoadedFixture, case: Case) -> None:
        self.loaded, self.case = loaded, case
        self.evidence = qualify(case, loaded.readings[case.name])
        self.admitted = case.name not in loaded.not_admitted
        self.covers = self.admitted and can_fail(case)
        self.covers_live = self.covers and self.evidence.effective.live
        self.last_live_pass: datetime | None = None


class SeamRow:
    def __init__(
        self, declared: Sequence[Seam], cases: Sequence[QualifiedCase], regressions: list[str]
    ) -> None:
        """`cases` are those that list the seam. One that both fixtures declare must satisfy both."""
        strong = [each for each in cases if each.covers]
        present = {each.evidence.effective for each in strong}
        required = [name for name in EvidenceClass if any(name in seam.required_classes for seam in declared)]
        passes = [each.last_live_pass for each in cases if each.covers_live]
        self.seam_id = declared[0].seam_id
        self.seam_type = declared[0].seam_type or declared[-1].seam_type
        self.criticality = min((seam.criticality for seam in declared), key=urgency)
        self.claim_id = declared[0].claim_id or declared[-1].claim_id
        self.covered = present.issuperset(required)
        self.weak_only = bool(cases) and not strong
        self.required_evidence = required
        self.present_evidence = [name for name in EvidenceClass if name in present]
        self.missing_evidence = [name for name in required if name not in present]
        self.covering_cases = [each.case.name for each in strong]
        self.weak_cases = [each.case.name for each in cases if not each.covers]
        self.has_live_coverage = bool(passes)
        self.incident_regressions = regressions
        self.live_last_passed = min(filter(None, passes), default=None) if all(passes) else None
        """Each of its live cases has passed at this time or since. It has no part in `covered`."""


class Gap:
    def __init__(self, skill: Skill, row: SeamRow, cases: Sequence[QualifiedCase]) -> None:
        self.skill = skill.name
        self.seam_id = row.seam_id
        self.criticality = row.criticality
        self.missing_evidence = row.missing_evidence
        self.next_step = "; ".join(_step(name, cases) for name in row.missing_evidence)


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


def prioritized(gaps: Iterable[Gap]) -> list[Gap]:
    return sorted(gaps, key=lambda gap: (urgency(gap.criticality), -len(gap.missing_evidence)))


def is_about_representation(seam_id: str, seam_type: str) -> bool:
    names = (name.strip().lower().replace("_", "-") for name in (seam_id, seam_type))
    return any(name.endswith("value-representation") for name in names)


def urgency(criticality: Criticality) -> int:
    """The least is the most urgent."""
    return list(Criticality).index(criticality)


def date_live_passes(skill: Skill, cases: Sequence[QualifiedCase]) -> list[Finding]:
    """Fill in each `last_live_pass` that a seam needs. What is wrong with the bundles is returned."""
    findings: list[Finding] = []
    live = [each for each in cases if each.case.seams and each.covers_live]
    for file in skill.fixtures:
        if own := {each.case.name: each for each in live if each.loaded is file.loaded}:
            workspace, damage = file.history()
            findings += damage
            for name, moment in _last_live_passes(workspace, own).items() if workspace else ():
                own[name].last_live_pass = moment
    return findings


def _last_live_passes(workspace: Workspace, cases: Collection[str]) -> dict[str, datetime]:
    """When each case last passed as live evidence, in a run that no reviewer holds against it."""
    passes: dict[str, datetime] = {}
    for run in reversed(workspace.own_runs):
        # Scoring a run costs far more than this look at a case's trials.
        wanted = (name for name in cases if name not in passes)
        if tried := [name for name in wanted if any(b.outcome is Outcome.PASS for b in run.briefs(name))]:
            for case in filter(None, map(workspace.score_aside(run.id).case, tried)):
                if case.passed and case.evidence.effective.live and not case.not_admitted:
                    passes[case.name] = max(trial.at for trial in case.trials)
    return passes
