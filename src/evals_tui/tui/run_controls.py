"""Start runs from the app: some cases again, the whole fixture, or the rest of a stopped run."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from evals_tui.errors import EvalsError
from evals_tui.fixture.loading import load_fixture
from evals_tui.fixture.problems import Rejected
from evals_tui.tui.background import in_background, tell
from evals_tui.tui.keys import KeyGuard, bind
from evals_tui.tui.screens.dialogs import ask, confirm
from evals_tui.tui.screens.problems_screen import ProblemsScreen
from evals_tui.wording import count, listing
from evals_tui.workspace.planning import RunOptions
from evals_tui.workspace.running import LiveRun

if TYPE_CHECKING:
    from evals_tui.tui.screens.main_screen import MainScreen

RUN_KEYS = [
    bind("r", "runs.run_chosen", "Run these cases", "The chosen or marked cases, as a new partial run"),
    bind("R", "runs.run_all", "Run all", "Load the fixture again, and run it under a label"),
    bind("s", "runs.stop_or_resume", "Stop or resume", "Trials that finished are kept"),
]
_ABOUT_LABELS = "A label, such as what you changed, names the run in comparisons. It may stay empty."


class RunControls:
    def __init__(self, main: "MainScreen") -> None:
        self._main, self._session = main, main.session
        self._options = main.opened.launch.lasting_options
        self._starting = False

    def run_chosen(self) -> None:
        cursor, listed = self._session.triage.cursor, self._main.view is self._main.triage_view
        if not listed or not (names := tuple(case.name for case in cursor.selected_cases())):
            tell(self._main, "Choose or mark cases in the Cases view first.")
        elif path := self._fixture_to_run():
            hidden = [name for name in names if cursor.marked and not cursor.keeps(name)]
            doubts = [f"The filter hides some that are marked: {listing(hidden)}."] if hidden else []
            options = replace(self._options, cases=names, marked=True)
            self._confirm(count(len(names), "case"), path, options, *doubts, *self._unfinished_review())

    def run_all(self) -> None:
        if path := self._fixture_to_run():

            def labelled(label: str) -> None:
                self._confirm("the whole fixture", path, replace(self._options, label=label or None))

            about = "\n\n".join([*self._unfinished_review(), _ABOUT_LABELS])
            ask(self._main, "Run the whole fixture", about, labelled)

    def stop_or_resume(self) -> None:
        live, run = self._session.live, self._session.snapshot.score.run
        if live:
            if KeyGuard.of(self._main).is_no_stray():
                live.schedule.stop()
        elif not run.resumable or run.imported:
            tell(self._main, "Nothing is running, and this run left nothing out.")
        elif path := self._fixture_to_run():
            rest = replace(self._options, resume=True, run_id=run.id)
            self._confirm("the rest", path, rest, explore=run.exploratory)

    def _fixture_to_run(self) -> Path | None:
        """If no run may start, it says why."""
        if self._session.live or self._starting:
            tell(self._main, "A run is going. s stops it.")
            return None
        return self._session.fixture_to_use() if KeyGuard.of(self._main).is_no_stray() else None

    def _unfinished_review(self) -> list[str]:
        waiting = len(self._session.triage.waiting)
        warning = f"Your queue still has {count(waiting, 'response')}, and a new run may cost money."
        return [warning] if waiting else []

    def _confirm(
        self, what: str, path: Path, options: RunOptions, *doubts: str, explore: bool = False
    ) -> None:
        if not self._session.workspace.fixture_path:  # Then the path is only the word of the bundle's writer.
            doubts += (f"The bundle names {path} as its fixture. Its commands will run as you.",)
        start = partial(self._start, path, options, explore)
        if doubts:
            confirm(self._main, f"Run {what}?", "\n\n".join(doubts), "run", start)
        else:
            start()

    def _start(self, path: Path, options: RunOptions, explore: bool) -> None:
        def prepare() -> LiveRun:
            loaded = load_fixture(path, explore=explore or self._main.opened.launch.explore)
            return LiveRun(self._session.workspace, loaded, options)

        def started(live: LiveRun) -> None:
            self._starting = False
            self._session.execute(live)
            if not self._main.is_typing:
                self._main.action_view("Cases")

        def failed(error: EvalsError) -> None:
            self._starting = False
            if isinstance(error, Rejected) and not self._session.triage.note:
                self._main.app.push_screen(ProblemsScreen(error, partial(self._start, path, options)))
            else:
                tell(self._main, error)

        if not self._starting:
            self._starting = True
            in_background(self._main, prepare, started, failed=failed)
