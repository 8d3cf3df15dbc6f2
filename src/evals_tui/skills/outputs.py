"""An audit's result as JSON, and the file that takes it."""

import json
import os
import re
from dataclasses import fields
from datetime import date
from pathlib import Path
from typing import Any

from evals_tui.errors import EvalsError, cause_of
from evals_tui.files import read_text, write_file

_SCHEMA = re.compile(rb'\s*\{\s*"schema": ?"([\w.]+)"')
_ALSO_REPLACES = {
    "evals_tui.skill_audit.v1": ("agentic_evals.skill_posture_audit.",),
    "evals_tui.scaffold_receipt.v1": ("agentic_evals.scaffold_",),
    "evals_tui.coverage.v1": ("agentic_evals.coverage_",),
    "evals_tui.coverage_audit.v1": ("agentic_evals.coverage_",),
    "evals_tui.regression_audit.v1": ("agentic_evals.regression_",),
    "evals_tui.regression_proofs.v1": ("evals_tui.regression_proof_audit.", "agentic_evals.regression_"),
}
"""How the schemas of the same command's other outputs begin, those of the original runner among them."""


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
    if head and not _schema_in(path, head).startswith((schema, *_ALSO_REPLACES.get(schema, ()))):
        raise EvalsError(f"{path}: is there, and is no earlier output of this command; give another path")


def _schema_in(path: Path, head: bytes) -> str:
    if found := _SCHEMA.match(head):
        return found[1].decode()
    try:  # Where keys are sorted, it is not the first.
        return str(json.loads(read_text(path))["schema"])
    except (EvalsError, ValueError, LookupError, TypeError, RecursionError):
        return ""


def discard_output(path: Path) -> None:
    """After `check_output`: an earlier result must not be taken for that of work that is then cut short."""
    if os.path.isfile(path):
        write_file(path, "")
