"""The demo that ships with the package."""

import os
import shutil
from pathlib import Path

from evals_tui.errors import EvalsError, cause_of

_FIXTURE = "eval.json"


def copy_demo(folder: Path) -> Path:
    """Copy the demo into the folder, keeping every file that is there, and return the fixture's path."""
    package = Path(__file__).parents[1]
    # In a checkout the demo is among the examples; the wheel has it inside the package.
    source = package / "demo" if (package / "demo").is_dir() else package.parents[1] / "fixtures" / "demo"
    try:
        if folder.is_dir() and not (folder / _FIXTURE).exists() and any(folder.iterdir()):
            raise EvalsError(f"{folder}: holds other files; give the demo a folder of its own")
        folder.mkdir(parents=True, exist_ok=True)
        for file in source.iterdir():
            if file.is_file() and not os.path.lexists(folder / file.name):
                shutil.copyfile(file, folder / file.name)
    except OSError as error:
        raise EvalsError(f"{folder}: the demo can't be copied there: {cause_of(error)}") from error
    return folder / _FIXTURE
