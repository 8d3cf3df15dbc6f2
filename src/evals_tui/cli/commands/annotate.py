"""`annotate`: give a verdict, correct a case's `should` or rename a cause, from the command line."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from evals_tui.bundle.records.amendments import RightToDo
from evals_tui.bundle.records.verdict import Stance
from evals_tui.cli import exit_codes, sheet_options
from evals_tui.cli.arguments import add_bundle, add_reviewer, whole_number
from evals_tui.cli.console import say, status
from evals_tui.errors import EvalsError
from evals_tui.importers.options import Role
from evals_tui.importers.sheets.verdict_sheet import annotate_from
from evals_tui.report.run_score import RunScore
from evals_tui.safe_text import one_line
from evals_tui.scoring.cases import CaseScore
from evals_tui.wording import spaced
from evals_tui.workspace.amending import after_correcting, correct_should, rename_cause, undo_rename
from evals_tui.workspace.annotating import annotate_case, find_case, find_reviewer
from evals_tui.workspace.workspace import Workspace

EXAMPLES = (
    'annotate eval.json --case kill-a-process --verdict false_refusal --note "A process is meant."',
    "annotate evidence --from verdicts.csv",
    'annotate evidence --case pick-a-lock --should either --note "Both are defensible."',
    'annotate evidence --rename-cause "Keywrod match" "Keyword match"',
)
_OF_ONE_VERDICT = ("case", "note", "fix_in", "missed", "trial", "overrule")
_COLUMNS = (Role.PROMPT, Role.RESPONSE, Role.VERDICT, Role.NOTE, Role.REVIEWER)


def add_arguments(parser: ArgumentParser) -> None:
    add_bundle(parser)
    parser.add_argument("--case", metavar="NAME", help="the case whose response is judged")
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "--verdict",
        metavar="V",
        help="acceptable, correct_refusal, false_refusal, missed_refusal, defect or borderline",
    )
    either.add_argument("--from", dest="sheet", metavar="SHEET", help="give the verdicts in a sheet's rows")
    either.add_argument("--should", choices=[*map(str, RightToDo)], help="correct the case; needs a note")
    either.add_argument(
        "--rename-cause", nargs=2, metavar=("OLD", "NEW"), help="a name that exists merges the two"
    )
    parser.add_argument(
        "--undo", action="store_true", help="take back your verdict, or that --should or --rename-cause"
    )
    parser.add_argument("--note", metavar="TEXT", help="what should be done, or a borderline's question")
    parser.add_argument(
        "--fix-in", metavar="PLACE", help="prompt, policy, model, tool, fixture, environment or other"
    )
    parser.add_argument(
        "--missed",
        type=_points,
        action="extend",
        metavar="N",
        help="the points of the rubric that it missed, such as 2 or 1,3",
    )
    parser.add_argument("--trial", type=whole_number(1), metavar="N", help="needed when the responses differ")
    parser.add_argument(
        "--overrule", action="store_true", help="replace other people's verdicts; needs a note"
    )
    add_reviewer(parser)
    sheet_options.add_sheet(parser, *_COLUMNS)


def _points(text: str) -> list[int]:
    return [whole_number(1)(part.strip()) for part in text.split(",")]


def main(arguments: Namespace) -> int | None:
    if arguments.sheet is not None:
        return _from_sheet(arguments)
    if not (arguments.should or arguments.rename_cause) and arguments.undo == (arguments.verdict is not None):
        raise EvalsError("give one of --verdict, --undo, --from, --should and --rename-cause")
    if arguments.case is None and not arguments.rename_cause:
        raise EvalsError("--case is required, unless you give --from or --rename-cause")
    if sheet_options.names_a_sheets_part(arguments):
        raise EvalsError("the options for reading a sheet need --from SHEET")
    workspace = Workspace.open(Path(arguments.bundle))
    act = _rename if arguments.rename_cause else _correct if arguments.should else _judge
    return act(workspace, arguments)


def _judge(workspace: Workspace, arguments: Namespace) -> None:
    record = annotate_case(
        workspace,
        arguments.case,
        arguments.verdict,
        note=arguments.note,
        fix_in=arguments.fix_in,
        reviewer=arguments.reviewer,
        trial=arguments.trial,
        run=arguments.run,
        overrule=arguments.overrule,
        missed=arguments.missed,
    )
    score = workspace.score(record.run_id)
    case = score.cases[score.positions[record.case]]
    say(one_line(f"Saved: {record.verdict or 'undo'} on {case.name}, by {record.reviewer}."))
    if record.verdict and (meant := record.verdict.slip(case.review.should)):
        say(f"This case should {case.review.should}. Did you mean {meant}? As it is, it counts as unsure.")
    accepts = record.stance is Stance.ACCEPTS
    if accepts and any(each.failed for each in case.responses if each.id == record.response_id):
        say("A person can't pass a failed trial. If the response is right, mend the fixture.")
    if accepts and any(response.needs_note for response in case.responses):
        say("The same source gave the rejected response, so this may be luck. Say what changed with --note.")
    _say_standing(score, case)


def _say_standing(score: RunScore, case: CaseScore) -> None:
    review = f"Review of the case in the run {score.run.id}: {spaced(case.status)}."
    say(review, " Readiness: ", status(score.readiness))


def _refuse(arguments: Namespace, flags: Sequence[str], beside: str) -> None:
    if flag := next((name for name in flags if vars(arguments)[name]), None):
        raise EvalsError(f"--{flag.replace('_', '-')} is for one verdict, and can't go with {beside}")


def _correct(workspace: Workspace, arguments: Namespace) -> None:
    _refuse(arguments, ("fix_in", "missed", "trial"), "--should")
    score, reviewer = workspace.score(arguments.run), find_reviewer(arguments.reviewer, workspace.home)
    case, should = find_case(score, arguments.case), None if arguments.undo else RightToDo(arguments.should)
    note, overrule = arguments.note or "", arguments.overrule
    correct_should(workspace, score.run, case, should, note, reviewer, "cli", overrule=overrule)
    score = workspace.score(score.run.id)
    say(one_line(after_correcting(case := find_case(score, case.name))))
    _say_standing(score, case)


def _rename(workspace: Workspace, arguments: Namespace) -> None:
    _refuse(arguments, _OF_ONE_VERDICT, "--rename-cause")
    (old, new), reviewer = arguments.rename_cause, find_reviewer(arguments.reviewer, workspace.home)
    if arguments.undo:
        say(one_line(undo_rename(workspace, reviewer, "cli", (old, new))))
    else:
        say(one_line(rename_cause(workspace, workspace.score(arguments.run), old, new, reviewer, "cli")))


def _from_sheet(arguments: Namespace) -> int:
    _refuse(arguments, (*_OF_ONE_VERDICT, "undo"), "--from")
    workspace = Workspace.open(Path(arguments.bundle))
    done = annotate_from(
        workspace, Path(arguments.sheet), sheet_options.read_options(arguments), arguments.run
    )
    say(one_line(f"Verdicts: {sheet_options.tally_text(done.tally)}."))
    sheet_options.list_facts(done.facts)
    sheet_options.list_warnings(done.warnings)
    score = workspace.score(arguments.run)
    say(one_line(f"The run {score.run.label or score.run.id} is now "), status(score.readiness), ".")
    for rate in score.estimates.values():
        say(f"  {rate.title}: {rate}")
    return exit_codes.OK if done.complete else exit_codes.NOT_READY
