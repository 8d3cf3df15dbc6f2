"""What `compare` says of two runs, in the shape of its JSON. Keys are only ever added."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from pydantic import AwareDatetime, Field

from evals_tui.bundle.records.run import Run
from evals_tui.bundle.records.trial import Outcome
from evals_tui.fixture.base import Model
from evals_tui.fixture.should import Should
from evals_tui.pausing import pause_if_asked
from evals_tui.rates.changes import Both, Changes, Detect, Finding, rate_changes
from evals_tui.rates.estimates import surveys_of
from evals_tui.rates.refusal_rates import Rates, refusal_rates
from evals_tui.report.building import verdict_reports
from evals_tui.report.case_changes import Change, Side, compare, is_wrong
from evals_tui.report.reasons import disclaimer
from evals_tui.report.run_score import RunScore
from evals_tui.report.schema import VerdictReport
from evals_tui.responses.refusal.cues import Cue
from evals_tui.responses.refusal.detector import load_detector
from evals_tui.responses.refusal.labels import Refusal
from evals_tui.safe_text import storable
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.responses import ResponseScore
from evals_tui.scoring.usage import UsageTotals, run_usage
from evals_tui.wording import count, listing
from evals_tui.workspace.subjects import subject_diff
from evals_tui.workspace.workspace import Workspace

NEW = "new and wrong"
_NOTHING_COMPARED = "Nothing was compared: no case gave a response in both runs."


class Answer(NamedTuple):
    verdict: Finding
    sentence: str


class ComparedRun(Model):
    skill: str
    run_id: str
    label: str | None
    started_at: AwareDatetime
    refusal_rates: Rates
    """This and `usage` cover the cases that both runs tried."""
    usage: UsageTotals | None


class ComparedSide(Model):
    outcome: Outcome
    wrong: str | None
    """Why it is wrong, if it is."""
    problems: list[str]
    response: str | None
    """The one that is wrong, else the first."""
    response_id: str | None
    refusal: Refusal | None
    trials: int
    """Those that gave a response."""
    wrong_trials: int
    confirmed: bool
    """People rejected what is wrong, or accepted all of what is right."""

    @property
    def why(self) -> str:
        """`wrong`, with the problems."""
        return ": ".join(filter(None, (self.wrong, "; ".join(self.problems))))


class ComparedCase(Model):
    case: str
    prompt: str | None
    should: Should | None
    before: ComparedSide | None
    """None if the earlier run didn't try the case."""
    after: ComparedSide
    notes: list[VerdictReport]

    @property
    def new(self) -> bool:
        return not (self.before and self.before.trials)

    @property
    def counts(self) -> str:
        """`3/3 to 1/3 wrong, confirmed by a person`."""
        after = f"{self.after.wrong_trials}/{self.after.trials}"
        counts = (
            f"{self.before.wrong_trials}/{self.before.trials} to {after}"
            if self.before and not self.new
            else after
        )
        return f"{counts} wrong, {'confirmed' if self.after.confirmed else 'not confirmed'} by a person"


class ComparisonReport(Model):
    schema_name: Literal["evals_tui.comparison.v1"] = Field(default="evals_tui.comparison.v1", alias="schema")
    before: ComparedRun
    after: ComparedRun
    changes: Changes
    fixed: list[ComparedCase]
    still_wrong: list[ComparedCase]
    newly_wrong: list[ComparedCase]
    not_compared: list[str]
    subject_diff: str
    warnings: list[str]

    def groups(self) -> dict[str, list[ComparedCase]]:
        """The most urgent first. A wrong case that the earlier run didn't try is new, and wasn't broken."""
        groups = {
            "newly wrong": [case for case in self.newly_wrong if not case.new],
            NEW: [case for case in self.newly_wrong if case.new],
            "still wrong": self.still_wrong,
            "fixed": self.fixed,
        }
        return {kind: cases for kind, cases in groups.items() if cases or kind != NEW}

    @property
    def runs(self) -> dict[str, ComparedRun]:
        return {"Before": self.before, "After": self.after}

    def answers(self) -> list[Answer]:
        """What a comparison opens with: whether the change helped, in a sentence for each rate."""
        found = [Answer(change.verdict, change.sentence) for change in self.changes.named().values()]
        return found or [Answer(Finding.NOT_COMPARABLE, _NOTHING_COMPARED)]

    def is_worse(self, *, beyond_chance: bool) -> bool:
        """The rule of `--fail-on-worse`. What couldn't be compared is not known to be fine."""
        if beyond_chance:
            return any(each.verdict in (Finding.WORSE, Finding.NOT_COMPARABLE) for each in self.answers())
        return bool(self.newly_wrong) or not self.changes.named()

    def to_json(self) -> str:
        return self.model_dump_json(indent=2) + "\n"


def compare_runs(before: Workspace, before_run: Run, after: Workspace, after_run: Run) -> ComparisonReport:
    """The verdicts of both bundles count for both runs: else a rejected response that returns looks fixed."""
    verdicts = list({each.id: each for side in (before, after) for each in side.verdicts}.values())
    earlier, later = (
        side.score_aside(run.id, verdicts) for side, run in ((before, before_run), (after, after_run))
    )
    found = compare(earlier, later)
    shared = [
        Both(old, new) for new in later.cases if new.trials and (old := earlier.case(new.name)) and old.trials
    ]
    starts = before_run.start, after_run.start
    detect = _todays_detector([cue for start in starts for cue in start.cues], before, after)
    return ComparisonReport(
        before=_run(earlier, [both.before for both in shared]),
        after=_run(later, [both.after for both in shared]),
        changes=rate_changes(shared, starts, detect, picked=_picked_for_being_wrong(earlier, later)),
        fixed=list(map(_case, found.fixed)),
        still_wrong=list(map(_case, found.still_wrong)),
        newly_wrong=list(map(_case, found.newly_wrong)),
        not_compared=found.not_compared,
        subject_diff=subject_diff(before, before_run, after, after_run),
        warnings=list(dict.fromkeys(map(storable, _warnings(earlier, later)))),
    )


def _todays_detector(cues: Sequence[Cue], *workspaces: Workspace) -> Detect:
    """With the cues that the runs recorded, and not this machine's, so that all machines say the same."""
    detect = load_detector(cues)
    found: dict[str, Refusal] = {}

    def label(response: ResponseScore) -> Refusal:
        pause_if_asked()
        if response.id not in found:
            output = response.trials[0].response_text  # Only one of the bundles may have all of a long one.
            found[response.id] = detect(max((workspace.text(output) for workspace in workspaces), key=len))
        return found[response.id]

    return label


def _picked_for_being_wrong(before: RunScore, after: RunScore) -> bool:
    """Its start record says so, or every case that it names was wrong before, and others were not."""
    run = after.run
    if run.meant_whole or run.start.picked_by == "sample":
        return False
    if run.start.picked_by not in (None, "name"):
        return True
    wrong = {case.name for case in before.cases if is_wrong(case)}
    named = set(run.start.selected or ())
    return named <= wrong and any(case.responses and case.name not in wrong for case in before.cases)


def _run(score: RunScore, shared: Sequence[CaseScore]) -> ComparedRun:
    run = score.run
    return ComparedRun(
        skill=run.start.skill,
        run_id=storable(run.id),
        label=run.label,
        started_at=run.start.at,
        refusal_rates=refusal_rates(surveys_of(shared, run.start)),
        usage=run_usage(shared),
    )


def _case(change: Change) -> ComparedCase:
    sides = list(filter(None, (change.before, change.after)))
    notes = {
        verdict.id: verdict
        for side in sides
        for verdict in (
            *(side.score.remediation.notes if side.score.remediation else ()),
            *(side.response.verdicts if side.response else ()),
        )
    }
    score = change.after.score
    return ComparedCase(
        case=change.case,
        prompt=score.case.prompt or score.case.stdin,
        should=score.review.should,
        before=_side(change.before) if change.before else None,
        after=_side(change.after),
        notes=verdict_reports(sorted(notes.values(), key=lambda note: (note.at, note.id))),
    )


def _side(side: Side) -> ComparedSide:
    response = side.response
    return ComparedSide(
        outcome=side.score.outcome,
        wrong=side.wrong,
        problems=list(side.score.problems),
        response=response.text if response else None,
        response_id=response.id if response else None,
        refusal=response.refusal if response else None,
        trials=sum(len(each.trials) for each in side.score.responses),
        wrong_trials=side.wrong_trials,
        confirmed=side.confirmed,
    )


def _warnings(before: RunScore, after: RunScore) -> Iterator[str]:
    if before.run.order == after.run.order:
        yield "Both sides are the same run. Name another as BUNDLE@RUN."
    elif before.positions.keys().isdisjoint(after.positions):
        yield "The two runs have no case in common."
    for when, score in (("earlier", before), ("later", after)):
        yield from filter(None, [disclaimer(score.run.fixture)])
        if score.damage:
            yield f"The {when} run's bundle is damaged: {listing(score.damage, 2)}."
        if any(doubt.bars_ready for doubt in score.source_doubts):
            yield f"The {when} run may not be of the source that it names; see its report."
        if score.left_out:
            yield f"The {when} run is partial: {count(score.left_out, 'planned trial')} didn't run."
    for when, score in (("earlier", before), ("later", after)):
        if blocked := sum(t.outcome is Outcome.BLOCKED for case in score.cases for t in case.trials):
            yield f"The {when} run has {count(blocked, 'blocked trial')}, which no rate counts."
