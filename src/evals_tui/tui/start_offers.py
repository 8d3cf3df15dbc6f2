"""What the start screen offers in a folder: its skills or fixtures, recent bundles, and the demo."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from pathlib import Path

from evals_tui.skills.overview import SkillOverview, skill_overview
from evals_tui.skills.skills import find_skills
from evals_tui.tui.settings import Settings
from evals_tui.workspace.demo import DEMO, TRIAGE_DEMO
from evals_tui.workspace.locating import is_bundle_path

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


def find_offers(folder: Path) -> list[Openable]:
    if skills := find_skills(folder):
        return [Openable(Kind.SKILL, skill, skill_overview(skill)) for skill in skills]
    offers = list(islice(_in_folder(folder), _MOST_FIXTURES))
    recent = (
        Openable(Kind.BUNDLE, Path(name)) for name in Settings.read().recent if is_bundle_path(Path(name))
    )
    offers.sort(key=lambda offer: offer.kind is Kind.BUNDLE)
    return [*dict.fromkeys([*offers, *recent]), Openable(Kind.DEMO, DEMO), Openable(Kind.DEMO, TRIAGE_DEMO)]


def _in_folder(root: Path) -> Iterator[Openable]:
    """Bounded, as the folder may be a whole home."""
    root = Path(os.path.abspath(root))
    for place, folders, files in islice(os.walk(root), _MOST_FOLDERS):
        folder = Path(place)
        deepest = len(folder.parts) - len(root.parts) >= _DEEPEST
        folders[:] = sorted(
            name for name in folders if not deepest and name[0] != "." and name not in _SKIPPED
        )
        if is_bundle_path(folder):
            folders.clear()
            yield Openable(Kind.BUNDLE, folder)
        else:
            paths = (folder / name for name in sorted(files) if name.endswith(".json"))
            yield from (Openable(Kind.FIXTURE, path) for path in paths if _looks_like_a_fixture(path))


def _looks_like_a_fixture(path: Path) -> bool:
    """By its words alone, so that a broken fixture is offered too, and then shows its problems."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            head = file.read(_LOOKED_AT).replace(b"\0", b"")
    except OSError:
        return False
    return b'"cases"' in head and b'"command"' in head
