"""Findings on a skill's claims: that each states a rule, and that claims about values are really tried."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from evals_tui.fixture.claims import Claim, Criticality
from evals_tui.fixture.models import Case
from evals_tui.scoring.claims import matrix_holes
from evals_tui.skills.coverage.seams import QualifiedCase, SeamRow, is_about_representation
from evals_tui.skills.findings import Code, Finding, quoted, says_something
from evals_tui.wording import listing

_MOST_NAMED = 20


def claim_findings(
    claims: Sequence[Claim], cases: Sequence[QualifiedCase], seams: Sequence[SeamRow]
) -> Iterator[Finding]:
    """A claim that both fixtures declare comes twice, and needs its rule only once."""
    supporting: dict[str, list[Case]] = defaultdict(list)
    for each in cases:
        for claim_id in each.case.supports_claims if each.admitted and each.evidence.fills_slots else ():
            supporting[claim_id].append(each.case)
    ruled = {claim.id for claim in claims if says_something([claim.invariant, claim.derived_from])}
    for claim in claims:
        if claim.criticality is Criticality.CRITICAL and claim.id not in ruled:
            detail = 'has no "invariant" or "derived_from", so it may only describe what the code does today'
            yield Finding(Code.NO_INVARIANT, f"the critical claim {quoted(claim.id)} {detail}")
        for code, detail in _about_values(claim, supporting[claim.id]):
            yield Finding(code, f"the claim {quoted(claim.id)} {detail}")
    about_values = dict.fromkeys(quoted(claim.id) for claim in claims if claim.about_values)
    if about_values and not any(map(_guards_representations, seams)):
        yield Finding(
            Code.NO_VALUE_REPRESENTATION_SEAM,
            f"data values are claimed ({listing(about_values)}), and no covered critical seam "
            "has an id or type that ends in value-representation",
        )


def _guards_representations(seam: SeamRow) -> bool:
    critical = seam.criticality is Criticality.CRITICAL
    return seam.covered and critical and is_about_representation(seam.seam_id, seam.seam_type)


def _about_values(claim: Claim, cases: Sequence[Case]) -> Iterator[tuple[Code, str]]:
    if claim.undeclared_sensitive:
        yield Code.UNDECLARED_SEMANTICS, 'speaks of sensitive data, and declares no "claim_semantics"'
    if claim.value_bearing and not claim.matrix:
        yield Code.MISSING_REPRESENTATION, 'has no matrix; give it "representations" or a "domain_profile"'
    if holes := matrix_holes(claim, cases):
        yield (
            Code.MISSING_REPRESENTATION,
            f"has no adversarial case that could fail on {listing(holes, _MOST_NAMED)}",
        )
    known = claim.producer_representations
    if known and set(known).issuperset(name for case in cases for name in case.representations):
        detail = (
            f"is tried on nothing beyond what the transform's own tests use: {listing(known, _MOST_NAMED)}"
        )
        yield Code.NOMINAL_INDEPENDENCE, detail
