"""Notes that have been typed and not yet saved. They are the user's own, so they live outside the bundle."""

import hashlib
import threading
from pathlib import Path

from platformdirs import user_state_path
from pydantic import ValidationError

from evals_tui.bundle.records.standing import person
from evals_tui.bundle.records.verdict import FixIn
from evals_tui.errors import EvalsError, cause_of
from evals_tui.files import APP_NAME, write_file
from evals_tui.fixture.base import Model
from evals_tui.masking import Masker


class Draft(Model):
    note: str = ""
    fix_in: FixIn | None = None
    missed: tuple[int, ...] = ()
    """Points of the rubric, from 1."""


class Drafts:
    """Kept in memory at each key, and in a file for each reviewer and response soon after.

    So a draft follows its response if the bundle is moved. Only `write` may be called from any thread.
    """

    def __init__(self, reviewer: str) -> None:
        self.failure: str | None = None
        owner = hashlib.sha256(person(reviewer).encode(errors="backslashreplace")).hexdigest()[:16]
        self._folder = user_state_path(APP_NAME) / "drafts" / owner
        self._drafts: dict[str, Draft | None] = {}
        self._on_disk: dict[str, Draft | None] = {}
        self._writing = threading.Lock()

    def _path(self, response_id: str) -> Path:
        return self._folder / f"{response_id if response_id.isalnum() else response_id.encode().hex()}.json"

    def get(self, response_id: str) -> Draft | None:
        if response_id not in self._drafts:
            try:
                draft = Draft.model_validate_json(self._path(response_id).read_bytes())
            except (OSError, ValidationError):
                draft = None
            self._drafts[response_id] = self._on_disk[response_id] = draft
        return self._drafts[response_id]

    def put(self, response_id: str, draft: Draft | None) -> None:
        """None removes the draft."""
        if draft != self.get(response_id):
            self._drafts[response_id] = draft

    @property
    def due(self) -> bool:
        """Whether there is something to write, and no one is writing it."""
        return self._drafts != self._on_disk and not self._writing.locked()

    def notes(self, *, on_disk: bool) -> list[str]:
        """The notes of the drafts met so far: those that are safe on the disk, or those that are not."""
        drafts = (draft for id, draft in self._drafts.items() if (draft == self._on_disk[id]) is on_disk)
        return [draft.note for draft in drafts if draft and draft.note.strip()]

    def write(self) -> None:
        failure, mask = None, Masker().text
        with self._writing:
            for id, draft in self._drafts.copy().items():
                if draft == self._on_disk.get(id, draft):
                    continue
                try:
                    if draft:
                        masked = draft.model_copy(update={"note": mask(draft.note)})
                        write_file(self._path(id), masked.model_dump_json())
                    else:
                        self._path(id).unlink(missing_ok=True)
                    self._on_disk[id] = draft
                except EvalsError as error:
                    failure = str(error)
                except OSError as error:
                    failure = f"{self._path(id)}: can't be removed: {cause_of(error)}"
            self.failure = failure
