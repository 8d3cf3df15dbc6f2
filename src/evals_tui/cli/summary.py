"""A run's summary for people: what didn't pass and why, claims, review, and the readiness."""

import shlex
import sys
from collections.abc import Iterable, Sequence

from evals_tui.bundle.records.run import Run
from evals_tui.bundle.records.trial import Outcome
from evals_tui.cli.console import Part, say, status
from evals_tui.export.exported import Exported
from evals_tui.rates.agreement import Agreement, who_reviewed
from evals_tui.rates.judge_grades import Suggestions, grade_judges
from evals_tui.report.building import scope_prose
from evals_tui.report.next_step import next_step
from evals_tui.report.reasons import disclaimer, readiness_reasons
from evals_tui.report.risks import risk_signals
from evals_tui.report.run_score import RunScore
from evals_tui.safe_text import one_line
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.causes import Cause
from evals_tui.scoring.claims import ClaimScore, ClaimVerdict
from evals_tui.scoring.outcomes import Readiness
from evals_tui.scoring.remediation import Item, State
from evals_tui.scoring.usage import run_usage
from evals_tui.skills.batch_run import FixtureResult, NotScored
from evals_tui.wording import count, listing, spaced
from evals_tui.workspace.reports import warnings_of

_STATUS_WIDTH = 18
_MOST_LISTED = 15
_MOST_CAUSES = 8

Line = Sequence[Part]


def titled(run: Run) -> str:
    return f"{run.id} ({run.label})" if run.label else run.id


def print_summary(shown: Exported, *, new_bundle: bool) -> None:
    score, warnings, suggestions = shown.score, shown.warnings, shown.suggestions
    bundle = shown.workspace.bundle.root
    imported = score.run.imported
    say(
        "\n",
        (one_line(score.run.start.skill), "bold"),
        f": {count(len(score.cases), 'case')}, {_tally(score)}",
    )
    if usage := run_usage(score.cases):
        say((str(usage), "dim"))
    if imported:
        _rates_and_causes(score)

    unrun = [case.name for case in score.cases if not case.trials and case.outcome is Outcome.NOT_TESTED]
    troubled = [c for c in score.cases if c.outcome is not Outcome.PASS and (c.trials or c.missing_variables)]
    untested: list[Line] = [[status("NOT_TESTED"), " ", one_line(listing(unrun))]] if unrun else []
    _section(
        "Gave no usable response" if imported else "Didn't pass",
        [*(line for case in troubled for line in _case(case)), *untested],
    )
    _section("Claims", [line for claim in score.claims for line in _claim(claim, score.agreement_for(claim))])
    if not imported:
        _rates_and_causes(score)
    _people_and_judges(score, suggestions)
    _section("Awaiting review", _some([_awaiting(case) for case in score.cases if case.status.awaits]))
    _section(
        "Remediation", _some([_item(item) for item in score.remediation if item.state is not State.RESOLVED])
    )
    risks = risk_signals(score.cases, tier_dropped=score.tier_dropped)
    _section(
        "Risk signals",
        _some([[(r.signal, "yellow"), one_line(f" {r.case or ''}: {r.detail}")] for r in risks]),
    )
    _section("Warnings", [[one_line(warning)] for warning in warnings])

    say("\n", ("Readiness: ", "bold"), status(score.readiness), (shown.but, "yellow"))
    for reason in readiness_reasons(score):
        say("  ", one_line(reason))
    for heading, text in scope_prose(score.run.fixture):
        say(("  " + one_line(f"{heading}: {text}"), "dim"))
    say("\nBundle: ", one_line(str(bundle)), " (new)" if new_bundle else "", (f"  run {score.run.id}", "dim"))
    if score.queue:
        say(
            f"Review {count(len(score.queue), 'response')} with: evals-tui ",
            one_line(shlex.quote(str(bundle))),
        )


def print_line_of(result: FixtureResult) -> None:
    """One of many fixtures, with the first reason why it isn't READY."""
    path = one_line(str(result.path))
    if isinstance(result, NotScored):
        say(("NOT RUN".ljust(_STATUS_WIDTH), "red"), path)
    else:
        score = result.score
        facts = ["unchanged, so not run again" if result.skipped else _tally(score)]
        facts += [] if score.run.fixture.evaluates_a_skill else ["no evaluation of a skill"]
        warnings = set(warnings_of(result.workspace, score)) - {disclaimer(score.run.fixture)}
        facts += [count(len(warnings), "warning")] if warnings else []
        say(status(score.readiness, _STATUS_WIDTH), path, (f"  {'; '.join(facts)}", "dim"))
        if score.readiness is not Readiness.READY:
            say(" " * _STATUS_WIDTH, one_line(readiness_reasons(score)[0]))
    sys.stdout.flush()


_WORDS = {
    Outcome.PASS: "passed",
    Outcome.FAIL: "failed",
    Outcome.BLOCKED: "blocked",
    Outcome.NOT_TESTED: "not tested",
}


def _tally(score: RunScore) -> str:
    if score.run.imported:
        return "imported. Nothing was executed."
    outcomes = score.outcomes
    return ", ".join(
        f"{outcomes[o]:,} {word}" for o, word in _WORDS.items() if outcomes[o] or o is Outcome.PASS
    )


def _rates_and_causes(score: RunScore) -> None:
    _section("Rates", [[f"{name}: {rate}"] for name, rate in score.rates.named()])
    lines = [line for cause in score.causes[:_MOST_CAUSES] for line in _cause(cause)]
    if rest := score.causes[_MOST_CAUSES:]:
        lines.append([(f"and {len(rest):,} more", "dim")])
    _section("Causes", lines)


def _people_and_judges(score: RunScore, suggestions: Suggestions) -> None:
    misses: list[Line] = [[f"{each.misses:4,}  ", one_line(each.point)] for each in score.rubric_misses]
    _section("Points of the rubric that were missed", _some(misses))
    if len(score.reviewers) > 1 or score.agreement:
        agreed = score.agreement or "decided no response in common"
        _section("Reviewers", [[one_line(who_reviewed(score.reviewers))], [f"They {agreed}."]])
    if suggestions.names:
        grades = grade_judges(score.cases, suggestions)
        _section("Judges, against people's verdicts", [[one_line(f"{each.name}: {each}")] for each in grades])


def _cause(cause: Cause) -> Iterable[Line]:
    yield [one_line(cause.note)]
    yield [(one_line(f"  {cause.facts}: {listing(cause.cases, 3)}"), "dim")]


def _section(title: str, lines: Sequence[Line]) -> None:
    if lines:
        say("\n", (title, "bold"))
    for line in lines:
        say("  ", *line)


def _some(lines: list[Line]) -> list[Line]:
    rest = len(lines) - _MOST_LISTED
    return [*lines[:_MOST_LISTED], [(f"and {rest:,} more", "dim")]] if rest > 0 else lines


def _case(case: CaseScore) -> Iterable[Line]:
    passed = case.passed_trials
    facts = [f"{passed} of {len(case.trials)} trials passed"] if passed else []
    if not case.case.required:
        facts.append("optional")
    yield [status(case.outcome), " ", one_line(case.name), (f" ({', '.join(facts)})" if facts else "", "dim")]
    yield from _some([["  ", one_line(problem)] for problem in case.problems])


def _claim(claim: ClaimScore, agreement: Agreement | None) -> Iterable[Line]:
    slots = ", ".join(f"{name} {slot.status}" for name, slot in claim.slots.items())
    yield [
        status(claim.verdict),
        " ",
        one_line(claim.claim.id),
        (f" ({claim.claim.criticality}: {slots})", "dim"),
    ]
    if agreement:
        yield [f"  Its reviewers {agreement}."]
    for case in claim.unqualified:
        for found in case.evidence.disqualifiers:
            yield ["  ", one_line(f"{case.name} [{found.code}]: {found.detail}")]
    if claim.verdict is not ClaimVerdict.PROVEN:
        yield ["  ", one_line(next_step(claim))]


def _awaiting(case: CaseScore) -> Line:
    reason = spaced(case.queue[0].reasons[0]) if case.queue else "needs more people to accept it"
    return [one_line(case.name), (f"  {reason}", "dim")]


def _item(item: Item) -> Line:
    last = item.notes[-1]
    said = f"{spaced(last.verdict or '')}, by {last.reviewer}" + (f": {last.note}" if last.note else "")
    return [status(item.state), " ", one_line(item.case), "  ", one_line(said)]
