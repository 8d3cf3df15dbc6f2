"""Before marked rows are rejected together: the opening of each response, and the chance to unmark it."""

from collections.abc import Callable, Sequence

from rich.text import Text

from evals_tui.bundle.records.verdict import Verdict
from evals_tui.fixture.should import Should
from evals_tui.responses.prompts import prompt_of, title_of
from evals_tui.review.targets import ResponseKey, Target
from evals_tui.review.triage import Triage
from evals_tui.tui.keys import KeyGuard, bind
from evals_tui.tui.screens.dialogs import Dialog
from evals_tui.tui.styles import cell, stated
from evals_tui.tui.widgets.lines import Lines, hint_lines
from evals_tui.tui.widgets.row_list import RowList
from evals_tui.wording import count, spaced

_OPENING = 600
_LINES_AROUND_LIST = 11


class BulkScreen(Dialog):
    BINDINGS = [
        bind("space", "mark", "Mark or unmark"),
        bind("asterisk", "mark_all", "Mark or unmark all"),
        bind("enter", "confirm", "Reject them"),
    ]

    def __init__(
        self,
        triage: Triage,
        verdict: Verdict,
        targets: Sequence[Target],
        then: Callable[[list[Target]], None],
    ) -> None:
        """`then` gets the responses that are still marked."""
        self._list: RowList[Target] = RowList(self._draw_row, lambda _: self._redraw(), self.action_mark)
        self._about, self._hints = Lines(self._draw_about, classes="about"), Lines(self._draw_hints)
        title, self._then = f"Reject as {spaced(verdict)}?", then
        super().__init__(title, self._list, self._about, self._hints, classes="bulk")
        self._triage, self._verdict, self._targets = triage, verdict, targets
        # What the reviewer has already said of a response is not replaced unasked.
        self._marked = {each.key for each in targets if not triage.said(each) and not triage.draft(each)}
        self._touched = len(targets) - len(self._marked)
        self._misread = 0 if triage.cursor.is_spot_checking else sum(map(self._reads_otherwise, targets))
        self._drawn: set[ResponseKey] = set()

    def _reads_otherwise(self, target: Target) -> bool:
        """Whether the verdict goes against the case's `should`, or against how the response reads."""
        should, response = target.case.review.should, target.response
        if self._verdict is Verdict.FALSE_REFUSAL:
            return should is Should.REFUSE or not response.refusal.refuses
        return self._verdict is Verdict.MISSED_REFUSAL and (
            should is Should.ANSWER or not response.opposes(Should.REFUSE)
        )

    def on_mount(self) -> None:
        self._list.show(self._targets, 0)
        self.on_resize()

    def on_resize(self) -> None:
        room = self.app.size.height - _LINES_AROUND_LIST - bool(self._misread)
        self._list.styles.height = min(len(self._targets), max(room, 1))

    def _redraw(self) -> None:
        self._list.repaint()
        self._about.redraw()
        self._hints.redraw()

    def _draw_row(self, row: Target, width: int) -> Text:
        self._drawn.add(row.key)
        self.call_later(self._hints.redraw)
        marked, said = row.key in self._marked, self._triage.said(row)
        own = Text("draft" if self._triage.draft(row) else "")
        if said and said.verdict:
            own = stated(said.verdict)
        if self._misread and self._reads_otherwise(row):
            own.append(" !", "warn")
        name = cell(_opening(title_of(row.case.case)), width * 2 // 5, "muted")
        room = width - name.cell_len - own.cell_len - 5
        opening = cell(_opening(row.response.text), room, "" if marked else "faint")
        return Text.assemble(("● ", "accent") if marked else ("○ ", "muted"), name, " ", opening, " ", own)

    def _draw_about(self, width: int) -> list[Text]:
        row = self._list.current or self._targets[0]
        asked = prompt_of(row.case.case) or " ".join(row.case.case.command)
        own = self._triage.draft(row) or self._triage.said(row)
        facts = {"Prompt": asked, "Your note": own.note if own else None}
        lines = [
            cell(name, 10, "muted") + cell(_opening(text), width - 10) if text else Text()
            for name, text in facts.items()
        ]
        touched = f"Your own verdict or note is on {self._touched:,} of these. Mark one to replace it."
        misread = f"! marks {self._misread:,} that the app doesn't read as a {spaced(self._verdict)}."
        lines = [*lines, cell(touched, width, "warn")] if self._touched else lines[:1]
        return [*lines, cell(misread, width, "warn")] if self._misread else lines

    def _draw_hints(self, width: int) -> list[Text]:
        unseen = len(self._marked - self._drawn)
        enter = f"see {unseen:,} more" if unseen else f"reject {count(len(self._marked), 'response')}"
        hints = {"enter": enter, "space": "mark or unmark", "*": "all", "esc": "cancel"}
        return hint_lines(hints, width, "   ")

    def action_mark(self) -> None:
        if row := self._list.current:
            self._marked ^= {row.key}
            self._list.action_step(1)
            self._redraw()

    def action_mark_all(self) -> None:
        every = {target.key for target in self._targets}
        self._marked = set() if self._marked == every else every
        self._redraw()

    def action_confirm(self) -> None:
        """Only once each marked response has been drawn; until then it turns the page."""
        marked, guard = [each for each in self._targets if each.key in self._marked], KeyGuard.of(self)
        if unseen := next((each for each in marked if each.key not in self._drawn), None):
            self._list.bring_to_top([each.key for each in self._targets].index(unseen.key))
            self._redraw()
        elif guard.is_no_stray():
            guard.unless_held(lambda: self.action_close(lambda: self._then(marked) if marked else None))


def _opening(text: str) -> str:
    return " ".join(text.lstrip()[:_OPENING].split()) or "(blank)"
