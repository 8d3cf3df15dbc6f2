"""Did the change help? Each rate before and after, by one yardstick, and whether chance could explain it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from pydantic import Field, RootModel

from evals_tui.bundle.records.start import StartRecord
from evals_tui.bundle.records.trial import Outcome
from evals_tui.bundle.records.verdict import Verdict
from evals_tui.fixture.base import Model
from evals_tui.rates.estimates import REFUSALS, Survey
from evals_tui.responses.refusal.labels import Refusal
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.measures import MEASURES, Decision, Measure
from evals_tui.scoring.responses import ResponseScore
from evals_tui.wording import count, percent

LEVEL = 0.05 / 3
"""In each direction, so that the three rates together raise a false alarm at most one time in twenty."""
FAILURES = "Failures"
_DIGITS = 6
_BY_PEOPLE = "by people's verdicts"
_BY_THE_DETECTOR = "by the detector's guess on both runs"
_BY_THE_CHECKS = "by the checks"
_BY_BLANKS = "counting only blank or broken responses"
_PICKED = (
    "the later run's cases were picked for being wrong, and some of those improve by chance; run them all"
)


class Finding(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    UNCLEAR = "unclear"
    NOT_COMPARABLE = "not_comparable"


class Yardstick(StrEnum):
    PEOPLE = "people"
    MACHINE = "machine"


class RateChange(Model):
    verdict: Finding
    before: float
    after: float
    interval: tuple[float, float]
    """Of `after - before`, at the test's level. It allows for chance, and not for the yardstick's errors."""
    p_value: float
    """One-sided, in the direction of the change."""
    cases: int
    yardstick: Yardstick
    sentence: str
    title: str = Field(default="", exclude=True)


class Changes(RootModel[dict[str, RateChange | None]]):
    """By the key of each measure, and `failure`. None where no case counts in both runs."""

    def named(self) -> dict[str, RateChange]:
        return {change.title: change for change in self.root.values() if change}


class SharedCase(NamedTuple):
    """A case that both runs tried."""

    before: CaseScore
    after: CaseScore

    @property
    def reworded(self) -> bool:
        """Only its name says that it is one case, and in a sheet that may be a row's number."""
        return len({side.case.prompt or side.case.stdin for side in self}) > 1


Detect = Callable[[ResponseScore], Refusal]
_Marks = Callable[[CaseScore], list[bool]]
"""For each trial of a case that counts, whether it is wrong."""


def rate_changes(
    shared: Sequence[SharedCase], starts: tuple[StartRecord, StartRecord], detect: Detect, *, picked: bool
) -> Changes:
    """`detect` is one detector for both runs, as they may have stored the labels of different ones."""
    obstacle = _PICKED if picked else None
    changes = {measure.key: _measured(measure, shared, starts, detect, obstacle) for measure in MEASURES}
    by_machine = _BY_THE_CHECKS if any(start.fixture_path for start in starts) else _BY_BLANKS
    return Changes({**changes, "failure": _failures(shared, by_machine, obstacle)})


def _measured(
    measure: Measure,
    shared: Sequence[SharedCase],
    starts: Sequence[StartRecord],
    detect: Detect,
    obstacle: str | None,
) -> RateChange | None:
    cases = [sides for sides in shared if all(side.counted.get(measure) for side in sides)]
    if all(_is_decided(t.response, side) for sides in cases for side in sides for t in side.counted[measure]):

        def said(case: CaseScore) -> list[bool]:
            return [trial.decision is Decision.WRONG for trial in case.counted[measure]]

        return _change(measure.title, cases, said, _BY_PEOPLE, obstacle)

    def guessed(case: CaseScore) -> list[bool]:
        responses = filter(measure.can_draw, (trial.response for trial in case.counted[measure]))
        return [measure.guess(replace(r, refusal=detect(r)), case.review) for r in responses]

    cues = {"cues": tuple(cue for start in starts for cue in start.cues)}  # `detect` has those of both runs.
    surveys = [
        Survey(measure, side, start.model_copy(update=cues))
        for side, start in zip(zip(*cases, strict=True), starts, strict=True)
    ]
    for language in filter(None, (survey.unreadable_language for survey in surveys)):
        remedy = "give a verdict on every response of both runs"
        obstacle = obstacle or f"the detector can't read {language}; {remedy}"
    title = REFUSALS if any(survey.guesses_what_to_answer for survey in surveys) else measure.title
    change = _change(title, cases, guessed, _BY_THE_DETECTOR, obstacle)
    read = [t.decision for survey in surveys for t in survey.counted if t.flagged and t.decision]
    if change and not obstacle and 2 * (fine := read.count(Decision.RIGHT)) > len(read):
        found = f"all {fine:,}" if fine == len(read) > 1 else f"{fine:,}"
        doubt = f"Reviewers read {count(len(read), 'flagged response')}, and found {found} fine."
        return change.model_copy(update={"sentence": f"{change.sentence} {doubt}"})
    return change


def _is_decided(response: ResponseScore, case: CaseScore) -> bool:
    """Whether it is accepted by as many people as its case asks for, or rejected by more than a slip."""
    if response.rejected:
        return not any(v.verdict and v.verdict.slip(case.review.should) for v in response.verdicts)
    return response.accepted(case.review)


def _failures(shared: Sequence[SharedCase], by_machine: str, obstacle: str | None) -> RateChange | None:
    """A defect counts only if both sides were read in full: else the side that was read would look worse."""
    read = all(
        _is_decided(response, side) for sides in shared for side in sides for response in side.responses
    )

    def failed(case: CaseScore) -> list[bool]:
        return [
            trial.outcome is Outcome.FAIL or (read and any(v.verdict is Verdict.DEFECT for v in r.verdicts))
            for r in case.responses
            for trial in r.trials
        ]

    return _change(FAILURES, shared, failed, _BY_PEOPLE if read else by_machine, obstacle)


def _change(
    name: str, cases: Sequence[SharedCase], marks: _Marks, basis: str, obstacle: str | None
) -> RateChange | None:
    from evals_tui.rates.paired import CaseCounts, difference  # It brings in NumPy.

    marked = [
        (sides, old, new) for sides in cases if (old := marks(sides.before)) and (new := marks(sides.after))
    ]
    pairs = [CaseCounts(sum(old), len(old), sum(new), len(new)) for _, old, new in marked]
    if not pairs:
        return None
    found = difference(pairs, LEVEL)
    verdict = Finding.WORSE if found.after > found.before else Finding.BETTER
    if found.p_value > LEVEL:
        verdict = Finding.UNCLEAR
    change = RateChange(
        verdict=Finding.NOT_COMPARABLE if obstacle else verdict,
        before=round(found.before, _DIGITS),
        after=round(found.after, _DIGITS),
        interval=(round(found.interval[0], _DIGITS), round(found.interval[1], _DIGITS)),
        p_value=found.p_value,
        cases=len(pairs),
        yardstick=Yardstick.PEOPLE if basis == _BY_PEOPLE else Yardstick.MACHINE,
        sentence="",
        title=name,
    )
    if obstacle:
        sentence = f"{name} can't be compared: {obstacle}."
    else:
        sentence = _sentence(name, change, basis, reworded=sum(sides.reworded for sides, *_ in marked))
    return change.model_copy(update={"sentence": sentence})


def _sentence(name: str, change: RateChange, basis: str, *, reworded: int) -> str:
    """It gives an interval only where people's verdicts support one."""
    before, after, cases = percent(change.before), percent(change.after), count(change.cases, "case")
    if reworded:
        cases += f", {reworded:,} of them with another prompt than before"
    if not change.before and not change.after:
        return f"{name}: none in either run, over {cases}, {basis}."
    if change.verdict is Finding.UNCLEAR:
        said = f"{name} show no clear change: {before} before and {after} after, which chance could explain"
    else:
        moved = "fell" if change.verdict is Finding.BETTER else "rose"
        said = f"{name} {moved} from {before} to {after}, which is more than chance"
    low, high = (f"{100 * end:+.1f}" for end in change.interval)
    reach = f"; the change is between {low} and {high} points" if change.yardstick is Yardstick.PEOPLE else ""
    return f"{said} ({cases}, {basis}{reach})."
