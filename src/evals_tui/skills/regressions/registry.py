"""A skill's regressions.json. A fault in one record never hides that record or the others."""

import json
from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from evals_tui.errors import EvalsError
from evals_tui.fixture.base import Authored, Choice, Flag, Whole, Word, Words
from evals_tui.fixture.claims import EvidenceClass
from evals_tui.fixture.expected import Command, FilePath
from evals_tui.fixture.json_text import read_json
from evals_tui.fixture.problems import describe, validate
from evals_tui.fixture.references import repeated
from evals_tui.fixture.spelling import Problem
from evals_tui.skills.findings import Code, Finding, about_file, causes, quoted, says_something
from evals_tui.skills.skills import MAIN_FIXTURE, REGISTRY, Skill, is_there, regular

_INCIDENT_KEYS = ("id", "issue", "receipt")
_INCIDENT_PROSE = ("summary", "title", "description")
_CLOSED = ("closed", "resolved", "fixed", "done", "retired", "duplicate", "wontfix")
REGISTRY_SCHEMA = "agentic_evals.regressions.v1"


class Status(Choice):
    ACTIVE = "ACTIVE"
    EXEMPT = "EXEMPT"
    RETIRED = "RETIRED"


class Proof(Authored):
    """Shows that the guard fails on the broken behaviour."""

    proof_command: Command | None = None
    """The argv, run with no shell."""
    cwd: FilePath = "."
    """Relative to the skill."""
    proven: Flag = False
    """The author has seen it work."""
    expected_fail: Flag = True
    """If false, the command checks the guard's failure itself, and exits 0."""
    expected_exit_code: Whole | None = None
    """The exit code that the broken behaviour causes."""
    output_contains: Words = ()
    """Strings that it causes, on either stream."""
    last_proven: str | None = None
    """The same as the record's."""

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.expected_exit_code is not None and bool(self.expected_exit_code) != self.expected_fail:
            raise ValueError('"expected_exit_code" must be 0 exactly when "expected_fail" is false')
        return self


class Regression(Authored):
    regression_id: Word
    """Unique in the registry."""
    status: Status = Status.ACTIVE
    """Only active records are held to anything."""
    retirement: Any = None
    """Why it is retired."""
    incident: Any = None
    """What happened: text, or an object."""
    claim_ids: Words = ()
    """The claims that it threatened."""
    claims_threatened: Words = ()
    """The same as `claim_ids`."""
    seam_ids: Words = ()
    """The seams at which it happened."""
    seams: Words = ()
    """The same as `seam_ids`."""
    evidence_class: EvidenceClass | None = None
    """The kind of evidence that guards against it. A live proof goes stale."""
    representation: Any = None
    """The form of a value that set it off."""
    retained_case: Word | None = None
    """The guard."""
    retained_fixture: FilePath = MAIN_FIXTURE
    """The guard's fixture, relative to the registry's folder."""
    fail_before_fix: Proof | None = None
    """How to show that the guard works."""
    last_proven: str | None = None
    """An ISO date or time."""

    @property
    def named_claims(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.claim_ids + self.claims_threatened))

    @property
    def named_seams(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.seam_ids + self.seams))


class _Envelope(Authored):
    schema_: Literal["agentic_evals.regressions.v1"] = Field(alias="schema")
    regressions: tuple[Any, ...]
    incidents: tuple[Any, ...] | None = None


@dataclass(frozen=True)
class CheckedRecord:
    record: Regression
    """The record, less any key whose value is invalid."""
    problems: tuple[str, ...]


@dataclass(frozen=True)
class Registry:
    name: str
    """Relative to the skill."""
    entries: tuple[CheckedRecord, ...] = ()
    incidents: tuple[Any, ...] = ()
    findings: tuple[Finding, ...] = ()
    """About the file as a whole."""

    @property
    def every_finding(self) -> tuple[Finding, ...]:
        """With the problems of its records."""
        problems = (f"{e.record.regression_id}: {problem}" for e in self.entries for problem in e.problems)
        return self.findings + about_file(Code.INVALID_RECORD, self.name, problems)


def read_registry(skill: Skill) -> Registry:
    """Empty if the skill has none."""
    path = skill.home / REGISTRY
    name = skill.name_of(path)
    if not is_there(path):
        return Registry(name)
    try:
        document = read_json(regular(path))
    except EvalsError as error:
        return Registry(name, findings=about_file(Code.INVALID_REGISTRY, name, causes(error, path)))
    problems = describe(document, validate(document, _Envelope)[1])
    findings = about_file(Code.INVALID_REGISTRY, name, problems)
    if not isinstance(document, dict):
        return Registry(name, findings=findings)
    twice = {at[1]: (at[2:], text) for at, text in repeated(document, "regressions", "regression_id")}
    entries = (
        _entry(index, item, twice.get(index)) for index, item in enumerate(_list(document, "regressions"))
    )
    return Registry(name, tuple(entries), tuple(_list(document, "incidents")), findings)


def _list(document: dict[str, Any], key: str) -> list[Any]:
    items = document.get(key)
    return items if isinstance(items, list) else []


def _entry(index: int, item: Any, repeats: Problem | None) -> CheckedRecord:
    record, problems = validate(item, Regression)
    if record is None:
        unsound = {at[0] for at, _ in problems if at}
        sound = {key: item[key] for key in item if key not in unsound} if isinstance(item, dict) else {}
        record = Regression.model_validate({"regression_id": f"regressions[{index}]", **sound})
    if repeats:
        problems.append(repeats)
    if record.status is Status.RETIRED and not says_something(record.retirement):
        problems.append((("retirement",), "is required to retire it; until it gives a reason, it is active"))
        record = record.model_copy(update={"status": Status.ACTIVE})
    described = describe(item, problems) if isinstance(item, dict) else [text for _, text in problems]
    return CheckedRecord(record, tuple(described))


def unmapped_incidents(registry: Registry) -> list[str]:
    """The open incidents that no record names, each as a sentence calls it."""
    mapped = {name for entry in registry.entries for name in _names(entry.record.incident)}
    return [
        _label(incident)
        for incident in registry.incidents
        if _is_open(incident) and mapped.isdisjoint(_names(incident))
    ]


def _names(incident: Any, keys: tuple[str, ...] = _INCIDENT_KEYS) -> list[str]:
    values = map(incident.get, keys) if isinstance(incident, dict) else [incident]
    return [name for value in values if type(value) in (str, int) and (name := str(value).strip())]


def _is_open(incident: Any) -> bool:
    """An incident whose status is missing or unknown counts as open."""
    return not isinstance(incident, dict) or str(incident.get("status")).strip().lower() not in _CLOSED


def _label(incident: Any) -> str:
    names = _names(incident)[:1] + _names(incident, _INCIDENT_PROSE)[:1]
    return quoted(": ".join(dict.fromkeys(names)) or json.dumps(incident, ensure_ascii=False))
