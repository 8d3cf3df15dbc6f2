"""Whether each skill has a real evaluation, and what to do if it hasn't."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import StrEnum, auto

from evals_tui.errors import EvalsError
from evals_tui.files import read_text
from evals_tui.fixture.json_text import read_json
from evals_tui.fixture.models import SCAFFOLD_KIND, SELFTEST_KIND
from evals_tui.skills.findings import Code, Finding, about_file, causes
from evals_tui.skills.regressions.registry import Registry
from evals_tui.skills.skills import SKILL_FILE, Root, Skill, is_there, regular

PROVIDERS = ("agentic-evals", "eval-skills")
_LEGACY_FIXTURE = "eval.json"
_SCRIPTS = ("run.sh", "sanity.sh")
_NAMES_A_PROVIDER = re.compile(rf"(?<![\w-])(?:{'|'.join(PROVIDERS)})(?![\w-])")
_NOT_REQUIRED = re.compile(
    r"(?<![a-z])eval(?:uation)?s?[ _-](?:is |are )?not[ _-]required"
    r"""(?!["'`*]*+[ \t]*+[:=][ \t"'`*]*+(?:false\b|(?:no|0)["'`*]*+[ \t\r]*+(?:#|$)))""",
    re.IGNORECASE | re.MULTILINE,
)


class Posture(StrEnum):
    """In the order in which they are tried."""

    EVAL_PROVIDER = auto()
    INVALID_FIXTURE = auto()
    SCAFFOLD_ONLY = auto()
    REJECTED_FIXTURE = auto()
    AGENTIC_FIXTURE = auto()
    LEGACY_EVAL_FIXTURE = auto()
    DELEGATES_TO_EVAL_SKILL = auto()
    EVAL_NOT_REQUIRED = auto()
    MISSING = auto()


NO_ACTION = "none"
_ACTIONS = {
    Code.UNREADABLE_SKILL: f"make {SKILL_FILE} readable",
    Code.INVALID_FIXTURE: "mend the fixture until it loads",
    Code.SCAFFOLD_ONLY: "add real cases, then remove eval_kind",
    Code.REJECTED_FIXTURE: "mend the fixture until it passes the gate",
    Code.RUNNER_SELFTEST: "remove eval_kind, and pass the gate",
    Code.MISSING_EVAL: "write a fixture; scaffold-fixture starts one",
    Code.INVALID_REGISTRY: "mend regressions.json",
    Code.INVALID_RECORD: "mend regressions.json",
}


class SkillPosture:
    def __init__(self, skill: Skill) -> None:
        text, path = "", skill.folder / SKILL_FILE
        findings: list[Finding] = []
        try:
            text = read_text(regular(path), any_encoding=True)
        except EvalsError as error:
            findings += about_file(Code.UNREADABLE_SKILL, SKILL_FILE, causes(error, path))
        posture = _posture(skill, text)
        findings += (*skill.fixture_findings, *_shortfalls(skill, posture, text))
        findings += Registry(skill).every_finding
        codes = {finding.code for finding in findings}
        legacy = posture is Posture.LEGACY_EVAL_FIXTURE
        otherwise = "move its cases to agentic_eval.json" if legacy else NO_ACTION
        self.skill = skill.name
        self.path = skill.folder
        self.eval_posture = posture
        self.findings = findings
        self.recommended_action = next((text for code, text in _ACTIONS.items() if code in codes), otherwise)


class PostureCounts:
    def __init__(self, skills: Sequence[SkillPosture]) -> None:
        counts = Counter(each.eval_posture for each in skills)
        self.skills_checked = len(skills)
        self.posture_counts = {posture: counts[posture] for posture in Posture if posture in counts}
        self.findings = sum(len(each.findings) for each in skills)


class PostureAudit:
    schema = "evals_tui.skill_audit.v1"

    def __init__(self, root: Root) -> None:
        skills = list(map(SkillPosture, root))
        self.root = root.path
        self.summary = PostureCounts(skills)
        self.skills = skills
        self.findings = root.findings


def _posture(skill: Skill, text: str) -> Posture:
    if skill.name in PROVIDERS:
        return Posture.EVAL_PROVIDER
    if not all(file.loaded for file in skill.fixtures):
        return Posture.INVALID_FIXTURE
    if skill.fixtures:
        if all(loaded.fixture.eval_kind == SCAFFOLD_KIND for loaded in skill.loaded):
            return Posture.SCAFFOLD_ONLY
        rejected = any(loaded.broken_rules for loaded in skill.loaded)
        return Posture.REJECTED_FIXTURE if rejected else Posture.AGENTIC_FIXTURE
    if is_there(skill.home / _LEGACY_FIXTURE):
        return Posture.LEGACY_EVAL_FIXTURE
    if _NAMES_A_PROVIDER.search(text):
        return Posture.DELEGATES_TO_EVAL_SKILL
    return Posture.EVAL_NOT_REQUIRED if _NOT_REQUIRED.search(text) and not _script(skill) else Posture.MISSING


def _script(skill: Skill) -> str | None:
    return next((name for name in _SCRIPTS if is_there(skill.folder / name)), None)


def _shortfalls(skill: Skill, posture: Posture, text: str) -> Iterator[Finding]:
    for file in skill.fixtures:
        kind = file.loaded.fixture.eval_kind if file.loaded else None
        if kind == SCAFFOLD_KIND:
            yield Finding(Code.SCAFFOLD_ONLY, f"{file.name}: is a scaffold, and still needs real cases")
        if kind == SELFTEST_KIND and posture is not Posture.EVAL_PROVIDER:
            detail = f"{file.name}: is a {SELFTEST_KIND}, which skips the gate and evaluates no skill"
            yield Finding(Code.RUNNER_SELFTEST, detail)
    if posture is Posture.LEGACY_EVAL_FIXTURE:
        path = skill.home / _LEGACY_FIXTURE
        try:
            read_json(regular(path))
        except EvalsError as error:
            yield from about_file(Code.INVALID_FIXTURE, skill.name_of(path), causes(error, path))
    if posture is Posture.MISSING:
        excuse = f"; eval_not_required doesn't excuse a skill with a {_script(skill)}"
        yield Finding(Code.MISSING_EVAL, "it has no evaluation" + excuse * bool(_NOT_REQUIRED.search(text)))
