"""Bindings, and telling a command from a key that is held down or a word that is typed."""

import math
from collections.abc import Callable
from typing import Any

from textual import actions
from textual.app import App
from textual.binding import Binding
from textual.dom import DOMNode
from textual.keys import format_key
from textual.timer import Timer

_REPEAT_SECONDS = 0.12
_FIRST_REPEAT_SECONDS = 0.8
_LOOK_SECONDS = 0.6
_PAUSE_IN_TEXT_SECONDS = 1.5
_HINT_SECONDS = 5.0
_CAPS_LOCK = "Caps Lock seems to be on. Capitals do nothing until you type a small letter."
_HELD = "That key seemed to be held down, so it counted only once. Press it again if you meant to."
_TYPING = "That looked like typing, so it did nothing. Pause, then press the key again."
_LAYOUT = "The keys are Latin letters. Switch your keyboard's layout; notes can be in any script."


def bind(keys: str, action: str, description: str, tooltip: str = "") -> Binding:
    """A key, with its entry in the help and in the command palette.

    An action such as `detail.next_tab(1)` calls that method of an attribute of a widget that `HasParts`.
    All have priority, so they run in the order in which keys were typed: what follows a verdict key goes
    into the note that it opens, however fast it comes.
    """
    name = "".join(letter if letter.isalnum() else "_" for letter in action).strip("_")
    part, method, arguments = actions.parse(action)
    if part not in ("", "app"):
        action = f"call_part{(part, method, *arguments)}"
    return Binding(keys, action, description, tooltip=tooltip, id=name, priority=True)


def key_name(key: str) -> str:
    """The key as the help and the hints spell it."""
    return {"enter": "enter", "pagedown": "pgdn", "pageup": "pgup"}.get(key) or format_key(key)


class HasParts:
    """A widget whose keys are carried out by its parts, wherever in it the focus is."""

    def action_call_part(self, part: str, method: str, *arguments: object) -> None:
        getattr(getattr(self, part), method)(*arguments)


class KeyGuard:
    """Whether a key is meant as a command.

    Terminals don't report that a key is let go; a held key shows as a pause, then a quick stream. The first
    repeat looks like a second press, so such a press waits a moment to see if the stream follows.

    Words that are typed where no response is shown can open one, as `n` does, and must not go on to judge it.
    So such a run of keys gives no verdict until it pauses. If a key in it meant nothing, it is surely text:
    then the pause must be longer, and the run starts and confirms nothing either.
    """

    def __init__(self, app: App[Any]) -> None:
        self.pressed_at = 0.0
        self._app = app
        self._key: str | None = None
        self._gap = math.inf
        self._waiting: tuple[Timer, Callable[[], None]] | None = None
        self._blind = self._stray = False
        self._caps_lock = False
        self._hinted_at: dict[str, float] = {}

    @staticmethod
    def of(node: DOMNode) -> "KeyGuard":
        guard: KeyGuard = node.app.guard  # type: ignore[attr-defined]
        return guard

    def press(self, key: str | None, at: float, *, text: bool = False) -> None:
        """Told of every key before it acts, and of every click, as None. `text` is a printable key."""
        pause = abs(at - self.pressed_at)
        goes_on = text or (self._stray and key in ("enter", "backspace", "tab"))
        if not goes_on or pause >= (_PAUSE_IN_TEXT_SECONDS if self._stray else _LOOK_SECONDS):
            self._blind = self._stray = False
        self._gap = pause if key and key == self._key else math.inf
        self._key, self.pressed_at = key, at
        self._settle(go_ahead=self._gap >= _REPEAT_SECONDS)

    def is_mistyped(self, text: str) -> bool:
        """Whether text that came outside a field is from Caps Lock or another layout. If so, it says so.

        A capital that has a binding only as a small letter gives Caps Lock away. From then on, `A` is
        most likely meant as `a`.
        """
        if text.islower():
            self._caps_lock = False
        elif text.isupper() and text not in (bound := self._app.screen.active_bindings):
            self._caps_lock |= text.lower() in bound
        hint = _LAYOUT if not text.isascii() else _CAPS_LOCK if self._caps_lock and text.isalpha() else None
        if hint:
            self._hint(hint)
        return hint is not None

    def _hint(self, hint: str) -> None:
        if self.pressed_at - self._hinted_at.get(hint, -math.inf) > _HINT_SECONDS:
            self._hinted_at[hint] = self.pressed_at
            self._app.notify(hint, severity="warning", timeout=_HINT_SECONDS)

    def typed_blind(self, *, stray: bool) -> None:
        """The last key was a printable one, and no response was shown. A `stray` one has no binding."""
        self._blind, self._stray = True, self._stray or stray

    def is_after_a_look(self) -> bool:
        """Whether the key may judge a response. If not, it says so."""
        return self._unless(self._blind)

    def is_no_stray(self) -> bool:
        """Whether the key may start or confirm something. If not, it says so."""
        return self._unless(self._stray)

    def _unless(self, typing: bool) -> bool:
        if typing:
            self._hint(_TYPING)
        return not typing

    def unless_held(self, act: Callable[[], None]) -> None:
        if self._gap >= _FIRST_REPEAT_SECONDS:
            act()
        elif self._gap >= _REPEAT_SECONDS:
            self._waiting = (self._app.set_timer(_REPEAT_SECONDS, lambda: self._settle(go_ahead=True)), act)
        else:  # A busy machine or a slow link can bring separate presses together, too.
            self._hint(_HELD)

    def _settle(self, *, go_ahead: bool) -> None:
        if self._waiting:
            (timer, act), self._waiting = self._waiting, None
            timer.stop()
            if go_ahead:
                act()
