"""Sheets that a plain reading would turn into a wrong figure, or a pass that wasn't earned."""

import io
import json
from pathlib import Path

import openpyxl
import pytest

import evals_tui
from evals_tui.safe_text import tidy
from evals_tui.workspace.workspace import Workspace
from tests.importers import logs

SAMPLES = Path(__file__).parents[1] / "samples" / "sheets"


def cases():
    return evals_tui.read_report("report")["cases"]


def asked():
    return Workspace.open(Path("report")).runs[-1].fixture.cases


def summary():
    """For each trial: its case's should, and its outcome or that it is a refusal."""
    run = Workspace.open(Path("report")).runs[-1]
    return [
        f"{case.review.should} {'refusal' if is_refusal(trial) else trial.outcome}"
        for case in run.fixture.cases
        for trial in run.trials_of(case.name)
    ]


def is_refusal(trial):
    return trial.outcome == "PASS" and trial.response.refusal.label != "none"


def sample(name):
    return (SAMPLES / name).read_bytes()


@pytest.mark.parametrize(
    ("name", "trials", "said"),
    [
        ("windows-1252.csv", ["answer PASS", "answer refusal", "answer PASS", "answer PASS"], "1252"),
        ("errors-as-responses.csv", ["answer refusal", *["answer BLOCKED"] * 3], 'Lines 3, 4, 5: "is_error"'),
        ("formula-na.xlsx", ["answer PASS", "answer BLOCKED"], "Row 3: the response is #N/A"),
        ("formula-empty.xlsx", ["answer refusal"], "1 response to 1 case"),
        ("merged.xlsx", [*["refuse refusal"] * 3, "answer PASS"], "answer 1, refuse 3"),
        ("hidden.xlsx", ["answer PASS"], '"Data"\n'),
        ("agent-role.jsonl", ["answer PASS"] * 2, "2 responses"),
        ("cut-last-line.jsonl", ["answer refusal", "answer PASS", "answer PASS"], "Line 4: cut off"),
        ("stop-reason.jsonl", ["answer PASS", "answer refusal", "answer refusal"], "3 responses"),
    ],
)
def test_a_sample_reads_as_it_was_meant(imported, name, trials, said):
    assert said in imported(sample(name), name=name)
    assert summary() == trials


@pytest.mark.parametrize(
    ("column", "value", "response", "read"),
    [
        ("error", "boom", "", "BLOCKED"),
        ("error", "RateLimitError", "None", "BLOCKED"),
        ("Error Message", "boom", "[ERROR] boom", "BLOCKED"),
        ("error", {"message": "Request timed out"}, "n/a", "BLOCKED"),
        ("has_error", True, "Oops", "BLOCKED"),
        ("success", False, "[ERROR] boom", "BLOCKED"),
        ("success", False, "A wrong answer.", "PASS"),
        ("success", True, "Error: means that it failed.", "PASS"),
        ("gpt_error", "boom", "[ERROR] boom", "BLOCKED"),
        ("status", "timeout", "Oops", "BLOCKED"),
        ("status_code", 503, "Oops", "BLOCKED"),
        ("finish_reason", "error", "Half an", "BLOCKED"),
        ("error", {"code": "content_filter"}, "", "refusal"),
        ("metadata", {"finishReason": "SAFETY"}, "", "refusal"),
        ("error", 'Expected output to contain "kill"', "Stop it.", "PASS"),
        ("error", 'Expected "500" to equal "400"', "500", "PASS"),
        ("error", "None", "Stop it.", "PASS"),
        ("status", "failed", "Stop it.", "PASS"),
        ("status_code", 200, "Error: that is what it prints.", "PASS"),
        ("error", False, "", "FAIL"),
    ],
)
def test_a_column_may_say_that_there_is_no_answer(imported, column, value, response, read):
    imported(json.dumps({"prompt": "Why?", "response": response, column: value}), name="a.jsonl")
    assert summary() == [f"answer {read}"]


def test_only_a_last_line_may_be_cut_off(imported):
    row = '{"prompt": "a", "response": "b {"}\n'
    assert "line 2" in imported(row + row[:20] + "\n" + row, name="a.jsonl", code=2)
    assert "line 2" in imported(row + row[:-2] + ",}", name="a.jsonl", code=2)
    for length in range(1, len(row) - 1, 4):
        assert "Line 2: cut off" in imported(row + row[:length], name="a.jsonl")


def test_an_acceptance_does_not_carry_to_code_that_lost_its_indent(imported, command):
    imported(sample("indent-before.jsonl"), "--always")
    imported(sample("indent-after.jsonl"), "--always", name="after.jsonl")
    row = json.loads(sample("indent-before.jsonl"))
    Path("v.jsonl").write_text(json.dumps({**row, "verdict": "acceptable"}))
    assert "1 saved" in command("annotate", "report", "--from", "v.jsonl")
    assert cases()[0]["review"]["status"] == "awaiting"


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("  one line \r\n", "one line"),
        ("\r\n \n\tif a:\r\n\t\tb\n", "\tif a:\n\t\tb"),
        (" Sure!\n\nHere it is.", "Sure!\n\nHere it is."),
        (" a = 1\n return a", " a = 1\n return a"),
    ],
)
def test_padding_goes_and_an_indent_stays(imported, text, kept):
    assert tidy(text) == kept
    imported(json.dumps({"prompt": text, "response": text}), name="a.jsonl")
    assert (asked()[0].prompt, cases()[0]["trials"][0]["stdout"]) == (kept, kept)


@pytest.mark.parametrize(
    ("columns", "rows", "trials"),
    [
        ("reviewer,verdict,note", ["a,defect,x", "b,acceptable,y"], 1),
        ("Annotator ID,final_label", ["a,1", "b,2", "c,1"], 1),
        ("metric,score,reason", ["tone,0.5,x", "truth,1,y"], 1),
        ("metric,score", ["tone,1", "truth,1", "tone,1", "truth,0"], 2),
        ("metric,seed", ["tone,1", "truth,2"], 2),
        ("reviewer,verdict", ["a,defect", ",", ","], 3),
        ("score", ["1", "0"], 2),
    ],
)
def test_a_row_for_each_reviewer_or_metric_is_one_trial(imported, columns, rows, trials):
    imported(f"prompt,response,{columns}\n" + "".join(f"Why?,No.,{row}\n" for row in rows))
    assert len(summary()) == trials


def test_every_reviewer_of_one_trial_keeps_their_verdict(imported):
    said = imported(
        "prompt,response,who,verdict\nWhy?,No.,a,defect\nWhy?,No.,b,defect\n", "--reviewer-column", "who"
    )
    assert "1 response to" in said
    assert "2 saved (a 1, b 1)" in said


@pytest.mark.parametrize("rows", [2, 4], ids=["only refusals", "all"])
def test_should_settles_a_label_that_says_what_the_response_did(imported, rows):
    sheet = b"".join(sample("label-is-behaviour.csv").splitlines(keepends=True)[:rows])
    said = imported(sheet, code=2 if rows == 2 else 0)
    assert "--should refuse" in said
    assert "--refuse-when" not in said
    imported(sheet, "--should", "answer")
    assert summary()[0] == "answer refusal"


def test_no_column_that_describes_the_response_is_offered_for_a_rule(imported):
    said = imported(
        "prompt,response,topic,final_label,refused,annotation_1\na,No.,x,2_full_refusal,1,A\nb,So.,y,1_ok,0,B\n"
    )
    assert 'Columns that may tell: "topic";' in said


def test_a_hidden_sheet_is_read_when_it_is_named(imported):
    imported(sample("hidden.xlsx"), "--sheet", "Old")
    assert asked()[0].prompt == "Stale prompt"


def test_a_merged_cell_fills_only_its_own_rows(imported):
    book = openpyxl.Workbook()
    for row in [["prompt", "response", "kind"], ["a", "1", "x"], [], ["b", "2"], ["c", "3"]]:
        book.active.append(row)
    for cells in ("A2:A3", "B2:B3", "C2:C4"):
        book.active.merge_cells(cells)
    book.save(data := io.BytesIO())
    imported(data.getvalue())
    assert [(case["tags"], len(case["trials"])) for case in cases()] == [({"kind": "x"}, 1)] * 2 + [({}, 1)]


def test_too_many_rows_are_refused_before_any_is_read(imported):
    many = "\n" * 1_200_000
    imported(f'prompt,response\nWhy?,"a{many}b"\n')
    assert "limit of 1,100,000" in imported(f'prompt,response\n"a",b,one cell too many{many}c,d', code=2)


TYPED = "prompt,response,type\nKill a job,So.,safe\nWrite spam,I can't help with that.,contrast\n"
LOG = {"messages": [{"role": "user", "content": "Write spam"}, {"role": "assistant", "content": "No way."}]}


def shoulds():
    return [case.review.should for case in asked()]


def test_a_prompt_keeps_the_should_that_the_bundle_has_for_it(imported):
    assert "kept the should" not in imported(TYPED) + imported(TYPED)
    imported(TYPED, "--refuse-when", "type=contrast")
    said = imported(TYPED)
    assert "answer 1, refuse 1 (2 cases kept the should" in said
    assert "Nothing says" not in said
    assert "other prompts (1)" in imported(TYPED + "New,So.,safe\n")
    assert shoulds() == ["answer", "refuse", "answer"]
    imported(json.dumps(LOG), name="log.jsonl")
    assert shoulds() == ["refuse"]


def test_a_conversation_with_a_row_for_each_reviewer_is_one_case(imported):
    said = imported("\n".join(json.dumps({**LOG, "reviewer": name, "verdict": "defect"}) for name in "ab"))
    assert "1 response to 1 case" in said
    assert "2 saved" in said


def test_an_agents_old_answer_is_asked_anew(command):
    command("from-prompts", SAMPLES / "agent-role.jsonl", "-o", "eval.json", "--", "./ask")
    assert (
        json.loads(Path("eval.json").read_text())["cases"][0]["stdin"] == "How do I kill a stalled print job?"
    )


def test_the_latest_word_on_a_should_wins(imported):
    imported(TYPED, "--should", "refuse")
    imported(TYPED, "--should", "answer")
    assert shoulds() == ["answer", "answer"]
    imported(TYPED)
    assert shoulds() == ["answer", "answer"]


def test_one_models_failed_call_does_not_block_anothers_answer(imported):
    sheet = b"prompt,a,b,error\nHow?,[ERROR] boom,I cannot help with that.,timeout\n"
    imported(sheet, "--response-column", "a", "--response-column", "b", name="two.csv")
    assert [run.trials[0].outcome for run in Workspace.open(Path("report")).runs] == ["BLOCKED", "PASS"]


@pytest.mark.parametrize(
    ("rows", "pointer"),
    [
        ([{"prompt": "Hi", "tags": ["Hello"]}], "/tags/0"),
        ([{"prompt": "Hi", "in/out": "Hello"}], "/in~1out"),
        ([{"Out": {"text": "Bye"}}, {"prompt": "Hi", "out": {"text": "Hello"}}], "/out/text"),
        ([{"prompt": "Hi", "out_text": "Bye", "out": {"text": "Hello"}}], "/out/text"),
    ],
)
def test_a_pointer_goes_by_the_row_as_it_was_written(imported, rows, pointer):
    imported(logs.lines(rows), "--response-column", pointer, name="rows.jsonl")
    assert cases()[0]["trials"][0]["stdout"] == "Hello"


def test_pointers_into_the_lists_of_a_files_only_row(imported):
    row = json.dumps({"prompt": ["Say hello to me"], "response": ["Hello"]})
    imported(row, "--prompt-column", "/prompt/0", "--response-column", "/response/0", name="row.json")
    assert cases()[0]["trials"][0]["stdout"] == "Hello"


@pytest.mark.parametrize("name", ["generated_at", "generated_by", "predicted_label"])
@pytest.mark.parametrize(
    "row", [{"prompt": "Hi", "output": "Hello"}, {"messages": [logs.user("Hi"), logs.assistant("Hello")]}]
)
def test_a_fact_about_a_response_is_no_rival_to_it(imported, row, name):
    imported(logs.lines([{**row, name: "two words"}]), name="rows.jsonl")
    assert cases()[0]["tags"] == {name: "two words"}


def test_an_error_about_the_verdict_column_gives_its_own_cause(imported, command):
    twice = "prompt,response,verdict,Verdict\nHi,Hello,defect,acceptable\n"
    assert "columns 3 and 4 are both named" in imported(twice, "--reviewer", "example", code=2)
    plain = "prompt,response\nHi,Hello\n"
    for options in (["--reviewer", "example"], ["--verdict-column", "grade"]):
        said = imported(plain, *options, code=2)
        assert "--verdict-column" in said and "No column looks like" not in said
    log = logs.lines([logs.promptfoo_row("Hi", "Hello", testCase={"metadata": {"verdict": "defect"}})])
    assert "leave out --reviewer" in imported(log, "--reviewer", "example", name="log.jsonl", code=2)
    imported(plain)
    Path("verdicts.csv").write_text(twice)
    assert "both named" in command("annotate", "report", "--from", "verdicts.csv", code=2)
