"""One run, as its records tell it."""

from collections.abc import Hashable, Iterable, Sequence, Set
from datetime import datetime
from itertools import filterfalse, pairwise
from typing import NamedTuple, Protocol

from evals_tui.bundle.records.start import StartRecord
from evals_tui.bundle.records.trial import Outcome, TrialRecord
from evals_tui.fixture.admission import NotAdmitted
from evals_tui.fixture.command.facts import CommandFacts
from evals_tui.fixture.models import Fixture


class Brief(NamedTuple):
    """The few facts about a trial that are needed to follow its case through many runs."""

    trial: int
    outcome: Outcome
    response_id: str | None
    seen: tuple[str, ...] = ()


class Sighting(NamedTuple):
    """A case gave a response. In a run that is not loaded, the record may yet turn out to be damaged."""

    case: str
    response_id: str
    failed: bool


class StoredTrials(Protocol):
    """The trials of a run that is not loaded."""

    def load(self) -> None:
        """Read every trial, and hand them to the run."""

    def trials_of(self, case: str) -> list[TrialRecord]: ...

    def sightings(self, response_ids: Set[str]) -> set[Sighting]: ...

    def failed_cases(self) -> set[str]: ...


class Run:
    """Trials may be added as they end. Nothing here depends on the order in which records come.

    With `stored`, the trials stay on disk until `trials` or `load` is used. What is asked about one case or
    about some responses reads no more than that.
    """

    def __init__(
        self,
        id: str,
        fixture: Fixture,
        starts: Iterable[StartRecord],
        damage: Iterable[str] = (),
        stored: StoredTrials | None = None,
    ) -> None:
        self.id = id
        self.fixture = fixture
        self.damage = list(damage)
        """The damage found in those of its records that have been read."""
        self.in_memory: list[TrialRecord] = []
        """The trials that are loaded. The list only grows."""
        self._stored = stored
        self._by_case: dict[str, list[TrialRecord]] = {}
        self._by_response: dict[str, list[TrialRecord]] = {}
        self._briefs: dict[str, list[Brief]] = {}
        self._set_starts(starts)

    def _set_starts(self, starts: Iterable[StartRecord]) -> None:
        """A run has at least one start record."""
        self.starts = sorted(starts, key=lambda start: (start.at, start.id))
        self.variables: dict[str, str] = {}
        """The hash of each declared variable. Where its parts had different values, it matches none."""
        for start in self.starts:
            for name, value in start.variables.items():
                self.variables[name] = value if self.variables.get(name, value) == value else "mixed"
        first = self.start
        known = first.fixture_sha256, first.source_id, first.source_detail, *sorted(self.variables.items())
        self.exact_source: Hashable = known if first.source_whole else None
        """Equal for runs that are known to have the same fixture, source and variables; None if unknown."""
        self._latest_first = [
            (start, None if start.selected is None else frozenset(start.selected))
            for start in reversed(self.starts)
        ]

    def add(self, trial: TrialRecord) -> None:
        self._by_case.setdefault(trial.case, []).append(trial)
        if trial.response:
            self._by_response.setdefault(trial.response.id, []).append(trial)
        self.in_memory.append(trial)  # Last, so that another thread that finds it here finds it above too.

    def fill(self, whole: "Run") -> None:
        """Take the records of the same run, read in full."""
        self._set_starts(whole.starts)
        self.damage, self._by_case, self._by_response = whole.damage, whole._by_case, whole._by_response
        self.in_memory, self._stored = whole.in_memory, None

    @property
    def loaded(self) -> bool:
        return self._stored is None

    def load(self) -> None:
        if stored := self._stored:
            stored.load()

    @property
    def trials(self) -> list[TrialRecord]:
        self.load()
        return self.in_memory

    @property
    def start(self) -> StartRecord:
        return self.starts[0]

    @property
    def order(self) -> tuple[datetime, str]:
        return self.start.at, self.id

    @property
    def label(self) -> str | None:
        return next((start.label for start in self.starts if start.label), None)

    @property
    def imported(self) -> bool:
        """Whether its responses were recorded elsewhere, so that nothing was executed."""
        return not self.start.fixture_path

    @property
    def exploratory(self) -> bool:
        return any(start.exploratory for start in self.starts)

    @property
    def meant_whole(self) -> bool:
        """Whether it was meant to cover the whole fixture, as shards are between them."""
        return any(
            chosen is None or len(chosen) == len(self.fixture.cases) for _, chosen in self._latest_first
        )

    def lacks_trials(self, *, of_absent_shards: bool = False) -> bool:
        """Whether a trial is missing that one of its starts was to make, or a shard that has not begun."""
        self.load()
        for index, case in enumerate(self.fixture.cases):
            start = self.last_start_for(index)
            due = case.name not in start.missing_variables if start else of_absent_shards and self.meant_whole
            if due and self.unrun_trials(case.name):
                return True
        return False

    def trials_of(self, case: str) -> list[TrialRecord]:
        """The case's trials in order. One that was blocked is left out if it was tried again."""
        found = stored.trials_of(case) if (stored := self._stored) else self._by_case.get(case, ())
        if len(found) < 2:
            return list(found)
        trials = sorted(found, key=lambda trial: (trial.trial, trial.at, trial.id))
        kept = [
            t for t, after in pairwise(trials) if t.trial != after.trial or t.outcome is not Outcome.BLOCKED
        ]
        return kept + trials[-1:]

    def briefs(self, case: str) -> Sequence[Brief]:
        """As `trials_of`, but small enough to keep for a run that is not loaded."""
        if not (loaded := self.loaded) and case in self._briefs:
            return self._briefs[case]
        found = [
            Brief(t.trial, t.outcome, t.response.id, t.response.seen)
            if t.response
            else Brief(t.trial, t.outcome, None)
            for t in self.trials_of(case)
        ]
        if not loaded:
            self._briefs[case] = found
        return found

    def sightings(self, response_ids: Set[str]) -> set[Sighting]:
        if stored := self._stored:
            return stored.sightings(response_ids)
        return {
            Sighting(trial.case, id, trial.outcome is Outcome.FAIL)
            for id in response_ids
            for trial in self._by_response.get(id, ())
        }

    def failed_cases(self) -> set[str]:
        if stored := self._stored:
            return stored.failed_cases()
        return {trial.case for trial in self.in_memory if trial.outcome is Outcome.FAIL}

    def twins(self, case: str) -> Set[str]:
        """The cases that differ from this one only in name, and itself; empty if there are none."""
        return self.fixture.twins.get(case, frozenset())

    def shares(self, case: str, response_id: str) -> bool:
        """Whether a twin gave this response too, or may have, as it wasn't tried."""
        if not (twins := self.twins(case)):
            return False
        if self.loaded:
            givers = (trial.case for trial in self._by_response.get(response_id, ()))
            return any(name != case and name in twins for name in givers) or not self._by_case.keys() >= twins
        others = (self.briefs(twin) for twin in twins if twin != case)
        return any(not briefs or any(b.response_id == response_id for b in briefs) for briefs in others)

    def sharing(self, case: str, response_id: str) -> Set[str]:
        """The other cases whose verdicts on this response are not this case's to replace."""
        return self.twins(case) - {case} if self.shares(case, response_id) else frozenset()

    def planned_trials(self, case: str) -> int:
        return self.start.trial_counts.get(case, self.fixture.trials)

    def unrun_trials(self, case: str) -> tuple[int, ...]:
        trials = self.briefs(case) if self._stored else self._by_case.get(case, ())
        ran = {trial.trial for trial in trials}
        return tuple(filterfalse(ran.__contains__, range(1, self.planned_trials(case) + 1)))

    def unsettled_trials(self, case: str) -> tuple[int, ...]:
        """The numbers of the trials that `--resume` runs, as they didn't run or were blocked."""
        blocked = (brief.trial for brief in self.briefs(case) if brief.outcome is Outcome.BLOCKED)
        return tuple(sorted({*self.unrun_trials(case), *blocked}))

    @property
    def resumable(self) -> bool:
        return self.lacks_trials() or any(
            self.unsettled_trials(case.name)
            for i, case in enumerate(self.fixture.cases)
            if self.last_start_for(i)
        )

    def not_admitted(self, case: str) -> NotAdmitted | None:
        return (self.start.not_admitted or {}).get(case)

    def last_start_for(self, index: int) -> StartRecord | None:
        """The latest start that was to run the case at this index, if any was."""
        name = self.fixture.cases[index].name
        for start, selection in self._latest_first:
            if (selection is None or name in selection) and (not start.shard or start.shard.holds(index)):
                return start
        return None

    def reading(self, index: int) -> CommandFacts:
        """What the case's command does. If shards disagree, one that found a stub is believed."""
        self.load()
        readings = [start.readings[index] for start in self.starts if index < len(start.readings)]
        if readings[1:]:
            readings.sort(key=lambda reading: reading.stub is None)
        return readings[0] if readings else CommandFacts(reaches_entry_point=False)
