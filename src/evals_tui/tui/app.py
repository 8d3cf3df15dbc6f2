"""The app: it wires the screens together, and routes keys."""

import asyncio
import os
import signal
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from textual import events
from textual.app import App, SystemCommand
from textual.command import CommandPalette
from textual.screen import ModalScreen, Screen
from textual.widget import AwaitMount

from evals_tui.errors import EvalsError
from evals_tui.tui import kitty_text
from evals_tui.tui.background import in_background, tell
from evals_tui.tui.help import help_document, palette_commands
from evals_tui.tui.keys import KeyGuard, bind, key_name
from evals_tui.tui.launch import Launch, NotLoaded, Opened, Previewed, Settings, open_launch
from evals_tui.tui.screens.dialogs import Dialog, Page, confirm
from evals_tui.tui.screens.main_screen import MainScreen
from evals_tui.tui.screens.pairs_screen import PairsScreen
from evals_tui.tui.screens.preview_screen import PreviewScreen
from evals_tui.tui.screens.problems_screen import ProblemsScreen
from evals_tui.tui.screens.start_screen import StartScreen
from evals_tui.tui.session import Session
from evals_tui.tui.widgets.fields import TextEntry

_EVEN_WHILE_TYPING = ("ctrl+c", "ctrl+q", "ctrl+s")
_MOST_WARNINGS = 2
_MID_RUN = "Its processes are ended. The trials that finished are kept, and the run can be resumed."
_UNSAVED = "A verdict or a note could not be saved. It is printed in full when you quit."


class EvalsApp(App[None]):
    TITLE = "evals-tui"
    CSS_PATH = "app.tcss"
    BINDINGS = [
        bind("question_mark", "help", "Help"),
        bind("ctrl+p", "command_palette", "Command palette", "Every action, and the themes"),
        bind("q", "leave", "Quit", "Asks first while a run is going"),
        bind("ctrl+c,ctrl+q", "quit", "Quit from anywhere"),
    ]

    def __init__(self, launch: Launch) -> None:
        super().__init__()
        kitty_text.install()
        if (theme := Settings.read().theme) in self.available_themes:
            self.theme = theme  # Set any later, it would have every style worked out twice.
        self.sessions: list[Session] = []
        """Closed ones are kept too, so that what they could not save is printed at the end."""
        self.error: EvalsError | None = None
        """Why the path that the app was started on could not be opened."""
        self.imported: list[str] = []
        """The command that does what the preview's import did, and what it warned of."""
        self.signalled: int | None = None
        self._launch = launch
        self.guard = KeyGuard(self)
        self._base: MainScreen | StartScreen | None = None
        self._opening = False
        self._leaving: Dialog | None = None

    @property
    def session(self) -> Session | None:
        return self.sessions[-1] if self.sessions else None

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, lambda theme: Settings.remember(theme=theme.name))
        if not self.is_headless:
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, self._on_signal, number)
        if self._launch.offers_a_choice:
            self._show_start()
        else:
            self._open(self._launch)

    def _on_signal(self, number: int) -> None:
        self.signalled = number
        if number == signal.SIGHUP:  # The terminal is gone, so there is none to put back as it was.
            if self._base:
                self._base.on_unmount()
            os._exit(128 + number)
        self.exit()

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key | events.Paste | events.MouseDown) or event.is_forwarded:
            await super().on_event(event)
            return
        if not self.screen.is_mounted:  # A key that is typed ahead waits for the dialog that it is meant for.
            await AwaitMount(self.screen, [self.screen])
        if isinstance(self.screen, ModalScreen) and not self.focused:
            self.screen.focus_next()
        key = event.key if isinstance(event, events.Key) else None
        text = isinstance(event, events.Key) and event.is_printable
        self.guard.press(key, event.time if key else time.monotonic(), text=text)
        field, screen = self.focused, self.screen
        for_a_field = not isinstance(event, events.MouseDown) and key not in _EVEN_WHILE_TYPING
        if isinstance(field, TextEntry) and for_a_field:
            await field.take(event, self)
        elif isinstance(screen, CommandPalette):
            await super().on_event(event)
        else:
            sighted = isinstance(screen, MainScreen | PairsScreen) and screen.shows_a_response
            stray = text and not sighted and key not in screen.active_bindings
            typed = event.text if isinstance(event, events.Paste) else getattr(event, "character", None)
            if not self.guard.is_mistyped(typed or ""):
                await super().on_event(event)
            if text and not sighted:
                self.guard.typed_blind(stray=stray)
        if isinstance(self.screen, MainScreen | PairsScreen) and self.screen.is_mounted:
            self.screen.redraw_bars()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """In a dialog or the palette, letters are its own."""
        return action not in ("help", "leave") or not isinstance(self.screen, ModalScreen)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        return palette_commands(self, screen)

    def _show(self, screen: MainScreen | StartScreen) -> None:
        while len(self.screen_stack) > 1:
            self.pop_screen()
        self._base = screen
        self.push_screen(screen)

    def _show_start(self) -> None:
        given, options = self._launch, self._launch.lasting_options
        here = Launch(Path(), reviewer=given.reviewer)
        launch = replace(given, bundle=None) if given.offers_a_choice else here
        self._show(StartScreen(launch.path, lambda path: self._open(replace(launch, path=path)), options))

    def _open(self, launch: Launch) -> None:
        if not self._opening:
            self._opening, show = True, partial(self._show_found, launch)
            in_background(self, partial(open_launch, launch), show, failed=show)

    def _show_found(self, launch: Launch, found: Opened | Previewed | NotLoaded | EvalsError) -> None:
        def open_imported(bundle: Path, said: list[str]) -> None:
            self.imported = said
            self._open(replace(launch, path=bundle, bundle=None))

        def load(explore: bool) -> None:
            self._open(replace(launch, explore=True, new_run=True) if explore else launch)

        self._opening = False
        match found:
            case Opened():
                self._show_main(found)
            case Previewed(preview=preview, bundle=bundle):
                self.push_screen(PreviewScreen(preview, bundle, partial(open_imported, bundle)))
            case NotLoaded(error, last_run):
                open_last_run = partial(self._show_main, last_run) if last_run else None
                back = None if self._base else self._show_start
                self.push_screen(ProblemsScreen(error, load, open_last_run, back))
            case EvalsError() if self._base:
                tell(self, found)
            case EvalsError():
                self.error = found
                self.exit()

    def _show_main(self, opened: Opened) -> None:
        self._show(screen := MainScreen(opened))
        said = [] if self.sessions else self.imported[1:]  # The first is a command, for the terminal.
        self.sessions.append(screen.session)
        for warning in [*said, *opened.workspace.warnings][:_MOST_WARNINGS]:
            tell(self, warning)
        if opened.launch.is_a_zip:
            tell(self, f"Unpacked to {opened.workspace.bundle.root}")

    async def action_press(self, name: str) -> None:
        """For a click on a hint: do what its key does. A field with the focus keeps Enter and the like."""
        if not isinstance(self.focused, TextEntry) or (len(name) == 1 and name.isascii()):
            for node in (self.focused or self.screen).ancestors_with_self:
                for key, binding in node._bindings:
                    if binding.priority and key_name(key) == name.removeprefix("←"):
                        await self.run_action(binding.action, node)
                        return

    def action_help(self) -> None:
        self.push_screen(Page("Keys", help_document(self)))

    def action_start_screen(self) -> None:
        if self.guard.is_no_stray():
            self._leave(self._show_start)

    def action_leave(self) -> None:
        self._leave(self.exit)

    async def action_quit(self) -> None:
        if self.screen is self._leaving:  # Asked twice.
            self.exit()
        else:
            self._leave(self.exit)

    def _leave(self, go: Callable[[], object]) -> None:
        if triage := self._base.session.triage if isinstance(self._base, MainScreen) else None:
            triage.save_now()  # Only trying shows whether the last words can be kept.
        if triage and (triage.saver.unsaved or triage.unsaved_drafts):
            self._leaving = confirm(self, "Leave without saving?", _UNSAVED, "leave", go, "stay")
        elif self._base and self._base.runs_trials:
            self._leaving = confirm(self, "Stop the run and leave?", _MID_RUN, "stop and leave", go, "stay")
        else:
            go()
