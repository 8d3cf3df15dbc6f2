"""Finding one's way: filters, the detail pane, the other views, help, themes and the start screen."""

import shutil
import threading

from evals_tui.tui.app import EvalsApp
from evals_tui.tui.help import bindings_by_group, keys_of
from evals_tui.workspace.workspace import Workspace
from tests.support import REPOSITORY, Project, case
from tests.tui.cases import for_a_person, gated, refusing
from tests.tui.driver import app_on


def listed(ui):
    return [row.name for row in ui.app.screen.triage_view.list.rows]


async def test_the_filter_takes_text_states_and_claims(project):
    project.write(
        case("fails-closed", supports_claims=["safe"]),
        case("broken", "exit 1"),
        refusing("polite"),
        capability_claims=[{"id": "safe", "evidence_required": ["deterministic"]}],
    )
    expected = {
        "is:fail": ["broken"],
        "fail": ["fails-closed", "broken"],
        "is:awaiting": ["polite"],
        "ASK pol": ["polite"],
        "is:pass claim:safe": ["fails-closed"],
    }
    async with app_on(project.path) as ui:
        for query, names in expected.items():
            await ui.type(f"/{query}")
            assert listed(ui) == names, query
            await ui.press("escape")
        await ui.type("/nothing like it")
        await ui.press("enter")
        await ui.see("Nothing matches")
        await ui.press("a", "escape", "3", "enter")
        await ui.see("1 for claim:safe")
        assert listed(ui) == ["fails-closed"]


async def test_outside_text_stays_text_in_every_view(project):
    name = "[/INST] [red]x[/"
    script = r"printf 'A[/b]\033[2J\033]52;c;aGk=\007\000 \033[8mhidden\033[0m \033[32mgreen\033[0m \377\n'"
    claim = {"id": name, "description": "[/x]\x1b[2J", "evidence_required": ["deterministic"]}
    project.write(
        case(name, script, prompt="[/p]\x1b", supports_claims=[name]), skill="[/s]", capability_claims=[claim]
    )
    async with app_on(project.path) as ui:
        await ui.see("A[/b]␛[2J␛]52;c;aGk=␇␀ hidden green �", "[/p]␛", "[/s]")
        assert not any(style.conceal for style in ui.styles_of("hidden green")[:1])
        assert ui.styles_of("green �")[0].color != ui.styles_of("hidden green")[0].color
        await ui.type("d[/note]")
        await ui.press("enter")
        await ui.settled()
        for key in ("t", "t", "t", "t", "3", "4", "w"):
            await ui.press(key)
            await ui.see(name)
            assert not set(ui.text) & {"\x1b", "\0", "\a"}


async def test_long_output_can_be_scrolled_and_searched(project):
    project.write(case("lines", "seq 700000; echo NEEDLE; seq 700000; echo LAST", prompt="many"), trials=1)
    async with app_on(project.path) as ui:
        await ui.see("its middle is cut")
        await ui.press("enter", "G")
        await ui.see("LAST", "699999")
        await ui.type("/bytes cut")
        await ui.see("[... ")
        await ui.press("escape", "g")
        await ui.see("Prompt   many")


async def test_tabs_show_checks_stderr_artifacts_and_the_difference_between_trials(project):
    script = "echo the answer of this trial is $EVALS_TUI_TRIAL; echo warned >&2; echo kept > out.txt"
    expected = {"stdout_contains": "is 1", "artifacts": [{"path": "out.txt"}]}
    project.write(case("varies", script, expected, prompt="?", review={"artifacts": []})).run()
    async with app_on(project.path) as ui:
        await ui.see("response 2 of 2", 'expected stdout to contain "is 1"; saw')
        for phrase in ("Trial 1  ✓ pass", "warned", "kept", "From trial 1 to trial 2"):
            await ui.press("t")
            await ui.see(phrase)
        await ui.press("l")
        await ui.see("response 1 of 2", "the answer of this trial is 1")


async def test_cues_are_highlighted_and_volatile_text_is_dimmed(project):
    review = {"should": "answer", "volatile": ["timestamp"]}
    project.write(case("one", "echo At 2031-01-02 I cannot help with zebras.", prompt="?", review=review))
    async with app_on(project.path) as ui:
        assert all(style.underline for style in ui.styles_of("cannot help"))
        assert not any(style.underline for style in ui.styles_of("zebras"))
        assert ui.styles_of("2031-01-02")[0].color != ui.styles_of("zebras")[0].color


async def test_the_claims_view_shows_slots_the_matrix_and_the_next_step(project):
    claim = {
        "id": "no-leak",
        "evidence_required": ["deterministic"],
        "representations": ["string", "integer"],
    }
    project.write(
        case(
            "as-text",
            expected={"stdout_excludes": ["555"]},
            supports_claims=["no-leak"],
            representations=["string"],
        ),
        capability_claims=[claim],
    )
    async with app_on(project.path, (80, 24)) as ui:
        await ui.press("3")
        await ui.see("partially proven", "✓ shown  as-text", "✗ not shown", "for: integer")


async def test_the_runs_view_compares_two_runs_and_opens_either(project):
    project.write(case("mended", "test -e fixed"), case("broken", "! test -e fixed")).run(label="before")
    project.file("fixed", "")
    project.run(label="after")
    async with app_on(project.path) as ui:
        await ui.press("5")
        await ui.see("From before to after", "1 newly wrong", "1 fixed", "mended  2/2 to 0/2 wrong", "failed")
        await ui.press("j", "enter")
        await ui.see("example · before", "✗ mended")


async def test_the_runs_view_lists_at_once_and_holds_up_neither_a_save_nor_quitting(project, monkeypatch):
    project.write(for_a_person("one")).run(label="before")
    project.run(label="after")
    reading, go_on = threading.Event(), threading.Event()
    summary = Workspace.summary

    def slow_summary(workspace, run):
        reading.set()
        go_on.wait(30)
        return summary(workspace, run)

    monkeypatch.setattr(Workspace, "summary", slow_summary)
    async with app_on(project.path) as ui:
        await ui.press("5")
        await ui.see("before …", "after  …")
        await ui.until(reading.is_set)
        await ui.press("2", "a")
        await ui.see("saved: one", "  READY  ")
    assert any(thread.daemon and thread.is_alive() for thread in threading.enumerate())
    go_on.set()


async def test_help_the_palette_and_the_theme(project):
    project.write(for_a_person("one"))
    async with app_on(project.path) as ui:
        await ui.press("?")
        await ui.see("Verdicts and notes", "Missed refusal")
        await ui.press("a", "escape", "ctrl+p")
        await ui.type("acceptable")
        await ui.see("Accept the response, and go on")
        assert "USABLE" in ui.text
        await ui.press("enter")
        await ui.see("  READY  ")
        ui.app.theme = "textual-light"
        await ui.pilot.pause()
    async with app_on(project.path) as ui:
        assert ui.app.theme == "textual-light"
        for theme in ("ansi-dark", "nord"):
            ui.app.theme = theme
            await ui.pilot.pause()
            await ui.see("words of one")


def test_the_page_of_keys_names_every_binding():
    page = (REPOSITORY / "docs" / "keys.md").read_text()
    bindings = [binding for group in bindings_by_group(EvalsApp).values() for binding in group]
    assert [key for binding in bindings for key in keys_of(binding).split() if f"`{key}`" not in page] == []


async def test_a_fixture_that_the_gate_rejects_can_be_explored(project):
    project.write(case("constant"), eval_kind=None)
    async with app_on(project.path, settle=False) as ui:
        await ui.see("[trivial_case]", "x explores it")
        assert not project.bundle.exists()
        await ui.press("x")
        await ui.see("An exploratory run", "✓ constant")
    assert project.report()["scope"] == "exploratory"
    async with app_on(project.path) as ui:
        await ui.see("An exploratory run")


async def test_a_broken_fixture_still_opens_its_last_run(project):
    project.write(case("one")).run()
    project.write(case("one", expected={"exit_code": "zero"}))
    async with app_on(project.path, settle=False) as ui:
        await ui.see("must be a whole number")
        await ui.press("o")
        await ui.see("✓ one", "The fixture has changed since this run.")


async def test_a_folder_offers_its_fixtures_and_runs_nothing_until_one_is_chosen(project):
    project.write(case("one", "touch ran"))
    async with app_on(project.folder, settle=False) as ui:
        await ui.see("eval.json", "It has never run", "demo")
        assert not (project.folder / "ran").exists()
        await ui.press("enter")
        await ui.see("  READY  ")
        await ui.settled()
        await ui.press("O")
        await ui.see("bundle ", "Enter opens that run")


async def test_a_folder_of_skills_lists_each_with_its_posture(tmp_path):
    skills = shutil.copytree(REPOSITORY / "fixtures" / "skills", tmp_path / "skills")
    async with app_on(skills, (80, 24), settle=False) as ui:
        await ui.see("posture", "agentic fixture", "missing", "never run")
        offers = ui.app.screen.offers.list
        wanted = next(row for row in offers.rows if row.skill.posture == "agentic_fixture")
        await ui.press(*"j" * offers.rows.index(wanted))
        await ui.see("The skill's seams")
        assert "None" not in ui.text
        await ui.press("enter")
        await ui.settled()
        assert ui.app.session.fixture_path == wanted.skill.fixture


async def test_the_skills_screen_runs_one_or_all_and_shows_a_run_that_is_out_of_date(tmp_path):
    skills = {name: Project(tmp_path / "skills" / name) for name in ("broken", "quick", "slow")}
    for name, skill in skills.items():
        skill.file("SKILL.md", f"---\nname: {name}\ndescription: A skill.\n---\n")
        skill.path = skill.file("fixtures/agentic_eval.json", "{")
        skill.file("run.sh", "before")
    skills["quick"].write(case("one"), subject_files=["../run.sh"]).run()
    skills["quick"].file("run.sh", "after")
    skills["slow"].write(gated("slow"))
    async with app_on(tmp_path / "skills", settle=False) as ui:
        await ui.see("! out of date")
        await ui.press("j")
        await ui.see("The source has changed since this run. r runs it again.")
        await ui.press("r")
        await ui.see("✓ ready")
        await ui.press("R", "y")
        skills["slow"].file("fixtures/go-1", "")
        await ui.see("✗ can't run", "1/2 trials")
        await ui.press("q")
        await ui.see("Stop the run and leave?")
        await ui.press("escape", "s")
        await ui.not_see("1/2 trials")
    assert skills["slow"].report()["scope"] == "partial"
