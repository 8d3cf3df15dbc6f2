"""Read the suggestions for some responses, without parsing those of every other run."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from evals_tui.bundle.layout import SUGGESTIONS, Bundle
from evals_tui.bundle.record_file import sound_record
from evals_tui.bundle.record_folder import RecordFolder, list_folder
from evals_tui.bundle.records.suggestion import SuggestionRecord
from evals_tui.files import FILE_LIMIT

_KINDS = {"suggestion": SuggestionRecord}
_RESPONSE_ID = re.compile(rb'"response_id": ?"([^"]*)"')


class Found(NamedTuple):
    records: tuple[SuggestionRecord, ...] = ()
    damaged: bool = False
    """Whether a line that may be about these responses couldn't be read."""


class _Version(NamedTuple):
    path: Path
    size: int
    changed_ns: int


def has_suggestions(bundle: Bundle) -> bool:
    return os.path.lexists(bundle.root / SUGGESTIONS)


def versions_of(bundle: Bundle) -> tuple[_Version, ...] | None:
    """Of each file, as it is now. None if they can't be listed."""
    folder = bundle.root / SUGGESTIONS
    names, unlisted = list_folder(folder, SUGGESTIONS)
    try:
        return (
            None if unlisted else tuple(_version(folder / name) for name in names if name.endswith(".jsonl"))
        )
    except OSError:
        return None


def read_suggestions(bundle: Bundle, response_ids: frozenset[str]) -> Found:
    """Asking again reads nothing while the files stay as they are."""
    versions = versions_of(bundle)
    return Found(damaged=True) if versions is None else _read(versions, response_ids)


def damaged_suggestions(bundle: Bundle) -> list[str]:
    folder = RecordFolder(bundle.root / SUGGESTIONS, SUGGESTIONS, _KINDS)
    folder.read_new()
    return folder.damage


def _version(path: Path) -> _Version:
    status = os.lstat(path)
    return _Version(path, status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=2)
def _read(versions: tuple[_Version, ...], response_ids: frozenset[str]) -> Found:
    wanted = {id.encode() for id in response_ids}
    records: dict[str, SuggestionRecord] = {}
    damaged = False
    for version in versions:
        try:
            for line in _lines_about(version.path, wanted):
                if isinstance(record := sound_record(line, _KINDS), SuggestionRecord):
                    records[record.id] = record
                elif line.strip() and line.endswith(b"\n"):  # A last line may still be on its way.
                    damaged = True
        except OSError:
            damaged = True
    return Found(tuple(records.values()), damaged)


def _lines_about(path: Path, wanted: set[bytes]) -> Iterator[bytes]:
    if not path.is_file():
        raise OSError("it is not a regular file")
    with path.open("rb") as file:
        while line := file.readline(FILE_LIMIT):
            named = _RESPONSE_ID.search(line)
            if not named or named.group(1) in wanted:
                yield line
