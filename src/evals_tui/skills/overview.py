"""What the app shows of a skill. A broken file is a finding here, never an error."""

from pathlib import Path

from evals_tui.report.run_score import RunScore
from evals_tui.skills.coverage.gaps import SkillCoverage
from evals_tui.skills.findings import Code
from evals_tui.skills.posture.postures import SkillPosture
from evals_tui.skills.regressions.protection import SkillRegressions
from evals_tui.skills.skills import Skill
from evals_tui.workspace.reports import ReportedRun
from evals_tui.workspace.results import out_of_date


class SkillOverview:
    def __init__(self, folder: Path) -> None:
        skill = Skill(folder)
        posture, file = SkillPosture(skill), next(iter(skill.fixtures), None)
        workspace, damage = file.history() if file else (None, ())
        run = ReportedRun(workspace, workspace.score()) if workspace else None
        self.name, self.folder = skill.name, skill.folder
        self.fixture = file.path if file else None
        """The skill's first fixture, even if that is broken."""
        self.posture, self.recommended_action = posture.eval_posture, posture.recommended_action
        self.findings = tuple(finding.detail for finding in (*posture.findings, *damage))
        self.readiness = run.score.readiness if run else None
        """Of the run that `report` would score; None if the fixture was never run."""
        self.out_of_date = out_of_date(run) if run else None
        """Why that readiness doesn't speak of the skill as it is now, if it doesn't."""
        self.awaiting = _awaiting(run.score) if run else 0
        self.uncovered_seams = SkillCoverage(skill, with_history=False).summary.uncovered
        self.unprotected_regressions = SkillRegressions(skill).summary.unprotected


def _awaiting(score: RunScore) -> int:
    """The responses that await review."""
    awaiting = (case for case in score.cases if case.status.awaits)
    return sum(
        each.disputed or each.awaits(case.review, recheck=case.recheck)
        for case in awaiting
        for each in case.responses
    )


class Guards:
    """A fixture's seams, and the regressions of the registry beside it. No bundle is opened."""

    def __init__(self, fixture_path: Path) -> None:
        skill = Skill.of_fixture(fixture_path)
        coverage, registry = SkillCoverage(skill, with_history=False), SkillRegressions(skill)
        self.seams, self.regressions = coverage.seams, registry.regressions
        in_rows = {f"{row.regression_id}: {problem}" for row in self.regressions for problem in row.problems}
        details = (
            finding.detail
            for finding in coverage.findings + registry.findings
            if finding.code not in (Code.UNCOVERED_SEAM, Code.INVALID_RECORD)
            and finding.detail not in in_rows
        )
        self.findings = tuple(dict.fromkeys(details))
        """What the rows don't already say."""
