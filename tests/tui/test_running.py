"""Watching a run, and the controls: run again, stop, resume, quit, export."""

import json
import os
import zipfile

import pytest

from tests.support import by_name, case, cli
from tests.tui.cases import for_a_person, gated, refusing
from tests.tui.driver import app_on


async def test_each_trial_lands_live_and_its_output_streams(project):
    project.write(gated("slow", "echo halfway there"), case("later"))
    async with app_on(project.path, settle=False) as ui:
        await ui.see("Trial 1 is running", "0/4")
        await ui.until(lambda: ui.text.count("halfway there") == 2)  # In the command, and as output.
        await ui.press("j")
        await ui.see("Waiting for its turn.")
        project.file("go-1", "")
        await ui.see("1/4")
        assert ui.app.screen.triage_view.list.current.name == "later"
        project.file("go-2", "")
        await ui.see("  READY  ")
        assert ui.text.count("✓✓") == 2


async def test_the_app_and_the_headless_run_agree(project, tmp_path):
    project.write(
        case("passes"),
        case("flaky", "exit $((EVALS_TUI_TRIAL - 1))"),
        case("blocked", "echo DOWN", blocked_when_stdout_contains="DOWN"),
        case("needs", env_vars={"required": ["NO_SUCH_VARIABLE"]}),
        refusing("refuses"),
    )
    async with app_on(project.path) as ui:
        await ui.see("USABLE WITH GAPS", "✓✗", "⊘⊘", "needs NO_SUCH_VAR", "refusal?")
    headless = json.loads(cli("run", project.path, "--json", "--bundle", tmp_path / "other").stdout)

    def essence(report):
        cases = [(each["outcome"], each["review"]["status"]) for each in report["cases"]]
        return report["readiness"], report["readiness_reasons"], report["queue"], cases

    assert essence(project.report()) == essence(headless)
    assert [each["outcome"] for each in headless["cases"]] == ["PASS", "FAIL", "BLOCKED", "BLOCKED", "PASS"]


async def test_stop_keeps_what_finished_and_resume_runs_the_rest(project):
    project.write(case("quick", "echo x >> count"), gated("slow"))
    async with app_on(project.path, settle=False) as ui:
        await ui.see("2/4")
        await ui.press("s")
        await ui.see("2 trials didn't run; s resumes")
        project.file("go-1", "")
        project.file("go-2", "")
        await ui.press("s")
        await ui.see("  READY  ")
        assert len(ui.app.session.workspace.runs) == 1
    assert (project.folder / "count").read_text() == "x\nx\n"


async def test_quitting_mid_run_asks_and_ends_the_processes(project):
    project.write(case("quick"), gated("slow"))
    async with app_on(project.path, settle=False) as ui:
        await ui.press("j")
        await ui.until(lambda: ui.text.count("started") == 2)
        await ui.press("q")
        await ui.see("Stop the run and leave?")
        await ui.press("escape")
        assert ui.app.session.live
        await ui.press("q")
        ui.burst("y")
        await ui.until(lambda: ui.app.return_code is not None)
    with pytest.raises(ProcessLookupError):
        os.kill(int((project.folder / "pid").read_text()), 0)
    assert [each["outcome"] for each in project.report()["cases"]] == ["PASS", "NOT_TESTED"]


async def test_running_one_case_again_is_a_partial_run_beside_earlier_results(project):
    project.write(case("mended", "test -e fixed"), case("other"))
    async with app_on(project.path) as ui:
        project.file("fixed", "")
        await ui.press("r")
        await ui.see("Run 1 case?", "Your queue still has 1 response")
        await ui.press("y")
        await ui.see(
            "A partial run: 1 of 2 cases. Dimmed rows are earlier results.", "R runs the whole fixture"
        )
        await ui.press("j")
        await ui.see("from an earlier run", "USABLE WITH GAPS")
        assert by_name(project.report())["mended"]["outcome"] == "FAIL"
        await ui.press("R", "enter")
        await ui.see("  READY  ")


async def test_all_that_a_filter_keeps_run_again_and_the_filter_is_then_cleared(project):
    project.write(case("one", "test -e fixed"), case("fine"), case("two", "test -e fixed"))
    async with app_on(project.path) as ui:
        project.file("fixed", "")
        await ui.type("/is:fail")
        await ui.press("enter", "*", "r", "y")
        await ui.see("A partial run: 2 of 3 cases.", "✓ one", "✓ fine", "✓ two")


async def test_run_all_loads_the_fixture_again_and_shows_its_problems(project):
    project.write(case("one"))
    async with app_on(project.path) as ui:
        project.write(case("one", expected={"stdout_contain": "ok"}))
        await ui.press("R", "enter")
        await ui.see("eval.json is rejected", 'did you mean "stdout_contains"?')
        assert "explore" not in ui.text
        project.write(case("one"), case("brand-new"))
        await ui.press("r")
        await ui.see("✓ brand-new")


async def test_a_changed_source_is_flagged_on_reopening(project):
    project.file("system.txt", "before")
    project.write(case("one"), subject_files=["system.txt"]).run()
    project.file("system.txt", "after")
    async with app_on(project.path) as ui:
        await ui.see("The source has changed since this run.")
        await ui.press("R", "enter")
        await ui.not_see("The source has changed")
        await ui.settled()
        await ui.press("5")
        await ui.see("Subject files", "-before", "+after")


async def test_export_asks_before_it_replaces_a_file(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    project.write(for_a_person("one"), skill="bot")
    target = project.file("bot-evidence.zip", "precious")
    async with app_on(project.path) as ui:
        await ui.press("a", "x", "z")
        await ui.see("bot-evidence.zip")
        await ui.press("enter")
        await ui.see("Replace it?")
        assert target.read_text() == "precious"
        await ui.press("y")
        await ui.see("Exported to")
    assert json.loads(zipfile.ZipFile(target).read("report.json"))["readiness"] == "READY"

    async with app_on(target) as ui:
        await ui.see("Unpacked to", "  READY  ", "✓ acceptable  you")


async def test_a_rejected_response_becomes_a_regression_with_its_note(project):
    project.write(refusing("kill"))
    async with app_on(project.path) as ui:
        await ui.type("fA process is meant.")
        await ui.press("enter", "P")
        await ui.see("Kept as")
        await ui.press("3")
        await ui.see("The skill's regressions")
    text = (project.folder / "regressions.json").read_text()
    assert [record["retained_case"] for record in json.loads(text)["regressions"]] == ["kill"]
    assert "A process is meant." in text
