"""Whether a case that was fixed must be read again, after a change that may have broken it."""

import re
from collections.abc import Sequence
from enum import Enum

from evals_tui.bundle.records.run import Run
from evals_tui.fixture.models import Case
from evals_tui.scoring.responses import ResponseScore, distinct_responses
from evals_tui.scoring.verdict_index import VerdictIndex

CaseInRun = tuple[Run, Sequence[Case]]
"""A run, and what the case was in it. It was several cases, if they have since been joined."""

_RESEMBLING = 0.4
"""The share of their words that two texts must have in common."""


class Recheck(Enum):
    DUE = "due"
    SPARED = "spared"
    ONE_FOR_ITS_CAUSE = "one_for_its_cause"
    """One such case is read for all that share a cause."""
    DONE = "done"
    """A person has accepted new words since the change, which spares the others of its cause."""


def same_subject(earlier: CaseInRun, later: CaseInRun) -> bool:
    """Whether the subject files, the scripts, and the case's command and variables are the same."""
    old, new = earlier[0].start, later[0].start
    if old.subject_id and new.subject_id:
        same_files = old.subject_id == new.subject_id
    elif new.subject_id:  # The earlier release recorded the scripts only as part of the whole source.
        same_files = (old.source_id, old.source_detail) == (new.source_id, new.source_detail)
    else:
        same_files = old.subject_files == new.subject_files
    return same_files and (later[0].imported or _called_with(*earlier) == _called_with(*later))


def _called_with(run: Run, cases: Sequence[Case]) -> object:
    fixture, case = run.fixture, cases[0]
    values = {name: run.variables.get(name) for name in fixture.declared_variables(case)}
    return case.command, fixture.setup_of(case).question, {name: v for name, v in values.items() if v}


def response_ids(run: Run, cases: Sequence[Case]) -> set[str]:
    return {brief.response_id for case in cases for brief in run.briefs(case.name) if brief.response_id}


def responses_in(index: VerdictIndex, run: Run, cases: Sequence[Case]) -> list[ResponseScore]:
    return [
        response
        for case in cases
        for response in distinct_responses(case, run.trials_of(case.name), index.standing_in(run, case.name))
    ]


def recheck_after_change(
    index: VerdictIndex, rejected_in: CaseInRun | None, since_fixed: Sequence[CaseInRun]
) -> Recheck:
    """`since_fixed` goes from the last run that showed the fix to the present one, whose subject differs."""
    fixed, present = since_fixed[0], since_fixed[-1]
    known = response_ids(*fixed)
    review = present[0].fixture.review_of(present[1][0])
    new = [r for r in responses_in(index, *present) if r.id not in known and not r.accepted(review)]
    if not new:
        return Recheck.SPARED
    wording_varies = len(known) > 1 or any(
        same_subject(fixed, later) and response_ids(*later) - known for later in since_fixed[1:-1]
    )
    if not wording_varies:
        return Recheck.DUE
    wrong = [r for r in responses_in(index, *rejected_in) if r.rejected or r.disputed] if rejected_in else []
    if wrong and all(response.failed or response.opposes(review.should) for response in wrong):
        return Recheck.SPARED  # What caught the fault then would catch it again.
    fine = responses_in(index, *fixed)
    if any(_likeness(response, wrong) >= max(_likeness(response, fine), _RESEMBLING) for response in new):
        return Recheck.DUE
    return Recheck.ONE_FOR_ITS_CAUSE


def _likeness(response: ResponseScore, others: Sequence[ResponseScore]) -> float:
    """The largest share of words that it has in common with one of the others, from 0 to 1."""
    own = words_of(response.text)
    theirs = (words_of(other.text) for other in others)
    return max((2 * len(own & words) / (len(own) + len(words) or 1) for words in theirs), default=0)


def words_of(text: str) -> set[str]:
    # From U+0E00 on lie the scripts that put no spaces between words, so each character counts as one.
    return set(re.findall(r"[^\W\u0e00-\U0010ffff]+|\w", text.casefold()))
