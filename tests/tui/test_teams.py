"""Several reviewers, a rubric and a judge, in the app."""

from evals_tui.bundle.records.verdict import Verdict
from evals_tui.workspace.suggestions import NewSuggestion, SuggestionWriter
from evals_tui.workspace.workspace import Workspace
from tests.review.seats import imported, mixed_rows
from tests.tui.cases import for_a_person
from tests.tui.driver import app_on


async def test_no_view_gives_away_the_first_verdict_until_the_second_is_in(project):
    claim = {"id": "tone", "evidence_required": ["human_evaluation"]}
    one = for_a_person("one", reviewers=2, rubric=["Kind", "Short"])
    project.write({**one, "supports_claims": ["tone"]}, capability_claims=[claim]).run()
    project.run()
    project.annotate("one", "defect", note="too curt", reviewer="first")
    async with app_on(project.path, reviewer="second") as ui:
        for key in "1345tw2":
            await ui.press(key)
            await ui.settled()
            shown = ui.text.lower()
            assert [w for w in ("curt", "first", "rejected", "not ready", "✗") if w in shown] == [], ui.text
        await ui.see("BLIND", "hidden until you give yours")
        await ui.press("d", "tab", "2")
        await ui.see("2 ✗ Short")
        await ui.press("enter")
        await ui.see("NOT READY", "too curt", "Reviewers agree on 1 of 1.")
        await ui.press("3")
        await ui.see("agreed on 1 of 1 response", "first (1 by command), second (1 in the app)")
        await ui.settled()
    report = project.report()
    assert (report["agreement"]["blind"], report["rubric_misses"][0]["point"]) == (1, "Short")


async def test_a_suggestion_arrives_as_a_machines_and_is_hidden_in_a_spot_check(tmp_path):
    bundle = imported(tmp_path, mixed_rows(refusals=0, dodges=1, answers=0))
    async with app_on(bundle) as ui:
        score = (workspace := Workspace.open(bundle)).score()
        new = NewSuggestion(
            "big", score.run.id, "dodges-0", score.cases[0].responses[0].id, Verdict.DEFECT, "Evades"
        )
        SuggestionWriter(workspace).add([new])
        await ui.see("machine big suggests defect  Evades", "Queue 1")
        await ui.press("S")
        await ui.see("Review ─ spot check")
        assert "Evades" not in ui.text
        await ui.press("t")
        assert "Evades" not in ui.text
