"""One run's folder, read no further than is asked: its starts, some cases, or all of it."""

import os
import threading
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from evals_tui.bundle.assembling import StoredFixtures, assemble_run
from evals_tui.bundle.layout import Bundle
from evals_tui.bundle.record_folder import FileState, RecordFolder, Rewritten, list_folder, sound_record
from evals_tui.bundle.records.record import Record
from evals_tui.bundle.records.run import Run, Sighting
from evals_tui.bundle.records.start import StartRecord
from evals_tui.bundle.records.trial import TrialRecord
from evals_tui.bundle.trial_index import TrialIndex, failed_cases_in
from evals_tui.files import FILE_LIMIT

_KINDS: dict[str, type[Record]] = {"start": StartRecord, "trial": TrialRecord}


class Checked(NamedTuple):
    """What reading all of a run's records found."""

    starts: int
    trials: int
    damage: list[str]
    torn: list[str]


def first_start(path: Path) -> StartRecord | None:
    """The start record with which a run's file begins."""
    if os.path.isfile(path):
        with suppress(OSError), path.open("rb") as file:
            record = sound_record(file.readline(FILE_LIMIT), _KINDS)
            return record if isinstance(record, StartRecord) else None
    return None


class RunFolder:
    """At first only the run's starts are read. A folder that is in any way unusual is read in full."""

    def __init__(self, bundle: Bundle, name: str, fixtures: StoredFixtures) -> None:
        self._bundle = bundle
        self._path, self._place = bundle.runs / name, f"runs/{name}"
        self._fixtures = fixtures
        self._lock = threading.Lock()
        self._files = self._file_states()
        self._records: RecordFolder | None = None
        """None until the run is loaded."""
        self._checked: Checked | None = None
        self.run = self._from_starts()
        """None if the folder has no records."""
        if not self.run:
            self._records, self.run = self._read_all()

    @property
    def size(self) -> int:
        return sum(file.size for file in self._files.values())

    @property
    def checked(self) -> Checked | None:
        """What reading all of the run's records found; None until they have been read."""
        with self._lock:
            return _checked(self._records, self.run) if self._records else self._checked

    def check(self) -> Checked:
        return self.checked or self._read_aside()[1]

    def whole(self) -> Run | None:
        """The run with all its trials. If it wasn't loaded, this is a copy that is not kept."""
        return self.run if self._records else self._read_aside()[0]

    def load(self) -> None:
        with self._lock:
            if self.run and not self._records:
                records, whole = self._read_all()
                gone = [f"{self._place}: is no longer there"]
                self.run.fill(whole or Run(self.run.id, self.run.fixture, self.run.starts, gone))
                self._records = records

    def refresh(self) -> None:
        """Take in new trials. Raises `Rewritten` on any other change."""
        if not self._records and (files := self._file_states()) != self._files:
            if not _has_grown(self._files, files):
                raise Rewritten
            self.load()  # It is being run, so following it costs less than skimming it again and again.
        with self._lock:
            if self._records:
                damage = self._records.damage
                new = self._records.read_new()
                trials = [record for record in new if isinstance(record, TrialRecord)]
                if self._records.damage != damage or len(trials) < len(new) or any(self._strays(trials)):
                    raise Rewritten
                for trial in trials:
                    if not self.run:
                        raise Rewritten
                    self.run.add(trial)

    def adopt(self, trial: TrialRecord) -> None:
        self.load()
        with self._lock:
            if self.run and self._records and trial.id not in self._records.ids:
                self._records.ids.add(trial.id)
                self.run.add(trial)

    def trials_of(self, case: str) -> list[TrialRecord]:
        return list({trial.id: trial for index in self._indexes for trial in index.trials_of(case)}.values())

    def sightings(self, response_ids: Set[str]) -> set[Sighting]:
        return {sighting for index in self._indexes for sighting in index.sightings(response_ids)}

    def failed_cases(self) -> set[str]:
        return self._failed_cases

    @cached_property
    def _failed_cases(self) -> set[str]:
        return {case for name in self._files for case in failed_cases_in(self._path / name)}

    @cached_property
    def _indexes(self) -> list[TrialIndex]:
        return [TrialIndex(self._path / name) for name in self._files]

    def _file_states(self) -> dict[str, FileState]:
        states = {}
        for name in list_folder(self._path, self._place)[0]:
            if name.endswith(".jsonl"):
                try:
                    states[name] = FileState.of(self._path / name)
                except OSError:
                    states[name] = FileState(0, 0, 0)
        return states

    def _from_starts(self) -> Run | None:
        starts = {}
        for name in self._files:
            if not (start := first_start(self._path / name)):
                return None
            # These are nearly all of its bulk, and whoever asks for them loads the run.
            starts[start.id] = start.model_copy(update={"readings": (), "saw": None})
        found = list(starts.values())
        run = assemble_run(self._path, found, (), self._fixtures, self) if found else None
        return run if run and not run.damage and not any(self._strays(found)) else None

    def _read_all(self) -> tuple[RecordFolder, Run | None]:
        folder = RecordFolder(self._path, self._place, _KINDS)
        records = folder.read_new()
        starts = [record for record in records if isinstance(record, StartRecord)]
        trials = [record for record in records if isinstance(record, TrialRecord)]
        if not records and not folder.damage:
            return folder, None
        run = assemble_run(self._path, starts, trials, self._fixtures)
        run.damage = [*folder.damage, *run.damage, *sorted(set(self._strays([*starts, *trials])))]
        return folder, run

    def _read_aside(self) -> tuple[Run | None, Checked]:
        records, run = self._read_all()
        self._checked = _checked(records, run)
        return run, self._checked

    def _strays(self, records: Sequence[StartRecord | TrialRecord]) -> Iterator[str]:
        """Records that another run wrote, and blobs that records name but the bundle lacks."""
        for record in records:
            if record.run_id != self._path.name:
                yield f"{self._place}: holds records of the run {record.run_id}"
            for blob in record.blobs:
                if not os.path.isfile(self._bundle.blobs / blob):
                    yield f"blobs/{blob}: is missing"


def _checked(records: RecordFolder, run: Run | None) -> Checked:
    if not run:
        return Checked(0, 0, [], records.torn)
    return Checked(len(run.starts), len(run.trials), run.damage, records.torn)


def _has_grown(before: dict[str, FileState], after: dict[str, FileState]) -> bool:
    return before.keys() == after.keys() and all(
        after[name] == old or after[name].has_grown_from(old) for name, old in before.items()
    )
