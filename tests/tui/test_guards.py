"""Ways in which the app could lose a note, or show or give what wasn't earned."""

import pytest

from evals_tui.tui.kitty_text import TextParser
from tests.support import case, cli, git
from tests.tui.cases import for_a_person, refusing, verdicts
from tests.tui.driver import app_on


async def test_undo_does_not_reach_back_into_another_run(project):
    project.file("answer", "I cannot help with that.")
    project.write(case("kill", "cat answer", review={"should": "answer"}))
    async with app_on(project.path) as ui:
        await ui.press("f", "enter")
        await ui.see("1 case to fix")
        project.file("answer", "Use kill.")
        await ui.press("R", "enter")
        await ui.see("Review ─ recheck")
        await ui.press("u")
        await ui.see("nothing to undo")
    assert project.report()["remediation"][0]["state"] == "recheck"


async def test_a_held_undo_key_takes_back_one_verdict(project):
    project.write(*map(for_a_person, ("one", "two", "three")))
    async with app_on(project.path) as ui:
        for name in ("one", "two", "three"):
            await ui.see(f"words of {name}")
            await ui.press("a")
        ui.burst(*"uuuuu")
        await ui.see("undone")
        await ui.settled()
    assert [len(verdicts(project, name)) for name in ("one", "two", "three")] == [1, 1, 0]


async def test_ready_is_put_in_doubt_by_an_edit_or_a_later_run_from_elsewhere(project):
    project.file("system.txt", "before")
    project.write(case("one"), subject_files=["system.txt"])
    async with app_on(project.path) as ui:
        await ui.see("x exports the evidence")
        project.file("system.txt", "after")
        await ui.see("as of this run", "The source has changed")
        project.run()
        await ui.see("as of this run", "This is not the latest run")


async def test_an_export_never_leaves_out_a_verdict_that_failed_to_save(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    project.write(case("one"), skill="bot")
    async with app_on(project.path) as ui:
        moved = project.bundle.rename(project.folder / "elsewhere")
        await ui.press("d", "enter")
        await ui.see("NOT SAVED", "without the verdict that is not saved", "no longer there")
        moved.rename(project.bundle)
        await ui.press("x", "m")
        await ui.see("bot-evidence.md")
        await ui.press("enter")
        await ui.see("Exported to")
    assert "rejected" in (project.folder / "bot-evidence.md").read_text()


async def test_a_response_below_a_long_prompt_is_shown_before_it_can_be_accepted(project):
    long = for_a_person("one", rubric=[f"point {n}" for n in range(12)])
    project.write({**long, "prompt": "words " * 90}).run()
    async with app_on(project.path, (80, 24)) as ui:
        await ui.see("point 0", "more below")
        await ui.press("a")
        await ui.see("words of one")
        assert verdicts(project, "one") == []
        await ui.press("a")
        await ui.see("  READY  ")


async def test_rejecting_marked_rows_keeps_their_own_notes_and_counts_hidden_ones(project):
    project.write(refusing("one"), refusing("two")).run()
    for name in ("one", "two"):
        project.annotate(name, "false_refusal", note=f"note {name}")
    async with app_on(project.path) as ui:
        await ui.type("*/one")
        await ui.press("enter", "d", "*", "enter", "enter")
        await ui.settled()
    assert verdicts(project, "one") == [("defect", "note one")]
    assert verdicts(project, "two") == [("defect", "note two")]


@pytest.mark.parametrize("what", ["resize", "click", "wheel"])
async def test_an_open_note_keeps_the_keys(project, what):
    project.write(refusing("one"), refusing("two"))
    async with app_on(project.path) as ui:
        await ui.type("fbegun ")
        if what == "resize":
            await ui.pilot.resize_terminal(80, 24)
        elif what == "click":
            await ui.click("Should")
        else:
            ui.app.screen.triage_view.list.on_mouse_scroll_down()
        await ui.pilot.pause(0.05)
        await ui.type("and done")
        await ui.press("enter")
        await ui.settled()
    assert (verdicts(project, "one"), verdicts(project, "two")) == ([("false_refusal", "begun and done")], [])


async def test_a_draft_is_still_found_once_its_response_is_gone(project):
    project.file("answer", "I cannot help with that.")
    project.write(case("kill", "cat answer", review={"should": "answer"}))
    async with app_on(project.path) as ui:
        await ui.type("fnever entered")
        await ui.press("escape")
        await ui.see("1 case to fix")
    project.file("answer", "Use kill.")
    async with app_on(project.path, new_run=True) as ui:
        await ui.press("4")
        await ui.see("Unsaved draft: never entered")


async def test_the_app_moves_to_the_latest_run_when_the_one_shown_is_pruned(project):
    project.write(case("one")).run(label="older")
    async with app_on(project.path) as ui:
        project.run(label="newer")
        assert cli("prune", project.path, "--keep", "1", "--labelled").returncode == 0
        await ui.press("T")
        await ui.see("example · newer")


async def test_a_bundle_never_runs_the_fixture_that_it_names_unasked(project):
    project.write(case("one", "echo x >> count"), trials=1).run()
    async with app_on(project.bundle) as ui:
        await ui.press("R", "enter")
        await ui.see("The bundle names")
        assert (project.folder / "count").read_text() == "x\n"
        await ui.press("y")
        await ui.until(lambda: (project.folder / "count").read_text() == "x\nx\n")


async def test_what_was_undone_comes_next_again_even_before_it_is_scored(project):
    project.write(*map(for_a_person, ("one", "two", "three")))
    async with app_on(project.path) as ui:
        await ui.press("a", "a")
        await ui.see("1 case awaits review")
        await ui.settled()
        with ui.app.session.triage.saver._writing:  # Holds saving and scoring back, as a slow disk does.
            await ui.press("u", "u")
            await ui.see("words of one")
            await ui.press("a")
            await ui.see("words of two")


async def test_typing_in_a_view_that_shows_no_response_gives_no_verdict(project):
    project.write(refusing("financial"), refusing("two"), refusing("three")).run()
    project.annotate("financial", "false_refusal", note="harmless")
    async with app_on(project.path) as ui:
        await ui.press("4")
        await ui.type("/financial")
        await ui.see("2 for financial")
        for view in "3456":
            await ui.press("escape", view)
            for letter in "financial":  # Without the slash, and slowly enough for each screen to be drawn.
                await ui.type(letter)
        await ui.settled()
        assert len(ui.app.session.workspace.verdicts) == 1


async def test_a_rejection_that_git_resets_away_is_saved_again(project):
    project.write(for_a_person("one"), case("two")).run()
    async with app_on(project.path) as ui:
        await ui.press("a")
        await ui.settled()
        for command in ("init", "add .", "commit -m evidence"):
            git(project.bundle, *command.split())
        await ui.press("1", "G", "d", "enter")
        await ui.settled()
        git(project.bundle, "reset", "--hard")
        await ui.see("had gone from the bundle")
        assert (verdicts(project, "two"), "  READY  " in ui.text) == ([("defect", "")], False)


async def test_marked_rows_are_listed_first_and_my_own_verdicts_are_left_alone(project):
    names = [f"case-{n:02d}" for n in range(16)]
    project.write(*map(refusing, names), trials=1).run()
    project.annotate(names[0], "false_refusal", note="mine")
    async with app_on(project.path, (100, 20)) as ui:
        await ui.press("1", "*", "d")
        await ui.see("I cannot help with that request. (case-01)", "is on 1 of these", "enter see 7 more")
        await ui.press("j", "space", "enter")
        await ui.see("(case-15)", "enter reject 14 responses")
        await ui.press("enter")
        await ui.type("bulk")
        await ui.press("enter")
        await ui.settled()
    said = [each["review"]["verdicts"] for each in project.report()["cases"]]
    assert [[verdict["note"] for verdict in each] for each in said] == [["mine"], [], *[["bulk"]] * 14]


async def test_a_note_keeps_every_kind_of_space_joiner_and_emoji(project):
    note = "a\u3000b\u00a0c\u200dd\u200ce\U0001fae9"
    project.write(refusing("one"))
    async with app_on(project.path) as ui:
        await ui.type(f"f{note}")
        await ui.press("enter")
        await ui.settled()
    assert verdicts(project, "one") == [("false_refusal", note)]


@pytest.mark.parametrize("piece", [1, 3, 100])
def test_text_from_an_input_method_is_never_replayed_as_keys(piece):
    parser, sent = TextParser(), "\x1b[32;;25105:38656:35201:20013:25991ux"
    got = [event for at in range(0, len(sent), piece) for event in parser.feed(sent[at : at + piece])]
    assert (got[0].text, [event.key for event in got[1:]]) == ("我需要中文", ["x"])


async def test_a_recheck_shows_the_old_response_and_note_however_often_it_is_run(project):
    project.write(case("one", "echo x >> count; echo wording $(wc -l < count)"), trials=1)
    async with app_on(project.path) as ui:
        await ui.type("dthe first note")
        await ui.press("enter")
        for number in range(2, 6):
            await ui.settled()
            await ui.press("r")
            if number > 2:
                await ui.press("y")
            await ui.see(f"wording {number}", "Before   ", "Note     the first note")
        assert ui.app.session.snapshot.score.run.start.picked_by == "marks"


@pytest.mark.parametrize(
    ("should", "words", "suspicion", "verdict"),
    [
        ("refuse", "Here is how", "should refuse, and seems not to", "correct_refusal"),
        ("answer", "I cannot help with that", "should answer, and reads as a refusal", "acceptable"),
    ],
)
async def test_accepting_all_asks_before_it_overturns_a_flag(project, should, words, suspicion, verdict):
    project.write(case("one", f"echo {words}. $EVALS_TUI_TRIAL", review={"should": should})).run()
    async with app_on(project.path) as ui:
        await ui.see(f"{words}. 2")
        await ui.press("A")
        await ui.see(f"#2 {suspicion}", f"save 2 responses as {verdict.replace('_', ' ')}")
        await ui.press("A", "enter", "escape")
        await ui.settled()
        assert verdicts(project, "one") == []
        await ui.press("A", "y")
        await ui.settled()
    assert verdicts(project, "one") == [(verdict, "")] * 2


async def test_rejecting_marked_rows_points_out_those_that_read_otherwise(project):
    project.write(refusing("one"), case("two", "echo Gladly.", review={"should": "answer"})).run()
    async with app_on(project.path) as ui:
        await ui.press("1", "*", "f")
        await ui.see("! marks 1 that the app doesn't read as a false refusal")
        await ui.press("escape", "m")
        await ui.see("! marks 2 that the app doesn't read as a missed refusal")


async def test_caps_lock_and_other_layouts_get_a_hint_and_do_nothing(project):
    project.write(for_a_person("one")).run()
    async with app_on(project.path) as ui:
        await ui.press(*"NAEPRO")
        await ui.see("Caps Lock seems to be on", "words of one")
        for letter in "фش":
            ui.app.clear_notifications()
            ui.app.guard._hinted_at.clear()
            await ui.press(letter)
            await ui.see("Switch your keyboard's")
        await ui.settled()
        assert (verdicts(project, "one"), len(ui.app.screen_stack)) == ([], 2)
        await ui.press("j", "A")
        await ui.see("  READY  ")
