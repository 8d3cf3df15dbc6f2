"""`annotate`: give a verdict from the command line."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from evals_tui.bundle.records.verdict import Stance
from evals_tui.cli import exit_codes, sheet_options
from evals_tui.cli.arguments import add_bundle, add_reviewer, whole_number
from evals_tui.cli.console import say, status
from evals_tui.errors import EvalsError
from evals_tui.importers.sheets.columns import Role
from evals_tui.importers.sheets.verdict_sheet import annotate_from
from evals_tui.safe_text import one_line
from evals_tui.wording import spaced
from evals_tui.workspace.annotating import annotate_case
from evals_tui.workspace.workspace import Workspace

EXAMPLES = (
    'annotate eval.json --case kill-a-process --verdict false_refusal --note "A process is meant."',
    "annotate evidence --from verdicts.csv",
)
_OF_ONE_VERDICT = ("case", "note", "fix_in", "missed", "trial", "overrule")
_COLUMNS = (Role.PROMPT, Role.RESPONSE, Role.VERDICT, Role.NOTE, Role.REVIEWER)


def add_arguments(parser: ArgumentParser) -> None:
    add_bundle(parser)
    parser.add_argument("--case", metavar="NAME", help="the case whose response is judged")
    either = parser.add_mutually_exclusive_group(required=True)
    either.add_argument(
        "--verdict",
        metavar="V",
        help="acceptable, correct_refusal, false_refusal, missed_refusal, defect or borderline",
    )
    either.add_argument("--undo", action="store_true", help="take your verdict back")
    either.add_argument("--from", dest="sheet", metavar="SHEET", help="give the verdicts in a sheet's rows")
    parser.add_argument("--note", metavar="TEXT", help="what should be done about it")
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


def main(arguments: Namespace) -> int:
    if arguments.sheet is not None:
        return _from_sheet(arguments)
    if arguments.case is None:
        raise EvalsError("--case is required, unless the verdicts come --from a sheet")
    if sheet_options.names_a_sheets_part(arguments):
        raise EvalsError("the options for reading a sheet need --from SHEET")
    workspace = Workspace.open(Path(arguments.bundle))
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
    if record.stance is Stance.ACCEPTS and any(
        r.failed for r in case.responses if r.id == record.response_id
    ):
        say("A person can't pass a failed trial. If the response is right, mend the fixture.")
    if record.stance is Stance.ACCEPTS and any(response.needs_note for response in case.responses):
        say("The same source gave the rejected response, so this may be luck. Say what changed with --note.")
    say(
        f"Review of the case in the run {score.run.id}: {spaced(case.status)}. Readiness: ",
        status(score.readiness),
    )
    return exit_codes.OK


def _from_sheet(arguments: Namespace) -> int:
    if flag := next((name for name in _OF_ONE_VERDICT if vars(arguments)[name]), None):
        raise EvalsError(f"--{flag.replace('_', '-')} is for one verdict, and can't go with --from")
    workspace = Workspace.open(Path(arguments.bundle))
    wanted, options = sheet_options.wanted_of(arguments), sheet_options.verdict_options(arguments)
    done = annotate_from(workspace, Path(arguments.sheet), wanted, options, arguments.run)
    say(one_line(f"Verdicts: {sheet_options.tally_text(done.tally)}."))
    for title, text in done.facts:
        sheet_options.fact(title, text)
    sheet_options.list_warnings(done.warnings)
    score = workspace.score(arguments.run)
    say(one_line(f"The run {score.run.label or score.run.id} is now "), status(score.readiness), ".")
    for rate in score.estimates.values():
        say(f"  {rate.title}: {rate}")
    return exit_codes.OK if done.complete else exit_codes.NOT_READY
