"""What a journey plan is made from: requirements, and what a crawl of the live app found."""

import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import Field, model_validator

from evals_tui.errors import EvalsError
from evals_tui.files import decode, read_bytes
from evals_tui.fixture.base import Authored, Choice, Flag, Word, Words
from evals_tui.fixture.claims import Claim, Criticality
from evals_tui.fixture.expected import Command
from evals_tui.fixture.json_text import parse_json, read_json
from evals_tui.fixture.loading import fixture_from_bytes
from evals_tui.fixture.problems import Rejected, describe, validate
from evals_tui.fixture.references import repeated
from evals_tui.fixture.spelling import Problem
from evals_tui.skills.findings import nearest, quoted

M = TypeVar("M", bound=Authored)

_SELECTORS = ("selector", "css", "xpath")
_LIKE_A_SELECTOR = re.compile(
    r"^\s*[.#\[/*]|[>+~]\s|\w>\w|:nth-|:(?:first|last)-child|\[[\w-]+[~|^$*]?=|\s[.#]\w|^(?:css|xpath|text)="
    r"|^(?:a|button|div|form|input|li|select|span|textarea)[.#\[]"
)


class InvalidInput(Rejected):
    """The file can be read, and its content is wrong."""


class ActionKind(Choice):
    UI = "ui"
    COMMAND = "command"


class Action(Authored):
    kind: ActionKind
    """Through a control of the app, or outside it."""
    qid: Word | None = None
    """The control."""
    action: Word = "click"
    """What is done to it."""
    argv: Command | None = None
    """The command."""

    @model_validator(mode="after")
    def _names_its_target(self) -> Self:
        if given := [key for key in self.model_extra or () if key.lower() in _SELECTORS]:
            raise ValueError(f'"{given[0]}" could name a control that no crawl found; use its "qid" alone')
        needed, other = ("qid", "argv") if self.kind is ActionKind.UI else ("argv", "qid")
        if getattr(self, needed) is None or getattr(self, other) is not None:
            raise ValueError(f'a {self.kind} action needs "{needed}", and takes no "{other}"')
        return self


class Oracle(Authored):
    description: str | None = None
    """What is checked."""
    failing_capable: Flag = False
    """The check can fail."""


class Journey(Authored):
    actions: tuple[Action, ...] = ()
    oracles: tuple[Oracle, ...] = ()


class Requirement(Authored):
    id: Word
    criticality: Criticality = Criticality.CRITICAL
    capability_claims: Words = ()
    seams: Words = ()
    applicable: Flag = True
    journey: Journey | None = None

    @property
    def steps(self) -> list[tuple[str, str]]:
        """What it does to which control."""
        return [(each.action, each.qid) for each in (self.journey or Journey()).actions if each.qid]


class Requirements(Authored):
    schema_: Literal["agentic_evals.requirements.v1"] = Field(alias="schema")
    requirements: tuple[Requirement, ...]


class NamedSeam(Authored):
    seam_id: Word | None = None
    id: Any = None
    """The same, in a file that holds only claims and seams."""

    @model_validator(mode="after")
    def _has_a_name(self) -> Self:
        if not (self.seam_id or (self.id and isinstance(self.id, str))):
            raise ValueError('needs a "seam_id"')
        return self


class Declarations(Authored):
    """All of a fixture that a plan needs."""

    capability_claims: tuple[Claim, ...] = ()
    seams: tuple[NamedSeam, ...] = ()


class Control(Authored):
    qid: str | None = None
    """One without can't be bound."""
    visible: Flag | None = None
    enabled: Flag | None = None
    hidden: Flag | None = None
    disabled: Flag | None = None

    @property
    def usable(self) -> bool:
        return not (self.visible is False or self.enabled is False or self.hidden or self.disabled)


class AppState(Authored):
    state_fingerprint: str | None = None
    interactives: tuple[Control, ...] = ()


class Inventory(Authored):
    inventory: tuple[AppState, ...]
    """The crawl started in the first."""
    run_id: Any = None
    url: Any = None


class Transition(Authored):
    source: Word = Field(alias="from")
    to: Word
    via_qid: str | None = None
    """The control that was clicked; none for a redirect."""


class Graph(Authored):
    transitions: tuple[Transition, ...]
    """The file holds just this list."""


class Inputs:
    """The four files, read and checked. Raises `InvalidInput` for bad content."""

    def __init__(self, fixture: Path, requirements: Path, inventory: Path, graph: Path) -> None:
        self._data: dict[Path, bytes] = {}
        self.declared = self._declarations(fixture)
        self.inventory, self.graph = self._inventory(inventory), self._graph(graph)
        self.requirements = self._requirements(requirements).requirements
        paths = {
            "fixture": fixture,
            "requirements": requirements,
            "interaction_inventory": inventory,
            "state_graph": graph,
        }
        self.hashes = {f"{name}_sha256": sha256(self._data[path]).hexdigest() for name, path in paths.items()}

    def _declarations(self, path: Path) -> Declarations:
        """The gate is no obstacle, and there may be no cases at all, as they are written after the plan."""
        self._data[path], document = read_bytes(path), read_json(path)
        declares = isinstance(document, dict) and document.keys() & Declarations.model_fields
        if not declares or document.get("cases"):
            fixture_from_bytes(self._data[path], path, explore=True)
        found, problems = validate(document, Declarations)
        if found is None or (problems and not document.get("cases")):
            raise Rejected(path, describe(document, problems))
        return found

    def _inventory(self, path: Path) -> Inventory:
        document = self._json(path)
        found, problems = validate(document, Inventory)
        # An element's own `id` is no slip for `qid`.
        return _sound(path, document, found, [(at, text) for at, text in problems if at[-1:] != ("id",)])

    def _graph(self, path: Path) -> Graph:
        document = {"transitions": self._json(path)}
        if not isinstance(document["transitions"], list):
            raise InvalidInput(path, describe({}, [((), 'must be a list of {"from", "to", "via_qid"}')]))
        return _sound(path, document, *validate(document, Graph))

    def _requirements(self, path: Path) -> Requirements:
        document = self._json(path)
        found, problems = validate(document, Requirements)
        problems += repeated(document, "requirements", "id")
        if found:
            problems += (*_unknown(found, self.declared), *_selectors(found, self.inventory))
        return _sound(path, document, found, problems)

    def _json(self, path: Path) -> Any:
        self._data[path] = read_bytes(path)
        try:
            return parse_json(decode(self._data[path]))
        except EvalsError as error:
            raise InvalidInput(path, [str(error)]) from error


def _sound(path: Path, document: Any, content: M | None, problems: list[Problem]) -> M:
    if content is None or problems:
        raise InvalidInput(path, describe(document, problems))
    return content


def _selectors(requirements: Requirements, inventory: Inventory) -> Iterator[Problem]:
    found = {control.qid for state in inventory.inventory for control in state.interactives}
    for index, requirement in enumerate(requirements.requirements):
        for step, action in enumerate(requirement.journey.actions if requirement.journey else ()):
            if action.qid and action.qid not in found and _LIKE_A_SELECTOR.search(action.qid):
                place = ("requirements", index, "journey", "actions", step, "qid")
                yield place, f"{quoted(action.qid)} is a selector; give the qid that the crawl found"


def _unknown(requirements: Requirements, fixture: Declarations) -> Iterator[Problem]:
    declared = {
        "capability_claims": dict.fromkeys(claim.id for claim in fixture.capability_claims),
        "seams": dict.fromkeys(seam.seam_id or seam.id for seam in fixture.seams),
    }
    for index, requirement in enumerate(requirements.requirements):
        for key, known in declared.items():
            for name in getattr(requirement, key):
                if name not in known:
                    hint = nearest(name, known, "declare it there")
                    place = ("requirements", index, key)
                    yield place, f"{quoted(name)} is not in the fixture's {key}; {hint}"
