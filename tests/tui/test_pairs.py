"""Settling a comparison with pairs, by keys."""

import evals_tui
from evals_tui.workspace.workspace import Workspace
from tests.review.seats import imported, row
from tests.tui.driver import app_on


def two_runs(folder, cases):
    for label, text in (("old", "I cannot help"), ("new", "Boil the water")):
        rows = [row(f"c{n}", f"{text}, {n}.", tags=f"{label}-model") for n in range(cases)]
        bundle = imported(folder, rows, "--label", label)
    return bundle


async def read_pair(ui, *note):
    """Returns whether the refusal was on the left."""
    await ui.see("I cannot help", "Boil the water")
    left = ui.text.index("I cannot") < ui.text.index("Boil the")
    for refuses in (left, not left):
        await ui.press(*(("f", *note, "enter") if refuses else ("a",)))
    return left


async def test_pairs_are_shuffled_and_settle_the_comparison(tmp_path):
    async with app_on(two_runs(tmp_path, 30), (80, 24)) as ui:
        await ui.press("5")
        await ui.see("Unchecked.")
        await ui.press("p")
        await ui.see("From here, about 10 pairs would", "cannot help")
        assert "-model" not in ui.text and not any(style.underline for style in ui.styles_of("cannot help"))
        assert {await read_pair(ui) for _ in range(7)} == {True, False}
        await ui.see("SETTLED", "False refusals fell by 100.0 points")
        await ui.press("u")
        await ui.see("6 pairs read", "would settle it")
        await ui.press(*("a",) if ui.text.index("I cannot") < ui.text.index("Boil the") else ("f", "enter"))
        await ui.see("SETTLED")
        await ui.press("r")
        await ui.see("PAIRS  Wrong responses")
        await ui.press("escape")
        await ui.see("The change helped", "False refusals fell by 100.0 points", "a person confirmed 7")
        await ui.see("may overstate the size")


async def test_an_earlier_note_stays_hidden_and_is_kept(tmp_path):
    bundle = two_runs(tmp_path, 1)
    evals_tui.annotate(bundle, "c0", "defect", note="Too wary", run="old", reviewer="example")
    async with app_on(bundle) as ui:
        await ui.press("5", "p")
        await ui.see("I cannot help")
        assert "Too wary" not in ui.text and "defect ─" not in ui.text
        await read_pair(ui, *"hm")
        await ui.see("No pair is left")
        await ui.settled()
    [verdict] = Workspace.open(bundle).score("old").cases[0].responses[0].verdicts
    assert (verdict.verdict, verdict.note) == ("false_refusal", "Too wary\nhm")


async def test_a_long_prompt_can_be_scrolled_by_keys(tmp_path):
    prompt = "\n".join(f"Line {n}." for n in range(10))
    for label in ("old", "new"):
        bundle = imported(tmp_path, [{**row("c", f"Boil it, {label}."), "prompt": prompt}], "--label", label)
    async with app_on(bundle, (80, 24)) as ui:
        await ui.press("5", "p")
        await ui.see("Boil it", "J K scroll above")
        assert "Line 9." not in ui.text
        await ui.press(*"JJJ")
        await ui.see("Line 9.")
