"""Open what a path names, and remember it. This reads files and may start a run, so it is for a worker."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from platformdirs import user_state_path
from pydantic import ValidationError

from evals_tui.errors import EvalsError
from evals_tui.files import APP_NAME, write_file
from evals_tui.fixture.base import Model
from evals_tui.fixture.loading import GateRejected, load_fixture
from evals_tui.fixture.problems import Rejected
from evals_tui.importers.preview import SHEET_ENDINGS, Preview, holds_results
from evals_tui.pausing import without_collecting
from evals_tui.review.snapshot import BlindReview, Snapshot
from evals_tui.safe_text import storable
from evals_tui.workspace.annotating import Reviewer, find_reviewer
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
    def lasting_options(self) -> RunOptions:
        """What was asked for at the start that holds for later runs too."""
        given = self.options
        return RunOptions(given.jobs, given.forced_timeout_seconds, given.default_timeout_seconds)

    @property
    def asks_to_run(self) -> bool:
        options = self.options
        return self.new_run or options.narrows or options.resume or bool(options.run_id or options.label)


@dataclass(frozen=True)
class Opened:
    launch: Launch
    workspace: Workspace
    blind_review: BlindReview
    snapshot: Snapshot
    reviewer: Reviewer
    live: LiveRun | None
    """A run that is recorded, and waits to be executed."""
    unpacked: bool


class Previewed(NamedTuple):
    """A sheet or a log, and the bundle that it would be imported into."""

    launch: Launch
    preview: Preview
    bundle: Path


@without_collecting()
def open_launch(launch: Launch) -> Opened | Previewed:
    path = launch.path
    unpacked = path.suffix.lower() == ".zip" and not os.path.isdir(path)
    if unpacked or os.path.isdir(path) or is_bundle_path(path):
        if launch.asks_to_run:
            raise EvalsError(f"{path}: opening a bundle never runs a command; give its fixture to run it")
        workspace, live = Workspace.open(unpack(path) if unpacked else path), None
    elif path.suffix.lower() in SHEET_ENDINGS:
        return _previewed(launch)
    else:
        try:
            workspace, live = _open_fixture(launch)
        except Rejected:
            if not holds_results(path):
                raise
            return _previewed(launch)
    return _opened(launch, workspace, live, unpacked=unpacked)


def _previewed(launch: Launch) -> Previewed:
    if launch.asks_to_run:
        raise EvalsError(
            f"{launch.path}: is no fixture, so it can't be run; from-prompts makes one of a sheet"
        )
    bundle = launch.bundle or locate_for(launch.path, {}).bundle.root
    try:
        return Previewed(launch, Preview(launch.path), bundle)
    except EvalsError as error:
        whose = " (an option of evals-tui import)" if " --" in str(error) else ""
        raise EvalsError(f"{error}{whose}") from error


def last_run_of(launch: Launch) -> Opened | None:
    """The evidence of a fixture that doesn't load today, if it has any."""
    try:
        return _opened(launch, Workspace.at(launch.path, launch.bundle), None, unpacked=False)
    except EvalsError:
        return None


def _open_fixture(launch: Launch) -> tuple[Workspace, LiveRun | None]:
    try:
        loaded = load_fixture(launch.path, explore=launch.explore)
    except GateRejected:
        earlier = None if launch.asks_to_run else last_run_of(launch)
        if earlier and earlier.snapshot.score.run.exploratory:
            return earlier.workspace, None
        raise
    workspace = Workspace.of(loaded, launch.bundle)
    runs = launch.asks_to_run or not workspace.own_runs
    return workspace, LiveRun(workspace, loaded, launch.options) if runs else None


def _opened(launch: Launch, workspace: Workspace, live: LiveRun | None, *, unpacked: bool) -> Opened:
    reviewer = find_reviewer(launch.reviewer, workspace.home)
    run_id = live.run_id if live else workspace.find_run().id
    blind_review = BlindReview(workspace)
    snapshot = Snapshot(
        blind_review.visible(run_id, reviewer.name), run_id, reviewer.name, running=live is not None
    )
    Settings.remember(bundle=workspace.bundle.root)
    return Opened(launch, workspace, blind_review, snapshot, reviewer, live, unpacked)
