"""What a comparison of two runs says, wherever it is read."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from evals_tui.bundle.records.run import Run
from evals_tui.export.outline import (
    CASE_LIST,
    Item,
    Line,
    Medium,
    Outline,
    Rates,
    Section,
    Span,
    Verbatim,
    listed,
    said,
    tone_of,
)
from evals_tui.export.shown_responses import ShownResponse, shown_response
from evals_tui.fixture.models import Case
from evals_tui.pausing import pause_if_asked
from evals_tui.rates.changes import Finding, RateChange
from evals_tui.report.case_changes import ComparedCase, ComparedSide
from evals_tui.report.schema import VerdictReport
from evals_tui.responses.prompts import prompt_of, title_of
from evals_tui.scoring.measures import WRONG, Measure
from evals_tui.scoring.outcomes import worst
from evals_tui.wording import count, excerpt, listing, moment
from evals_tui.workspace.comparing import NOTHING_SHARED, ComparisonReport, compare_runs
from evals_tui.workspace.workspace import Workspace

# A comment on a pull request takes about 65,000 characters.
MOST_IN_FULL = {Medium.TERMINAL: 3, Medium.MARKDOWN: 12, Medium.APP: 200}
_MOST_NAMED = {Medium.TERMINAL: 12, Medium.MARKDOWN: 200, Medium.APP: 200}

RunIn = tuple[Workspace, Run]
"""A run, after the bundle that holds it."""


class ShownSide(NamedTuple):
    """A case in one of the two runs."""

    when: str
    found: ComparedSide | None
    response: ShownResponse | None
    verdicts: list[VerdictReport]
    """On the response that is shown."""
    other_verdicts: list[VerdictReport]
    """On the case's other responses in that run."""


class Compared:
    """The comparison of two runs, with the bundles that hold their responses in full."""

    def __init__(self, before: RunIn, after: RunIn, rate: Measure | None = None) -> None:
        self.report = compare_runs(*before, *after, rate)
        self._runs = {"Before": before, "After": after}

    @cached_property
    def cases(self) -> dict[str, dict[str, Case]]:
        """As each run's fixture has them, by `Before` or `After` and then by name."""
        return {when: {c.name: c for c in run.fixture.cases} for when, (_, run) in self._runs.items()}

    def title(self, name: str, most: int = 100) -> str:
        """What a case is shown by: its prompt, or else its name."""
        case = self.cases["After"].get(name) or self.cases["Before"][name]
        return excerpt(prompt_of(case), most) or name

    def titles(self, names: Iterable[str], most: int) -> str:
        """For a sentence. They are in quotes, as a prompt may have commas of its own."""
        return listing((f"“{self.title(name, 60)}”" for name in names), most)

    def context(self, name: str) -> Mapping[str, str]:
        """What a reviewer holds the case's responses against, such as a reference answer."""
        return self._runs["After"][1].fixture.review_of(self.cases["After"][name]).context

    def hide_readiness(self) -> None:
        """For a blind review: without the verdicts that are hidden, a run may only seem ready."""
        later = self.report.after.model_copy(update={"readiness": None})
        self.report = self.report.model_copy(update={"after": later})

    def sides(self, case: ComparedCase) -> tuple[list[ShownSide], list[VerdictReport]]:
        """Before and after, and the notes on responses that neither run has."""
        sides = [self._side("Before", case, case.before), self._side("After", case, case.after)]
        placed = {note.id for side in sides for note in (*side.verdicts, *side.other_verdicts)}
        return sides, [note for note in case.notes if note.id not in placed]

    def _side(self, when: str, case: ComparedCase, found: ComparedSide | None) -> ShownSide:
        if not found:
            return ShownSide(when, None, None, [], [])
        workspace, run = self._runs[when]
        trials = {t.response.id: t for t in reversed(run.trials_of(case.case)) if t.response}
        trial = trials.pop(found.response_id or "", None)
        return ShownSide(
            when,
            found,
            shown_response(workspace, self.cases[when][case.case], trial) if trial else None,
            [note for note in case.notes if note.response_id == found.response_id],
            [note for note in case.notes if note.response_id in trials],
        )


def comparison_outline(compared: Compared, medium: Medium) -> Outline:
    report, groups = compared.report, compared.report.groups()
    tally = {kind: len(cases) for kind, cases in reversed(groups.items())}
    on_a_page = medium is Medium.PAGE
    levels = {} if medium is Medium.APP else report.levels  # The app's list of runs has them.
    old, new = report.before.label, report.after.label
    about = f"From {old} to {new}: " if old and new else "A comparison of two runs: "
    sections = [
        Section("Cases", list(_names(compared)) if medium is Medium.APP else []),
        _runs(report),
        Section("Each run's rates, over the cases that both tried", [Rates(levels)] if levels else []),
        Section("Subject files", [Verbatim(report.subject_diff, "diff")] if report.subject_diff else []),
        *([CASE_LIST] if on_a_page else (_group(compared, kind, groups[kind], medium) for kind in groups)),
        _not_compared(compared, medium),
    ]
    return Outline(
        title=report.after.skill,
        about=Line(about, ", ".join(f"{n:,} {kind}" for kind, n in tally.items())),
        headline=_whether_it_helped(report),
        lead=[*_checks(compared, medium), *_answers(report)],
        tally=tally,
        guessed={kind for kind, cases in groups.items() if any(case.guessed for case in cases)},
        caveat=_caveat(report, medium),
        warnings=report.warnings,
        sections=[section for section in sections if section.blocks],
        footer=Line(),
    )


def _checks(compared: Compared, medium: Medium) -> Iterator[Line]:
    """What needs no statistics to be reported."""
    report = compared.report
    old, new = report.before.readiness, report.after.readiness
    if old and new and old is not new:
        yield Line("Readiness went from ", Span(old, "state"), " to ", Span(new, "state"), ".")
    for names, now in ((report.broke, "Broken, and failing"), (report.mended, "Mended, and passing")):
        if names:
            titles = [excerpt(title_of(compared.cases["After"][name]), 60) for name in names]
            cases = listed(names if medium is Medium.PAGE else titles)
            number = count(len(names), "required case")
            yield Line(Span(f"{now} every trial", "strong"), f": {number} (", *cases, ").")


def _worth_saying(report: ComparisonReport) -> list[RateChange]:
    """The rates that lead, and any other that shows something which those don't."""
    leading = list(report.leading.values())
    shown = {change.verdict for change in leading} | {Finding.UNCLEAR}
    return leading + [change for change in report.all_changes if change.verdict not in shown]


def _answers(report: ComparisonReport) -> Iterator[Line]:
    """What is settled comes first. Only that takes red or green."""
    changes = sorted(_worth_saying(report), key=lambda change: change.settled in (None, Finding.UNCLEAR))
    if not changes:
        yield Line(Span(f"Nothing was compared: {NOTHING_SHARED}.", "warn"))
    elif report.obstacle:
        yield Line(Span(f"The runs can't be compared: {report.obstacle}.", "warn"))
    for place, change in enumerate(() if report.obstacle else changes):
        if change.title == WRONG.title and _only_repeats_the_checks(change, report):
            yield Line(Span(f"Beyond the checks, wrong responses are unchecked; {change.to_go}.", "dim"))
        elif change.verdict is Finding.UNCLEAR and not change.doubt:
            yield Line(Span(change.sentence, "dim" if place else ""))
        else:
            yield Line(Span(change.sentence, tone_of(change.settled) if change.settled else ""))
        if change.rough:
            yield Line(Span("So few reads show the direction, but may overstate the size.", "dim"))


def _only_repeats_the_checks(wrong: RateChange, report: ComparisonReport) -> bool:
    """A guess at the wrong rate counts failed checks, which are no guess, and are reported as they are."""
    failure = report.changes["failure"]
    if not failure or not wrong.to_go or wrong.settled or wrong.doubt:
        return False
    return (wrong.before, wrong.after) == (failure.before, failure.after) != (0, 0)


def _whether_it_helped(report: ComparisonReport) -> Span:
    """It helped only if nothing is worse, or suspected to be, and everything could be compared."""
    changes = _worth_saying(report)
    found = {change.settled for change in changes}
    broke, mended = ([] if report.may_be_chance else each for each in (report.broke, report.mended))
    helped = Finding.BETTER in found or (mended and not report.obstacle)
    if Finding.WORSE in found or broke:
        return Span("The change helped in part, and hurt in part" if helped else "The change hurt", "bad")
    if Finding.NOT_COMPARABLE in found or not changes:
        return Span("These runs can't be compared", "warn")
    suspected = any(change.suspect for change in changes)
    newly_wrong = any(not case.guessed for case in report.groups()["newly wrong"])
    if helped and suspected:
        return Span("The change helped in part, and the rest is unchecked", "warn")
    if helped and (Finding.BETTER in found or not newly_wrong):
        return Span("The change helped", "good")
    old, new = report.before.readiness, report.after.readiness
    if old and new and old is not new:
        rose = worst((old, new)) is old
        return Span(f"Readiness {'rose' if rose else 'fell'}", "good" if rose and not suspected else "warn")
    if suspected or any(change.to_go for change in changes):
        return Span("Not settled yet", "warn" if suspected else "idle")
    return Span("The change made no clear difference", "idle")


def _caveat(report: ComparisonReport, medium: Medium) -> str:
    """What keeps the counts of cases from being taken for the answer."""
    confirmed = sum(case.after.confirmed for case in report.fixed)
    clear = any(c.doubt or c.verdict in (Finding.BETTER, Finding.WORSE) for c in report.all_changes)
    steady = (report.broke or report.mended) and not report.may_be_chance
    flipped = report.fixed or report.groups()["newly wrong"]
    sentences = {
        "A case counts as wrong if it failed or was rejected, or if the detector reads the opposite of what "
        "it should do and nobody accepted it.": medium in Medium.FILES,
        f"Of the {len(report.fixed):,} fixed, a person confirmed {confirmed:,}.": report.fixed,
        "Where responses vary, some cases change sides by chance alone.": flipped and not (clear or steady),
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _names(compared: Compared) -> Iterator[Line]:
    """The app's pane is small, so it names the first cases of each group before it shows any."""
    for kind, cases in compared.report.groups().items():
        if cases:
            yield Line(compared.titles((case.case for case in cases), 3), label=kind.capitalize())


def _runs(report: ComparisonReport) -> Section:
    lines = []
    for when, run in report.runs.items():
        title = ", ".join(dict.fromkeys((run.skill, run.label or run.run_id)))
        usage = f" · {run.usage}" if run.usage else ""
        lines.append(Line(title, Span(f" · {moment(run.started_at)}{usage}", "dim"), label=when))
    return Section("The two runs", lines)


def _group(compared: Compared, kind: str, cases: list[ComparedCase], medium: Medium) -> Section:
    """Cases that someone wrote about come first."""
    cases, most = sorted(cases, key=lambda case: not case.notes), MOST_IN_FULL[medium]
    in_full = [
        Item(
            Span(compared.title(case.case, 300), "strong"),
            aside=case.counts,
            details=list(_both_sides(compared, case, named=medium is not Medium.APP)),
        )
        for case in cases[:most]
    ]
    title, rest = f"{kind.capitalize()} ({len(cases):,})", cases[most:]
    if rest and medium is Medium.MARKDOWN:
        names = compared.titles((case.case for case in rest), _MOST_NAMED[medium])
        return Section(title, [*in_full, Line(names, label=f"Also {kind}")])
    named = [Item(Span(compared.title(case.case)), aside=case.counts) for case in rest]
    return Section(title, [*in_full, *named])


def _both_sides(compared: Compared, case: ComparedCase, *, named: bool) -> Iterator[Line]:
    pause_if_asked()
    sides, other_notes = compared.sides(case)
    if case.prompt and named:
        yield Line(Span(case.case, "dim"), label="Case")
    for when, found, response, verdicts, other_verdicts in sides:
        lacking = "(blank)" if response else "(no response)" if found else "(not run)"
        yield Line(Span(excerpt(response.parts.answer if response else "") or lacking, "excerpt"), label=when)
        if response and response.parts.contents:
            yield Line(", ".join(response.parts.contents), label="With")
        if found and found.wrong and not (verdicts and found.why == "rejected"):
            yield Line(Span(excerpt(found.why), "dim"), label="Wrong")
        yield from (Line(said(note), label="Verdict") for note in verdicts)
        for note in other_verdicts:
            yield Line(f"on another response of that run, {said(note)}", label="Verdict")
    yield from (Line(f"in another run, {said(note)}", label="Verdict") for note in other_notes)


def _not_compared(compared: Compared, medium: Medium) -> Section:
    cases, groups = compared.report.why_not_compared, dict[str, list[str]]()
    for name, why in cases.items():
        groups.setdefault(why, []).append(name)
    most = _MOST_NAMED.get(medium, len(cases))
    lines = [Line(Span(f"As {why}: ", "dim"), compared.titles(names, most)) for why, names in groups.items()]
    return Section(f"Not compared ({len(cases):,})", lines)
