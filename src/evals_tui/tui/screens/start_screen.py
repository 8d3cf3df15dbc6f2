"""The start screen: choose a fixture, a skill, a bundle or the demo. Nothing runs until one is chosen."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.screen import Screen

from evals_tui.safe_text import one_line
from evals_tui.skills.batch_run import BatchRun, FixtureNotRun, FixtureResult
from evals_tui.skills.overview import SkillOverview
from evals_tui.skills.posture.postures import NO_ACTION
from evals_tui.tui.background import STOP_SECONDS, in_background, tell
from evals_tui.tui.keys import KeyGuard, bind
from evals_tui.tui.screens.dialogs import confirm
from evals_tui.tui.start_offers import Kind, Openable, describe_offer, find_offers
from evals_tui.tui.styles import cell, columns, spinner, spread, stated, styled
from evals_tui.tui.views.view import TICK_SECONDS, TableView
from evals_tui.tui.widgets.blocks import GAP, Block, bullet
from evals_tui.tui.widgets.lines import HELP_AND_QUIT, HintBar, Hints, Lines
from evals_tui.wording import count, spaced
from evals_tui.workspace.demo import DEMO, TRIAGE_DEMO, copy_demo
from evals_tui.workspace.planning import RunOptions

_RUN_ALL = "Their commands run as you, one fixture after another, and each keeps its own bundle."
_DEMOS = {
    DEMO: "A small support assistant with three faults to find",
    TRIAGE_DEMO: "150 prompts: find a true rate, its causes and a fix",
}


def _short_path(path: Path) -> str:
    absolute, here, home = os.path.abspath(path), os.getcwd(), os.path.expanduser("~")
    if absolute.startswith(here + "/"):
        return absolute.removeprefix(here + "/")
    return "~" + absolute.removeprefix(home) if absolute.startswith(home + "/") else absolute


class StartView(TableView[Openable]):
    BINDINGS = [
        bind("r", "run_chosen", "Run it", "The chosen skill or fixture, without opening it"),
        bind("R", "run_all", "Run them all", "One after another"),
        bind("s", "stop", "Stop", "Trials that finished are kept"),
    ]
    LIST_SHARE = 0.6
    title, empty = "Open", "Looking…"

    def __init__(self, folder: Path, open_path: Callable[[Path], None], options: RunOptions) -> None:
        super().__init__()
        self._folder = folder
        self._open_path = open_path
        self._described: dict[Openable, list[Block]] = {}
        self._options = options
        self._batch: BatchRun | None = None
        self._fixture_ended = threading.Event()
        self.to_run: Sequence[Path] = ()
        """The first of these fixtures is running, and the others wait."""
        self._errors: dict[Path, str] = {}
        self._stale: set[Path] = set()
        """Fixtures that have run since their rows were read."""

    def on_mount(self) -> None:
        in_background(self, lambda: find_offers(self._folder), self.show_rows, latest_of="offers")
        self.set_interval(TICK_SECONDS, lambda: self.list.repaint() if self.to_run else None)

    def action_run_chosen(self) -> None:
        if (row := self.list.current) and row.fixture:
            self._run([row.fixture])
        else:
            tell(self, "There is no fixture here to run.")

    def action_run_all(self) -> None:
        if paths := [row.fixture for row in self.list.rows if row.fixture]:
            confirm(self, f"Run {count(len(paths), 'fixture')}?", _RUN_ALL, "run", lambda: self._run(paths))
        else:
            tell(self, "There is no fixture here to run.")

    def _run(self, paths: Sequence[Path]) -> None:
        if self.to_run:
            tell(self, "A run is going. s stops it.")
        elif KeyGuard.of(self).is_no_stray():
            self._errors = {path: error for path, error in self._errors.items() if path not in paths}
            self._batch, self.to_run = BatchRun(paths, self._options), paths
            self._run_next(self._batch.run())

    def _run_next(self, results: Iterator[FixtureResult]) -> None:
        def ended(result: FixtureResult) -> None:
            if isinstance(result, FixtureNotRun) and self._batch:
                self._errors[result.path] = result.message
            self._read_again(result.path)
            self.to_run = self.to_run[1:] if self._batch else ()
            self._run_next(results)

        if self.to_run:
            self._fixture_ended = in_background(self, results.__next__, ended)
        self.list.repaint()

    def action_stop(self, *, wait: bool = False) -> None:
        if self._batch:
            self._batch.stop()
            self._batch = None
        if wait and self.to_run:
            self._fixture_ended.wait(STOP_SECONDS)

    def _read_again(self, fixture: Path) -> None:
        def show(fresh: dict[Path, SkillOverview]) -> None:
            self._stale.discard(fixture)
            self._described.clear()
            self.show_rows([replace(row, skill=fresh.get(row.path, row.skill)) for row in self.all_rows])

        self._stale.add(fixture)
        skills = [row.path for row in self.all_rows if row.skill and row.fixture == fixture]
        in_background(self, lambda: {path: SkillOverview(path) for path in skills}, show)

    def _progress(self, row: Openable) -> Text | None:
        """What takes the place of its last readiness."""
        if self._batch and row.fixture in self.to_run[:1]:
            live = self._batch.live
            trials = f"{len(live.ended):,}/{live.schedule.total:,} trials" if live else "starting"
            return styled(f"{spinner()} {trials}", "accent")
        if row.fixture in self._stale or row.fixture in self.to_run:
            return styled("…" if row.fixture in self._stale else "waiting", "muted")
        return styled("✗ can't run", "bad") if row.fixture in self._errors else None

    def _skill_columns(self, width: int, *texts: str | Text) -> Text:
        longest = max(len(offer.path.name) for offer in self.all_rows) + 1
        rest = (24, 19, 11, 17, 23) if width > 110 else (17, 18, 6, 5, 7)
        widths = (min(max(longest, 6), width - sum(rest) - len(rest)), *rest)
        return columns(widths, texts)

    def column_names(self, width: int) -> Text:
        if self.all_rows[0].kind is not Kind.SKILL:
            return Text("kind     path")
        names = (
            ("to review", "uncovered seams", "unprotected regressions")
            if width > 110
            else ("review", "seams", "regr.")
        )
        return self._skill_columns(width, "skill", "posture", "last readiness", *names)

    def draw_row(self, row: Openable, width: int) -> Text:
        progress = self._progress(row)
        if row.skill:
            return self._skill_columns(width, row.skill.name, *_skill_cells(row.skill, progress))
        path = _DEMOS[row.path] if row.kind is Kind.DEMO else _short_path(row.path)
        return spread(cell(row.kind, 9, "muted") + cell(path, width - 9), progress or Text(), width)

    def identify(self, row: Openable) -> str:
        return f"{row.kind} {row.path}"

    def describe(self, row: Openable | None) -> tuple[str, Iterable[Block]]:
        if not row:
            return "", []
        if row not in self._described:
            in_background(
                self, lambda: (row, describe_offer(row)), self._show_description, latest_of="describe"
            )
        error = [bullet("✗", "bad", self._errors[row.fixture]), GAP] if row.fixture in self._errors else []
        return one_line(row.path.name, 60), [*error, *self._described.get(row, [])]

    def _show_description(self, described: tuple[Openable, list[Block]]) -> None:
        self._described[described[0]] = described[1]
        self.show_detail()

    def action_choose(self) -> None:
        if not (row := self.list.current):
            return
        if self.to_run:
            tell(self, "A run is going. Wait for it, or stop it with s.")
        elif row.kind is Kind.DEMO:
            in_background(self, lambda: copy_demo(row.path, triage=row.path == TRIAGE_DEMO), self._open_path)
        elif path := row.skill.fixture if row.skill else row.path:
            self._open_path(path)
        else:
            tell(self, f"It has no fixture. evals-tui scaffold-fixture {_short_path(row.path)} writes one.")

    def hints(self) -> Hints:
        return {"enter": "open", "r": "run", "R": "run all", "s": "stop", "/": "filter"}


def _skill_cells(skill: SkillOverview, progress: Text | None) -> Iterator[Text]:
    yield styled(spaced(skill.posture), "" if skill.recommended_action == NO_ACTION else "warn")
    if progress or skill.out_of_date:
        yield progress or styled("! out of date", "warn")
    elif skill.readiness:
        yield stated(skill.readiness)
    else:
        yield styled("never run" if skill.fixture else "", "muted")
    for number in (skill.awaiting, skill.uncovered_seams, skill.unprotected_regressions):
        yield Text.assemble((str(number), "warn") if number else ("·", "faint"))


class StartScreen(Screen[None]):
    AUTO_FOCUS = "RowList"

    def __init__(self, folder: Path, open_path: Callable[[Path], None], options: RunOptions) -> None:
        super().__init__()
        self.offers = StartView(folder, open_path, options)
        self._folder = folder

    def compose(self) -> ComposeResult:
        place = one_line(_short_path(self._folder))
        yield Lines(
            lambda width: [cell(Text.assemble((" evals-tui  ", "heading"), (place, "muted")), width)],
            id="header",
        )
        yield self.offers
        yield HintBar(self.offers.hints, HELP_AND_QUIT.copy)

    @property
    def runs_trials(self) -> bool:
        return bool(self.offers.to_run)

    def on_unmount(self) -> None:
        self.offers.action_stop(wait=True)
