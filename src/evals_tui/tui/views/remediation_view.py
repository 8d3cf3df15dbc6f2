"""The Remediation view: the causes by count, each opening to its cases."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import partial
from typing import NamedTuple

from rich.text import Text

from evals_tui.responses.prompts import prompt_of, title_of
from evals_tui.safe_text import one_line
from evals_tui.scoring.causes import Cause, cause_key
from evals_tui.scoring.remediation import RemediationItem, State
from evals_tui.tui.background import in_background, tell
from evals_tui.tui.documents.outline import run_name
from evals_tui.tui.documents.verdicts import verdict_blocks
from evals_tui.tui.keys import KeyGuard, bind
from evals_tui.tui.screens.dialogs import Choice, ask
from evals_tui.tui.styles import cell, columns, stated, styled
from evals_tui.tui.views.view import SessionView
from evals_tui.tui.widgets.blocks import GAP, Block, field, heading
from evals_tui.tui.widgets.lines import Hints
from evals_tui.wording import excerpt, spaced
from evals_tui.workspace.amending import rename_cause, undo_rename

_MOST_EXAMPLES = 20
_NEXT = {
    State.OPEN: "The response is still there. Try a fix on the bench (i), then {again}.",
    State.RECHECK: "That response is gone. Accept every new one to resolve this.",
    State.RESOLVED: "It stays resolved unless that response returns, or a new one is rejected.",
    State.ORPHANED: "The case has left the fixture, so nothing guards against this now.",
}


class _Line(NamedTuple):
    cause: Cause
    item: RemediationItem | None = None
    """None for the row of the cause itself."""


class RemediationView(SessionView[_Line]):
    BINDINGS = [
        bind("e", "rename", "Rename the cause", "A name that exists merges the two"),
        bind("m", "merge", "Merge the cause", "Into another, chosen by its digit"),
        bind("u", "undo_rename", "Undo a rename", "Your last rename or merge"),
    ]
    LIST_SHARE = 0.5
    title = "Causes"
    empty = "Nothing to fix yet. Reject a response with f, m or d, and its note is listed here."
    _open: frozenset[str] = frozenset()

    @property
    def chosen_cases(self) -> Sequence[str]:
        row = self.list.current
        items = [row.item] if row and row.item else (row.cause.items or row.cause.every_item) if row else []
        return [item.case for item in items]

    def redraw(self) -> None:
        causes = self._session.snapshot.score.items_by_cause
        self.show_rows([_Line(cause, item) for cause in causes for item in (None, *cause.every_item)])

    def listed(self, words: Sequence[str]) -> Sequence[_Line]:
        """A filter opens the causes, to the cases that it finds."""
        if not words:
            return [row for row in self.all_rows if not row.item or cause_key(row.cause.note) in self._open]
        found = {id(row) for row in self.all_rows if row.item and self.has_all(row, words)}
        notes = {row.cause.note for row in self.all_rows if id(row) in found}
        return [row for row in self.all_rows if (id(row) in found if row.item else row.cause.note in notes)]

    def _columns(self, width: int, *texts: str | Text) -> Text:
        return columns((8, 8, 9, 11, width - 40), texts)

    def column_names(self, width: int) -> Text:
        return self._columns(width, "  cases", "earlier", "resolved", "fix in", "cause")

    def draw_row(self, row: _Line, width: int) -> Text:
        cause = row.cause
        if row.item:
            return Text("        ") + cell(self._case_line(row.item), width - 8)
        is_open = cause_key(cause.note) in self._open or bool(self._filter.value.strip())
        return self._columns(
            width,
            Text.assemble(("▾" if is_open else "▸", "muted"), (f"{len(cause.items):>6,}", "bold")),
            styled(f"{len(cause.every_item) - len(cause.items) or '':>7}", "muted"),
            styled(f"{cause.resolved:>8,}", "muted" if cause.open else "good"),
            cause.fix_in or "",
            cause.note or styled("(no cause)", "muted"),
        )

    def _case_line(self, item: RemediationItem) -> Text:
        drafts = self._drafts(item)
        case = self._session.snapshot.row(item.case)
        title = title_of(case.case) if case else item.case
        prompt = self._prompt(item) if title == item.case else ""
        aside = (f"Unsaved draft: {drafts[-1]}", "warn") if drafts else (prompt, "muted")
        name = one_line(title, 40 if drafts else 300)
        return Text.assemble(cell(stated(item.state), 11), name, "  ", (one_line(aside[0], 300), aside[1]))

    def _prompt(self, item: RemediationItem) -> str:
        case = self._session.snapshot.row(item.case)
        return prompt_of(case.case) if case else ""

    def _rejected_words(self, item: RemediationItem) -> str:
        case, ids = self._session.snapshot.row(item.case), {record.response_id for record in item.notes}
        response = next((each for each in case.responses if each.id in ids), None) if case else None
        return excerpt(response.text[:600], 600) if response else ""

    def _drafts(self, item: RemediationItem) -> list[str]:
        """A draft is listed here too, as its response may be gone from the run."""
        drafts = (self._session.triage.drafts.get(record.response_id) for record in item.notes)
        return [draft.note for draft in drafts if draft and draft.note.strip()]

    def searched_text(self, row: _Line) -> str:
        if not (item := row.item):
            return ""
        verdicts = (spaced(record.verdict or "") for record in item.notes)
        about = (row.cause.note, row.cause.fix_in or "", item.state, item.case, self._prompt(item))
        return " ".join([*about, *verdicts, *self._drafts(item)])

    def identify(self, row: _Line) -> str:
        return f"{cause_key(row.cause.note)} {row.item.case if row.item else ''}"

    def describe(self, row: _Line | None) -> tuple[str, Iterable[Block]]:
        if not row:
            return "", []
        if row.item:
            return one_line(row.item.case, 60), self._item_blocks(row.item)
        return row.cause.facts, self._cause_blocks(row.cause)

    def _item_blocks(self, item: RemediationItem) -> Iterator[Block]:
        if prompt := self._prompt(item):
            yield from (field("Prompt", prompt[:600], "bold"), GAP)
        yield from verdict_blocks(item.notes)
        yield from (field("Draft", draft, "warn") for draft in self._drafts(item))
        again = "import the new responses" if self._session.snapshot.score.run.imported else "run again (R)"
        yield from (GAP, Block(_NEXT[item.state].format(again=again), "muted"))

    def _cause_blocks(self, cause: Cause) -> Iterator[Block]:
        yield Block(cause.note or "These have a question, or were rejected without a note.", "bold")
        yield GAP
        width = max(self.app.size.width - 5, 20)
        names = {run.id: run_name(run) for run in self._session.snapshot.runs}
        for run_id, cases in {"": cause.items, **cause.earlier}.items():
            if run_id:
                yield heading(f"Noted in {names.get(run_id, run_id)}")
            for item in cases[:_MOST_EXAMPLES]:
                yield Block(cell(self._case_line(item), width))
                if words := self._rejected_words(item):
                    yield Block(cell(f"{'':11}{words}", width))
            if rest := len(cases[_MOST_EXAMPLES:]):
                yield Block(f"and {rest:,} more", "muted")
        items = self._session.snapshot.score.remediation
        places = Counter(item.fix_in or "unplaced" for item in items if item.state is State.OPEN)
        if places.keys() - {"unplaced"}:
            by_place = ", ".join(f"{place} {number:,}" for place, number in places.most_common())
            yield from (GAP, field("Open, of all causes", by_place, width=21))

    def action_choose(self) -> None:
        if (row := self.list.current) and row.item:
            self._main.show_case(row.item.case)
        elif row:
            self._open ^= {cause_key(row.cause.note)}
            self.show_rows(self.all_rows)

    def action_rename(self) -> None:
        if (row := self.list.current) and (old := row.cause.note):
            about = "A name that exists merges the two. Nobody's note is rewritten."
            ask(self, "Rename the cause", about, partial(self._rename, old), one_line(old))

    def action_merge(self) -> None:
        if (row := self.list.current) and (old := row.cause.note):
            others = [cause.note for cause in self._session.snapshot.score.causes if cause.note != old]
            nearest = dict(zip("123456789", get_close_matches(old, others, 9, 0), strict=False))
            about = excerpt(old) if nearest else "There is no other cause."
            choice = Choice("Merge it into", about, nearest, lambda key: self._rename(old, nearest[key]))
            self.app.push_screen(choice)

    def _rename(self, old: str, new: str) -> None:
        if new and new != one_line(old):
            session = self._session
            save = partial(rename_cause, session.workspace, session.snapshot.score, old, new)
            in_background(self, partial(save, session.triage.reviewer, "tui"), partial(tell, self))

    def action_undo_rename(self) -> None:
        undo = partial(undo_rename, self._session.workspace, self._session.triage.reviewer, "tui")
        if KeyGuard.of(self).is_no_stray():
            in_background(self, undo, partial(tell, self))

    def hints(self) -> Hints:
        enter = "the case" if (row := self.list.current) and row.item else "its cases"
        on_a_row = {"enter": enter, "i": "bench", "e": "rename", "m": "merge", "u": "undo", "/": "filter"}
        return (on_a_row if self.all_rows else {}) | {"E": "edit a file", "R": "run all"}
