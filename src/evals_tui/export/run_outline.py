"""What a run's summary says, wherever it is read. A section is a function, listed in `_SECTIONS`."""

import os
import shlex
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import combinations

from evals_tui.bundle.records.suggestion import DETECTOR
from evals_tui.bundle.records.trial import Outcome, TrialRecord
from evals_tui.bundle.records.verdict import Stance
from evals_tui.export.outline import (
    CASE_LIST,
    Block,
    Item,
    Line,
    Medium,
    Outline,
    Rates,
    Section,
    Span,
    Verbatim,
    joined,
    listed,
    said,
    tone_of,
    with_links,
)
from evals_tui.fixture.claims import EvidenceClass
from evals_tui.rates.agreement import givers_of, reviewers_of
from evals_tui.rates.estimates import Estimate
from evals_tui.rates.judge_grades import grade_judges
from evals_tui.report.building import scope_prose
from evals_tui.report.rate_table import Chart, charts, tag_names, tag_rows
from evals_tui.report.reasons import disclaimer, next_step, readiness_reasons
from evals_tui.report.risks import risk_signals
from evals_tui.report.run_score import RunScore
from evals_tui.responses.prompts import prompt_of
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.causes import Cause, rubric_misses
from evals_tui.scoring.claims import ClaimScore, ClaimVerdict, claims_readiness
from evals_tui.scoring.outcomes import Readiness, Scope
from evals_tui.scoring.remediation import State
from evals_tui.scoring.responses import ReviewStatus
from evals_tui.scoring.usage import run_usage
from evals_tui.wording import count, excerpt, listing, moment, spaced
from evals_tui.workspace.reports import ReportedRun
from evals_tui.workspace.subjects import subject_texts

_STANDING = {
    Readiness.READY: "is ready",
    Readiness.USABLE_WITH_GAPS: "is usable, but has gaps that keep it from being ready",
    Readiness.NOT_READY: "is not ready",
    Readiness.NOT_ESTABLISHED: "has not been shown to be ready",
}
_OUTCOMES = {
    Outcome.PASS: "passed checks",
    Outcome.FAIL: "failed",
    Outcome.BLOCKED: "blocked",
    Outcome.NOT_TESTED: "not tested",
}
_STATUSES = {
    ReviewStatus.REJECTED: "rejected",
    ReviewStatus.DISPUTED: "disputed",
    ReviewStatus.AWAITING: "awaiting review",
    ReviewStatus.ACCEPTED: "accepted",
}
_NOT_ADMITTED, _NOT_FLAGGED = "not admitted", "not flagged"
_LIMITS = ("Does not prove", "Unverified")
"""The headings under which a fixture's author says what a run leaves open."""
_MOST_OPENING = 3
_WEAKENED = "The fixture asks less than its previous version did; see the risk signals."
_MOST_PROBLEMS = 15
_MOST_TAGS = 20
_MOST_VALUES = 51
"""As many values of a tag as an import keeps, and one for the cases that lack it."""


def run_outline(exported: ReportedRun, medium: Medium) -> Outline:
    score, run, start = exported.score, exported.score.run, exported.score.run.start
    notice = disclaimer(run.fixture)
    headline = Span(f"{score.readiness}{exported.but}", "warn" if exported.but else tone_of(score.readiness))
    wrong = [case for case in score.required if case.failed_or_rejected]
    lead = [*_what_failed(score, wrong), _readiness_sentence(exported, after_failures=bool(wrong))]
    reasons = [
        Line(*with_links(each, score.positions)) for each in readiness_reasons(score) if each != notice
    ]
    if wrong and medium is Medium.PAGE:  # The readiness alone may say "usable" of it.
        headline = Span(count(len(wrong), "required case is", "required cases are") + " wrong", "bad")
    if run.imported and medium is not Medium.TERMINAL:  # A terminal is a gate's, and ends with the readiness.
        never = f"Nothing was executed, so imported responses are never READY. These are {score.readiness}."
        headline, lead, reasons = Span(""), [*map(Line, _rate_sentences(score)), Line(Span(never, "dim"))], []
    about: list[str | Span] = [
        Span(run.label, "strong") if run.label and run.label != start.skill else "",
        moment(start.at),
        count(len(score.cases), "case"),
        "imported. Nothing was executed." if run.imported else f"{score.scope} run",
        f"commit {start.repo.sha[:12]}{', with changes' if start.repo.dirty else ''}"
        if start.repo.sha
        else "",
        str(run_usage(score.cases) or ""),
    ]
    hashes: list[str | Span] = [" · fixture ", Span(start.fixture_sha256[:12], "code")]
    hashes += [" · source ", Span(start.source_id[:12], "code")] if start.source_id else []
    sections = [write(exported, medium) for write, media in _SECTIONS if medium in media]
    if medium is Medium.MARKDOWN:
        sections += [_ticket(exported, cause) for cause in score.causes if cause.items]
    return Outline(
        title=start.skill,
        about=Line(*joined(about, " · ")),
        disclaimer=notice or "",
        headline=headline,
        lead=lead,
        reasons=reasons,
        tally=_tally(score),
        guessed={_OUTCOMES[Outcome.PASS] for c in score.cases if c.outcome is Outcome.PASS and not c.clear},
        caveat=_overlap(score, medium),
        warnings=[_WEAKENED] * bool(exported.weakenings)
        + [each for each in exported.warnings if each != notice],
        sections=[section for section in sections if section.blocks],
        footer=Line("Run ", Span(run.id, "code"), *hashes, f" · scored {moment(score.now)}."),
    )


def _what_failed(score: RunScore, wrong: list[CaseScore]) -> Iterator[Line]:
    """The first cases that failed or were rejected, each with why, and the next step."""
    wrong = sorted(wrong, key=lambda case: (case.outcome is not Outcome.FAIL, case.passed_trials))
    for case in wrong[:_MOST_OPENING]:
        failed = [trial for trial in case.trials if trial.outcome is Outcome.FAIL]
        if failed:
            what = f"failed {len(failed)} of {count(len(case.trials), 'trial')}"
            why = "; ".join(failed[0].problems)
        else:
            given = [verdict for each in case.responses if each.rejected for verdict in each.verdicts]
            verdict = max(given, key=lambda each: (each.stance is Stance.REJECTS, bool(each.note)))
            what, why = f"was rejected as a {spaced(verdict.verdict or '')}", verdict.note
        yield Line(Span(case.name, "case"), f" {what}", f": {excerpt(why, 200)}" if why else ".")
    if wrong:
        rest = f" and {len(wrong) - _MOST_OPENING:,} more" if wrong[_MOST_OPENING:] else ""
        fixture = os.path.basename(score.run.start.fixture_path or "") or "the fixture"
        step = f"mend {'these' if wrong[1:] else 'this'}{rest}, then run {fixture} again."
        yield Line(Span("Next:", "strong"), f" {step}")


def _readiness_sentence(exported: ReportedRun, *, after_failures: bool) -> Line:
    score = exported.score
    trials = count(sum(len(case.trials) for case in score.cases), "trial")
    read, responses = _responses_read(score)
    verdicts = f"and people's verdicts on {read:,} of {count(responses, 'distinct response')}"
    basis = f"{trials} of {count(len(score.cases), 'case')}, {verdicts if read else 'with no verdicts'}"
    if after_failures:
        return Line(Span(f"The readiness is {score.readiness}, going by {basis}.", "dim"))
    subject = "It" if score.run.fixture.evaluates_a_skill else "The fixture"
    standing = "was ready in this run" if exported.but else _STANDING[score.readiness]
    return Line(f"{subject} {standing}, going by {basis}.")


def _rate_sentences(score: RunScore) -> list[str]:
    """An import checks nothing, so its answer is its rates."""
    sentences = [estimate.sentence for estimate in score.estimates.values()]
    return sentences or ["There is no rate, because no trial gave a response."]


def _responses_read(score: RunScore) -> tuple[int, int]:
    """How many distinct responses have a verdict, and how many there are."""
    read = {response.id: bool(response.verdicts) for case in score.cases for response in case.responses}
    return sum(read.values()), len(read)


def kinds_of(score: RunScore, case: CaseScore) -> list[str]:
    """What a case is counted as, by its checks and by review. An import has no checks to pass."""
    by_review = [_STATUSES[case.status]] if case.status in _STATUSES else []
    if score.run.imported and case.outcome is Outcome.PASS:
        return by_review or [_NOT_FLAGGED]
    return [_OUTCOMES[case.outcome], *([_NOT_ADMITTED] if case.not_admitted else []), *by_review]


def _tally(score: RunScore) -> dict[str, int]:
    kinds = Counter(kind for case in score.cases for kind in kinds_of(score, case))
    in_order = (*_OUTCOMES.values(), *_STATUSES.values(), _NOT_ADMITTED, _NOT_FLAGGED)
    return {kind: kinds[kind] for kind in in_order if kinds[kind]}


def _overlap(score: RunScore, medium: Medium) -> str:
    """The tally counts a case twice if it passed its checks and was rejected, say."""
    pairs = Counter(pair for case in score.cases for pair in combinations(kinds_of(score, case), 2))
    if pairs and medium not in Medium.FILES:
        return "These counts overlap: a case counts once by its checks, and once by review."
    both = (f"{count(n, 'is', 'are')} under both “{a}” and “{b}”" for (a, b), n in pairs.most_common())
    return f"These counts overlap. Of {count(len(score.cases), 'case')}, {'; '.join(both)}." if pairs else ""


def _parts_of_the_readiness(exported: ReportedRun, medium: Medium) -> Section:
    score = exported.score
    parts = {} if score.run.imported else {"Cases": score.case_readiness, "Review": score.review_readiness}
    parts |= {"Claims": claims_readiness(score.claims)} if score.claims else {}
    lines = [Line(Span(readiness, "state"), label=name) for name, readiness in parts.items()]
    return Section("The readiness is the worst of", lines)


def _did_not_pass(exported: ReportedRun, medium: Medium) -> Section:
    cases = [case for case in exported.score.cases if case.outcome is not Outcome.PASS]
    items = [_problems_of(case, medium) for case in cases if case.trials or case.missing_variables]
    if unrun := [case.name for case in cases if not (case.trials or case.missing_variables)]:
        items.append(Item(Span(listing(unrun)), Outcome.NOT_TESTED))
    return Section("Gave no usable response" if exported.score.run.imported else "Didn't pass", items)


def _problems_of(case: CaseScore, medium: Medium) -> Item:
    facts = [f"{case.passed_trials} of {len(case.trials)} trials passed"] if case.passed_trials else []
    facts += [] if case.case.required else ["optional"]
    problems = list(case.problems[:_MOST_PROBLEMS])
    problems += [f"and {len(rest):,} more"] if (rest := case.problems[_MOST_PROBLEMS:]) else []
    if medium is Medium.MARKDOWN:  # A comment on a pull request has a limit to its size.
        problems = [excerpt("; ".join(case.problems))]
    details = [Line(problem) for problem in problems]
    if trial := next((response.trials[0] for response in case.responses if response.failed), None):
        details += _deeds(trial)
    return Item(Span(case.name, "case"), case.outcome, ", ".join(facts), details=details)


def _deeds(trial: TrialRecord) -> list[Line]:
    """What an agent called and changed, if anything."""
    calls = dict.fromkeys(call.name for call in trial.transcript.tool_calls) if trial.transcript else {}
    files = [f"{file.change} {file.path}" for file in trial.changes.files] if trial.changes else []
    deeds = "; ".join(filter(None, (f"called {listing(calls)}" if calls else "", listing(files))))
    return [Line(Span(excerpt(f"trial {trial.trial} {deeds}"), "dim"))] if deeds else []


def _causes(exported: ReportedRun, medium: Medium) -> Section:
    items = [
        Item(Span(cause.note), aside=cause.facts, cases={item.case: item.state for item in cause.items})
        for cause in exported.score.causes
        if cause.items
    ]
    return Section("Top causes", items)


def _earlier_causes(exported: ReportedRun, medium: Medium) -> Section:
    items = []
    for cause in exported.score.causes:
        for run_id, cases in cause.earlier.items():
            resolved = sum(item.state is State.RESOLVED for item in cases)
            number = count(len(cases), "other case" if cause.items else "case")
            aside = f"{number} in {exported.score.labels.get(run_id) or run_id}, {resolved:,} resolved"
            items.append(Item(Span(cause.note), aside=aside, cases={item.case: item.state for item in cases}))
    return Section("Causes noted in other runs", items)


def _ticket(exported: ReportedRun, cause: Cause) -> Section:
    """A cause with two examples in full, which makes sense when it is pasted somewhere alone."""
    score = exported.score
    read, responses = _responses_read(score)
    where = f"{read:,} of {count(responses, 'response')} in the run “{score.run.label or score.run.id}”"
    blocks: list[Block] = [
        Line(cause.fix_in or "not said", label="Fix in"),
        Line(f"{len(cause.items):,} among those read ({where})", label="Cases"),
    ]
    for number, name in enumerate(cause.cases[:2], 1):
        case = score.cases[score.positions[name]]
        response = next(each for each in case.responses if each.id == cause.examples[name])
        should, trial = case.corrected or case.review.should, response.trials[0]
        blocks.append(Line(name, f" (should: {should})" if should else "", label=f"Example {number}"))
        asked, stdin = prompt_of(case.case), case.case.stdin
        texts = [
            ("Prompt", asked) if asked else ("Command", shlex.join(case.case.command)),
            *([("Input", stdin)] if stdin and stdin != asked else []),
            *case.review.context.items(),
            ("Response", exported.workspace.text(trial.response_text)),
        ]
        blocks += [block for label, text in texts for block in (Line(f"{label}:"), Verbatim(text))]
        blocks += [*_deeds(trial), *(Line(said(verdict)) for verdict in response.verdicts)]
    return Section(f"Cause: {excerpt(cause.note, 200)}", blocks)


def _questions(exported: ReportedRun, medium: Medium) -> Section:
    items = [
        Item(Span(case.name, "case"), "open", about=excerpt(prompt_of(case.case), 140), verdicts=asked)
        for case in exported.score.cases
        if (asked := case.open_questions)
    ]
    return Section("Open questions", items)


def _corrections(exported: ReportedRun, medium: Medium) -> Section:
    items = []
    for case in exported.score.cases:
        if correction := case.correction:
            notes = [Line(f"{each.should}, by {each.reviewer}: {each.note}") for each in correction.records]
            details = [Line(f"Should: {correction.summary}."), *notes]
            prompt = excerpt(prompt_of(case.case), 140)
            items.append(Item(Span(case.name, "case"), correction.state, about=prompt, details=details))
    return Section("Corrections", items, Counter(item.state for item in items))


def _rates(exported: ReportedRun, medium: Medium) -> Section:
    # An unchecked wrong rate in which nothing was found has nothing to draw.
    drawn = (e for e in exported.score.estimates.values() if e.interval or e.found != 0)
    overall = {estimate.title: {"": estimate} for estimate in drawn}
    by_tag = dict(_tag_charts(exported.score)) if medium in Medium.FILES else {}
    return Section("Rates", [Rates(overall, by_tag)] if overall else [])


def _tag_charts(score: RunScore) -> Iterator[tuple[str, list[Chart]]]:
    """A tag with one value tells nothing, and one with very many is left out."""
    for name in tag_names(score.cases)[:_MOST_TAGS]:
        rows = tag_rows(score, name)
        found = [
            c for c in charts(rows, score.estimates) if c.bars[1:] and any(_tells(b.estimate) for b in c.bars)
        ]
        if found and len(rows) <= _MOST_VALUES:
            yield name, found


def _tells(estimate: Estimate) -> bool:
    """A guess of none says nothing."""
    return bool(estimate.interval or estimate.rate or estimate.found)


def _not_checked(exported: ReportedRun, medium: Medium) -> Section:
    """Optional cases and claims are here too, though they don't decide the readiness."""
    score, lines = exported.score, []
    for each in score.claims:
        if each.verdict not in (ClaimVerdict.PROVEN, ClaimVerdict.FAILED):
            what = f"“{each.claim.description}” " if each.claim.description else ""
            verdict = spaced(each.verdict).capitalize()
            lines.append(Line(f"{what}{verdict}. {next_step(each)}", label=f"Claim {each.claim.id}"))
    for kind in _tally(score):
        cases = [case.case for case in score.cases if kind in kinds_of(score, case)]
        if tone_of(kind) == "bad":  # The readiness speaks of the required ones.
            cases = [case for case in cases if not case.required]
        if cases and tone_of(kind) != "good" and kind != _NOT_FLAGGED:
            optional = [case.name for case in cases if not case.required]
            names = listed([Span(case.name, "case") for case in cases])
            which = (
                ""
                if not optional
                else " (optional)"
                if len(optional) == len(cases)
                else f" (optional: {listing(optional)})"
            )
            lines.append(Line(*names, which, label=f"{len(cases):,} {kind}"))
    read, responses = _responses_read(score)
    if read < responses:
        unread = f"{responses - read:,} of {count(responses, 'distinct response')}"
        lines.append(Line(f"Nobody has given a verdict on {unread}.", label="Unread"))
    if score.run.imported:
        lines.append(Line("No check ran, and nothing shows where the responses came from.", label="Imported"))
    elif score.scope is Scope.EXPLORATORY:
        lines.append(
            Line("The run didn't have to pass the gate, so it proves no readiness.", label="Exploratory")
        )
    limits = [Line(text, label=name) for name, text in scope_prose(score.run.fixture) if name in _LIMITS]
    lines += limits or [Line("The run speaks for its own cases, and for nothing else.", label="Other inputs")]
    return Section("What was not checked", lines)


def _claims(exported: ReportedRun, medium: Medium) -> Section:
    score = exported.score
    items = [
        Item(
            Span(each.claim.id, "strong"),
            each.verdict,
            each.claim.criticality,
            each.claim.description or "",
            list(_evidence_for(each, score)),
        )
        for each in score.claims
    ]
    return Section("Claims", items)


def _evidence_for(claim: ClaimScore, score: RunScore) -> Iterator[Line]:
    for name, slot in claim.slots.items():
        cases = listed([Span(case.name, "case") for case in slot.cases], 3)
        yield Line(f"{name} ", Span(slot.status, "state"), " " if slot.cases else "", *cases)
    if (human := claim.slots.get(EvidenceClass.HUMAN_EVALUATION)) and (givers := givers_of(human.cases)):
        yield Line(f"Its verdicts are from {', '.join(map(str, givers))}.")
    if agreement := score.agreement_for(claim):
        yield Line(f"Its reviewers {agreement}.")
    for case in claim.unqualified:
        for found in case.evidence.disqualifiers:
            yield Line(Span(case.name, "case"), f" [{found.code}]: {found.detail}")
    if claim.verdict is not ClaimVerdict.PROVEN:
        yield Line(next_step(claim))


def _review(exported: ReportedRun, medium: Medium) -> Section:
    score, lines = exported.score, []
    if reviewers := reviewers_of(score.cases):
        people = (f"{each.name} ({count(each.responses, 'response')})" for each in reviewers)
        lines.append(Line(listing(people, len(reviewers)), label="Reviewers"))
    if reviewers or score.agreement:
        unknown = "It is unknown, as no two people decided the same response."
        lines.append(Line(f"They {score.agreement}." if score.agreement else unknown, label="Agreement"))
    grades = grade_judges(score.cases, exported.suggestions)
    if grades := [grade for grade in grades if grade.compared or grade.name != DETECTOR]:
        lines += [Line(Span(grade.name, "strong"), f": {grade}.", label="Machine judge") for grade in grades]
        caption = "Machines are graded by people's verdicts. Their suggestions are never evidence."
        lines.append(Line(Span(caption, "dim")))
    return Section("Review", lines)


def _rubric(exported: ReportedRun, medium: Medium) -> Section:
    items = [
        Item(Span(each.point), aside=count(each.misses, "response"), cases=dict.fromkeys(each.cases, ""))
        for each in rubric_misses(exported.score.cases)
    ]
    return Section("Rubric points missed", items)


def _awaiting(exported: ReportedRun, medium: Medium) -> Section:
    def why(case: CaseScore) -> str:
        return spaced(case.queue[0].reasons[0]) if case.queue else "needs more people to accept it"

    cases = [case for case in exported.score.cases if case.status.awaits]
    return Section("Awaiting review", [Item(Span(case.name, "case"), aside=why(case)) for case in cases])


def _remediation(exported: ReportedRun, medium: Medium) -> Section:
    score, items = exported.score, []
    for each in score.remediation:
        if each.state is not State.RESOLVED or medium is not Medium.TERMINAL:
            others = dict.fromkeys(
                score.labels.get(n.run_id) or n.run_id for n in each.notes if n.run_id != score.run.id
            )
            aside = f"noted in {listing(others, 3)}" if others else ""
            prompt = excerpt(prompt_of(case.case), 140) if (case := score.case(each.case)) else ""
            items.append(Item(Span(each.case, "case"), each.state, aside, about=prompt, verdicts=each.notes))
    return Section("Remediation", items, Counter(each.state for each in score.remediation))


def _earlier_notes(exported: ReportedRun, medium: Medium) -> Section:
    """Notes whose verdict was changed to another. The page has each beside its response."""
    items = [
        Item(Span(case.name, "case"), verdicts=notes)
        for case in exported.score.cases
        if (notes := tuple(note for response in case.responses for note in response.earlier_notes))
    ]
    return Section("Earlier notes", items)


def _risks(exported: ReportedRun, medium: Medium) -> Section:
    items = [
        Item(
            Span(risk.case, "case") if risk.case else Span("the run"),
            risk.signal,
            details=[Line(risk.detail)],
        )
        for risk in (*exported.weakenings, *risk_signals(exported.score))
    ]
    return Section("Risk signals", items)


def _subject_files(exported: ReportedRun, medium: Medium) -> Section:
    items = [
        Item(
            Span(name),
            details=[Line("It is no text, or is too long or missing.") if text is None else Verbatim(text)],
        )
        for name, text in subject_texts(exported.workspace, exported.score.run).items()
    ]
    return Section("Subject files", items)


def _scope(exported: ReportedRun, medium: Medium) -> Section:
    """The fixture's limits are listed under what was not checked, a section that the terminal lacks."""
    run = exported.score.run
    prose = () if run.imported else scope_prose(run.fixture)
    lines = [
        Line(text, label=name) for name, text in prose if name not in _LIMITS or medium is Medium.TERMINAL
    ]
    return Section("What the fixture says of itself", lines)


_EVERYWHERE = ~Medium(0)
_SECTIONS: tuple[tuple[Callable[[ReportedRun, Medium], Section], Medium], ...] = (
    (_parts_of_the_readiness, Medium.APP),
    (_did_not_pass, ~Medium.PAGE),  # The page's list of cases has the problems.
    (_causes, _EVERYWHERE),
    (_rates, _EVERYWHERE),
    (_corrections, _EVERYWHERE),
    (_questions, _EVERYWHERE),
    (_not_checked, ~Medium.TERMINAL),
    (_claims, _EVERYWHERE),
    (_review, _EVERYWHERE),
    (_rubric, _EVERYWHERE),
    (_awaiting, Medium.TERMINAL),
    (_earlier_causes, _EVERYWHERE),
    (_remediation, _EVERYWHERE),
    (_earlier_notes, ~Medium.PAGE),
    (lambda *_: CASE_LIST, Medium.PAGE),
    (_subject_files, Medium.PAGE),
    (_risks, _EVERYWHERE),
    (_scope, _EVERYWHERE),
)
