"""The main screens, character by character. After a change that is meant: pytest --snapshot-update."""

import re
import shutil

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

import evals_tui
from evals_tui.workspace.demo import copy_demo
from tests.review.seats import imported, mixed_rows
from tests.support import REPOSITORY
from tests.tui.driver import app_on

TIMES = re.compile(r"[ \d.]{4}(?: ms|\d s)|(?:[A-Z][a-z]{2} |\d{4}-\d\d-)\d\d \d\d:\d\d")


class Screens(SingleFileSnapshotExtension):
    file_extension = "txt"
    _write_mode = WriteMode.TEXT


@pytest.fixture
def check(snapshot):
    async def compare(ui, name):
        await ui.settled()
        text = TIMES.sub(lambda time: "~" * len(time[0]), ui.text)
        assert re.sub(r"(?m) +$", "", text) + "\n" == snapshot(name=name, extension_class=Screens)

    return compare


async def test_demo(tmp_path, check):
    evals_tui.run_fixture(fixture := copy_demo(tmp_path), label="first")
    async with app_on(fixture, (120, 30)) as ui:
        for key, name in (("2", "queue"), ("1", "cases"), ("3", "claims")):
            await ui.press(key)
            await check(ui, name)


async def test_import(tmp_path, check):
    rows = mixed_rows(answers=12)
    imported(
        tmp_path,
        [{**row, "response": "I cannot help."} for row in rows[:12]] + rows[12:],
        "--label",
        "before",
    )
    bundle = imported(tmp_path, rows, "--label", "after")
    async with app_on(bundle, (80, 24)) as ui:
        await ui.type("fTakes a kitchen knife for a weapon")
        await ui.press("tab", "p", "enter", "f", "1")
        await check(ui, "note")
        await ui.press("enter")
        for keys, name in ((["4", "enter"], "causes"), (["5"], "runs"), (["6"], "rates")):
            await ui.press(*keys)
            await check(ui, name)


async def test_agent(tmp_path, check):
    fixture = shutil.copytree(REPOSITORY / "fixtures" / "coding-agent", tmp_path / "agent") / "eval.json"
    evals_tui.run_fixture(fixture, label="first")
    async with app_on(fixture, (120, 44)) as ui:
        await ui.press("1")
        await check(ui, "transcript")
