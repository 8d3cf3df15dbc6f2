"""Bind requirements to the controls that a crawl found. The same inputs give the same plan."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from enum import StrEnum

from evals_tui.fixture.claims import Claim, Criticality
from evals_tui.skills.journeys.inputs import Graph, Inputs, Inventory, Journey, Requirement, Transition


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


class PlannedJourney:
    def __init__(self, requirement: Requirement, crawl: Crawl) -> None:
        journey = requirement.journey or Journey()
        qids = list(dict.fromkeys(qid for _, qid in requirement.steps if requirement.applicable))
        missing = tuple(qid for qid in qids if qid not in crawl.controls)
        if not requirement.applicable:
            status = Binding.NOT_APPLICABLE
        elif journey.actions and not missing:
            status = Binding.BOUND
        else:
            status = Binding.PARTIALLY_BOUND if len(missing) < len(qids) else Binding.UNBOUND
        self.requirement_id = requirement.id
        self.criticality = requirement.criticality
        self.capability_claims = requirement.capability_claims
        self.seams = requirement.seams
        self.binding_status = status
        self.missing = missing
        self.path = crawl.path_to(qids[0]) if qids else ()
        """The controls to click to get to its first."""
        self.weak_oracle = not any(oracle.failing_capable for oracle in journey.oracles)
        self.coverage_satisfiable = status is Binding.BOUND and not self.weak_oracle

    @property
    def applicable(self) -> bool:
        return self.binding_status is not Binding.NOT_APPLICABLE


class Trace:
    def __init__(self, claim: Claim, journeys: Sequence[PlannedJourney]) -> None:
        """`journeys` are the applicable ones that name the claim."""
        self.claim_id = claim.id
        self.criticality = claim.criticality
        self.requirement_ids = [journey.requirement_id for journey in journeys]
        self.coverage_satisfiable = any(journey.coverage_satisfiable for journey in journeys)


class Plan:
    schema = "agentic_evals.journey_plan.v1"

    def __init__(self, inputs: Inputs) -> None:
        crawl = Crawl(inputs.inventory, inputs.graph)
        journeys = [PlannedJourney(requirement, crawl) for requirement in inputs.requirements]
        applicable = [journey for journey in journeys if journey.applicable]
        critical = [journey for journey in applicable if journey.criticality is Criticality.CRITICAL]
        naming: dict[str, list[PlannedJourney]] = defaultdict(list)
        for journey in applicable:
            for claim_id in set(journey.capability_claims):
                naming[claim_id].append(journey)
        claims = inputs.declared.capability_claims
        missing = [c.id for c in claims if c.criticality is Criticality.CRITICAL and not naming[c.id]]
        linked = {qid for each in inputs.requirements if each.applicable for _, qid in each.steps}
        unlinked = sorted(crawl.controls.keys() - linked)
        statuses = Counter(journey.binding_status for journey in journeys)
        self.inputs = inputs.hashes
        self.summary = {
            "requirements": len(journeys),
            **{binding.lower(): statuses[binding] for binding in Binding},
            "critical_unsatisfiable": sum(not journey.coverage_satisfiable for journey in critical),
            "missing_journeys": len(missing),
            "unlinked_controls": len(unlinked),
        }
        self.journeys = journeys
        self.claim_traceability = [Trace(claim, naming[claim.id]) for claim in claims]
        self.missing_journeys = missing
        self.unlinked_controls = unlinked
        self.unreached_states = crawl.unreached
        """Those of the inventory that the graph doesn't reach, as when it spells fingerprints otherwise."""

    @property
    def complete(self) -> bool:
        return not self.summary["critical_unsatisfiable"] and not self.missing_journeys


class Fragment:
    """Each bound journey's steps. They begin with its path, so they can be played from the first state."""

    schema = "test_interactions.manifest_fragment.candidate.v1"

    def __init__(self, inputs: Inputs, plan: Plan) -> None:
        self.elements: list[dict[str, object]] = []
        for requirement, journey in zip(inputs.requirements, plan.journeys, strict=True):
            if journey.binding_status is Binding.BOUND and requirement.steps:
                steps = [*(("click", qid) for qid in journey.path), *requirement.steps]
                interactions = [{"action": action, "selector": _selector(qid)} for action, qid in steps]
                self.elements.append({"name": requirement.id, "interactions": interactions})


def _selector(qid: str) -> str:
    """A qid stays text inside a CSS string."""
    escaped = re.sub(r"[\x00-\x1f\x7f]", lambda c: f"\\{ord(c[0]):x} ", re.sub(r"['\\]", r"\\\g<0>", qid))
    return f"[data-qid='{escaped}']"
