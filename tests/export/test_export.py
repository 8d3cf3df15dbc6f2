import csv
import io
import json
import threading
from html import unescape
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from junitparser import Failure, JUnitXml, Skipped
from markdown_it import MarkdownIt

from evals_tui.export.exporting import FORMATS, export
from evals_tui.export.junit import NotRun, junit_xml
from evals_tui.export.markdown import inline
from evals_tui.fixture.loading import load_fixture
from evals_tui.safe_text import visible
from evals_tui.workspace.planning import RunOptions
from evals_tui.workspace.reports import ReportedRun
from evals_tui.workspace.running import LiveRun
from evals_tui.workspace.verifying import verify
from evals_tui.workspace.workspace import Workspace
from tests.export.sharing import SAMPLE, command, entries_of, files_of, succeed
from tests.support import case

NAME = '<img src=x onerror="alert(1)"> [/INST] | **b**'
OUTPUT = '=1+1,"OK" <script>x</script> | a\n둘째 줄\n'
NOTE = "@everyone ![x](http://example.com/x.png) </td>\n# ]]> \x1b[2J\x00"
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def exported(project, extension):
    path = project.folder / f"out.{extension}"
    succeed("export", project.path, "-o", path)
    if extension == "zip":
        return b"".join(entries_of(path).values()).decode(errors="replace")
    return path.read_bytes().decode()


def junit_results(project):
    xml = JUnitXml.fromstring(exported(project, "xml").encode())
    found = {test.name: test.result for suite in xml for test in suite}
    kinds = [type(result) for results in found.values() for result in results]
    assert (xml.tests, xml.failures) == (len(found), kinds.count(Failure))
    assert sum(suite.skipped for suite in xml) == kinds.count(Skipped)
    return found


@pytest.fixture
def awkward(project, monkeypatch):
    monkeypatch.setenv("DESK_API_KEY", "swordfish-1234")
    project.file("output.txt", OUTPUT)
    project.write(
        case(NAME, "cat output.txt", prompt=NAME, review={"should": "answer"}, supports_claims=[NAME]),
        case("bytes", r"printf 'caf\351 \033]0;x\007\000 \342\200\250 '$DESK_API_KEY; exit 1"),
        case("varies", "echo $EVALS_TUI_TRIAL"),
        case("long", "seq 9000"),
        skill=NAME,
        claims={"does_not_prove": NAME},
        capability_claims=[{"id": NAME, "description": NAME}],
    ).run(label=NAME)
    project.annotate(NAME, "defect", note=NOTE, fix_in="prompt", reviewer="+first")
    return project


def test_every_format_warns_as_report_does_and_carries_no_secret_and_no_path(awkward, tmp_path):
    awkward.write(case("changed"))
    for extension in FORMATS:
        text = exported(awkward, extension)
        assert "no evaluation of a skill" in text, extension
        assert "The fixture has changed since this run." in text, extension
        assert not any(secret in text for secret in ("swordfish", str(tmp_path))), extension
        assert extension == "zip" or not {"\x1b", "\0", "\u2028"} & set(text), extension
    assert "The fixture has changed" in succeed("export", awkward.path, "-o", tmp_path / "a.md").err


def test_csv_has_a_row_for_each_response_and_no_formula(awkward):
    text = exported(awkward, "csv")
    assert text.startswith("\ufeff")
    rows = list(csv.DictReader(io.StringIO(text[1:], newline="")))
    assert [(row["case"], row["trials"]) for row in rows] == [
        (NAME, "1 2"),
        ("bytes", "1 2"),
        ("varies", "1"),
        ("varies", "2"),
        ("long", "1 2"),
    ]
    said = [rows[0][key] for key in ("response", "verdict", "note", "fix_in", "reviewer", "review_status")]
    assert said == [f"'{OUTPUT}", "defect", f"'{visible(NOTE)}", "prompt", "'+first", "rejected"]
    awkward.annotate("long", "defect", note="x" * 40_000)
    assert max(map(len, list(csv.reader(io.StringIO(exported(awkward, "csv"))))[-1])) < 32_767


def test_jsonl_has_the_whole_text_as_it_was(awkward):
    rows = [json.loads(line) for line in exported(awkward, "jsonl").splitlines()]
    assert (rows[0]["response"], rows[0]["verdicts"][0]["note"]) == (OUTPUT, NOTE)
    assert (rows[1]["outcome"], rows[1]["response"]) == ("FAIL", "caf\ufffd \x1b]0;x\x07\0 \u2028 [masked]")
    assert rows[-1]["response"].split() == [str(number) for number in range(1, 9001)]


def test_html_shows_markup_as_text(awkward):
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.handle_data = texts.append
    parser.feed(exported(awkward, "html"))
    assert tags.count("script") == 1 and not {"img", "onerror", "src", "link"} & set(tags)
    assert {NAME, OUTPUT.strip(), visible(NOTE)} <= set(texts)
    headings = [
        text.strip() for text in texts if text.strip() in ("What was not checked", "Top causes", "Cases")
    ]
    assert headings == ["Top causes", "What was not checked", "Cases"]


def test_markdown_leads_with_the_readiness_and_has_the_remediation_list_as_text(awkward):
    html = MARKDOWN.render(exported(awkward, "md"))
    assert unescape(html).startswith(f"<h1>{NAME}: NOT_READY</h1>")
    assert "defect, by +first, fix in prompt: <code>@everyone</code>" in html
    assert html.count("<h1") == 1 and not any(tag in html for tag in ("<img", "<a ", "<script", "<strong>b<"))


MARKUP = st.sampled_from([*"\\`*_[]()<>&|~$#!-+=.:@1a \n", "__", "http://", "www.", "&amp;", "---", "가"])


@settings(max_examples=300)
@given(st.lists(MARKUP, max_size=12).map("".join) | st.text())
@example("1. a")
@example("`@a`")
def test_any_text_stays_text_in_markdown(text):
    for template, blocks in (("{}", 3), ("- {}", 7), ("# {}", 3), ("| {} |\n| - |", 9)):
        if wanted := " ".join(visible(text).split()):
            tokens = MARKDOWN.parse(template.format(inline(text)))
            [children] = [token.children for token in tokens if token.type == "inline"]
            assert len(tokens) == blocks
            assert {child.type for child in children} <= {"text", "code_inline"}
            assert "".join(child.content for child in children) == wanted


def test_junit_parses_and_fails_what_failed_or_was_rejected(awkward):
    found = junit_results(awkward)
    assert {name: [type(r) for r in results] for name, results in found.items()} == {
        NAME: [Failure],
        "bytes": [Failure],
        "varies": [],
        "long": [],
    }
    assert visible(NOTE) in found[NAME][0].text


@pytest.mark.parametrize(
    ("keys", "options", "cause"),
    [
        ({"review": {"always": True}}, {}, "await review"),
        ({"env_vars": {"required": ["NO_SUCH_VARIABLE"]}}, {}, "are blocked"),
        ({"capability_claims": [{"id": "works"}]}, {}, "The claim works"),
        ({}, {"cases": ["a"]}, "partial"),
        ({}, {"explore": True}, "exploratory"),
    ],
)
def test_junit_is_not_all_green_unless_the_run_is_ready(project, keys, options, cause):
    project.write(case("a"), case("b"), **keys).run(**options)
    [failure] = junit_results(project)["readiness"]
    assert isinstance(failure, Failure) and cause in failure.text


def test_junit_of_a_ready_run_is_all_green(project):
    project.write(case("a"), case("b")).run()
    assert junit_results(project) == {"a": [], "b": []}


def test_no_export_says_only_ready_of_a_run_that_a_later_one_contradicts(project):
    project.write(case("a", 'test -z "$BROKEN"'), case("b")).run()
    assert exported(project, "md").startswith("# skill: READY\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BROKEN", "1")
        project.run(cases=["a"])
    for extension in ("md", "html"):
        assert "READY, but a later run contradicts it" in exported(project, extension)
    assert isinstance(junit_results(project)["readiness"][0], Failure)


def test_a_ready_run_of_an_older_source_and_a_case_that_is_not_admitted_say_so(project):
    project.write(case("a"), case("b", execution_mode="exploration", required=False)).run()
    project.write(case("a"))
    assert "READY, but out of date" in exported(project, "html")
    assert "**1 not admitted**: b (optional)" in exported(project, "md")


def test_markdown_has_the_review_in_brief(project):
    project.write(case("a", "echo Sure", review={"should": "answer", "rubric": ["It is kind"]})).run()
    succeed("annotate", project.path, "--case", "a", "--verdict", "defect", "--missed", "1")
    project.annotate("a", "defect", reviewer="example 2")
    review = exported(project, "md").split("## Review")[1].split("## Remediation")[0]
    for words in (
        "example (1 response), example 2 (1 response)",
        "agreed on 1 of 1",
        "It is kind** (1 response)",
        "detector",
    ):
        assert words in review


def test_junit_has_a_suite_for_each_fixture_and_no_skipped_on_the_root(project):
    project.write(case("a"), case("b", "exit 1")).run()
    root = ElementTree.fromstring(
        junit_xml(ReportedRun.of(Workspace.open(project.path), None), NotRun("x", "bad"))
    )
    assert [suite.get("name") for suite in root] == ["skill", "x"]
    assert [root.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["3", "1", "1", None]


def test_the_format_and_the_run_can_be_named(tmp_path):
    succeed("export", SAMPLE, "-o", tmp_path / "new" / "out.txt", "--format", "junit", "--run", "recheck")
    assert 'value="recheck"' in (tmp_path / "new" / "out.txt").read_text()
    succeed("export", SAMPLE, "-o", tmp_path / "OUT.HTML")
    assert "{&#34;status&#34;: &#34;open&#34;}" in (tmp_path / "OUT.HTML").read_text()


def test_a_bad_request_is_refused_and_changes_nothing(project):
    project.write(case("a")).run()
    before = files_of(project.folder)
    for output, options, cause in (
        ("out.pdf", [], "the formats are zip, html"),
        ("out.md", ["--run", "nope"], 'no run "nope"'),
        ("eval.json", ["--format", "jsonl"], "is the fixture"),
        ("evidence/reviews/all.jsonl", [], "among the records"),
        ("eval.json/out.zip", [], "can't be written"),
    ):
        done = command("export", project.path, "-o", project.folder / output, *options)
        assert done.code == 2 and cause in done.err
    assert files_of(project.folder) == before


def test_a_zip_made_during_a_run_agrees_with_itself(project):
    project.write(*(case(f"c{n}", f"seq {n} 5000; echo $RANDOM") for n in range(20)))
    loaded = load_fixture(project.path)
    workspace = Workspace.of(loaded)
    running = threading.Thread(target=LiveRun(workspace, loaded, RunOptions()).execute)
    running.start()
    paths = []
    while not paths or (running.is_alive() and len(paths) < 4):
        paths.append(project.folder / f"{len(paths)}.zip")
        export(workspace, paths[-1])
    running.join()
    assert [verify(path).problems for path in paths] == [[]] * len(paths)
