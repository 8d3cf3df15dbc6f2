"""The start screen: choose a fixture, a skill, a bundle or the demo. Nothing runs until one is chosen."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from itertools import islice
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.screen import Screen

from evals_tui.errors import EvalsError
from evals_tui.fixture.loading import load_fixture
from evals_tui.fixture.problems import Rejected
from evals_tui.report.reasons import disclaimer
from evals_tui.safe_text import one_line
from evals_tui.skills.batch_run import BatchRun, FixtureNotRun, FixtureResult
from evals_tui.skills.overview import Guards, SkillOverview
from evals_tui.skills.posture.postures import NO_ACTION
from evals_tui.skills.skills import find_skills
from evals_tui.tui.background import STOP_SECONDS, in_background, tell
from evals_tui.tui.documents.outline import run_name
from evals_tui.tui.keys import KeyGuard, bind
from evals_tui.tui.launch import Settings
from evals_tui.tui.screens.dialogs import confirm
from evals_tui.tui.styles import cell, columns, spinner, spread, stated, styled
from evals_tui.tui.views.claims_view import guards_document
from evals_tui.tui.views.view import TICK_SECONDS, TableView
from evals_tui.tui.widgets.blocks import GAP, Block, bullet, field
from evals_tui.tui.widgets.lines import HELP_AND_QUIT, HintBar, Hints, Lines
from evals_tui.wording import count, spaced
from evals_tui.workspace.demo import DEMO, TRIAGE_DEMO, copy_demo
from evals_tui.workspace.freshness import check_freshness
from evals_tui.workspace.locating import is_bundle_path
from evals_tui.workspace.planning import RunOptions
from evals_tui.workspace.workspace import Workspace

_ROOMY = 110
_RUN_ALL = "Their commands run as you, one fixture after another, and each keeps its own bundle."
_DEMOS = {
    DEMO: "A small support assistant with three faults to find",
    TRIAGE_DEMO: "150 prompts: find a true rate, its causes and a fix",
}
_DEMO = (
    "Enter copies it to ./{} and runs it. It needs no key and no network. "
    "Watch the trials land, then press n to review the first response."
)
_NEVER_RUN = Block("It has never run. Enter runs its commands.", "warn")
_LABEL = 11
_DEEPEST = 3
_MOST_FOLDERS = 2000
_MOST_FIXTURES = 200
_LOOKED_AT = 1 << 16
_SKIPPED = frozenset({"node_modules", "site-packages", "__pycache__", "venv"})


class Kind(StrEnum):
    SKILL = "skill"
    FIXTURE = "fixture"
    BUNDLE = "bundle"
    DEMO = "demo"


@dataclass(frozen=True)
class Openable:
    kind: Kind
    path: Path
    skill: SkillOverview | None = None

    @property
    def fixture(self) -> Path | None:
        return self.skill.fixture if self.skill else self.path if self.kind is Kind.FIXTURE else None

    def read_again(self) -> "Openable":
        return replace(self, skill=SkillOverview(self.path)) if self.skill else self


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

    def on_mount(self) -> None:
        in_background(self, lambda: _find_offers(self._folder), self.show_rows, latest_of="offers")
        self.set_interval(TICK_SECONDS, lambda: self.list.repaint() if self.to_run else None)

    def action_run_chosen(self) -> None:
        self._run([row.fixture] if (row := self.list.current) and row.fixture else [])

    def action_run_all(self) -> None:
        if paths := [row.fixture for row in self.list.rows if row.fixture]:
            confirm(self, f"Run {count(len(paths), 'fixture')}?", _RUN_ALL, "run", lambda: self._run(paths))
        else:
            self._run(paths)

    def _run(self, paths: Sequence[Path]) -> None:
        if not paths:
            tell(self, "There is no fixture here to run.")
        elif self.to_run:
            tell(self, "A run is going. s stops it.")
        elif KeyGuard.of(self).is_no_stray():
            self._errors = {path: error for path, error in self._errors.items() if path not in paths}
            self._batch, self.to_run = BatchRun(paths, self._options), paths
            self._run_next(self._batch.run())

    def _run_next(self, results: Iterator[FixtureResult]) -> None:
        def run() -> list[Openable]:
            result = next(results)
            if isinstance(result, FixtureNotRun) and self._batch:
                self._errors[result.path] = result.message
            return [row.read_again() if row.fixture == result.path else row for row in self.all_rows]

        def ended(rows: list[Openable]) -> None:
            self.to_run = self.to_run[1:] if self._batch else ()
            self._described.clear()
            self.show_rows(rows)
            self._run_next(results)

        if self.to_run:
            self._fixture_ended = in_background(self, run, ended)

    def action_stop(self, *, wait: bool = False) -> None:
        if self._batch:
            self._batch.stop()
            self._batch = None
        if wait and self.to_run:
            self._fixture_ended.wait(STOP_SECONDS)

    def _progress(self, row: Openable) -> Text | None:
        """What takes the place of its last readiness."""
        if self._batch and row.fixture in self.to_run[:1]:
            live = self._batch.live
            trials = f"{len(live.ended):,}/{live.schedule.total:,} trials" if live else "starting"
            return styled(f"{spinner()} {trials}", "accent")
        if row.fixture in self.to_run:
            return styled("waiting", "muted")
        return styled("✗ can't run", "bad") if row.fixture in self._errors else None

    def _skill_columns(self, width: int, *texts: str | Text) -> Text:
        longest = max(len(offer.path.name) for offer in self.all_rows) + 1
        rest = (24, 19, 11, 17, 23) if width > _ROOMY else (17, 18, 6, 5, 7)
        widths = (min(max(longest, 6), width - sum(rest) - len(rest)), *rest)
        return columns(widths, texts)

    def column_names(self, width: int) -> Text:
        if self.all_rows[0].kind is not Kind.SKILL:
            return Text("kind     path")
        in_full = ("to review", "uncovered seams", "unprotected regressions")
        names = in_full if width > _ROOMY else ("review", "seams", "regr.")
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

        def described(blocks: list[Block]) -> None:
            self._described[row] = blocks
            self.show_detail()

        if row not in self._described:
            in_background(self, partial(_describe, row), described, latest_of="describe")
        error = [bullet("✗", "bad", self._errors[row.fixture]), GAP] if row.fixture in self._errors else []
        return one_line(row.path.name, 60), [*error, *self._described.get(row, [])]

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
        title = Text.assemble((" evals-tui  ", "heading"), (one_line(_short_path(self._folder)), "muted"))
        yield Lines(lambda width: [cell(title, width)], id="header")
        yield self.offers
        yield HintBar(self.offers.hints, HELP_AND_QUIT.copy)

    @property
    def runs_trials(self) -> bool:
        return bool(self.offers.to_run)

    def on_unmount(self) -> None:
        self.offers.action_stop(wait=True)


def _find_offers(folder: Path) -> list[Openable]:
    if skills := find_skills(folder):
        return [Openable(Kind.SKILL, skill, SkillOverview(skill)) for skill in skills]
    offers = list(islice(_in_folder(folder), _MOST_FIXTURES))
    recent = filter(is_bundle_path, map(Path, Settings.read().recent))
    offers.sort(key=lambda offer: offer.kind is Kind.BUNDLE)
    offers += [Openable(Kind.BUNDLE, path) for path in recent]
    return [*dict.fromkeys(offers), *(Openable(Kind.DEMO, path) for path in _DEMOS)]


def _in_folder(root: Path) -> Iterator[Openable]:
    """The fixtures and bundles near the top of a folder, which may be a whole home."""
    root = Path(os.path.abspath(root))
    for place, folders, files in islice(os.walk(root), _MOST_FOLDERS):
        folder = Path(place)
        deepest = len(folder.parts) - len(root.parts) >= _DEEPEST
        folders[:] = [] if deepest else sorted(name for name in {*folders} - _SKIPPED if name[0] != ".")
        if is_bundle_path(folder):
            folders.clear()
            yield Openable(Kind.BUNDLE, folder)
        else:
            paths = (folder / name for name in sorted(files) if name.endswith(".json"))
            yield from (Openable(Kind.FIXTURE, path) for path in paths if _looks_like_a_fixture(path))


def _looks_like_a_fixture(path: Path) -> bool:
    """It goes by its words alone, so that a broken fixture is offered too, and then shows its problems."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            head = file.read(_LOOKED_AT).replace(b"\0", b"")
    except OSError:
        return False
    return b'"cases"' in head and b'"command"' in head


def _describe(offer: Openable) -> list[Block]:
    """What to say of it before it is opened. This reads files, and runs nothing."""
    try:
        if offer.skill:
            return list(_skill(offer.skill))
        if offer.kind is Kind.DEMO:
            return [Block(_DEMO.format(offer.path))]
        return list(_fixture(offer) if offer.kind is Kind.FIXTURE else _last_run(Workspace.open(offer.path)))
    except Rejected as error:
        return [bullet("✗", "bad", problem) for problem in error.problems[:20]]
    except EvalsError as error:
        return [bullet("✗", "bad", str(error))]


def _fixture(offer: Openable) -> Iterator[Block]:
    loaded = load_fixture(offer.path)
    size = f"{count(len(loaded.fixture.cases), 'case')} of {count(loaded.fixture.trials, 'trial')} each"
    if (workspace := Workspace.of(loaded)).own_runs:
        yield from _last_run(workspace)
    else:
        yield from (field("Skill", loaded.skill, width=_LABEL), field("Size", size, width=_LABEL))
        yield from (GAP, _NEVER_RUN)


def _last_run(workspace: Workspace) -> Iterator[Block]:
    score = workspace.score()
    yield field("Skill", score.run.start.skill, width=_LABEL)
    yield field("Last run", f"{run_name(score.run)}, {count(len(score.cases), 'case')}", width=_LABEL)
    if score.run.imported:
        yield from (field("", f"{rate.title}: {rate}", width=_LABEL) for rate in score.estimates.values())
    else:
        yield field("Readiness", stated(score.readiness), width=_LABEL)
    if changed := check_freshness(workspace, score).warning:
        yield field("", changed, "warn", width=_LABEL)
    if caveat := disclaimer(score.run.fixture):
        yield field("", caveat, "warn", width=_LABEL)
    yield field("Queue", count(len(score.queue), "response"), width=_LABEL)
    yield from (GAP, Block("Enter opens that run, and runs nothing.", "muted"))


def _skill(skill: SkillOverview) -> Iterator[Block]:
    yield field("Posture", spaced(skill.posture), width=_LABEL)
    if skill.out_of_date:
        yield field("Last run", f"{skill.out_of_date} r runs it again.", "warn", width=_LABEL)
    if skill.recommended_action != NO_ACTION:
        yield field("Next", skill.recommended_action, width=_LABEL)
    yield from (bullet("!", "warn", finding) for finding in skill.findings)
    if skill.fixture and not skill.readiness:
        yield from (GAP, _NEVER_RUN)
    if skill.fixture:
        yield from guards_document(Guards(skill.fixture))
