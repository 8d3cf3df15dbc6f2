"""Summaries and comparisons of a bundle's runs, read one at a time in a worker that nothing waits for."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from evals_tui.bundle.records.run import Run
from evals_tui.errors import EvalsError
from evals_tui.export.comparison_outline import Compared, comparison_outline
from evals_tui.export.outline import Medium
from evals_tui.pausing import pausing
from evals_tui.report.run_score import RunSummary
from evals_tui.tui.background import in_background
from evals_tui.tui.documents.outline import outline_document
from evals_tui.tui.keys import KeyGuard
from evals_tui.tui.session import Session
from evals_tui.tui.widgets.blocks import Block

_AFTER_A_KEY_SECONDS = 0.15


class RunPair(NamedTuple):
    before: Run
    after: Run


class History:
    def __init__(self, session: Session, changed: Callable[[], None]) -> None:
        self.summaries: dict[str, RunSummary | EvalsError] = {}
        self._comparisons: dict[RunPair, tuple[int, list[Block]]] = {}
        """Each with the number of verdicts that it was read from."""
        self._host, self._session, self._changed = session.host, session, changed
        self._wanted: Sequence[Run | RunPair] = ()
        self._read_at: dict[object, object] = {}
        """For each summary and comparison, the state of the records that it was read from."""
        self._reading = False

    def comparison(self, pair: RunPair) -> list[Block] | None:
        """None until it has been read with the latest verdicts, which an older one may contradict."""
        verdicts, blocks = self._comparisons.get(pair, (0, None))
        return blocks if verdicts == self._session.snapshot.verdict_count else None

    def want(self, items: Sequence[Run | RunPair]) -> None:
        """What the view on screen needs, the most urgent first. Nothing else is read."""
        self._wanted = items
        if self._reading:
            return
        # What was never read comes before what has only changed, or a run in progress would starve the rest.
        for item in sorted(items, key=self._read_at.__contains__):
            if self._read_at.get(item) != (state := self._state_of(item)):
                self._read_at[item], self._reading = state, True
                in_background(self._host, partial(self._read, item), self._was_read, latest_of="history")
                return

    def _state_of(self, item: Run | RunPair) -> object:
        snapshot, runs = self._session.snapshot, item if isinstance(item, RunPair) else (item,)
        # Only the shown run and the latest are likely to grow, and a snapshot is taken whenever one does.
        may_grow = snapshot.score.run in runs or snapshot.runs[-1] in runs
        return snapshot.verdict_count, snapshot.visible.hides_any, snapshot.score.now if may_grow else None

    def _read(self, item: Run | RunPair) -> None:
        snapshot, keys = self._session.snapshot, KeyGuard.of(self._host)
        workspace = snapshot.visible.workspace

        def quiet_at() -> float:
            if not self._host.is_running:
                raise EvalsError("It was closed before this was read.")
            return keys.pressed_at + _AFTER_A_KEY_SECONDS

        try:
            with pausing(until=quiet_at):
                if isinstance(item, RunPair):
                    compared = Compared(workspace, item.before, workspace, item.after)
                    if snapshot.visible.hides_any:
                        compared.hide_readiness()
                    blocks = list(outline_document(comparison_outline(compared, Medium.APP)))
                    self._comparisons[item] = snapshot.verdict_count, blocks
                else:
                    self.summaries[item.id] = workspace.summary(item.id)
        except EvalsError as error:
            if isinstance(item, RunPair):
                self._comparisons[item] = snapshot.verdict_count, [Block(str(error), "bad")]
            else:
                self.summaries[item.id] = error

    def _was_read(self, _: None) -> None:
        self._reading = False
        if self._wanted:
            self._changed()
            self.want(self._wanted)
