"""`audit-skills`: say which skills have no real evaluation."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from evals_tui.cli.arguments import add_auditing, add_root
from evals_tui.cli.audit_output import NOTHING, check_output, deliver, list_findings, strictly, table
from evals_tui.cli.console import say
from evals_tui.skills.posture.postures import NO_ACTION, Posture, PostureAudit
from evals_tui.skills.skills import Root
from evals_tui.wording import count

EXAMPLES = ("audit-skills skills --strict",)
_COLOURS = {
    Posture.AGENTIC_FIXTURE: "green",
    Posture.SCAFFOLD_ONLY: "yellow",
    Posture.LEGACY_EVAL_FIXTURE: "yellow",
    **dict.fromkeys((Posture.INVALID_FIXTURE, Posture.REJECTED_FIXTURE, Posture.MISSING), "red"),
}


def add_arguments(parser: ArgumentParser) -> None:
    add_root(parser)
    add_auditing(parser)


def main(arguments: Namespace) -> int:
    check_output(arguments.output, PostureAudit.schema)
    result = PostureAudit(Root(Path(arguments.root)))
    deliver(arguments, result, _show_postures)
    return strictly(arguments, result.summary.findings or result.findings)


def _show_postures(result: PostureAudit) -> None:
    tally = "".join(f", {n:,} {posture}" for posture, n in result.summary.posture_counts.items())
    say((count(result.summary.skills_checked, "skill"), "bold"), tally.replace(",", ":", 1))
    rows = (
        (
            each.skill,
            (each.eval_posture, _COLOURS.get(each.eval_posture, "")),
            NOTHING if each.recommended_action == NO_ACTION else each.recommended_action,
        )
        for each in result.skills
    )
    table(("Skill", "Posture", "Next"), rows)
    list_findings(result.findings)
    for each in result.skills:
        list_findings(each.findings, each.skill)
