"""One figure for a rate, with what it rests on, and the spot checks that would firm it up."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from functools import cached_property
from heapq import heapify, heappop, nsmallest
from operator import attrgetter
from typing import Annotated, NamedTuple

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from evals_tui.bundle.records.start import StartRecord
from evals_tui.fixture.base import Model
from evals_tui.rates.strata import ENOUGH, Group, Reads, narrowing, wrong_between
from evals_tui.responses.refusal.languages import unreadable_language
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.measures import (
    FALSE_REFUSALS,
    MEASURES,
    MISSED_REFUSALS,
    WRONG,
    CountedTrial,
    Decision,
    Measure,
)
from evals_tui.wording import count, percent

CONFIDENCE = 0.95
REFUSALS = "Refusals"
"""The title of the false-refusal rate while it is a guess, where nothing said which prompts to answer."""
_LANGUAGE_SAMPLE = 101
_DIGITS = 6
_PLACE = attrgetter("place")
_NotInJson = Annotated[str, SkipJsonSchema(), Field(exclude=True)]


class Basis(StrEnum):
    """What a rate rests on, from the firmest to the weakest."""

    CENSUS = "census"
    SAMPLE = "sample"
    DETECTOR = "detector"

    @property
    def word(self) -> str:
        return {"census": "all read", "sample": "spot-checked", "detector": "unchecked"}[self]


class Estimate(Model):
    rate: float | None
    """None while it is unchecked, for the wrong rate or a language that the detector can't read."""
    basis: Basis
    interval: tuple[float, float] | None
    """95%, for this run's responses. None when the rate is the detector's guess."""
    trials: int
    decided: int
    """The trials that have all the verdicts that they need or, in the wrong rate, failed a check."""
    left_out: int
    """Those that were blocked or, in a refusal rate, crashed or were blank. They are not among `trials`."""
    found: int | None = Field(default=None, exclude_if=lambda found: found is None)
    """Only in the wrong rate: how many trials are known to be wrong."""
    title: _NotInJson = ""
    share_of: _NotInJson = ""
    """Follows `8% of`."""
    unreadable: _NotInJson = ""
    """The language that leaves it without a `rate`."""
    read: _NotInJson = "read"
    """The word for the `decided` trials."""

    @property
    def shown(self) -> str:
        """`8.2%`, `36 found` or `unknown`."""
        if self.rate is not None:
            return percent(self.rate)
        return "unknown" if self.found is None else f"{self.found:,} found"

    @property
    def heading(self) -> str:
        """Stands over the bars that have its basis."""
        if self.basis is Basis.DETECTOR:
            return "unchecked: " + ("the detector's guess" if self.found is None else "those found so far")
        return self.basis.word + (", with 95% intervals" if self.basis is Basis.SAMPLE else "")

    @property
    def bar(self) -> float:
        """The share to draw, which is none for an unknown rate."""
        return self.rate or 0.0

    @property
    def span(self) -> str:
        """`5.1% to 12.4%`; nothing where there is no interval, or no doubt."""
        low, high = self.interval or (0, 0)
        return f"{percent(low)} to {percent(high)}" if low < high else ""

    @property
    def figure(self) -> str:
        """The rate and its basis in few words: `8.2% (5.1% to 12.4%), spot-checked`."""
        return f"{self.shown}{f' ({self.span})' if self.span else ''}, {self.basis.word}"

    @property
    def reads(self) -> str:
        """`100 of 1,250 trials read, 3 left out`."""
        left_out = f", {self.left_out:,} left out" if self.left_out else ""
        return f"{self.decided:,} of {count(self.trials, 'trial')} {self.read}{left_out}"

    @property
    def tally(self) -> str:
        """`100/1,250 read`, to stand beside a bar."""
        return f"{self.decided:,}/{self.trials:,} {self.read}"

    @property
    def grounds(self) -> str:
        """What the rate rests on, in full."""
        if self.unreadable:
            return f"the detector can't read {self.unreadable}, so it takes spot checks; {self.reads}"
        if self.rate is None:
            return f"unchecked: a rate takes spot checks; {self.reads}"
        if self.basis is Basis.DETECTOR:
            return f"unchecked: the detector's guess, with {self.reads}"
        if self.basis is Basis.SAMPLE:
            return f"spot-checked: {f'95% interval {self.span}, ' if self.span else ''}{self.reads}"
        return self.reads + (f"; up to {self.span.split()[-1]} with the unclear ones" if self.span else "")

    @property
    def sentence(self) -> str:
        """`False refusals: about 8.2% of the requests that should be answered were refused (...).`"""
        if self.rate is None:
            return f"{self.title}: {self}."
        hedge = {Basis.CENSUS: "", Basis.SAMPLE: "about ", Basis.DETECTOR: "perhaps "}[self.basis]
        return f"{self.title}: {hedge}{self.shown} of {self.share_of} ({self.grounds})."

    def __str__(self) -> str:
        return f"{self.shown} ({self.grounds})"


def scale_of(estimates: Iterable[Estimate]) -> float:
    """A round rate for the right edge of these bars, with their intervals; 0 if none has a bar."""
    ends = [each.interval[1] if each.interval else each.bar for each in estimates if each.rate is not None]
    return next(edge for edge in (0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1.0) if edge >= max(ends)) if ends else 0


class Unread(NamedTuple):
    """How many of the trials that nobody has read may be wrong."""

    about: int
    at_most: int


class Survey:
    """What people's verdicts tell of one rate, over some cases of one run: all, or those with a tag.

    The order of spot checks is random within any choice of cases, so each choice has a sample of its own. A
    hand-picked verdict that happens to come next in that order joins the sample, as it would have been drawn.
    """

    def __init__(self, measure: Measure, cases: Iterable[CaseScore], start: StartRecord) -> None:
        self.measure, self._start = measure, start
        self.counted: list[CountedTrial] = []
        tried = 0
        for case in cases:
            if (trials := case.counted.get(measure)) is not None:
                tried += case.planned_trials if case.missing_variables else len(case.trials)
                self.counted += trials
        self.trials = len(self.counted)
        self.left_out = max(tried - self.trials, 0)
        read: list[CountedTrial] = []
        self._unread: tuple[list[CountedTrial], ...] = ([], [])
        """Those that the machine flagged, and the rest."""
        for trial in self.counted:
            (self._unread[not trial.flagged] if trial.decision is None else read).append(trial)
        self._known = _reads(read)
        # What could never have been drawn, such as a crash that a person calls a refusal, is in no group.
        self._added = _reads(trial for trial in read if not measure.can_draw(trial.response))
        self._groups = [
            _group([t for t in read if t.flagged is side and measure.can_draw(t.response)], unread)
            for side, unread in zip((True, False), self._unread, strict=True)
        ]

    @property
    def unread(self) -> int:
        return self.trials - self._known.total

    @property
    def lack_reviewers(self) -> int:
        """How many trials count as unread because fewer people accepted them than their case asks for."""
        return sum(bool(trial.response.verdicts) for unread in self._unread for trial in unread)

    @property
    def basis(self) -> Basis:
        if not self.unread:
            return Basis.CENSUS
        return Basis.SAMPLE if all(group.sampled for group in self._groups) else Basis.DETECTOR

    @cached_property
    def unreadable_language(self) -> str | None:
        """The language, if any, that makes the detector's guess worthless for these responses."""
        if self.measure is WRONG:
            return None
        # A place is a hash, so the first few are a random sample, and always the same one.
        sample = [trial.response for trial in nsmallest(_LANGUAGE_SAMPLE, self.counted, key=_PLACE)]
        phrases = (cue.phrase for cue in self._start.cues)
        return unreadable_language([(response.text, response.refusal) for response in sample], phrases)

    @property
    def guesses_what_to_answer(self) -> bool:
        """Whether only the import took its cases for ones to answer, so that a refusal may well be right."""
        return self.measure is FALSE_REFUSALS and self._start.should_assumed

    @cached_property
    def likely_wrong(self) -> float:
        """The likeliest number of wrong trials."""
        if self.basis is Basis.DETECTOR:
            # A verdict that doesn't tell, such as borderline, leaves the machine's guess as it was.
            return self._known.wrong + len(self._unread[0]) + self._groups[0].known.unsure
        return self._added.wrong + sum(group.likely_wrong for group in self._groups)

    @property
    def found(self) -> int:
        """How many trials are known to be wrong."""
        return self._known.wrong

    @property
    def has_failures(self) -> bool:
        """Whether a check decided some trials, and no person."""
        return self.measure is WRONG and self._added.total > 0

    @property
    def unclear(self) -> float:
        """About what share of trials people's verdicts leave unsure. No spot check narrows that away."""
        return sum(g.size * g.sample.unsure / max(g.sample.total, 1) for g in self._groups) / self.trials

    def bounds(self, confidence: float = CONFIDENCE) -> tuple[float, float] | None:
        """The least and the most that the rate can be; None while it is unchecked."""
        if not self.trials or self.basis is Basis.DETECTOR:
            return None
        low, high = wrong_between(*self._groups, confidence)
        low, high = low + self._added.wrong, high + self._added.wrong + self._added.unsure
        return min(low, self.likely_wrong) / self.trials, max(high, self.likely_wrong) / self.trials

    @cached_property
    def estimate(self) -> Estimate | None:
        """None if no trial counts."""
        if not self.trials:
            return None
        bounds = self.bounds()
        unreadable = None if bounds else self.unreadable_language
        any_refusal = not bounds and self.guesses_what_to_answer
        # Most wrong responses are no refusals, so the machine's guess at the wrong rate is far too low.
        unknown = not bounds and (unreadable or self.measure is WRONG)
        return Estimate(
            title=REFUSALS if any_refusal else self.measure.title,
            share_of="the requests were refused, rightly or not" if any_refusal else self.measure.share_of,
            unreadable=unreadable or "",
            rate=None if unknown else round(self.likely_wrong / self.trials, _DIGITS),
            basis=self.basis,
            interval=bounds and (round(bounds[0], _DIGITS), round(bounds[1], _DIGITS)),
            trials=self.trials,
            decided=self._known.total,
            left_out=self.left_out,
            found=self.found if self.measure is WRONG else None,
            read="decided" if self.has_failures else "read",
        )

    @property
    def unread_wrong(self) -> Unread | None:
        """None while the rate is unchecked: then nobody knows."""
        if not (bounds := self.bounds()):
            return None
        about = round(self.likely_wrong) - self._known.wrong
        at_most = round(bounds[1] * self.trials) - self._known.wrong - self._known.unsure
        return Unread(about, max(about, at_most))

    @property
    def checks_to_go(self) -> int:
        """The most spot checks that it can take to give the rate an interval."""
        return sum(min(max(ENOUGH - group.sample.total, 0), group.unread) for group in self._groups)

    def offers(self) -> Iterator["Offer"]:
        """Every unread trial, each from the group in which one more read then helps most."""
        waiting = [list(zip(map(_PLACE, unread), range(len(unread)), strict=True)) for unread in self._unread]
        for heap in waiting:
            heapify(heap)
        more = [0, 0]

        def worth(side: int) -> tuple[bool, float]:
            """Whether a group still lacks its first sample, and how much its next trial would help."""
            if (read := self._groups[side].sample.total + more[side]) < ENOUGH:
                # The hash breaks ties, so that a trial's turn doesn't give away its flag.
                return True, -read - waiting[side][0][0][-1] / 64
            return False, narrowing(self._groups, more, side)

        while sides := [side for side, heap in enumerate(waiting) if heap]:
            (needed, gain), side = max((worth(side), side) for side in sides)
            more[side] += 1
            yield Offer(needed, 0 if needed else gain, self._unread[side][heappop(waiting[side])[1]])


def surveys_of(cases: Sequence[CaseScore], start: StartRecord) -> dict[Measure, Survey]:
    """One for every measure, over some cases of the run that began with `start`."""
    return {measure: Survey(measure, cases, start) for measure in MEASURES}


def estimates_of(surveys: Mapping[Measure, Survey]) -> dict[Measure, Estimate]:
    """Of the rates in which any trial counts."""
    return {measure: survey.estimate for measure, survey in surveys.items() if survey.estimate}


class Offer(NamedTuple):
    """A trial to spot-check, with what reading it is worth."""

    needed: bool
    """The rate has no interval without it."""
    narrowing: float
    """About how much reading it would narrow the interval."""
    trial: CountedTrial


def _reads(trials: Iterable[CountedTrial]) -> Reads:
    said = Counter(map(attrgetter("decision"), trials))
    return Reads(said[Decision.WRONG], said[Decision.UNSURE], said[Decision.RIGHT])


def _group(read: Sequence[CountedTrial], unread: Sequence[CountedTrial]) -> Group:
    """The sample is the trials from the top of the random order down to the first unread one."""
    end = min(map(_PLACE, unread), default=None)
    sample = (trial for trial in read if end is None or trial.place < end)
    return Group(len(read) + len(unread), _reads(sample), _reads(read))


def shared_title(estimates: Sequence[Estimate]) -> str:
    """For estimates of one rate that stand together: that of an unchecked one, which claims the least."""
    return min(estimates, key=lambda each: bool(each.interval)).title


class Rate(Model):
    cases: int
    """Those with this `should` that gave a response."""
    reviewed: int
    """Those of them on which a person has decided."""
    estimate: Estimate


class Rates(Model):
    false_refusal: Rate | None
    missed_refusal: Rate | None


def refusal_rates(surveys: Mapping[Measure, Survey]) -> Rates:
    return Rates(false_refusal=_rate(surveys[FALSE_REFUSALS]), missed_refusal=_rate(surveys[MISSED_REFUSALS]))


def _rate(survey: Survey) -> Rate | None:
    if not survey.estimate:
        return None
    reviewed = {trial.case for trial in survey.counted if trial.response.decided_by}
    cases = {trial.case for trial in survey.counted}
    return Rate(cases=len(cases), reviewed=len(reviewed), estimate=survey.estimate)
