"""Did the change help? What is known of each rate's change, in the shape of the JSON and in words."""

from enum import StrEnum
from math import ceil
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, computed_field

from evals_tui.fixture.base import Model
from evals_tui.rates.estimates import Basis
from evals_tui.wording import count

_NOT_IN_JSON = Field(exclude=True)
_WIDE = 0.2


class Finding(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    UNCLEAR = "unclear"
    NOT_COMPARABLE = "not_comparable"


class Difference(NamedTuple):
    """The result of one test of a rate's change."""

    verdict: Finding
    before: float
    after: float
    p_value: float
    """The chance of a change this large in this direction, if nothing had changed."""
    interval: tuple[float, float]
    """Of `after - before`. It holds 0 if the verdict is unclear."""

    @property
    def clear(self) -> bool:
        return self.verdict is not Finding.UNCLEAR

    @property
    def moved(self) -> str:
        return "fell" if self.verdict is Finding.BETTER else "rose"

    def settled_sentence(self, title: str, grounds: str) -> str:
        """It gives the change and never a run's level, which has a basis of its own."""
        least, most = sorted(abs(100 * end) for end in self.interval)
        if not self.clear:
            if (bound := ceil(round(most, 6))) >= 100:
                return f"{title} have too few cases to show a change ({grounds})."
            limit = count(bound, "point")
            return f"{title} show no clear change: any change is smaller than {limit} ({grounds})."
        points = f"{abs(self.after - self.before) * 100:.1f} points ({least:.1f} to {most:.1f})"
        return f"{title} {self.moved} by {points}, which is more than chance ({grounds})."

    def guessed_sentence(self, title: str, doubt: str | None, to_go: str, *, sees_all: bool) -> str:
        """`sees_all` is false for a rate with mistakes that only a person can see."""
        name = title.lower()
        unclear = (
            f"sees no clear change in {name}" if sees_all or doubt else f"can't tell whether {name} changed"
        )
        guess = f"guesses that {name} {self.moved}" if self.clear else unclear
        guess += f", but {doubt}" if doubt else ""
        if not to_go:
            return f"Not settled. The detector {guess}; no pair is left to read."
        return f"Unchecked. The detector {guess}; {to_go}."


def direction(change: float, *, clear: bool) -> Finding:
    return (Finding.WORSE if change > 0 else Finding.BETTER) if clear else Finding.UNCLEAR


class RateChange(Model):
    verdict: Finding
    basis: Basis
    before: float
    after: float
    interval: tuple[float, float]
    """Of `after - before`. For a guess it allows for chance, and not for the detector's errors."""
    p_value: float
    """One-sided, in the direction of the change."""
    cases: int
    doubt: str | None = None
    """Why people's verdicts speak against the guess."""
    sentence: str
    title: Annotated[str, _NOT_IN_JSON]
    to_go: Annotated[str, _NOT_IN_JSON] = ""
    """A clause on the pairs that would settle it. It is empty once it is settled, or none is left to read."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def yardstick(self) -> Literal["people", "machine"]:
        return "machine" if self.basis is Basis.DETECTOR else "people"

    @property
    def settled(self) -> Finding | None:
        """The verdict, unless it is a guess."""
        guessed = self.basis is Basis.DETECTOR and self.verdict is not Finding.NOT_COMPARABLE
        return None if guessed else self.verdict

    @property
    def rough(self) -> bool:
        """Whether it was settled in few reads. Stopping that early tends to overstate a change."""
        clear = self.verdict in (Finding.BETTER, Finding.WORSE)
        return clear and self.basis is Basis.SAMPLE and self.interval[1] - self.interval[0] > _WIDE

    @property
    def suspect(self) -> bool:
        """Whether it is worse, if only by a guess, or is in doubt."""
        return self.verdict is Finding.WORSE or self.doubt is not None
