"""The detail pane: one response of one case, under tabs, with a search."""

import math
from collections.abc import Callable, Iterator
from enum import Enum

from rich.text import Text
from textual.app import ComposeResult
from textual.geometry import Size

from evals_tui.errors import EvalsError
from evals_tui.review.reading.parts import Parts
from evals_tui.review.reading.steps import step_line
from evals_tui.review.targets import ResponseKey, Shown, Target
from evals_tui.safe_text import one_line, visible
from evals_tui.scoring.responses import ResponseScore
from evals_tui.tui.background import in_background
from evals_tui.tui.documents import case_tabs
from evals_tui.tui.documents.case_tabs import trial_numbers
from evals_tui.tui.documents.response import Folds, step_name
from evals_tui.tui.documents.response_tab import DrawOptions, earlier_response, response_tab, running_trial
from evals_tui.tui.keys import KeyGuard
from evals_tui.tui.session import Session
from evals_tui.tui.styles import clickable, key_hint, spread
from evals_tui.tui.views.parts_reader import PartsReader
from evals_tui.tui.widgets.blocks import GAP, Block
from evals_tui.tui.widgets.fields import LineField
from evals_tui.tui.widgets.lines import Lines, Pane
from evals_tui.tui.widgets.viewer import Viewer
from evals_tui.wording import count

_WIDTH_FOR_TWO = 100


class Tab(Enum):
    RESPONSE = "Response"
    CHECKS = "Checks"
    STDERR = "Stderr"
    ARTIFACTS = "Artifacts"
    DIFF = "Diff"


class DetailPane(Pane):
    def __init__(self, session: Session, choose: Callable[[ResponseKey], None]) -> None:
        """`choose` is for a click on another of the case's responses."""
        super().__init__()
        self.viewer = Viewer()
        self._session = session
        self._choose = choose
        self._shown: Shown | None = None
        self._built_for: object = None
        self._tab = Tab.RESPONSE
        self._blocks: list[Block] = []
        self._reader = PartsReader(self, session.workspace, self._rebuild)
        self._old_reader = PartsReader(self, session.workspace, self._rebuild)
        self._old_viewer = Viewer()
        self._old_pane = Pane(self._old_viewer, id="before", classes="detail")
        self._old_pane.caption("Before")
        self._old_pane.display = self._old_viewer.can_focus = False
        self._tabs_in_use = [Tab.RESPONSE]
        self._parts: Parts | None = None
        self._folds = Folds()
        self._raw = False
        self._tabs = Lines(self._draw_tabs)
        keys = {"enter": self._find_next, "escape": self._close_search, "tab": self._close_search}
        self._search = LineField(keys, self._search_edited, "Search; Enter finds the next")
        self._search.display = False

    def compose(self) -> ComposeResult:
        yield from (self._old_pane, self.viewer, self._search, self._tabs)

    def on_resize(self) -> None:
        self.call_after_refresh(lambda: self.show(self._shown))

    def was_seen(self, target: Target) -> bool:
        """Whether the response had been on the screen when the last key was pressed."""
        return self.viewer.painted.get(target.response.id, math.inf) <= KeyGuard.of(self).pressed_at

    def bring_into_sight(self, target: Target) -> None:
        if self._tab is not Tab.RESPONSE:
            self.action_tab(Tab.RESPONSE.value)
        self.viewer.go_to(target.response.id)

    def _together(self) -> list[ResponseScore]:
        cursor = self._session.triage.cursor
        here = self._shown is not None and self._shown.key == cursor.chosen
        return [target.response for target in cursor.together()] if here else []

    def _old_beside(self) -> ResponseScore | None:
        """In a recheck, the response that was judged, if there is room for it beside the new one."""
        session, roomy = self._session, self.size.width >= _WIDTH_FOR_TWO
        if self._shown and roomy and self._tab is Tab.RESPONSE and not session.triage.cursor.is_spot_checking:
            return session.snapshot.last_judged.get(self._shown.key)
        return None

    def _options(self) -> DrawOptions:
        session = self._session
        size = self.viewer.size.with_width(self.size.width) if self.viewer.size.area else self.app.size
        return DrawOptions(
            Size(size.width // (2 if self._old_beside() else 1) - 2, size.height),
            self._folds,
            raw=self._raw,
            unprompted=session.triage.cursor.is_spot_checking,
            imported=session.snapshot.score.run.imported,
        )

    def _build(self, shown: Shown) -> list[Block]:
        workspace, snapshot = self._session.workspace, self._session.snapshot
        try:
            match self._tab:
                case Tab.RESPONSE:
                    self._parts = self._reader.parts(shown)
                    old = snapshot.last_judged.get(shown.key)
                    if old and self._old_beside():
                        parts = self._old_reader.parts(Shown(shown.case, old))
                        self._old_viewer.show(list(earlier_response(old, parts, self._options())))
                        old = None
                    return list(
                        response_tab(workspace, shown, self._parts, self._together(), old, self._options())
                    )
                case Tab.CHECKS:
                    target = None if self._options().unprompted else shown.target
                    suggested = snapshot.suggested(target) if target else []
                    return list(case_tabs.checks_tab(shown, suggested, imported=snapshot.score.run.imported))
                case Tab.STDERR:
                    return list(case_tabs.streams_tab(workspace, shown))
                case Tab.ARTIFACTS:
                    return list(case_tabs.artifacts_tab(workspace, shown))
                case Tab.DIFF:
                    self._compare_soon(shown)
                    return [Block("Comparing…", "muted")]
        except EvalsError as error:  # The bundle has changed under the app.
            return [Block(str(error), "bad")]

    def _rebuild(self) -> None:
        self._built_for = None
        self.show(self._shown)

    def _compare_soon(self, shown: Shown) -> None:
        def compared(blocks: list[Block]) -> None:
            if self._tab is Tab.DIFF and self._shown and self._shown.key == shown.key:
                self._blocks = blocks
                self._present(same=True)

        workspace = self._session.snapshot.visible.workspace
        in_background(self, lambda: list(case_tabs.diff_tab(workspace, shown)), compared, latest_of="diff")

    def show(self, shown: Shown | None) -> None:
        before, self._shown = self._shown, shown
        same = bool(before and shown and before.key == shown.key)
        if not same:
            self._tab, self._folds, self._parts = Tab.RESPONSE, Folds(), None
            self.viewer.painted.clear()
        wanted = shown and (shown.key, shown.case, self._options(), [each.id for each in self._together()])
        if wanted != self._built_for or not same:
            self._built_for, self._blocks = wanted, self._build(shown) if shown else []
            self._tabs_in_use = self._useful_tabs(shown) if shown else [Tab.RESPONSE]
        self._present(same=same)
        self.caption(*self._title())

    def _useful_tabs(self, shown: Shown) -> list[Tab]:
        """Those that have something to show. An import's Checks opens by saying that it has none."""
        snapshot, trial = self._session.snapshot, shown.trial
        suggested = (
            snapshot.suggested(shown.target) if shown.target and not self._options().unprompted else []
        )
        filled = {
            Tab.CHECKS: not snapshot.score.run.imported
            or [*case_tabs.checks_tab(shown, suggested, imported=True)][1:],
            Tab.STDERR: trial and (trial.stderr.excerpt or (trial.response and trial.response.value)),
            Tab.ARTIFACTS: trial and trial.artifacts,
            Tab.DIFF: shown.case.responses[1:] or snapshot.runs[1:],
        }
        return [tab for tab in Tab if filled.get(tab, True)]

    def _present(self, *, same: bool) -> None:
        shown, blocks = self._shown, self._blocks
        if shown and self._tab is Tab.RESPONSE:
            if trial := self._session.running_trial(shown.case.name):
                room = max(self.viewer.size.height - len(blocks) - 3, 3)
                blocks = [*blocks, *([GAP] if shown.trial else []), *running_trial(trial, room)]
            elif not shown.trial and not shown.case.missing_variables:
                waiting = "Waiting for its turn." if self._session.live else "It hasn't run. r runs it."
                blocks = [*blocks, Block(waiting, "muted")]
        self._old_pane.display = self._old_beside() is not None
        self.viewer.show(blocks, same=same)
        self._tabs.redraw()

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
            tabs += clickable(Text.assemble((f" {tab.value} ", style)), f"tab('{tab.value}')")
        right = Text()
        for hint in self._hints():
            if tabs.cell_len + right.cell_len + hint.cell_len + 2 <= width:
                right += Text(" ") + hint + Text(" ")
        return [spread(tabs, right, width)]

    def _hints(self) -> Iterator[Text]:
        parts = self._parts if self._tab is Tab.RESPONSE else None
        if self.viewer.size.height and self.viewer.extent()[1] < 1:
            yield key_hint("J", "more below" if self.size.width > 64 else "more")
        if parts and (parts.steps or parts.earlier):
            yield key_hint("z", "fold" if self._folds.all else "unfold")
            yield key_hint("]", "step")
        if self._shown and len(self._shown.case.responses) > 1:
            yield key_hint("←→", "response")
        if parts and (parts.markup or parts.raw != parts.answer):
            yield key_hint("v", "drawn" if self._raw else "raw")
        if self._tabs_in_use[1:]:
            yield key_hint("t", "tab")

    def _redraw_response(self) -> None:
        if self._tab is Tab.RESPONSE:
            self._rebuild()
        else:
            self.action_tab(Tab.RESPONSE.value)

    def toggle_raw(self) -> None:
        self._raw = not self._raw
        self._redraw_response()

    def action_unfold(self) -> None:
        self._folds = Folds(all=not self._folds.all)
        self._redraw_response()
        if self._folds.all and step_name(0) not in self.viewer.painted:
            self.viewer.go_to(step_name(0))

    def action_fold(self, number: int) -> None:
        self._folds = Folds(opened=self._folds.opened ^ {number})
        self._redraw_response()

    def step_through(self, step: int) -> None:
        """Open the next step in place of the one that is open, and go to it."""
        steps = (*self._parts.steps, *self._parts.earlier) if self._parts else ()
        start = max(self._folds.opened, default=-1 if step > 0 else 0)
        numbers = ((start + step * turns) % len(steps) for turns in range(1, len(steps) + 1))
        if (number := next((n for n in numbers if step_line(steps[n]).details), None)) is not None:
            self._folds = Folds(opened={number})
            self._redraw_response()
            self.viewer.go_to(step_name(number))

    def action_choose(self, response_id: str) -> None:
        if self._shown and not self._session.triage.note:
            self._choose(ResponseKey(self._shown.case.name, response_id))

    def copy_response(self) -> None:
        if not self._shown or not self._shown.trial:
            self.notify("There is no response here to copy.")
            return
        text = visible(self._session.workspace.text(self._shown.trial.response_text).strip("\r\n"))
        self.app.copy_to_clipboard(text)
        self.notify(f"Copied {count(len(text), 'character')}, if your terminal allows it.", timeout=3)

    def action_tab(self, name: str) -> None:
        self._tab = Tab(name)
        if self._shown:
            self._blocks = self._build(self._shown)
        self._present(same=False)

    def redraw_tabs(self) -> None:
        self._tabs.redraw()

    def next_tab(self, step: int) -> None:
        tabs = [tab for tab in Tab if tab in self._tabs_in_use or tab is self._tab]
        self.action_tab(tabs[(tabs.index(self._tab) + step) % len(tabs)].value)

    def open_search(self) -> None:
        if self._tab is Tab.RESPONSE and not self._folds.all:  # What is folded could not be found.
            self._folds = Folds(all=True)
            self._rebuild()
        self._search.display = True
        self.screen.set_focus(self._search)

    def _find_next(self) -> None:
        self.viewer.find(self._search.value, again=True)

    def _close_search(self) -> None:
        self._search.value = ""
        self.viewer.find("")
        self.screen.set_focus(self.viewer)
        self._search.display = False

    def _search_edited(self) -> None:
        self._search.set_class(not self.viewer.find(self._search.value), "-fruitless")
