"""Why responses were wrong: reviewers' notes with equal ones counted together, and missed rubric points."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from evals_tui.bundle.records.amendments import RenameRecord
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
    """The name that it was given, or else its note as that was first typed."""
    fix_in: FixIn | None
    """The place that its verdicts name most often."""
    items: tuple[RemediationItem, ...]
    """One for each case that has it in this run."""
    earlier: Mapping[str, Sequence[RemediationItem]]
    """The other cases that have had it, by the id of the run in which each was last noted."""
    examples: Mapping[str, str]
    """For each case that has it in this run, the id of a response on which it is noted."""

    @property
    def cases(self) -> list[str]:
        return [item.case for item in self.items]

    @property
    def every_item(self) -> list[RemediationItem]:
        return [*self.items, *chain.from_iterable(self.earlier.values())]

    @property
    def resolved(self) -> int:
        return sum(item.state is State.RESOLVED for item in self.every_item)

    @property
    def open(self) -> int:
        """The cases that aren't resolved. One that awaits its recheck, or has left the fixture, is open."""
        return len(self.every_item) - self.resolved

    @property
    def facts(self) -> str:
        """`12 cases among those read, fix in prompt`."""
        place = f", fix in {self.fix_in}" if self.fix_in else ""
        return f"{count(len(self.items), 'case')} among those read{place}"


def cause_key(note: str) -> str:
    """The same for notes that differ only in case, spacing and closing punctuation."""
    key = "".join(unicodedata.normalize("NFKC", note).casefold().split())
    return key.rstrip(".,;:!?。、،؛؟۔।") or key


def standing_renames(records: Sequence[RenameRecord]) -> list[RenameRecord]:
    """Oldest first."""
    undone = {record.undoes for record in records}
    return sorted((r for r in records if not r.undoes and r.id not in undone), key=lambda r: (r.at, r.id))


class CauseNames:
    """What notes are counted under, after every rename. That holds for notes that are written later too."""

    def __init__(self, renames: Sequence[RenameRecord] = ()) -> None:
        self._names: dict[str, str] = {}
        for rename in standing_renames(renames):
            old, new = self.key(rename.old), self.name(rename.new)
            if cause_key(new) == old:  # It is spelt anew, or gets back a name that it had.
                new = rename.new
            moved = [key for key, name in self._names.items() if cause_key(name) == old]
            self._names |= dict.fromkeys((*moved, old, cause_key(new)), new)

    def name(self, note: str) -> str:
        return self._names.get(cause_key(note), note)

    def key(self, note: str) -> str:
        return cause_key(self.name(note))


def one_for_each_cause(items: Sequence[RemediationItem]) -> set[str]:
    """Of the fixed cases that may share a recheck, the names of those to read: the first of each cause."""

    def causes(item: RemediationItem) -> set[str]:
        return {cause_key(record.note) for record in item.causes}

    covered = {cause for item in items if item.recheck is Recheck.DONE for cause in causes(item)}
    chosen = set()
    for item in items:
        # A case whose cause nobody wrote down has no other to speak for it.
        if item.recheck is Recheck.ONE_FOR_ITS_CAUSE and not ((own := causes(item)) and own <= covered):
            chosen.add(item.case)
            covered |= own
    return chosen


def causes_of(
    items: Iterable[RemediationItem], case_named: Callable[[str], CaseScore | None], names: CauseNames
) -> list[Cause]:
    """The most cases in this run first, then the most in all, and the oldest first among equals.

    The items that have no cause come last, as one with an empty name.
    """
    uses: dict[str, list[tuple[VerdictRecord, RemediationItem]]] = {}
    for item in items:
        for record in (named := item.causes) or item.notes:
            uses.setdefault(names.key(record.note) if named else "", []).append((record, item))
    ranked = []
    for key, same in uses.items():
        records = sorted((record for record, _ in same), key=lambda record: (record.at, record.id))
        here = {
            item.case: record
            for record, item in same
            if (case := case_named(item.case)) and any(r.id == record.response_id for r in case.responses)
        }
        present: list[RemediationItem] = []
        earlier: dict[str, list[RemediationItem]] = {}
        for name, (record, item) in {item.case: (record, item) for record, item in same}.items():
            (present if name in here else earlier.setdefault(record.run_id, [])).append(item)
        places = _places(here.values()) or _places(records)
        examples = {name: record.response_id for name, record in here.items()}
        note = key and names.name(records[0].note)
        fix_in = max(places, key=places.__getitem__, default=None)
        cause = Cause(note, fix_in, tuple(present), earlier, examples)
        ranked.append(((not key, -len(here), -len(cause.every_item), records[0].at, note), cause))
    return [cause for _, cause in sorted(ranked, key=itemgetter(0))]


def _places(records: Iterable[VerdictRecord]) -> Counter[FixIn]:
    return Counter(record.fix_in for record in records if record.fix_in)
