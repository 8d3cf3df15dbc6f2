"""An audit's result as JSON, and the file that takes it."""

import json
import os
import re
from dataclasses import fields
from datetime import date
from pathlib import Path
from typing import Any

from evals_tui.errors import EvalsError, cause_of
from evals_tui.files import write_file

_SCHEMA = re.compile(rb'\s*\{\s*"schema": ?"([\w.]+)"')


def to_json(result: object) -> str:
    return json.dumps(result, default=_plain, indent=2, ensure_ascii=False) + "\n"


def _plain(value: Any) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Path):
        return str(value)
    return {field.name: getattr(value, field.name) for field in fields(value)}


def check_output(path: Path, schema: str) -> None:
    """An earlier result of the same kind may be replaced. A file of the user's may not."""
    if os.path.isdir(path):
        raise EvalsError(f"{path}: is a folder; give a file's name")
    if not os.path.isfile(path):
        return
    try:
        with path.open("rb") as file:
            head = file.read(1024)
    except OSError as error:
        raise EvalsError(f"{path}: can't be replaced: {cause_of(error)}") from error
    if head and not ((found := _SCHEMA.match(head)) and found[1].decode() == schema):
        raise EvalsError(f"{path}: is there, and is no earlier output of this command; give another path")


def discard_output(path: Path) -> None:
    """After `check_output`: an earlier result must not be taken for that of work that is then cut short."""
    if os.path.isfile(path):
        write_file(path, "")
