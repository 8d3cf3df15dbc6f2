"""The sentences that an export opens with: the answer, and what it rests on."""

from typing import NamedTuple

from evals_tui.export.exported import Exported
from evals_tui.export.phrases import responses_read
from evals_tui.rates.changes import Finding
from evals_tui.report.run_score import RunScore
from evals_tui.scoring.outcomes import Readiness
from evals_tui.wording import count
from evals_tui.workspace.comparing import ComparisonReport

_STANDING = {
    Readiness.READY: "is ready",
    Readiness.USABLE_WITH_GAPS: "is usable, but has gaps that keep it from being ready",
    Readiness.NOT_READY: "is not ready",
    Readiness.NOT_ESTABLISHED: "has not been shown to be ready",
}


def readiness_sentence(exported: Exported) -> str:
    score = exported.score
    trials = count(sum(len(case.trials) for case in score.cases), "trial")
    read, responses = responses_read(score)
    verdicts = f"people's verdicts on {read:,} of {count(responses, 'distinct response')}"
    basis = f"{trials} of {count(len(score.cases), 'case')}, " + (
        f"and {verdicts}" if read else "with no verdicts"
    )
    subject = "It" if score.run.fixture.evaluates_a_skill else "The fixture"
    standing = "was ready in this run" if exported.but else _STANDING[score.readiness]
    return f"{subject} {standing}, going by {basis}."


def rate_sentences(score: RunScore) -> list[str]:
    """An import checks nothing, so its answer is its rates."""
    found = [estimate.sentence for estimate in score.estimates.values()]
    if found:
        return found
    read, responses = responses_read(score)
    rejected = len({r.id for case in score.cases for r in case.responses if r.rejected})
    why = (
        "no response counts in one"
        if any(c.review.should for c in score.cases)
        else "no case says what it should do"
    )
    so_far = f" People have read {read:,} of {count(responses, 'response')}, and rejected {rejected:,}."
    return [f"There is no refusal rate, because {why}.{so_far if responses else ''}"]


class Helped(NamedTuple):
    words: str
    finding: Finding


def whether_it_helped(report: ComparisonReport) -> Helped:
    """It helped only if nothing is worse, and everything could be compared."""
    found = {answer.verdict for answer in report.answers()}
    if Finding.WORSE in found:
        mixed = Finding.BETTER in found
        return Helped(
            "The change helped in part, and hurt in part" if mixed else "The change hurt", Finding.WORSE
        )
    if Finding.NOT_COMPARABLE in found:
        return Helped("These runs can't tell whether the change helped", Finding.NOT_COMPARABLE)
    if Finding.BETTER in found:
        return Helped("The change helped", Finding.BETTER)
    return Helped("The change made no clear difference", Finding.UNCLEAR)
