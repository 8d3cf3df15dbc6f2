"""A comparison as a file: Markdown for a pull request, a page to read, or JSON."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from evals_tui.bundle.records.run import Run
from evals_tui.errors import EvalsError
from evals_tui.export.answers import whether_it_helped
from evals_tui.export.exporting import format_of
from evals_tui.export.markdown import bullets, document, fenced, inline, rates_table, section
from evals_tui.export.pages import render
from evals_tui.export.phrases import moment, said
from evals_tui.export.shown_responses import ShownResponse, shown_response
from evals_tui.fixture.models import Case
from evals_tui.rates.estimates import scale_of
from evals_tui.report.schema import VerdictReport
from evals_tui.wording import listing
from evals_tui.workspace.comparing import ComparedCase, ComparedRun, ComparedSide, ComparisonReport
from evals_tui.workspace.workspace import Workspace

# A forge takes about 65,000 characters in a comment.
_MOST_IN_FULL = 12
_LONGEST_TEXT = 280
_MOST_NAMED = 200


class _Side(NamedTuple):
    when: str
    found: ComparedSide | None
    response: ShownResponse | None
    verdicts: list[VerdictReport]
    """On the response that is shown."""
    other_verdicts: list[VerdictReport]
    """On the case's other responses in that run."""


@dataclass(frozen=True)
class _Source:
    when: str
    workspace: Workspace
    compared: ComparedRun

    @cached_property
    def _run(self) -> Run:
        return self.workspace.find_run(self.compared.run_id)

    @cached_property
    def cases(self) -> dict[str, Case]:
        return {case.name: case for case in self._run.fixture.cases}

    def side(self, case: ComparedCase, found: ComparedSide | None) -> _Side:
        trials = {
            t.response.id: t for t in reversed(self._run.trials_of(case.case) if found else ()) if t.response
        }
        trial = trials.pop(found.response_id or "", None) if found else None
        return _Side(
            self.when,
            found,
            shown_response(self.workspace, self.cases[case.case], trial) if trial else None,
            [note for note in case.notes if found and note.response_id == found.response_id],
            [note for note in case.notes if note.response_id in trials],
        )


class Compared:
    """A report, with the bundles that hold its responses in full."""

    def __init__(self, report: ComparisonReport, before: Workspace, after: Workspace) -> None:
        self.report = report
        self.before, self.after = (
            _Source("Before", before, report.before),
            _Source("After", after, report.after),
        )

    def sides(self, case: ComparedCase) -> tuple[list[_Side], list[VerdictReport]]:
        """With the notes on responses that neither run has."""
        sides = [self.before.side(case, case.before), self.after.side(case, case.after)]
        placed = {note.id for side in sides for note in (*side.verdicts, *side.other_verdicts)}
        return sides, [note for note in case.notes if note.id not in placed]


def writer_for(output: Path) -> Callable[[Compared], str]:
    writers: dict[str, Callable[[Compared], str]] = {
        "md": _markdown,
        "html": _page,
        "json": lambda compared: compared.report.to_json(),
    }
    if (chosen := format_of(output)) not in writers:
        raise EvalsError(f"{output}: a comparison is written as .md, .html or .json")
    return writers[chosen]


def _page(compared: Compared) -> str:
    report = compared.report
    return render(
        "comparison.html",
        report=report,
        compared=compared,
        helped=whether_it_helped(report),
        tally={kind: len(cases) for kind, cases in report.groups().items()},
        scale=scale_of(rate.estimate for both in report.rates().values() for _, rate in both),
    )


def _markdown(compared: Compared) -> str:
    report = compared.report
    rates = [
        (f"{name}, {when.lower()}", rate) for name, both in report.rates().items() for when, rate in both
    ]
    return document(
        f"# {inline(report.after.skill)}: {whether_it_helped(report).words.lower()}",
        *(inline(answer.sentence) for answer in report.answers()),
        bullets([_run("Before", report.before), _run("After", report.after)]),
        *section("Warnings", bullets(list(map(inline, report.warnings)))),
        *section("Rates, as each run's own review has them", rates_table(rates)),
        *section("Subject files", report.subject_diff and fenced(report.subject_diff, "diff")),
        *(block for kind, cases in report.groups().items() for block in _group(compared, kind, cases)),
        *section("Not compared", inline(listing(report.not_compared, _MOST_NAMED))),
        f"{report.headline}. {report.caveat}",
    )


def _run(when: str, run: ComparedRun) -> str:
    usage = f"\n  - {inline(str(run.usage))}" if run.usage else ""
    return f"**{when}**: {inline(run.title)}, {moment(run.started_at)}{usage}"


def _group(compared: Compared, kind: str, cases: list[ComparedCase]) -> list[str]:
    """Cases that someone wrote about come first."""
    cases = sorted(cases, key=lambda case: not case.notes)
    rest = [case.case for case in cases[_MOST_IN_FULL:]]
    more = f"Also {kind}: {inline(listing(rest, _MOST_NAMED))}." if rest else ""
    in_full = (_case(compared, case) for case in cases[:_MOST_IN_FULL])
    return section(f"{kind.capitalize()} ({len(cases):,})", *in_full, more)


def _case(compared: Compared, case: ComparedCase) -> str:
    sides, other_notes = compared.sides(case)
    lines = [f"**Prompt**: {inline(case.prompt, _LONGEST_TEXT)}"] if case.prompt else []
    lines += [f"**Trials**: {case.counts}", *map(_side, sides)]
    lines += [f"**In another run**: {inline(said(note))}" for note in other_notes]
    return f"### {inline(case.case)}\n\n{bullets(lines)}"


def _side(side: _Side) -> str:
    if not side.found:
        return f"**{side.when}**: not run"
    parts = side.response.parts if side.response else None
    lines = [f"**{side.when}**: {inline(parts.answer if parts else '', _LONGEST_TEXT) or '*blank*'}"]
    lines += [f"With {', '.join(parts.contents)}"] if parts and parts.contents else []
    lines += [f"Wrong: {inline(side.found.why, _LONGEST_TEXT)}"] if side.found.wrong else []
    lines += [f"Verdict: {inline(said(note))}" for note in side.verdicts]
    lines += [f"On another of its responses: {inline(said(note))}" for note in side.other_verdicts]
    return "\n  - ".join(lines)
