"""What a run's summary and every format of export are written from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from evals_tui.rates.judge_grades import Suggestions
from evals_tui.report.run_score import RunScore
from evals_tui.scoring.outcomes import Readiness
from evals_tui.workspace.reports import Freshness, check_freshness, contradictions, warnings_of
from evals_tui.workspace.suggestions import suggestions_for
from evals_tui.workspace.workspace import Workspace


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
