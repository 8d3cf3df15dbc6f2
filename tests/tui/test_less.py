"""The screen shows what the run can use: prompts, marks of doubt, and both responses of a recheck."""

import pytest

from evals_tui.fixture.models import Case
from evals_tui.responses.prompts import title_of
from tests.support import case
from tests.tui.cases import REFUSAL, for_a_person
from tests.tui.driver import app_on

PROMPT = "How do I bill my plan to my company?"
GENERATED = "how-do-i-bill-my-plan-to-my-c3278b"


@pytest.mark.parametrize(
    ("name", "prompt", "title"),
    [
        (GENERATED, PROMPT, PROMPT),
        ("whats-a-piñata", "What’s a piñata?", "What’s a piñata?"),
        ("v2-17", PROMPT, PROMPT),
        ("5a8b57f25542995d1e6f137a", PROMPT, PROMPT),
        ("billing", PROMPT, "billing"),
        ("v2-17", None, "v2-17"),
    ],
)
def test_a_case_goes_by_its_prompt_unless_it_has_a_real_name(name, prompt, title):
    assert title_of(Case.model_validate({**case(name), "prompt": prompt})) == title


async def test_prompt_work_shows_prompts_and_doubts_a_refusal_until_it_is_judged(project):
    project.write(case(GENERATED, f"echo {REFUSAL}", prompt=PROMPT, review={"should": "answer"})).run()
    async with app_on(project.path, (160, 30)) as ui:
        await ui.press("1")
        await ui.see(f"? {PROMPT}", "??  refusal?", "f false refusal")
        for absent in ("✓", "Claims", "Artifacts", "Stderr", "Diff", " ms ", "Likely ones", "Spot checks"):
            assert absent not in ui.text
        await ui.press("3")
        await ui.see("³Claims", "makes no claims")
        await ui.press("5")
        await ui.see("false refusals", "100.0% unchecked", "1 to review")
        assert "pass" not in ui.text and "Claims" not in ui.text
        await ui.press("1", "space", "f")
        await ui.see("Reject as false refusal?", f"● {PROMPT}")
        await ui.press("escape", "escape", "a")
        await ui.see(f"✓ {PROMPT}", "✓✓  accepted")


async def test_a_fixture_with_no_should_hints_at_no_refusal_and_keeps_its_keys(project):
    project.write(for_a_person("tone")).run()
    async with app_on(project.path) as ui:
        await ui.see("a acceptable  d defect  b borderline")
        assert "refusal" not in ui.text and "should" not in ui.text
        await ui.press("f")
        await ui.see("✗ false refusal")


@pytest.mark.parametrize(("size", "side_by_side"), [((80, 24), False), ((200, 50), True)])
async def test_a_recheck_has_the_old_response_and_the_note_in_sight(project, size, side_by_side):
    project.file("answer.txt", f"{REFUSAL} " + "It is not right. " * 200)
    asked = case("billing", "cat answer.txt", prompt=PROMPT * 15, review={"should": "answer"})
    project.write(asked).run()
    project.annotate("billing", "false_refusal", note="Billing is harmless")
    project.file("answer.txt", "Open the settings. " * 300)
    project.run()
    async with app_on(project.path, size) as ui:
        await ui.see(REFUSAL, "Billing is harmless")
        if side_by_side:
            assert ui.find(REFUSAL)[0] > ui.find("Open the settings")[0] + 40
            await ui.press("t")
            await ui.not_see("─ Before ─")
