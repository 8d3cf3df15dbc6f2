"""A run's report, with the warnings that come from its bundle and from this machine."""

import os
from collections.abc import Iterator
from itertools import chain

from evals_tui.bundle.records.run import Run
from evals_tui.report.building import build_report
from evals_tui.report.contradictions import Contradiction, contradictions_of, later_runs
from evals_tui.report.reasons import scoring_warnings
from evals_tui.report.run_score import RunScore
from evals_tui.report.schema import Report
from evals_tui.workspace.freshness import JUST_RUN as JUST_RUN
from evals_tui.workspace.freshness import Freshness as Freshness
from evals_tui.workspace.freshness import check_freshness as check_freshness
from evals_tui.workspace.freshness import find_fixture
from evals_tui.workspace.locating import Owner
from evals_tui.workspace.suggestions import suggestions_for
from evals_tui.workspace.workspace import Workspace, default_run

CHECKED_BYTES = 1024 * 1024
"""How much of the other runs a report reads to warn of their damage. `verify` reads them all."""


def runs_of_its_fixture(workspace: Workspace, run: Run) -> list[Run]:
    path = find_fixture(workspace, run)
    return Owner(path, workspace.bundle).runs_among(workspace.runs) if path else workspace.runs


def contradictions(workspace: Workspace, score: RunScore) -> Iterator[Contradiction]:
    if later := later_runs(score.run, runs_of_its_fixture(workspace, score.run)):
        yield from contradictions_of(
            score, later, chain.from_iterable(workspace.standing_verdicts().values())
        )


def _bundle_warnings(workspace: Workspace, score: RunScore) -> Iterator[str]:
    own = runs_of_its_fixture(workspace, score.run)
    # Damage in a later run could hide a failure that a gate on this one must know of.
    gated = own and default_run(own).id == score.run.id
    checked = workspace.check_runs(CHECKED_BYTES, later_runs(score.run, own) if gated else ())
    yield from workspace.warnings
    for run_id, found in checked.items():
        if run_id != score.run.id:
            yield from (f"Damage in another run: {damage}" for damage in found.damage)
    if suggestions_for(workspace, score).damaged:
        yield "Some suggestions are damaged, and are left out of the judges' grades; verify names them."
    if not workspace.fixture_path and len(own) < len(workspace.runs):
        name = os.path.basename(score.run.start.fixture_path or "")
        yield f"The bundle also has runs of other fixtures, and this speaks of {name} alone."
    yield from (found.sentence for found in contradictions(workspace, score))


def warnings_of(workspace: Workspace, score: RunScore, freshness: Freshness | None = None) -> list[str]:
    changed = [freshness.warning] if freshness and freshness.warning else []
    return [*changed, *scoring_warnings(score), *_bundle_warnings(workspace, score)]


def report_of(workspace: Workspace, score: RunScore, freshness: Freshness | None = None) -> Report:
    path = find_fixture(workspace, score.run)
    source = str(path) if path else score.run.start.repo_path or score.run.start.fixture_path
    warnings = warnings_of(workspace, score, freshness)
    return build_report(
        score, str(workspace.bundle.root), warnings, suggestions_for(workspace, score), source
    )
