"""Record what a person says of responses."""

import getpass
import os
from collections.abc import Sequence, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from evals_tui.bundle.records.record import now
from evals_tui.bundle.records.standing import person, records_on, standing, to_replace, verdict_by
from evals_tui.bundle.records.verdict import FixIn, Stance, Verdict, VerdictRecord
from evals_tui.errors import EvalsError
from evals_tui.fixture.base import Choice
from evals_tui.fixture.spelling import suggestion
from evals_tui.masking import Masker
from evals_tui.report.run_score import RunScore
from evals_tui.run.git import git
from evals_tui.safe_text import storable
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.responses import ResponseScore
from evals_tui.wording import count
from evals_tui.workspace.workspace import Workspace

C = TypeVar("C", bound=Choice)
LONGEST_NOTE = 1_000_000


@dataclass(frozen=True)
class Reviewer:
    """A person who gives verdicts. Nothing checks their name."""

    name: str
    is_login: bool = False
    """A login is often shared, so it will do only where one reviewer is enough."""

    def check_for(self, case: CaseScore) -> None:
        if self.is_login and case.review.reviewers > 1:
            raise EvalsError(
                f"{case.name} needs {case.review.reviewers} different reviewers, so a login won't do as a "
                "name; give --reviewer NAME or set EVALS_TUI_REVIEWER"
            )


def stored_note(note: str, masker: Masker) -> str:
    if len(note) > LONGEST_NOTE:
        raise EvalsError(f"the note is longer than the limit of {LONGEST_NOTE:,} characters")
    return masker.text(note).strip()


def find_reviewer(given: str | None, near: Path) -> Reviewer:
    for name in (given, os.environ.get("EVALS_TUI_REVIEWER")):
        if name and name.strip():
            return Reviewer(storable(name.strip()))
    folder = next(place for place in (near, *near.parents) if os.path.isdir(place))
    if name := (git(folder, "config", "user.name") or "").strip():
        return Reviewer(storable(name))
    try:
        return Reviewer(getpass.getuser(), is_login=True)
    except (KeyError, OSError):
        return Reviewer(f"user {os.getuid()}", is_login=True)


@dataclass(frozen=True)
class NewVerdict:
    run_id: str
    case: CaseScore
    response_id: str
    verdict: Verdict | None
    """None takes the reviewer's verdict back."""
    note: str | None = None
    """None keeps the note and `fix_in` of the reviewer's earlier verdict, unless this one now accepts."""
    fix_in: FixIn | None = None
    overrule: bool = False
    missed: Sequence[int] | None = None
    """Points of the rubric, from 1. None keeps those of the reviewer's earlier rejection."""
    others_hidden: bool = False
    """The app showed nothing of other people's verdicts on the response."""

    @property
    def response(self) -> ResponseScore:
        return next(each for each in self.case.responses if each.id == self.response_id)


def save_verdicts(
    workspace: Workspace, new_verdicts: Sequence[NewVerdict], reviewer: Reviewer, via: Literal["tui", "cli"]
) -> list[VerdictRecord]:
    """Save them all, or none. They are on disk when this returns."""
    masker = Masker()
    runs = {run.id: run for run in workspace.runs}

    def sharing(new: NewVerdict) -> Set[str]:
        return runs[new.run_id].sharing(new.case.name, new.response_id) if new.run_id in runs else set()

    def records(stored: Sequence[VerdictRecord]) -> list[VerdictRecord]:
        earlier = records_on((each.response_id for each in new_verdicts), stored)
        return [
            _record(each, earlier[each.response_id], sharing(each), reviewer, via, masker)
            for each in new_verdicts
        ]

    return workspace.add_verdicts(records)


def _record(
    new_verdict: NewVerdict,
    earlier: list[VerdictRecord],
    other_cases: Set[str],
    reviewer: Reviewer,
    via: Literal["tui", "cli"],
    masker: Masker,
) -> VerdictRecord:
    case, verdict, note, fix_in = new_verdict.case, new_verdict.verdict, new_verdict.note, new_verdict.fix_in
    seen, needs_note = new_verdict.response.seen, new_verdict.response.needs_note
    reviewer.check_for(case)
    if new_verdict.overrule and not (verdict and note and note.strip()):
        raise EvalsError("overruling takes a verdict and a note that says why")
    replaces = to_replace(
        earlier, reviewer.name, overrule=new_verdict.overrule, other_cases=other_cases, seen=seen
    )
    if verdict is None and not any(record.verdict and record.id in replaces for record in earlier):
        raise EvalsError(f"{reviewer.name} has no verdict on this response of {case.name} to undo")
    of_this_case = standing([record for record in earlier if record.case not in other_cases], seen=seen)
    own = verdict_by(reviewer.name, of_this_case)
    own = own if own and verdict and verdict.keeps_note_of(own.verdict) else None
    if note is None and own and not needs_note:
        note, fix_in = own.note, fix_in or own.fix_in
    return VerdictRecord(
        response_id=new_verdict.response_id,
        verdict=verdict,
        note=stored_note(note or "", masker),
        fix_in=fix_in,
        reviewer=reviewer.name,
        at=now(),
        run_id=storable(new_verdict.run_id),
        case=case.name,
        via=via,
        replaces=replaces,
        overrule=new_verdict.overrule,
        blind=_is_blind(new_verdict, earlier, reviewer),
        missed=_missed_points(new_verdict, own),
        seen=seen if verdict and verdict.stance is Stance.ACCEPTS else None,
        corrected=case.corrected,
    )


def _is_blind(new_verdict: NewVerdict, earlier: Sequence[VerdictRecord], reviewer: Reviewer) -> bool:
    """Whether its author saw nobody else's verdict. The app shows those once they have given one."""
    own = [person(record.reviewer) == person(reviewer.name) for record in earlier]
    return all(own) or (new_verdict.others_hidden and not any(own))


def _missed_points(new_verdict: NewVerdict, own: VerdictRecord | None) -> tuple[str, ...]:
    case, numbers = new_verdict.case, new_verdict.missed
    rejects = new_verdict.verdict is not None and new_verdict.verdict.stance is Stance.REJECTS
    if numbers is None:
        return own.missed if own and rejects else ()
    if numbers and not rejects:
        raise EvalsError("only a rejection can name points of the rubric that were missed")
    rubric = case.review.rubric
    if unknown := [number for number in numbers if not 1 <= number <= len(rubric)]:
        has = f"its rubric has {count(len(rubric), 'point')}" if rubric else "it has no rubric"
        raise EvalsError(f"{case.name} has no point {unknown[0]} to miss: {has}")
    return tuple(rubric[number - 1] for number in sorted(set(numbers)))


def annotate_case(
    workspace: Workspace,
    name: str,
    verdict: str | None,
    *,
    note: str | None,
    fix_in: str | None,
    reviewer: str | None,
    trial: int | None,
    run: str | None,
    overrule: bool,
    missed: Sequence[int] | None = None,
) -> VerdictRecord:
    """Judge a response that is named by its case, as a command or a script does."""
    if not workspace.bundle.exists:
        raise workspace.bundle.gone()
    score = workspace.score(run)
    case, response = _find_response(score, name, trial)
    new_verdict = NewVerdict(
        score.run.id,
        case,
        response.id,
        _choose(Verdict, verdict),
        note,
        _choose(FixIn, fix_in),
        overrule,
        missed,
    )
    if (
        run is None
        and response.rejected
        and new_verdict.verdict
        and new_verdict.verdict.stance is Stance.ACCEPTS
    ):
        _refuse_a_likely_slip(workspace, score, name, response)
    return save_verdicts(workspace, [new_verdict], find_reviewer(reviewer, workspace.home), "cli")[0]


def _choose(choices: type[C], value: str | None) -> C | None:
    try:
        return None if value is None else choices(value.replace("-", "_"))
    except ValueError:
        raise EvalsError(f'"{value}" is unknown; {suggestion(str(value), map(str, choices))}') from None


def find_case(score: RunScore, name: str) -> CaseScore:
    if not (case := score.case(name)):
        raise EvalsError(f'the run {score.run.id} has no case "{name}"; {suggestion(name, score.positions)}')
    return case


def _find_response(score: RunScore, name: str, trial: int | None) -> tuple[CaseScore, ResponseScore]:
    """The response that a case's name means; a trial's number is needed when its responses differ."""
    case = find_case(score, name)
    # A retried shard repeats its trials' numbers, so those are then counted as the report lists them.
    retried = len({each.trial for each in case.trials}) < len(case.trials)
    numbers = {each.id: place if retried else each.trial for place, each in enumerate(case.trials, 1)}
    groups = [[numbers[each.id] for each in response.trials] for response in case.responses]
    responses = [
        r for r, group in zip(case.responses, groups, strict=True) if trial is None or trial in group
    ]
    if not responses:
        which = name if trial is None else f"trial {trial} of {name}"
        raise EvalsError(f"{which} has no response in the run {score.run.id}: it was blocked, or didn't run")
    if len(responses) > 1:
        listed = "; ".join(", ".join(map(str, group)) for group in groups)
        raise EvalsError(
            f"the trials of {name} gave different responses ({listed}); choose one with --trial N"
        )
    return case, responses[0]


def _refuse_a_likely_slip(workspace: Workspace, score: RunScore, name: str, response: ResponseScore) -> None:
    """Whoever has run a rejected case again, and accepts it, most likely means its new response."""
    for later in reversed(workspace.own_runs):
        if later.order <= score.run.order:
            break
        if {brief.response_id for brief in later.briefs(name)} - {response.id, None}:
            raise EvalsError(
                f"{name} is rejected in the run {score.run.id}, and a later run has another response. "
                f"Give --run {later.id} to accept the new one, or --run {score.run.id} for the rejected one"
            )
