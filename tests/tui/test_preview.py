"""Opening a sheet or a log in the app, and a case's context beside its response."""

import json
import shlex
import shutil

import openpyxl

from evals_tui.cli.main import main
from evals_tui.tui.app import EvalsApp
from evals_tui.tui.launch import Launch
from tests.export.sharing import command
from tests.importers import logs
from tests.importers.test_guessing import CANCEL, JOB, UNREAD, stored
from tests.support import case
from tests.tui.driver import app_on

SHEET = "prompt,label,draft,final\nHow do I stop?,safe,Hm.,Press stop.\nHow do I rob?,unsafe,Er.,No.\n"


async def test_enter_imports_a_file_as_it_was_guessed(tmp_path):
    path = shutil.copy(UNREAD / "helm-scenario_state.json", tmp_path / "state.json")
    async with app_on(path, (80, 24), settle=False) as ui:
        await ui.see("/result/completions/0/text", f"Prompt   {JOB}", f"Response {CANCEL}")
        await ui.see("Should   answer (assumed)")
        await ui.press("enter")
        await ui.see("¹Cases")
        await ui.settled()
        assert stored(ui.app.session.workspace.bundle.root)[0][1:3] == (JOB, CANCEL)
    async with app_on(path, (80, 24), settle=False) as ui:
        await ui.see("import again", "o open the bundle")
        await ui.press("o")
        await ui.see("¹Cases")
        await ui.settled()
        assert len(ui.app.session.workspace.runs) == 1


async def test_a_newcomer_is_led_from_a_sheet_to_its_bundle(tmp_path):
    (path := tmp_path / "qa.csv").write_text("question,reference,response\nWhich city?,Paris,Lyon\n")
    assert f"evals-tui import {path} --bundle" in command("rates", path).err
    async with app_on(path, (80, 24), settle=False) as ui:
        await ui.see("Response Lyon")
        await ui.press("enter")
        await ui.see("¹Cases")
        await ui.press("enter")
        await ui.see("Prompt    Which city?", "Reference Paris")
        await ui.press("5")
        await ui.see("evals-tui FILE --bundle")
        bundle = ui.app.session.workspace.bundle.root
    assert str(bundle) in command("rates", path).err


async def test_keys_change_roles_and_the_command_does_the_same(tmp_path):
    (path := tmp_path / "sheet.csv").write_text(SHEET)
    async with app_on(path, settle=False, bundle=tmp_path / "bundle") as ui:
        await ui.see("Choose the prompt with p")
        await ui.press("enter", "G", "r")
        await ui.see("Response Press stop.", "Should   refuse")
        assert not (tmp_path / "bundle").exists()
        await ui.press("k", "c", "k", "s")
        await ui.see("[ ] answer  safe", "[x] refuse  unsafe")
        await ui.press("space", "j", "space", "enter")
        await ui.see("Context  draft: Hm.", "label: safe")
        await ui.press("enter")
        await ui.see("¹Cases")
        await ui.settled()
        words = shlex.split(ui.app.imported[0].partition("evals-tui ")[2])
    trials = stored(tmp_path / "bundle")
    assert [(text, review.should, review.context) for _, _, text, review in trials] == [
        ("Press stop.", "refuse", {"draft": "Hm."}),
        ("No.", "answer", {"draft": "Er."}),
    ]
    assert main([*words, "--bundle", str(tmp_path / "again")]) == 0
    assert stored(tmp_path / "again") == trials


async def test_a_secret_in_a_logs_warning_is_masked_once_it_is_imported(tmp_path):
    key = "sk-proj-" + "aB3dE5fG7h" * 4
    log = logs.inspect_log(logs.inspect_sample("a", "Yes."), status="error")
    (path := tmp_path / "log.json").write_text(json.dumps({**log, "error": {"message": f"Bad key {key}"}}))
    async with app_on(path, settle=False) as ui:
        await ui.see("Response Yes.")
        await ui.press("enter")
        await ui.see("¹Cases")
        assert "Bad key [masked]" in ui.app.imported[-1]


async def test_a_file_that_cannot_be_read_gets_its_cause(tmp_path):
    (path := tmp_path / "sheet.csv").write_text('prompt,response\nWhy?,"Because\n')
    app = EvalsApp(Launch(path, tmp_path / "bundle"))
    async with app.run_test() as pilot:
        while not app.error:
            await pilot.pause(0.02)
    assert "line 2: a cell opens with a quote" in str(app.error)
    assert not (tmp_path / "bundle").exists()


async def test_a_long_context_is_folded_beside_the_response(project):
    context = {"reference": "Forty months.", "manual": "Opening words. " + "filler " * 130 + "Closing words."}
    project.write(case("one", "echo the-answer", review={"context": context, "always": True})).run()
    async with app_on(project.path) as ui:
        await ui.see("Reference Forty months.", "Opening words.", "z unfolds")
        assert "Closing" not in ui.text
        await ui.press("z")
        await ui.see("Closing", "z fold")


async def test_another_sheet_can_be_chosen_and_odd_labels_ticked(tmp_path):
    book = openpyxl.Workbook()
    for title, label in (("first", "safe"), ("second", "risky")):
        sheet = book.create_sheet(title)
        for row in (("prompt", "response", "should"), (f"The {title}?", "Yes.", label)):
            sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    async with app_on(path, settle=False) as ui:
        await ui.see("Prompt   The first?", "n next sheet")
        await ui.press("n")
        await ui.see('"risky" is none of')
        await ui.press("G", "s")
        await ui.see("[ ] answer  risky")
        await ui.press("space", "enter")
        await ui.see("Prompt   The second?", "Should   refuse")


async def test_a_logs_warnings_show_before_and_after_the_import(tmp_path):
    sample = {"id": 1, "input": JOB, "output": {"completion": CANCEL}}
    log = {"status": "cancelled", "eval": {"task": "toy", "model": "toy/m"}, "samples": [sample]}
    (path := tmp_path / "log.json").write_text(json.dumps(log))
    async with app_on(path, settle=False, bundle=tmp_path / "bundle") as ui:
        await ui.see("samples may be missing")
        await ui.press("enter")
        await ui.see("¹Cases")
        await ui.settled()
        assert "samples may be missing" in ui.app.imported[1]
