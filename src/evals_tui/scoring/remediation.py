"""A case's remediation item: what was wrong with it, and whether that has been put right."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain
from typing import NamedTuple

from evals_tui.bundle.records.run import Run, Sighting
from evals_tui.bundle.records.trial import Outcome
from evals_tui.bundle.records.verdict import FixIn, Stance, VerdictRecord
from evals_tui.fixture.models import Case
from evals_tui.scoring.lineage import Lineage, names_in
from evals_tui.scoring.responses import ResponseScore, distinct_responses, is_accepted
from evals_tui.scoring.verdict_index import VerdictIndex


class State(StrEnum):
    OPEN = "open"
    RECHECK = "recheck"
    RESOLVED = "resolved"
    ORPHANED = "orphaned"


@dataclass(frozen=True, slots=True)
class Item:
    case: str
    state: State
    notes: tuple[VerdictRecord, ...]

    @property
    def fix_in(self) -> FixIn | None:
        return next((note.fix_in for note in reversed(self.notes) if note.fix_in), None)


def complaints(verdicts: Sequence[VerdictRecord], *, failed: bool) -> Iterator[VerdictRecord]:
    """Rejections, and notes on a borderline or failed response."""
    for verdict in verdicts:
        if verdict.stance is Stance.REJECTS or (
            verdict.note and (failed or verdict.stance is Stance.UNDECIDED)
        ):
            yield verdict


def remediation_item(name: str, lineage: Lineage, index: VerdictIndex) -> Item | None:
    """Walk the case's runs, oldest first.

    A complaint whose response no run of the bundle has, as when only the reviews were shared, is a stray.
    It counts from the first run after it, and for the last run at the latest.
    """
    names = {name, *names_in(lineage)}
    if not index.may_complain_of(names):
        return None
    strays = list(complaints(index.strays(names), failed=False))
    if not lineage:
        return Item(name, State.ORPHANED, tuple(strays)) if strays else None
    sighted = {run for each in names for run in index.sightings_of(each)}
    last = next(reversed(lineage))
    walk = _Walk(index, last)
    for run, cases in lineage.items() if sighted or strays else ():
        for stray in strays:
            if stray.id not in walk.notes and (stray.at < run.start.at or run is last):
                walk.take_stray(stray)
        if run in sighted or not walk.rests:
            walk.step(run, cases)
    in_order = tuple(sorted(walk.notes.values(), key=lambda note: (note.at, note.id)))
    return Item(name, walk.state, in_order) if walk.state else None


class _Given(NamedTuple):
    """A response that the case gave in one run."""

    verdicts: tuple[VerdictRecord, ...]
    failed: bool


class _Walk:
    def __init__(self, index: VerdictIndex, last: Run) -> None:
        self.state: State | None = None
        self.needs_a_person = False
        self.notes: dict[str, VerdictRecord] = {}
        self._index = index
        self._last = last
        self._raised_in = last
        self._idle: tuple[Sequence[Case], list[tuple[Sighting, ...]]] | None = None
        """What the last run had, if that changed nothing. Most nights are like the one before."""

    def take_stray(self, stray: VerdictRecord) -> None:
        self.notes[stray.id], self.state, self.needs_a_person, self._idle = stray, State.RECHECK, True, None

    @property
    def rests(self) -> bool:
        """Whether only a response that has a verdict could change anything."""
        return self.state in (None, State.RESOLVED) or (self.state is State.RECHECK and self.needs_a_person)

    def step(self, run: Run, cases: Sequence[Case]) -> None:
        sighted = [self._index.sightings_of(case.name).get(run, ()) for case in cases]
        if self._idle and self._idle[0] is cases and self._idle[1] == sighted:
            return
        self._idle = None
        if not self._may_change(run, chain.from_iterable(sighted)):
            # What stands on a response that twins share differs from run to run.
            self._idle = None if any(run.twins(case.name) for case in cases) else (cases, sighted)
            return
        trials = [(case.name, brief) for case in cases for brief in run.briefs(case.name)]
        responses = self._given(
            run,
            ((name, b.response_id, b.outcome is Outcome.FAIL, b.seen) for name, b in trials if b.response_id),
        )
        if found := _complaints_of(responses):
            self.notes.update((verdict.id, verdict) for _, verdict in found)
            self.needs_a_person = self.needs_a_person or not all(response.failed for response, _ in found)
            self.state, self._raised_in = State.OPEN, run
        elif responses and self.state in (State.OPEN, State.RECHECK):
            review = run.fixture.review_of(cases[0])
            all_ran = not any(run.unrun_trials(case.name) for case in cases)
            accepted = all(is_accepted(response.verdicts, review) for response in responses)
            passes = all(brief.outcome is Outcome.PASS for _, brief in trials)
            # Two fixtures may share a bundle and a case's name, and one's pass says nothing of the other.
            ours = run.start.fixture_path in (
                self._last.start.fixture_path,
                self._raised_in.start.fixture_path,
            )
            # Accepting an error message, or the one trial that wasn't blocked, shows no fix.
            if ours and all_ran and passes and (accepted or not self.needs_a_person):
                self.state, self.needs_a_person = State.RESOLVED, False
            else:
                self.state = State.RECHECK

    def _may_change(self, run: Run, seen: Iterable[Sighting]) -> bool:
        """Told from the judged responses alone, which spares reading the case's trials in most runs."""
        responses = self._given(run, ((*sighting, ()) for sighting in seen))
        if found := _complaints_of(responses):
            known = all(v.id in self.notes and (self.needs_a_person or given.failed) for given, v in found)
            return not (known and self.state is State.OPEN)
        if self.state is State.RECHECK and self.needs_a_person:
            return any(verdict.stance is Stance.ACCEPTS for given in responses for verdict in given.verdicts)
        return not self.rests

    def _given(self, run: Run, trials: Iterable[tuple[str, str, bool, tuple[str, ...]]]) -> list[_Given]:
        """Each trial comes as its case, its response's id, whether it failed, and its `seen`."""
        found: dict[tuple[str, str], tuple[bool, tuple[str, ...]]] = {}
        for case, id, failed, seen in trials:
            other_failed, also_seen = found.get((case, id), (False, ()))
            found[case, id] = failed or other_failed, seen + also_seen
        return [
            _Given(self._index.standing_in(run, case)(id, seen).standing, failed)
            for (case, id), (failed, seen) in found.items()
        ]


def _complaints_of(responses: Sequence[_Given]) -> list[tuple[_Given, VerdictRecord]]:
    return [(given, v) for given in responses for v in complaints(given.verdicts, failed=given.failed)]


def last_judged(lineage: Lineage, index: VerdictIndex, other_than: str) -> ResponseScore | None:
    """What to set a response against: the case's latest rejected one, or else the latest with a verdict."""
    latest = None
    for run, cases in reversed(lineage.items()):
        for case in reversed(cases):
            if any(s.response_id != other_than for s in index.sightings_of(case.name).get(run, ())):
                given = distinct_responses(case, run.trials_of(case.name), index.standing_in(run, case.name))
                if found := [
                    response for response in given if response.verdicts and response.id != other_than
                ]:
                    best = max(found, key=lambda r: (r.voices(Stance.REJECTS) > 0, r.verdicts[-1].at))
                    if best.voices(Stance.REJECTS):
                        return best
                    latest = latest or best
    return latest
