"""The controls that a user can get to, according to a crawl, and the clicks that lead to each."""

from collections import defaultdict, deque
from collections.abc import Iterator

from evals_tui.skills.journeys.inputs import Graph, Inventory, Transition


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
