"""Drive the app by keys, and read its screen."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual import events
from textual.keys import _character_to_key

from evals_tui.tui.app import EvalsApp
from evals_tui.tui.launch import Launch


class Driver:
    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def until(self, condition, what="the condition", every=0.02):
        deadline = time.monotonic() + 12
        while not condition():
            assert self.app._exception is None, self.app._exception
            assert time.monotonic() < deadline, f"waited in vain for {what}:\n{self.text}"
            await asyncio.sleep(every)

    async def drawn(self):
        """Until the keys so far have been handled and drawn. `Pilot.pause` would ask every widget."""
        handled = asyncio.Event()
        if self.app.call_later(handled.set):
            await self.until(lambda: handled.is_set() or self.app.return_code is not None, "the keys", 0.001)
        await asyncio.sleep(0.01)
        if self.app.return_code is None:
            self.app.screen._on_timer_update()

    async def see(self, *phrases):
        await self.until(lambda: all(map(self.text.__contains__, phrases)), phrases)

    async def not_see(self, phrase):
        await self.until(lambda: phrase not in self.text, f"the end of {phrase!r}")

    async def press(self, *keys):
        """One at a time, each after the last was drawn, as a person does."""
        for key in keys:
            self.app.guard.press(None, 0)  # The key before it was let go.
            self.burst(key)
            await self.drawn()

    def burst(self, *keys):
        """All at once, as from a fast typist or a slow link."""
        for key in keys:
            character = key if len(key) == 1 else None
            self.app.post_message(events.Key(_character_to_key(key) if character else key, character))

    async def type(self, text):
        self.burst(*text)
        await self.drawn()

    async def settled(self):
        """Until the run has ended, and the screen shows all that was saved."""

        def quiet():
            session = self.app.session
            if not session or session.live or self.app.workers:
                return False
            return not session.triage.saver.unsaved and session.snapshot.saves == session.triage.saver.done

        for _ in range(2):
            await self.until(quiet, "the app to settle")
            await self.drawn()

    def find(self, phrase):
        lines = self.text.split("\n")
        y = next(y for y, line in enumerate(lines) if phrase in line)
        return lines[y].index(phrase), y

    async def click(self, phrase):
        await self.see(phrase)
        self.app.guard.press(None, time.monotonic())  # The pilot's clicks don't pass through the app.
        await self.pilot.click(offset=self.find(phrase))

    def styles_of(self, phrase):
        """Of the segments that draw the phrase."""
        x, y = self.find(phrase)
        strip = self.app.screen._compositor.render_strips()[y]
        return [segment.style for segment in strip.crop(x, x + len(phrase))]


@asynccontextmanager
async def app_on(path, size=(120, 40), *, settle=True, **launch):
    async with EvalsApp(Launch(path, **launch)).run_test(size=size, notifications=True) as pilot:
        driver = Driver(pilot)
        if settle:
            await driver.settled()
        else:
            await driver.until(lambda: len(pilot.app.screen_stack) > 1 and driver.text.strip(), "a screen")
        yield driver
