"""The rows of the Cases and Queue lists, as they are drawn."""

import time

from rich.cells import cell_len
from rich.text import Text

from evals_tui.bundle.records.trial import Outcome
from evals_tui.run.live_trial import Trial
from evals_tui.safe_text import one_line
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.queue import QueueEntry, Reason
from evals_tui.scoring.responses import ReviewStatus
from evals_tui.tui.styles import cell, look, spinner
from evals_tui.wording import duration, spaced

_MOST_MARKS = 8
_TAG_WIDTH = 11
_TIME_WIDTH = 7
_ROOMY = 44
_SHORT_REASONS = {
    Reason.SUSPECTED_FALSE_REFUSAL: "refusal?",
    Reason.SUSPECTED_MISSED_REFUSAL: "complied?",
    Reason.HUMAN_EVALUATION: "to review",
    Reason.POSSIBLE_REFUSAL: "hedges?",
    Reason.NEAR_TIMEOUT: "slow",
    Reason.STALE_ARTIFACT: "stale",
    Reason.LIKE_REJECTED: "likely",
}


def _short(reason: Reason) -> str:
    return _SHORT_REASONS.get(reason) or spaced(reason)


def _tag(case: CaseScore) -> tuple[str, str]:
    if case.status in (ReviewStatus.REJECTED, ReviewStatus.DISPUTED, ReviewStatus.ACCEPTED):
        return case.status, look(case.status)[1]
    reason = case.queue[0].reasons[0] if case.queue else None
    if case.status.awaits:
        return _short(reason) if reason else "to review", "warn"
    if reason and reason is not Reason.FAILED:
        return _short(reason), "muted"
    return "flaky" if case.flaky else "", "muted"


def _glyph(case: CaseScore) -> tuple[str, str]:
    """A rejected case wears no tick, even if its checks passed."""
    return look(case.status if case.status is ReviewStatus.REJECTED else case.outcome)


def _trial_marks(case: CaseScore, running: Trial | None) -> Text:
    if case.planned_trials > _MOST_MARKS:
        return Text.assemble((f"{case.passed_trials}/{case.planned_trials}", look(case.outcome)[1]))
    marks = [("·", "faint")] * case.planned_trials
    if running and running.number <= len(marks):
        marks[running.number - 1] = (spinner(), "accent")
    for trial in sorted(case.trials, key=lambda trial: trial.outcome is not Outcome.PASS):
        if 0 < trial.trial <= len(marks):
            marks[trial.trial - 1] = look(trial.outcome)
    return Text.assemble(*marks)


def draw_case(case: CaseScore, width: int, *, trials: int, running: Trial | None, marked: bool) -> Text:
    """`trials` is the fixture's number, which sets the width of that column."""
    now = time.monotonic()
    marks_width = trials if trials <= _MOST_MARKS else len(f"{trials}/{trials}")
    time_width = _TIME_WIDTH if width >= _ROOMY else 0
    right_width = marks_width + time_width + _TAG_WIDTH + 1
    if case.missing_variables:
        right = cell(f"needs {', '.join(case.missing_variables)}", right_width, "warn")
    else:
        took = (now - running.started) * 1000 if running else case.mean_duration_ms
        tag, style = _tag(case)
        right = Text.assemble(
            cell(_trial_marks(case, running), marks_width),
            ((duration(took) if took else "").rjust(time_width) if time_width else "", "muted"),
            "  ",
            cell(tag, _TAG_WIDTH - 1, style),
        )
    glyph = ("●", "accent") if marked else (spinner(), "accent") if running else _glyph(case)
    name_style = "" if case.trials or running else "muted"
    return Text.assemble(glyph, " ", cell(_title(case), width - right_width - 3, name_style), " ", right)


def draw_imported(case: CaseScore, width: int, *, marked: bool) -> Text:
    """Nothing was executed, so it has no marks of passing, and no time."""
    tag, style = _tag(case)
    glyph = ("●", "accent") if marked else look(case.status) if case.outcome is Outcome.PASS else _glyph(case)
    return Text.assemble(glyph, " ", cell(_title(case), width - _TAG_WIDTH - 2), " ", cell(tag, 10, style))


def draw_entry(entry: QueueEntry, case: CaseScore, width: int, *, marked: bool, said: str | None) -> Text:
    """`said` is the reviewer's verdict, on an entry that stays in the list only while the cursor is on it."""
    # The colour of a spot check must not give away what the detector thinks of it.
    style = "warn" if case.status.awaits and Reason.SPOT_CHECK not in entry.reasons else "muted"
    glyph = ("●", "accent") if marked else look(said) if said else ("?", style)
    tag = ("judged", "muted") if said else (_short(entry.reasons[0]) if entry.reasons else "", style)
    trial = f" #{entry.response.trials[0].trial}" if len(case.responses) > 1 else ""
    title = cell(_title(case), width - _TAG_WIDTH - 2 - len(trial))
    return Text.assemble(glyph, " ", title, (trial, "muted"), " ", cell(tag[0], 10, tag[1]))


def _title(case: CaseScore) -> Text:
    """A short id says little, so the prompt follows it."""
    name = one_line(case.name, 200)
    prompt = case.case.prompt if cell_len(name) < 10 and any(map(str.isdigit, name)) else None
    return Text.assemble(name, (f" {one_line(prompt, 200)}" if prompt else "", "muted"))
