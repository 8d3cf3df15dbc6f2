"""`regressions show`, `audit`, `verify` and `add`."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from evals_tui.cli import exit_codes
from evals_tui.cli.arguments import (
    add_action,
    add_actions,
    add_auditing,
    add_json_output,
    add_root,
    add_skill,
    positive_number,
    whole_number,
)
from evals_tui.cli.audit_output import NOTHING, alarm, check_output, deliver, list_findings, strictly, table
from evals_tui.cli.console import Part, say
from evals_tui.files import write_file
from evals_tui.run.supervisor import DEFAULT_TIMEOUT_SECONDS
from evals_tui.safe_text import one_line
from evals_tui.skills.regressions.proofs import ProofCounts, ProofResult, Verification, Verifications
from evals_tui.skills.regressions.protection import (
    FRESHNESS_DAYS,
    RegressionAudit,
    RegressionCounts,
    RegressionRow,
    SkillRegressions,
)
from evals_tui.skills.regressions.registry import Status
from evals_tui.skills.regressions.retain import Added, add_last_rejection
from evals_tui.skills.search import find_registries, lone_skill
from evals_tui.skills.skills import Root, Skill
from evals_tui.wording import count

EXAMPLES = (
    "regressions show skills/search",
    "regressions audit skills --strict",
    "regressions verify skills/search",
    "regressions verify skills",
    "regressions add skills/search --case empty-query",
)


def add_arguments(parser: ArgumentParser) -> None:
    actions = add_actions(parser)
    for handler, add_place, summary in (
        (show, add_skill, "list a skill's regressions"),
        (audit, add_root, "check the regressions of a folder of skills"),
    ):
        action = add_action(actions, handler, summary, EXAMPLES)
        add_place(action)
        action.add_argument(
            "--freshness-days",
            type=whole_number(0),
            default=FRESHNESS_DAYS,
            metavar="N",
            help="how long a live proof holds (30)",
        )
        add_auditing(action)

    action = add_action(
        actions, verify, "run the proofs that each guard fails on the broken behaviour", EXAMPLES
    )
    action.add_argument("paths", nargs="+", metavar="PATH", help="a skill, or a folder of skills")
    action.add_argument("--timeout-seconds", type=positive_number, metavar="S", help="for each proof (120)")
    action.add_argument("--report-only", action="store_true", help="exit 0 even if a guard isn't proven")
    add_json_output(action)

    action = add_action(actions, add, "retain a rejected response, with its note", EXAMPLES)
    add_skill(action)
    action.add_argument("--case", required=True, metavar="NAME", help="the case that gave the response")
    add_json_output(action)


def show(arguments: Namespace) -> int:
    check_output(arguments.output, SkillRegressions.schema)
    result = SkillRegressions(Skill.named(Path(arguments.skill)), arguments.freshness_days)
    deliver(arguments, result, _show_skill)
    return strictly(arguments, result.findings)


def audit(arguments: Namespace) -> int:
    check_output(arguments.output, RegressionAudit.schema)
    result = RegressionAudit(Root(Path(arguments.root)), arguments.freshness_days)
    deliver(arguments, result, _show_root)
    return strictly(arguments, result.summary.findings or result.findings)


def _tally(counts: RegressionCounts) -> str:
    return (
        f": {count(counts.total, 'regression')}, {counts.active:,} active, {counts.unprotected:,} unprotected"
    )


def _show_skill(result: SkillRegressions) -> None:
    say((one_line(result.skill), "bold"), _tally(result.summary))
    rows = (
        (row.regression_id, _state(row), row.retained_case or NOTHING, str(row.last_proven or "") or NOTHING)
        for row in result.regressions
    )
    table(("Regression", "State", "Guard", "Last proven"), rows)
    list_findings(result.findings)


def _state(row: RegressionRow) -> Part:
    if row.status is not Status.ACTIVE:
        return row.status.lower(), "dim"
    if row.unprotected:
        return "unprotected", "red"
    if row.never_proven_fail_before_fix:
        return "never proven", "yellow"
    if row.stale_live_proof:
        return "stale", "yellow"
    return ("see findings", "yellow") if row.problems else ("guarded", "green")


def _show_root(result: RegressionAudit) -> None:
    say((count(len(result.skills), "skill"), "bold"), _tally(result.summary))
    counted = [(each.skill, each.summary) for each in result.skills if each.regressions or each.findings]
    rows = (
        (
            name,
            f"{c.active:,}",
            *map(alarm, (c.unprotected, c.never_proven_fail_before_fix, c.stale_live_proof)),
            *map(alarm, (c.unmapped_incidents, c.findings)),
        )
        for name, c in counted
    )
    table(("Skill", "Active", "Unprotected", "Never proven", "Stale", "Unmapped", "Findings"), rows)
    list_findings(result.findings)
    for each in result.skills:
        list_findings(each.findings, each.skill)


def verify(arguments: Namespace) -> int:
    check_output(arguments.output, Verification.schema)
    if arguments.output and os.path.isfile(arguments.output):
        write_file(Path(arguments.output), "")  # An earlier result must not pass for one that is cut short.
    paths, timeout = list(map(Path, arguments.paths)), arguments.timeout_seconds or DEFAULT_TIMEOUT_SECONDS
    on_result = (lambda _: None) if arguments.json else _show_proof
    result: Verification | Verifications
    if skill := lone_skill(paths):
        result = Verification(skill, timeout, on_result)
        deliver(arguments, result, _show_verification)
    else:
        each = []
        for skill in find_registries(paths):
            each.append(Verification(skill, timeout, on_result))
            if not arguments.json:
                _show_verification(each[-1])
                say()
        result = Verifications(each)
        deliver(arguments, result, _show_verifications)
    return exit_codes.OK if result.all_proven or arguments.report_only else exit_codes.NOT_READY


def _show_proof(result: ProofResult) -> None:
    say(
        ("proven     ", "green") if result.proven else ("not proven ", "red"),
        " ",
        one_line(result.regression_id),
    )
    if result.problem:
        say("  ", one_line(result.problem))
    elif result.cause_unchecked:
        advice = ': check that this is the old fault, and name it in "output_contains"'
        say("  ", ("cause_unchecked", "yellow"), advice)
    for line in result.last_output if result.problem or result.cause_unchecked else ():
        say(("  | " + one_line(line), "dim"))


def _show_verification(result: Verification) -> None:
    list_findings(result.findings)
    gap = "\n" if result.results or result.findings else ""
    say(gap, (one_line(result.skill), "bold"), ": ", _proven(result.summary))


def _show_verifications(result: Verifications) -> None:
    say((count(len(result.skills), "registry", "registries"), "bold"), ": ", _proven(result.summary))


def _proven(counts: ProofCounts) -> str:
    tally = f"{counts.proven:,} of {count(counts.active, 'guard')} shown to fail on the broken behaviour"
    return tally if counts.active else "no proof was run"


def add(arguments: Namespace) -> int:
    check_output(arguments.output, Added.schema)
    deliver(arguments, add_last_rejection(Skill.named(Path(arguments.skill)), arguments.case), _show_added)
    return exit_codes.OK


def _show_added(added: Added) -> None:
    name, path = (one_line(added.regression_id), "bold"), one_line(str(added.path))
    if added.new:
        say("Added ", name, " to ", path)
        say('Give it a "proof_command" that runs the guard against the broken version.')
    else:
        say("Nothing added: this rejection is ", name, " in ", path)
