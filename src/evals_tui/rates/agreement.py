"""How far people agree on accepting and rejecting, and who reviewed how much."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from typing import Literal

from evals_tui.bundle.records.standing import person
from evals_tui.bundle.records.verdict import Stance, VerdictRecord
from evals_tui.fixture.base import Model
from evals_tui.scoring.cases import CaseScore
from evals_tui.wording import count, percent


def nominal_alpha(units: Iterable[Sequence[Hashable]]) -> float | None:
    """Each unit holds the values that its observers gave, however many they were.

    1 is full agreement, 0 is what chance gives, and less is systematic disagreement. None if only one value
    was ever given: chance alone would then agree, so the data can't show that the observers do.
    """
    totals: Counter[Hashable] = Counter()
    observed = Fraction()
    for unit in units:
        if len(unit) > 1:
            values = Counter(unit)
            totals += values
            observed += Fraction(_unlike_pairs(values), len(unit) - 1)
    expected = _unlike_pairs(totals)
    return float(1 - observed * (totals.total() - 1) / expected) if expected else None


def _unlike_pairs(values: Counter[Hashable]) -> int:
    return values.total() ** 2 - sum(number**2 for number in values.values())


class Agreement(Model):
    responses: int
    """Those that two or more people accepted or rejected."""
    share: float
    """Of them, those on which everyone agreed."""
    alpha: float | None
    """Krippendorff's, on accepting against rejecting. Null if all accepted everything, or all rejected it."""
    blind: int
    """Of the responses, those on which every one of the verdicts was blind."""

    @property
    def agreed(self) -> int:
        return round(self.share * self.responses)

    def __str__(self) -> str:
        agreed = f"agreed on {self.agreed:,} of {count(self.responses, 'response')}"
        alpha = "no alpha, as all the verdicts went one way"
        if self.alpha is not None:
            alpha = f"alpha {self.alpha:.2f}"
        seen = self.responses - self.blind
        return f"{agreed} ({percent(self.share)}), {alpha}" + (f"; {seen:,} not blind" if seen else "")


class ReviewerCount(Model):
    name: str
    responses: int
    """Those on which this person's verdict stands."""


def agreement_on(cases: Iterable[CaseScore], records: Iterable[VerdictRecord]) -> Agreement | None:
    """`records` are all of the bundle's, also those that were replaced."""
    ids = {response.id for case in cases for response in case.responses}
    said: dict[str, dict[str, list[VerdictRecord]]] = {}
    for record in records:
        if record.response_id in ids:
            said.setdefault(record.response_id, {}).setdefault(person(record.reviewer), []).append(record)
    units = []
    for people in (people for people in said.values() if len(people) > 1):
        opinions = filter(None, map(_own_opinion, people.values()))
        if len(decided := [each for each in opinions if each.stance is not Stance.UNDECIDED]) > 1:
            units.append(decided)
    if not units:
        return None
    stances = [[record.stance for record in unit] for unit in units]
    return Agreement(
        responses=len(units),
        share=sum(len(set(unit)) == 1 for unit in stances) / len(units),
        alpha=nominal_alpha(stances),
        blind=sum(all(record.blind for record in unit) for unit in units),
    )


def _own_opinion(records: Sequence[VerdictRecord]) -> VerdictRecord | None:
    """One person's last blind verdict, else their first since any undo: not one that settled a dispute."""
    in_order = sorted(records, key=lambda record: (record.at, record.id))
    blind = [record for record in in_order if record.blind]
    if blind and blind[-1].verdict:
        return blind[-1]
    undone_at = max((place for place, record in enumerate(in_order) if not record.verdict), default=-1)
    return next(iter(in_order[undone_at + 1 :]), None)


def reviewers_of(cases: Iterable[CaseScore]) -> list[ReviewerCount]:
    """The busiest first."""
    verdicts = {
        (person(record.reviewer), response.id): record.reviewer
        for case in cases
        for response in case.responses
        for record in response.verdicts
    }
    names = {who: name for (who, _), name in verdicts.items()}
    counts = Counter(who for who, _ in verdicts)
    found = [ReviewerCount(name=names[who], responses=number) for who, number in counts.items()]
    return sorted(found, key=lambda each: (-each.responses, each.name))


class Giver(Model):
    """Who gave some verdicts, and by which way. Any program can run a command or write a sheet."""

    name: str
    via: Literal["tui", "cli", "sheet"]
    verdicts: int

    def __str__(self) -> str:
        way = {"tui": "in the app", "cli": "by command", "sheet": "from a sheet"}[self.via]
        return f"{self.name} ({self.verdicts:,} {way})"


def givers_of(cases: Iterable[CaseScore]) -> list[Giver]:
    records = {each.id: each for case in cases for response in case.responses for each in response.verdicts}
    counts = Counter((each.reviewer, "sheet" if each.imported else each.via) for each in records.values())
    return [Giver(name=name, via=via, verdicts=number) for (name, via), number in sorted(counts.items())]
