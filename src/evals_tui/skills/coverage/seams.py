"""Which of a skill's seams its cases cover, going by the fixtures' text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from evals_tui.fixture.claims import Criticality, EvidenceClass, Seam
from evals_tui.fixture.loading import LoadedFixture
from evals_tui.fixture.models import Case
from evals_tui.scoring.evidence import Evidence, can_fail, qualify

CaseKey = tuple[Path, str]
"""A fixture, and the name of one of its cases."""


@dataclass(frozen=True)
class QualifiedCase:
    fixture_path: Path
    case: Case
    evidence: Evidence
    admitted: bool

    @property
    def covers(self) -> bool:
        return self.admitted and can_fail(self.case)

    @property
    def key(self) -> CaseKey:
        return self.fixture_path, self.case.name

    @property
    def covers_live(self) -> bool:
        return self.evidence.effective.live and self.covers


@dataclass(frozen=True)
class SeamRow:
    seam_id: str
    seam_type: str
    criticality: Criticality
    claim_id: str | None
    covered: bool
    weak_only: bool
    """Cases list it, and none of them can fail."""
    required_evidence: tuple[EvidenceClass, ...]
    present_evidence: tuple[EvidenceClass, ...]
    missing_evidence: tuple[EvidenceClass, ...]
    covering_cases: tuple[str, ...]
    weak_cases: tuple[str, ...]
    """Those that list it and can't fail, or aren't admitted."""
    has_live_coverage: bool
    incident_regressions: tuple[str, ...]
    live_last_passed: datetime | None
    """Each of its live cases has passed at this time or since. It has no part in `covered`."""


def is_about_representation(seam_id: str, seam_type: str) -> bool:
    names = (name.strip().lower().replace("_", "-") for name in (seam_id, seam_type))
    return any(name.endswith("value-representation") for name in names)


def urgency(criticality: Criticality) -> int:
    """The least is the most urgent."""
    return list(Criticality).index(criticality)


def qualified_cases(fixtures: Sequence[LoadedFixture]) -> list[QualifiedCase]:
    return [
        QualifiedCase(
            loaded.path, case, qualify(case, loaded.readings[case.name]), case.name not in loaded.not_admitted
        )
        for loaded in fixtures
        for case in loaded.fixture.cases
    ]


def seam_row(
    declared: Sequence[Seam],
    cases: Sequence[QualifiedCase],
    regressions: Sequence[str],
    passes: Mapping[CaseKey, datetime],
) -> SeamRow:
    """`cases` are those that list the seam. One that both fixtures declare must satisfy both."""
    strong = [each for each in cases if each.covers]
    present = {each.evidence.effective for each in strong}
    required = [name for name in EvidenceClass if any(name in seam.required_classes for seam in declared)]
    live = [each.key for each in cases if each.covers_live]
    return SeamRow(
        seam_id=declared[0].seam_id,
        seam_type=declared[0].seam_type or declared[-1].seam_type,
        criticality=min((seam.criticality for seam in declared), key=urgency),
        claim_id=declared[0].claim_id or declared[-1].claim_id,
        covered=present.issuperset(required),
        weak_only=bool(cases) and not strong,
        required_evidence=tuple(required),
        present_evidence=tuple(name for name in EvidenceClass if name in present),
        missing_evidence=tuple(name for name in required if name not in present),
        covering_cases=tuple(each.case.name for each in strong),
        weak_cases=tuple(each.case.name for each in cases if not each.covers),
        has_live_coverage=bool(live),
        incident_regressions=tuple(regressions),
        live_last_passed=min(passes[key] for key in live) if live and passes.keys() >= set(live) else None,
    )
