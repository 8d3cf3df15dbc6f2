"""What `compare` says of two runs, in the shape of its JSON. A key, once there, stays."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from pydantic import AwareDatetime, Field

from evals_tui.bundle.records.run import Run
from evals_tui.bundle.records.trial import Outcome
from evals_tui.fixture.base import Model
from evals_tui.pausing import pause_if_asked
from evals_tui.rates.changes import Changes, Detect, Finding, SharedCase, rate_changes
from evals_tui.rates.estimates import surveys_of
from evals_tui.rates.refusal_rates import Rates, refusal_rates
from evals_tui.report.case_changes import ComparedCase, compare_cases, is_wrong
from evals_tui.report.reasons import disclaimer
from evals_tui.report.run_score import RunScore
from evals_tui.responses.prompts import prompt_of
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

_NEW = "new and wrong"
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
            _NEW: [case for case in self.newly_wrong if case.new],
            "still wrong": self.still_wrong,
            "fixed": self.fixed,
        }
        return {kind: cases for kind, cases in groups.items() if cases or kind != _NEW}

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
    found = compare_cases(earlier, later)
    shared = [
        SharedCase(old, new)
        for new in later.cases
        if new.trials and (old := earlier.case(new.name)) and old.trials
    ]
    starts = before_run.start, after_run.start
    detect = _todays_detector([cue for start in starts for cue in start.cues], shared, before, after)
    return ComparisonReport(
        before=_run(earlier, [both.before for both in shared]),
        after=_run(later, [both.after for both in shared]),
        changes=rate_changes(shared, starts, detect, picked=_picked_for_being_wrong(earlier, later)),
        fixed=found.fixed,
        still_wrong=found.still_wrong,
        newly_wrong=found.newly_wrong,
        not_compared=found.not_compared,
        subject_diff=subject_diff(before, before_run, after, after_run),
        warnings=list(dict.fromkeys(map(storable, _warnings(earlier, later)))),
    )


def _todays_detector(cues: Sequence[Cue], shared: Sequence[SharedCase], *workspaces: Workspace) -> Detect:
    """With the cues that the runs recorded, and not this machine's, so that all machines say the same."""
    detect = load_detector(cues)
    cases = {response.id: side.case for both in shared for side in both for response in side.responses}
    found: dict[str, Refusal] = {}

    def label(response: ResponseScore) -> Refusal:
        pause_if_asked()
        if response.id not in found:
            output = response.trials[0].response_text  # Only one of the bundles may have all of a long one.
            text = max((workspace.text(output) for workspace in workspaces), key=len)
            found[response.id] = detect(text, prompt=prompt_of(cases[response.id]))
        return found[response.id]

    return label


def _picked_for_being_wrong(before: RunScore, after: RunScore) -> bool:
    """Whether the later run tried only cases that were wrong before, by `--only` or by naming them."""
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
