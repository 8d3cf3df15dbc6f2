"""Write a first fixture for a skill that has none."""

import json
import os
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path
from typing import Any

from evals_tui.errors import EvalsError
from evals_tui.files import write_file
from evals_tui.fixture.models import SCAFFOLD_KIND, CaseType
from evals_tui.safe_text import storable
from evals_tui.skills.posture.postures import Posture, SkillPosture
from evals_tui.skills.skills import MAIN_FIXTURE, SKILL_FILE, Root, Skill

_WELL_FORMED = "front matter is well formed"
_FRONT_MATTER_CHECK = f"""\
import re, sys
text = open(sys.argv[1], encoding='utf-8-sig', errors='replace').read()
block = re.match(r'--- *\\n(.*?\\n)--- *$', text, re.S | re.M)
if not block: sys.exit('no front matter between two lines of ---')
stray = re.search(r'^(?![^:\\n]+:(\\s|$)|[\\s#-]).+', block[1], re.M)
if stray: sys.exit('not a key and a value: ' + stray[0])
if not re.search(r'^name: *\\S', block[1], re.M): sys.exit('the front matter has no name')
print('{_WELL_FORMED}')
"""


class ScaffoldStatus(StrEnum):
    WOULD_WRITE = auto()
    WRITTEN = auto()
    FAILED = auto()


@dataclass(frozen=True)
class Scaffold:
    path: Path
    case: str
    text: str


def write_scaffold(skill: Skill, output: Path | None = None, *, force: bool = False) -> Scaffold:
    path = output or skill.home / MAIN_FIXTURE
    if os.path.lexists(path) and not force:
        raise EvalsError(f"{path}: is there already; --force replaces it")
    case = _case(skill, os.path.realpath(path.parent))
    document = {
        "version": 2,
        "skill": storable(skill.name),
        "eval_kind": SCAFFOLD_KIND,
        "trials": 3,
        "proof_scope": "a scaffold: it shows only that the skill is in place",
        "cases": [case],
    }
    text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    write_file(path, text)
    return Scaffold(path, case["name"], text)


def _case(skill: Skill, folder: str) -> dict[str, Any]:
    """Trials run in the real folder, so `..` is counted from there and not from a link to it."""

    def relative(name: str) -> str:
        path = os.path.relpath(os.path.join(os.path.realpath(skill.folder), name), folder)
        return path if path.startswith("../") else f"./{path}"

    expected: dict[str, Any] = {"exit_code": 0}
    if os.path.isfile(skill.folder / "sanity.sh"):
        name, command = "sanity", ["bash", relative("sanity.sh")]
    elif os.path.isfile(skill.folder / "run.sh"):
        name, command = "run-help", ["bash", relative("run.sh"), "--help"]
    else:
        name, command = "front-matter", ["python3", "-c", _FRONT_MATTER_CHECK, relative(SKILL_FILE)]
        expected["stdout_contains"] = [_WELL_FORMED]
    return {"name": name, "type": CaseType.POSITIVE, "command": command, "expected": expected}


class ScaffoldResult:
    def __init__(self, skill: Skill, *, write: bool) -> None:
        self.skill = skill.name
        self.status = ScaffoldStatus.WRITTEN if write else ScaffoldStatus.WOULD_WRITE
        self.path = skill.home / MAIN_FIXTURE
        self.problem: str | None = None
        try:
            if write:
                write_scaffold(skill)
        except EvalsError as error:
            self.status, self.problem = ScaffoldStatus.FAILED, str(error)


class Receipt:
    """Scaffolds the skills that have no evaluation. One that can't be written doesn't stop the others."""

    schema = "evals_tui.scaffold_receipt.v1"

    def __init__(self, root: Root, *, write: bool, limit: int | None) -> None:
        missing = [skill for skill in root if SkillPosture(skill).eval_posture is Posture.MISSING]
        self.root = root.path
        self.dry_run = not write
        self.missing = len(missing)
        self.results = [ScaffoldResult(skill, write=write) for skill in missing[:limit]]
        self.findings = root.findings
