"""A run's readiness, explained in full."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from evals_tui.rates.agreement import who_reviewed
from evals_tui.rates.judge_grades import Suggestions, grade_judges
from evals_tui.report.building import scope_prose
from evals_tui.report.reasons import readiness_reasons
from evals_tui.report.risks import risk_signals
from evals_tui.report.run_score import RunScore
from evals_tui.safe_text import one_line
from evals_tui.scoring.claims import claims_readiness
from evals_tui.tui.documents.rate_table import rate_table
from evals_tui.tui.styles import look, stated
from evals_tui.tui.widgets.blocks import GAP, Block, bullet, field, heading
from evals_tui.wording import spaced

_MOST_SIGNALS = 200
_LABEL = 17


def badge(readiness: str, *, in_doubt: bool = False) -> Text:
    return Text.assemble((f" {spaced(readiness)} ", f"badge.{'muted' if in_doubt else look(readiness)[1]}"))


def _people_and_judges(score: RunScore, suggestions: Suggestions) -> Iterator[Block]:
    if len(score.reviewers) > 1 or score.agreement:
        yield from (GAP, heading("People"), field("Reviewed by", who_reviewed(score.reviewers), width=_LABEL))
        yield field("Agreement", str(score.agreement or "no response has two verdicts yet"), width=_LABEL)
    if grades := [grade for grade in grade_judges(score.cases, suggestions) if grade.suggested]:
        yield from (GAP, heading("Machines, graded by people's verdicts"))
        yield from (field(one_line(grade.name, 40), str(grade), width=_LABEL) for grade in grades)


def readiness_document(
    score: RunScore, suggestions: Suggestions, warnings: Sequence[str], bundle: str
) -> Iterator[Block]:
    if score.run.imported:
        yield Block("These responses were imported. Nothing was executed, so they are never READY.")
    else:
        yield from (Block(badge(score.readiness)), GAP)
        yield from (bullet("•", "muted", reason) for reason in readiness_reasons(score))
        yield from (GAP, heading("It is the worst of"))
        yield field("Cases", stated(score.case_readiness), width=_LABEL)
        yield field("Review", stated(score.review_readiness), width=_LABEL)
    if score.claims:
        yield field("Claims", stated(claims_readiness(score.claims)), width=_LABEL)
    if rates := score.rates.named():
        yield from (GAP, *rate_table("Rates", rates))
    yield from _people_and_judges(score, suggestions)
    signals = risk_signals(score.cases, tier_dropped=score.tier_dropped)[:_MOST_SIGNALS]
    sections = {
        "Points of the rubric that were missed": [
            field(f"{each.misses:>5,}", each.point, width=7) for each in score.rubric_misses
        ],
        "What the fixture says of itself": [
            field(n, t, width=_LABEL) for n, t in scope_prose(score.run.fixture)
        ],
        "Warnings": [bullet("!", "warn", warning) for warning in warnings],
        "Risk signals": [
            field(spaced(s.signal), f"{s.case or 'the run'}: {s.detail}", width=_LABEL) for s in signals
        ],
        "Evidence": [field("Run", score.run.id, width=_LABEL), field("Bundle", bundle, width=_LABEL)],
    }
    for title, blocks in sections.items():
        if blocks:
            yield from (GAP, heading(title), *blocks)
