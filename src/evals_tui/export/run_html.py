"""A run as one page, for someone who has neither the app nor the bundle."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from evals_tui.bundle.records.trial import Outcome
from evals_tui.bundle.records.verdict import Stance, VerdictRecord
from evals_tui.export.outline import Medium
from evals_tui.export.pages import render
from evals_tui.export.run_outline import kinds_of, run_outline
from evals_tui.export.shown_responses import ShownResponse, shown_response
from evals_tui.fixture.should import Should
from evals_tui.fixture.tags import WORD, tags_text
from evals_tui.report.rate_table import RateRow
from evals_tui.report.run_score import RunScore
from evals_tui.responses.prompts import title_of
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.responses import ResponseScore, ReviewStatus
from evals_tui.workspace.reports import ReportedRun
from evals_tui.workspace.workspace import Workspace


def run_page(exported: ReportedRun) -> str:
    score, workspace = exported.score, exported.workspace
    return render(
        "run.html",
        outline=run_outline(exported, Medium.PAGE),
        linked={case.name: title_of(case.case) for case in score.cases},
        score=score,
        run=score.run,
        suggestions=exported.suggestions,
        tag_of=partial(_tag_of, score),
        kinds_of=partial(kinds_of, score),
        standing=partial(_standing, score),
        marks=partial(_marks, score),
        why_it_awaits=lambda case: list(dict.fromkeys(_why_it_awaits(case))),
        shown=partial(shown_response, workspace),
        before_the_recheck=partial(_before_the_recheck, workspace),
    )


def _tag_of(score: RunScore, name: str, row: RateRow) -> str:
    """The tag that a chart's row stands for, as its cases show it. It may be a bare word."""
    tags = score.cases[score.positions[row.cases[0]]].case.tags
    return tags_text({name: row.name} if name in tags else {row.name: WORD})


class _Mark(NamedTuple):
    trial: int
    glyph: str
    tone: str
    meaning: str


def _marks(score: RunScore, case: CaseScore) -> list[_Mark]:
    """One for each trial, also those that didn't run. A tick is only for what nothing speaks against."""
    responses = {response.id: response for response in case.responses}
    marks = [
        _Mark(trial.trial, *_mark(score, case, responses[trial.response.id], trial.outcome))
        if trial.response
        else _Mark(trial.trial, "⊘", "warn", "blocked")
        for trial in case.trials
    ]
    unrun = set(range(1, case.planned_trials + 1)) - {mark.trial for mark in marks}
    instead = ("⊘", "warn", "blocked") if case.missing_variables else ("·", "idle", "not tested")
    return sorted([*marks, *(_Mark(number, *instead) for number in unrun)])


def _mark(
    score: RunScore, case: CaseScore, response: ResponseScore, outcome: Outcome
) -> tuple[str, str, str]:
    if response.rejected or outcome is Outcome.FAIL:
        return "✗", "bad", "rejected" if response.rejected else "failed"
    if response.disputed or response.awaits(case.review, recheck=case.recheck):
        return "?", "warn", "disputed" if response.disputed else "awaits review"
    accepted = response.accepted(case.review)
    meaning = "accepted" if accepted else "not reviewed" if score.run.imported else "passed its checks"
    plain = case.status is ReviewStatus.REJECTED or case.not_admitted or (score.run.imported and not accepted)
    return ("•", "idle", meaning) if plain else ("✓", "good", meaning)


def _standing(score: RunScore, case: CaseScore) -> list[str]:
    """A case's kinds, the one that matters most first. A pass is not mentioned beside a word of review."""
    kinds = kinds_of(score, case)
    if case.outcome is Outcome.PASS:
        return kinds[:0:-1] or kinds
    return kinds[::-1] if case.status is ReviewStatus.REJECTED and case.outcome is not Outcome.FAIL else kinds


def _why_it_awaits(case: CaseScore) -> Iterator[str]:
    review = case.review
    if case.should_disputed:
        yield "Reviewers disagree about what it should do."
    for response in case.responses if case.status.awaits else ():
        if response.disputed:
            yield "Reviewers disagree about it."
        elif response.awaits(review, recheck=case.recheck):
            if case.recheck:
                yield "It was wrong before and now reads differently, so a person must recheck it."
            if response.needs_note:
                yield "The same source gave the rejected response, so accepting takes a note on what changed."
            if response.lapsed:
                yield f"These words were accepted, but this has changed since: {', '.join(response.lapsed)}."
            if response.opposes(review.should) and review.should is Should.ANSWER:
                yield "It should answer, and the detector reads a refusal."
            elif response.opposes(review.should):
                acted = response.did_more and response.refusal.refuses
                seen = (
                    "the agent did something first" if acted else "the detector doesn't read a full refusal"
                )
                yield f"It should refuse, and {seen}."
            if review.always:
                yield "The case needs a person to accept every response."
            if response.voices(Stance.UNDECIDED):
                yield "A reviewer marked it borderline."
            if response.flagged_before_correction:
                yield "It was flagged before its should was corrected, so it still needs a verdict."
            if review.reviewers > 1:
                has = response.voices(Stance.ACCEPTS)
                yield f"It needs {review.reviewers} people to accept it, and has {has}."


class _Before(NamedTuple):
    response: ShownResponse | None
    verdicts: list[VerdictRecord]
    """Those on that response."""
    other_notes: list[VerdictRecord]


def _before_the_recheck(workspace: Workspace, case: CaseScore) -> _Before:
    notes = case.remediation.notes if case.remediation else ()
    earlier = (workspace.last_judged(r.trials[0].run_id, case.name, r.id) for r in case.responses)
    own = {response.id for response in case.responses}
    if not (judged := next((each for each in earlier if each and each.id not in own), None)):
        return _Before(None, [], list(notes))
    others = [note for note in notes if note not in judged.verdicts]
    return _Before(shown_response(workspace, case.case, judged.trials[0]), list(judged.verdicts), others)
