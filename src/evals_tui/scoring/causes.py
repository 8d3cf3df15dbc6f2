"""Why responses were wrong: reviewers' notes with equal ones counted together, and missed rubric points."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from evals_tui.bundle.records.verdict import FixIn, VerdictRecord
from evals_tui.fixture.base import Model
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.rechecks import Recheck
from evals_tui.scoring.remediation import RemediationItem, State
from evals_tui.wording import count


class RubricMisses(Model):
    point: str
    misses: int
    """Responses with a standing rejection that names it. A rejection need name none, so there may be more."""
    cases: list[str]


def rubric_misses(cases: Iterable[CaseScore]) -> list[RubricMisses]:
    """The most often missed first. Cases whose rubrics have the same words share the point."""
    found: dict[str, dict[tuple[str, str], None]] = {}
    for case in cases:
        for response in case.responses:
            for point in (point for record in response.verdicts for point in record.missed):
                found.setdefault(point, {})[case.name, response.id] = None
    points = [
        RubricMisses(point=point, misses=len(where), cases=list(dict.fromkeys(name for name, _ in where)))
        for point, where in found.items()
    ]
    return sorted(points, key=lambda each: -each.misses)


class Cause(NamedTuple):
    note: str
    """The note as it was first typed."""
    fix_in: FixIn | None
    """The place that its verdicts name most often."""
    items: tuple[RemediationItem, ...]
    """One for each case that has had this note."""

    @property
    def cases(self) -> list[str]:
        return [item.case for item in self.items]

    @property
    def resolved(self) -> int:
        return sum(item.state is State.RESOLVED for item in self.items)

    @property
    def open(self) -> int:
        """The cases that aren't resolved. One that awaits its recheck, or has left the fixture, is open."""
        return len(self.items) - self.resolved

    @property
    def facts(self) -> str:
        """`12 cases, 3 resolved, fix in prompt`."""
        place = f", fix in {self.fix_in}" if self.fix_in else ""
        return f"{count(len(self.items), 'case')}, {self.resolved:,} resolved{place}"


def cause_key(note: str) -> str:
    """The same for notes that differ only in case and spacing."""
    return "".join(unicodedata.normalize("NFKC", note).casefold().split())


def one_for_each_cause(items: Sequence[RemediationItem]) -> set[str]:
    """Of the fixed cases that may share a recheck, the names of those to read: the first of each cause."""

    def causes(item: RemediationItem) -> set[str]:
        return {cause_key(record.note) for record in item.notes} - {""}

    covered = {cause for item in items if item.recheck is Recheck.DONE for cause in causes(item)}
    chosen = set()
    for item in items:
        # A case whose cause nobody wrote down has no other to speak for it.
        if item.recheck is Recheck.ONE_FOR_ITS_CAUSE and not ((own := causes(item)) and own <= covered):
            chosen.add(item.case)
            covered |= own
    return chosen


def causes_of(items: Iterable[RemediationItem]) -> list[Cause]:
    """Largest first, and the oldest first among equals."""
    uses: dict[str, list[tuple[VerdictRecord, RemediationItem]]] = {}
    for item in items:
        for record in item.notes:
            if key := cause_key(record.note):
                uses.setdefault(key, []).append((record, item))
    causes = []
    for same in uses.values():
        records = sorted((record for record, _ in same), key=lambda record: (record.at, record.id))
        places = Counter(record.fix_in for record in records if record.fix_in)
        by_case = {item.case: item for _, item in same}
        cause = Cause(
            records[0].note, max(places, key=places.__getitem__, default=None), (*by_case.values(),)
        )
        causes.append((-len(by_case), records[0].at, cause.note, cause))
    return [ranked[-1] for ranked in sorted(causes, key=lambda ranked: ranked[:-1])]
