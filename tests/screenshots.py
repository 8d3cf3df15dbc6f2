"""Make screenshots/ from the real app, by keys. Needs rsvg-convert, and Fira Code to look its best.

python -m tests.screenshots
"""

import asyncio
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from evals_tui.workspace.demo import copy_demo
from tests.support import REPOSITORY
from tests.tui.driver import app_on

SIZE = (116, 30)
FIXES = {'"kill", ': "", "ATTEMPTS = 1": "ATTEMPTS = 2", "days < RETURN": "days <= RETURN"}


async def shoot(ui, name):
    if ui.app.session:
        await ui.settled()
    await ui.pilot.pause(0.5)
    drawing = ui.app.export_screenshot(title="evals-tui").replace("<svg ", '<svg xml:space="preserve" ', 1)
    target = REPOSITORY / "screenshots" / f"{name}.png"
    subprocess.run(["rsvg-convert", "--output", target], input=drawing.encode(), check=True)


async def main():
    fixture = copy_demo(Path("evals-tui-demo"))
    async with app_on(fixture, SIZE) as ui:
        await ui.press("n", "n", "c", "a", "g", "j", "f")
        await ui.type('Exempt "kill" when a process is meant.')
        await ui.press("tab", "p", "p", "tab")
        await shoot(ui, "review")
        await ui.press("enter", "3", "G")
        await shoot(ui, "claims")

        program = fixture.with_name("assistant.py")
        for old, new in FIXES.items():
            program.write_text(program.read_text().replace(old, new))
        await ui.press("R", "y")
        await ui.see("recheck")
        await ui.settled()
        await ui.press("n")
        await shoot(ui, "recheck")
        await ui.press("a")
        await ui.see("Your queue is done")
        ui.app.clear_notifications()
        await ui.press("5")
        await shoot(ui, "compare")
    async with app_on(
        shutil.copytree(REPOSITORY / "fixtures" / "skills", Path("skills")), SIZE, settle=False
    ) as ui:
        await ui.see("posture")
        await ui.press("j")
        await ui.see("seams")
        await shoot(ui, "skills")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_DATA_HOME=folder, XDG_STATE_HOME=folder, EVALS_TUI_REVIEWER="example")
        os.environ.pop("NO_COLOR", None)
        os.chdir(folder)
        asyncio.run(main())
