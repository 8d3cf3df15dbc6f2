"""The Claims view: a grid of claims by evidence class, and the seams and regressions of their skill."""

from collections.abc import Iterable, Iterator, Sequence

from rich.text import Text

from evals_tui.fixture.claims import EvidenceClass
from evals_tui.rates.agreement import Agreement, givers_of
from evals_tui.report.reasons import next_step
from evals_tui.safe_text import one_line
from evals_tui.scoring.claims import ClaimScore, ClaimVerdict, SlotStatus
from evals_tui.skills.overview import Guards
from evals_tui.tui.background import in_background
from evals_tui.tui.styles import cell, look, stated
from evals_tui.tui.views.view import SessionView
from evals_tui.tui.widgets.blocks import GAP, Block, bullet, field, heading
from evals_tui.tui.widgets.lines import Hints
from evals_tui.wording import listing

_COLUMNS = {
    EvidenceClass.DETERMINISTIC: ("deterministic", "det."),
    EvidenceClass.PROPERTY_OR_FUZZ: ("property/fuzz", "fuzz"),
    EvidenceClass.FAULT_INJECTED_DETERMINISTIC: ("fault injected", "fault"),
    EvidenceClass.LIVE_E2E: ("live", "live"),
    EvidenceClass.ADVERSARIAL_LIVE_E2E: ("adversarial live", "adv."),
    EvidenceClass.HUMAN_EVALUATION: ("human", "human"),
}
_VERDICT_WIDTH = 19
_LEAST_NAME = 20
_NO_CLAIMS = (
    'This fixture makes no claims, so its cases alone decide the readiness. Add "capability_claims" to say '
    'what must be proven and by which evidence, and name them in each case\'s "supports_claims". E edits it.'
)


class ClaimsView(SessionView[ClaimScore]):
    title, empty = "Claims", "No claims."
    _guards: Guards | None = None
    _in_use: Sequence[EvidenceClass] = ()
    _name_width = _LEAST_NAME

    def redraw(self) -> None:
        claims = self._session.snapshot.score.claims
        self._in_use = [name for name in EvidenceClass if any(name in claim.slots for claim in claims)]
        self._name_width = max([_LEAST_NAME, *(len(score.claim.id) + 2 for score in claims)])
        self.show_rows(claims)

    def take_focus(self) -> None:
        super().take_focus()
        if path := self._session.fixture_path:
            in_background(self, lambda: Guards(path), self._show_guards)

    def _show_guards(self, guards: Guards) -> None:
        self._guards = guards
        self.show_detail()

    def _widths(self, width: int) -> tuple[int, list[int], bool]:
        """Of the name, of each class, and whether there is room for words."""
        wide = [max(len(_COLUMNS[name][0]) + 2, 11) for name in self._in_use]
        roomy = width - _VERDICT_WIDTH - sum(wide) >= _LEAST_NAME
        columns = wide if roomy else [6] * len(wide)
        return min(self._name_width, width - _VERDICT_WIDTH - sum(columns)), columns, roomy

    def column_names(self, width: int) -> Text:
        name_width, columns, roomy = self._widths(width)
        names = (
            cell(_COLUMNS[name][not roomy], column)
            for name, column in zip(self._in_use, columns, strict=True)
        )
        return Text.assemble(cell("claim", name_width), cell("verdict", _VERDICT_WIDTH), *names)

    def draw_row(self, row: ClaimScore, width: int) -> Text:
        name_width, columns, roomy = self._widths(width)
        if self._is_blind(row):
            return Text.assemble(cell(row.claim.id, name_width), ("blind review", "muted"))
        text = Text.assemble(
            cell(row.claim.id, name_width - 1), " ", cell(stated(row.verdict), _VERDICT_WIDTH)
        )
        for name, column in zip(self._in_use, columns, strict=True):
            status = row.slots[name].status if name in row.slots else None
            glyph, style = (
                ("○", "warn") if status is SlotStatus.MISSING else look(status) if status else ("", "")
            )
            word = "review" if status is SlotStatus.AWAITING_REVIEW else (status or "").lower()
            text += cell(f"{glyph} {word}" if roomy else glyph, column, style)
        return text

    def _is_blind(self, row: ClaimScore) -> bool:
        """A hidden verdict may have proven it, or failed it."""
        hidden = {key.case for key in self._session.snapshot.visible.hidden}
        return any(case.name in hidden for case in row.supporting)

    def identify(self, row: ClaimScore) -> str:
        return row.claim.id

    def describe(self, row: ClaimScore | None) -> tuple[str, Iterable[Block]]:
        snapshot = self._session.snapshot
        blocks = [] if self.all_rows else [Block(_NO_CLAIMS, "muted")]
        if row and self._is_blind(row):
            blocks = [Block("It rests on verdicts that are hidden until you give yours. n goes to them.")]
        elif row:
            blocks = list(_claim_document(row, snapshot.agreement and snapshot.score.agreement_for(row)))
        guards = guards_document(self._guards) if self._guards else ()
        return one_line(row.claim.id, 60) if row else "What to do", [*blocks, *guards]

    def action_choose(self) -> None:
        if row := self.list.current:
            self._main.show_cases("claim", row.claim.id)

    def hints(self) -> Hints:
        return {"enter": "its cases", "/": "filter", "J K": "scroll"} if self.all_rows else {}


def _claim_document(score: ClaimScore, agreement: Agreement | None) -> Iterator[Block]:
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
