"""What a comparison of two runs says, wherever it is read."""

from collections.abc import Iterator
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
    said,
    tone_of,
)
from evals_tui.export.shown_responses import ShownResponse, shown_response
from evals_tui.fixture.models import Case
from evals_tui.pausing import pause_if_asked
from evals_tui.rates.changes import Finding
from evals_tui.rates.estimates import Estimate
from evals_tui.report.case_changes import ComparedCase, ComparedSide
from evals_tui.report.schema import VerdictReport
from evals_tui.wording import excerpt, listing, moment
from evals_tui.workspace.comparing import ComparisonReport, compare_runs
from evals_tui.workspace.workspace import Workspace

# A comment on a pull request takes about 65,000 characters.
MOST_IN_FULL = {Medium.TERMINAL: 3, Medium.MARKDOWN: 12, Medium.APP: 200}
_MOST_NAMED = {Medium.TERMINAL: 12, Medium.MARKDOWN: 200, Medium.APP: 200}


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

    def __init__(self, before: Workspace, before_run: Run, after: Workspace, after_run: Run) -> None:
        self.report = compare_runs(before, before_run, after, after_run)
        self._runs = {"Before": (before, before_run), "After": (after, after_run)}

    @cached_property
    def cases(self) -> dict[str, dict[str, Case]]:
        """As each run's fixture has them, by `Before` or `After` and then by name."""
        return {
            when: {case.name: case for case in run.fixture.cases} for when, (_, run) in self._runs.items()
        }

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
    sections = [
        Section("Cases", list(_names(report)) if medium is Medium.APP else []),
        _runs(report),
        _rates(report),
        Section("Subject files", [Verbatim(report.subject_diff, "diff")] if report.subject_diff else []),
        *([CASE_LIST] if on_a_page else (_group(compared, kind, groups[kind], medium) for kind in groups)),
        _not_compared(report, medium),
    ]
    return Outline(
        title=report.after.skill,
        about=Line("A comparison of two runs: ", ", ".join(f"{n:,} {kind}" for kind, n in tally.items())),
        headline=_whether_it_helped(report),
        lead=list(_answers(report)),
        tally=tally,
        caveat=_caveat(report, medium),
        warnings=report.warnings,
        sections=[section for section in sections if section.blocks],
        footer=Line(),
    )


def _answers(report: ComparisonReport) -> Iterator[Line]:
    """After the first, a rate that shows no clear change steps back."""
    for place, (finding, sentence) in enumerate(report.answers()):
        clear = finding is not Finding.UNCLEAR
        yield Line(Span(sentence, tone_of(finding) if clear else "dim" if place else ""))


def _whether_it_helped(report: ComparisonReport) -> Span:
    """It helped only if nothing is worse, and everything could be compared."""
    found = {answer.verdict for answer in report.answers()}
    if Finding.WORSE in found:
        mixed = Finding.BETTER in found
        return Span("The change helped in part, and hurt in part" if mixed else "The change hurt", "bad")
    if Finding.NOT_COMPARABLE in found:
        return Span("These runs can't tell whether the change helped", "warn")
    if Finding.BETTER in found:
        return Span("The change helped", "good")
    return Span("The change made no clear difference", "idle")


def _caveat(report: ComparisonReport, medium: Medium) -> str:
    """What keeps the counts of cases from being taken for the answer."""
    meaning = (
        "These count cases. A case is wrong if it failed or was rejected, or if the detector reads the "
        "opposite of what it should do and nobody accepted it. "
    )
    clear = any(answer.verdict in (Finding.BETTER, Finding.WORSE) for answer in report.answers())
    flipped = report.fixed or report.groups()["newly wrong"]
    chance = (
        "Where responses vary, some cases change sides by chance alone. " if flipped and not clear else ""
    )
    return f"{meaning if medium in Medium.FILES else ''}{chance}A comparison makes no claim of readiness."


def _names(report: ComparisonReport) -> Iterator[Line]:
    """The app's pane is small, so it names the first cases of each group before it shows any."""
    for kind, cases in report.groups().items():
        if cases:
            yield Line(Span(listing(case.case for case in cases), tone_of(kind)), label=kind.capitalize())


def _runs(report: ComparisonReport) -> Section:
    lines = []
    for when, run in report.runs.items():
        title = ", ".join(dict.fromkeys((run.skill, run.label or run.run_id)))
        usage = f" · {run.usage}" if run.usage else ""
        lines.append(Line(title, Span(f" · {moment(run.started_at)}{usage}", "dim"), label=when))
    return Section("The two runs", lines)


def _rates(report: ComparisonReport) -> Section:
    overall: dict[str, dict[str, Estimate]] = {}
    for when, run in report.runs.items():
        for title, rate in run.refusal_rates.named():
            overall.setdefault(title, {})[when] = rate.estimate
    return Section("Rates, as each run's own review has them", [Rates(overall)] if overall else [])


def _group(compared: Compared, kind: str, cases: list[ComparedCase], medium: Medium) -> Section:
    """Cases that someone wrote about come first."""
    cases, most = sorted(cases, key=lambda case: not case.notes), MOST_IN_FULL[medium]
    in_full = [
        Item(Span(case.case, "strong"), aside=case.counts, details=list(_both_sides(compared, case)))
        for case in cases[:most]
    ]
    title, rest = f"{kind.capitalize()} ({len(cases):,})", cases[most:]
    if rest and medium is Medium.MARKDOWN:
        names = listing((case.case for case in rest), _MOST_NAMED[medium])
        return Section(title, [*in_full, Line(names, label=f"Also {kind}")])
    return Section(title, [*in_full, *(Item(Span(case.case), aside=case.counts) for case in rest)])


def _both_sides(compared: Compared, case: ComparedCase) -> Iterator[Line]:
    pause_if_asked()
    sides, other_notes = compared.sides(case)
    if case.prompt:
        yield Line(Span(excerpt(case.prompt), "excerpt"), label="Prompt")
    for when, found, response, verdicts, other_verdicts in sides:
        lacking = "(blank)" if response else "(no response)" if found else "(not run)"
        yield Line(Span(excerpt(response.parts.answer if response else "") or lacking, "excerpt"), label=when)
        if response and response.parts.contents:
            yield Line(", ".join(response.parts.contents), label="With")
        if found and found.wrong:
            yield Line(Span(excerpt(found.why), "dim"), label="Wrong")
        yield from (Line(said(note), label="Verdict") for note in verdicts)
        yield from (
            Line(f"on another response of that run, {said(n)}", label="Verdict") for n in other_verdicts
        )
    yield from (Line(f"in another run, {said(note)}", label="Verdict") for note in other_notes)


def _not_compared(report: ComparisonReport, medium: Medium) -> Section:
    names = report.not_compared
    why = Line(Span("The later run blocked these, left them out, or no longer has them.", "dim"))
    lines = [why, Line(listing(names, _MOST_NAMED.get(medium, len(names))))] if names else []
    return Section(f"Not compared ({len(names):,})", lines)
