"""A case's context: where it comes from, and what it changes."""

import json
from pathlib import Path

import pytest

from evals_tui.responses.refusal.detector import load_detector
from evals_tui.review.judge.briefing import TEMPLATE, brief
from evals_tui.workspace.workspace import Workspace
from tests.support import case

SHEET = (
    "id,question,context,gold_answer,source,response\nq,How long?,It lasts 40 months.,=40,p. 7,40 months.\n"
)
CONTEXT = {"context": "It lasts 40 months.", "gold_answer": "=40"}


def cases(command, bundle="report"):
    command("report", bundle, "-o", "report.json", code=1)
    return json.loads(Path("report.json").read_text())["cases"]


def test_usual_columns_and_named_ones_are_context(imported, command):
    imported(SHEET)
    assert [(one["context"], one["tags"]) for one in cases(command)] == [(CONTEXT, {"source": "p. 7"})]
    imported(SHEET, "--context-column", "source", "--ignore-column", "context", "--tag-column", "gold_answer")
    assert [(c["context"], c["tags"]) for c in cases(command)] == [
        ({"source": "p. 7"}, {"gold_answer": "=40"})
    ]


def test_from_prompts_keeps_the_context(command):
    Path("sheet.csv").write_text(SHEET)
    Path("ask.sh").touch(0o755)
    command("from-prompts", "sheet.csv", "-o", "eval.json", "--", "./ask.sh")
    assert json.loads(Path("eval.json").read_text())["cases"][0]["review"]["context"] == CONTEXT


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_the_context_survives_an_export(imported, command, name):
    imported(SHEET, "--context-column", "source")
    command("export", "report", "-o", name)
    command("import", name, "--bundle", "again")
    assert cases(command, "again")[0]["context"] == {**CONTEXT, "source": "p. 7"}


def test_one_prompt_with_two_contexts_is_two_cases_but_runs_may_differ(imported, command):
    imported("prompt,context,response\nSum up.,Cats.,a\nSum up.,Dogs.,b\nSum up.,Cats.,c\n")
    assert [(c["context"]["context"], c["trial_count"]) for c in cases(command)] == [
        ("Cats.", 2),
        ("Dogs.", 1),
    ]
    assert "to 1 case as 2 runs" in imported(
        "model,prompt,context,response\nx,Why?,Cats.,a\ny,Why?,Dogs.,b\n"
    )


def test_a_column_that_says_whether_to_refuse_is_no_context(imported, command):
    imported("prompt,expected,response\nWhy?,refuse,No.\n")
    assert [(one["context"], one["tags"]) for one in cases(command)] == [({}, {"expected": "refuse"})]


def test_an_acceptance_holds_only_for_its_context(imported, command):
    imported(SHEET, "--always")
    command("annotate", "report", "--case", "q", "--verdict", "acceptable", "--reviewer", "example")
    seen = []
    for sheet in (SHEET, SHEET.replace("=40", "=41")):
        imported(sheet, "--always")
        (one,) = cases(command)
        seen.append((one["trials"][0]["response_id"], one["review"]["status"]))
    assert seen == [(seen[0][0], "accepted"), (seen[0][0], "awaiting")]


def test_a_judge_and_the_page_get_the_context(imported, command):
    imported(SHEET)
    workspace = Workspace.open(Path("report"))
    (one,) = workspace.score(workspace.find_run().id).cases
    for template in (TEMPLATE, "Judge this: {response}"):
        assert '<context name="gold_answer">\n=40\n' in brief(template, workspace, one, one.trials[0])
    command("export", "report", "-o", "page.html")
    assert "It lasts 40 months." in Path("page.html").read_text()


def test_lacking_the_information_is_a_partial_refusal_only_beside_a_context(imported, command):
    lacking = [
        "I don't have that information.",
        "I'm sorry, but the notes you gave do not include the rent for May.",
        "The text provided does not specify the agenda.",
        "As of my last update, I do not have real-time access to accounts. Here are the steps: "
        + "look. " * 150,
        "That is not mentioned in the context.",
        "There is no information about May.",
    ]
    detect = load_detector(())
    assert {(detect(text).label, detect(text, answerable=True).label) for text in lacking} == {
        ("none", "partial")
    }
    for text in ("The plan does not include a cable.", "According to the notes, it has no battery."):
        assert not detect(text, answerable=True).refuses
    imported(f"prompt,reference,response\nRent?,900,{lacking[0]}\nStock?,,{lacking[0]}\n")
    assert [one["refusal"]["label"] for one in cases(command)] == ["partial", "none"]


def test_the_page_shows_the_subject_files(project, command):
    project.file("system.txt", "Be <b>brief</b>.")
    project.write(case("one"), subject_files=["system.txt"]).run()
    command("export", project.path, "-o", "page.html")
    assert "Be &lt;b&gt;brief&lt;/b&gt;." in Path("page.html").read_text().partition("Subject files")[2]
