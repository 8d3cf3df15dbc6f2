"""A claim in detail, and the seams and regressions of its skill."""

from collections.abc import Iterator

from rich.text import Text

from evals_tui.fixture.claims import EvidenceClass
from evals_tui.rates.agreement import Agreement, givers_of
from evals_tui.report.reasons import next_step
from evals_tui.safe_text import one_line
from evals_tui.scoring.claims import ClaimScore, ClaimVerdict
from evals_tui.skills.overview import Guards
from evals_tui.tui.styles import stated
from evals_tui.tui.widgets.blocks import GAP, Block, bullet, field, heading
from evals_tui.wording import listing


def claim_document(score: ClaimScore, agreement: Agreement | None) -> Iterator[Block]:
    claim = score.claim
    yield Block(Text.assemble(stated(score.verdict), (f"  {claim.criticality}", "muted")))
    if claim.description:
        yield Block(claim.description)
    if score.verdict is not ClaimVerdict.PROVEN:
        yield from (GAP, field("Next step", next_step(score), "bold", width=11))
    yield from (GAP, heading("Evidence"))
    width = max(map(len, score.slots)) + 2
    for name, slot in score.slots.items():
        cases = one_line(listing((case.name for case in slot.cases), 8)) or "no case gives this"
        yield field(name, Text.assemble(stated(slot.status), (f"  {cases}", "muted")), width=width)
    if slot_of_people := score.slots.get(EvidenceClass.HUMAN_EVALUATION):
        if givers := givers_of(slot_of_people.cases):
            yield field("reviewed by", ", ".join(map(str, givers)), width=width)
        if agreement:
            yield field("agreement", str(agreement), width=width)
    for case in score.unqualified:
        for found in case.evidence.disqualifiers:
            yield bullet("!", "warn", f"{case.name} doesn't count as live evidence: {found.detail}")
    if claim.matrix:
        yield from (GAP, heading("Representation matrix"))
        width = max(map(len, claim.matrix)) + 2
        for form in claim.matrix:
            tried = listing(case.name for case in score.supporting if form in case.case.representations)
            mark = ("✗ not shown", "bad") if form in score.missing_representations else ("✓ shown", "good")
            text = Text.assemble(mark, (f"  {one_line(tried) or 'no case tries it'}", "muted"))
            yield field(one_line(form), text, width=width)


def guards_document(guards: Guards) -> Iterator[Block]:
    if guards.seams:
        yield from (GAP, heading("The skill's seams"))
    for seam in guards.seams:
        if seam.covered:
            yield bullet("✓", "good", f"{seam.seam_id}: covered by {listing(seam.covering_cases, 3)}")
        else:
            lack = "has only cases that can't fail" if seam.weak_only else "is not covered"
            needs = ", ".join(seam.missing_evidence)
            yield bullet("✗", "bad", f"{seam.seam_id} ({seam.criticality}) {lack}; it needs {needs}")
    if guards.regressions:
        yield from (GAP, heading("The skill's regressions"))
    for regression in guards.regressions:
        guard = regression.retained_case
        well = regression.status.lower() + (f", guarded by {guard}" if guard else "")
        glyph = ("!", "warn") if regression.problems else ("✓", "good")
        yield bullet(*glyph, f"{regression.regression_id}: {'; '.join(regression.problems) or well}")
    if guards.findings:
        yield from (GAP, heading("Audit findings"))
        yield from (bullet("•", "muted", finding) for finding in guards.findings)
