"""Read the record files of one folder as they come and grow."""

import os
from collections.abc import Mapping
from pathlib import Path

from evals_tui.bundle.record_file import RecordFile, Rewritten
from evals_tui.bundle.records.record import Record
from evals_tui.errors import cause_of


def list_folder(folder: Path, place: str) -> tuple[list[str], list[str]]:
    """The names in it, and the damage if it can't be read. Editors and archivers leave hidden files."""
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith(".")), []
    except FileNotFoundError:
        return [], []
    except OSError as error:
        return [], [f"{place}: can't be read: {cause_of(error)}"]


class RecordFolder:
    """`place` is its path inside the bundle, as messages give it."""

    def __init__(self, path: Path, place: str, kinds: Mapping[str, type[Record]]) -> None:
        self.path = path
        self.place = place
        self.ids: set[str] = set()
        """Of the records that have been given out. A copy of one is the same record."""
        self.other_names: list[str] = []
        """What lies in it that is no record file."""
        self._kinds = kinds
        self._files: dict[str, RecordFile] = {}
        self._unlisted: list[str] = []

    @property
    def damage(self) -> list[str]:
        return [line for _, file in sorted(self._files.items()) for line in file.damage] + self._unlisted

    @property
    def torn(self) -> list[str]:
        return [file.torn for _, file in sorted(self._files.items()) if file.torn]

    def read_new(self) -> list[Record]:
        """Raises `Rewritten` if anything has happened but growth."""
        shown, self._unlisted = list_folder(self.path, self.place)
        names = [name for name in shown if name.endswith(".jsonl")]
        self.other_names = [name for name in shown if not name.endswith(".jsonl")]
        if not self._files.keys() <= set(names):
            raise Rewritten
        records = []
        for name in names:
            if name not in self._files:
                self._files[name] = RecordFile(self.path / name, f"{self.place}/{name}", self._kinds)
            for record in self._files[name].read_new(self.ids):
                if record.id not in self.ids:
                    self.ids.add(record.id)
                    records.append(record)
        return records
