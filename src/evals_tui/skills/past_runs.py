"""What the default bundle of a skill's fixture says of it."""

from collections.abc import Collection
from datetime import datetime

from evals_tui.bundle.records.trial import Outcome
from evals_tui.errors import EvalsError
from evals_tui.skills.findings import Code, Finding, about_file
from evals_tui.skills.skills import FixtureFile, regular
from evals_tui.workspace.locating import Location, locate, locate_for
from evals_tui.workspace.reports import CHECKED_BYTES
from evals_tui.workspace.workspace import Workspace


def open_history(file: FixtureFile) -> tuple[Workspace | None, tuple[Finding, ...]]:
    """The workspace, if the fixture has been run, and what is wrong with its bundle."""
    name = f"the bundle of {file.name}"
    try:
        workspace = Workspace(*_location(file))
        if workspace.own_runs:
            workspace.find_run().load()
        checked = workspace.check_runs(CHECKED_BYTES)
    except (EvalsError, OSError) as error:
        return None, about_file(Code.DAMAGED_BUNDLE, name, [str(error)])
    damage = [*workspace.damage, *(line for each in checked.values() for line in each.damage)]
    return workspace if workspace.own_runs else None, about_file(Code.DAMAGED_BUNDLE, name, damage)


def _location(file: FixtureFile) -> Location:
    if file.loaded:
        return locate_for(file.path, file.loaded.document)
    try:
        return locate(regular(file.path))
    except EvalsError:  # It can't say where its bundle is.
        return locate_for(file.path, {})


def last_live_passes(workspace: Workspace, cases: Collection[str]) -> dict[str, datetime]:
    """When each case last passed as live evidence, in a run that no reviewer holds against it."""
    passes: dict[str, datetime] = {}
    for run in reversed(workspace.own_runs):
        # Scoring a run costs far more than this look at a case's trials.
        wanted = (name for name in cases if name not in passes)
        if tried := [name for name in wanted if any(b.outcome is Outcome.PASS for b in run.briefs(name))]:
            for case in filter(None, map(workspace.score_aside(run.id).case, tried)):
                if case.by_review.passed and case.evidence.effective.live and not case.not_admitted:
                    passes[case.name] = max(trial.at for trial in case.trials)
    return passes
