"""What a run's summary says, wherever it is read. Each section is a method of `_Sections`."""

import os
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any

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
from evals_tui.fixture.models import Fixture
from evals_tui.rates.agreement import givers_of, reviewers_of
from evals_tui.rates.judge_grades import grade_judges
from evals_tui.report.rate_table import Chart, charts, tag_names, tag_rows
from evals_tui.report.reasons import disclaimer, next_step, readiness_reasons
from evals_tui.report.risks import risk_signals
from evals_tui.report.run_score import RunScore
from evals_tui.responses.prompts import prompt_of
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.causes import Cause, rubric_misses
from evals_tui.scoring.claims import ClaimScore, ClaimVerdict, claims_readiness
from evals_tui.scoring.outcomes import Readiness, Scope
from evals_tui.scoring.remediation import RemediationItem, State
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
OUTCOMES = {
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
    reasons = [Line(*with_links(why, score.positions)) for why in readiness_reasons(score) if why != notice]
    if wrong and medium is Medium.PAGE:  # The readiness alone may say "usable" of it.
        headline = Span(count(len(wrong), "required case is", "required cases are") + " wrong", "bad")
    if run.imported and medium is not Medium.TERMINAL:  # A terminal is a gate's, and ends with the readiness.
        never = f"Nothing was executed, so imported responses are never READY. This run is {score.readiness}."
        headline, lead, reasons = Span(""), [*map(Line, _rate_sentences(score)), Line(Span(never, "dim"))], []
    commit = start.repo.sha and f"commit {start.repo.sha[:12]}{', with changes' if start.repo.dirty else ''}"
    about: list[str | Span] = [
        Span(run.label, "strong") if run.label and run.label != start.skill else "",
        moment(start.at),
        count(len(score.cases), "case"),
        "imported. Nothing was executed." if run.imported else f"{score.scope} run",
        commit or "",
        str(run_usage(score.cases) or ""),
    ]
    weakened = [_WEAKENED] if exported.weakenings else []
    hashes: list[str | Span] = [" · fixture ", Span(start.fixture_sha256[:12], "code")]
    hashes += [" · source ", Span(start.source_id[:12], "code")] if start.source_id else []
    return Outline(
        title=start.skill,
        about=Line(*joined(about, " · ")),
        disclaimer=notice or "",
        headline=headline,
        lead=lead,
        reasons=reasons,
        tally=_tally(score),
        guessed={OUTCOMES[Outcome.PASS] for c in score.cases if c.outcome is Outcome.PASS and not c.clear},
        caveat=_overlap(score, medium),
        warnings=weakened + [each for each in exported.warnings if each != notice],
        sections=list(_Sections(exported, medium)),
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
    return [OUTCOMES[case.outcome], *([_NOT_ADMITTED] if case.not_admitted else []), *by_review]


def _tally(score: RunScore) -> dict[str, int]:
    kinds = Counter(kind for case in score.cases for kind in kinds_of(score, case))
    in_order = (*OUTCOMES.values(), *_STATUSES.values(), _NOT_ADMITTED, _NOT_FLAGGED)
    return {kind: kinds[kind] for kind in in_order if kinds[kind]}


def _overlap(score: RunScore, medium: Medium) -> str:
    """The tally counts a case twice if it passed its checks and was rejected, say."""
    pairs = Counter(pair for case in score.cases for pair in combinations(kinds_of(score, case), 2))
    if pairs and medium not in Medium.FILES:
        return "These counts overlap: a case counts once by its checks, and once by review."
    both = (f"{count(n, 'is', 'are')} under both “{a}” and “{b}”" for (a, b), n in pairs.most_common())
    return f"These counts overlap. Of {count(len(score.cases), 'case')}, {'; '.join(both)}." if pairs else ""


class _Sections:
    """Iterating gives those that the medium has, and that have something to say."""

    def __init__(self, exported: ReportedRun, medium: Medium) -> None:
        self.exported, self.score, self.medium = exported, exported.score, medium

    def __iter__(self) -> Iterator[Section]:
        score, everywhere = self.score, ~Medium(0)
        failures = "Gave no usable response" if score.run.imported else "Didn't pass"
        causes = [cause for cause in score.causes if cause.items]
        sections: list[tuple[str, Iterable[Block], Medium]] = [
            ("The readiness is the worst of", self._parts_of_the_readiness(), Medium.APP),
            (failures, self._did_not_pass(), ~Medium.PAGE),  # The page's list of cases has the problems.
            ("Top causes", (_item_of(each, each.facts, each.items) for each in causes), everywhere),
            ("Rates", self._rates(), everywhere),
            ("Corrections", self._corrections(), everywhere),
            ("Open questions", self._questions(), everywhere),
            ("What was not checked", self._not_checked(), ~Medium.TERMINAL),
            ("Claims", map(self._claim, score.claims), everywhere),
            ("Review", self._review(), everywhere),
            ("Rubric points missed", self._rubric(), everywhere),
            ("Awaiting review", self._awaiting(), Medium.TERMINAL),
            ("Causes noted in other runs", self._earlier_causes(), everywhere),
            ("Remediation", self._remediation(), everywhere),
            ("Earlier notes", self._earlier_notes(), ~Medium.PAGE),  # The page has each beside its response.
            (CASE_LIST.title, CASE_LIST.blocks, Medium.PAGE),
            ("Subject files", self._subject_files(), Medium.PAGE),
            ("Risk signals", self._risks(), everywhere),
            ("What the fixture says of itself", self._scope(), everywhere),
            *((f"Cause: {excerpt(each.note, 200)}", self._ticket(each), Medium.MARKDOWN) for each in causes),
        ]
        states: dict[str, list[str]] = {
            "Corrections": [case.correction.state for case in score.cases if case.correction],
            "Remediation": [item.state for item in score.remediation],
        }
        for title, blocks, media in sections:
            if self.medium in media and (blocks := list(blocks)):
                yield Section(title, blocks, Counter(states.get(title)))

    def _parts_of_the_readiness(self) -> Iterator[Line]:
        if not self.score.run.imported:
            yield Line(Span(self.score.case_readiness, "state"), label="Cases")
            yield Line(Span(self.score.review_readiness, "state"), label="Review")
        if self.score.claims:
            yield Line(Span(claims_readiness(self.score.claims), "state"), label="Claims")

    def _did_not_pass(self) -> Iterator[Item]:
        cases = [case for case in self.score.cases if case.outcome is not Outcome.PASS]
        yield from (self._problems_of(case) for case in cases if case.trials or case.missing_variables)
        if unrun := [case.name for case in cases if not (case.trials or case.missing_variables)]:
            yield Item(Span(listing(unrun)), Outcome.NOT_TESTED)

    def _problems_of(self, case: CaseScore) -> Item:
        facts = [f"{case.passed_trials} of {len(case.trials)} trials passed"] if case.passed_trials else []
        facts += [] if case.case.required else ["optional"]
        problems = list(case.problems[:_MOST_PROBLEMS])
        problems += [f"and {len(rest):,} more"] if (rest := case.problems[_MOST_PROBLEMS:]) else []
        if self.medium is Medium.MARKDOWN:  # A comment on a pull request has a limit to its size.
            problems = [excerpt("; ".join(case.problems))]
        details = [Line(problem) for problem in problems]
        if trial := next((response.trials[0] for response in case.responses if response.failed), None):
            details += _deeds(trial)
        return Item(Span(case.name, "case"), case.outcome, ", ".join(facts), details=details)

    def _earlier_causes(self) -> Iterator[Item]:
        for cause in self.score.causes:
            for run_id, items in cause.earlier.items():
                resolved = sum(item.state is State.RESOLVED for item in items)
                number = count(len(items), "other case" if cause.items else "case")
                run = self.score.labels.get(run_id) or run_id
                yield _item_of(cause, f"{number} in {run}, {resolved:,} resolved", items)

    def _ticket(self, cause: Cause) -> Iterator[Block]:
        """A cause with two examples in full, which makes sense when it is pasted somewhere alone."""
        score = self.score
        read, responses = _responses_read(score)
        where = f"{read:,} of {count(responses, 'response')} in the run “{score.run.label or score.run.id}”"
        yield Line(cause.fix_in or "not said", label="Fix in")
        yield Line(f"{len(cause.items):,} among those read ({where})", label="Cases")
        for number, name in enumerate(cause.cases[:2], 1):
            case = score.cases[score.positions[name]]
            response = next(each for each in case.responses if each.id == cause.examples[name])
            should, trial = case.corrected or case.review.should, response.trials[0]
            yield Line(name, f" (should: {should})" if should else "", label=f"Example {number}")
            asked, stdin = prompt_of(case.case), case.case.stdin
            for label, text in (
                ("Prompt", asked) if asked else ("Command", shlex.join(case.case.command)),
                *([("Input", stdin)] if stdin and stdin != asked else []),
                *case.review.context.items(),
                ("Response", self.exported.workspace.text(trial.response_text)),
            ):
                yield from (Line(f"{label}:"), Verbatim(text))
            yield from _deeds(trial)
            yield from (Line(said(verdict)) for verdict in response.verdicts)

    def _questions(self) -> Iterator[Item]:
        for case in self.score.cases:
            if asked := case.open_questions:
                yield Item(Span(case.name, "case"), "open", about=_asks(case), verdicts=asked)

    def _corrections(self) -> Iterator[Item]:
        for case in self.score.cases:
            if found := case.correction:
                notes = (Line(f"{each.should}, by {each.reviewer}: {each.note}") for each in found.records)
                details = [Line(f"What it should do {found.summary}."), *notes]
                yield Item(Span(case.name, "case"), found.state, about=_asks(case), details=details)

    def _rates(self) -> Iterator[Rates]:
        # An unchecked wrong rate in which nothing was found has nothing to draw.
        if drawn := [each for each in self.score.estimates.values() if each.interval or each.found != 0]:
            tags = tag_names(self.score.cases)[:_MOST_TAGS] if self.medium in Medium.FILES else []
            by_tag = {name: found for name in tags if (found := self._charts_by(name))}
            yield Rates({estimate.title: {"": estimate} for estimate in drawn}, by_tag)

    def _charts_by(self, tag: str) -> list[Chart]:
        """A tag with one value tells nothing, and nor do guesses of none. One with very many is left out."""
        rows = tag_rows(self.score, tag)
        return [
            chart
            for chart in charts(rows if len(rows) <= _MOST_VALUES else [], self.score.estimates)
            if chart.bars[1:] and any(each.interval or each.rate or each.found for _, each in chart.bars)
        ]

    def _not_checked(self) -> Iterator[Line]:
        """Optional cases and claims are here too, though they don't decide the readiness."""
        score = self.score
        for each in score.claims:
            if each.verdict not in (ClaimVerdict.PROVEN, ClaimVerdict.FAILED):
                what = f"“{each.claim.description}” " if each.claim.description else ""
                verdict = spaced(each.verdict).capitalize()
                yield Line(f"{what}{verdict}. {next_step(each)}", label=f"Claim {each.claim.id}")
        for kind in _tally(score):
            names = [case.name for case in score.cases if kind in kinds_of(score, case)]
            optional = [name for name in names if not score.cases[score.positions[name]].case.required]
            names = optional if tone_of(kind) == "bad" else names  # The readiness speaks of the rest.
            if names and tone_of(kind) != "good" and kind != _NOT_FLAGGED:
                which = " (optional)" if optional == names else f" (optional: {listing(optional)})"
                yield Line(*listed(names), which if optional else "", label=f"{len(names):,} {kind}")
        read, responses = _responses_read(score)
        if read < responses:
            unread = f"{responses - read:,} of {count(responses, 'distinct response')}"
            yield Line(f"Nobody has given a verdict on {unread}.", label="Unread")
        if score.run.imported:
            yield Line("No check ran, and nothing shows where the responses came from.", label="Imported")
        elif score.scope is Scope.EXPLORATORY:
            yield Line("It didn't have to pass the gate, so it proves no readiness.", label="Exploratory")
        limits = [Line(text, label=name) for name, text in _scope_prose(score.run.fixture) if name in _LIMITS]
        other = Line("The run speaks for its own cases, and for nothing else.", label="Other inputs")
        yield from limits or [other]

    def _claim(self, score: ClaimScore) -> Item:
        claim, evidence = score.claim, list(self._evidence_for(score))
        name = Span(claim.id, "strong")
        return Item(name, score.verdict, claim.criticality, claim.description or "", evidence)

    def _evidence_for(self, claim: ClaimScore) -> Iterator[Line]:
        for name, slot in claim.slots.items():
            cases = listed([case.name for case in slot.cases], 3)
            yield Line(f"{name} ", Span(slot.status, "state"), " " if slot.cases else "", *cases)
        if (human := claim.slots.get(EvidenceClass.HUMAN_EVALUATION)) and (givers := givers_of(human.cases)):
            yield Line(f"Its verdicts are from {', '.join(map(str, givers))}.")
        if agreement := self.score.agreement_for(claim):
            yield Line(f"Its reviewers {agreement}.")
        for case in claim.unqualified:
            for found in case.evidence.disqualifiers:
                yield Line(Span(case.name, "case"), f" [{found.code}]: {found.detail}")
        if claim.verdict is not ClaimVerdict.PROVEN:
            yield Line(next_step(claim))

    def _review(self) -> Iterator[Line]:
        agreement = self.score.agreement
        if people := [f"{p.name} ({count(p.responses, 'response')})" for p in reviewers_of(self.score.cases)]:
            yield Line(", ".join(people), label="Reviewers")
        if people or agreement:
            unknown = "It is unknown, as no two people decided the same response."
            yield Line(f"They {agreement}." if agreement else unknown, label="Agreement")
        grades = grade_judges(self.score.cases, self.exported.suggestions)
        if grades := [grade for grade in grades if grade.compared or grade.name != DETECTOR]:
            for grade in grades:
                yield Line(Span(grade.name, "strong"), f": {grade}.", label="Machine judge")
            caption = "Machines are graded by people's verdicts. Their suggestions are never evidence."
            yield Line(Span(caption, "dim"))

    def _rubric(self) -> Iterator[Item]:
        for each in rubric_misses(self.score.cases):
            cases = dict.fromkeys(each.cases, "")
            yield Item(Span(each.point), aside=count(each.misses, "response"), cases=cases)

    def _awaiting(self) -> Iterator[Item]:
        for case in self.score.cases:
            if case.status.awaits:
                why = spaced(case.queue[0].reasons[0]) if case.queue else "needs more people to accept it"
                yield Item(Span(case.name, "case"), aside=why)

    def _remediation(self) -> Iterator[Item]:
        score = self.score
        for each in score.remediation:
            if each.state is not State.RESOLVED or self.medium is not Medium.TERMINAL:
                ids = (note.run_id for note in each.notes if note.run_id != score.run.id)
                others = dict.fromkeys(score.labels.get(id) or id for id in ids)
                aside = f"noted in {listing(others, 3)}" if others else ""
                prompt = _asks(case) if (case := score.case(each.case)) else ""
                yield Item(Span(each.case, "case"), each.state, aside, about=prompt, verdicts=each.notes)

    def _earlier_notes(self) -> Iterator[Item]:
        """Notes whose verdict was changed to another."""
        for case in self.score.cases:
            if notes := [note for response in case.responses for note in response.earlier_notes]:
                yield Item(Span(case.name, "case"), verdicts=notes)

    def _risks(self) -> Iterator[Item]:
        for risk in (*self.exported.weakenings, *risk_signals(self.score)):
            name = Span(risk.case, "case") if risk.case else Span("the run")
            yield Item(name, risk.signal, details=[Line(risk.detail)])

    def _subject_files(self) -> Iterator[Item]:
        for name, text in subject_texts(self.exported.workspace, self.score.run).items():
            shown = Line("It is no text, or is too long or missing.") if text is None else Verbatim(text)
            yield Item(Span(name), details=[shown])

    def _scope(self) -> Iterator[Line]:
        """The fixture's limits are listed under what was not checked, a section that the terminal lacks."""
        for name, text in () if self.score.run.imported else _scope_prose(self.score.run.fixture):
            if name not in _LIMITS or self.medium is Medium.TERMINAL:
                yield Line(text, label=name)


def _asks(case: CaseScore) -> str:
    return excerpt(prompt_of(case.case), 140)


def _item_of(cause: Cause, aside: str, items: Iterable[RemediationItem]) -> Item:
    return Item(Span(cause.note), aside=aside, cases={item.case: item.state for item in items})


def _deeds(trial: TrialRecord) -> list[Line]:
    """What an agent called and changed, if anything."""
    calls = dict.fromkeys(call.name for call in trial.transcript.tool_calls) if trial.transcript else {}
    files = [f"{file.change} {file.path}" for file in trial.changes.files] if trial.changes else []
    deeds = "; ".join(filter(None, (f"called {listing(calls)}" if calls else "", listing(files))))
    return [Line(Span(excerpt(f"trial {trial.trial} {deeds}"), "dim"))] if deeds else []


def _scope_prose(fixture: Fixture) -> Iterator[tuple[str, str]]:
    """What the author says the run proves and doesn't, as headings and texts."""
    parts = fixture.claims if isinstance(fixture.claims, dict) else {"claims": fixture.claims}
    for key, value in {
        "scope": fixture.proof_scope,
        **parts,
        "exercised": fixture.what_was_exercised,
        "unverified": fixture.what_remains_unverified,
    }.items():
        if value:
            yield spaced(key).capitalize(), _prose(value)


def _prose(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_prose(item)}" for key, item in value.items())
    return "; ".join(map(_prose, value)) if isinstance(value, list) else str(value)
