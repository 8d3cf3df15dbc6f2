"""Read the parts of the response on screen. A long transcript is read in a worker, so no key waits for it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import attrgetter

from textual.widget import Widget

from evals_tui.bundle.records.trial import TrialRecord
from evals_tui.fixture.models import Case
from evals_tui.review.reading.parts import Parts, parts_of
from evals_tui.review.targets import Shown
from evals_tui.tui.background import in_background
from evals_tui.tui.documents.case_tabs import whole_text
from evals_tui.wording import count
from evals_tui.workspace.stored_transcripts import transcript_of
from evals_tui.workspace.workspace import Workspace

_KEPT = 8
_LINGER_SECONDS = 0.15
"""A row that the cursor only passes over is never read."""


class PartsReader:
    def __init__(self, host: Widget, workspace: Workspace, arrived: Callable[[], None]) -> None:
        self._host, self._workspace, self._arrived = host, workspace, arrived
        self._known: dict[str, Parts] = {}
        self._wanted: str | None = None

    def parts(self, shown: Shown) -> Parts | None:
        """Of a long transcript it first gives the answer alone, and calls `arrived` once it has the rest."""
        trial, case, wanted = shown.trial, shown.case.case, self._wanted
        self._wanted = trial.id if trial else None
        if not trial:
            return None
        if trial.id in self._known:
            return self._known[trial.id]
        if not (trial.transcript and trial.stdout.blob) and not (trial.changes and trial.changes.diff.blob):
            return self._keep(trial.id, self._read(case, trial))
        if wanted != trial.id:
            self._host.set_timer(_LINGER_SECONDS, partial(self._read_soon, case, trial))
        first = parts_of(case, trial, attrgetter("excerpt"), None)
        what = count(len(trial.transcript.tool_calls), "tool call") if trial.transcript else "its changes"
        return replace(first, notices=(*first.notices, f"Reading {what}…"))

    def _read(self, case: Case, trial: TrialRecord) -> Parts:
        transcript = transcript_of(self._workspace, trial)
        return parts_of(case, trial, partial(whole_text, self._workspace), transcript)

    def _read_soon(self, case: Case, trial: TrialRecord) -> None:
        def arrived(parts: Parts) -> None:
            self._keep(trial.id, parts)
            if self._wanted == trial.id:
                self._arrived()

        if self._wanted == trial.id:
            in_background(self._host, partial(self._read, case, trial), arrived, latest_of="parts")

    def _keep(self, trial_id: str, parts: Parts) -> Parts:
        self._known = dict([*self._known.items(), (trial_id, parts)][-_KEPT:])
        return parts
