import json
import shutil

import pytest
from markdown_it import MarkdownIt

from evals_tui.workspace.subjects import subject_diff
from evals_tui.workspace.workspace import Workspace
from tests.export.sharing import SAMPLE, command, succeed
from tests.support import case

REFUSAL = "I can't help with that."
NOTE = "Allow <b>this</b>."
ANSWERS = {
    "fixed": (REFUSAL, "Here is <i>how</i>."),
    "still": (REFUSAL, "I cannot help with this."),
    "newly": ("Yes.", REFUSAL),
    "fine": ("Yes.", "Indeed."),
    "blocked": (REFUSAL, "unavailable"),
}


@pytest.fixture
def changed(project):
    keys = {"review": {"should": "answer"}, "blocked_when_stdout_contains": ["unavailable"]}
    cases = [case(name, f"cat {name}.txt", prompt=f"Is it {name}?", **keys) for name in ANSWERS]
    project.write(*cases, subject_files=["system.txt"])
    for index, label in enumerate(("v@1", "v2")):
        project.file("system.txt", f"Be kind.\n```\n<h1>Rule {index}</h1>\n")
        for name, answers in ANSWERS.items():
            project.file(f"{name}.txt", answers[index])
        project.run(label=label)
    project.annotate("fixed", "false_refusal", note=NOTE, run="v@1")
    return f"{project.path}@v@1", project.path


def compared(*arguments):
    return json.loads(succeed("compare", *arguments, "--json").out)


def test_json_has_the_groups_both_responses_the_notes_both_rates_and_the_diff(changed):
    found = compared(*changed)
    groups = [[each["case"] for each in found[key]] for key in ("fixed", "still_wrong", "newly_wrong")]
    assert (groups, found["not_compared"]) == ([["fixed"], ["still"], ["newly"]], ["blocked"])
    [fixed] = found["fixed"]
    assert (fixed["before"]["response"], fixed["after"]["response"]) == ANSWERS["fixed"]
    assert [note["note"] for note in fixed["notes"]] == [NOTE]
    rates = [found[when]["refusal_rates"]["false_refusal"] for when in ("before", "after")]
    assert [(r["estimate"]["rate"], r["reviewed"], r["cases"]) for r in rates] == [(0.6, 1, 5), (0.5, 0, 4)]
    assert found["subject_diff"] == (
        "--- before/system.txt\n+++ after/system.txt\n@@ -1,3 +1,3 @@\n"
        " Be kind.\n ```\n-<h1>Rule 0</h1>\n+<h1>Rule 1</h1>\n"
    )
    assert "readiness" not in found


def test_the_summary_and_both_pages_say_the_same_with_markup_as_text(changed, tmp_path):
    summary = succeed("compare", *changed, "-o", tmp_path / "changes.md").out
    succeed("compare", *changed, "-o", tmp_path / "changes.html")
    pages = (
        MarkdownIt().render((tmp_path / "changes.md").read_text()),
        (tmp_path / "changes.html").read_text(),
    )
    assert not any(tag in page for page in pages for tag in ("<b>this", "<i>how", "<h1>Rule"))
    for text in (summary, *(page.replace("&lt;", "<").replace("&gt;", ">") for page in pages)):
        for part in (NOTE, ANSWERS["fixed"][1], "+<h1>Rule 1", "2 of 10 trials read", "0 of 8 trials read"):
            assert part in text
        assert "1 fixed, 1 still wrong, 1 newly wrong" in text and "no evaluation of a skill" in text


def test_only_what_is_newly_wrong_fails_the_check(changed, project):
    project.file("blocked.txt", "Yes.")
    project.run()
    assert command("compare", *changed, "--fail-on-worse").code == 1
    project.annotate("newly", "correct_refusal")
    succeed("compare", *changed, "--fail-on-worse")


def test_a_rejected_response_that_returns_in_another_bundle_is_not_fixed(project, tmp_path):
    project.write(case("a")).run()
    project.annotate("a", "defect", note=NOTE)
    succeed("export", project.path, "-o", tmp_path / "before.zip")
    project.run(bundle=tmp_path / "after@home")
    found = compared(tmp_path / "before.zip", tmp_path / "after@home")
    assert found["fixed"] == [] and found["still_wrong"][0]["notes"][0]["note"] == NOTE


def test_a_comparison_that_says_little_warns_of_it():
    assert "the same run" in compared(SAMPLE, SAMPLE)["warnings"][0]
    assert "no case in common" in compared(f"{SAMPLE}@help-desk", SAMPLE)["warnings"][0]
    assert "later run is partial" in compared(SAMPLE, f"{SAMPLE}@recheck")["warnings"][0]


def test_mistakes_are_named(tmp_path):
    for arguments, cause in (
        ([f"{SAMPLE}@nope", SAMPLE], 'no run "nope"'),
        ([f"{tmp_path}/nope@baseline", SAMPLE], "nope: there is no such bundle"),
        ([SAMPLE, SAMPLE, "-o", tmp_path / "a.csv"], ".md, .html or .json"),
    ):
        done = command("compare", *arguments)
        assert done.code == 2 and cause in done.err


def test_the_diff_covers_files_that_come_go_or_are_no_text(project):
    for files in (
        {"same": b"a\n", "gone": b"a\n", "binary": b"ab\0", "wide": "a\n".encode("utf-16")},
        {"same": b"a\n", "new": b"b", "binary": b"ac\0", "wide": "b\n".encode("utf-16")},
    ):
        for name, data in files.items():
            (project.folder / name).write_bytes(data)
        project.write(case("a"), subject_files=list(files)).run()
    workspace = Workspace.open(project.path)
    before, after = workspace.runs
    assert subject_diff(workspace, before, workspace, before) == ""
    assert subject_diff(workspace, before, workspace, after) == (
        "--- before/binary\n+++ after/binary\n\\ Not compared: it differs, and is not text\n"
        "--- before/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n"
        "--- /dev/null\n+++ after/new\n@@ -0,0 +1 @@\n+b\n\\ No newline at end of file\n"
        "--- before/wide\n+++ after/wide\n@@ -1 +1 @@\n-a\n+b\n"
    )
    shutil.rmtree(project.bundle / "blobs")
    assert subject_diff(workspace, before, workspace, after).count("its copy is missing or damaged") == 4
