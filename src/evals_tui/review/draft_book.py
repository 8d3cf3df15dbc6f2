"""The drafts of a sitting: kept in memory at each key, and written to the disk soon after."""

import threading

from evals_tui.errors import EvalsError
from evals_tui.masking import Masker
from evals_tui.review.drafts import Draft, Drafts


class DraftBook:
    """`write` waits for the disk, and may be called from any thread."""

    def __init__(self, reviewer: str) -> None:
        self.failure: str | None = None
        self._store = Drafts(reviewer)
        self._drafts: dict[str, Draft | None] = {}
        self._on_disk: dict[str, Draft | None] = {}
        self._writing = threading.Lock()

    def get(self, name: str) -> Draft | None:
        if name not in self._drafts:
            self._drafts[name] = self._on_disk[name] = self._store.read(name)
        return self._drafts[name]

    def put(self, name: str, draft: Draft | None) -> None:
        """None removes it."""
        if draft != self.get(name):
            self._drafts[name] = draft

    @property
    def due(self) -> bool:
        """Whether there is something to write, and no one is writing it."""
        return self._drafts != self._on_disk and not self._writing.locked()

    def notes(self, *, on_disk: bool) -> list[str]:
        """Of the drafts that this sitting has come across: those that are safe, or those that are not."""
        return [
            draft.note
            for name, draft in self._drafts.items()
            if draft and draft.note.strip() and (draft == self._on_disk[name]) is on_disk
        ]

    def write(self) -> None:
        failure, mask = None, Masker().text
        with self._writing:
            for name, draft in self._drafts.copy().items():
                if draft != self._on_disk.get(name, draft):
                    try:
                        self._store.write(name, draft and draft.model_copy(update={"note": mask(draft.note)}))
                        self._on_disk[name] = draft
                    except EvalsError as error:
                        failure = str(error)
            self.failure = failure
