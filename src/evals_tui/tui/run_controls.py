"""Start runs from the app: some cases again, the whole fixture, or the rest of a stopped run."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from textual.widget import Widget

from evals_tui.errors import EvalsError
from evals_tui.fixture.loading import load_fixture
from evals_tui.fixture.problems import Rejected
from evals_tui.review.cursor import Cursor
from evals_tui.tui.background import in_background, tell
from evals_tui.tui.launch import Launch
from evals_tui.tui.screens.dialogs import Ask, Choose
from evals_tui.tui.screens.problems_screen import Next, ProblemsScreen
from evals_tui.tui.session import Session
from evals_tui.wording import count, listing
from evals_tui.workspace.running import LiveRun, RunOptions


def fixture_to_use(host: Widget, session: Session) -> Path | None:
    """If there is none, it says why."""
    if not (path := session.fixture_path):
        imported = session.snapshot.score.run.imported
        tell(
            host, "Imported responses have no fixture." if imported else "The fixture isn't on this machine."
        )
    return path


class RunControls:
    def __init__(self, host: Widget, session: Session, launch: Launch, started: Callable[[], None]) -> None:
        self._host, self._session, self._started = host, session, started
        self._explore = launch.explore
        self._options = launch.lasting_options
        self._starting = False

    def run_selected(self, cursor: Cursor | None) -> None:
        names = tuple(case.name for case in cursor.selected_cases()) if cursor else ()
        if not cursor or not names:
            tell(self._host, "Choose or mark cases in the Cases view first.")
            return
        hidden = [name for name in names if cursor.marked and not cursor.keeps(name)]
        doubt = f"The filter hides some that are marked: {listing(hidden)}." if hidden else None
        self._ask(count(len(names), "case"), replace(self._options, cases=names, marked=True), doubt=doubt)

    def run_all(self) -> None:
        self._ask("the whole fixture", self._options, labelled=True)

    def stop_or_resume(self) -> None:
        session, score = self._session, self._session.snapshot.score
        if session.live:
            session.live.schedule.stop()
        elif score.run.resumable and not score.run.imported:
            rest = replace(self._options, resume=True, run_id=score.run.id)
            self._ask("the rest", rest, explore=score.run.exploratory)
        else:
            tell(self._host, "Nothing is running, and this run left nothing out.")

    def _ask(
        self,
        what: str,
        options: RunOptions,
        *,
        explore: bool = False,
        doubt: str | None = None,
        labelled: bool = False,
    ) -> None:
        if self._session.live or self._starting:
            tell(self._host, "A run is going. s stops it.")
            return
        if not (path := fixture_to_use(self._host, self._session)):
            return
        doubts = [doubt] if doubt else []
        if (waiting := len(self._session.triage.waiting)) and not options.resume:
            doubts.append(f"Your queue still has {count(waiting, 'response')}, and a new run may cost money.")

        def named(label: str | None) -> None:
            if label is not None:
                self._confirm(what, path, replace(options, label=label.strip() or None), [], explore=explore)

        if labelled:
            about = "A label, such as what you changed, names the run in comparisons. It may stay empty."
            self._host.app.push_screen(Ask(f"Run {what}", "\n\n".join([*doubts, about])), named)
        else:
            self._confirm(what, path, options, doubts, explore=explore)

    def _confirm(
        self, what: str, path: Path, options: RunOptions, doubts: list[str], *, explore: bool
    ) -> None:
        if not self._session.workspace.fixture_path:  # Then the path is only the word of the bundle's writer.
            doubts = [*doubts, f"The bundle names {path} as its fixture. Its commands will run as you."]
        start = partial(self._start, path, options, explore=explore)
        if doubts:
            Choose(f"Run {what}?", "\n\n".join(doubts), {"y": "run"}).then(self._host.app, start)
        else:
            start()

    def _start(self, path: Path, options: RunOptions, *, explore: bool) -> None:
        def prepare() -> LiveRun:
            loaded = load_fixture(path, explore=explore or self._explore)
            return LiveRun(self._session.workspace, loaded, options)

        def started(live: LiveRun) -> None:
            self._starting = False
            self._session.follow(live)
            self._started()

        def chosen(step: Next | None) -> None:
            if step in (Next.RETRY, Next.EXPLORE):
                self._start(path, options, explore=step is Next.EXPLORE)

        def failed(error: EvalsError) -> None:
            self._starting = False
            if isinstance(error, Rejected) and not self._session.triage.note:
                self._host.app.push_screen(ProblemsScreen(error), chosen)
            else:
                tell(self._host, str(error), error=True)

        if not self._starting:
            self._starting = True
            in_background(self._host, prepare, started, failed=failed)
