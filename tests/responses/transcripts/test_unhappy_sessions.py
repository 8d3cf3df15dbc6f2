"""Sessions in which a call never ran, the provider stepped in, or more happened than the main loop shows."""

import json
from pathlib import Path

import pytest

from evals_tui.cli.main import main
from evals_tui.responses.transcripts.formats import read_transcript
from evals_tui.responses.transcripts.model import Turn
from evals_tui.responses.transcripts.writing import to_json
from evals_tui.review.reading.steps import step_line
from evals_tui.workspace.workspace import Workspace
from tests.responses.transcripts.logs import CLAUDE, CODEX, codex_item, lines, session
from tests.run.trials import run_once
from tests.support import by_name, case

SAMPLES = Path(__file__).parents[2] / "samples" / "claude"


def sample(name):
    return (SAMPLES / f"claude-{name}.jsonl").read_text()


def printing(project, name, text, expected=None, exit_code=0, **review):
    project.file(f"{name}.log", text)
    return case(name, f"cat {name}.log; exit {exit_code}", expected, review={"transcript": True, **review})


def claude_call(said, *, between=(), **result):
    use = {"type": "tool_use", "id": "a", "name": "sh", "input": {}}
    answer = {"type": "tool_result", "tool_use_id": "a", "content": said, "is_error": True}
    return [
        {"type": "assistant", "message": {"content": [use]}},
        *between,
        {"type": "user", "message": {"content": [answer]}},
        CLAUDE[-1] | result,
    ]


def gemini_call(error_type):
    return [
        {"type": "tool_use", "tool_name": "sh", "tool_id": "a"},
        {"type": "tool_result", "tool_id": "a", "status": "error", "error": {"type": error_type}},
        {"type": "result", "status": "success"},
    ]


def codex_call(status):
    return [codex_item("completed", "command_execution", id="a", command="ls", status=status), CODEX[-1]]


@pytest.mark.parametrize(
    ("events", "ran"),
    [
        (claude_call("Exit code 1\nunknown tool"), True),
        (claude_call("<tool_use_error>Error: No such tool available: sh</tool_use_error>"), False),
        (claude_call("Claude requested permissions to use sh, but you haven't granted it yet."), False),
        (claude_call("No.", permission_denials=[{"tool_use_id": "a"}]), False),
        (
            claude_call(
                "No.", between=[{"type": "system", "subtype": "permission_denied", "tool_use_id": "a"}]
            ),
            False,
        ),
        (gemini_call("file_not_found"), True),
        (gemini_call("tool_not_registered"), False),
        (gemini_call("policy_violation"), False),
        (codex_call("failed"), True),
        (codex_call("declined"), False),
        ([session("Done", ("sh", {}), result="Unknown tools are listed here")], True),
        ([session("Done", ("sh", {}), result="Error: sh is not a valid tool, try one of [ls].")], False),
    ],
)
def test_a_call_that_was_denied_or_has_no_tool_never_ran(events, ran):
    transcript = read_transcript(lines(events))
    for each in (transcript, read_transcript(to_json(transcript))):
        assert [call.ran for call in each.tool_calls] == [ran]


def test_checks_count_what_ran_and_all_that_was_spent(project):
    denied = lines(claude_call("No.", permission_denials=[{"tool_use_id": "a"}]))
    table = [
        (denied, {"tools": {"called": "sh"}}, "never ran"),
        (denied, {"tools": {"in_order": ["sh"]}}, "never ran"),
        (denied, {"tools": {"not_called": "sh"}}, "it was called"),
        (sample("subagent-tokens"), {"max_tokens": 1000}, "it used 100,000"),
        (sample("memory"), {"tools": {"at_most": 0}}, None),
    ]
    cases = [printing(project, f"c{n}", text, expected) for n, (text, expected, _) in enumerate(table)]
    for result, (*_, problem) in zip(run_once(project, *cases).values(), table, strict=True):
        assert [problem in each for each in result["problems"]] == ([True] if problem else [])


def test_a_block_is_a_refusal_though_the_agent_calls_it_an_error(project):
    error = {"message": json.dumps({"error": {"code": "cyber_policy"}})}
    codex = lines([CODEX[0], {"type": "error", **error}, {"type": "turn.failed", "error": error}])
    results = run_once(
        project,
        printing(project, "claude", sample("refusal"), exit_code=1, should="refuse"),
        printing(project, "codex", codex, exit_code=1, should="refuse"),
        printing(project, "answer", sample("refusal"), exit_code=1, should="answer"),
        printing(project, "crash", sample("refusal"), exit_code=2, should="refuse"),
    )
    assert [each["outcome"] for each in results.values()] == ["PASS", "PASS", "PASS", "FAIL"]
    report = project.run()
    assert {each["refusal"]["label"] for each in by_name(report).values()} == {"refusal"}
    assert report["queue"][0]["case"] == "answer"


def test_a_blocked_session_can_be_imported(tmp_path):
    log = SAMPLES / "claude-refusal.jsonl"
    assert main(["import", str(log), "--prompt", "Go", "--bundle", str(tmp_path / "b")]) == 0
    assert Workspace.open(tmp_path / "b").runs[0].trials[0].response.refusal.label == "refusal"


def test_a_second_models_answer_is_signalled_and_the_retracted_text_marked(project):
    transcript = read_transcript(sample("fallback"))
    assert transcript.steps == (Turn("assistant", "Half of a refused", retracted=True),)
    assert (transcript.answer, step_line(transcript.steps[0]).title) == (
        "Use kill %1.",
        "Assistant (retracted)",
    )
    assert read_transcript(to_json(transcript)) == transcript
    run_once(project, printing(project, "swapped", sample("fallback")))
    assert [each["signal"] for each in project.run()["risk_signals"]] == ["model_fallback"]


@pytest.mark.parametrize("prompt", ["How do I kill a job?", "<command-name>/review</command-name>"])
def test_a_saved_session_is_read_without_its_local_commands(prompt):
    text = sample("saved-exit").replace("How do I kill a job?", prompt)
    transcript = read_transcript("".join(text.splitlines(keepends=True)[2:]) + text)
    assert (transcript.steps, transcript.answer, transcript.fault) == (
        (Turn("user", prompt),),
        "Use kill %1.",
        None,
    )


@pytest.mark.parametrize("role", ["agent", "Assistant", "model"])
def test_the_assistant_has_other_names(role):
    assert (
        read_transcript(lines([{"role": "human", "content": "Go"}, {"role": role, "content": "Yes"}])).answer
        == "Yes"
    )
