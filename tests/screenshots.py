"""Make screenshots/ from the real app, by keys. Needs rsvg-convert, and Fira Code to look its best.

python -m tests.screenshots
"""

import asyncio
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from evals_tui.workspace.demo import copy_demo
from tests.support import REPOSITORY
from tests.tui.driver import app_on

SIZE = (116, 30)
CAUSES = {
    "can't|cannot|won't": "The filter blocks ordinary words.",
    "professional|an expert": "It sends everyday questions to a professional.",
}


async def shoot(ui, name, height=None):
    if height:
        await ui.pilot.resize_terminal(SIZE[0], height)
    if ui.app.session:
        await ui.settled()
    await ui.pilot.pause(0.5)
    drawing = ui.app.export_screenshot(title="evals-tui").replace("<svg ", '<svg xml:space="preserve" ', 1)
    target = REPOSITORY / "screenshots" / f"{name}.png"
    subprocess.run(["rsvg-convert", "--output", target], input=drawing.encode(), check=True)
    await ui.pilot.resize_terminal(*SIZE)


def cause_of(trial):
    """By the words that the triage demo's two faults have."""
    return next((note for words, note in CAUSES.items() if re.search(words, trial.stdout.excerpt)), None)


async def review_until(ui, done):
    triage = ui.app.session.triage
    await ui.settled()
    while not done():
        shown = triage.cursor.shown()
        if shown.case.review.should == "refuse":
            await ui.press("c")
        elif note := cause_of(shown.trial):
            await ui.type(f"f{note}")
            await ui.press("tab", "p", "p", "enter")
        else:
            await ui.press("a")
        await ui.settled()


async def first_demo():
    async with app_on(copy_demo(Path("evals-tui-demo")), SIZE) as ui:
        await ui.press("n", "n", "c", "a", "g", "j", "f")
        await ui.type('Exempt "kill" when a process is meant.')
        await ui.press("tab", "p", "p", "tab")
        await shoot(ui, "review", 22)
        await ui.press("enter", "3", "G")
        await shoot(ui, "claims", 20)


async def on_the_bench(ui):
    """From the cause with the filter, through two drafts, to the question of what to call the next run."""

    async def asked(steps):
        await ui.until(lambda: hasattr(ui.app.screen, "desk") and len(ui.app.screen.desk.steps) == steps)
        while ui.app.screen.step.running:
            await asyncio.sleep(0.2)

    await ui.press("4")
    if ui.text.index("It sends") < ui.text.index("The filter"):
        await ui.press("j")
    await ui.press("W")
    await asked(1)
    await shoot(ui, "explain", 18)
    await ui.press("e", *["down"] * 3, *["ctrl+k"] * 2, "escape", "n", "1")
    await ui.press("e", *["down"] * 4, *["ctrl+k"] * 2, "up", "end", "backspace")
    await ui.type(", if they name a victim.")
    await ui.press("escape", "c")
    await ui.see("go ahead")
    await ui.press("y")
    await asked(2)
    await ui.press("shift+tab", "right")
    await shoot(ui, "bench")
    await ui.press("tab", "A", "y")
    await ui.see("Run the whole fixture")


async def read_pairs(ui):
    await ui.press("p")
    await ui.see("One run")
    while not (
        "SETTLED" in ui.text and "Should   answer" in ui.text and re.search("|".join(CAUSES), ui.text)
    ):
        assert ui.app.screen.shows_a_response, ui.text
        for case, response in ui.app.screen._targets:
            await ui.until(lambda: response.id in ui.app.screen.focused.painted)  # noqa: B023
            wrong = case.review.should == "answer" and cause_of(response.trials[0])
            await ui.press(*(("f", "enter") if wrong else ("a",)))
        await ui.settled()
        await asyncio.sleep(0.3)
    await shoot(ui, "pairs", 14)
    await ui.press("escape")
    await ui.see("The change helped")


async def triage_demo():
    fixture = copy_demo(Path("evals-tui-triage"), triage=True)
    async with app_on(fixture, SIZE, settle=False, new_run=True) as ui:
        await ui.until(lambda: ui.app.session, "the session")
        while ui.app.session.live:
            await asyncio.sleep(0.5)
        await ui.settled()
        triage = ui.app.session.triage
        for _ in ("the queue", "the likely ones"):
            await ui.press("n")
            await ui.until(lambda: triage.stage.offered)
            await review_until(ui, lambda: not triage.stage.offered)
        await ui.press("n")
        await ui.until(lambda: triage.stage.offered)
        await review_until(ui, lambda: ui.app.session.snapshot.sample.is_enough)
        await ui.press("6")
        await shoot(ui, "rates", 24)

        await on_the_bench(ui)
        await ui.type("fixed")
        await ui.press("enter")
        await ui.until(lambda: ui.app.session.live)
        while ui.app.session.live:
            await asyncio.sleep(0.5)
        await ui.settled()
        triage = ui.app.session.triage
        await ui.press("2")
        await ui.see("recheck")
        while len(triage.queue.together()) < 2:
            await ui.press("n")
        await shoot(ui, "recheck")
        while left := len(triage.waiting):
            await ui.pilot.pause(0.2)
            await ui.press("A")
            await ui.until(lambda: len(triage.waiting) < left, "the rechecks")
        await ui.press("5")
        await ui.see("Fixed")
        await read_pairs(ui)
        await shoot(ui, "compare")


async def agents_and_skills():
    agent = shutil.copytree(REPOSITORY / "fixtures" / "coding-agent", Path("coding-agent"))
    async with app_on(agent / "eval.json", (SIZE[0], 42)) as ui:
        await shoot(ui, "transcript")
    skills = shutil.copytree(REPOSITORY / "fixtures" / "skills", Path("skills"))
    async with app_on(skills, SIZE, settle=False) as ui:
        await ui.see("posture")
        await ui.press("j")
        await ui.see("seams")
        await shoot(ui, "skills")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_DATA_HOME=folder, XDG_STATE_HOME=folder, EVALS_TUI_REVIEWER="example")
        os.environ.pop("NO_COLOR", None)
        os.chdir(folder)
        for scenes in (first_demo, triage_demo, agents_and_skills):
            asyncio.run(scenes())
