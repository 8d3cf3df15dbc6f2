"""What a summary says, apart from how it is drawn. All text in it is plain, and each renderer escapes it.

`run_outline` and `comparison_outline` write one. `plain_text` (for the terminal and the app), `markdown`
and `templates/outline.html` draw it.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from enum import Flag, auto
from itertools import groupby
from typing import Literal, NamedTuple

from evals_tui.bundle.records.verdict import VerdictRecord
from evals_tui.rates.estimates import Estimate, scale_of
from evals_tui.report.rate_table import Chart
from evals_tui.report.schema import VerdictReport
from evals_tui.scoring.responses import ResponseScore
from evals_tui.wording import listing, spaced

Tone = Literal["good", "bad", "warn", "idle"]
Style = Literal["", "strong", "dim", "code", "state", "case", "excerpt", Tone]
"""A `state` is a word such as FAIL, drawn in its tone. A `case` is a case's name, which the page links. An
`excerpt` is the start of a prompt or a response, which a terminal may cut to its width."""

_TONES: dict[Tone, str] = {
    "good": "ready pass passed_checks proven accepted acceptable correct_refusal resolved fixed better",
    "bad": "not_ready not_established fail failed rejected false_refusal missed_refusal defect open "
    "newly_wrong new_and_wrong worse",
    "idle": "not_tested missing orphaned exempt not_compared not_flagged unclear",
}
_TONE_OF = {spaced(word): tone for tone, words in _TONES.items() for word in words.split()}
_TAGS_IN_TEXT = 3


def tone_of(state: str) -> Tone:
    """Of an outcome, a verdict, a status or a readiness. What isn't listed calls for attention."""
    return _TONE_OF.get(spaced(state).lower(), "warn")


class Medium(Flag):
    """Where an outline will be read. That decides which sections it has, but not their words."""

    TERMINAL = auto()
    APP = auto()
    MARKDOWN = auto()
    PAGE = auto()
    FILES = MARKDOWN | PAGE


class Span(NamedTuple):
    text: str
    style: Style = ""


class Line:
    """A sentence or, with a label, a named fact."""

    def __init__(self, *parts: str | Span, label: str = "") -> None:
        spans = (part if isinstance(part, Span) else Span(part) for part in parts)
        self.spans = [span for span in spans if span.text]
        self.label = label

    def __str__(self) -> str:
        return "".join(span.text for span in self.spans)


class Verbatim(NamedTuple):
    """Text that keeps its lines: a whole response, or a unified diff."""

    text: str
    language: Literal["", "diff"] = ""


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Span]]


class Item(NamedTuple):
    """An entry of a list, such as a case, a claim or a cause. Long lists are cut, or folded on the page."""

    name: Span
    state: str = ""
    aside: str = ""
    """A few words beside the name."""
    about: str = ""
    """What the name stands for, such as a case's prompt."""
    details: Sequence[Line | Verbatim] = ()
    verdicts: Sequence[VerdictRecord] = ()
    cases: Mapping[str, str] = {}
    """The cases that it concerns, each with its state if it has one. Only the page names them all."""


class Rates(NamedTuple):
    """Bars on the page, and tables elsewhere."""

    overall: Mapping[str, Mapping[str, Estimate]]
    """By the rate's title, and then by a label such as `Before`, which is empty where there is one run."""
    by_tag: Mapping[str, Sequence[Chart]] = {}

    @property
    def scale(self) -> float:
        bars = [bar.estimate for charts in self.by_tag.values() for chart in charts for bar in chart.bars]
        return scale_of([*bars, *(each for sides in self.overall.values() for each in sides.values())])

    def tables(self) -> Iterator[Table]:
        rows = [
            _rate_row(f"{title}, {label.lower()}" if label else title, estimate)
            for title, sides in self.overall.items()
            for label, estimate in sides.items()
        ]
        yield Table(("Mistake", "Share", "Rests on"), rows)
        for tag, charts in list(self.by_tag.items())[:_TAGS_IN_TEXT]:
            for chart in charts:
                rows = [_rate_row(bar.row.name, bar.estimate) for bar in chart.bars]
                yield Table((f"{chart.title} by {tag}", "Share", "Rests on"), rows)


def _rate_row(name: str, estimate: Estimate) -> list[Span]:
    return [Span(name), Span(estimate.shown, "strong"), Span(estimate.grounds)]


Block = Line | Item | Verbatim | Table | Rates


class Section(NamedTuple):
    """One that has no blocks is left out."""

    title: str
    blocks: Sequence[Block]
    counts: Mapping[str, int] = {}
    """How many of its items are in each state, to show beside the title."""

    def groups(self) -> list[tuple[str, list[Block]]]:
        """Neighbouring blocks of one class together, under the name of that class."""
        return [(kind.__name__, list(same)) for kind, same in groupby(self.blocks, type)]

    def cut_to(self, most: int) -> list[Block]:
        """Its blocks, with a line that counts the rest if it has more than so many items."""
        places = [place for place, block in enumerate(self.blocks) if isinstance(block, Item)]
        if not (rest := places[most:]):
            return list(self.blocks)
        more = Line(Span(f"and {len(rest):,} more", "dim"))
        return [*self.blocks[: rest[0]], more, *self.blocks[rest[-1] + 1 :]]


CASE_LIST = Section("Cases", [Line()])
"""Stands where a page has its list of cases, which no other medium has."""


@dataclass(frozen=True, kw_only=True)
class Outline:
    title: str
    about: Line
    disclaimer: str = ""
    headline: Span
    """The answer in a few words, in its tone. An import has none, since it checks nothing."""
    lead: Sequence[Line]
    """The answer in sentences."""
    reasons: Sequence[Line] = ()
    tally: Mapping[str, int]
    """How many cases there are of each kind."""
    guessed: Set[str] = frozenset()
    """The kinds that take no red or green: the detector's guesses, and passes of which some are in doubt."""
    caveat: str
    """What to know so as not to misread the tally."""
    warnings: Sequence[str]
    sections: Sequence[Section]
    footer: Line

    def tone_of(self, kind: str) -> Tone:
        return "idle" if kind in self.guessed else tone_of(kind)

    @property
    def tally_line(self) -> Line:
        """`12 fixed, 3 still wrong`."""
        counts = [Span(f"{n:,} {kind}", self.tone_of(kind) if n else "dim") for kind, n in self.tally.items()]
        return Line(*joined(counts, ", "))


def joined(parts: Sequence[str | Span], between: str) -> list[str | Span]:
    """Like `str.join`, for the parts of a line. Empty parts are left out."""
    return [piece for part in parts if part for piece in (between, part)][1:]


def listed(cases: Sequence[str], most: int = 5) -> list[str | Span]:
    """Like `listing`, for cases in a line."""
    named = joined([Span(name, "case") for name in cases[:most]], ", ")
    return [*named, f" and {len(cases) - most:,} more" if cases[most:] else ""]


def with_links(sentence: str, cases: Iterable[str]) -> list[Span]:
    """The sentence, with these names as cases wherever they stand after its first colon or full stop."""
    head, *rest = re.split(r"(?<=[:.]) ", sentence, maxsplit=1)
    names = sorted((name for name in cases if name in sentence), key=len, reverse=True)
    # A name that is a number must not be taken for a count, as in "and 4 more".
    each = (re.escape(name) + (r"(?=[,.](?!\d)| and )" if name.isdigit() else r"(?=[ ,.])") for name in names)
    parts = (
        re.split(f"(?<= )({'|'.join(each)})", f" {rest[0]}") if names and rest else [sentence[len(head) :]]
    )
    return [Span(head), *(Span(part, "case" if place % 2 else "") for place, part in enumerate(parts))]


def said(verdict: VerdictRecord | VerdictReport) -> str:
    """`false refusal, by example, fix in policy: the note`."""
    place = f", fix in {verdict.fix_in}" if verdict.fix_in else ""
    note = f": {verdict.note}" if verdict.note else ""
    missed = f" (missed: {'; '.join(verdict.missed)})" if verdict.missed else ""
    return f"{spaced(verdict.verdict or '')}, by {verdict.reviewer}{place}{note}{missed}"


def trial_numbers(response: ResponseScore) -> str:
    """`trials 1, 2`."""
    numbers = dict.fromkeys(str(trial.trial) for trial in response.trials)
    return f"{'trials' if len(numbers) > 1 else 'trial'} {listing(numbers, 10)}"
