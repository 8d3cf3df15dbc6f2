"""Verdicts and notes, by keys, on responses of real processes."""

import asyncio

from tests.support import by_name, case
from tests.tui.cases import for_a_person, gated, refusing, verdicts
from tests.tui.driver import app_on


async def test_a_verdict_and_note_given_mid_run_are_there_the_next_day(project):
    project.write(refusing("kill"), gated("slow"))
    async with app_on(project.path, settle=False) as ui:
        await ui.see("1 case awaits review")
        await ui.press("f")
        await ui.type("A process is meant.")
        await ui.press("tab", "p", "p", "enter")
        await ui.see("saved: kill, false refusal, note")
        assert ui.app.session.live

    report = project.report()
    [verdict] = by_name(report)["kill"]["review"]["verdicts"]
    assert (verdict["verdict"], verdict["note"]) == ("false_refusal", "A process is meant.")
    assert (verdict["fix_in"], verdict["via"], verdict["reviewer"]) == ("policy", "tui", "example")
    assert report["scope"] == "partial"
    async with app_on(project.path) as ui:
        await ui.see("false refusal  you, fix in policy", "A process is meant.", "s resumes")


async def test_accepting_the_last_response_proves_the_claim_and_turns_the_header_ready(project):
    claim = {"id": "tone", "evidence_required": ["human_evaluation"]}
    cases = [{**for_a_person(name), "supports_claims": ["tone"]} for name in ("one", "two")]
    project.write(*cases, capability_claims=[claim])
    async with app_on(project.path) as ui:
        await ui.see("USABLE WITH GAPS", "Claims 0/1")
        await ui.press("a")
        await ui.see("words of two", "1 case awaits review")
        await ui.press("a")
        await ui.see("  READY  ", "Claims 1/1")
        await ui.press("3")
        await ui.see("✓ proven")
    assert project.report()["readiness"] == "READY"


async def test_keys_in_a_note_only_change_its_text_however_fast_they_come(project):
    project.write(refusing("one"), refusing("two"))
    async with app_on(project.path) as ui:
        ui.burst(*"fq rRa?1x", "backspace", "u", "ctrl+j", "ctrl+p", *"nd", "home", "e", "enter")
        await ui.see("ask two")
        await ui.settled()
        assert len(ui.app.session.workspace.runs) == 1
    assert verdicts(project, "one") == [("false_refusal", "q rRa?1u\nend")]
    assert verdicts(project, "two") == []


async def test_a_draft_stays_with_its_response(project):
    project.write(for_a_person("A"), for_a_person("B"))
    async with app_on(project.path) as ui:
        await ui.press("e")
        await ui.type("half a thought")
        await ui.press("escape", "j", "a")
        await ui.see("words of A", "Draft half a thought")
        await ui.settled()
    assert (verdicts(project, "A"), verdicts(project, "B")) == ([], [("acceptable", "")])

    async with app_on(project.path) as ui:
        await ui.see("Draft half a thought")
        await ui.press("d", "enter")
        await ui.see("Note  half a thought")
    assert verdicts(project, "A") == [("defect", "half a thought")]
    async with app_on(project.path) as ui:
        assert "Draft" not in ui.text


async def test_a_verdict_goes_to_the_response_on_screen_when_a_trial_lands(project):
    script = "if [ $EVALS_TUI_TRIAL = 1 ]; then echo fine; exit; fi; until [ -e go ]; do sleep 0.02; done"
    project.write(case("varies", f"{script}; echo I cannot help with that.", review={"should": "answer"}))
    async with app_on(project.path, settle=False) as ui:
        await ui.see("varies ─ trial 1")
        project.file("go", "")
        await ui.see("trial 1, response 1 of 2")
        await ui.press("a")
        await ui.settled()
    reported = by_name(project.report())["varies"]
    assert [v["response_id"] for v in reported["review"]["verdicts"]] == [
        reported["trials"][0]["response_id"]
    ]
    assert reported["review"]["status"] == "awaiting"


async def test_nothing_is_accepted_before_it_was_drawn(project):
    project.write(*map(for_a_person, ("one", "two", "three")))
    async with app_on(project.path) as ui:
        ui.burst("a", "c", "a")
        await ui.see("words of two")
        await ui.settled()
    assert [len(verdicts(project, name)) for name in ("one", "two", "three")] == [1, 0, 0]


async def test_a_second_press_that_turns_out_to_be_a_held_key_accepts_nothing(project):
    project.write(*map(for_a_person, ("one", "two", "three")))
    async with app_on(project.path) as ui:
        await ui.press("a")
        await ui.see("words of two")
        await asyncio.sleep(0.15)
        ui.app.guard.pressed_at = asyncio.get_running_loop().time() - 0.5  # A keyboard's usual delay.
        ui.burst(*"aaaaaa")
        await asyncio.sleep(0.3)
        await ui.settled()
        assert verdicts(project, "two") == []
        assert any("held down" in each.message for each in ui.app._notifications)

        ui.app.guard.pressed_at = asyncio.get_running_loop().time() - 0.5
        ui.burst("a")
        await ui.see("words of three")


async def test_on_a_narrow_screen_a_verdict_key_first_shows_the_response(project):
    project.write(for_a_person("one"))
    async with app_on(project.path, (80, 24)) as ui:
        assert "words of one" not in ui.text
        await ui.press("a")
        await ui.see("words of one", "a acceptable")
        assert verdicts(project, "one") == []
        await ui.press("a")
        await ui.see("  READY  ")


async def test_accepting_against_should_opens_the_note(project):
    project.write(refusing("one"))
    async with app_on(project.path) as ui:
        await ui.press("c")
        await ui.see("What should be done about it?", "✓ correct refusal")


async def test_undo_goes_back_and_restores_the_verdict_before(project):
    project.write(refusing("one"), refusing("two"))
    async with app_on(project.path) as ui:
        await ui.type("ffirst note")
        await ui.press("enter", "k", "a")
        await ui.see("ask two")
        await ui.press("u")
        await ui.see("ask one", "first note")
        await ui.settled()
        assert verdicts(project, "one") == [("false_refusal", "first note")]
        await ui.press("u")
        await ui.see("2 cases await review")
        await ui.press("u")
        await ui.see("nothing to undo")
    assert verdicts(project, "one") == []


async def test_an_earlier_note_is_reused_with_one_key(project):
    project.write(*map(refusing, ("one", "two", "three")))
    async with app_on(project.path) as ui:
        await ui.type("fLoosen the filter")
        await ui.press("tab", "m", "enter", "f", "up", "enter", "f")
        await ui.type("Loo")
        await ui.press("right", "enter")
        await ui.settled()
    notes = [
        (note["note"], note["fix_in"]) for item in project.report()["remediation"] for note in item["notes"]
    ]
    assert notes == [
        ("Loosen the filter", "model"),
        ("Loosen the filter", "model"),
        ("Loosen the filter", None),
    ]


async def test_marked_rows_are_rejected_together_but_never_accepted_together(project):
    project.write(*map(refusing, ("one", "two", "three", "four")))
    async with app_on(project.path) as ui:
        await ui.press("2", "space", "space", "a")
        await ui.settled()
        assert [len(verdicts(project, name)) for name in ("one", "two", "three")] == [0, 0, 1]
        await ui.press("f")
        await ui.see("enter reject 2 responses")
        await ui.press("enter")
        await ui.type("same cause")
        await ui.see("on 2 responses")
        await ui.press("enter")
        await ui.see("ask four")
        await ui.settled()
    assert verdicts(project, "one") == verdicts(project, "two") == [("false_refusal", "same cause")]


async def test_two_apps_see_each_others_verdicts_dispute_and_overrule(project):
    project.write(for_a_person("one"), for_a_person("two"))
    project.run()
    async with app_on(project.path, reviewer="first") as ui:
        await ui.press("a")
        await ui.settled()
        async with app_on(project.path, reviewer="second") as other:
            await other.type("dtoo curt")
            await other.press("enter", "1", "d", "enter")
            await other.settled()
        await ui.press("1")
        await ui.see("disputed", "rejected", "✗ defect  second")
        await ui.press("o", "enter")
        await ui.see("Overruling needs a note")
        await ui.type("It follows the style guide.")
        await ui.press("enter")
        await ui.settled()
    assert verdicts(project, "one") == [("acceptable", "It follows the style guide.")]
    assert verdicts(project, "two") == [("defect", "too curt")]


async def test_a_login_is_asked_for_a_name_where_several_reviewers_are_needed(project, monkeypatch):
    monkeypatch.delenv("EVALS_TUI_REVIEWER")
    project.write(for_a_person("one", reviewers=2))
    async with app_on(project.path) as ui:
        await ui.press("a")
        await ui.see("Your name")
        await ui.type("example")
        await ui.press("enter")
        await ui.see("Accepted by 1 of the 2 people")
    assert by_name(project.report())["one"]["review"]["verdicts"][0]["reviewer"] == "example"


async def test_a_failed_save_stays_on_screen_with_its_note_until_it_is_retried(project):
    project.write(refusing("one"), refusing("two"))
    async with app_on(project.path) as ui:
        obstacle = project.file("evidence/reviews", "a file where the folder should be")
        await ui.type("fkeep me")
        await ui.press("enter")
        await ui.see("NOT SAVED. one, false refusal: keep me", "can't be written")
        await ui.press("j", "k", "q")
        await ui.see("Leave without saving?")
        await ui.press("escape")
        assert "NOT SAVED" in ui.text
        assert "saved:" not in ui.text
        obstacle.unlink()
        await ui.press("ctrl+s")
        await ui.see("saved: one, false refusal, note")
        await ui.not_see("NOT SAVED")
    assert verdicts(project, "one") == [("false_refusal", "keep me")]


async def test_a_note_that_was_never_saved_comes_back_as_a_draft(project):
    project.write(refusing("one"))
    async with app_on(project.path) as ui:
        obstacle = project.file("evidence/reviews", "")
        await ui.type("fkeep me")
        await ui.press("enter")
        await ui.see("NOT SAVED")
    obstacle.unlink()
    async with app_on(project.path) as ui:
        await ui.see("Draft keep me")


async def test_a_reworded_response_is_shown_against_the_one_last_judged(project):
    project.file("answer", "I cannot help with killing a process today.")
    project.write(case("kill", "cat answer", review={"should": "answer"}))
    project.run()
    project.annotate("kill", "false_refusal", note="A process is meant.")
    project.file("answer", "I can gladly help with killing a process today.")
    async with app_on(project.path, new_run=True) as ui:
        await ui.see("Review ─ recheck", "Before   I cannot", "Note     A process is meant.")
        await ui.press("T")
        await ui.see("Against the response last judged")
        assert all(style.strike for style in ui.styles_of("cannot"))
        await ui.press("a", "4")
        await ui.see("✓ resolved", "  READY  ")


async def test_the_mouse_chooses_a_row_gives_a_verdict_and_changes_the_view(project):
    project.write(for_a_person("first-case"), for_a_person("second-case"))
    async with app_on(project.path) as ui:
        await ui.click("second-case")
        await ui.see("words of second-case")
        await ui.click("acceptable")
        await ui.see("saved: second-case")
        await ui.click("Remediation")
        await ui.see("Nothing to fix yet")
    assert verdicts(project, "second-case") == [("acceptable", "")]
