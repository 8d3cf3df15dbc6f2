"""What changed between two runs."""

from collections.abc import Iterator

from rich.text import Text

from evals_tui.bundle.records.run import Run
from evals_tui.safe_text import one_line, visible
from evals_tui.tui.documents.diff import unified
from evals_tui.tui.documents.rate_table import rate_table
from evals_tui.tui.styles import stated
from evals_tui.tui.widgets.blocks import GAP, Block, bullet, field, heading
from evals_tui.wording import listing
from evals_tui.workspace.comparing import ComparedCase, ComparedSide, ComparisonReport

_MOST_CASES = 200
_MOST_TEXT = 300
_STYLES = {"better": "good", "fixed": "good", "worse": "bad", "still wrong": "warn"}


def run_name(run: Run) -> str:
    return run.label or f"{run.start.at.astimezone():%Y-%m-%d %H:%M:%S}"


def comparison_document(report: ComparisonReport) -> Iterator[Block]:
    groups = report.groups()
    yield from (Block(answer.sentence, _STYLES.get(answer.verdict, "")) for answer in report.answers())
    yield from (bullet("!", "warn", warning) for warning in report.warnings)
    tally = (
        Text.assemble((f"{len(cases):,} {name}", _STYLES.get(name, "bad") if cases else "muted"))
        for name, cases in groups.items()
    )
    yield from (GAP, Block(Text("   ").join(tally)))
    groups = {name: cases for name, cases in groups.items() if cases}
    for name, cases in groups.items():
        yield field(
            name.capitalize(), listing(case.case for case in cases), _STYLES.get(name, "bad"), width=15
        )
    yield Block(report.caveat, "muted")
    for name, rows in report.rates().items():
        yield from (GAP, *rate_table(name, rows))
    if report.before.usage or report.after.usage:
        yield from (GAP, heading("Usage"))
        for when, run in (("Before", report.before), ("After", report.after)):
            yield field(when, str(run.usage or "not given"), width=17)
    if report.subject_diff:
        yield from (GAP, heading("What was changed"), unified(report.subject_diff))
    for name, cases in groups.items():
        yield from (GAP, heading(name.capitalize()))
        for case in cases[:_MOST_CASES]:
            yield from _change(case, _STYLES.get(name, "bad"))
        if len(cases) > _MOST_CASES:
            yield Block(f"and {len(cases) - _MOST_CASES:,} more; evals-tui compare writes them all", "muted")
    if report.not_compared:
        yield from (GAP, field("Not compared", listing(report.not_compared, 10), "muted", width=14))


def _change(case: ComparedCase, style: str) -> Iterator[Block]:
    why = case.after.wrong or f"was {case.before.wrong if case.before else ''}"
    yield bullet("•", style, f"{case.case}: {why} ({case.counts})", "bold")
    if case.prompt:
        yield field("  Prompt", case.prompt[:_MOST_TEXT], width=10)
    yield field("  Before", _words(case.before), "muted", width=10)
    yield field("  After", _words(case.after), width=10)
    for note in case.notes:
        said = Text.assemble(
            stated(note.verdict), (f"  {one_line(note.reviewer, 40)}  ", "muted"), visible(note.note)
        )
        yield field("", said, width=10)


def _words(side: ComparedSide | None) -> str:
    if not side or side.response is None:
        return "(no response)"
    return one_line(" ".join(side.response.split()), _MOST_TEXT) or "(blank)"
