"""What the start screen offers in a folder (skills, fixtures, recent bundles, demos), and says of each."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from pathlib import Path

from evals_tui.errors import EvalsError
from evals_tui.fixture.loading import load_fixture
from evals_tui.fixture.problems import Rejected
from evals_tui.report.reasons import disclaimer
from evals_tui.skills.overview import Guards, SkillOverview
from evals_tui.skills.posture.postures import NO_ACTION
from evals_tui.skills.skills import find_skills
from evals_tui.tui.documents.outline import run_name
from evals_tui.tui.launch import Settings
from evals_tui.tui.styles import stated
from evals_tui.tui.views.claims_view import guards_document
from evals_tui.tui.widgets.blocks import GAP, Block, bullet, field
from evals_tui.wording import count, spaced
from evals_tui.workspace.demo import DEMO, TRIAGE_DEMO
from evals_tui.workspace.freshness import check_freshness
from evals_tui.workspace.locating import is_bundle_path
from evals_tui.workspace.workspace import Workspace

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


def find_offers(folder: Path) -> list[Openable]:
    if skills := find_skills(folder):
        return [Openable(Kind.SKILL, skill, SkillOverview(skill)) for skill in skills]
    offers = list(islice(_in_folder(folder), _MOST_FIXTURES))
    recent = (
        Openable(Kind.BUNDLE, Path(name)) for name in Settings.read().recent if is_bundle_path(Path(name))
    )
    offers.sort(key=lambda offer: offer.kind is Kind.BUNDLE)
    return [*dict.fromkeys([*offers, *recent]), Openable(Kind.DEMO, DEMO), Openable(Kind.DEMO, TRIAGE_DEMO)]


def _in_folder(root: Path) -> Iterator[Openable]:
    """The fixtures and bundles near the top of a folder, which may be a whole home."""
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
    """It goes by its words alone, so that a broken fixture is offered too, and then shows its problems."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            head = file.read(_LOOKED_AT).replace(b"\0", b"")
    except OSError:
        return False
    return b'"cases"' in head and b'"command"' in head


def describe_offer(offer: Openable) -> list[Block]:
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
