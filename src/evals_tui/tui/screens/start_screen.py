"""The start screen: choose a fixture, a skill, a bundle or the demo. Nothing runs until one is chosen."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import Screen

from evals_tui.safe_text import one_line
from evals_tui.skills.overview import SkillOverview, skill_overview
from evals_tui.skills.posture.postures import NO_ACTION
from evals_tui.tui.background import in_background, tell
from evals_tui.tui.batch_worker import BatchWorker, FixtureEnded
from evals_tui.tui.documents.offer import describe_offer
from evals_tui.tui.keys import KeyGuard, bind
from evals_tui.tui.screens.dialogs import Choose
from evals_tui.tui.start_offers import Kind, Openable, find_offers
from evals_tui.tui.styles import SPINNER, cell, columns, key_hint, spread, stated
from evals_tui.tui.views.footer import general_hints, hint_line
from evals_tui.tui.views.view import TableView
from evals_tui.tui.widgets.blocks import GAP, Block, bullet
from evals_tui.tui.widgets.lines import Lines
from evals_tui.wording import count, spaced
from evals_tui.workspace.demo import DEMO, TRIAGE_DEMO, copy_demo
from evals_tui.workspace.running import RunOptions

_TICK_SECONDS = 0.15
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
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("r", "run_chosen", "Run it", "The chosen skill or fixture, without opening it"),
        bind("R", "run_all", "Run them all", "One after another"),
        bind("s", "stop", "Stop", "Trials that finished are kept"),
    ]
    LIST_SHARE = 0.6

    def __init__(self, folder: Path, open_path: Callable[[Path], None], options: RunOptions) -> None:
        super().__init__("Open")
        self.list.empty = self.empty = "Looking…"
        self._folder = folder
        self._open_path = open_path
        self._described: dict[Openable, list[Block]] = {}
        self._options = options
        self._worker: BatchWorker | None = None
        self._errors: dict[Path, str] = {}
        self._stale: set[Path] = set()
        """Fixtures that have run since their rows were read."""

    @property
    def running(self) -> BatchWorker | None:
        return self._worker if self._worker and self._worker.left else None

    def on_mount(self) -> None:
        self.set_interval(_TICK_SECONDS, lambda: self.list.repaint() if self.running else None)

    def on_unmount(self) -> None:
        self.action_stop(wait=True)

    def action_run_chosen(self) -> None:
        if (row := self.list.current) and row.fixture:
            self._run([row.fixture])
        else:
            tell(self, "There is no fixture here to run.")

    def action_run_all(self) -> None:
        if paths := [row.fixture for row in self.list.rows if row.fixture]:
            question = Choose(f"Run {count(len(paths), 'fixture')}?", _RUN_ALL, {"y": "run"})
            question.then(self.app, lambda: self._run(paths))
        else:
            tell(self, "There is no fixture here to run.")

    def _run(self, paths: Sequence[Path]) -> None:
        if self.running:
            tell(self, "A run is going. s stops it.")
        elif KeyGuard.of(self).is_no_stray():
            self._errors = {path: error for path, error in self._errors.items() if path not in paths}
            self._worker = BatchWorker(self, paths, self._options)
            self.list.repaint()

    def action_stop(self, *, wait: bool = False) -> None:
        if self.running:
            self.running.stop(wait=wait)

    @on(FixtureEnded)
    def _read_again(self, ended: FixtureEnded) -> None:
        def show(fresh: list[Openable]) -> None:
            self._stale.discard(ended.path)
            self._described.clear()
            by_path = {row.path: row for row in fresh}
            self.show_rows([by_path.get(row.path, row) for row in self.all_rows])

        if ended.error:
            self._errors[ended.path] = ended.error
        self._stale.add(ended.path)
        skills = [row for row in self.all_rows if row.skill and row.fixture == ended.path]
        in_background(self, lambda: [replace(row, skill=skill_overview(row.path)) for row in skills], show)

    def _progress(self, row: Openable) -> Text | None:
        """What takes the place of its last readiness."""
        worker = self.running
        if worker and row.fixture in worker.left[:1]:
            live, spinner = worker.batch.live, SPINNER[int(time.monotonic() * 6) % len(SPINNER)]
            trials = f"{len(live.ended):,}/{live.schedule.total:,} trials" if live else "starting"
            return Text.assemble((f"{spinner} {trials}", "accent"))
        if row.fixture in self._stale or (worker and row.fixture in worker.left):
            return Text.assemble(("…" if row.fixture in self._stale else "waiting", "muted"))
        return Text.assemble(("✗ can't run", "bad")) if row.fixture in self._errors else None

    def redraw(self) -> None:
        self._described.clear()
        in_background(self, lambda: find_offers(self._folder), self.show_rows, latest_of="offers")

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
        if self.running:
            tell(self, "A run is going. Wait for it, or stop it with s.")
        elif row.kind is Kind.DEMO:
            in_background(self, lambda: copy_demo(row.path, triage=row.path == TRIAGE_DEMO), self._open_path)
        elif path := row.skill.fixture if row.skill else row.path:
            self._open_path(path)
        else:
            tell(
                self,
                f"It has no fixture. evals-tui scaffold-fixture {_short_path(row.path)} writes one.",
            )

    def hints(self) -> list[Text]:
        return [
            key_hint("enter", "open"),
            *(key_hint(key, label) for key, label in (("r", "run"), ("R", "run all"), ("s", "stop"))),
            key_hint("/", "filter"),
        ]


def _skill_cells(skill: SkillOverview, progress: Text | None) -> Iterator[Text]:
    yield Text.assemble((spaced(skill.posture), "" if skill.recommended_action == NO_ACTION else "warn"))
    if progress or skill.out_of_date:
        yield progress or Text.assemble(("! out of date", "warn"))
    elif skill.readiness:
        yield stated(skill.readiness)
    else:
        yield Text.assemble(("never run" if skill.fixture else "", "muted"))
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
        yield Lines(lambda width: hint_line(self.offers.hints(), general_hints(), width), id="hints")

    def on_mount(self) -> None:
        self.offers.redraw()
