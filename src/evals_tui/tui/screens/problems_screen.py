"""Why a fixture is rejected, and what can be done about it."""

from collections.abc import Callable
from functools import partial

from textual.app import ComposeResult
from textual.screen import Screen

from evals_tui.fixture.loading import GateRejected
from evals_tui.fixture.problems import Rejected
from evals_tui.tui.file_actions import edit_file
from evals_tui.tui.keys import bind
from evals_tui.tui.widgets.blocks import GAP, Block, bullet
from evals_tui.tui.widgets.lines import HintBar, Pane
from evals_tui.tui.widgets.viewer import Viewer
from evals_tui.wording import count

_MOST_SHOWN = 500
_EXPLORING = "A fixture in the making can run all the same: x explores it. Such a run is never READY."


class ProblemsScreen(Screen[None]):
    BINDINGS = [
        bind("E,e", "edit", "Edit the fixture", "In $EDITOR; it is then loaded again"),
        bind("r,R", "go('r')", "Load it again"),
        bind("x", "go('x')", "Explore", "Run it although the gate rejects it"),
        bind("o", "go('o')", "Open the last run"),
        bind("escape", "go('esc')", "Back"),
    ]

    def __init__(
        self,
        error: Rejected,
        load: Callable[[bool], object],
        open_last_run: Callable[[], object] | None = None,
        back: Callable[[], object] | None = None,
    ) -> None:
        """`load` tries the fixture again, and is told whether to explore it."""
        super().__init__()
        self._error = error
        steps = {
            "x": ("explore", partial(load, True) if isinstance(error, GateRejected) else None),
            "o": ("last run", open_last_run),
            "r": ("load again", partial(load, False)),
            "esc": ("back", back or (lambda: None)),
        }
        self._steps = {key: (label, step) for key, (label, step) in steps.items() if step}

    def compose(self) -> ComposeResult:
        blocks = [Block(f"{self._error.path}\nNothing was run.", "muted"), GAP]
        for problem in self._error.problems[:_MOST_SHOWN]:
            blocks += [bullet("✗", "bad", problem), GAP]
        pane = Pane(viewer := Viewer(), classes="rejected")
        pane.caption(f"{self._error.path.name} is rejected", count(len(self._error.problems), "problem"))
        viewer.show([*blocks, Block(_EXPLORING, "warn")] if "x" in self._steps else blocks)
        hints = {"e": "edit"} | {key: label for key, (label, _) in self._steps.items()}
        yield from (pane, HintBar(lambda: hints, lambda: {"q": "quit"}))

    def action_edit(self) -> None:
        edit_file(self, self._error.path)
        self.action_go("r")

    def action_go(self, key: str) -> None:
        if key in self._steps and self.is_active:
            self.dismiss()
            self._steps[key][1]()
