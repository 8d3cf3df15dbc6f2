"""Open the bench on a response or a cause, and bring its findings back to the review."""

import os
import shlex
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from evals_tui.bench.desk import Desk
from evals_tui.bench.explaining import MOST_CALLS
from evals_tui.bench.memory import GivenCommand, Memory
from evals_tui.bench.target import GivenTarget, Target
from evals_tui.errors import EvalsError
from evals_tui.fixture.loading import load_fixture
from evals_tui.fixture.should import Should
from evals_tui.masking import Masker
from evals_tui.review.targets import Shown
from evals_tui.tui.background import in_background, tell
from evals_tui.tui.keys import KeyGuard, bind
from evals_tui.tui.screens.bench_screen import BenchScreen
from evals_tui.tui.screens.dialogs import ask, confirm
from evals_tui.tui.widgets.lines import Hints

if TYPE_CHECKING:
    from evals_tui.tui.screens.main_screen import MainScreen

BENCH_KEYS = [
    bind("i", "bench.open(False)", "Open the bench", "Try a prompt or a draft, on a response or a cause"),
    bind("W", "bench.open(True)", "Explain a refusal", f"Find what sets it off, in up to {MOST_CALLS} calls"),
]
_ABOUT_COMMANDS = (
    "These responses came without a command. Type an endpoint and a model, such as\n\n"
    "  http://127.0.0.1:8000/v1 my-model\n\n"
    "with any flags of chat, such as --system-file FILE. Or type a command that takes the prompt on stdin, "
    "or as {prompt}. It is remembered for this bundle."
)


class BenchControls:
    def __init__(self, main: "MainScreen") -> None:
        self._main, self.session = main, main.session
        self._trusted = self.session.workspace.fixture_path is not None
        self._opening = False

    def hints(self) -> Hints:
        target = self._main.triage_view.on_screen if self._main.view is self._main.triage_view else None
        refused = target and target.response.refusal.refuses and target.case.review.should is Should.ANSWER
        hints = {"i": "bench"} if target else {}
        return hints | ({"W": f"explain, ≤{MOST_CALLS} calls"} if refused else {})

    def open(self, explain: bool) -> None:
        main, shown = self._main, self.session.triage.cursor.shown()
        if main.view is main.triage_view:
            cases = [shown] if shown else []
        else:
            rows = filter(None, map(self.session.snapshot.row, main.view.chosen_cases))
            cases = [Shown(row, max(row.responses, key=lambda r: r.rejected, default=None)) for row in rows]
        if not cases:
            tell(main, "Choose a response, or a cause in the Remediation view.")
        elif KeyGuard.of(main).is_no_stray():
            self._with_a_command(partial(self._open, cases, explain))

    def _with_a_command(self, then: Callable[[Memory], None]) -> None:
        memory, path = Memory.of(self.session.workspace.bundle.root), self.session.fixture_path

        def trust() -> None:
            self._trusted = True
            then(memory)

        if path and not self._trusted:  # The path is only the word of the bundle's writer.
            about = f"The bundle names {path} as its fixture. The bench will run its commands as you."
            confirm(self._main, "Open the bench?", about, "open", trust)
        elif path or memory.command:
            then(memory)
        else:
            self._ask_for_a_command(memory, then)

    def change_command(self, screen: BenchScreen) -> None:
        def reopen(memory: Memory) -> None:
            screen.dismiss()
            self._open(screen.cases, False, memory)

        self._ask_for_a_command(screen.desk.memory, reopen)

    def _ask_for_a_command(self, memory: Memory, then: Callable[[Memory], None]) -> None:
        def given(line: str) -> None:
            try:
                words = shlex.split(line)
            except ValueError as error:
                tell(self._main, EvalsError(f"That can't be read as a command: {str(error).lower()}."))
                return
            is_endpoint = bool(words) and words[0].startswith(("http://", "https://"))
            if is_endpoint and not words[1:]:
                ask(
                    self._main,
                    "Which model?",
                    "As the endpoint names it.",
                    lambda m: given(m and f"{line} {m}"),
                )
            elif words:
                chat = ["evals-tui", "chat", "--url", words[0], "--model", *words[1:]]
                memory.command = GivenCommand(argv=chat if is_endpoint else words, folder=os.getcwd())
                then(memory)

        before = Masker().text(shlex.join(memory.command.argv)) if memory.command else ""
        ask(self._main, "What should the bench ask?", _ABOUT_COMMANDS, given, before)

    def _open(self, cases: Sequence[Shown], explain: bool, memory: Memory) -> None:
        session, jobs = self.session, self._main.opened.launch.lasting_options.jobs
        workspace, run = session.snapshot.visible.workspace, session.snapshot.score.run

        def prepare() -> Desk:
            session.require_saved()
            if path := session.fixture_path:
                target = Target(workspace, load_fixture(path, explore=True))
            else:
                assert memory.command
                target = GivenTarget(workspace, run, memory.command)
            target.case(cases[0].case.name)  # It may have left the fixture.
            return Desk(target, workspace, run.id, memory, jobs)

        def show(desk: Desk | EvalsError) -> None:
            self._opening = False
            if isinstance(desk, EvalsError):
                tell(self._main, desk)
            elif self._main.app.screen is self._main and not self._main.is_typing:
                known = [each for each in cases if desk.target.has(each.case.name)]
                self._main.app.push_screen(BenchScreen(self, desk, known, explain=explain))

        if not self._opening:
            self._opening = True
            in_background(self._main, prepare, show, failed=show)

    def add_to_note(self, shown: Shown, finding: str) -> None:
        """Open the response's note with the finding at its end, for the reviewer to save."""
        main, triage = self._main, self.session.triage
        if main.view is not main.triage_view:
            main.action_view("Cases")
        main.triage_view.go_to(shown.key)
        now = triage.cursor.shown()
        if not (target := now.target if now and now.key == shown.key else shown.target):
            tell(main, "This run has no response of the case to note it on.")
            return
        typed = triage.open_note([target]).typed
        triage.edit_note(typed.model_copy(update={"note": f"{typed.note}\n{finding}".strip()}))
        main.triage_view.show_chosen()

    def offer_run(self) -> None:
        if self.session.fixture_path:
            self._main.runs.run_all()
