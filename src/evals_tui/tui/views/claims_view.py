"""The Claims view: a grid of claims by evidence class."""

from collections.abc import Iterable, Sequence

from rich.text import Text

from evals_tui.fixture.claims import EvidenceClass
from evals_tui.safe_text import one_line
from evals_tui.scoring.claims import ClaimScore, ClaimVerdict, SlotStatus
from evals_tui.skills.overview import Guards, guards_of
from evals_tui.tui.background import in_background
from evals_tui.tui.documents.claim import claim_document, guards_document
from evals_tui.tui.styles import cell, look, stated
from evals_tui.tui.views.view import SessionView
from evals_tui.tui.widgets.blocks import Block
from evals_tui.tui.widgets.lines import Hints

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

    @property
    def is_of_use(self) -> bool:
        return bool(self._session.snapshot.score.claims)

    def tally(self, tab: str) -> str:
        snapshot, claims = self._session.snapshot, self._session.snapshot.score.claims
        proven = sum(claim.verdict is ClaimVerdict.PROVEN for claim in claims)
        return f"{proven}/{len(claims)}" if claims and not snapshot.visible.hidden else ""

    def redraw(self) -> None:
        claims = self._session.snapshot.score.claims
        self._in_use = [name for name in EvidenceClass if any(name in claim.slots for claim in claims)]
        self._name_width = max([_LEAST_NAME, *(len(score.claim.id) + 2 for score in claims)])
        self.show_rows(claims)

    def take_focus(self) -> None:
        super().take_focus()
        if path := self._session.fixture_path:
            in_background(self, lambda: guards_of(path), self._show_guards)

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
            blocks = list(claim_document(row, snapshot.agreement and snapshot.score.agreement_for(row)))
        guards = guards_document(self._guards) if self._guards else ()
        return one_line(row.claim.id, 60) if row else "What to do", [*blocks, *guards]

    def action_choose(self) -> None:
        if row := self.list.current:
            self._main.show_cases("claim", row.claim.id)

    def hints(self) -> Hints:
        return {"enter": "its cases", "/": "filter", "J K": "scroll"}
