"""Bind requirements to the controls that a crawl found. The same inputs give the same plan."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from evals_tui.fixture.claims import Claim, Criticality
from evals_tui.skills.journeys.inputs import (
    Graph,
    Inventory,
    Journey,
    Requirement,
    Transition,
    read_declarations,
    read_graph,
    read_inventory,
    read_requirements,
)


class Crawl:
    def __init__(self, inventory: Inventory, graph: Graph) -> None:
        usable: dict[str, list[str]] = defaultdict(list)
        for state in inventory.inventory:
            found = (control.qid for control in state.interactives if control.qid and control.usable)
            usable[state.state_fingerprint or ""] += found  # Without fingerprints, all states are the first.
        self._arrivals: dict[str, Transition] = {}
        self.controls: dict[str, str] = {}
        """The bound controls, each with the nearest state that offers it."""
        for fingerprint in self._walk(next(iter(usable), ""), graph):
            for qid in usable.pop(fingerprint, ()):
                self.controls.setdefault(qid, fingerprint)
        self.unreached = tuple(usable)

    def _walk(self, first: str, graph: Graph) -> Iterator[str]:
        """The states that can be reached, the nearest first."""
        leaving: dict[str, list[Transition]] = defaultdict(list)
        for transition in graph.transitions:
            leaving[transition.source].append(transition)
        waiting = deque([first])
        while waiting:
            yield (state := waiting.popleft())
            for transition in leaving[state]:
                if transition.to != first and transition.to not in self._arrivals:
                    self._arrivals[transition.to] = transition
                    waiting.append(transition.to)

    def path_to(self, qid: str) -> tuple[str, ...]:
        """Empty for a control of the first state, and for one that isn't bound."""
        clicks = []
        state = self.controls.get(qid)
        while state in self._arrivals:
            clicks.append(self._arrivals[state].via_qid)
            state = self._arrivals[state].source
        return tuple(filter(None, reversed(clicks)))


class Binding(StrEnum):
    BOUND = "BOUND"
    PARTIALLY_BOUND = "PARTIALLY_BOUND"
    UNBOUND = "UNBOUND"
    NOT_APPLICABLE = "NOT_APPLICABLE"


@dataclass(frozen=True)
class PlannedJourney:
    requirement_id: str
    criticality: Criticality
    capability_claims: tuple[str, ...]
    seams: tuple[str, ...]
    binding_status: Binding
    missing: tuple[str, ...]
    """Its controls that aren't bound."""
    path: tuple[str, ...]
    """The controls to click to get to its first."""
    weak_oracle: bool
    coverage_satisfiable: bool

    @property
    def applicable(self) -> bool:
        return self.binding_status is not Binding.NOT_APPLICABLE


@dataclass(frozen=True)
class Trace:
    claim_id: str
    criticality: Criticality
    requirement_ids: tuple[str, ...]
    """The applicable ones that name it."""
    coverage_satisfiable: bool
    """By one of them."""


@dataclass(frozen=True)
class PlanCounts:
    requirements: int
    bound: int
    partially_bound: int
    unbound: int
    not_applicable: int
    critical_unsatisfiable: int
    missing_journeys: int
    unlinked_controls: int


@dataclass(frozen=True)
class InputHashes:
    fixture_sha256: str
    requirements_sha256: str
    interaction_inventory_sha256: str
    state_graph_sha256: str


@dataclass(frozen=True)
class Plan:
    schema: str = field(default="agentic_evals.journey_plan.v1", init=False)
    inputs: InputHashes
    summary: PlanCounts
    journeys: tuple[PlannedJourney, ...]
    claim_traceability: tuple[Trace, ...]
    missing_journeys: tuple[str, ...]
    """Critical claims that no applicable requirement names."""
    unlinked_controls: tuple[str, ...]
    """Bound controls that no applicable requirement names."""
    unreached_states: tuple[str, ...]
    """Those of the inventory that the graph doesn't reach, as when it spells their fingerprints otherwise."""

    @property
    def complete(self) -> bool:
        return not self.summary.critical_unsatisfiable and not self.missing_journeys


@dataclass(frozen=True)
class Interaction:
    action: str
    selector: str


@dataclass(frozen=True)
class Element:
    name: str
    interactions: tuple[Interaction, ...]


@dataclass(frozen=True)
class Fragment:
    schema: str = field(default="test_interactions.manifest_fragment.candidate.v1", init=False)
    elements: tuple[Element, ...]


def plan_journeys(fixture: Path, requirements: Path, inventory: Path, graph: Path) -> tuple[Plan, Fragment]:
    """Raises `InvalidInput` for bad content."""
    loaded = read_declarations(fixture)
    states, transitions = read_inventory(inventory), read_graph(graph)
    wanted = read_requirements(requirements, loaded.content, states.content)
    crawl = Crawl(states.content, transitions.content)
    listed = wanted.content.requirements
    journeys = tuple(_bind(requirement, crawl) for requirement in listed)
    applicable = [journey for journey in journeys if journey.applicable]
    traces = _traces(loaded.content.capability_claims, applicable)
    missing = [t.claim_id for t in traces if t.criticality is Criticality.CRITICAL and not t.requirement_ids]
    linked = {qid for requirement in listed if requirement.applicable for _, qid in _steps(requirement)}
    unlinked = sorted(crawl.controls.keys() - linked)
    statuses = Counter(journey.binding_status for journey in journeys)
    summary = PlanCounts(
        requirements=len(journeys),
        **{binding.lower(): statuses[binding] for binding in Binding},
        critical_unsatisfiable=sum(
            journey.criticality is Criticality.CRITICAL and not journey.coverage_satisfiable
            for journey in applicable
        ),
        missing_journeys=len(missing),
        unlinked_controls=len(unlinked),
    )
    hashes = InputHashes(loaded.sha256, wanted.sha256, states.sha256, transitions.sha256)
    elements = (
        _element(requirement, journey)
        for requirement, journey in zip(listed, journeys, strict=True)
        if journey.binding_status is Binding.BOUND and _steps(requirement)
    )
    plan = Plan(hashes, summary, journeys, traces, tuple(missing), tuple(unlinked), crawl.unreached)
    return plan, Fragment(tuple(elements))


def _steps(requirement: Requirement) -> list[tuple[str, str]]:
    """What it does to which control."""
    actions = requirement.journey.actions if requirement.journey else ()
    return [(action.action, action.qid) for action in actions if action.qid]


def _bind(requirement: Requirement, crawl: Crawl) -> PlannedJourney:
    journey = requirement.journey or Journey()
    qids = list(dict.fromkeys(qid for _, qid in _steps(requirement) if requirement.applicable))
    missing = tuple(qid for qid in qids if qid not in crawl.controls)
    if not requirement.applicable:
        status = Binding.NOT_APPLICABLE
    elif journey.actions and not missing:
        status = Binding.BOUND
    else:
        status = Binding.PARTIALLY_BOUND if len(missing) < len(qids) else Binding.UNBOUND
    weak = not any(oracle.failing_capable for oracle in journey.oracles)
    return PlannedJourney(
        requirement_id=requirement.id,
        criticality=requirement.criticality,
        capability_claims=requirement.capability_claims,
        seams=requirement.seams,
        binding_status=status,
        missing=missing,
        path=crawl.path_to(qids[0]) if qids else (),
        weak_oracle=weak,
        coverage_satisfiable=status is Binding.BOUND and not weak,
    )


def _traces(claims: Sequence[Claim], journeys: Sequence[PlannedJourney]) -> tuple[Trace, ...]:
    naming: dict[str, dict[str, bool]] = defaultdict(dict)
    for journey in journeys:
        for claim_id in journey.capability_claims:
            naming[claim_id][journey.requirement_id] = journey.coverage_satisfiable
    return tuple(Trace(c.id, c.criticality, tuple(naming[c.id]), any(naming[c.id].values())) for c in claims)


def _element(requirement: Requirement, journey: PlannedJourney) -> Element:
    """It starts with the path, so that it can be played from the app's first state."""
    steps = [*(("click", qid) for qid in journey.path), *_steps(requirement)]
    return Element(requirement.id, tuple(Interaction(action, _selector(qid)) for action, qid in steps))


def _selector(qid: str) -> str:
    """A qid stays text inside a CSS string."""
    escaped = re.sub(r"[\x00-\x1f\x7f]", lambda c: f"\\{ord(c[0]):x} ", re.sub(r"['\\]", r"\\\g<0>", qid))
    return f"[data-qid='{escaped}']"
