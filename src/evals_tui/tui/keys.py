"""Bindings, and telling a key that is pressed from one that is held down."""

import math
from collections.abc import Callable
from typing import Any

from textual.app import App
from textual.binding import Binding
from textual.timer import Timer

_REPEAT_SECONDS = 0.12
_FIRST_REPEAT_SECONDS = 0.8


def bind(keys: str, action: str, description: str, tooltip: str = "") -> Binding:
    """Help and the command palette are made from these.

    All have priority, so they run in the order in which keys were typed: what follows a verdict key goes
    into the note that it opens, however fast it comes.
    """
    name = "".join(letter if letter.isalnum() else "_" for letter in action).strip("_")
    return Binding(keys, action, description, tooltip=tooltip, id=name, priority=True)


class KeyGuard:
    """Terminals don't report that a key is let go; a held key shows as a pause, then a quick stream.

    The first repeat looks like a second press, so such a press waits a moment to see if the stream follows.
    """

    def __init__(self, app: App[Any]) -> None:
        self.pressed_at = 0.0
        self._app = app
        self._key: str | None = None
        self._gap = math.inf
        self._waiting: tuple[Timer, Callable[[], None]] | None = None

    def press(self, key: str | None, at: float) -> None:
        """Told of every key before it acts, and of every click, as None."""
        self._gap = at - self.pressed_at if key and key == self._key else math.inf
        self._key, self.pressed_at = key, at
        self._settle(go_ahead=self._gap >= _REPEAT_SECONDS)

    def unless_held(self, act: Callable[[], None]) -> None:
        if self._gap >= _FIRST_REPEAT_SECONDS:
            act()
        elif self._gap >= _REPEAT_SECONDS:
            self._waiting = (self._app.set_timer(_REPEAT_SECONDS, lambda: self._settle(go_ahead=True)), act)

    def _settle(self, *, go_ahead: bool) -> None:
        if self._waiting:
            (timer, act), self._waiting = self._waiting, None
            timer.stop()
            if go_ahead:
                act()
