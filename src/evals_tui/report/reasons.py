"""In plain sentences: why a run has its readiness, what would prove a claim, and what to warn of."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from itertools import product

from evals_tui.bundle.records.trial import Outcome, by_product_glob
from evals_tui.fixture.admission import NotAdmitted
from evals_tui.fixture.claims import EvidenceClass
from evals_tui.fixture.loading import LoadedFixture
from evals_tui.fixture.models import Fixture
from evals_tui.fixture.places import unreachable_files
from evals_tui.fixture.spelling import idle_keys
from evals_tui.report.run_score import RunScore
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.claims import ClaimScore, ClaimVerdict, SlotStatus, deciding, why_ignored
from evals_tui.scoring.evidence import Miss, qualify
from evals_tui.scoring.outcomes import Readiness
from evals_tui.scoring.responses import ReviewStatus
from evals_tui.wording import count, listing

_MENDS = {
    Miss.STUB_INPUT: "Give {case} real input in place of stubs",
    Miss.NO_ENTRY_POINT: "Make {case} run the real entry point",
    Miss.NO_READBACK: "Make {case} assert on an artifact that the command writes in each trial",
    Miss.ASK_NOT_EXECUTED: "Run the ask call of {case} with --execute, and without --compile-only",
    Miss.ASK_NO_RECEIPT: "Make {case} assert on an artifact that is a receipt of its ask call",
    Miss.SHARED_ARTIFACT: "Give {case} an artifact file of its own for each claim that it supports",
}
_CASE_REASONS: dict[str, Callable[[CaseScore], bool]] = {
    "failed": lambda case: case.outcome is Outcome.FAIL,
    "{was} rejected in review": lambda case: case.status is ReviewStatus.REJECTED,
    "{is} blocked": lambda case: case.outcome is Outcome.BLOCKED,
    "{was} not tested": lambda case: case.outcome is Outcome.NOT_TESTED,
    "{is} not admitted": lambda case: case.not_admitted is not None,
    "{is} disputed": lambda case: case.status is ReviewStatus.DISPUTED,
    "{awaits} review": lambda case: case.status is ReviewStatus.AWAITING,
    "{was} rejected with this very source, so accepting {it} takes a note on what changed elsewhere": (
        lambda case: any(response.needs_note for response in case.responses)
    ),
}
_PLURALS = {"is": "are", "was": "were", "awaits": "await", "it": "them"}


def _names(scores: Iterable[CaseScore]) -> str:
    return listing((score.name for score in scores), 3)


def next_step(score: ClaimScore) -> str:
    """One sentence on what would prove the claim."""
    claim, supporting = score.claim, score.supporting
    if score.verdict is ClaimVerdict.PROVEN:
        return "Nothing more is needed."
    if failing := _names(case for case in supporting if case.failed_or_rejected):
        return f"Mend what failed or was rejected in {failing}, then run again."
    for name in score.slots_that_are(SlotStatus.MISSING):
        return _how_to_fill(score, name)
    if awaiting := _names(case for case in supporting if case.status.awaits):
        return f"Review the responses of {awaiting}."
    for name in score.slots_that_are(SlotStatus.BLOCKED):
        return f"Unblock {_names(score.slots[name].cases)}, then run again."
    for name in score.slots_that_are(SlotStatus.EXEMPT):
        return f"Add a passing {name} case: an exemption proves nothing."
    if score.missing_representations:
        forms = ", ".join(score.missing_representations)
        return (
            f"Add a passing adversarial case that checks the value, and not only exit code 0, for: {forms}."
        )
    if claim.value_bearing:
        return "Name the forms that its values take, in representations or domain_profile."
    return (
        "It speaks of sensitive data, so name the forms that its values take, in representations or "
        "domain_profile; or declare other claim_semantics than value_bearing."
    )


def _how_to_fill(score: ClaimScore, name: EvidenceClass) -> str:
    if unrun := _names(case for case in score.slots[name].cases if case.outcome is Outcome.NOT_TESTED):
        return f"Run every trial of {unrun}."
    for case in score.supporting:
        if case.not_admitted and case.evidence.effective is name:
            return f"Replace {case.name}, which is not admitted: {case.not_admitted.reasons[0]}."
    for case in score.unqualified:
        if (case.case.evidence_class or case.evidence.effective) is name:
            mend = _MENDS[case.evidence.disqualifiers[0].code].format(case=case.name)
            return f"{mend}, so that it counts as {name}."
    if name.live:
        return f"Add a {name} case that runs the real entry point and asserts on an artifact that it writes."
    return f"Add a {name} case that names this claim in supports_claims."


def disclaimer(fixture: Fixture) -> str | None:
    """What every view of a self-test or a scaffold must say."""
    if fixture.evaluates_a_skill:
        return None
    return f"This is a {fixture.eval_kind}: it is no evaluation of a skill."


def readiness_reasons(score: RunScore) -> list[str]:
    reasons = _why_ready(score) if score.readiness is Readiness.READY else _why_not_ready(score)
    return [*reasons, *filter(None, [disclaimer(score.run.fixture)])]


def _why_ready(score: RunScore) -> Iterator[str]:
    yield "Every required case passed every trial, and none is rejected or awaits review."
    if score.claims:
        yield f"Every deciding claim is proven: {listing(s.claim.id for s in deciding(score.claims))}."


def _why_not_ready(score: RunScore) -> Iterator[str]:
    if score.damage:
        yield f"Damage in the bundle must be mended first: {listing(score.damage, 2)}."
    yield from (doubt.sentence for doubt in score.source_doubts if doubt.bars_ready)
    if score.case_readiness is Readiness.NOT_ESTABLISHED:
        yield "No trial of a required case ran."
    for words, holds in _CASE_REASONS.items():
        if names := [case.name for case in score.required if holds(case)]:
            forms = _PLURALS if names[1:] else {word: word for word in _PLURALS}
            yield f"{count(len(names), 'required case')} {words.format_map(forms)}: {listing(names)}."
    for claim in deciding(score.claims):
        if claim.verdict is not ClaimVerdict.PROVEN:
            yield f"The claim {claim.claim.id} is {claim.verdict}. {next_step(claim)}"
    if score.left_out:
        planned = sum(case.planned_trials for case in score.cases)
        yield f"The run is partial: {score.left_out:,} of its {count(planned, 'planned trial')} didn't run."
    if score.run.exploratory:
        why = "its responses were imported" if score.run.imported else "it needn't pass the gate"
        yield f"The run is exploratory ({why}), so it can't be READY."


def fixture_warnings(fixture: Fixture, now: datetime) -> Iterator[str]:
    yield from filter(None, [disclaimer(fixture)])
    yield from idle_keys(fixture)
    for claim in fixture.capability_claims:
        for exemption in claim.exemptions:
            if why := why_ignored(exemption, now):
                yield f"An exemption of the claim {claim.id} is ignored: {why}."


def loading_warnings(loaded: LoadedFixture, now: datetime) -> Iterator[str]:
    """All that there is to warn of before a run."""
    yield from map(str, loaded.broken_rules)
    yield from loaded.warnings
    yield from fixture_warnings(loaded.fixture, now)
    yield from _admission_warnings(loaded.not_admitted)
    yield from unreachable_files(loaded.fixture, loaded.folder)
    yield from _evidence_warnings(loaded)


def _evidence_warnings(loaded: LoadedFixture) -> Iterator[str]:
    """Evidence that no run can give, however its trials go."""
    fixture = loaded.fixture
    given: set[tuple[str, EvidenceClass]] = set()
    for case in fixture.cases:
        evidence = qualify(case, loaded.readings[case.name])
        for miss in evidence.disqualifiers:
            mend = _MENDS[miss.code].format(case=case.name)
            yield f"The case {case.name} won't count as live evidence, as {miss.detail}. {mend}."
        read = [EvidenceClass.HUMAN_EVALUATION] if fixture.review_of(case).always else []
        given.update(
            product(case.supports_claims if evidence.fills_slots else (), [evidence.effective, *read])
        )
    for claim in fixture.capability_claims:
        if empty := [name for name in claim.slots if (claim.id, name) not in given]:
            yield f"The claim {claim.id} can't be proven, as no case gives it {listing(empty)} evidence."


def _admission_warnings(not_admitted: Mapping[str, NotAdmitted]) -> Iterator[str]:
    for name, why in not_admitted.items():
        yield f"The case {name} is not admitted as evidence: {'; '.join(why.reasons)}."


def _unreliable(score: RunScore) -> Iterator[str]:
    yield from (f"Damage: {damage}" for damage in score.damage)
    if language := next(filter(None, (each.unreadable_language for each in score.surveys.values())), None):
        yield (
            f"Many responses are in {language}, which the detector can't read, so its flags say little. "
            "Only spot checks give a rate: press S in the app, or use evals-tui next --spot-check."
        )
    if unread := score.new_and_unread:
        new = count(unread, "new response is", "new responses are")
        yield f"{new} unread: the spot checks rest on verdicts that carried over from another run."


def rate_caveats(score: RunScore) -> Iterator[str]:
    """What to say wherever rates are shown without the rest of the report."""
    yield from _unreliable(score)
    if corrected := [case.name for case in score.cases if case.corrected]:
        yield f"The rates go by people's corrections of should: {listing(corrected, 3)}."
    if score.left_out:
        yield f"The run is partial: its rates leave out {count(score.left_out, 'trial')} that didn't run."


def _by_product_hint(score: RunScore) -> Iterator[str]:
    """Suggest `ignore` where trials would be one response but for the files that tools leave behind."""
    names, paths = [], set()
    for case in (case for case in score.cases if case.responses[1:] and case.trials[0].changes):
        changes = {each.id: found for each in case.responses if (found := each.trials[0].changes)}
        if len({found.id_without_by_products or id_ for id_, found in changes.items()}) < len(changes):
            names.append(case.name)
            paths |= {file.path for found in changes.values() for file in found.files}
    if globs := sorted(set(filter(None, map(by_product_glob, paths)))):
        yield (
            f"Trials of {listing(names, 3)} differ only in files that tools leave behind. To review them as "
            f'one, add "ignore": {json.dumps(globs[:10], ensure_ascii=False)} to "trial_setup".'
        )


def scoring_warnings(score: RunScore) -> Iterator[str]:
    yield from _unreliable(score)
    yield from (doubt.sentence for doubt in score.source_doubts)
    yield from fixture_warnings(score.run.fixture, score.now)
    yield from _admission_warnings(score.run.start.not_admitted or {})
    if names := [case.name for case in score.cases if any(trial.unread_transcript for trial in case.trials)]:
        yield (
            f"The output of {listing(names, 3)} looks like an agent's transcript. To judge its answer and "
            'its tool calls, add "review": {"transcript": true}; false silences this hint.'
        )
    yield from _by_product_hint(score)
    yield from dict.fromkeys(warning for start in score.run.starts for warning in start.warnings)
    for item in score.orphans:
        yield f"The remediation item of {item.case} is orphaned: the case has left the fixture."
