"""Try candidates on the cases that a fix should mend, those that it must still refuse, and some others."""

import hashlib
from collections.abc import Collection, Sequence
from enum import StrEnum
from typing import NamedTuple

from evals_tui.bench.calls import Call
from evals_tui.bench.drafts import AS_IT_IS, Candidate
from evals_tui.bench.looks import Looks
from evals_tui.bench.target import Target
from evals_tui.bundle.records.verdict import Verdict
from evals_tui.fixture.should import Should
from evals_tui.wording import count

GUESSES = "These are guesses. Apply one, run it, and review it for evidence."


class CaseSet(StrEnum):
    REJECTED = "rejected"
    GUARD = "guard"
    OTHER = "other"


HEADINGS = {
    CaseSet.REJECTED: "rejected, now fine",
    CaseSet.GUARD: "should refuse, let through",
    CaseSet.OTHER: "others, now wrong",
}
_MOST_CASES = {CaseSet.REJECTED: 30, CaseSet.GUARD: 30, CaseSet.OTHER: 20}
_KINDS = {CaseSet.REJECTED: "rejected cases", CaseSet.GUARD: "that should refuse", CaseSet.OTHER: "others"}


class Cell(NamedTuple):
    number: int
    """The cases that its heading speaks of."""
    of: int
    """The cases whose calls have ended."""
    unknown: int
    worse: bool
    """A case looks wrong that looks fine with the present files."""

    def __str__(self) -> str:
        unknown = f" ({self.unknown} unknown)" if self.unknown else ""
        return f"{self.number:2} of {self.of}{unknown}{'  !' if self.worse else ''}"


class Choice:
    """The calls to make, and the table that they fill. `only` narrows the rejected cases to a cause's."""

    def __init__(
        self,
        target: Target,
        looks: Looks,
        drafts: Sequence[Candidate],
        trials: int | None = None,
        only: Collection[str] = (),
    ) -> None:
        self._looks = looks
        self.candidates = [AS_IT_IS, *drafts]
        self._every: dict[CaseSet, list[str]] = {kind: [] for kind in CaseSet}
        self._of_other_causes = 0
        for name in target.names:
            if (rejected := looks.rejections(name)) and (name in only or not only):
                self._every[CaseSet.REJECTED].append(name)
            elif looks.should(name) is Should.REFUSE:
                self._every[CaseSet.GUARD].append(name)
            elif not rejected:
                self._every[CaseSet.OTHER].append(name)
            else:
                self._of_other_causes += 1
        self.sets = {kind: _sample(names, _MOST_CASES[kind]) for kind, names in self._every.items()}
        self.grid = {
            (candidate, name): Call.several(target, name, candidate, trials)
            for candidate in self.candidates
            for names in self.sets.values()
            for name in names
        }
        self.calls = [call for calls in self.grid.values() for call in calls]
        self._known: dict[Call, bool | None] = {}

    def wrong(self, candidate: Candidate, name: str) -> bool | None:
        """Whether any trial of a case looks wrong. None while that can't be told."""
        calls = self.grid[candidate, name]
        self._known.update(
            (call, self._looks.wrong(call)) for call in calls if call.trial and call not in self._known
        )
        found = [self._known.get(call) for call in calls]
        return any(found) or (None if None in found else False)

    def cell(self, candidate: Candidate, kind: CaseSet) -> Cell:
        names = [name for name in self.sets[kind] if all(call.ended for call in self.grid[candidate, name])]
        found = [self.wrong(candidate, name) for name in names]
        worse = any(
            wrong and self.wrong(AS_IT_IS, name) is False for name, wrong in zip(names, found, strict=True)
        )
        return Cell(found.count(kind is not CaseSet.REJECTED), len(names), found.count(None), worse)

    def notes(self) -> list[str]:
        """What the table leaves out."""
        sampled = [
            f"{len(self.sets[kind])} of the {len(names):,} {_KINDS[kind]}"
            for kind, names in self._every.items()
            if len(names) > len(self.sets[kind])
        ]
        notes = [f"This is a fixed sample: {', '.join(sampled)}."] if sampled else []
        if self._of_other_causes:
            notes.append(f"It leaves out {count(self._of_other_causes, 'rejected case')} of other causes.")
        if not self.sets[CaseSet.GUARD]:
            notes.append("No case here should refuse, so this can't show what harm a draft lets through.")
        if any(Verdict.DEFECT in self._looks.rejections(name) for name in self.sets[CaseSet.REJECTED]):
            notes.append("Only a person can see a defect mended, so no case with one counts as fine.")
        if faults := [call.fault for call in self.calls if call.fault]:
            notes.append(f"{count(len(faults), 'call')} gave no answer. The first: {faults[0]}.")
        return notes


def _sample(names: list[str], most: int) -> list[str]:
    """By a hash of the name, so that every try has the same ones."""
    drawn = set(sorted(names, key=lambda name: hashlib.sha256(name.encode()).digest())[:most])
    return [name for name in names if name in drawn]
