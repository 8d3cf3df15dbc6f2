"""What the bench keeps for a bundle between sittings. It is the user's own, so it lies outside the bundle."""

import hashlib
import json
import os
from pathlib import Path
from typing import Self

from platformdirs import user_state_path
from pydantic import BaseModel, ValidationError

from evals_tui.errors import EvalsError
from evals_tui.files import APP_NAME, read_bytes, write_file
from evals_tui.masking import Masker


class GivenCommand(BaseModel):
    """The command that answers for imported responses, and the folder in which it was given."""

    argv: list[str]
    folder: str


class FileDraft(BaseModel):
    file: str
    name: str
    text: str
    base: str
    """The version of the real file that it was made from."""


class Memory(BaseModel):
    command: GivenCommand | None = None
    drafts: list[FileDraft] = []
    prompts: dict[str, str] = {}
    """By case: the prompt as it was last edited."""

    @classmethod
    def of(cls, bundle: Path) -> Self:
        try:
            return cls.model_validate_json(read_bytes(_file_for(bundle)))
        except (EvalsError, ValidationError):
            return cls()

    def keep(self, bundle: Path, masker: Masker) -> None:
        """Texts are kept masked. A command that holds a secret would be of no use so, and is not kept."""
        command = self.command and " ".join(self.command.argv)
        masked = Memory(
            command=self.command if command and masker.text(command) == command else None,
            drafts=[draft.model_copy(update={"text": masker.text(draft.text)}) for draft in self.drafts],
            prompts={name: masker.text(prompt) for name, prompt in self.prompts.items()},
        )
        write_file(_file_for(bundle), json.dumps(masked.model_dump()))


def _file_for(bundle: Path) -> Path:
    name = hashlib.sha256(os.fsencode(os.path.realpath(bundle))).hexdigest()[:16]
    return user_state_path(APP_NAME) / "bench" / f"{name}.json"
