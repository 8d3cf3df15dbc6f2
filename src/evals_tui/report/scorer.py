"""Score one run of a bundle. As records are added, only the cases that they touch are scored again."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from evals_tui.bundle.records.amendments import CorrectionRecord, RenameRecord
from evals_tui.bundle.records.run import Run
from evals_tui.bundle.records.verdict import VerdictRecord
from evals_tui.pausing import pause_if_asked
from evals_tui.report.run_score import RunScore
from evals_tui.scoring.cases import CaseScore, score_case
from evals_tui.scoring.causes import CauseNames, one_for_each_cause
from evals_tui.scoring.corrections import Correction, corrections_in
from evals_tui.scoring.lineage import Lineage, lineages, names_in
from evals_tui.scoring.remediation import RemediationItem, State, last_judged, remediation_item
from evals_tui.scoring.responses import ResponseScore
from evals_tui.scoring.verdict_index import VerdictIndex


class Scorer:
    """`runs` are all of the bundle's, oldest first. `verdicts` and the runs' trials may grow between calls.

    The result depends only on the records, and never on when or in what order they came.
    """

    def __init__(self, runs: Sequence[Run], run: Run, verdicts: Sequence[VerdictRecord]) -> None:
        run.load()
        self.runs = list(runs)
        self.run = run
        self.verdicts = verdicts
        self._positions = {case.name: index for index, case in enumerate(run.fixture.cases)}
        self._cases: dict[int, CaseScore] = {}
        self._items: dict[str, RemediationItem] = {}
        self._sampled: set[str] = set()
        """The fixed cases that are rechecked on behalf of their cause."""
        self._orphans: dict[str, RemediationItem] = {}
        self._dirty = set(self._positions)
        self._verdicts_read = 0
        self._trials_read = dict.fromkeys(self.runs, 0)
        self._index = VerdictIndex(self.runs)
        self._corrections_read: tuple[CorrectionRecord, ...] = ()
        self._corrections: dict[str, Correction] = {}

    def last_judged(self, case: str, response_id: str) -> ResponseScore | None:
        self._take_in()
        return last_judged(self._lineages.get(case, {}), self._index, response_id) if self._index else None

    def score(
        self,
        now: datetime,
        damage: Sequence[str] = (),
        corrections: Sequence[CorrectionRecord] = (),
        renames: Sequence[RenameRecord] = (),
    ) -> RunScore:
        """`damage` is the bundle's, beyond the run's own."""
        self._take_in()
        if (records := tuple(corrections)) != self._corrections_read:
            found = corrections_in(self.run, records)
            self._dirty.update(self._corrections, found)
            self._corrections, self._corrections_read = found, records
        self._update_items()
        # In the fixture's order, neighbours lie together in memory, which is much faster than a set's.
        for name in sorted(self._dirty, key=lambda name: self._positions.get(name, -1)):
            pause_if_asked()
            item = self._items.get(name)
            if item and name in self._sampled:
                item = replace(item, state=State.RECHECK)
            if name in self._positions:
                index, standing = self._positions[name], self._index.standing_in(self.run, name)
                self._cases[index] = score_case(self.run, index, standing, item, self._corrections.get(name))
            elif item and item.state is not State.RESOLVED:
                self._orphans[name] = replace(item, state=State.ORPHANED)
            else:
                self._orphans.pop(name, None)
        self._dirty.clear()
        return RunScore(
            run=self.run,
            runs=self.runs,
            now=now,
            cases=tuple(map(self._cases.__getitem__, range(len(self.run.fixture.cases)))),
            positions=self._positions,
            orphans=tuple(item for _, item in sorted(self._orphans.items())),
            damage=(*damage, *self.run.damage),
            verdicts=tuple(self.verdicts[: self._verdicts_read]),
            cause_names=CauseNames(tuple(renames)),
            labels={run.id: run.label for run in self.runs},
        )

    @cached_property
    def _lineages(self) -> dict[str, Lineage]:
        return lineages(self.runs[: self.runs.index(self.run) + 1])

    @cached_property
    def _heirs(self) -> dict[str, set[str]]:
        """By each name that a case has had: the names under which its past is kept now."""
        heirs: dict[str, set[str]] = {}
        for name, lineage in self._lineages.items():
            for past in names_in(lineage):
                heirs.setdefault(past, set()).add(name)
        return heirs

    def _take_in(self) -> None:
        touched: set[str] = set()
        # Trials come first: a response's verdicts then find in the runs all that this has passed over.
        for run, read in self._trials_read.items():
            if trials := run.in_memory[read:]:
                self._trials_read[run] += len(trials)
                names = self._index.add_trials(run, trials)
                groups = {id(twins): twins for twins in map(run.twins, names)} if self._index else {}
                touched.update(names, *groups.values())
        verdicts = self.verdicts[self._verdicts_read :]
        self._verdicts_read += len(verdicts)
        touched |= self._index.add_verdicts(verdicts)
        self._dirty |= touched
        if self._index:
            self._dirty.update(*(self._heirs.get(name, ()) for name in touched))

    def _update_items(self) -> None:
        for name in self._dirty if self._index else ():
            pause_if_asked()
            self._items.pop(name, None)
            renamed = name not in self._lineages and name in self._heirs
            if not renamed and (item := remediation_item(name, self._lineages.get(name, {}), self._index)):
                self._items[name] = item
        cases, places = self.run.fixture.cases, self._positions
        items = [item for item in self._items.values() if item.recheck and item.case in places]
        # A required case comes first, as readiness wouldn't wait for the recheck of an optional one.
        items.sort(key=lambda item: (not cases[places[item.case]].required, places[item.case]))
        before, self._sampled = self._sampled, one_for_each_cause(items)
        self._dirty |= before ^ self._sampled
