"""What a bundle holds, kept up with what other writers add. Any thread may use these."""

import os
import threading
from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar, cast

from evals_tui.bundle.appender import Appender
from evals_tui.bundle.assembling import StoredFixtures
from evals_tui.bundle.layout import Bundle
from evals_tui.bundle.record_folder import RecordFolder, Rewritten, list_folder
from evals_tui.bundle.records.record import Record
from evals_tui.bundle.records.run import Run
from evals_tui.bundle.run_folder import RunFolder
from evals_tui.bundle.staging import finish_adding

R = TypeVar("R", bound=Record)


class Ledger(Generic[R]):
    """A folder with records of one kind, such as `reviews`. It is always read in full."""

    def __init__(self, bundle: Bundle, folder: str, kind: type[R]) -> None:
        self.lock = threading.RLock()
        """Hold it to append something that depends on the records."""
        self._path = bundle.root / folder
        self._kinds: Mapping[str, type[Record]] = {kind.model_fields["kind"].default: kind}
        self._appender = Appender(bundle, self._path)
        self._folder = RecordFolder(self._path, folder, self._kinds)
        self.records: list[R] = []
        """The list only grows. On any other change it becomes a new one."""

    @property
    def damage(self) -> list[str]:
        with self.lock:
            return self._folder.damage

    @property
    def warnings(self) -> list[str]:
        place = self._path.name
        advice = f"is not read; records count only in .jsonl files that lie directly in {place}/"
        with self.lock:
            return [*self._folder.torn, *(f"{place}/{name}: {advice}" for name in self._folder.other_names)]

    def refresh(self) -> None:
        with self.lock:
            try:
                self.records += cast(list[R], self._folder.read_new())
            except Rewritten:
                self._folder = RecordFolder(self._path, self._path.name, self._kinds)
                self.records = cast(list[R], self._folder.read_new())

    def write_to(self, draft: Bundle) -> None:
        """From now on, append to a draft of the bundle. Only the bundle itself is read."""
        self._appender = Appender(draft, draft.root / self._path.name)

    def append(self, records: Sequence[R]) -> list[R]:
        """Save the records, and return them with their ids. They are on disk when this returns."""
        sealed = [record.sealed() for record in records]
        if sealed:
            with self.lock:
                self._appender.append(b"".join(line for _, line in sealed), sync=True)
                self.refresh()
        return [record for record, _ in sealed]


class RunShelf:
    """The folders in `runs`. A run's trials only grow; on any other change it becomes a new object."""

    def __init__(self, bundle: Bundle) -> None:
        self.fixtures = StoredFixtures()
        self.folders: Mapping[str, RunFolder] = {}
        """By name. Like `damage`, it is replaced and never changed, so reading it takes no lock."""
        self.damage: list[str] = []
        """The damage of the manifest, and of the folder `runs` itself."""
        self._bundle = bundle
        self._refreshing = threading.Lock()

    @property
    def runs(self) -> list[Run]:
        """Oldest first."""
        return sorted(filter(None, (each.run for each in self.folders.values())), key=lambda run: run.order)

    @property
    def warnings(self) -> list[str]:
        """Torn lines and empty folders, as far as the runs have been read."""
        folders = self.folders
        torn = [line for each in folders.values() if (checked := each.checked) for line in checked.torn]
        empty = [name for name, each in folders.items() if not each.run]
        return [*torn, *(f"runs/{name}: has no records, so it is left out" for name in empty)]

    def refresh(self) -> None:
        bundle = self._bundle
        with self._refreshing:
            finish_adding(bundle)
            manifest_damage = bundle.check_format() if bundle.exists else None
            names, unlisted = list_folder(bundle.runs, "runs")
            self.folders = {name: self._folder(name) for name in names if os.path.isdir(bundle.runs / name)}
            self.damage = [*filter(None, [manifest_damage]), *unlisted]

    def _folder(self, name: str) -> RunFolder:
        if folder := self.folders.get(name):
            try:
                folder.refresh()
            except Rewritten:
                folder = None
        return folder or RunFolder(self._bundle, name, self.fixtures)
