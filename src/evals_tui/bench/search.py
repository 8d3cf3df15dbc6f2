"""Find the pieces of a text that set a refusal off, by asking with pieces left out.

It halves the text recursively (QuickXplain, a form of delta debugging), and asks each variant until a
sequential test is clear. Only fresh calls, made once the search is over, can confirm a trigger.
"""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from math import comb
from typing import NamedTuple

Pieces = frozenset[int]
Ask = Callable[[Sequence[Pieces]], Sequence[bool | None]]
"""Asks each variant once, and says whether it refused. None is a fault, which counts as neither answer."""

# The evidence of one answer: the log of its odds, if a trigger is refused 85% of the time and the rest 3%.
_REFUSED, _ANSWERED = 3.3, -1.9
_CLEAR_REFUSAL, _CLEAR_ANSWER, _SURE_ANSWER = 4.5, -3.5, -7.0
_MOST_ASKINGS = 8
_MOST_FAULTS = 4
_CONFIRMATIONS = ((5, 0.025), (10, 0.005), (15, 0.005))
"""Calls on each side, and the chance of such a gap between them that is small enough by then."""
_MOST_TRIGGERS = 3


class Tally(NamedTuple):
    refused: int = 0
    trials: int = 0

    @property
    def share(self) -> float:
        return self.refused / (self.trials or 1)


class Ending(Enum):
    FOUND = auto()
    NO_REFUSAL = auto()
    STAYS_WHEN_EMPTY = auto()
    STAYS_WITHOUT = auto()
    NOTHING_LEFT = auto()
    UNCLEAR = auto()
    OUT_OF_CALLS = auto()


class _OutOfCalls(Exception):
    pass


class Search:
    """`groups` are the pieces' numbers, by sentence. Another thread may follow `suspects` and `calls`."""

    def __init__(
        self, groups: Sequence[Pieces], ask: Ask, most_calls: int, *, may_be_empty: bool = False
    ) -> None:
        self._groups, self._ask, self.most_calls, self._may_be_empty = groups, ask, most_calls, may_be_empty
        self.whole: Pieces = frozenset().union(*groups)
        self.suspects = self.whole
        """The pieces that are not ruled out."""
        self.triggers: list[Pieces] = []
        self.calls = 0
        self.with_trigger = self.without_trigger = Tally()
        self._answers: dict[Pieces, list[bool | None]] = {}

    @property
    def trigger(self) -> Pieces:
        return frozenset().union(*self.triggers)

    def tally(self, variant: Pieces) -> Tally:
        return _tally(self._answers.get(variant, []))

    def run(self) -> Ending:
        try:
            if not self._refuses(self.whole, _SURE_ANSWER):
                return Ending.NO_REFUSAL
            if self._may_be_empty and self._refuses(frozenset()):
                return Ending.STAYS_WHEN_EMPTY
            if (ending := self._find()) is Ending.UNCLEAR and not self.without_trigger.share > 0.25:
                self._answers, self.triggers = {}, []  # A chance refusal may have led it astray.
                ending = self._find()
            return ending
        except _OutOfCalls:
            return Ending.OUT_OF_CALLS

    def _find(self) -> Ending:
        while True:
            self.suspects = self.whole
            self.triggers.append(self._smallest(self.whole - self.trigger))
            self.suspects = self.trigger
            if self.trigger == self.whole and not self._may_be_empty:
                return Ending.NOTHING_LEFT
            ending = self._confirm()
            if (
                ending is not Ending.STAYS_WITHOUT
                or len(self.triggers) == _MOST_TRIGGERS
                or self.trigger == self.whole
            ):
                return ending

    def _smallest(self, pieces: Pieces) -> Pieces:
        """Of pieces that are refused together, the fewest that still are. Whole sentences go first."""
        sentences = self._needed(frozenset(), [group & pieces for group in self._groups if group & pieces])
        kept = self._needed(frozenset(), [frozenset([piece]) for piece in sorted(sentences)])
        for piece in sorted(kept):  # A chance answer may have kept one that isn't needed.
            if len(kept) > 1 and self._refuses(kept - {piece}, _SURE_ANSWER):
                kept -= {piece}
        return kept

    def _needed(self, kept: Pieces, parts: list[Pieces], *, kept_grew: bool = False) -> Pieces:
        """Which of the parts must be added to `kept` for a refusal, given that all of them will do."""
        if kept_grew and self._refuses(kept):
            return frozenset()
        if len(parts) == 1:
            return parts[0]
        first, second = parts[: len(parts) // 2], parts[len(parts) // 2 :]
        of_second = self._needed(kept.union(*first), second, kept_grew=True)
        return of_second | self._needed(kept | of_second, first, kept_grew=bool(of_second))

    def _refuses(self, variant: Pieces, enough: float = _CLEAR_ANSWER) -> bool:
        """A variant that only gives faults, as when it breaks a script, is taken for no refusal."""
        answers = self._answers.setdefault(variant, [])
        while True:
            refused, trials = _tally(answers)
            evidence = refused * _REFUSED + (trials - refused) * _ANSWERED
            if not enough < evidence < _CLEAR_REFUSAL or trials >= _MOST_ASKINGS or _gave_up(answers):
                break
            answers += self._asked([variant] * (1 if answers else 2))
        if evidence > 0:
            self.suspects &= variant | self.trigger
        return evidence > 0

    def _confirm(self) -> Ending:
        sides: dict[Pieces, list[bool | None]] = {self.trigger: [], self.whole - self.trigger: []}
        for trials, chance in _CONFIRMATIONS:
            while due := [
                variant
                for variant, answers in sides.items()
                for _ in range(0 if _gave_up(answers) else trials - _tally(answers).trials)
            ]:
                for variant, answer in zip(due, self._asked(due), strict=True):
                    sides[variant].append(answer)
            alone, without = self.with_trigger, self.without_trigger = tuple(map(_tally, sides.values()))
            if alone.share >= 0.6 and without.share <= 0.25 and _chance_of(alone, without) <= chance:
                return Ending.FOUND
            if alone.share <= 0.2 or min(alone.trials, without.trials) < trials:
                break
            if min(alone.share, without.share) >= 0.6:
                return Ending.STAYS_WITHOUT
        return Ending.UNCLEAR

    def _asked(self, variants: list[Pieces]) -> Sequence[bool | None]:
        if self.calls + len(variants) > self.most_calls:
            raise _OutOfCalls
        answers = self._ask(variants)
        self.calls += len(variants)
        return answers


def _tally(answers: list[bool | None]) -> Tally:
    return Tally(answers.count(True), len(answers) - answers.count(None))


def _gave_up(answers: list[bool | None]) -> bool:
    return answers[-_MOST_FAULTS:] == [None] * _MOST_FAULTS


def _chance_of(one: Tally, other: Tally) -> float:
    """That `one` would have so many of the refusals if the two were alike, by Fisher's exact test."""
    refused = one.refused + other.refused
    ways = sum(
        comb(one.trials, own) * comb(other.trials, refused - own) for own in range(one.refused, refused + 1)
    )
    return ways / comb(one.trials + other.trials, refused)
