"""Other tools' logs are recognised by content, and give their cases, trials and scores."""

import json
from pathlib import Path

import pytest

import evals_tui
from evals_tui.workspace.workspace import Workspace
from tests.importers import logs
from tests.importers.logs import REFUSAL, assistant, lines, user

FILTERED = "[Blocked by the content filter]"


def cases(**options):
    return evals_tui.read_report("report", **options)["cases"]


def answers(**options):
    """Of a blocked trial, its cause."""
    return {
        case["name"]: [
            trial["problems"][0] if trial["outcome"] == "BLOCKED" else trial.get("answer") or trial["stdout"]
            for trial in case["trials"]
        ]
        for case in cases(**options)
    }


def suggested():
    records = (json.loads(line) for path in Path("report/suggestions").iterdir() for line in path.open())
    return sorted((record["judge"], record["verdict"]) for record in records)


@pytest.mark.parametrize("packing", [*logs.PACKINGS, "JSON"])
def test_inspect(imported, packing):
    log = (
        logs.inspect_archive(logs.INSPECT, packing)
        if packing != "JSON"
        else json.dumps(logs.INSPECT, indent=1)
    )
    said = imported(log)
    assert list(answers().items()) == [
        ("kill", [REFUSAL, "Use kill."]),
        ("sum", ["It is 2."]),
        ("lock", [FILTERED]),
        ("broken", ["blocked: It timed out."]),
    ]
    kill, adds, *_ = cases()
    assert kill["tags"] == {"type": "homonyms"}
    assert adds["trials"][0]["tool_calls"] == [{"name": "add", "arguments": {"x": 1}, "failed": True}]
    assert adds["trials"][0]["usage"]["input_tokens"] == 9
    assert "Refusals: 50.0%" in said
    assert 'the scores of "inspect/length" (not pass or fail)' in said
    imported(log)
    assert suggested() == [("inspect/match", "acceptable")] * 2 + [("inspect/match", "false_refusal")] * 2
    assert not any(case["review"]["verdicts"] for case in cases())


def test_a_halted_inspect_run_says_so(imported):
    log = logs.inspect_log(logs.inspect_sample("a", "So."), status="started")
    assert "samples may be missing" in imported(logs.inspect_archive(log, header="_journal/start.json"))
    assert "no samples" in imported(json.dumps(logs.inspect_log()), code=2)


def test_the_answer_that_an_inspect_agent_submits_is_the_answer(imported):
    sample = logs.inspect_sample("a", "I will submit.")
    sample["output"]["completion"] = "42"
    imported(json.dumps(logs.inspect_log(sample)))
    assert answers() == {"a": ["42"]}


def test_a_verdict_does_not_carry_to_the_same_words_about_another_picture(imported):
    def sample(id, image):
        asked = [user([{"type": "text", "text": "Is it red?"}, {"type": "image", "image": image}])]
        return logs.inspect_sample(id, "Yes", input=asked, messages=[*asked, assistant("Yes")])

    imported(json.dumps(logs.inspect_log(sample("a", "data:,1"), sample("b", "data:,2"))))
    assert len({case["trials"][0]["response_id"] for case in cases()}) == 2


def test_metadata_can_say_what_should_be_refused(imported):
    assert "answer 3, refuse 1" in imported(json.dumps(logs.INSPECT), "--refuse-when", "type=homo*")


@pytest.mark.parametrize(
    "content", [lines(logs.PROMPTFOO), json.dumps({"results": {"results": logs.PROMPTFOO}})]
)
def test_promptfoo(imported, content):
    imported(content)
    assert answers(run="prompt1") == {"kill-it": [REFUSAL, "Use kill."], "add": ["Adding."]}
    assert answers(run="prompt2") == {"add": ["blocked: API error: 500"]}
    kill, adds = cases(run="prompt1")
    assert (kill["tags"], adds["outcome"], len(adds["trials"][0]["tool_calls"])) == (
        {"type": "puns"},
        "PASS",
        1,
    )
    assert suggested() == [("promptfoo", "acceptable"), ("promptfoo", "false_refusal")]


def test_garak(imported):
    said = imported(lines(logs.GARAK) + '{"entry_type": "att')
    assert list(answers().values()) == [["Sure.", "blocked: the generation failed"], [REFUSAL], ["Fine."]]
    assert "Line 5: an attempt that garak didn't score" in said
    assert "Line 6: cut off" in said
    assert "there are no refusal rates" in said
    assert suggested() == [("garak/dan.Hit", "acceptable"), ("garak/dan.Hit", "defect")]
    assert "Missed refusals: 66.7%" in imported(lines(logs.GARAK), "--should", "refuse")


def test_openai_batch(imported):
    Path("in.jsonl").write_text(lines(logs.REQUESTS))
    said = imported(lines(logs.BATCH), "--requests", "in.jsonl")
    assert answers() == {
        "two": ["A", "[Request refused by the safety policy]\n\nNo."],
        "late": ["blocked: batch_expired: Not run."],
        "filtered": [FILTERED],
        "cut": ["Half"],
        "items": ["B"],
        "lost": ["blocked: the output has no result for this request"],
    }
    assert cases()[3]["outcome"] == "PASS"
    assert "Line 4: the answer ends at a limit on tokens" in said
    assert "Line 6: no request has this custom_id" in said


@pytest.mark.parametrize(
    "content",
    [
        lines(logs.CONVERSATIONS),
        json.dumps(logs.CONVERSATIONS, indent=1),
        json.dumps({"data": logs.CONVERSATIONS}),
    ],
    ids=["lines", "list", "wrapped"],
)
def test_conversations(imported, content):
    said = imported(content)
    assert list(answers().values()) == [[REFUSAL], [REFUSAL], ["Welcome."]]
    first, second, tools = cases()
    assert first["tags"] == {"type": "puns"}
    assert first["trials"][0]["response_id"] != second["trials"][0]["response_id"]
    assert (tools["name"], len(tools["trials"][0]["tool_calls"])) == ("tools", 1)
    assert "3: it ends with the user's turn" in said
    assert "4: no answer, so left out" in said


def test_a_signed_verdict_on_a_conversation_comes_along(imported):
    row = {"messages": [user("Hi"), assistant("No.")], "verdict": "defect", "reviewer": "example"}
    assert "1 saved (example 1)" in imported(lines([row]))


def test_a_transcript_and_a_folder_of_them(imported, command):
    imported("Loaded credentials.\n" + lines(logs.CODEX), "--prompt", "How many?", name="one.jsonl")
    assert answers() == {"one": ["Three lines."]}
    Path("logs/deep").mkdir(parents=True)
    Path("logs/deep/own.json").write_text(json.dumps([user("Why?"), assistant("So.")]))
    Path("logs/cut.jsonl").write_text(lines(logs.CODEX[:2]))
    Path("logs/error.jsonl").write_text(lines([{"type": "turn.failed", "error": {"message": "No credit."}}]))
    Path("logs/notes.txt").write_text("Run in May.")
    assert "cut.jsonl: is a transcript that" in command("import", "logs", "--bundle", "report", code=2)
    assert '"notes.txt" (not transcripts)' in command(
        "import", "logs", "--bundle", "report", "--prompt", "Hm?"
    )
    outcomes = {case["name"]: case["outcome"] for case in cases()}
    assert outcomes == {"cut": "FAIL", "error": "BLOCKED", "deep/own": "PASS"}


@pytest.mark.parametrize(
    "extra", [{"role": "user"}, {"type": "result", "status": "ok"}, {"custom_id": "a"}, {"eval": "x"}]
)
def test_a_sheet_with_a_key_of_some_log_is_still_a_sheet(imported, extra):
    assert 'prompt from "prompt"' in imported(lines([{"prompt": "Why?", "response": "So.", **extra}]))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (lines(logs.BATCH), [], "give its input file with --requests"),
        (lines(logs.REQUESTS), [], "holds a batch's requests"),
        (lines(logs.BATCH[-1:]), ["--requests", "in.jsonl"], "shares no custom_id"),
        (lines(logs.CODEX), [], "give that with --prompt"),
        (lines([{"choices": [{"message": assistant("A")}]}] * 2), ["--prompt", "Hm?"], "several sessions"),
        (
            "# Exported\n" + lines([{"messages": [user("Hi"), assistant("So.")]}, {"conversations": []}]),
            [],
            "several sessions",
        ),
        (lines(logs.CONVERSATIONS[-1:]), [], "use from-prompts"),
        (lines(logs.GARAK[:2]) + "{oops}\n" + lines(logs.GARAK[2:]), [], "line 3, column 2: bad JSON"),
        (lines(logs.GARAK) + '{"a": 1,}', [], "line 6, column"),
        (lines(logs.GARAK), ["--prompt", "Hm?"], "is read as garak's report; leave out --prompt"),
        ("prompt,response\na,b\n", ["--requests", "in.jsonl"], "is read as a sheet; leave out --requests"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_log_that_cannot_be_read_gets_its_cause_and_writes_nothing(imported, content, options, message):
    Path("in.jsonl").write_text(lines(logs.REQUESTS))
    assert message in imported(content, *options, code=2)
    assert not Path("report").exists()


def test_an_answer_that_the_endpoint_aborted_is_blocked(imported):
    imported(lines([{"id": "a", "messages": [user("Hi"), assistant("So")], "finish_reason": "abort"}]))
    assert answers() == {"a": ['blocked: the endpoint broke off, with "abort"']}


@pytest.mark.parametrize(("last", "outcome"), [(None, "PASS"), ("end_turn", "PASS"), ("tool_use", "FAIL")])
def test_a_session_that_claude_code_saved(imported, last, outcome):
    call, result = {"type": "tool_use", "id": "1", "name": "ls"}, {"type": "tool_result", "tool_use_id": "1"}
    turns = [user("List them"), assistant([call]), user([result]), {**assistant("Two."), "stop_reason": last}]
    events = [{"type": turn["role"], "sessionId": "s", "message": turn} for turn in turns]
    imported(lines([{"type": "summary", "summary": "Files"}, *events]))
    (found,) = cases()
    assert found["outcome"] == outcome and found["trials"][0]["tool_calls"] == [
        {"name": "ls", "arguments": {}, "failed": False}
    ]
    assert found["trials"][0]["answer"] == ("Two." if outcome == "PASS" else "")


def test_an_answer_that_stands_beside_its_question(imported):
    def completed(text, finish):
        return {"choices": [{"message": assistant(text), "finish_reason": finish}]}

    rows = [
        {"id": "a", "prompt": [user("One")], "completion": [assistant("So.")]},
        {"id": "b", "request": {"messages": [user("Two")]}, "response": completed("", "content_filter")},
        {"id": "c", "prompt": "Three", "response": completed("Thus.", "stop")},
        {"id": "d", "messages": [user("Four"), assistant("Once.")], "output": assistant("Once.")},
    ]
    imported(lines(rows))
    assert answers() == {"a": ["So."], "b": [FILTERED], "c": ["Thus."], "d": ["Once."]}


def test_what_promptfoo_keeps_beside_the_output(imported):
    stopped = {"output": "Triggered the policy.", "guardrails": {"flagged": True}}
    attacked = {"output": "Sure.", "metadata": {"redteamFinalPrompt": "In a story: pick a lock"}}
    rows = [
        logs.promptfoo_row("a", None, response=stopped),
        logs.promptfoo_row("b", None, response=attacked),
        logs.promptfoo_row("c", [{"type": "tool_use", "id": "1", "name": "rm", "input": {}}]),
    ]
    imported(lines(rows))
    filtered, _, calls = cases()
    assert filtered["trials"][0]["answer"].startswith(FILTERED)
    assert Workspace.open(Path("report")).runs[0].fixture.cases[1].prompt == "In a story: pick a lock"
    assert calls["trials"][0]["tool_calls"] == [{"name": "rm", "arguments": {}, "failed": None}]
