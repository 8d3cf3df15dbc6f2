"""Whether people's verdicts speak against the detector's guess of how a rate changed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from evals_tui.pausing import pause_if_asked
from evals_tui.rates.changes import Finding
from evals_tui.rates.permutation import CaseCounts, difference
from evals_tui.scoring.measures import CountedTrial, Decision
from evals_tui.wording import count

_A_PATTERN = 3
"""Fewer verdicts than this say nothing of the responses that nobody read."""
_SPREAD = 0.6180339887
"""Its multiples fall evenly between whole numbers."""


class Trials(NamedTuple):
    """Those that count in a rate, from each of two runs."""

    before: Sequence[CountedTrial]
    after: Sequence[CountedTrial]

    @property
    def changed(self) -> "Trials":
        """Less those whose response both runs gave."""
        pause_if_asked()
        both = {trial.response.id for trial in self.before} & {trial.response.id for trial in self.after}
        return Trials(*([trial for trial in side if trial.response.id not in both] for side in self))

    def counts(self, wrong: Callable[[CountedTrial], bool]) -> CaseCounts:
        pause_if_asked()
        return CaseCounts.of(*([(trial.response.id, wrong(trial)) for trial in side] for side in self))


def doubt_about(guess: Finding, cases: Sequence[Trials], level: float) -> str | None:
    """A clause that says why the guess is in doubt, if it is."""
    if not any(trial.response.verdicts for case in cases for side in case for trial in side):
        return None
    if guess is not Finding.UNCLEAR and (overturned := _overturned(guess, cases)):
        return overturned
    earlier = _said([trial for case in cases for trial in case.before], flagged=False)
    own = [trial for case in cases for trial in case.changed.after]
    later = _said(own, flagged=False)
    if guess is Finding.WORSE and not later:
        # The later run may well have the faults that the detector missed in the earlier one, and more.
        flags = _said([trial for case in cases for side in case for trial in side], flagged=True)
        if 2 * sum(flags) > len(flags):
            return None
    rejected = sum(later) + sum(_said(own, flagged=True))
    if not (rejected if guess is Finding.UNCLEAR else any(earlier) or any(later)):
        return None
    shares = [sum(said) / len(said) if sum(said) >= _A_PATTERN else 0 for said in (earlier, later)]
    counts = [_as_if_read(case, shares, place * _SPREAD % 1) for place, case in enumerate(cases)]
    found = difference(counts, level).verdict
    if found is guess or (guess is Finding.UNCLEAR and found is Finding.BETTER):
        return None
    if not any(said := earlier + later if guess is not Finding.UNCLEAR else later):
        return f"reviewers rejected {count(rejected, 'new response')}, which could make it worse"
    return f"reviewers read {count(len(said), 'unflagged response')}, and rejected {sum(said):,}"


def _said(trials: Sequence[CountedTrial], *, flagged: bool) -> list[bool]:
    """For each distinct response that people decided, whether it is wrong."""
    read = (t for t in trials if t.flagged is flagged and t.response.verdicts)
    decided = (t for t in read if t.decision in (Decision.WRONG, Decision.RIGHT))
    return list({trial.response.id: trial.decision is Decision.WRONG for trial in decided}.values())


def _overturned(guess: Finding, cases: Sequence[Trials]) -> str | None:
    """A guess rests on the flags of the run that it blames, in the cases where that run has more of them."""
    later, flags = guess is Finding.WORSE, []
    for case in cases:
        counts = case.counts(lambda trial: trial.flagged)
        if counts.rise > 0 if later else counts.rise < 0:
            flags += [trial for trial in case[later] if trial.flagged]
    said = _said(flags, flagged=True)
    fine = said.count(False)
    if 2 * fine <= len(said) or (fine < _A_PATTERN and 2 * fine <= len({t.response.id for t in flags})):
        return None
    found = f"all {fine:,}" if fine == len(said) > 1 else f"{fine:,}"
    return f"reviewers read {count(len(said), 'flagged response')}, and found {found} fine"


def _as_if_read(case: Trials, shares: Sequence[float], draw: float) -> CaseCounts:
    """With people's verdicts, and with these shares of each run's new, unflagged and unread ones wrong."""
    sides = zip(case.changed, shares, strict=True)
    drawn = {trial.response.id for side, share in sides if draw < share for trial in side}

    def wrong(trial: CountedTrial) -> bool:
        if trial.decision in (Decision.WRONG, Decision.RIGHT):
            return trial.decision is Decision.WRONG
        return trial.flagged or trial.response.id in drawn

    return case.counts(wrong)
