"""A run's subject files, and how they differ between two runs."""

import difflib
import re
from collections.abc import Iterator
from contextlib import suppress

from evals_tui.bundle.records.run import Run
from evals_tui.errors import EvalsError
from evals_tui.files import decode_any
from evals_tui.workspace.workspace import Workspace

_MOST_LINES = 10_000
"""The time that a diff takes can grow with the square of this."""
_NO_FILE = "/dev/null"


class _NoText(Exception):
    """Says why a file can't be compared line by line."""


def subject_texts(workspace: Workspace, run: Run) -> dict[str, str | None]:
    """The text of each file as the run kept it. None for one that is no text, very long or missing."""
    texts: dict[str, str | None] = dict.fromkeys(run.start.subject_files)
    for name in texts:
        with suppress(_NoText):
            texts[name] = "".join(_lines(workspace, run.start.subject_files, name))
    return texts


def subject_diff(before: Workspace, before_run: Run, after: Workspace, after_run: Run) -> str:
    """A unified diff; empty if nothing differs. A file that can't be compared gets a line that says why."""
    old, new = before_run.start.subject_files, after_run.start.subject_files
    lines: list[str] = []
    for name in sorted(old.keys() | new.keys()):
        if old.get(name) and old[name] == new.get(name):
            continue
        labels = (f"before/{name}" if name in old else _NO_FILE, f"after/{name}" if name in new else _NO_FILE)
        lines += [f"--- {labels[0]}\n", f"+++ {labels[1]}\n"]
        try:
            lines += _hunks(_lines(before, old, name), _lines(after, new, name))
        except _NoText as why:
            lines.append(f"\\ Not compared: {why}\n")
    return "".join(lines)


def _lines(workspace: Workspace, blobs: dict[str, str | None], name: str) -> list[str]:
    if name not in blobs:
        return []
    if (blob := blobs[name]) is None:
        raise _NoText("it was too large to keep")
    try:
        data = workspace.bundle.read_blob(blob)
    except EvalsError as error:
        raise _NoText("it differs, and its copy is missing or damaged") from error
    text = _text(data)
    if "\0" in text:
        raise _NoText("it differs, and is not text")
    if text.count("\n") > _MOST_LINES:
        raise _NoText(f"it differs, and has more than {_MOST_LINES:,} lines")
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _text(data: bytes) -> str:
    try:
        return decode_any(data)[0]
    except EvalsError:
        return data.decode(errors="backslashreplace")


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    for line in list(difflib.unified_diff(old, new))[2:]:
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
