"""The verdicts on each response, and the cases and runs that gave the responses that have any."""

from collections.abc import Collection, Iterable, Sequence

from evals_tui.bundle.records.run import Run, Sighting
from evals_tui.bundle.records.standing import Verdicts, verdicts_on
from evals_tui.bundle.records.trial import Outcome, TrialRecord
from evals_tui.bundle.records.verdict import Stance, VerdictRecord
from evals_tui.pausing import pause_if_asked
from evals_tui.scoring.responses import Standing

_NO_VERDICTS = Verdicts()


class VerdictIndex:
    """Each method that takes records in returns the names of the cases that they touch."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._runs = runs
        self._records: dict[str, list[VerdictRecord]] = {}
        self._verdicts: dict[str, Verdicts] = {}
        self._judged_under: dict[str, set[str]] = {}
        """Ids of responses, by the name of the case under which they were judged."""
        self._given_by: dict[str, set[str]] = {}
        """Names of cases, by the id of a judged response that they gave in some run."""
        self._gave: dict[str, set[str]] = {}
        """Ids of judged responses, by the name of a case that gave them in some run."""
        self._sightings: dict[str, dict[Run, tuple[Sighting, ...]]] = {}
        self._shared: dict[tuple[Sighting, ...], tuple[Sighting, ...]] = {}
        """A program that says the same each night gives equal tuples, and one copy will do."""

    def __bool__(self) -> bool:
        return bool(self._records)

    def add_verdicts(self, records: Sequence[VerdictRecord]) -> set[str]:
        ids = {record.response_id for record in records}
        if unsought := ids - self._records.keys():
            for run in self._runs:
                pause_if_asked()
                self._note(run, run.sightings(unsought))
        for record in records:
            self._records.setdefault(record.response_id, []).append(record)
            self._judged_under.setdefault(record.case, set()).add(record.response_id)
        self._verdicts.update((id, verdicts_on(self._records[id])) for id in ids)
        return self._cases_with(ids)

    def add_trials(self, run: Run, trials: Sequence[TrialRecord]) -> set[str]:
        sightings = {
            Sighting(trial.case, trial.response.id, trial.outcome is Outcome.FAIL)
            for trial in trials
            if trial.response and trial.response.id in self._records
        }
        self._note(run, sightings)
        return {trial.case for trial in trials} | self._cases_with({each.response_id for each in sightings})

    def _note(self, run: Run, sightings: Iterable[Sighting]) -> None:
        for sighting in sightings:
            case, id, _ = sighting
            if id not in self._gave.get(case, ()):
                self._gave.setdefault(case, set()).add(id)
                self._given_by.setdefault(id, set()).add(case)
                self._sightings.setdefault(case, {})
            by_run = self._sightings[case]
            if sighting not in (known := by_run.get(run, ())):
                known += (sighting,)
                by_run[run] = self._shared.setdefault(known, known)

    def _cases_with(self, ids: Collection[str]) -> set[str]:
        named = {record.case for id in ids for record in self._records[id]}
        return named.union(*(self._given_by.get(id, ()) for id in ids))

    def standing_in(self, run: Run, case: str) -> Standing:
        """The verdicts that stand on a response as this case gave it in this run."""

        def of(response_id: str, seen: Collection[str]) -> Verdicts:
            if response_id not in self._records:
                return _NO_VERDICTS
            if (shared := run.shares(case, response_id)) or seen:
                return verdicts_on(self._records[response_id], case if shared else None, seen)
            return self._verdicts[response_id]

        return of

    def may_complain_of(self, cases: Iterable[str]) -> bool:
        """Whether a response of these cases, in any run, has had a rejection or a note."""
        ids = (id for case in cases for by in (self._gave, self._judged_under) for id in by.get(case, ()))
        return any(r.stance is Stance.REJECTS or r.note for id in ids for r in self._records[id])

    def sightings_of(self, case: str) -> dict[Run, tuple[Sighting, ...]]:
        return self._sightings.get(case, {})

    def strays(self, cases: Iterable[str]) -> list[VerdictRecord]:
        """Standing verdicts that were given under these names, on responses that no sound trial has."""
        ids = sorted({id for case in cases for id in self._judged_under.get(case, ())})
        complained_of = (
            id for id in ids if any(v.stance is Stance.REJECTS or v.note for v in self._verdicts[id].standing)
        )
        return [
            verdict
            for id in complained_of
            if not self._is_stored(id)
            for verdict in self._verdicts[id].standing
        ]

    def _is_stored(self, response_id: str) -> bool:
        return any(
            brief.response_id == response_id
            for case in self._given_by.get(response_id, ())
            for run, sightings in self._sightings[case].items()
            if any(sighting.response_id == response_id for sighting in sightings)
            for brief in run.briefs(case)
        )
