"""A run as it is reported: its score, and what its bundle and this machine have to add."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from evals_tui.bundle.records.run import Run
from evals_tui.rates.judge_grades import Suggestions
from evals_tui.report.building import build_report
from evals_tui.report.contradictions import Contradiction, contradictions_of, later_runs
from evals_tui.report.reasons import scoring_warnings
from evals_tui.report.risks import RiskSignal
from evals_tui.report.run_score import RunScore
from evals_tui.report.schema import Report
from evals_tui.report.weakening import weakened
from evals_tui.scoring.outcomes import Readiness
from evals_tui.workspace.freshness import Freshness, check_freshness, find_fixture
from evals_tui.workspace.locating import Owner
from evals_tui.workspace.suggestions import suggestions_for
from evals_tui.workspace.workspace import Workspace, default_run

CHECKED_BYTES = 1024 * 1024
"""How much of the other runs a report reads to warn of their damage. `verify` reads them all."""
JUST_RUN = Freshness()
"""Whether the source changed while it ran is in the run's own records."""


def runs_of_its_fixture(workspace: Workspace, run: Run) -> list[Run]:
    path = find_fixture(workspace, run)
    return Owner(path, workspace.bundle).runs_among(workspace.runs) if path else workspace.runs


@dataclass(frozen=True)
class ReportedRun:
    """The report, the summary, the exports and the gates all read this, and each part is worked out once."""

    workspace: Workspace
    score: RunScore
    known_freshness: Freshness | None = None
    """If it is given, the run's source isn't compared with the files again."""

    @classmethod
    def of(cls, workspace: Workspace, run: str | None) -> Self:
        workspace.refresh()
        return cls(workspace, workspace.score(run))

    @cached_property
    def freshness(self) -> Freshness:
        return self.known_freshness or check_freshness(self.workspace, self.score)

    @cached_property
    def suggestions(self) -> Suggestions:
        return suggestions_for(self.workspace, self.score)

    @cached_property
    def _runs_of_its_fixture(self) -> list[Run]:
        return runs_of_its_fixture(self.workspace, self.score.run)

    @cached_property
    def weakenings(self) -> list[RiskSignal]:
        return weakened(self.score.run, self._runs_of_its_fixture)

    @cached_property
    def _later_runs(self) -> list[Run]:
        return later_runs(self.score.run, self._runs_of_its_fixture)

    @cached_property
    def contradictions(self) -> list[Contradiction]:
        if not self._later_runs:
            return []
        return list(contradictions_of(self.score, self._later_runs, self.workspace.standing_verdicts()))

    @property
    def contrary(self) -> list[str]:
        """What later runs of the same source hold against a READY one."""
        found = self.contradictions if self.score.readiness is Readiness.READY else ()
        return [each.sentence for each in found if each.decisive]

    @property
    def but(self) -> str:
        """What must follow the word READY wherever it stands alone, if anything."""
        if self.contrary:
            return ", but a later run contradicts it"
        stale = self.freshness.warning and self.score.readiness is Readiness.READY
        return ", but out of date" if stale else ""

    @cached_property
    def warnings(self) -> list[str]:
        changed = filter(None, [self.freshness.warning])
        later = (each.sentence for each in self.contradictions)
        return list(
            dict.fromkeys([*changed, *scoring_warnings(self.score), *self._bundle_warnings(), *later])
        )

    def _bundle_warnings(self) -> Iterator[str]:
        workspace, run, own = self.workspace, self.score.run, self._runs_of_its_fixture
        # Damage in a later run could hide a failure that a gate on this one must know of.
        gated = own and default_run(own).id == run.id
        checked = workspace.check_runs(CHECKED_BYTES, self._later_runs if gated else ())
        yield from workspace.warnings
        for run_id, found in checked.items():
            if run_id != run.id:
                yield from (f"Damage in another run: {damage}" for damage in found.damage)
        if self.suggestions.damaged:
            yield "Some suggestions are damaged, and are left out of the judges' grades; verify names them."
        if not workspace.fixture_path and len(own) < len(workspace.runs):
            name = os.path.basename(run.start.fixture_path or "")
            yield f"The bundle also has runs of other fixtures, and this speaks of {name} alone."

    def report(self, exit_code: int) -> Report:
        start, path = self.score.run.start, find_fixture(self.workspace, self.score.run)
        source = str(path) if path else start.repo_path or start.fixture_path
        bundle = str(self.workspace.bundle.root)
        report = build_report(self.score, bundle, self.warnings, self.suggestions, source)
        risks = [*self.weakenings, *report.risk_signals]
        return report.model_copy(update={"exit_code": exit_code, "risk_signals": risks})
