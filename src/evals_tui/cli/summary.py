"""Print the summary of a run, of one run among many, or of a comparison."""

import shlex
import shutil
import sys
from collections.abc import Iterable

from evals_tui.bundle.records.run import Run
from evals_tui.bundle.records.trial import Outcome
from evals_tui.cli.console import Part, say, status
from evals_tui.export.exported import Exported
from evals_tui.export.outline import Line, Medium, Outline, Section, Span, tone_of
from evals_tui.export.plain_text import text_rows, title_of
from evals_tui.export.run_outline import run_outline
from evals_tui.report.reasons import disclaimer, readiness_reasons
from evals_tui.report.run_score import RunScore
from evals_tui.safe_text import one_line
from evals_tui.scoring.outcomes import Readiness
from evals_tui.skills.batch_run import FixtureResult, NotScored
from evals_tui.wording import count
from evals_tui.workspace.reports import warnings_of

_STATUS_WIDTH = 18
_MOST_ITEMS = 15
_MOST_LINES = 40
_COLOURS = {"strong": "bold", "dim": "dim", "good": "green", "bad": "red", "warn": "yellow"}


def titled(run: Run) -> str:
    return f"{run.id} ({run.label})" if run.label else run.id


def print_summary(exported: Exported, *, new_bundle: bool) -> None:
    """It ends with the answer, since the end is what stays on a terminal's screen."""
    outline, score = run_outline(exported, Medium.TERMINAL), exported.score
    _print([Span(outline.title, "strong"), Span(": "), *outline.tally_line.spans], "\n")
    for text in filter(None, ("".join(span.text for span in outline.about.spans), outline.caveat)):
        _print([Span(text, "dim")])
    _print_sections(outline)
    _print([Span("Readiness: ", "strong"), outline.headline], "\n")
    for line in (*outline.reasons, *([Line(outline.disclaimer)] if outline.disclaimer else [])):
        _print(line.spans, "  ")
    bundle = str(exported.workspace.bundle.root)
    say("\nBundle: ", one_line(bundle), " (new)" if new_bundle else "", (f"  run {score.run.id}", "dim"))
    if score.queue:
        say(f"Review {count(len(score.queue), 'response')} with: evals-tui ", one_line(shlex.quote(bundle)))


def print_comparison(outline: Outline) -> None:
    for line in outline.lead:
        _print(line.spans)
    _print_sections(outline)
    _print([outline.headline, Span(": "), *outline.tally_line.spans, Span(".")], "\n")
    _print([Span(outline.caveat)])


def _print_sections(outline: Outline) -> None:
    for section in (*outline.sections, Section("Warnings", [Line(each) for each in outline.warnings])):
        if section.blocks:
            _print([Span(title_of(section), "strong")], "\n")
        for margin, spans in text_rows(section.cut_to(_MOST_ITEMS), _MOST_LINES, "  "):
            _print(spans, margin)


def _print(spans: Iterable[Span], margin: str = "") -> None:
    def part(span: Span) -> Part:
        if span.style == "excerpt":
            return one_line(span.text, max(shutil.get_terminal_size((120, 24)).columns - len(margin), 40))
        style = tone_of(span.text) if span.style == "state" else span.style
        return one_line(span.text), _COLOURS.get(style, "")

    say(margin, *map(part, spans))


def print_line_of(result: FixtureResult) -> None:
    """One of many fixtures, with the first reason why it isn't READY."""
    path = one_line(str(result.path))
    if isinstance(result, NotScored):
        say(("NOT RUN".ljust(_STATUS_WIDTH), "red"), path)
    else:
        score = result.score
        facts = ["unchanged, so not run again" if result.skipped else _tally(score)]
        facts += [] if score.run.fixture.evaluates_a_skill else ["no evaluation of a skill"]
        warnings = set(warnings_of(result.workspace, score)) - {disclaimer(score.run.fixture)}
        facts += [count(len(warnings), "warning")] if warnings else []
        say(status(score.readiness, _STATUS_WIDTH), path, (f"  {'; '.join(facts)}", "dim"))
        if score.readiness is not Readiness.READY:
            say(" " * _STATUS_WIDTH, one_line(readiness_reasons(score)[0]))
    sys.stdout.flush()


_WORDS = {
    Outcome.PASS: "passed",
    Outcome.FAIL: "failed",
    Outcome.BLOCKED: "blocked",
    Outcome.NOT_TESTED: "not tested",
}


def _tally(score: RunScore) -> str:
    if score.run.imported:
        return "imported. Nothing was executed."
    outcomes = score.outcomes
    return ", ".join(
        f"{outcomes[o]:,} {word}" for o, word in _WORDS.items() if outcomes[o] or o is Outcome.PASS
    )
