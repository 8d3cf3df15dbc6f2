"""Learn the secrets that a fixture hands to its trials, so that they are masked even if printed bare."""

import os
from collections.abc import Iterator
from pathlib import Path

from evals_tui.files import MIB
from evals_tui.fixture.models import Fixture
from evals_tui.masking import Masker


def masker_for(fixture: Fixture, folder: Path) -> Masker:
    """It knows the secrets in the variables, commands, subject files and `.env` files of the fixture."""
    setups = list(filter(None, (fixture.trial_setup, *(case.trial_setup for case in fixture.cases))))
    homes = {folder, *(folder / setup.template for setup in setups if setup.template)}
    files = [folder / name for name in fixture.subject_files]
    files += sorted(path for home in homes for path in home.glob(".env*"))
    return Masker().knowing(
        (variable for setup in setups for variable in setup.env.items()),
        (*_texts(files), *(" ".join(case.command) for case in fixture.cases)),
    )


def _texts(paths: list[Path]) -> Iterator[str]:
    for path in paths:
        if os.path.isfile(path) and os.access(path, os.R_OK):
            with path.open("rb") as file:
                yield file.read(MIB).decode(errors="replace")
