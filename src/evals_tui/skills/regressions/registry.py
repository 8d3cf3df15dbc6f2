"""A skill's regressions.json. A fault in one record never hides that record or the others."""

import json
import os
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from evals_tui.errors import EvalsError
from evals_tui.fixture.base import Authored, Choice, Flag, Whole, Word, Words
from evals_tui.fixture.claims import EvidenceClass
from evals_tui.fixture.command.facts import is_constant
from evals_tui.fixture.expected import Command, FilePath
from evals_tui.fixture.json_text import read_json
from evals_tui.fixture.problems import describe, validate
from evals_tui.fixture.references import repeated
from evals_tui.fixture.spelling import Problem
from evals_tui.skills.findings import Code, Finding, about_file, causes, nearest, quoted, says_something
from evals_tui.skills.skills import MAIN_FIXTURE, REGISTRY, FixtureFile, Skill, is_there, regular

_INCIDENT_KEYS = ("id", "issue", "receipt")
_INCIDENT_PROSE = ("summary", "title", "description")
_CLOSED = ("closed", "resolved", "fixed", "done", "retired", "duplicate", "wontfix")
EMPTY_REGISTRY = {"schema": "agentic_evals.regressions.v1", "regressions": []}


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


class Entry:
    """A record, less any key whose value is invalid, with its problems."""

    def __init__(self, skill: Skill, index: int, item: Any, repeats: Problem | None) -> None:
        record, problems = validate(item, Regression)
        if record is None:
            unsound = {at[0] for at, _ in problems if at}
            sound = {key: item[key] for key in item if key not in unsound} if isinstance(item, dict) else {}
            record = Regression.model_validate({"regression_id": f"regressions[{index}]", **sound})
        if repeats:
            problems.append(repeats)
        if record.status is Status.RETIRED and not says_something(record.retirement):
            problems.append(
                (("retirement",), "is required to retire it; until it gives a reason, it is active")
            )
            record = record.model_copy(update={"status": Status.ACTIVE})
        self.skill, self.record, self.proof = skill, record, record.fail_before_fix or Proof()
        self.problems = describe(item, problems) if isinstance(item, dict) else [text for _, text in problems]

    @property
    def file(self) -> FixtureFile:
        return self.skill.fixture(self.record.retained_fixture)

    @property
    def why_unguarded(self) -> str | None:
        if not (name := self.record.retained_case):
            return 'it has no guard; name one in "retained_case"'
        if (file := self.file).loaded is None:
            state = "invalid" if is_there(file.path) else "missing"
            return f"its guard {quoted(name)} can't run, as {file.name} is {state}"
        if name not in file.cases:
            hint = nearest(name, file.cases, "was it renamed?")
            return f"its guard {quoted(name)} is not in {file.name}; {hint}"
        return None

    @property
    def why_no_proof(self) -> str | None:
        """For a record with a guard: what can be told without running its proof."""
        command, folder = self.proof.proof_command, self.skill.folder / self.proof.cwd
        assert self.file.loaded and self.record.retained_case
        guard = self.file.cases[self.record.retained_case]
        if command is None:
            return 'it has no proof; give "fail_before_fix" a "proof_command"'
        if is_constant(command):
            return "its proof is constant: it gives the same result whatever the guard does"
        if not os.path.isdir(folder):
            return f"its proof can't start: the cwd {quoted(self.proof.cwd)} is no folder"
        if command == guard.command and os.path.samefile(folder, self.file.loaded.folder):
            return "its proof is just the guard, run on today's code and not on the broken version"
        return None


class Registry:
    """Empty if the skill has none."""

    def __init__(self, skill: Skill) -> None:
        self.path = skill.home / REGISTRY
        self.name = skill.name_of(self.path)
        try:
            document = read_json(regular(self.path)) if is_there(self.path) else EMPTY_REGISTRY
            problems = describe(document, validate(document, _Envelope)[1])
        except EvalsError as error:
            document, problems = {}, list(causes(error, self.path))
        document = document if isinstance(document, dict) else {}
        twice = {at[1]: (at[2:], text) for at, text in repeated(document, "regressions", "regression_id")}
        items = enumerate(_list(document, "regressions"))
        self.entries = [Entry(skill, index, item, twice.get(index)) for index, item in items]
        self.records = [entry.record for entry in self.entries]
        self.active = [entry for entry in self.entries if entry.record.status is Status.ACTIVE]
        self.findings = about_file(Code.INVALID_REGISTRY, self.name, problems)
        """About the file as a whole."""
        self._incidents = _list(document, "incidents")

    @property
    def every_finding(self) -> tuple[Finding, ...]:
        """With the problems of its records."""
        problems = (f"{e.record.regression_id}: {problem}" for e in self.entries for problem in e.problems)
        return self.findings + about_file(Code.INVALID_RECORD, self.name, problems)

    def unmapped_incidents(self) -> list[str]:
        """The open incidents that no record names, each as a sentence calls it."""
        mapped = {name for record in self.records for name in _names(record.incident)}
        return [
            _label(each) for each in self._incidents if _is_open(each) and mapped.isdisjoint(_names(each))
        ]


def _list(document: dict[str, Any], key: str) -> list[Any]:
    items = document.get(key)
    return items if isinstance(items, list) else []


def _names(incident: Any, keys: tuple[str, ...] = _INCIDENT_KEYS) -> list[str]:
    values = map(incident.get, keys) if isinstance(incident, dict) else [incident]
    return [name for value in values if type(value) in (str, int) and (name := str(value).strip())]


def _is_open(incident: Any) -> bool:
    """An incident whose status is missing or unknown counts as open."""
    return not isinstance(incident, dict) or str(incident.get("status")).strip().lower() not in _CLOSED


def _label(incident: Any) -> str:
    names = _names(incident)[:1] + _names(incident, _INCIDENT_PROSE)[:1]
    return quoted(": ".join(dict.fromkeys(names)) or json.dumps(incident, ensure_ascii=False))
