"""Phrases that the exports and comparisons share."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import combinations

from evals_tui.bundle.records.trial import Outcome
from evals_tui.bundle.records.verdict import VerdictRecord
from evals_tui.report.building import scope_prose
from evals_tui.report.next_step import next_step
from evals_tui.report.run_score import RunScore
from evals_tui.report.schema import VerdictReport
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.claims import ClaimVerdict
from evals_tui.scoring.outcomes import Scope
from evals_tui.scoring.responses import ResponseScore, ReviewStatus
from evals_tui.wording import count, listing, spaced

_OUTCOMES = {
    Outcome.PASS: "passed checks",
    Outcome.FAIL: "failed",
    Outcome.BLOCKED: "blocked",
    Outcome.NOT_TESTED: "not tested",
}
_NOT_FLAGGED = "not flagged"
"""In place of a pass, where nothing was executed and so nothing was checked."""
_NOT_ADMITTED = "not admitted"
_STATUSES = {
    ReviewStatus.REJECTED: "rejected",
    ReviewStatus.DISPUTED: "disputed",
    ReviewStatus.AWAITING: "awaiting review",
    ReviewStatus.ACCEPTED: "accepted",
}
_WRONG = (_OUTCOMES[Outcome.FAIL], _STATUSES[ReviewStatus.REJECTED])
_UNREMARKABLE = (_OUTCOMES[Outcome.PASS], _STATUSES[ReviewStatus.ACCEPTED], _NOT_FLAGGED)
_LIMITS = ("Does not prove", "Unverified")
"""The headings under which the author says what a run leaves open."""


def moment(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M %Z}"


def said(verdict: VerdictRecord | VerdictReport) -> str:
    """`false refusal, by example, fix in policy: the note`."""
    place = f", fix in {verdict.fix_in}" if verdict.fix_in else ""
    note = f": {verdict.note}" if verdict.note else ""
    missed = f" (missed: {'; '.join(verdict.missed)})" if verdict.missed else ""
    return f"{spaced(verdict.verdict or '')}, by {verdict.reviewer}{place}{note}{missed}"


def trial_numbers(response: ResponseScore) -> str:
    numbers = dict.fromkeys(str(trial.trial) for trial in response.trials)
    return f"{'trials' if len(numbers) > 1 else 'trial'} {listing(numbers, 10)}"


def tally(score: RunScore) -> dict[str, int]:
    """How many cases there are of each kind. One may be of two kinds: it passed, and was rejected."""
    kinds = Counter(kind for case in score.cases for kind in kinds_of(score, case))
    return {
        kind: kinds[kind]
        for kind in (*_OUTCOMES.values(), *_STATUSES.values(), _NOT_ADMITTED, _NOT_FLAGGED)
        if kinds[kind]
    }


def kinds_of(score: RunScore, case: CaseScore) -> list[str]:
    """By its checks, and by review. An import has no checks to pass."""
    by_review = [_STATUSES[case.status]] if case.status in _STATUSES else []
    if score.run.imported and case.outcome is Outcome.PASS:
        return by_review or [_NOT_FLAGGED]
    return [_OUTCOMES[case.outcome], *([_NOT_ADMITTED] if case.not_admitted else []), *by_review]


def responses_read(score: RunScore) -> tuple[int, int]:
    """How many distinct responses have a verdict, and how many there are."""
    read = {response.id: bool(response.verdicts) for case in score.cases for response in case.responses}
    return sum(read.values()), len(read)


def overlap(score: RunScore) -> str:
    """What to say beside the `tally` if it counts some cases twice."""
    pairs = Counter(pair for case in score.cases for pair in combinations(kinds_of(score, case), 2))
    both = (
        f"{number:,} {'is' if number == 1 else 'are'} under both “{one}” and “{other}”"
        for (one, other), number in pairs.most_common()
    )
    return f"These counts overlap. Of {count(len(score.cases), 'case')}, {'; '.join(both)}." if pairs else ""


def covered(score: RunScore) -> list[tuple[str, str]]:
    prose = () if score.run.imported else scope_prose(score.run.fixture)
    return [(heading, text) for heading, text in prose if heading not in _LIMITS]


def not_checked(score: RunScore) -> Iterator[tuple[str, str]]:
    """Headings and texts. Optional cases and claims are here too, though they don't decide the readiness."""
    for claim in score.claims:
        if claim.verdict not in (ClaimVerdict.PROVEN, ClaimVerdict.FAILED):
            what = f"“{claim.claim.description}” " if claim.claim.description else ""
            yield f"Claim {claim.claim.id}", f"{what}{spaced(claim.verdict).capitalize()}. {next_step(claim)}"
    for kind in tally(score):
        cases = [case for case in score.cases if kind in kinds_of(score, case)]
        if kind in _WRONG:  # The readiness speaks of the required ones.
            cases = [case for case in cases if not case.case.required]
        if cases and kind not in _UNREMARKABLE:
            names = (case.name + ("" if case.case.required else " (optional)") for case in cases)
            yield f"{len(cases):,} {kind}", listing(names)
    read, responses = responses_read(score)
    if read < responses:
        yield (
            "Unread",
            f"Nobody has given a verdict on {responses - read:,} of {count(responses, 'distinct response')}.",
        )
    if score.run.imported:
        yield (
            "Imported",
            "Nothing was executed, so no check ran, and nothing shows where the responses came from.",
        )
    elif score.scope is Scope.EXPLORATORY:
        yield "Exploratory", "The run didn't have to pass the gate, so it proves no readiness."
    limits = [pair for pair in scope_prose(score.run.fixture) if pair[0] in _LIMITS]
    yield from limits or [("Other inputs", "The run speaks for its own cases, and for nothing else.")]
