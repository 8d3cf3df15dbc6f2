"""Run fixtures one after another, each in its own bundle. One that is rejected doesn't stop the others."""

import json
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from evals_tui.errors import EvalsError
from evals_tui.export.junit import NotRun, junit_xml
from evals_tui.fixture.loading import load_fixture
from evals_tui.fixture.models import SCAFFOLD_KIND, SELFTEST_KIND
from evals_tui.masking import Masker
from evals_tui.report.gates import Result
from evals_tui.safe_text import storable
from evals_tui.scoring.outcomes import Readiness, worst
from evals_tui.workspace.planning import RunOptions
from evals_tui.workspace.reports import JUST_RUN, ReportedRun
from evals_tui.workspace.results import of_live_run, of_stored_run
from evals_tui.workspace.running import LiveRun
from evals_tui.workspace.workspace import Workspace

Watch = Callable[[LiveRun], AbstractContextManager[object]]


@dataclass(frozen=True)
class FixtureRun:
    path: Path
    result: Result
    run: ReportedRun
    skipped: bool = False
    """It wasn't run, as its last run is READY and current. That is the run which is scored."""
    new_bundle: bool = False

    @property
    def readiness(self) -> Readiness:
        return self.run.score.readiness


@dataclass(frozen=True)
class FixtureNotRun:
    path: Path
    error: EvalsError
    result = Result.ERROR
    readiness = Readiness.NOT_ESTABLISHED

    @property
    def message(self) -> str:
        return Masker().text(storable(str(self.error)))


FixtureResult = FixtureRun | FixtureNotRun


class BatchRun:
    """`run` blocks between its results. `stop` and `live` are for other threads."""

    def __init__(
        self,
        paths: Sequence[Path],
        options: RunOptions,
        *,
        only_changed: bool = False,
        explore: bool = False,
        bundle: Path | None = None,
    ) -> None:
        if only_changed and (options.narrows or options.resume or options.shard):
            raise EvalsError(
                "--changed runs whole fixtures, so it can't be given with options that run a part"
            )
        if len(paths) > 1 and bundle:
            raise EvalsError('each fixture keeps its own bundle, so --bundle takes one; set "bundle" in each')
        if len(paths) > 1 and (options.cases or options.only or options.resume):
            raise EvalsError(
                "--case, --only and --resume take one fixture; --changed runs those that aren't READY"
            )
        self.paths = paths
        self.live: LiveRun | None = None
        """The run that is going on."""
        self._options = options
        self._only_changed = only_changed
        self._explore = explore
        self._bundle = bundle
        self._stopped = threading.Event()

    def run(self, watch: Watch = nullcontext) -> Iterator[FixtureResult]:
        """A result for every path, also after `stop`. Each run is executed inside `watch` of it."""
        for path in self.paths:
            try:
                yield self._one(path, watch)
            except EvalsError as error:
                yield FixtureNotRun(path, error)

    def stop(self) -> None:
        self._stopped.set()
        if live := self.live:
            live.schedule.stop()

    def _one(self, path: Path, watch: Watch) -> FixtureRun:
        if self._stopped.is_set():
            raise EvalsError(f"{path}: was not run, as the work was interrupted")
        loaded = load_fixture(path, explore=self._explore)
        workspace = Workspace.of(loaded, self._bundle)
        if self._only_changed and (run := _still_ready(workspace)):
            return FixtureRun(path, Result.PASSED, run, skipped=True)
        self.live = live = LiveRun(workspace, loaded, self._options)
        try:
            if self._stopped.is_set():
                live.schedule.stop()
            with watch(live):
                live.execute()
        finally:
            self.live = None
        run = ReportedRun(workspace, live.score(), JUST_RUN)
        return FixtureRun(path, of_live_run(live, run), run, new_bundle=live.new_bundle)


def _still_ready(workspace: Workspace) -> ReportedRun | None:
    if not workspace.own_runs or (score := workspace.score()).readiness is not Readiness.READY:
        return None
    run = ReportedRun(workspace, score)
    return run if of_stored_run(run, require_current=True).result is Result.PASSED else None


def overall_readiness(results: Sequence[FixtureResult]) -> Readiness:
    return worst(each.readiness for each in results)


def batch_counts(results: Sequence[FixtureResult], bare_skills: Sequence[Path]) -> dict[str, int]:
    """A scaffold or a self-test that passes evaluates no skill, so it is not counted as ready."""
    kinds = ("ready", "awaiting_review", "not_ready", "not_run")
    apart = {SCAFFOLD_KIND: "scaffold", SELFTEST_KIND: "selftest"}

    def kind(each: FixtureResult) -> str:
        if isinstance(each, FixtureRun) and each.result is Result.PASSED:
            return apart.get(each.run.score.run.fixture.eval_kind or "", "ready")
        return kinds[each.result]

    found = Counter(map(kind, results))
    return {name: found[name] for name in (*kinds, *apart.values())} | {"no_fixture": len(bare_skills)}


def batch_json(results: Sequence[FixtureResult], counts: dict[str, int]) -> str:
    def entry(each: FixtureResult) -> dict[str, object]:
        path = storable(str(each.path))
        if isinstance(each, FixtureNotRun):
            return {"path": path, "error": each.message}
        report = each.run.report(each.result.exit_code).model_dump(mode="json")
        return {"path": path, **({"skipped": True} if each.skipped else {}), "report": report}

    document = {
        "readiness": overall_readiness(results),
        "counts": counts,
        "fixtures": list(map(entry, results)),
    }
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def batch_junit(results: Sequence[FixtureResult]) -> str:
    return junit_xml(
        *(
            each.run if isinstance(each, FixtureRun) else NotRun(storable(str(each.path)), each.message)
            for each in results
        )
    )
