"""What every format of export is written from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from evals_tui.bundle.records.suggestion import DETECTOR
from evals_tui.rates.judge_grades import JudgeGrade, Suggestions, grade_judges
from evals_tui.report.rate_table import Chart, charts, tag_names, tag_rows
from evals_tui.report.reasons import disclaimer, readiness_reasons
from evals_tui.report.run_score import RunScore
from evals_tui.scoring.outcomes import Readiness
from evals_tui.workspace.reports import Freshness, check_freshness, contradictions, warnings_of
from evals_tui.workspace.suggestions import suggestions_for
from evals_tui.workspace.workspace import Workspace

_MOST_TAGS = 20
_MOST_VALUES = 51
"""As many as an import keeps, and the cases that lack the tag."""


@dataclass(frozen=True)
class Exported:
    workspace: Workspace
    score: RunScore
    freshness: Freshness

    @classmethod
    def of(cls, workspace: Workspace, run: str | None) -> Self:
        workspace.refresh()
        score = workspace.score(run)
        return cls(workspace, score, check_freshness(workspace, score))

    @cached_property
    def warnings(self) -> list[str]:
        """As `report` gives them, with the disclaimer."""
        return warnings_of(self.workspace, self.score, self.freshness)

    @cached_property
    def contrary(self) -> list[str]:
        """What later runs of the same source hold against a READY one."""
        found = contradictions(self.workspace, self.score) if self.score.readiness is Readiness.READY else ()
        return [each.sentence for each in found if each.decisive]

    @property
    def but(self) -> str:
        """What must follow the word READY wherever it stands alone, if anything."""
        if self.contrary:
            return ", but a later run contradicts it"
        stale = self.freshness.warning and self.score.readiness is Readiness.READY
        return ", but out of date" if stale else ""

    @cached_property
    def suggestions(self) -> Suggestions:
        return suggestions_for(self.workspace, self.score)

    @cached_property
    def judges(self) -> list[JudgeGrade]:
        """The detector is among them only once people's verdicts grade it."""
        grades = grade_judges(self.score.cases, self.suggestions)
        return [grade for grade in grades if grade.compared or grade.name != DETECTOR]

    @cached_property
    def tag_charts(self) -> dict[str, list[Chart]]:
        """By the tag's name. A tag with one value tells nothing, and one with very many is left out."""
        rows = ((name, tag_rows(self.score, name)) for name in tag_names(self.score.cases)[:_MOST_TAGS])
        found = {
            name: [c for c in charts(each) if len(c.bars) > 1]
            for name, each in rows
            if len(each) <= _MOST_VALUES
        }
        return {name: each for name, each in found.items() if each}

    @property
    def disclaimer(self) -> str | None:
        return disclaimer(self.score.run.fixture)

    def without_disclaimer(self, sentences: list[str]) -> list[str]:
        """For a page, which says it once, at the top."""
        return [sentence for sentence in sentences if sentence != self.disclaimer]

    @property
    def reasons(self) -> list[str]:
        return self.without_disclaimer(readiness_reasons(self.score))
