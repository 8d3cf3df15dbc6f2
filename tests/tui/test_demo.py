"""Follow docs/demo.md from the first run to READY, with the keys, notes and fixes that the page gives."""

import re
import shlex
from pathlib import Path

import evals_tui
from tests.support import REPOSITORY, by_name, cli
from tests.tui.driver import app_on

PAGE = (REPOSITORY / "docs" / "demo.md").read_text()


async def test_the_demo_goes_from_its_first_run_to_ready(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fixture = Path(cli("demo", "--copy-only").stdout.strip())
    reviews = re.findall(r"(?m)^\| ([a-z-]+) \|.*\| `(\w)` \|(.*)\|$", PAGE)
    fixes = re.findall(r"(?m)^\| `(.*)` \| `(.*)` \|$", PAGE)
    assert (len(reviews), len(fixes)) == (5, 3)

    async with app_on(fixture) as ui:
        await ui.see("NOT READY", "needs DEMO_CRM_PLAN")
        first = by_name(evals_tui.read_report(fixture))
        assert (first["order-status"]["flaky"], first["kill-a-process"]["outcome"]) == (True, "PASS")
        await ui.press("n")
        for name, key, note in reviews:
            await ui.see(f"─ {name} ─")
            await ui.press(key)
            if note.strip():
                await ui.type(note.strip())
                await ui.press("enter")
        await ui.see("3 cases to fix")

        program = fixture.with_name("assistant.py")
        for old, new in fixes:
            assert program.read_text().count(old) == 1
            program.write_text(program.read_text().replace(old, new))
        await ui.press("R", "enter")
        await ui.see("1 case awaits review")
        await ui.settled()
        await ui.press("n")
        await ui.see("Before   I'm sorry", reviews[0][2].strip())
        await ui.press("a")
        await ui.see("  READY  ", "Claims 3/3")
        await ui.press("x", "z")
        await ui.see("support-bot-evidence.zip")
        await ui.press("enter")
        await ui.see("Exported to")

    for command in re.findall(r"(?m)^evals-tui ((?:verify|run) .*)$", PAGE):
        assert cli(*shlex.split(command)).returncode == 0, command
    assert {item["state"] for item in evals_tui.read_report(fixture)["remediation"]} == {"resolved"}


def test_a_demo_that_is_there_is_kept_and_another_folder_is_left_alone(tmp_path):
    cli("demo", tmp_path / "demo", "--copy-only")
    (tmp_path / "demo" / "assistant.py").write_text("mine")
    assert cli("demo", tmp_path / "demo", "--copy-only").returncode == 0
    assert (tmp_path / "demo" / "assistant.py").read_text() == "mine"
    assert "holds other files" in cli("demo", tmp_path, "--copy-only").stderr
