"""What each rate's change rests on: verdicts on nearly all, pairs, spot checks, or the detector's guess."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from math import ceil, hypot, sqrt
from statistics import NormalDist, fmean

from evals_tui.bundle.records.start import StartRecord
from evals_tui.bundle.records.trial import Outcome
from evals_tui.pausing import on_first_use, pause_if_asked
from evals_tui.rates.changes import Difference, Finding, RateChange, direction
from evals_tui.rates.doubt import Trials, doubt_about
from evals_tui.rates.estimates import REFUSALS, Basis, Survey
from evals_tui.rates.pairs import NARROW, ODDS, Pair, SharedCase, Tally, always_counted, draw_pairs
from evals_tui.rates.permutation import CaseCounts, difference
from evals_tui.rates.strata import ENOUGH
from evals_tui.responses.refusal.labels import Refusal
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.measures import MEASURES, WRONG, CountedTrial, Decision, Measure, wrong_leads
from evals_tui.scoring.responses import ResponseScore
from evals_tui.wording import count, percent

_FALSE_ALARMS = 0.05
"""For all the rates together."""
_STRICTER = 3
"""How many times the evidence a test needs when another may have spoken before it."""
_FEW_DIFFER = 10
_NEARLY_ALL = 0.9
_SPOT_CHECK_CONFIDENCE = 0.99
_DIGITS = 6


@dataclass(frozen=True)
class ComparedCases:
    """The cases that two runs share."""

    cases: Sequence[SharedCase]
    starts: Sequence[StartRecord]
    detect: Callable[[ResponseScore], Refusal]
    """One detector for both runs, as they may have stored the labels of different ones."""
    asked_for: Measure | None = None

    @on_first_use
    def _counted(self) -> dict[Measure, list[SharedCase]]:
        return {
            m: [s for s in self.cases if s.before.counted.get(m) and s.after.counted.get(m)] for m in MEASURES
        }

    @property
    def rates(self) -> dict[Measure, "ComparedRate"]:
        """Those that count in both runs. Keeping them would make a cycle for the collector to find."""
        return {m: ComparedRate(m, cases, self) for m, cases in self._counted.items() if cases}

    @on_first_use
    def wrong_leads(self) -> bool:
        return wrong_leads((side.review, side.responses) for sides in self.cases for side in sides)

    @property
    def chosen(self) -> Measure:
        """The rate that pairs settle."""
        return self.asked_for or (WRONG if self.wrong_leads else next(iter(self.rates), WRONG))

    @on_first_use
    def _failures(self) -> list[CaseCounts]:
        def failed(case: CaseScore) -> list[tuple[str, bool]]:
            return [(r.id, trial.outcome is Outcome.FAIL) for r in case.responses for trial in r.trials]

        return [CaseCounts.of(*map(failed, both)) for both in self.cases if all(s.responses for s in both)]

    @on_first_use
    def any_failed(self) -> bool:
        return any(case.wrong_before or case.wrong_after for case in self._failures)

    @property
    def level(self) -> float:
        """Of each test, in each direction."""
        return _FALSE_ALARMS / max(len(self.rates) + self.any_failed, 3)

    def changes(self, obstacle: str | None = None) -> dict[str, RateChange | None]:
        """By the key of each measure, and `failure`. `obstacle` is why none of them can be compared."""
        found = {m.key: self.rates[m].change() if m in self.rates else None for m in MEASURES}
        found["failure"] = self._failure_change() if self._failures else None
        return {key: change and _unless(obstacle, change) for key, change in found.items()}

    def _failure_change(self) -> RateChange:
        found, cases = difference(self._failures, self.level), len(self._failures)
        levels = f"{percent(found.before)} before and {percent(found.after)} after"
        sentence = found.settled_sentence("Failures", f"{levels}, by the checks of {count(cases, 'case')}")
        if not self.any_failed:
            sentence = f"Failures: none in either run, by the checks of {count(cases, 'case')}."
        return _change("Failures", found, Basis.CENSUS, cases, sentence)


class ComparedRate:
    """One rate in both runs."""

    def __init__(self, measure: Measure, cases: Sequence[SharedCase], compared: ComparedCases) -> None:
        self.measure, self.cases, self._compared = measure, cases, compared

    @on_first_use
    def pairs(self) -> list[Pair]:
        return draw_pairs(self.measure, self.cases)

    @on_first_use
    def read_pairs(self) -> list[Pair]:
        """From the top of the order down to the first unread one. The others were picked by hand."""
        return list(takewhile(lambda pair: not pair.unread, self.pairs))

    @property
    def _odds(self) -> int:
        return ODDS if self.measure is self._compared.chosen else _STRICTER * ODDS

    def by_people(self) -> RateChange | None:
        """What people's verdicts tell, on the basis that tells most. None if they are too few."""
        title, cases = self.measure.title, len(self.cases)
        if census := self._census():
            by = "checks and people's verdicts" if self.measure is WRONG else "people's verdicts"
            if not any(response.verdicts for both in self.cases for s in both for response in s.responses):
                by = "checks"
            sentence = census.settled_sentence(title, f"by {by} on {count(cases, 'case')}")
            return _change(title, census, Basis.CENSUS, cases, sentence)
        if not (samples := [each for each in (self._by_pairs(), self._by_spot_checks()) if each]):
            return None
        found, grounds = min(samples, key=lambda each: (not each[0].clear, max(map(abs, each[0].interval))))
        return _change(title, found, Basis.SAMPLE, cases, found.settled_sentence(title, grounds))

    def change(self) -> RateChange:
        """On the firmest basis that there is."""
        if not (change := self.by_people()):
            return self._guess()
        if change.basis is Basis.CENSUS or change.verdict is not Finding.UNCLEAR:
            return change
        # A sample that is too small to tell must not hide a rise that nothing speaks against.
        if (guess := self._guess()).verdict is Finding.WORSE:
            return guess
        if max(map(abs, change.interval)) <= NARROW or not guess.to_go:
            return change
        doubt = guess.doubt if change.after > change.before else None
        more = f"It may be worse: {doubt}; {guess.to_go}" if doubt else guess.to_go.capitalize()
        unsettled = {"sentence": f"{change.sentence} {more}.", "to_go": guess.to_go, "doubt": doubt}
        return change.model_copy(update=unsettled)

    @on_first_use
    def _trials(self) -> list[Trials]:
        return [Trials(old.counted[self.measure], new.counted[self.measure]) for old, new in self.cases]

    @on_first_use
    def _changed(self) -> Trials:
        """Over all cases, the trials whose response only their own run gave."""
        each = [case.changed for case in self._trials]
        return Trials([t for case in each for t in case.before], [t for case in each for t in case.after])

    def _census(self) -> Difference | None:
        """None unless the verdict is the same with all that is undecided counted for a rise, or a fall."""
        every = [trial for case in self._trials for side in case for trial in side]
        if not any(trial.decision for trial in every):
            return None
        middle, low, high = ([_counts(case, lean) for case in self._trials] for lean in (0, -1, 1))
        # Where many cases differ, pairs may have given a false verdict on the way here.
        many = sum(case.rise != 0 for case in middle) > _FEW_DIFFER
        level = self._compared.level / (_STRICTER if many else 1)
        found, lowest, highest = (difference(counts, level) for counts in (middle, low, high))
        read = fmean(bool(t.decision) for t in [*self._changed.before, *self._changed.after] or every)
        if lowest.verdict is not highest.verdict or (read < _NEARLY_ALL and not lowest.clear):
            return None
        if many and not lowest.clear and difference(high, self._compared.level).verdict is Finding.WORSE:
            return None  # The guess may say `worse`, and confirming it must not turn a gate green.
        interval = min(lowest.interval[0], found.interval[0]), max(highest.interval[1], found.interval[1])
        p_value = max(lowest.p_value, highest.p_value)
        return found._replace(verdict=lowest.verdict, p_value=p_value, interval=interval)

    def _by_pairs(self) -> tuple[Difference, str] | None:
        """None until they show a change, show that any is small, or are all read."""
        read, tally = self.read_pairs, Tally.of(self.read_pairs)
        judged = sum(
            not p.same and bool(p.before.response.verdicts or p.after.response.verdicts) for p in read
        )
        if not judged or not (tally.is_enough(self._odds) or len(read) == len(self.pairs)):
            return None
        before = fmean(_is_wrong(pair.before) for pair in read)
        change = fmean(_is_wrong(p.after) - _is_wrong(p.before) for p in read)
        verdict = direction(tally.worse.odds() - tally.better.odds(), clear=tally.odds >= self._odds)
        p_value = min(0.5 / tally.odds, 1)
        found = Difference(verdict, before, before + change, p_value, tally.interval(self._odds))
        same = sum(pair.same for pair in read)
        return found, f"by {count(len(read) - same, 'pair')} read{f' and {same:,} unchanged' if same else ''}"

    @on_first_use
    def _surveys(self) -> list[Survey]:
        cues = {"cues": tuple(cue for start in self._compared.starts for cue in start.cues)}
        sides = zip(zip(*self.cases, strict=True), self._compared.starts, strict=True)
        return [Survey(self.measure, cases, start.model_copy(update=cues)) for cases, start in sides]

    def _by_spot_checks(self) -> tuple[Difference, str] | None:
        """Newcombe's interval from each run's bounds, widened by what chance does to a run of this size."""
        # Verdicts that carry over from the other run say nothing of what changed.
        if any(sum(bool(t.decision) for t in side) < min(ENOUGH, len(side)) for side in self._changed):
            return None
        old, new = (survey.bounds(_SPOT_CHECK_CONFIDENCE) for survey in self._surveys)
        if not (old and new):
            return None
        before, after = (survey.estimate.bar if survey.estimate else 0 for survey in self._surveys)
        score = NormalDist().inv_cdf((1 + _SPOT_CHECK_CONFIDENCE) / 2)
        change, mean = after - before, (before + after) / 2
        chance = score * sqrt(2 * mean * (1 - mean) / len(self.cases) + 0.5 / len(self.cases) ** 2)
        down = hypot(after - new[0], old[1] - before, chance)
        up = hypot(new[1] - after, before - old[0], chance)
        reach = abs(change) / (down if change > 0 else up)
        interval = max(change - down, -1), min(change + up, 1)
        p_value = NormalDist().cdf(-score * reach)
        found = Difference(direction(change, clear=reach > 1), before, after, p_value, interval)
        return found, "by each run's spot checks"

    def _flags(self, case: CaseScore) -> list[CountedTrial]:
        """With the flags of the detector that both runs share."""
        pause_if_asked()
        trials = always_counted(self.measure, case)
        for place, trial in enumerate(trials):
            if (refusal := self._compared.detect(trial.response)) != trial.response.refusal:
                flagged = self.measure.guess(replace(trial.response, refusal=refusal), case.review)
                trials[place] = trial._replace(flagged=flagged)
        return trials

    def _guess(self) -> RateChange:
        """Verdicts are no part of it, or the run that people read more closely would look worse."""
        cases = [case for sides in self.cases if all(case := Trials(*map(self._flags, sides)))]
        found = difference([case.counts(lambda trial: trial.flagged) for case in cases], self._compared.level)
        doubt = doubt_about(found.verdict, cases, self._compared.level)
        title = REFUSALS if any(s.guesses_what_to_answer for s in self._surveys) else self.measure.title
        to_go = self._pairs_to_go(cases)
        sentence = found.guessed_sentence(title, doubt, to_go, sees_all=self.measure is not WRONG)
        if not any(self._changed) and not found.clear:
            sentence = f"{title} can't have changed: both runs gave the same responses."
        found = found._replace(verdict=Finding.UNCLEAR) if doubt else found
        change = _change(title, found, Basis.DETECTOR, len(cases), sentence)
        if self.measure is WRONG and not (self._compared.wrong_leads or self._compared.chosen is WRONG):
            doubt = None  # The work is about refusals, and those rates raise the same doubts.
        change = change.model_copy(update={"doubt": doubt, "to_go": to_go})
        languages = () if self.measure is WRONG else (s.unreadable_language for s in self._surveys)
        language = next(filter(None, languages), None)
        return _unless(language and f"the detector can't read {language}, so it takes pairs", change)

    def _pairs_to_go(self, flags: Sequence[Trials]) -> str:
        """If the unread ones go as the detector guesses. It is rough, so it is rounded up to a five."""
        rest = self.pairs[len(self.read_pairs) :]
        rises = {case.after[0].case: round(_flagged(case.after) - _flagged(case.before)) for case in flags}
        guessed = [rises[pair.after.case] if pair.unread else pair.rise(unsure=0) for pair in rest]
        share = Tally.of(self.read_pairs).more_needed(guessed, self._odds) / max(len(rest), 1)
        unread = sum(pair.unread for pair in rest)
        if share > 1 or not unread:
            return f"the {count(unread, 'pair')} left may be too few to settle it" if unread else ""
        return f"about {count(min(5 * ceil(share * unread / 5), unread), 'pair')} would settle it"


def _is_wrong(trial: CountedTrial) -> bool:
    return trial.decision is Decision.WRONG if trial.decision else trial.flagged


def _flagged(trials: Iterable[CountedTrial]) -> float:
    return fmean(trial.flagged for trial in trials)


def _counts(case: Trials, lean: int) -> CaseCounts:
    """A `lean` of 1 or -1 takes each undecided response as it would most raise or lower the later rate."""
    gain: Counter[str] = Counter()
    for trial in case.after:
        gain[trial.response.id] += len(case.before)
    for trial in case.before:
        gain[trial.response.id] -= len(case.after)

    def wrong(trial: CountedTrial) -> bool:
        leaning = lean * gain[trial.response.id]
        return leaning > 0 if leaning and trial.decision in (None, Decision.UNSURE) else _is_wrong(trial)

    return case.counts(wrong)


def _change(title: str, found: Difference, basis: Basis, cases: int, sentence: str) -> RateChange:
    return RateChange(
        verdict=found.verdict,
        basis=basis,
        before=round(found.before, _DIGITS),
        after=round(found.after, _DIGITS),
        interval=(round(found.interval[0], _DIGITS), round(found.interval[1], _DIGITS)),
        p_value=found.p_value,
        cases=cases,
        sentence=sentence,
        title=title,
    )


def _unless(obstacle: str | None, change: RateChange) -> RateChange:
    sentence = f"{change.title} can't be compared: {obstacle}."
    barred = {"verdict": Finding.NOT_COMPARABLE, "doubt": None, "sentence": sentence}
    return change.model_copy(update=barred) if obstacle else change
