"""The Python interface. It offers paths, strings and the report's JSON, so the models stay free to change."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from evals_tui.errors import EvalsError
from evals_tui.fixture import loading
from evals_tui.workspace.annotating import annotate_case
from evals_tui.workspace.planning import RunOptions
from evals_tui.workspace.reports import JUST_RUN, ReportedRun
from evals_tui.workspace.results import of_live_run, of_stored_run
from evals_tui.workspace.running import LiveRun
from evals_tui.workspace.workspace import Workspace

StrPath = str | os.PathLike[str]


def load_fixture(path: StrPath, *, explore: bool = False) -> dict[str, Any]:
    """Check a fixture as `validate` does, and return its JSON. Raises `EvalsError`, naming every problem."""
    return loading.load_fixture(Path(path), explore=explore).document


def run_fixture(
    path: StrPath,
    *,
    bundle: StrPath | None = None,
    cases: Iterable[str] = (),
    jobs: int | None = None,
    label: str | None = None,
    explore: bool = False,
) -> dict[str, Any]:
    """Run a fixture as `run` does, and return the report."""
    if jobs is not None and jobs < 1:
        raise EvalsError("jobs must be 1 or more")
    names = (cases,) if isinstance(cases, str) else tuple(cases)
    options = RunOptions(cases=names, jobs=jobs, label=label)
    live = LiveRun.of(Path(path), options, bundle=None if bundle is None else Path(bundle), explore=explore)
    live.execute()
    run = ReportedRun(live.workspace, live.score(), JUST_RUN)
    return run.report(of_live_run(live, run).exit_code).model_dump(mode="json")


def read_report(bundle: StrPath, *, run: str | None = None) -> dict[str, Any]:
    """Score a run against today's verdicts as `report` does. A fixture's path means its default bundle."""
    stored = ReportedRun.of(Workspace.open(Path(bundle)), run)
    result = of_stored_run(stored, require_current=False, by_name=bool(run)).result
    return stored.report(result.exit_code).model_dump(mode="json")


def annotate(
    bundle: StrPath,
    case: str,
    verdict: str | None,
    *,
    note: str | None = None,
    fix_in: str | None = None,
    reviewer: str | None = None,
    trial: int | None = None,
    run: str | None = None,
    overrule: bool = False,
) -> None:
    """Save a verdict as `annotate` does; None undoes the reviewer's. It is on disk when this returns."""
    annotate_case(
        Workspace.open(Path(bundle)),
        case,
        verdict,
        note=note,
        fix_in=fix_in,
        reviewer=reviewer,
        trial=trial,
        run=run,
        overrule=overrule,
    )
