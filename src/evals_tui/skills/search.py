"""The fixtures and the skills that some paths mean."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from evals_tui.errors import EvalsError, cause_of
from evals_tui.files import MIB, read_text
from evals_tui.fixture.json_text import parse_json
from evals_tui.fixture.paths import FIXTURES, resolved
from evals_tui.skills.skills import FIXTURE_NAMES, REGISTRY, SKILL_FILE, Skill, find_skills, is_there
from evals_tui.wording import count, listing
from evals_tui.workspace.locating import is_bundle_path

_SKIPPED = frozenset({"node_modules", "site-packages", "__pycache__", "venv"})
_HEAD = MIB


@dataclass
class Found:
    fixtures: list[Path] = field(default_factory=list)
    """Each once, in the order of the paths, and by name within a folder. One may be broken or missing."""
    bare_skills: list[Path] = field(default_factory=list)
    """Those that have no fixture."""
    unread: list[str] = field(default_factory=list)

    @property
    def warnings(self) -> list[str]:
        bare = count(len(self.bare_skills), "skill has", "skills have")
        names = listing(os.path.basename(os.path.abspath(skill)) for skill in self.bare_skills)
        return [*self.unread, *([f"{bare} no fixture: {names}."] if self.bare_skills else [])]


def find_fixtures(paths: Iterable[Path]) -> Found:
    """A folder that holds none is an error, so that a mistyped path never passes."""
    found = Found()
    for path in paths:
        within = list(_in_folder(path, found)) if os.path.isdir(path) else [path]
        if not within:
            raise EvalsError(f"{path}: {'is a bundle, and ' if is_bundle_path(path) else ''}holds no fixture")
        found.fixtures += within
    by_place: dict[Path, Path] = {}
    for path in found.fixtures:
        by_place.setdefault(resolved(path), path)
    found.fixtures = list(by_place.values())
    return found


def lone_skill(paths: Sequence[Path]) -> Skill | None:
    """The skill, if the paths name just one and no folder of others."""
    if len(paths) == 1:
        with suppress(EvalsError):
            return Skill.named(paths[0])
    return None


def find_registries(paths: Sequence[Path]) -> list[Skill]:
    """The skills, or lone fixtures, that have a registry of regressions."""
    skills: dict[str, Skill] = {}
    for path in paths:
        if os.path.isdir(path):
            found = Found()
            within = [*map(Skill.of_fixture, _in_folder(path, found)), *map(Skill, found.bare_skills)]
            if not within:
                raise EvalsError(f"{path}: holds no skill and no fixture")
        else:
            within = [Skill.named(path)]
        for skill in within:
            if is_there(skill.home / REGISTRY):
                skills.setdefault(os.path.realpath(skill.home), skill)
    if not skills:
        raise EvalsError(
            f"{listing(map(str, paths), 3)}: there is no {REGISTRY}, so nothing could be verified"
        )
    return list(skills.values())


def _in_folder(folder: Path, found: Found, *, in_skill: bool = False) -> Iterator[Path]:
    """Of a skill that has its usual fixtures, only those: others are often meant to fail."""
    if not in_skill and os.path.lexists(folder / SKILL_FILE):
        usual = [path for name in FIXTURE_NAMES if is_there(path := folder / FIXTURES / name)]
        own = usual or list(_in_folder(folder, found, in_skill=True))
        found.bare_skills += [] if own else [folder]
        yield from own
        for skill in find_skills(folder):
            yield from () if skill.is_symlink() else _in_folder(skill, found)
        return
    if is_bundle_path(folder):
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        found.unread.append(f"{folder}: can't be read, and may hold fixtures: {cause_of(error)}")
        return
    for entry in entries:
        path = folder / entry.name
        if entry.name.startswith(".") or entry.name in _SKIPPED:
            continue
        if not os.path.isdir(path):
            if entry.name in FIXTURE_NAMES or (
                path.suffix.lower() == ".json" and _is_meant_as_a_fixture(path)
            ):
                yield path
        elif not entry.is_symlink() or (not in_skill and os.path.lexists(path / SKILL_FILE)):
            yield from _in_folder(path, found, in_skill=in_skill)


def _is_meant_as_a_fixture(path: Path) -> bool:
    """A broken one is found too, so that it fails and isn't passed over."""
    if not os.path.isfile(path):
        return False
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD).replace(b"\0", b"")
    except OSError:
        return True
    if b'"cases"' not in head:
        return "eval" in path.name and not head.strip()
    try:
        document = parse_json(read_text(path))
    except EvalsError:
        return b'"command"' in head or b'"version"' in head
    if not isinstance(document, dict) or "cases" not in document or "readiness" in document:
        return False
    return document["version"] in (2, "2") if "version" in document else b'"command"' in head
