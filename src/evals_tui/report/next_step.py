"""One sentence on what would prove a claim."""

from collections.abc import Iterable

from evals_tui.bundle.records.trial import Outcome
from evals_tui.fixture.claims import EvidenceClass
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.claims import ClaimScore, ClaimVerdict, SlotStatus
from evals_tui.scoring.evidence import Miss
from evals_tui.wording import listing

_MENDS = {
    Miss.STUB_INPUT: "Give {case} real input in place of stubs",
    Miss.NO_ENTRY_POINT: "Make {case} run the real entry point",
    Miss.NO_READBACK: "Make {case} assert on an artifact that the command writes in each trial",
    Miss.ASK_NOT_EXECUTED: "Run the ask call of {case} with --execute, and without --compile-only",
    Miss.ASK_NO_RECEIPT: "Make {case} assert on an artifact that is a receipt of its ask call",
    Miss.SHARED_ARTIFACT: "Give {case} an artifact file of its own for each claim that it supports",
}


def _names(scores: Iterable[CaseScore]) -> str:
    return listing((score.name for score in scores), 3)


def next_step(score: ClaimScore) -> str:
    claim, supporting = score.claim, score.supporting
    if score.verdict is ClaimVerdict.PROVEN:
        return "Nothing more is needed."
    if failing := _names(case for case in supporting if case.failed_or_rejected):
        return f"Mend what failed or was rejected in {failing}, then run again."
    for name in score.slots_that_are(SlotStatus.MISSING):
        return _fill(score, name)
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


def _fill(score: ClaimScore, name: EvidenceClass) -> str:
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
