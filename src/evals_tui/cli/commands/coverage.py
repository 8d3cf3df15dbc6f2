"""`coverage show` and `audit`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from evals_tui.cli.arguments import add_action, add_actions, add_auditing, add_root, add_skill
from evals_tui.cli.audit_output import (
    NOTHING,
    alarm,
    check_output,
    deliver,
    heading,
    list_findings,
    strictly,
    table,
)
from evals_tui.cli.console import Part, say
from evals_tui.safe_text import one_line
from evals_tui.skills.coverage.gaps import CoverageAudit, CoverageCounts, SkillCoverage
from evals_tui.skills.coverage.seams import Gap, SeamRow
from evals_tui.skills.findings import Code, Finding
from evals_tui.skills.skills import Root, Skill
from evals_tui.wording import count, listing

EXAMPLES = (
    "coverage show skills/search",
    "coverage audit skills --strict",
)


def add_arguments(parser: ArgumentParser) -> None:
    actions = add_actions(parser)
    action = add_action(actions, show, "list a skill's seams, and the gaps in their cover", EXAMPLES)
    add_skill(action)
    add_auditing(action)
    action = add_action(actions, audit, "rank the gaps of a folder of skills", EXAMPLES)
    add_root(action)
    add_auditing(action)


def show(arguments: Namespace) -> int:
    check_output(arguments.output, SkillCoverage.schema)
    result = SkillCoverage(Skill.named(Path(arguments.skill)))
    deliver(arguments, result, _show_skill)
    return strictly(arguments, result.findings)


def audit(arguments: Namespace) -> int:
    check_output(arguments.output, CoverageAudit.schema)
    result = CoverageAudit(Root(Path(arguments.root)))
    deliver(arguments, result, _show_root)
    return strictly(arguments, result.summary.findings or result.findings)


def _tally(counts: CoverageCounts) -> str:
    return f": {counts.covered:,} of {count(counts.total, 'seam')} covered" if counts.total else ": no seams"


def _show_skill(result: SkillCoverage) -> None:
    say((one_line(result.skill), "bold"), _tally(result.summary))
    rows = (
        (row.seam_id, row.criticality, _state(row), _live(row), listing(row.covering_cases, 2) or NOTHING)
        for row in result.seams
    )
    table(("Seam", "Criticality", "State", "Live pass", "Covered by"), rows)
    _list_gaps(result.prioritized_gaps, with_skill=False)
    list_findings(_beyond_gaps(result.findings))


def _state(row: SeamRow) -> Part:
    if row.covered:
        return "covered", "green"
    return ("weak only", "yellow") if row.weak_only else ("uncovered", "red")


def _live(row: SeamRow) -> Part:
    if row.live_last_passed:
        return str(row.live_last_passed.date())
    return "not yet" if row.has_live_coverage else NOTHING


def _show_root(result: CoverageAudit) -> None:
    say((count(len(result.skills), "skill"), "bold"), _tally(result.summary))
    counted = [(each.skill, each.summary) for each in result.skills if each.seams or each.findings]
    rows = (
        (name, f"{c.total:,}", *map(alarm, (c.uncovered, c.critical_uncovered, c.weak_only, c.findings)))
        for name, c in counted
    )
    table(("Skill", "Seams", "Uncovered", "Critical", "Weak only", "Findings"), rows)
    _list_gaps(result.prioritized_gaps, with_skill=True)
    list_findings(result.findings)
    for each in result.skills:
        list_findings(_beyond_gaps(each.findings), each.skill)


def _list_gaps(gaps: Sequence[Gap], *, with_skill: bool) -> None:
    if gaps:
        heading("Write next")
    for number, gap in enumerate(gaps, 1):
        name = f"{gap.skill}: {gap.seam_id}" if with_skill else gap.seam_id
        say(f"  {number}. ", one_line(name), (f" ({gap.criticality})", "dim"), ": ", one_line(gap.next_step))


def _beyond_gaps(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.code is not Code.UNCOVERED_SEAM]
