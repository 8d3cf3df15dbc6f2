"""A run as Markdown, for a pull request: the answer, its causes, the rates, and what was not checked."""

from collections.abc import Iterator

from evals_tui.export.answers import rate_sentences, readiness_sentence
from evals_tui.export.exported import Exported
from evals_tui.export.markdown import bullets, document, inline, rates_table, section, table
from evals_tui.export.phrases import covered, moment, not_checked, overlap, said, tally
from evals_tui.rates.agreement import who_reviewed
from evals_tui.report.rate_table import Chart
from evals_tui.report.run_score import RunScore
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.causes import Cause
from evals_tui.scoring.remediation import Item
from evals_tui.wording import count, listing, spaced

_MOST_LISTED = 50
_MOST_NAMED = 10
_MOST_TAGS = 3
_LONGEST_PROBLEMS = 300


def run_markdown(exported: Exported) -> str:
    score, run = exported.score, exported.score.run
    kinds = ", ".join(f"{number:,} {kind}" for kind, number in tally(score).items())
    label = f" ({run.label})" if run.label else ""
    commit = f", at commit {run.start.repo.sha[:12]}" if run.start.repo.sha else ""
    if run.imported:
        nothing = "The responses were imported: nothing was executed."
        answer = [*map(inline, rate_sentences(score)), f"{nothing} Readiness: {score.readiness}."]
    else:
        answer = [readiness_sentence(exported), bullets(list(map(inline, exported.reasons)))]
    by_tag = list(exported.tag_charts.items())[:_MOST_TAGS]
    return document(
        f"# {inline(run.start.skill)}{'' if run.imported else f': {score.readiness}{exported.but}'}",
        f"> **{inline(exported.disclaimer)}**" if exported.disclaimer else "",
        *answer,
        f"{count(len(score.cases), 'case')}: {kinds}. {overlap(score)}".strip(),
        *section("Warnings", bullets(list(map(inline, exported.without_disclaimer(exported.warnings))))),
        *section("Causes", *_some(list(map(_cause, score.causes)))),
        *section("Rates", rates_table(score.rates.named())),
        *(block for name, charts in by_tag for block in _by_tag(name, charts)),
        *section("Not checked", _headed(list(not_checked(score)))),
        *section("Claims", _claims(score)),
        *section("Review", bullets(list(_review(exported)))),
        *section("Remediation", *_some(list(map(_item, score.remediation)))),
        *section("Failures", *_failures(score)),
        *section("Scope", _headed(covered(score))),
        inline(f"Run {run.id}{label}, started {moment(run.start.at)}{commit}; scored {moment(score.now)}."),
    )


def _some(items: list[str]) -> list[str]:
    rest = len(items) - _MOST_LISTED
    return [bullets(items[:_MOST_LISTED]), f"And {rest:,} more." if rest > 0 else ""]


def _headed(pairs: list[tuple[str, str]]) -> str:
    return bullets([f"**{inline(heading)}**: {inline(text)}" for heading, text in pairs])


def _cause(cause: Cause) -> str:
    return f"**{inline(cause.note)}** ({cause.facts})\n  - {inline(listing(cause.cases, _MOST_NAMED))}"


def _by_tag(name: str, charts: list[Chart]) -> list[str]:
    tables = [
        table(
            [inline(name), chart.title, "Trials"],
            [[inline(row.name), inline(estimate.figure), estimate.reads] for row, estimate in chart.bars],
        )
        for chart in charts
    ]
    return section(f"Rates by {inline(name)}", *tables)


def _review(exported: Exported) -> Iterator[str]:
    score = exported.score
    if score.reviewers:
        yield f"**Reviewers**, with the responses that each judged: {inline(who_reviewed(score.reviewers))}"
    if score.agreement:
        yield f"**Agreement**: they {inline(str(score.agreement))}"
    for each in score.rubric_misses[:_MOST_NAMED]:
        yield f"**Missed by {count(each.misses, 'response')}**: {inline(each.point)}"
    for judge in exported.judges:
        yield f"**The machine judge {inline(judge.name)}**, which is never evidence: {inline(str(judge))}"


def _item(item: Item) -> str:
    notes = "".join(f"\n  - {inline(said(note))}" for note in item.notes)
    return f"**{item.state}**: {inline(item.case)}{notes}"


def _failures(score: RunScore) -> list[str]:
    failed = [case for case in score.cases if any(response.failed for response in case.responses)]
    rows = [
        [inline(case.name), inline("; ".join(case.problems), _LONGEST_PROBLEMS) + _deeds(case)]
        for case in failed
    ]
    rest = len(rows) - _MOST_LISTED
    return [table(["Case", "Problems"], rows[:_MOST_LISTED]), f"And {rest:,} more." if rest > 0 else ""]


def _deeds(case: CaseScore) -> str:
    """What an agent called and changed in the first trial that failed."""
    trial = next(response for response in case.responses if response.failed).trials[0]
    calls = dict.fromkeys(call.name for call in trial.transcript.tool_calls) if trial.transcript else {}
    files = [f"{file.change} {file.path}" for file in trial.changes.files] if trial.changes else []
    deeds = [f"called {listing(calls)}" if calls else "", listing(files)]
    return f" (it {inline('; '.join(filter(None, deeds)), _LONGEST_PROBLEMS)})" if any(deeds) else ""


def _claims(score: RunScore) -> str:
    rows = [
        [
            inline(each.claim.id),
            each.claim.criticality,
            each.verdict,
            ", ".join(f"{name} {spaced(slot.status).lower()}" for name, slot in each.slots.items())
            + (f"; reviewers {inline(str(agreed))}" if (agreed := score.agreement_for(each)) else ""),
        ]
        for each in score.claims
    ]
    return table(["Claim", "Criticality", "Verdict", "Evidence"], rows)
