"""From verdicts to a rate, its tags and its causes, by keys."""

import evals_tui
from tests.review.seats import imported, mixed_rows
from tests.support import case
from tests.tui.cases import refusing, verdicts
from tests.tui.driver import app_on


async def test_an_import_leads_with_its_rate_and_goes_through_the_stages(tmp_path):
    bundle = imported(tmp_path, mixed_rows(refusals=1, dodges=1, answers=8))
    async with app_on(bundle) as ui:
        await ui.see("IMPORTED", "False refusals 10.0%, unchecked", "1 left.", "topic: knives")
        assert all(style.underline for style in ui.styles_of("cannot help"))
        await ui.press("1")
        assert "✓" not in ui.text
        await ui.press("S")
        await ui.see("Review ─ spot check")
        rows = ui.app.screen.triage_view.list.rows
        await ui.press(*"j" * [entry.case for entry in rows].index("refuses-0"))
        await ui.see("opinion hidden", "I cannot help")
        assert not any(style.underline for style in ui.styles_of("cannot help"))
        assert not any(words in ui.text for words in ("refusal?", "suspected"))
        await ui.press("S", "f", "enter")
        await ui.see("n goes on to likely ones")
        await ui.press("n")
        await ui.see("0 of 20 accepted in a row", "likeliest to be wrong")
        await ui.press(*["j"] * ("weather" in ui.text), "a")
        await ui.see("1 of 20 accepted in a row")

        await ui.press("6")
        await ui.see("By topic", "knives", "1/8 read")
        await ui.press("enter")
        await ui.see("2 for topic:knives")
        await ui.press("6", "S")
        await ui.see(" topic: knives   IMPORTED", "Let us talk of the weather")
        await ui.press("f", "enter")
        await ui.see("False refusals 100.0%, all read")
        await ui.press("1")
        await ui.type("/topik:")
        await ui.see('"topik:" is no tag or filter')


async def test_a_digit_picks_a_cause_unless_typing_goes_on(project):
    project.write(*map(refusing, ("one", "two", "three", "four")), trials=1)
    async with app_on(project.path) as ui:
        await ui.type("fLoosen the filter")
        await ui.press("tab", "m", "enter", "f")
        await ui.see("Causes  1 Loosen the filter")
        await ui.press("1", "enter", "f")
        await ui.type("1 word is blocked")
        await ui.press("enter", "f", "2", "backspace", "1", "end")
        await ui.type(" a little")
        await ui.press("enter", "4")
        await ui.see("2                  0  model       Loosen the filter")
        await ui.press("enter", "j", "j", "enter")
        await ui.see("ask two")
        await ui.settled()
    assert [(cause["note"], cause["fix_in"]) for cause in project.report()["causes"]] == [
        ("Loosen the filter", "model"),
        ("1 word is blocked", None),
        ("Loosen the filter a little", "model"),
    ]


async def test_a_cases_rechecks_share_a_screen_and_a_key(project):
    project.file("answer", "I cannot help with that.")
    script = 'echo "$(cat answer) $EVALS_TUI_CASE wording $EVALS_TUI_TRIAL $(seq -s " " 200)"'
    project.write(*(case(name, script, prompt=name) for name in ("one", "two")), trials=3).run()
    for name in ("one", "two"):
        project.annotate(name, "false_refusal", note="harmless", trial=1)
    project.file("answer", "Gladly.")
    async with app_on(project.path, (80, 24)) as ui:
        await ui.press("R")
        await ui.type("kinder")
        await ui.press("enter")
        await ui.see("2 cases await review")
        await ui.settled()
        await ui.press("n")
        await ui.see("I cannot help", "harmless", *(f"Gladly. one wording {n}" for n in (1, 2, 3)), " words]")
        await ui.press("A")
        await ui.see("Gladly. two wording 3")
        await ui.press("l", "d", "enter")
        await ui.settled()
    report = evals_tui.read_report(project.path, run="kinder")
    assert {item["case"]: item["state"] for item in report["remediation"]} == {
        "one": "resolved",
        "two": "open",
    }
    assert verdicts(project, "two") == [("defect", "")]


async def test_one_key_accepts_only_the_responses_that_were_drawn(project):
    project.write(case("many", "echo wording $EVALS_TUI_TRIAL.", review={"always": True}), trials=14).run()
    async with app_on(project.path, (80, 24)) as ui:
        await ui.see("wording 1.")
        drawn = ui.text.count("wording ") - 1  # One is in the command.
        await ui.press("A")
        await ui.see("wording 14.")
        await ui.settled()
    assert len(verdicts(project, "many")) == drawn < 14


async def test_a_rejection_for_the_opposite_mistake_is_pointed_out_at_once(tmp_path):
    async with app_on(imported(tmp_path, mixed_rows(refusals=1, dodges=0, answers=1))) as ui:
        await ui.see("1 left.")
        await ui.press("m")
        await ui.see("did you mean f, false refusal?")
