"""The detail pane: one response of one case, under tabs, with a search."""

import math
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from functools import partial

from rich.text import Text

from evals_tui.errors import EvalsError
from evals_tui.review.reading.parts import Parts
from evals_tui.review.reading.steps import step_line
from evals_tui.review.targets import ResponseKey, Shown, Target
from evals_tui.safe_text import one_line, visible
from evals_tui.scoring.responses import ResponseScore
from evals_tui.tui.background import in_background, tell
from evals_tui.tui.documents import case_tabs
from evals_tui.tui.documents.case_tabs import trial_numbers
from evals_tui.tui.documents.response import (
    DrawOptions,
    Folds,
    earlier_response,
    response_tab,
    running_trial,
    step_name,
)
from evals_tui.tui.keys import KeyGuard
from evals_tui.tui.session import Session
from evals_tui.tui.styles import clickable, key_hint, spread, styled
from evals_tui.tui.views.parts_reader import PartsReader
from evals_tui.tui.widgets.blocks import GAP, Block
from evals_tui.tui.widgets.fields import SearchField
from evals_tui.tui.widgets.lines import Lines, Pane
from evals_tui.tui.widgets.viewer import Viewer
from evals_tui.wording import count

_WIDTH_FOR_TWO = 100


class Tab(StrEnum):
    RESPONSE = "Response"
    CHECKS = "Checks"
    STDERR = "Stderr"
    ARTIFACTS = "Artifacts"
    DIFF = "Diff"


class DetailPane(Pane):
    def __init__(self, session: Session, choose: Callable[[ResponseKey], None]) -> None:
        """`choose` is for a click on another of the case's responses."""
        self.viewer, self._old_viewer = Viewer(), Viewer()
        self._old_pane = Pane(self._old_viewer, id="before", classes="detail")
        self._search, self.tabs = SearchField(self.viewer), Lines(self._draw_tabs)
        super().__init__(self._old_pane, self.viewer, self._search, self.tabs)
        self._old_pane.caption("Before")
        self._old_pane.display = self._old_viewer.can_focus = False
        self._session, self._choose = session, choose
        self._reader = PartsReader(self, session.workspace, self._rebuild)
        self._old_reader = PartsReader(self, session.workspace, self._rebuild)
        self._shown: Shown | None = None
        self._tab, self._folds, self._raw = Tab.RESPONSE, Folds(), False
        self._built_for: object = None
        """All that the next three were worked out from."""
        self._blocks: list[Block] = []
        self._parts: Parts | None = None
        self._tabs_in_use: list[Tab] = []

    def on_resize(self) -> None:
        self.call_after_refresh(lambda: self.show(self._shown))

    def was_seen(self, target: Target) -> bool:
        """Whether the response had been on the screen when the last key was pressed."""
        return self.viewer.painted.get(target.response.id, math.inf) <= KeyGuard.of(self).pressed_at

    def bring_into_sight(self, target: Target) -> None:
        self.action_tab(Tab.RESPONSE)
        self.viewer.go_to(target.response.id)

    @property
    def _unprompted(self) -> bool:
        return self._session.triage.cursor.is_spot_checking

    def _old_beside(self) -> ResponseScore | None:
        """In a recheck, the response that was judged, if there is room for it beside the new one."""
        roomy = self.size.width >= _WIDTH_FOR_TWO
        if self._shown and roomy and self._tab is Tab.RESPONSE and not self._unprompted:
            return self._session.snapshot.last_judged.get(self._shown.key)
        return None

    def _options(self) -> DrawOptions:
        size = self.viewer.size.with_width(self.size.width) if self.viewer.size.area else self.app.size
        size = size.with_width(size.width // (2 if self._old_beside() else 1) - 2)
        imported = self._session.snapshot.score.run.imported
        return DrawOptions(size, self._folds, self._raw, self._unprompted, imported)

    def show(self, shown: Shown | None) -> None:
        before, self._shown = self._shown, shown
        same = bool(before and shown and before.key == shown.key)
        if not same:
            self._tab, self._folds = Tab.RESPONSE, Folds()
            self._built_for, self._blocks, self._parts, self._tabs_in_use = None, [], None, []
            self.viewer.painted.clear()
        self._redraw(same=same)
        self.caption(*self._title())

    def _rebuild(self) -> None:
        self._built_for = None
        self._redraw(same=True)

    def _redraw(self, *, same: bool) -> None:
        """With `same`, the viewer keeps its place."""
        if shown := self._shown:
            cursor, options = self._session.triage.cursor, self._options()
            together = [each.response for each in cursor.together()] if shown.key == cursor.chosen else []
            wanted = shown.case, self._tab, options, [each.id for each in together]
            if wanted != self._built_for:
                self._built_for, self._tabs_in_use = wanted, self._useful_tabs(shown)
                try:
                    self._blocks = list(self._build(shown, together, options))
                except EvalsError as error:  # The bundle has changed under the app.
                    self._blocks = [Block(str(error), "bad")]
        self._old_pane.display = self._old_beside() is not None
        self.viewer.show([*self._blocks, *self._to_come()], same=same)
        self.tabs.redraw()

    def _build(self, shown: Shown, together: list[ResponseScore], options: DrawOptions) -> Iterable[Block]:
        workspace = self._session.workspace
        match self._tab:
            case Tab.RESPONSE:
                self._parts = self._reader.parts(shown)
                if beside := self._old_beside():
                    parts = self._old_reader.parts(Shown(shown.case, beside))
                    self._old_viewer.show(list(earlier_response(beside, parts, options)))
                old = None if beside else self._session.snapshot.last_judged.get(shown.key)
                return response_tab(workspace, shown, self._parts, together, old, options)
            case Tab.CHECKS:
                return self._checks(shown)
            case Tab.STDERR:
                return case_tabs.streams_tab(workspace, shown)
            case Tab.ARTIFACTS:
                return case_tabs.artifacts_tab(workspace, shown)
            case Tab.DIFF:
                compare = partial(case_tabs.diff_tab, self._session.snapshot.visible.workspace, shown)
                in_background(self, compare, partial(self._compared, self._built_for), latest_of="diff")
                return [Block("Comparing…", "muted")]

    def _checks(self, shown: Shown) -> list[Block]:
        snapshot = self._session.snapshot
        suggested = snapshot.suggested(shown.target) if shown.target and not self._unprompted else []
        return list(case_tabs.checks_tab(shown, suggested, imported=snapshot.score.run.imported))

    def _compared(self, built_for: object, blocks: list[Block]) -> None:
        if built_for is self._built_for:
            self._blocks = blocks
            self._redraw(same=True)

    def _useful_tabs(self, shown: Shown) -> list[Tab]:
        """Those that have something to show. An import's Checks opens by saying that it has none."""
        snapshot, trial = self._session.snapshot, shown.trial
        filled = {
            Tab.CHECKS: not snapshot.score.run.imported or self._checks(shown)[1:],
            Tab.STDERR: trial and (trial.stderr.excerpt or (trial.response and trial.response.value)),
            Tab.ARTIFACTS: trial and trial.artifacts,
            Tab.DIFF: shown.case.responses[1:] or snapshot.runs[1:],
        }
        return [tab for tab in Tab if filled.get(tab, True)]

    def _to_come(self) -> Iterator[Block]:
        """Below the response: the trial that is running, or why there is none."""
        if not (shown := self._shown) or self._tab is not Tab.RESPONSE:
            return
        if trial := self._session.running_trial(shown.case.name):
            room = max(self.viewer.size.height - len(self._blocks) - 3, 3)
            yield from (*([GAP] if shown.trial else []), *running_trial(trial, room))
        elif not shown.trial and not shown.case.missing_variables:
            why = "Waiting for its turn." if self._session.live else "It hasn't run. r runs it."
            yield Block(why, "muted")

    def _title(self) -> list[str]:
        if not self._shown:
            return ["Detail"]
        case, response = self._shown.case, self._shown.response
        parts = [one_line(case.name, 60)]
        if response:
            ids = [other.id for other in case.responses]
            which = f", response {ids.index(response.id) + 1} of {len(ids)}" if len(ids) > 1 else ""
            parts.append(trial_numbers(response) + which)
        return [*parts, "from an earlier run" if self._session.snapshot.is_earlier(case) else ""]

    def _draw_tabs(self, width: int) -> list[Text]:
        tabs = Text()
        for tab in self._tabs_in_use if self._tabs_in_use[1:] else ():
            style = "current" if tab is self._tab else "muted"
            tabs += clickable(styled(f" {tab} ", style), f"tab('{tab}')")
        right = Text()
        for hint in self._hints():
            if tabs.cell_len + right.cell_len + hint.cell_len + 2 <= width:
                right += Text(" ") + hint + Text(" ")
        return [spread(tabs, right, width)]

    def _hints(self) -> Iterator[Text]:
        parts = self._parts if self._tab is Tab.RESPONSE else None
        if self.viewer.size.height and self.viewer.extent()[1] < 1:
            yield key_hint("J", "more below" if self.size.width > 64 else "more")
        has_steps = parts and (parts.steps or parts.earlier)
        if has_steps or (parts and self._folds.all and self._shown and self._shown.case.review.context):
            yield key_hint("z", "fold" if self._folds.all else "unfold")
        if has_steps:
            yield key_hint("]", "step")
        if self._shown and len(self._shown.case.responses) > 1:
            yield key_hint("←→", "response")
        if parts and (parts.markup or parts.raw != parts.answer):
            yield key_hint("v", "drawn" if self._raw else "raw")
        if self._tabs_in_use[1:]:
            yield key_hint("t", "tab")

    def toggle_raw(self) -> None:
        self._raw = not self._raw
        self.action_tab(Tab.RESPONSE)

    def action_unfold(self) -> None:
        self._folds = Folds(all=not self._folds.all)
        self.action_tab(Tab.RESPONSE)
        if self._folds.all and step_name(0) not in self.viewer.painted:
            self.viewer.go_to(step_name(0))

    def action_fold(self, number: int) -> None:
        self._folds = Folds(opened=self._folds.opened ^ {number})
        self.action_tab(Tab.RESPONSE)

    def step_through(self, step: int) -> None:
        """Open the next step in place of the one that is open, and go to it."""
        steps = (*self._parts.steps, *self._parts.earlier) if self._parts else ()
        start = max(self._folds.opened, default=-1 if step > 0 else 0)
        numbers = ((start + step * turns) % len(steps) for turns in range(1, len(steps) + 1))
        if (number := next((n for n in numbers if step_line(steps[n]).details), None)) is not None:
            self._folds = Folds(opened=frozenset({number}))
            self.action_tab(Tab.RESPONSE)
            self.viewer.go_to(step_name(number))

    def action_choose(self, response_id: str) -> None:
        if self._shown and not self._session.triage.note:
            self._choose(ResponseKey(self._shown.case.name, response_id))

    def copy_response(self) -> None:
        if not self._shown or not self._shown.trial:
            tell(self, "There is no response here to copy.")
            return
        text = visible(self._session.workspace.text(self._shown.trial.response_text).strip("\r\n"))
        self.app.copy_to_clipboard(text)
        self.notify(f"Copied {count(len(text), 'character')}, if your terminal allows it.", timeout=3)

    def action_tab(self, name: str) -> None:
        before, self._tab = self._tab, Tab(name)
        self._redraw(same=self._tab is before)

    def next_tab(self, step: int) -> None:
        tabs = [tab for tab in Tab if tab in self._tabs_in_use or tab is self._tab]
        self.action_tab(tabs[(tabs.index(self._tab) + step) % len(tabs)])

    def open_search(self) -> None:
        self._folds = Folds(all=True)  # What is folded could not be found.
        self._redraw(same=True)
        self._search.open()
