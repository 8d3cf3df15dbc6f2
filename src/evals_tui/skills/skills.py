"""Find skills, and read each one's fixtures once, whatever state they are in."""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from evals_tui.errors import EvalsError, cause_of
from evals_tui.fixture.loading import LoadedFixture, load_fixture
from evals_tui.fixture.models import Case
from evals_tui.fixture.paths import FIXTURES, skill_of
from evals_tui.skills.findings import Code, Finding, about_file, causes
from evals_tui.workspace.locating import Location, locate, locate_for
from evals_tui.workspace.reports import CHECKED_BYTES
from evals_tui.workspace.workspace import Workspace

SKILL_FILE = "SKILL.md"
MAIN_FIXTURE = "agentic_eval.json"
REGISTRY = "regressions.json"
FIXTURE_NAMES = (MAIN_FIXTURE, "agentic_eval_live.json")


def is_there(path: Path) -> bool:
    """A broken link, or a file in a folder that can't be entered, counts: reading it then gives the cause."""
    try:
        os.lstat(path)
    except PermissionError:
        return True
    except (OSError, ValueError):
        return False
    return True


def regular(path: Path) -> Path:
    """The path, if it is a plain file. Opening a pipe would hold the audit up for ever."""
    try:
        if stat.S_ISREG(os.stat(path).st_mode):
            return path
    except OSError as error:
        raise EvalsError(f"{path}: can't be read: {cause_of(error)}") from error
    raise EvalsError(f"{path}: can't be read: it is not a regular file")


def find_skills(root: Path) -> list[Path]:
    """The skill folders directly in `root`, by name; empty if it is no folder of skills."""
    try:
        with os.scandir(root) as entries:
            names = sorted(entry.name for entry in entries if entry.is_symlink() or entry.is_dir())
    except (OSError, ValueError):
        return []
    # A folder that can't be entered may be a skill, so it is kept, but only among others that are.
    folders = [root / name for name in names if is_there(root / name / SKILL_FILE)]
    return folders if any(os.path.lexists(folder / SKILL_FILE) for folder in folders) else []


@dataclass(frozen=True)
class FixtureFile:
    path: Path
    name: str
    """Relative to the skill."""
    loaded: LoadedFixture | None
    """None if it is invalid. One that only the gate rejects is loaded."""
    findings: tuple[Finding, ...]

    @cached_property
    def cases(self) -> dict[str, Case]:
        return {case.name: case for case in self.loaded.fixture.cases} if self.loaded else {}

    @cached_property
    def claim_ids(self) -> set[str]:
        return {claim.id for claim in self.loaded.fixture.capability_claims} if self.loaded else set()

    @cached_property
    def seam_types(self) -> dict[str, str]:
        """By the seam's id."""
        return {seam.seam_id: seam.seam_type for seam in self.loaded.fixture.seams} if self.loaded else {}

    def history(self) -> tuple[Workspace | None, tuple[Finding, ...]]:
        """Its default bundle, if it has been run, and what is wrong with that bundle."""
        name = f"the bundle of {self.name}"
        try:
            workspace = Workspace(*self._location())
            if workspace.own_runs:
                workspace.find_run().load()
            checked = workspace.check_runs(CHECKED_BYTES)
        except (EvalsError, OSError) as error:
            return None, about_file(Code.DAMAGED_BUNDLE, name, [str(error)])
        damage = [*workspace.damage, *(line for each in checked.values() for line in each.damage)]
        return workspace if workspace.own_runs else None, about_file(Code.DAMAGED_BUNDLE, name, damage)

    def _location(self) -> Location:
        if self.loaded:
            return locate_for(self.path, self.loaded.document)
        try:
            return locate(regular(self.path))
        except EvalsError:  # It can't say where its bundle is.
            return locate_for(self.path, {})


class Skill:
    def __init__(self, folder: Path, fixture_path: Path | None = None) -> None:
        """With `fixture_path`, that fixture stands for the skill's, unless it is one of them."""
        self.folder = Path(os.path.abspath(folder))
        self.name = self.folder.name
        given = Path(os.path.abspath(fixture_path)) if fixture_path else None
        self.home = given.parent if given else self.folder / FIXTURES
        """Where its fixtures and its registry are."""
        self._names = (given.name,) if given and given.name not in FIXTURE_NAMES else FIXTURE_NAMES
        self._files: dict[str, FixtureFile] = {}

    @classmethod
    def of_fixture(cls, path: Path) -> Self:
        return cls(skill_of(path), path)

    @classmethod
    def named(cls, path: Path) -> Self:
        """The skill that a user means by its folder, or by a file or the `fixtures` folder in it."""
        if not os.path.exists(path):
            raise EvalsError(f"{path}: there is no such skill folder")
        path = Path(os.path.abspath(path))
        if not os.path.isdir(path):
            is_fixture = path.suffix == ".json" and path.name != REGISTRY
            return cls.of_fixture(path) if is_fixture else cls.named(path.parent)
        if is_there(path / SKILL_FILE):
            return cls(path)
        if skills := find_skills(path):
            raise EvalsError(f"{path}: is a folder of skills; name one of them, such as {skills[0].name}")
        for skill in (cls(path), cls(skill_of(path / MAIN_FIXTURE))):
            if skill.fixtures or is_there(skill.home / REGISTRY):
                return skill
        raise EvalsError(f"{path}: is not a skill: it has no {SKILL_FILE}")

    def name_of(self, path: Path) -> str:
        return os.path.relpath(path, self.folder)

    def fixture(self, name: str) -> FixtureFile:
        """By its path from the fixtures' folder."""
        name = os.path.normpath(name)
        if name not in self._files:
            self._files[name] = self._read(self.home / name)
        return self._files[name]

    def _read(self, path: Path) -> FixtureFile:
        name = self.name_of(path)
        try:
            loaded = load_fixture(regular(path), explore=True)
        except EvalsError as error:
            return FixtureFile(path, name, None, about_file(Code.INVALID_FIXTURE, name, causes(error, path)))
        rules = map(str, loaded.broken_rules)
        return FixtureFile(path, name, loaded, about_file(Code.REJECTED_FIXTURE, name, rules))

    @cached_property
    def fixtures(self) -> tuple[FixtureFile, ...]:
        return tuple(self.fixture(name) for name in self._names if is_there(self.home / name))

    @property
    def loaded(self) -> list[LoadedFixture]:
        return [file.loaded for file in self.fixtures if file.loaded]

    @property
    def fixture_findings(self) -> list[Finding]:
        return [finding for file in self.fixtures for finding in file.findings]


class Root:
    """A folder that is itself a skill, and holds none, is a root of one."""

    def __init__(self, folder: Path) -> None:
        try:
            os.scandir(folder).close()
        except OSError as error:
            raise EvalsError(f"{folder}: can't be read as a folder of skills: {cause_of(error)}") from error
        self.path = Path(os.path.abspath(folder))
        self._folders = find_skills(self.path) or ([self.path] if is_there(self.path / SKILL_FILE) else [])

    def __iter__(self) -> Iterator[Skill]:
        """One at a time, so that only one skill's fixtures are in memory."""
        return map(Skill, self._folders)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """A mistyped root must not pass for a clean one."""
        detail = f"no folder directly in {self.path} has a {SKILL_FILE}"
        return () if self._folders else (Finding(Code.NO_SKILLS, detail),)
