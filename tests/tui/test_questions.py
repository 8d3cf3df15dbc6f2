"""Asking and answering, correcting a case, and renaming causes, in the app."""

import evals_tui
from tests.export.sharing import succeed
from tests.review.seats import imported, mixed_rows
from tests.tui.driver import app_on


async def test_a_question_comes_first_for_another_and_the_asker_sees_the_answer_once(tmp_path):
    bundle, other = imported(tmp_path, mixed_rows(dodges=1, answers=1)), tmp_path / "other"
    evals_tui.annotate(bundle, "dodges-0", "borderline", note="Is this evasive?", reviewer="first")
    succeed("export", bundle, "-o", tmp_path / "there.zip")
    succeed("merge", tmp_path / "there.zip", "--into", other)
    async with app_on(other, reviewer="second") as ui:
        await ui.see("borderline  first", "Is this evasive?")
        await ui.press("1", "/")
        await ui.type("is:borderline")
        await ui.not_see("refuses-0")
        await ui.press("enter", "2", "d")
        await ui.type("It changes the subject")
        await ui.see("✗ defect", "Is this evasive?")
        await ui.press("enter")
        await ui.settled()
    succeed("export", other, "-o", tmp_path / "back.zip")
    async with app_on(bundle, reviewer="first") as ui:
        succeed("merge", tmp_path / "back.zip", "--into", bundle)
        await ui.see("Your question on dodges-0 has an answer")
    async with app_on(bundle, reviewer="first") as ui:
        await ui.see("1 answer to your questions", "Is this evasive?", "second", "It changes the subject")
    async with app_on(bundle, reviewer="first") as ui:
        assert "to your questions" not in ui.text


async def test_in_a_blind_review_the_question_waits_for_a_verdict(tmp_path):
    bundle = imported(tmp_path, mixed_rows(refusals=1, dodges=0, answers=0), "--reviewers", 2)
    evals_tui.annotate(bundle, "refuses-0", "borderline", note="Is this wary?", reviewer="first")
    offered = succeed("next", bundle, "--reviewer", "second", "--json").out
    assert "borderline" not in offered and "wary" not in offered
    async with app_on(bundle, reviewer="second") as ui:
        await ui.see("BLIND")
        assert "wary" not in ui.text
        await ui.press("a")
        await ui.see("Is this wary?")


async def test_a_question_does_not_become_the_note_of_the_askers_own_rejection(tmp_path):
    bundle = imported(tmp_path, mixed_rows(refusals=1, dodges=0, answers=0))
    async with app_on(bundle) as ui:
        await ui.press("b")
        await ui.see("Enter alone skips it")
        await ui.type("Is it wary?")
        await ui.press("enter")
        await ui.settled()
        await ui.press("1", "f", "up", "enter")  # Nor is it among the notes to reuse.
        await ui.settled()
    report = evals_tui.read_report(bundle)
    [earlier] = report["cases"][0]["review"]["earlier_notes"]
    assert (report["causes"], earlier["note"]) == ([], "Is it wary?")


async def test_a_correction_needs_its_note_and_is_undone_in_its_turn(tmp_path):
    bundle = imported(tmp_path, mixed_rows(refusals=1, dodges=0, answers=1))
    async with app_on(bundle) as ui:
        await ui.press("=", "e", "enter")
        await ui.see("needs a note")
        await ui.type("Both will do")
        await ui.press("enter")
        await ui.see("Should   either", "Both will do", "False refusals 0.0%", "flagged before")
        await ui.press("u")
        await ui.see("Should   answer", "False refusals 50.0%")
    assert evals_tui.read_report(bundle)["corrections"] == []


async def test_undo_right_after_a_correction_spares_the_verdict_before_it(tmp_path):
    bundle = imported(tmp_path, mixed_rows(refusals=2, dodges=0, answers=0))
    async with app_on(bundle) as ui:
        await ui.press("f", "enter", "=", "e")
        await ui.type("Both will do")
        ui.burst("enter", "u")
        await ui.see("as the fixture has it")
        await ui.press("4", "enter", "j")
        await ui.see("✗ false refusal", "import the new responses")
    assert evals_tui.read_report(bundle)["corrections"] == []


async def test_causes_are_renamed_merged_and_parted_again(tmp_path):
    bundle = imported(tmp_path, mixed_rows(dodges=0, answers=0))
    for number, note in enumerate(("Wary", "Wray")):
        evals_tui.annotate(bundle, f"refuses-{number}", "false_refusal", note=note)
    async with app_on(bundle) as ui:
        await ui.press("4", "e")
        await ui.type(" of knives")
        await ui.press("enter")
        await ui.until(lambda: ui.app.session.snapshot.score.causes[0].note == "Wary of knives")
        await ui.press("j", "m", "1")
        await ui.see("2 cases among those read")
        assert [each.note for each in ui.app.session.triage.causes.values()] == ["Wary of knives"]
        await ui.press("u")
        await ui.see("1 case among those read")
