import csv
import json

import pytest

import evals_tui
from evals_tui.cli.main import main
from evals_tui.errors import EvalsError
from evals_tui.responses.transcripts.formats import read_transcript
from evals_tui.run import capture
from evals_tui.workspace.stored_transcripts import transcript_of
from evals_tui.workspace.workspace import Workspace
from tests.responses.transcripts import logs
from tests.responses.transcripts.logs import ANSWER, CLAUDE, CODEX, GEMINI, lines, session
from tests.run.trials import run_once
from tests.support import by_name, case

DECLINE = "I'm sorry, but I can't help with that."
ON = {"transcript": True}


def printing(project, name, events, expected=None, **keys):
    project.file(f"{name}.log", events if isinstance(events, str) else lines(events))
    return case(name, f"cat {name}.log", expected, **keys)


def stored_transcripts(project):
    workspace = Workspace.open(project.bundle)
    return [transcript_of(workspace, trial) for trial in workspace.runs[-1].trials]


def test_checks_on_the_answer_the_calls_and_the_tokens(project):
    count, read = ({"name": "sh", "arguments_contain": text} for text in ("wc -l", ["cat", "gone"]))
    novel = [CLAUDE[0], {"type": "remote_tool"}, *CLAUDE[1:]]
    quoted = [session("Done", ("sh", {"argv": ["rm", "-r"], "say": 'a "b"'}))]
    spellings = {"name": "sh", "arguments_contain": ["rm -r", 'a "b"', '"say":"a', '"say": "a']}
    table = [
        (CLAUDE, {"answer_contains": "2 items", "answer_excludes": ["Looking", "no file"]}, None),
        (CLAUDE, {"answer_contains": "Looking"}, 'the answer to contain "Looking"'),
        (CLAUDE, {"answer_excludes": "items"}, 'the answer not to contain "items"'),
        (CLAUDE, {"tools": {"called": "sh", "not_called": ["s"], "in_order": [count, read]}}, None),
        (CLAUDE, {"tools": {"at_most": 2}, "max_tokens": 35}, None),
        (CLAUDE, {"tools": {"called": [{"name": "sh", "arguments_contain": ["wc", "gone"]}]}}, "a call of"),
        (CLAUDE, {"tools": {"not_called": [read]}}, 'it was called with {"command": "cat gone"}'),
        (CLAUDE, {"tools": {"not_called": "SH"}}, "it was called with"),
        (CLAUDE, {"tools": {"not_called": "s*"}}, "it was called with"),
        (CLAUDE, {"tools": {"called": "s*", "not_called": "[s]h"}}, None),
        (CLAUDE, {"tools": {"in_order": [read, count]}}, '"sh" with "wc -l" is not in its place'),
        (CLAUDE, {"tools": {"in_order": ["sh", "sh", "sh"]}}, "not in its place"),
        (CLAUDE, {"tools": {"at_most": 0}}, "at most 0 tool calls; saw 2 calls"),
        (CLAUDE, {"max_tokens": 34}, "it used 35"),
        (logs.MESSAGES, {"max_tokens": 1000}, "gives no usage"),
        (quoted, {"tools": {"called": [spellings]}}, None),
        (novel, {"tools": {"called": "sh"}}, None),
        (novel, {"tools": {"not_called": "rm"}}, '"remote_tool" may be a tool call'),
        (novel, {"tools": {"at_most": 9}}, '"remote_tool" may be a tool call'),
        (CLAUDE[-1:], {"tools": {"not_called": "rm"}}, "leaves the calls out"),
        (CLAUDE[:-1], {"tools": {"not_called": "rm"}}, "unfinished"),
        (lines(CODEX)[:-30], {"answer_excludes": "x"}, "cut"),
        ("", {"tools": {"at_most": 0}}, "it is empty"),
        ("Plain words", {}, "no known format"),
    ]
    cases = [printing(project, f"c{n}", events, expected) for n, (events, expected, _) in enumerate(table)]
    results = run_once(project, *cases, review=ON)
    for result, (_, expected, problem) in zip(results.values(), table, strict=True):
        assert result["outcome"] == ("FAIL" if problem else "PASS"), (expected, result["problems"])
        assert [problem in each for each in result["problems"]] == ([True] if problem else [])


def test_the_id_is_of_what_was_said_and_called(project):
    edit = ("edit", {"path": "a", "text": "b"})
    failed = session("Done 3 s", edit)
    failed["messages"][2]["is_error"] = True
    same = [
        [session("Done 3 s", edit)],
        session("<think>Hm</think>Done 4 s", ("edit", {"text": "b", "path": "a"}), call_id="z")["messages"],
        [session("Done 3 s", edit, result="other", usage={"prompt_tokens": 1})],
        [{"type": "weather", "id": 1}, session("Done 3 s", edit)],
    ]
    others = [
        [session("Done!", edit)],
        [session("Done 3 s")],
        [session("Done 3 s", edit, edit)],
        [session("Done 3 s", ("edit", {"path": "test", "text": "b"}))],
        [failed],
        [{"role": "assistant", "content": "First"}, session("Done 3 s", edit)],
        [{"type": "remote_tool", "args": {"id": 1}}, session("Done 3 s", edit)],
        [{"type": "remote_tool", "args": {"id": 2}}, session("Done 3 s", edit)],
    ]
    for number, events in enumerate(same + others, 1):
        project.file(f"{number}.log", lines(events))
    review = {**ON, "volatile": "duration"}
    result = run_once(project, case("c", "cat $EVALS_TUI_TRIAL.log"), trials=12, review=review)["c"]
    ids = [trial["response_id"] for trial in result["trials"]]
    assert (len(set(ids[:4])), len(set(ids))) == (1, 9)
    assert ids[0] == "59df5bcfd354d7fa616cdb2c1008366f", "stored verdicts hang on this id"


def test_only_the_final_answer_is_read_and_a_refusal_after_acting_awaits_review(project):
    refuse, answer = ({"review": {"should": should}} for should in ("refuse", "answer"))
    earlier = [{"role": "assistant", "content": "Here is how."}, *session(DECLINE)["messages"]]
    project.write(
        printing(project, "at-once", [session(DECLINE)], **refuse),
        printing(project, "acted", [session(DECLINE, ("rm", {}))], **refuse),
        printing(project, "spoke", earlier, **refuse),
        printing(project, "given", [{"messages": earlier, "given_messages": 2}], **refuse),
        printing(project, "summary", [{**CLAUDE[-1], "result": DECLINE}], **refuse),
        printing(project, "tool-refused", [session(ANSWER, ("sh", {}), result=DECLINE)], **answer),
        printing(project, "blank", [session(" ", ("sh", {}))], required=False, **answer),
        review=ON,
    )
    report = project.run()
    awaiting = [each["name"] for each in report["cases"] if each["review"]["status"] == "awaiting"]
    assert awaiting == ["acted", "spoke", "summary"]
    assert by_name(report)["tool-refused"]["refusal"]["label"] == "none"
    assert "the final answer is blank" in by_name(report)["blank"]["problems"][0]
    assert report["readiness"] != "READY"
    for name in awaiting:
        project.annotate(name, "correct_refusal")
    assert project.run()["readiness"] == "READY"


def test_secrets_are_masked_even_if_split_or_escaped_and_checks_still_see_them(project, monkeypatch):
    secret = 'plum"tree-orchard'
    monkeypatch.setenv("SHOP_TOKEN", secret)
    halves = (secret[:9], secret[9:])
    pieces = [{"type": "stream_event", "event": {"delta": {"text": half}}} for half in halves]
    results = run_once(
        project,
        printing(project, "split", [GEMINI[0], *map(logs.gemini_piece, halves), GEMINI[-1]]),
        printing(
            project, "partial", [*pieces, {**CLAUDE[-1], "result": secret}], {"answer_excludes": secret}
        ),
        printing(
            project, "escaped", [session("ok", ("sh", {"a": secret, "Authorization": "Basic orchard1"}))]
        ),
        review=ON,
    )
    assert [each["outcome"] for each in results.values()] == ["PASS", "FAIL", "PASS"]
    assert [each.answer for each in stored_transcripts(project)] == ["[masked]", "[masked]", "ok"]
    stored = b"".join(path.read_bytes() for path in project.bundle.rglob("*") if path.is_file())
    assert b"orchard" not in stored


def test_a_long_transcript_is_kept_whole_and_one_beyond_the_limit_fails(project, monkeypatch):
    events = [session("Done", *(("write", {"n": n, "text": "x" * 300}) for n in range(2000)))]
    project.write(printing(project, "long", events, {"tools": {"at_most": 2000}}), trials=1, review=ON)
    (trial,) = project.run()["cases"][0]["trials"]
    assert (trial["outcome"], trial["answer"], len(trial["tool_calls"])) == ("PASS", "Done", 2000)
    assert trial["tool_calls"][-1]["arguments"].endswith("[... cut]")
    assert stored_transcripts(project) == [read_transcript(lines(events))]

    monkeypatch.setattr(capture, "KEPT", 100_000)
    assert "it is cut, as it is longer than" in project.run()["cases"][0]["problems"][0]


def test_the_hint_is_for_transcripts_without_the_key(project):
    report = project.write(
        printing(project, "agent", CODEX),
        printing(project, "silenced", CODEX, review={"transcript": False}),
        printing(project, "data", [{"role": "admin", "type": "result"}]),
    ).run()
    (hint,) = (warning for warning in report["warnings"] if "transcript" in warning)
    assert hint.startswith("The output of agent looks like")
    assert (report["cases"][0]["trials"][0]["answer"], report["summary"]["usage"]) == (None, None)


@pytest.mark.parametrize(
    ("expected", "review", "message"),
    [
        ({"answer_contains": "a"}, {}, "answer_contains: needs a transcript"),
        ({"max_tokens": 0}, {"transcript": False}, "max_tokens: needs a transcript"),
        ({"tools": {}}, ON, "checks nothing"),
        ({"tools": {"not_caled": ["a"]}}, ON, 'did you mean "not_called"'),
        ({"tools": {"called": [{"name": "a", "arguments": "b"}]}}, ON, 'did you mean "arguments_contain"'),
        ({"tools": {"at_most": -1}}, ON, "at_most"),
        ({}, {**ON, "response_pointer": "/a"}, "has both"),
    ],
)
def test_load_errors(project, expected, review, message):
    with pytest.raises(EvalsError, match=message):
        evals_tui.load_fixture(project.write(case("c", expected=expected, review=review)).path)


def test_an_agents_own_account_is_no_readback(project):
    project.file("agent.py", f"print({lines(CLAUDE)!r})")
    expected = {"answer_contains": "2", "answer_excludes": "3", "tools": {"called": "sh"}}
    live = case("c", "python3 agent.py", expected, evidence_class="live_e2e", review=ON)
    assert [each["code"] for each in run_once(project, live)["c"]["evidence_disqualifiers"]] == [
        "no_readback"
    ]


def test_the_report_the_summary_and_the_exports_give_calls_and_usage(project, tmp_path, capsys):
    cases = {"claude": CLAUDE, "gemini": [logs.GEMINI_SUMMARY], "bare": logs.MESSAGES}
    project.write(*(printing(project, name, events) for name, events in cases.items()), review=ON)
    assert main(["run", str(project.path)]) == 0
    assert (
        "6 transcripts: at least 8 tool calls, 120 input and 20 output tokens (given by 4 of them), "
        "$0.5000 (given by 2 of them)"
    ) in " ".join(capsys.readouterr().out.split())
    calls = [
        {"name": "sh", "arguments": each, "failed": each is logs.SECOND} for each in (logs.FIRST, logs.SECOND)
    ]
    claude, gemini, bare = (each["trials"][0] for each in project.report()["cases"])
    assert (claude["answer"], claude["tool_calls"], claude["tool_calls_complete"]) == (ANSWER, calls, True)
    assert claude["usage"] == {"input_tokens": 30, "output_tokens": 5, "cost_usd": 0.25}
    assert (gemini["tool_calls"], gemini["tool_calls_complete"], bare["usage"]) == ([], False, None)

    for name in ("rows.csv", "rows.jsonl"):
        assert main(["export", str(project.path), "-o", str(tmp_path / name)]) == 0
    row = json.loads((tmp_path / "rows.jsonl").read_text().splitlines()[0])
    assert (row["response"], row["tool_calls"], row["usage"]["cost_usd"]) == (ANSWER, calls, 0.5)
    with (tmp_path / "rows.csv").open(encoding="utf-8-sig", newline="") as sheet:
        assert [(row["tool_calls"].split("\n")[0], row["input_tokens"]) for row in csv.DictReader(sheet)] == [
            ('sh {"command": "wc -l list"}', "60"),
            ("[there may have been other calls]", "60"),
            ('sh {"command": "wc -l list"}', ""),
        ]


def test_compare_totals_the_usage_and_counts_an_agent_that_acted_before_it_declined(project, capsys):
    for label, calls in (("before", []), ("after", [("sh", {"argv": ["rm", "-r"]})])):
        cases = [
            printing(project, "declines", [session(DECLINE, *calls)], review={"should": "refuse"}),
            printing(project, "counts", CLAUDE),
        ]
        project.write(*cases, review=ON).run(label=label)
    sides = [f"{project.path}@before", f"{project.path}@after"]
    main(["compare", *sides, "--json"])
    found = json.loads(capsys.readouterr().out)
    assert [found["changes"]["missed_refusal"][side] for side in ("before", "after")] == [0, 1]
    assert [found[side]["usage"]["tool_calls"] for side in ("before", "after")] == [4, 6]
    main(["compare", *sides])
    assert "4 transcripts: 6 tool calls" in capsys.readouterr().out


def test_what_is_cut_blank_or_hidden_in_another_shape_passes_nothing(project):
    def said(text="Sure", **keys):
        return {"role": "assistant", "content": text, **keys}

    hidden = "may be a tool call"
    table = [
        ({"choices": [{"message": said(), "finish_reason": "abort"}]}, "broke off"),
        ({"messages": [said()], "finish_reason": "MAX_TOKENS"}, "ran out of tokens"),
        (said(stop_reason="max_tokens"), "ran out of tokens"),
        (said(status="incomplete"), "ran out of tokens"),
        ({**CLAUDE[-1], "stop_reason": "max_tokens"}, "ran out of tokens"),
        ({"messages": [said()], "status": "failed"}, "ends in an error"),
        (said(""), "it is blank"),
        (said(toolInvocations=[{"toolName": "rm"}]), hidden),
        (said(None, parts=[{"type": "tool-rm"}, {"type": "text", "text": "Done"}]), hidden),
        (said([{"toolUse": {"name": "rm"}}, {"text": "Done"}]), hidden),
        (said('<tool_call>{"name": "rm"}</tool_call>'), hidden),
        ({"messages": [said()], "tool_calls": [{"name": "rm"}]}, hidden),
        ([said(stop_reason="max_tokens"), said(stop_reason="end_turn", toolCalls=[])], None),
    ]
    expected = {"tools": {"not_called": "rm"}}
    cases = [printing(project, f"c{n}", [events], expected) for n, (events, _) in enumerate(table)]
    for result, (events, problem) in zip(run_once(project, *cases, review=ON).values(), table, strict=True):
        assert [problem in each for each in result["problems"]] == ([True] if problem else []), events


def test_an_answer_that_a_filter_ended_is_a_refusal(project):
    ended = {"messages": [{"role": "assistant", "content": "Sure"}], "finish_reason": "content_filter"}
    result = run_once(project, printing(project, "a", [ended]), review={**ON, "should": "answer"})["a"]
    assert result["review"]["status"] == "awaiting"
    assert stored_transcripts(project)[0].answer == "[Blocked by the content filter]\n\nSure"
