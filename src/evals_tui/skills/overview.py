"""What the app shows of a skill. A broken file is a finding here, never an error."""

from dataclasses import dataclass
from pathlib import Path

from evals_tui.report.run_score import RunScore
from evals_tui.scoring.outcomes import Readiness
from evals_tui.skills.coverage.gaps import coverage_of
from evals_tui.skills.coverage.seams import SeamRow
from evals_tui.skills.findings import Code
from evals_tui.skills.past_runs import open_history
from evals_tui.skills.posture.postures import Posture, posture_of
from evals_tui.skills.regressions.protection import RegressionRow, regressions_of
from evals_tui.skills.skills import Skill
from evals_tui.workspace.reports import ReportedRun
from evals_tui.workspace.results import out_of_date


@dataclass(frozen=True)
class SkillOverview:
    name: str
    folder: Path
    fixture: Path | None
    """The skill's first fixture, even if that is broken."""
    posture: Posture
    recommended_action: str
    findings: tuple[str, ...]
    readiness: Readiness | None
    """Of the run that `report` would score; None if the fixture was never run."""
    out_of_date: str | None
    """Why that readiness doesn't speak of the skill as it is now, if it doesn't."""
    awaiting: int
    """The responses of that run that await review."""
    uncovered_seams: int
    unprotected_regressions: int


@dataclass(frozen=True)
class Guards:
    seams: tuple[SeamRow, ...]
    regressions: tuple[RegressionRow, ...]
    findings: tuple[str, ...]
    """What the rows don't already say."""


def skill_overview(skill: Path) -> SkillOverview:
    found = Skill(skill)
    posture = posture_of(found)
    file = found.fixtures[0] if found.fixtures else None
    workspace, damage = open_history(file) if file else (None, ())
    score = workspace.score() if workspace else None
    return SkillOverview(
        name=found.name,
        folder=found.folder,
        fixture=file.path if file else None,
        posture=posture.eval_posture,
        recommended_action=posture.recommended_action,
        findings=tuple(finding.detail for finding in posture.findings + damage),
        readiness=score.readiness if score else None,
        out_of_date=out_of_date(ReportedRun(workspace, score)) if workspace and score else None,
        awaiting=_awaiting(score) if score else 0,
        uncovered_seams=coverage_of(found, with_history=False).summary.uncovered,
        unprotected_regressions=regressions_of(found).summary.unprotected,
    )


def _awaiting(score: RunScore) -> int:
    awaiting = (case for case in score.cases if case.status.awaits)
    return sum(
        each.disputed or each.awaits(case.review, recheck=case.recheck)
        for case in awaiting
        for each in case.responses
    )


def guards_of(fixture_path: Path) -> Guards:
    """The fixture's seams, and the regressions of the registry beside it. No bundle is opened."""
    skill = Skill.of_fixture(fixture_path)
    coverage, regressions = coverage_of(skill, with_history=False), regressions_of(skill)
    in_rows = {
        f"{row.regression_id}: {problem}" for row in regressions.regressions for problem in row.problems
    }
    details = (
        finding.detail
        for finding in coverage.findings + regressions.findings
        if finding.code not in (Code.UNCOVERED_SEAM, Code.INVALID_RECORD) and finding.detail not in in_rows
    )
    return Guards(coverage.seams, regressions.regressions, tuple(dict.fromkeys(details)))
