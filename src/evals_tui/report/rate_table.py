"""Rates by run or by tag, ranked and scaled: what the command line, the app and the exports draw."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from evals_tui.fixture.tags import WORD
from evals_tui.rates.estimates import Basis, Estimate, estimates_of, scale_of, shared_title, surveys_of
from evals_tui.report.run_score import RunScore
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.measures import MEASURES, Measure

WORDS = "tags"
"""To group by this name is to group by the tags that are bare words."""
UNTAGGED = "(none)"


class RateRow(NamedTuple):
    """A run, or its cases with one value of a tag. It keeps no response, so a trend can hold many."""

    name: str
    estimates: dict[Measure, Estimate]
    cases: tuple[str, ...] = ()
    """For a tag, the names of its cases."""
    untagged: bool = False
    """These are the cases that lack the tag."""


class Bar(NamedTuple):
    row: RateRow
    estimate: Estimate


class Chart(NamedTuple):
    """One rate, with a bar for each row that has it."""

    measure: Measure
    groups: dict[Basis, list[Bar]]
    """The firmest basis first, and in each the worst first: a guess is never ranked against a count."""
    scale: float
    """The rate at the right edge; 0 if no row has a rate to draw."""

    @property
    def title(self) -> str:
        return shared_title([bar.estimate for bar in self.bars])

    @property
    def bars(self) -> list[Bar]:
        return [bar for group in self.groups.values() for bar in group]


def tag_names(cases: Iterable[CaseScore]) -> list[str]:
    """What the cases can be grouped by, in the order in which they have it."""
    tags = dict.fromkeys(tag for case in cases for tag in case.case.tags.items())
    with_values = {name for name, value in tags if value != WORD}
    return list(dict.fromkeys(name if name in with_values else WORDS for name, _ in tags))


def tag_rows(score: RunScore, name: str) -> list[RateRow]:
    """A row for each value, and one for the cases without; none if no case has the tag."""
    by_words = name == WORDS and not any(name in case.case.tags for case in score.cases)
    groups: dict[str | None, list[CaseScore]] = {}
    for case in score.cases:
        tags = case.case.tags
        words: list[str | None] = [word for word, value in tags.items() if value == WORD] if by_words else []
        for value in words or [tags.get(name)]:
            groups.setdefault(value, []).append(case)
    return [
        RateRow(
            value or UNTAGGED,
            estimates_of(surveys_of(group, score.run.start)),
            tuple(case.name for case in group),
            untagged=value is None,
        )
        for value, group in groups.items()
        if any(groups)
    ]


def charts(rows: Sequence[RateRow], measures: Iterable[Measure] = MEASURES) -> Iterator[Chart]:
    """One for each of these rates that some row has."""
    for measure in measures:
        bars = [Bar(row, estimate) for row in rows if (estimate := row.estimates.get(measure))]
        bars.sort(key=lambda bar: (-bar.estimate.bar, -(bar.estimate.found or 0)))
        groups = {basis: same for basis in Basis if (same := [b for b in bars if b.estimate.basis is basis])}
        if bars:
            yield Chart(measure, groups, scale_of(bar.estimate for bar in bars))


def bar_text(estimate: Estimate, scale: float, width: int) -> str:
    """Solid up to the rate, with a whisker to the interval's end; hatched for a guess."""

    def cells(share: float) -> int:
        return max(round(share / scale * width), 1) if share else 0

    if not estimate.interval:
        return ("▒" * cells(estimate.bar)).ljust(width)
    solid, reach = cells(estimate.bar), cells(estimate.interval[1])
    return ("█" * solid + ("┤".rjust(reach - solid, "─") if reach > solid else "")).ljust(width)
