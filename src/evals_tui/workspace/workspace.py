"""An open bundle: its runs, their scores, and the one place through which records are added."""

import math
import os
import threading
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Self

from evals_tui.bundle.appender import Appender
from evals_tui.bundle.contents import Ledger, R, RunShelf
from evals_tui.bundle.layout import CORRECTIONS, MANIFEST, RENAMES, STORED_FIXTURE, Bundle
from evals_tui.bundle.records.amendments import CorrectionRecord, RenameRecord
from evals_tui.bundle.records.record import now
from evals_tui.bundle.records.run import Run
from evals_tui.bundle.records.standing import standing_by_response
from evals_tui.bundle.records.start import StartRecord
from evals_tui.bundle.records.trial import Blobs, Output, TrialRecord
from evals_tui.bundle.records.verdict import VerdictRecord
from evals_tui.bundle.run_folder import Checked
from evals_tui.bundle.staging import staging
from evals_tui.errors import BundleError, EvalsError
from evals_tui.files import write_file
from evals_tui.fixture.loading import LoadedFixture
from evals_tui.fixture.models import Fixture
from evals_tui.report.run_score import RunScore, RunSummary
from evals_tui.report.scorer import Scorer
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.responses import ResponseScore
from evals_tui.wording import count, listing
from evals_tui.workspace.locating import Owner, locate, locate_for

_SCORERS_KEPT = 4


def default_run(runs: Sequence[Run]) -> Run:
    """The last run that was meant to cover the whole fixture, or the very last if none was."""
    return next((run for run in reversed(runs) if run.meant_whole), runs[-1])


@dataclass(frozen=True)
class JudgedResponse:
    id: str
    trial: TrialRecord
    """One of the trials that gave the response."""
    verdicts: tuple[VerdictRecord, ...]
    """The verdicts that stand on it; at least one."""

    @property
    def text(self) -> str:
        """Its excerpt, which is all of it unless it is very long."""
        return self.trial.response_text.excerpt


class Workspace:
    """Safe to use from several threads. Scoring never holds up the saving of a verdict."""

    def __init__(
        self, bundle: Bundle, fixture_path: Path | None = None, moved_from: Path | None = None
    ) -> None:
        self.bundle = bundle
        self.fixture_path = fixture_path
        """Known if the workspace was opened through its fixture."""
        self._moved_from = moved_from
        self._owner = Owner(fixture_path, bundle) if fixture_path else None
        self._shelf = RunShelf(bundle)
        self._ledgers: list[Ledger[Any]] = []
        self._reviews = self._ledger(bundle.reviews.name, VerdictRecord)
        self.corrections = self._ledger(CORRECTIONS, CorrectionRecord)
        self.renames = self._ledger(RENAMES, RenameRecord)
        self._earliest_moment = now()
        self._only: Sequence[VerdictRecord] | None = None
        self._scoring = threading.Lock()
        self._scorers: dict[str, Scorer] = {}
        self._sound_blobs: set[str] = set()
        self._judged_trials: dict[str, TrialRecord] = {}
        self.refresh()

    def _ledger(self, folder: str, kind: type[R]) -> Ledger[R]:
        """Read a folder of records with the bundle. Its damage keeps every run from READY."""
        self._ledgers.append(ledger := Ledger(self.bundle, folder, kind))
        return ledger

    @classmethod
    def open(cls, path: Path) -> Self:
        """An existing bundle, named by its folder or by its fixture."""
        location = locate(path)
        if not location.bundle.exists:
            hint = (
                "has no bundle yet; run it first"
                if location.fixture_path
                else f"is not a bundle: it has no {MANIFEST}"
            )
            raise BundleError(f"{path}: {hint}")
        return cls(*location)

    @classmethod
    def at(cls, path: Path, folder: Path | None = None) -> Self:
        """As `open`, but the bundle may not exist yet. With `folder`, the path is a fixture in any state."""
        return cls(*(locate_for(path, {}, folder) if folder else locate(path)))

    @classmethod
    def of(cls, loaded: LoadedFixture, folder: Path | None = None) -> Self:
        """A fixture's bundle, or the one in `folder`. Nothing is written until a run starts."""
        return cls(*locate_for(loaded.path, loaded.document, folder))

    @property
    def home(self) -> Path:
        """A path in the project that the bundle belongs to, as far as that is known."""
        return Path(os.path.abspath(self.fixture_path or self.bundle.root))

    def refresh(self) -> None:
        """Pick up what others have written."""
        self._shelf.refresh()
        for ledger in self._ledgers:
            ledger.refresh()

    @property
    def runs(self) -> list[Run]:
        """The bundle's runs, oldest first. Listing them reads no trials."""
        return self._shelf.runs

    @property
    def own_runs(self) -> list[Run]:
        """The runs of the fixture that the workspace was opened through, or else all of the bundle's."""
        return self._owner.runs_among(self.runs) if self._owner else self.runs

    def whole_run(self, run: Run) -> Run:
        """The run with all its trials, which the workspace doesn't keep unless it had them."""
        folder = self._shelf.folders.get(run.id)
        return (folder and folder.whole()) or run

    @property
    def verdicts(self) -> Sequence[VerdictRecord]:
        """Every record of the reviews, also undos and those that were replaced."""
        return tuple(self._records)

    @property
    def _records(self) -> Sequence[VerdictRecord]:
        return self._reviews.records if self._only is None else self._only

    def with_verdicts(self, records: Sequence[VerdictRecord]) -> Self:
        """The same bundle, to read as if these were all of its reviews. They may grow."""
        view = copy(self)
        view._only, view._scoring, view._scorers = records, threading.Lock(), {}
        return view

    @property
    def damage(self) -> list[str]:
        """Damage outside the runs, which keeps every run from READY."""
        return [*self._shelf.damage, *(line for ledger in self._ledgers for line in ledger.damage)]

    def check_runs(self, most_bytes: float = math.inf, always: Container[Run] = ()) -> dict[str, Checked]:
        """What reading each run in full finds, by its id, oldest first. Only one is in memory at a time.

        With `most_bytes`, the newest that fit are read, beside `always` and those read before.
        """
        folders, found = self._shelf.folders, {}
        for run in reversed(self.runs):
            if folder := folders.get(run.id):
                most_bytes -= 0 if run.loaded else folder.size
                if checked := folder.check() if most_bytes >= 0 or run in always else folder.checked:
                    found[run.id] = checked
        return dict(reversed(found.items()))

    @property
    def all_damage(self) -> list[str]:
        """The damage in the runs and outside them. This reads every record of the bundle."""
        return [*self.damage, *(each for checked in self.check_runs().values() for each in checked.damage)]

    @property
    def warnings(self) -> list[str]:
        """That the fixture has moved, and which files and lines were skipped without being damage."""
        moved = self._moved_from and (
            f"The fixture was at {self._moved_from} when it was last run. Its bundle from there is used, "
            f"with its verdicts: {self.bundle.root}"
        )
        unread = (line for ledger in self._ledgers for line in ledger.warnings)
        return [*([moved] if moved else []), *self._shelf.warnings, *unread]

    def holdings(self) -> str:
        """`2 runs, 54 trials, 3 verdict records`. This reads every record of the bundle."""
        runs = self.check_runs().values()
        trials = count(sum(run.trials for run in runs), "trial")
        return f"{count(len(runs), 'run')}, {trials}, {count(len(self.verdicts), 'verdict record')}"

    @property
    def revision(self) -> object:
        """A token that equals an earlier one only if no record or damage has come or gone since."""
        records = [tuple(ledger.records) for ledger in self._ledgers]
        return self.verdicts, records, self.damage, [(run, len(run.in_memory)) for run in self.runs]

    def standing_verdicts(self) -> Mapping[str, tuple[VerdictRecord, ...]]:
        """The verdicts that stand anywhere in the bundle, by the id of their response."""
        return standing_by_response(self.verdicts)

    def judged_responses(self) -> list[JudgedResponse]:
        """Each response of any run on which a verdict stands, by its id."""
        standing = self.standing_verdicts()
        trials = self._judged_trials
        for run in reversed(self.runs):
            if wanted := standing.keys() - trials.keys():
                for case in {sighting.case for sighting in run.sightings(wanted)}:
                    given = ((t.response.id, t) for t in run.trials_of(case) if t.response)
                    trials.update((id, trial) for id, trial in given if id in wanted)
        return [JudgedResponse(id, trials[id], standing[id]) for id in sorted(standing) if id in trials]

    def find_run(self, name: str | None = None) -> Run:
        """The run with this id or label, or `default_run` if no name is given."""
        return self._find(self.runs, name)

    def _find(self, every: list[Run], name: str | None) -> Run:
        """A run of another fixture that shares the bundle is found only by its id."""
        if by_id := next((run for run in every if run.id == name), None):
            return by_id
        runs = (self._owner.runs_among(every) if self._owner else every)[::-1]
        if not runs:
            others = f" of {self.fixture_path}, only of other fixtures; run it, or name the bundle's folder"
            raise BundleError(f"{self.bundle.root}: has no run{others if every else ' yet'}")
        if name is None:
            return default_run(runs[::-1])
        found = [run for run in runs if run.label == name]
        if not found:
            known = listing(f"{run.id} ({run.label})" if run.label else run.id for run in runs)
            raise BundleError(f'{self.bundle.root}: has no run "{name}"; it has {known}')
        return found[0]

    def _scorer(self, run_id: str) -> Scorer:
        runs, verdicts = self.runs, self._records
        run = self._find(runs, run_id)
        scorer = self._scorers.pop(run_id, None)
        if not scorer or scorer.runs != runs or scorer.verdicts is not verdicts:
            scorer = Scorer(runs, run, verdicts)
            self._check_blobs(run)
        self._scorers[run_id] = scorer
        if len(self._scorers) > _SCORERS_KEPT:
            del self._scorers[next(iter(self._scorers))]
        return scorer

    def _check_blobs(self, run: Run) -> None:
        """Add the run's changed blobs to its damage. That reads them all, so it waits for scoring."""
        named = [trial.blobs for trial in run.trials] + [start.blobs for start in run.starts]
        for blob in sorted(set().union(*named)):
            if blob not in self._sound_blobs and os.path.isfile(self.bundle.blobs / blob):
                if self.bundle.has_blob(blob):
                    self._sound_blobs.add(blob)
                elif (damage := f"blobs/{blob}: was changed") not in run.damage:
                    run.damage.append(damage)

    def score(self, run: str | None = None, at: datetime | None = None) -> RunScore:
        """The run, as `find_run` names it, against the verdicts read so far and the date `at`.

        Asking again scores only the cases that new records touch.
        """
        with self._scoring:
            scorer = self._scorer(self.find_run(run).id)
            return scorer.score(at or now(), self.damage, self.corrections.records, self.renames.records)

    def score_aside(
        self, run: str, verdicts: Sequence[VerdictRecord] | None = None, beside: Sequence["Workspace"] = ()
    ) -> RunScore:
        """As `score`, for a look at another run: it holds up nothing, and the workspace keeps nothing of it.

        `verdicts` take the place of the bundle's own. The corrections of the bundles `beside` it count too.
        """
        runs = self.runs
        place = runs.index(self._find(runs, run))
        found = runs[place] = self.whole_run(runs[place])
        self._check_blobs(found)
        corrections = {each.id: each for side in (self, *beside) for each in side.corrections.records}
        scorer = Scorer(runs, found, self.verdicts if verdicts is None else verdicts)
        return scorer.score(now(), self.damage, [*corrections.values()], self.renames.records)

    def summary(self, run: str) -> RunSummary:
        """A run in a few figures. It reads the run, so ask for one at a time, away from the keys."""
        return RunSummary.of(self.score_aside(run))

    def last_judged(self, run_id: str, case: str, response_id: str) -> ResponseScore | None:
        with self._scoring:
            return self._scorer(run_id).last_judged(case, response_id)

    def last_results(self, before: Run | None = None) -> dict[str, CaseScore]:
        """Each case as of the latest run that tried it, back to the last run that left nothing out."""
        results: dict[str, CaseScore] = {}
        for run in reversed(self.own_runs):
            if before is None or run.order < before.order:
                score = self.score(run.id)
                results = {s.name: s for s in score.cases if s.trials or s.missing_variables} | results
                if not score.left_out:
                    break
        return results

    def add_verdicts(
        self, make: Callable[[Sequence[VerdictRecord]], Sequence[VerdictRecord]]
    ) -> list[VerdictRecord]:
        """Save what `make` gives for the records that are on disk just now. It is there when this returns."""
        with self._reviews.lock:
            self._reviews.refresh()
            return self._reviews.append(make(self._reviews.records))

    def next_moment(self) -> datetime:
        """Now, unless a wrong clock would put a new run before an older one."""
        runs = self.runs
        after_runs = [run.start.at + timedelta(microseconds=1) for run in runs[-1:]]
        return max(now(), self._earliest_moment, *after_runs)

    @contextmanager
    def all_or_nothing(self, skill: str) -> Iterator["Workspace"]:
        """A draft that sees this bundle's verdicts, and only its own runs.

        What is recorded in it joins the bundle in one step, when the block ends without an error.
        """
        with staging(self.bundle, skill) as bundle:
            draft = Workspace(bundle)
            draft._earliest_moment = self.next_moment()
            draft._reviews = Ledger(self.bundle, bundle.reviews.name, VerdictRecord)
            draft._reviews.write_to(bundle)
            draft._reviews.refresh()
            yield draft
        self.refresh()

    def record_start(self, start: StartRecord, data: bytes, stored: Fixture, blobs: Blobs) -> Appender:
        """Begin a run or a part of one, and return its trials' appender. `data` is `stored` as JSON."""
        self.bundle.create(start.skill)
        self.bundle.write_blobs(blobs)
        folder = self.bundle.runs / start.run_id
        if not os.path.exists(folder / STORED_FIXTURE) or all(run.id != start.run_id for run in self.runs):
            write_file(folder / STORED_FIXTURE, data)
        appender = Appender(self.bundle, folder)
        appender.append(start.sealed()[1], sync=True)
        self._shelf.fixtures.by_hash[start.stored_sha256] = stored
        self.refresh()
        return appender

    def adopt(self, trial: TrialRecord) -> None:
        """Take in a trial that this process has just written, without reading it back."""
        if folder := self._shelf.folders.get(trial.run_id):
            folder.adopt(trial)

    def text(self, output: Output) -> str:
        """All that was kept of an output; its excerpt, if its blob is damaged."""
        if output.blob:
            with suppress(EvalsError):
                return self.bundle.read_blob(output.blob).decode(errors="replace")
        return output.excerpt
