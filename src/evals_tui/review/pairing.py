"""The pairs that a reviewer has yet to read, to settle how a rate changed between two runs of a bundle."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from evals_tui.errors import EvalsError
from evals_tui.rates.pairs import Pair
from evals_tui.review.targets import Target
from evals_tui.scoring.measures import CountedTrial, Measure
from evals_tui.scoring.queue import QueueEntry, Reason
from evals_tui.workspace.comparing import compared_cases, obstacle_between, todays_detector
from evals_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from evals_tui.rates.settling import ComparedRate


class Pairing:
    def __init__(self, workspace: Workspace, before: str, after: str, rate: Measure | None = None) -> None:
        """Raises if the runs can't be paired."""
        earlier, later = workspace.score(before), workspace.score(after)
        self._scores, self._asked_for = {before: earlier, after: later}, rate
        if any(score.left_out and score.run.lacks_trials() for score in (earlier, later)):
            # Pairs that came later would fall among those that were read, and end the sample there.
            raise EvalsError("Pairs are for finished runs, and one of these still has trials to run.")
        if obstacle := obstacle_between(earlier, later):
            raise EvalsError(f"The runs can't be paired: {obstacle}.")
        self._detect = todays_detector(earlier, later, workspace)
        self.measures = list(compared_cases(earlier, later, self._detect, rate).rates)
        if not self.measures:
            raise EvalsError(
                "The runs can't be paired: no case has the same prompt and `should`, and a response, in both."
            )

    def rate(self, workspace: Workspace, measure: Measure | None = None) -> "ComparedRate":
        """One of `measures`, or else the chosen one, with the verdicts that the workspace has by now."""
        earlier, later = map(workspace.score, self._scores)
        compared = compared_cases(earlier, later, self._detect, self._asked_for)
        return compared.rates[measure or compared.chosen]

    def target(self, trial: CountedTrial) -> Target:
        score = self._scores[trial.response.trials[0].run_id]
        return Target(score.cases[score.positions[trial.case]], trial.response)


def to_read(rate: "ComparedRate", reviewer: str) -> Iterator[Pair]:
    return (pair for pair in rate.pairs if pair.unread and unjudged(pair, reviewer))


def shuffled(pair: Pair) -> tuple[CountedTrial, CountedTrial]:
    """In an order that doesn't tell which run gave which."""
    return (pair.before, pair.after) if pair.place[-1] % 2 else (pair.after, pair.before)


def unjudged(pair: Pair, reviewer: str) -> list[QueueEntry]:
    """Its responses that lack a decision, and that this reviewer hasn't judged."""
    entries = (QueueEntry(t.case, t.response, (Reason.PAIR,)) for t in shuffled(pair) if not t.decision)
    return [entry for entry in entries if entry.is_for(reviewer)]
