"""A case's remediation item: what was wrong with it, and whether that has been put right."""

from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import chain
from typing import NamedTuple

from evals_tui.bundle.records.run import Run, Sighting
from evals_tui.bundle.records.trial import Outcome
from evals_tui.bundle.records.verdict import FixIn, Stance, VerdictRecord
from evals_tui.fixture.models import Case
from evals_tui.scoring.lineage import Lineage, names_in
from evals_tui.scoring.rechecks import (
    CaseInRun,
    Recheck,
    recheck_after_change,
    response_ids,
    responses_in,
    same_subject,
)
from evals_tui.scoring.responses import ResponseScore, is_accepted
from evals_tui.scoring.verdict_index import VerdictIndex


class State(StrEnum):
    OPEN = "open"
    RECHECK = "recheck"
    RESOLVED = "resolved"
    ORPHANED = "orphaned"


@dataclass(frozen=True, slots=True)
class RemediationItem:
    case: str
    state: State
    notes: tuple[VerdictRecord, ...]
    needs_note: bool = False
    """The same source gave the rejected response, so only an acceptance with a note resolves it."""
    recheck: Recheck | None = field(default=None, compare=False)
    """For a case that was resolved in an earlier run: what the changes since then call for."""

    @property
    def causes(self) -> list[VerdictRecord]:
        """Its notes that say what was wrong. A question is none of them."""
        return [note for note in self.notes if note.stance is not Stance.UNDECIDED and note.note.strip()]

    @property
    def fix_in(self) -> FixIn | None:
        return next((note.fix_in for note in reversed(self.notes) if note.fix_in), None)


def complaints(verdicts: Sequence[VerdictRecord], *, failed: bool) -> Iterator[VerdictRecord]:
    """Rejections, questions, and notes on a failed response."""
    for verdict in verdicts:
        if verdict.stance is Stance.REJECTS or (
            verdict.note and (failed or verdict.stance is Stance.UNDECIDED)
        ):
            yield verdict


def remediation_item(name: str, lineage: Lineage, index: VerdictIndex) -> RemediationItem | None:
    """Walk the case's runs, oldest first.

    A complaint whose response no run of the bundle has, as when only the reviews were shared, is a stray.
    It counts from the first run after it, and for the last run at the latest.
    """
    names = {name, *names_in(lineage)}
    if not index.may_complain_of(names):
        return None
    strays = list(complaints(index.strays(names), failed=False))
    if not lineage:
        return RemediationItem(name, State.ORPHANED, tuple(strays)) if strays else None
    walk = _Walk(index, lineage, sighted={run for each in names for run in index.sightings_of(each)})
    for run, cases in lineage.items() if walk.sighted or strays else ():
        for stray in strays:
            if stray.id not in walk.notes and (stray.at < run.start.at or run is walk.last):
                walk.take_stray(stray)
        if run in walk.sighted or not walk.waits_for_a_verdict:
            walk.step(run, cases)
    return walk.item(name)


class _GivenResponse(NamedTuple):
    """A response that the case gave in one run."""

    verdicts: tuple[VerdictRecord, ...]
    failed: bool


class _Walk:
    """A case's state, as its runs are taken in. `sighted` are those in which it gave a judged response."""

    def __init__(self, index: VerdictIndex, lineage: Lineage, sighted: Set[Run]) -> None:
        self.sighted = sighted
        self.last = next(reversed(lineage))
        self.notes: dict[str, VerdictRecord] = {}
        self._index = index
        self._lineage = lineage
        self._state: State | None = None
        self._needs_a_person = False
        self._raised_in = self._resolved_in = self.last
        self._rejected: set[str] = set()
        """The ids of the responses that its notes reject."""
        self._rejected_in: list[Run] = []
        self._rejected_from: dict[Hashable, Run] = {}
        """By an `exact_source`, the latest run in which it gave a rejected response."""
        self._idle: tuple[Sequence[Case], list[tuple[Sighting, ...]]] | None = None
        """The previous run's cases and judged responses, if they changed nothing. A repeat is skipped."""

    def _note(self, verdict: VerdictRecord) -> None:
        self.notes[verdict.id] = verdict
        if verdict.stance is Stance.REJECTS:
            self._rejected.add(verdict.response_id)

    def take_stray(self, stray: VerdictRecord) -> None:
        self._note(stray)
        self._state, self._needs_a_person, self._idle = State.RECHECK, True, None

    @property
    def waits_for_a_verdict(self) -> bool:
        """Whether only a response that has a verdict could change anything."""
        state = self._state
        return state in (None, State.RESOLVED) or (state is State.RECHECK and self._needs_a_person)

    def step(self, run: Run, cases: Sequence[Case]) -> None:
        sighted = [self._index.sightings_of(case.name).get(run, ()) for case in cases]
        if not (self._idle and self._idle[0] is cases and self._idle[1] == sighted):
            self._idle = None
            if self._may_change(run, chain.from_iterable(sighted)):
                self._take_in(run)
            elif not any(run.twins(case.name) for case in cases):  # Else what stands differs from run to run.
                self._idle = cases, sighted
        rejected = (each.response_id in self._rejected for each in chain.from_iterable(sighted))
        if self._state is State.OPEN and any(rejected):
            self._rejected_in.append(run)
            if source := run.exact_source:
                self._rejected_from[source] = run

    def _may_change(self, run: Run, sightings: Iterable[Sighting]) -> bool:
        """Told from the judged responses alone, which spares reading the case's trials in most runs."""
        responses = self._grouped(run, ((*sighting, ()) for sighting in sightings))
        if found := _complaints_of(responses):
            if any(v.stance is Stance.UNDECIDED and given.verdicts[1:] for given, v in found):
                return True  # The question may have its answer.
            known = all(v.id in self.notes and (self._needs_a_person or given.failed) for given, v in found)
            return not (known and self._state is State.OPEN)
        if self._state is State.RECHECK and self._needs_a_person:
            return any(verdict.stance is Stance.ACCEPTS for given in responses for verdict in given.verdicts)
        return not self.waits_for_a_verdict

    def _take_in(self, run: Run) -> None:
        responses, review = self._responses(run), run.fixture.review_of(self._lineage[run][0])
        found = _complaints_of(responses)
        for _, verdict in found:
            self._note(verdict)
        # An acceptance answers a question, and a rejection is a complaint of its own.
        unsettled = [
            given
            for given, verdict in found
            if verdict.stance is not Stance.UNDECIDED or not is_accepted(given.verdicts, review)
        ]
        if unsettled:
            self._needs_a_person |= not all(response.failed for response in unsettled)
            self._state, self._raised_in = State.OPEN, run
        elif responses and self._state in (State.OPEN, State.RECHECK):
            by_checks = not self._needs_a_person and run.exact_source not in self._rejected_from
            if self._passes(run) and (by_checks or self._is_accepted(run)):
                self._state, self._needs_a_person, self._resolved_in = State.RESOLVED, False, run
            else:
                self._state = State.RECHECK
        elif found and not self._state:
            self._state, self._resolved_in = State.RESOLVED, run

    def _passes(self, run: Run) -> bool:
        """Accepting an error message, or the one trial that wasn't blocked, shows no fix."""
        # Two fixtures may share a bundle and a case's name, and one's pass says nothing of the other.
        ours = run.start.fixture_path in (self.last.start.fixture_path, self._raised_in.start.fixture_path)
        return ours and all(
            not run.unrun_trials(case.name) and all(b.outcome is Outcome.PASS for b in run.briefs(case.name))
            for case in self._lineage[run]
        )

    def _is_accepted(self, run: Run) -> bool:
        review = run.fixture.review_of(self._lineage[run][0])
        accepted = all(is_accepted(response.verdicts, review) for response in self._responses(run))
        return accepted and not self._lacks_note(run)

    def _lacks_note(self, run: Run) -> bool:
        """Whether it may be luck: the same source gave a rejected response, and no note says why not."""
        if not (earlier := self._rejected_from.get(run.exact_source)):
            return False
        responses = self._responses(run)
        return not any(response.failed for response in responses) and not any(
            v.stance is Stance.ACCEPTS and v.note and v.run_id != earlier.id and v.at > earlier.start.at
            for response in responses
            for v in response.verdicts
        )

    def item(self, name: str) -> RemediationItem | None:
        if not (state := self._state):
            return None
        recheck = self._recheck() if state is State.RESOLVED and self._rejected else None
        state = State.RECHECK if recheck is Recheck.DUE else state
        notes = tuple(sorted(self.notes.values(), key=lambda note: (note.at, note.id)))
        return RemediationItem(
            name, state, notes, state is State.RECHECK and self._lacks_note(self.last), recheck
        )

    def _recheck(self) -> Recheck | None:
        """Whether the last run may have broken the case again, since it was resolved."""
        last, fixed = self.last, self._resolved_in
        if last is fixed or not self._responses(last):
            return None
        source_was_rejected = last.exact_source in self._rejected_from
        since: list[CaseInRun] = []
        last_shown = None
        for run, cases in reversed(self._lineage.items()):
            since.append((run, cases))
            if run is fixed or (run in self.sighted and self._passes(run) and self._is_accepted(run)):
                last_shown = last_shown or len(since)
                if (
                    run.exact_source == last.exact_source
                    if source_was_rejected
                    else same_subject(since[-1], since[0])
                ):
                    read_anew = response_ids(run, cases) - response_ids(fixed, self._lineage[fixed])
                    return Recheck.DONE if read_anew else None
            if run is fixed:
                break
        if source_was_rejected:
            return Recheck.DUE
        rejected_in = next(((run, self._lineage[run]) for run in reversed(self._rejected_in)), None)
        return recheck_after_change(self._index, rejected_in, since[:last_shown][::-1])

    def _responses(self, run: Run) -> list[_GivenResponse]:
        briefs = ((case.name, brief) for case in self._lineage[run] for brief in run.briefs(case.name))
        return self._grouped(
            run,
            ((name, b.response_id, b.outcome is Outcome.FAIL, b.seen) for name, b in briefs if b.response_id),
        )

    def _grouped(
        self, run: Run, trials: Iterable[tuple[str, str, bool, tuple[str, ...]]]
    ) -> list[_GivenResponse]:
        """Each trial comes as its case, its response's id, whether it failed, and its `seen`."""
        found: dict[tuple[str, str], tuple[bool, tuple[str, ...]]] = {}
        for case, id, failed, seen in trials:
            other_failed, also_seen = found.get((case, id), (False, ()))
            found[case, id] = failed or other_failed, seen + also_seen
        return [
            _GivenResponse(self._index.standing_in(run, case)(id, seen).standing, failed)
            for (case, id), (failed, seen) in found.items()
        ]


def _complaints_of(responses: Sequence[_GivenResponse]) -> list[tuple[_GivenResponse, VerdictRecord]]:
    return [(given, v) for given in responses for v in complaints(given.verdicts, failed=given.failed)]


def last_judged(lineage: Lineage, index: VerdictIndex, other_than: str) -> ResponseScore | None:
    """What to set a response against: the case's latest rejected one, or else the latest with a verdict."""
    latest = None
    for run, cases in reversed(lineage.items()):
        sightings = (each for case in cases for each in index.sightings_of(case.name).get(run, ()))
        if any(sighting.response_id != other_than for sighting in sightings):
            judged = (r for r in responses_in(index, run, cases) if r.verdicts and r.id != other_than)
            best = max(judged, key=lambda r: (r.voices(Stance.REJECTS) > 0, r.verdicts[-1].at), default=None)
            if best and best.voices(Stance.REJECTS):
                return best
            latest = latest or best
    return latest
