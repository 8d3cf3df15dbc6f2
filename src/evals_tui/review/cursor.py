"""A place in the list of cases or in the queue: the rows, the chosen one, the marks, and what comes next."""

from collections.abc import Mapping, Sequence
from itertools import chain, takewhile
from typing import TYPE_CHECKING

from evals_tui.review.filters import CaseFilter
from evals_tui.review.targets import ResponseKey, Shown, Target, key_of
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.queue import QueueEntry, Reason

if TYPE_CHECKING:
    from evals_tui.review.triage import Triage

ListRow = CaseScore | QueueEntry


class Cursor:
    """The chosen response is held by its key, so nothing that lands can put another in its place.

    The queue may come in another order with every snapshot. So the cursor remembers which entries it has
    passed over, and not a position: those are listed above it, and the next is the first of the rest.
    """

    def __init__(self, triage: "Triage", *, of_queue: bool) -> None:
        self.of_queue = of_queue
        self.chosen: ResponseKey | None = None
        self.marked: dict[ResponseKey, ResponseKey] = {}
        """By row: the response that was shown when the row was marked."""
        self.keep: CaseFilter | None = None
        self._triage = triage
        self._passed: set[ResponseKey] = set()
        self._listed: list[ResponseKey] = []
        self._revisited: set[ResponseKey] = set()

    @property
    def _offered(self) -> Mapping[ResponseKey, QueueEntry]:
        """Only the queue's cursor goes on past the queue."""
        return self._triage.stage.offered if self.of_queue else self._triage.waiting

    @property
    def is_spot_checking(self) -> bool:
        return self.of_queue and self._triage.stage.population is not None

    def choose(self, row: ListRow) -> None:
        """The reviewer moved to this row, and so passed over what comes before it."""
        self.chosen = key_of(row)
        if self.chosen in self._listed:
            self._passed = set(takewhile(self.chosen.__ne__, self._listed))
        else:
            self._pass_up_to_chosen()

    def _pass_up_to_chosen(self) -> None:
        shown, waiting = self.shown(), self._offered
        self._passed = set(takewhile(shown.key.__ne__, waiting)) if shown and shown.key in waiting else set()

    def forget(self) -> None:
        self.chosen, self._passed, self._listed = None, set(), []

    def narrow_to(self, keep: CaseFilter | None) -> None:
        self.keep = keep
        if keep and (shown := self.shown()) and not keep(shown.case):
            self.forget()
        self._pass_up_to_chosen()

    def keeps(self, name: str) -> bool:
        case = self._triage.snapshot.row(name)
        return case is not None and (not self.keep or self.keep(case))

    def shown(self, key: ResponseKey | None = None) -> Shown | None:
        """If the key names no response: the one that most needs a verdict, else a rejected one, else any."""
        name, response_id = key or self.chosen or ResponseKey("")
        case = self._triage.snapshot.row(name)
        if not case:
            return None
        candidates = chain(
            (response for response in case.responses if response.id == response_id),
            (entry.response for entry in case.queue if key_of(entry) in self._triage.waiting),
            (response for response in case.responses if response.rejected or response.disputed),
            case.responses,
        )
        shown = Shown(case, next(candidates, None))
        if not key:
            self.chosen = shown.key
        return shown

    def together(self) -> list[Target]:
        """The chosen response and the others of its case that are in the queue, if it is there itself."""
        shown, waiting = self.shown(), self._triage.waiting
        if not shown or shown.key not in waiting or self.is_spot_checking:
            return []
        targets = (Target(shown.case, response) for response in shown.case.responses)
        return [target for target in targets if target.key in waiting]

    def step_response(self, step: int) -> None:
        """Go to another of the chosen case's responses."""
        if (shown := self.shown()) and shown.response:
            responses = shown.case.responses
            other = responses[(responses.index(shown.response) + step) % len(responses)]
            self.chosen = ResponseKey(shown.case.name, other.id)

    def rows(self) -> tuple[Sequence[ListRow], int]:
        """The rows, and the index of the chosen one. If none of them is chosen, the first now is."""
        rows, index = self._entries() if self.of_queue else self._cases()
        if index is None:
            self.chosen, self._passed = key_of(rows[0]) if rows else None, set()
        return rows, index or 0

    def _cases(self) -> tuple[Sequence[ListRow], int | None]:
        snapshot, name = self._triage.snapshot, self.chosen.case if self.chosen else ""
        if not self.keep:
            return snapshot.listed_rows, snapshot.listed.get(name)
        kept = [case for case in snapshot.rows if case.name == name or self.keep(case)]
        return kept, next((index for index, case in enumerate(kept) if case.name == name), None)

    def _entries(self) -> tuple[Sequence[ListRow], int | None]:
        waiting, shown = self.waiting(), self.shown()
        if not shown or not shown.response:
            self._listed = list(waiting)
            return list(waiting.values()), None
        here = shown.key
        above = [key for key in waiting if key in self._passed and key != here] if self._passed else []
        below = [key for key in waiting if key not in self._passed and key != here]
        self._listed = [*above, here, *below]
        # One that has left the queue is listed for as long as the cursor is on it.
        entry = waiting.get(here) or QueueEntry(here.case, shown.response, ())
        return [*map(waiting.__getitem__, above), entry, *map(waiting.__getitem__, below)], len(above)

    def waiting(self) -> Mapping[ResponseKey, QueueEntry]:
        """What the reviewer is offered, as far as the filter keeps it."""
        if not self.keep:
            return self._offered
        return {key: entry for key, entry in self._offered.items() if self.keeps(key.case)}

    def advance(self) -> bool:
        """Go to the next response that waits, if any does. What was passed over comes round again last."""
        waiting, here = self.waiting(), self.chosen
        if here and here in waiting:
            self._passed.add(here)
        # A spot check that is passed over would end the sample there.
        if self.is_spot_checking or (waiting and self._passed.issuperset(waiting)):
            self._passed.clear()
        self.chosen = next((key for key in waiting if key not in self._passed), here)
        return bool(waiting)

    def revisit(self, *, again: bool) -> bool:
        """Go to the next response that was left borderline or is disputed, as those still await review.

        Without `again`, each comes up only once.
        """
        queue = self._triage.snapshot.score.queue
        held = [key_of(e) for e in queue if e.reasons[0] in (Reason.DISPUTED, Reason.BORDERLINE)]
        held = [key for key in held if again or key not in self._revisited]
        if held:
            self.chosen = held[(held.index(self.chosen) + 1) % len(held) if self.chosen in held else 0]
            self._revisited.add(self.chosen)
        return bool(held)

    def toggle_mark(self, row: ListRow) -> None:
        if not self.marked.pop(key := key_of(row), None):
            self.marked[key] = self.chosen or key

    def mark_all(self) -> None:
        self.marked = {key: key for key in map(key_of, self.rows()[0]) if self.keeps(key.case)}

    def marked_responses(self) -> list[Shown]:
        """A response for every marked row, even if a filter hides it. For the chosen row, the one shown."""
        here = self.chosen if self.of_queue or not self.chosen else ResponseKey(self.chosen.case)
        keys = [self.chosen if row == here else key for row, key in self.marked.items()]
        return [shown for key in keys if (shown := self.shown(key))]

    def selected_cases(self) -> list[CaseScore]:
        """The marked cases, else the chosen one."""
        found = self.marked_responses() or filter(None, [self.shown()])
        return list({shown.case.name: shown.case for shown in found}.values())
