"""Open what a path names, and remember it. This reads files and may start a run, so it is for a worker."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from platformdirs import user_state_path
from pydantic import ValidationError

from evals_tui.errors import EvalsError
from evals_tui.files import APP_NAME, SHEET_ENDINGS, write_file
from evals_tui.fixture.base import Model
from evals_tui.fixture.loading import GateRejected, load_fixture
from evals_tui.fixture.problems import Rejected
from evals_tui.importers.preview import Preview, holds_results
from evals_tui.pausing import without_collecting
from evals_tui.review.snapshot import BlindReview, Snapshot
from evals_tui.safe_text import storable
from evals_tui.workspace.annotating import find_reviewer
from evals_tui.workspace.locating import is_bundle_path, locate_for
from evals_tui.workspace.planning import RunOptions
from evals_tui.workspace.running import LiveRun
from evals_tui.workspace.unpacking import unpack
from evals_tui.workspace.workspace import Workspace

_MOST_RECENT = 10


def _path() -> Path:
    return user_state_path(APP_NAME) / "app.json"


class Settings(Model):
    """What the app remembers for its user. If it can't be read or written, the app goes on without it."""

    theme: str = "tokyo-night"
    recent: tuple[str, ...] = ()

    @classmethod
    def read(cls) -> Self:
        try:
            return cls.model_validate_json(_path().read_bytes())
        except (OSError, ValidationError):
            return cls()

    @classmethod
    def remember(cls, *, theme: str | None = None, bundle: Path | None = None) -> None:
        old = cls.read()
        recent = dict.fromkeys([*([storable(str(bundle))] if bundle else []), *old.recent])
        new = cls(theme=theme or old.theme, recent=tuple(recent)[:_MOST_RECENT])
        if new != old:
            with suppress(EvalsError):
                write_file(_path(), new.model_dump_json())


@dataclass(frozen=True)
class Launch:
    """What the app was asked to do."""

    path: Path
    bundle: Path | None = None
    reviewer: str | None = None
    new_run: bool = False
    explore: bool = False
    options: RunOptions = field(default_factory=RunOptions)

    @property
    def offers_a_choice(self) -> bool:
        return os.path.isdir(self.path) and not is_bundle_path(self.path)

    @property
    def is_a_zip(self) -> bool:
        return self.path.suffix.lower() == ".zip" and not os.path.isdir(self.path)

    @property
    def lasting_options(self) -> RunOptions:
        """What was asked for at the start that holds for later runs too."""
        given = self.options
        return RunOptions(given.jobs, given.forced_timeout_seconds, given.default_timeout_seconds)

    @property
    def asks_to_run(self) -> bool:
        options = self.options
        return self.new_run or options.narrows or options.resume or bool(options.run_id or options.label)


class Opened:
    """A bundle, and the first snapshot of its run. `live` is recorded, and waits to be executed."""

    def __init__(self, launch: Launch, workspace: Workspace, live: LiveRun | None = None) -> None:
        self.launch, self.workspace, self.live = launch, workspace, live
        self.reviewer = find_reviewer(launch.reviewer, workspace.home)
        self.blind_review = BlindReview(workspace)
        run_id, name = live.run_id if live else workspace.find_run().id, self.reviewer.name
        self.snapshot = Snapshot(self.blind_review.visible(run_id, name), run_id, name, running=bool(live))
        Settings.remember(bundle=workspace.bundle.root)


class Previewed:
    """A sheet or a log, and the bundle that it would be imported into."""

    def __init__(self, launch: Launch) -> None:
        path = launch.path
        if launch.asks_to_run:
            raise EvalsError(f"{path}: is no fixture, so it can't be run; from-prompts makes one of a sheet")
        self.bundle = launch.bundle or locate_for(path, {}).bundle.root
        try:
            self.preview = Preview(path)
        except EvalsError as error:
            whose = " (an option of evals-tui import)" if " --" in str(error) else ""
            raise EvalsError(f"{error}{whose}") from error


class NotLoaded(NamedTuple):
    """A fixture that is rejected today, and its evidence, if it has any."""

    error: Rejected
    last_run: Opened | None


@without_collecting()
def open_launch(launch: Launch) -> Opened | Previewed | NotLoaded:
    path = launch.path
    if launch.is_a_zip or os.path.isdir(path) or is_bundle_path(path):
        if launch.asks_to_run:
            raise EvalsError(f"{path}: opening a bundle never runs a command; give its fixture to run it")
        return Opened(launch, Workspace.open(unpack(path) if launch.is_a_zip else path))
    if path.suffix.lower() in SHEET_ENDINGS:
        return Previewed(launch)
    try:
        loaded = load_fixture(path, explore=launch.explore)
        workspace = Workspace.of(loaded, launch.bundle)
        runs = launch.asks_to_run or not workspace.own_runs
        return Opened(launch, workspace, LiveRun(workspace, loaded, launch.options) if runs else None)
    except Rejected as error:
        return Previewed(launch) if holds_results(path) else _not_loaded(launch, error)


def _not_loaded(launch: Launch, error: Rejected) -> Opened | NotLoaded:
    """A fixture that was last run in spite of the gate opens on that run."""
    try:
        last_run = Opened(launch, Workspace.at(launch.path, launch.bundle))
    except EvalsError:
        return NotLoaded(error, None)
    explored = isinstance(error, GateRejected) and last_run.snapshot.score.run.exploratory
    return last_run if explored and not launch.asks_to_run else NotLoaded(error, last_run)
