"""Record a correction of a case's `should`, or a new name for a cause."""

from datetime import timedelta
from typing import Literal

from evals_tui.bundle.records.amendments import CorrectionRecord, RenameRecord, RightToDo
from evals_tui.bundle.records.record import now
from evals_tui.bundle.records.run import Run
from evals_tui.bundle.records.standing import person
from evals_tui.errors import EvalsError
from evals_tui.fixture.spelling import suggestion
from evals_tui.masking import Masker
from evals_tui.report.run_score import RunScore
from evals_tui.safe_text import storable
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.causes import cause_key, standing_renames
from evals_tui.scoring.corrections import asks, call, records_by_case
from evals_tui.scoring.lineage import lineages
from evals_tui.scoring.rechecks import response_ids
from evals_tui.scoring.responses import ReviewStatus
from evals_tui.workspace.annotating import Reviewer, stored_note
from evals_tui.workspace.workspace import Workspace

Via = Literal["tui", "cli"]


def correct_should(
    workspace: Workspace,
    run: Run,
    case: CaseScore,
    should: RightToDo | None,
    note: str,
    reviewer: Reviewer,
    via: Via,
    *,
    overrule: bool = False,
) -> None:
    """A `should` of None takes the reviewer's correction back."""
    reviewer.check_for(case)
    if not (note := stored_note(note, Masker())) and should:
        raise EvalsError("correcting a case takes a note that says why")
    if overrule and not should:
        raise EvalsError("overruling takes a correction and a note that says why")
    past = lineages(workspace.runs).get(case.name, {})
    given = response_ids(run, [case.case]).union(*(response_ids(*each) for each in past.items()))
    with workspace.corrections.lock:
        workspace.corrections.refresh()
        earlier = records_by_case(run, workspace.corrections.records).get(case.name, ())
        replaced = [r for r in earlier if overrule or person(r.reviewer) == person(reviewer.name)]
        if not should and not any(record.should for record in replaced):
            raise EvalsError(f"{reviewer.name} has no correction of {case.name} to undo")
        record = CorrectionRecord(
            case=case.name,
            asks=asks(run, case.case),
            call=call(run, case.case),
            should=should,
            note=note,
            reviewer=reviewer.name,
            at=now(),
            run_id=storable(run.id),
            via=via,
            replaces=tuple(record.id for record in replaced),
            overrule=overrule,
            responses=tuple(sorted(given)) if should else (),
        )
        workspace.corrections.append([record])


def after_correcting(case: CaseScore) -> str:
    """What a person who has just corrected the case needs to know."""
    rest = {
        ReviewStatus.REJECTED: " A rejection stands until its author takes it back.",
        ReviewStatus.AWAITING: " What awaits review still needs a verdict.",
    }
    summary = case.correction.summary if case.correction else "is as the fixture has it"
    return f"Saved. What {case.name} should do {summary}.{rest.get(case.status, '')}"


def rename_cause(
    workspace: Workspace, score: RunScore, old: str, new: str, reviewer: Reviewer, via: Via
) -> str:
    """Returns a sentence on what it did."""
    names, masker = score.cause_names, Masker()
    causes = {cause_key(cause.note): cause.note for cause in score.causes}
    old, new = stored_note(old, masker), stored_note(new, masker)
    if not (found := causes.get(names.key(old))):
        hint = suggestion(old, causes.values()) if causes else "it has none"
        raise EvalsError(f'the run {score.run.id} has no cause "{old}"; {hint}')
    if not new:
        raise EvalsError("a cause needs a name")
    joined = causes.get(names.key(new), found)
    workspace.renames.refresh()
    # Renames apply in order of time, which a wrong clock must not change.
    at = max([now(), *(each.at + timedelta(microseconds=1) for each in workspace.renames.records)])
    new = new if joined == found else joined
    workspace.renames.append([RenameRecord(old=found, new=new, reviewer=reviewer.name, at=at, via=via)])
    return f'Renamed "{found}" to "{new}".' if joined == found else f'Merged "{found}" into "{new}".'


def undo_rename(
    workspace: Workspace, reviewer: Reviewer, via: Via, names: tuple[str, str] | None = None
) -> str:
    """Take back the last rename with these names, or else the reviewer's own last. Returns a sentence."""
    workspace.renames.refresh()
    renames = standing_renames(workspace.renames.records)
    if names:
        keys = [cause_key(Masker().text(name)) for name in names]
        renames = [each for each in renames if [cause_key(each.old), cause_key(each.new)] == keys]
    else:
        renames = [each for each in renames if person(each.reviewer) == person(reviewer.name)]
    if not renames:
        raise EvalsError("there is no such rename to undo")
    last = renames[-1]
    undo = {"undoes": last.id, "reviewer": reviewer.name, "at": now(), "via": via}
    workspace.renames.append([last.model_copy(update=undo)])
    return f'Undone: "{last.old}" has its name back.'
