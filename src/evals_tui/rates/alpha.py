"""Krippendorff's alpha for nominal values: agreement beyond what chance would give."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction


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
