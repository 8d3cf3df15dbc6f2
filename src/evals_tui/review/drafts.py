"""Notes that have been typed and not yet saved. They are the user's own, so they live outside the bundle."""

import hashlib
from pathlib import Path

from platformdirs import user_state_path
from pydantic import ValidationError

from evals_tui.bundle.records.standing import person
from evals_tui.bundle.records.verdict import FixIn
from evals_tui.errors import EvalsError, cause_of
from evals_tui.files import APP_NAME, write_file
from evals_tui.fixture.base import Model


class Draft(Model):
    note: str = ""
    fix_in: FixIn | None = None
    missed: tuple[int, ...] = ()
    """Points of the rubric, from 1."""


class Drafts:
    """One file for each reviewer and response, so a draft follows its response if the bundle is moved."""

    def __init__(self, reviewer: str) -> None:
        owner = hashlib.sha256(person(reviewer).encode(errors="backslashreplace")).hexdigest()[:16]
        self._folder = user_state_path(APP_NAME) / "drafts" / owner

    def _path(self, response_id: str) -> Path:
        return (
            self._folder / f"{response_id.encode().hex() if not response_id.isalnum() else response_id}.json"
        )

    def read(self, response_id: str) -> Draft | None:
        try:
            return Draft.model_validate_json(self._path(response_id).read_bytes())
        except (OSError, ValidationError):
            return None

    def write(self, response_id: str, draft: Draft | None) -> None:
        """None removes it."""
        path = self._path(response_id)
        if draft:
            write_file(path, draft.model_dump_json())
            return
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise EvalsError(f"{path}: can't be removed: {cause_of(error)}") from error
