import copy
import json
import random

import pytest

from evals_tui.responses.transcripts.formats import looks_like_transcript, read_transcript
from evals_tui.responses.transcripts.model import TranscriptError, Turn, Usage
from evals_tui.responses.transcripts.writing import essence, to_json
from tests.responses.transcripts import logs
from tests.responses.transcripts.logs import (
    ANSWER,
    ATIF,
    CLAUDE,
    CODEX,
    GEMINI,
    LOGS,
    MESSAGES,
    codex_item,
    lines,
)


def read(events):
    return read_transcript(lines(events))


@pytest.mark.parametrize("name", LOGS)
def test_every_format_gives_the_same_session(name):
    transcript = read(LOGS[name])
    assert (transcript.answer, transcript.fault, transcript.unknown_events) == (ANSWER, None, ())
    said, first, second = transcript.conduct
    assert said == Turn("assistant", "Looking.")
    assert (first.arguments, first.result, first.failed) == (logs.FIRST, "2", False)
    assert (second.arguments, second.result, second.failed) == (logs.SECOND, "no file", name != "sharegpt")
    if name not in ("message list", "message lines", "sharegpt"):
        assert transcript.usage == Usage(30, 5, 0.25 if "claude" in name else None)
    assert read_transcript(to_json(transcript)) == transcript
    assert looks_like_transcript(lines(LOGS[name]).encode())
    dressed = "\ufeff[INFO] ready\n" + "\n\n".join(json.dumps(event, indent=1) for event in LOGS[name])
    again = read_transcript(dressed.replace("\n", "\r\n"))
    assert (again.answer, again.conduct, again.fault) == (ANSWER, transcript.conduct, None)
    assert [event.text for event in again.unknown_events] == ["[INFO] ready"]


@pytest.mark.parametrize("summary", [CLAUDE[-1], logs.GEMINI_SUMMARY])
def test_a_summary_gives_the_answer_and_leaves_the_calls_in_doubt(summary):
    transcript = read([summary])
    assert (transcript.answer, transcript.usage.tokens, transcript.fault) == (ANSWER, 35, None)
    assert "stream-json" in transcript.calls_in_doubt
    assert read_transcript(to_json(transcript)) == transcript


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        (
            [*CLAUDE[:-1], {**CLAUDE[-1], "is_error": True, "result": "API Error: 400"}],
            "error: API Error: 400",
        ),
        ([*CLAUDE[:-1], {"type": "result", "subtype": "error_max_turns"}], "error: error_max_turns"),
        ([*CLAUDE, CLAUDE[4]], "unfinished"),
        ([*CODEX[:3], {"type": "turn.failed", "error": {"message": '{"error": {"message": "no"}}'}}], ": no"),
        (CODEX[:4], "error: Reconnecting"),
        (
            [*GEMINI[:-1], {"type": "result", "status": "error", "error": {"message": "quota"}}],
            "error: quota",
        ),
        ([*GEMINI[:-1], {"type": "error", "severity": "error", "message": "turns"}, GEMINI[-1]], ": turns"),
        ([{"session_id": "s", "error": {"type": "Error", "message": "no key"}}], "error: no key"),
        ([{**ATIF, "steps": []}], "unfinished"),
        ([{**ATIF, "steps": [{**ATIF["steps"][1], "message": ""}]}], "unfinished"),
        ([{"messages": []}], "unfinished"),
        (MESSAGES[:1], "the user's turn"),
        (MESSAGES[:2], "a tool call that has no result"),
        (MESSAGES[:-1], "a tool's result"),
        ([logs.session("Half", finish_reason="length")], "ran out of tokens"),
        ([logs.session("Hi", error={"message": "boom"})], "error: boom"),
        ([{"role": "assistant", "content": "Hi", "tool_calls": {"name": "rm"}}], "must be a list"),
        ([{"role": "assistant", "tool_calls": [{}]}], "has no name"),
        ([logs.session("One"), logs.session("Two")], "several conversations"),
    ],
)
def test_a_broken_transcript_names_its_cause(events, cause):
    assert cause in read(events).fault


@pytest.mark.parametrize("events", [CLAUDE, CODEX, GEMINI, [ATIF]])
def test_no_cut_leaves_a_whole_transcript(events):
    text = lines(events).rstrip()
    for end in {*range(0, len(text), 17), *(i for i, character in enumerate(text) if character == "\n")}:
        try:
            assert read_transcript(text[:end]).fault
        except TranscriptError as error:
            assert "cut" in str(error) or "empty" in str(error)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "empty"),
        ("I can't help with that.", "no known format"),
        ('{"result": 3}', "no known format"),
        ('{"role": "user", "content": "Hi', "cut off in line 1"),
        ('\n{"role": oops}', "line 2 is cut or is not JSON"),
        ('{"a":' * 5000, "nested deeper"),
        ('{"a": ' + "9" * 5000 + "}", "number that is too long"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_no_transcript_is_a_clear_error(text, cause):
    with pytest.raises(TranscriptError, match=cause):
        read_transcript(text)
    assert not looks_like_transcript(text.encode())


@pytest.mark.parametrize(
    ("events", "event", "may_be_call"),
    [
        (CLAUDE, {"type": "weather", "sky": "blue"}, False),
        (CLAUDE, {"type": "weather", "name": "rm", "input": {}}, True),
        (CLAUDE, {"type": "assistant", "message": {"content": [{"type": "novel"}]}}, True),
        (CODEX, codex_item("completed", "novel"), True),
        (GEMINI, {"type": "remote_tool"}, True),
        (GEMINI, {"type": "tool_result", "tool_id": "never made"}, True),
        (MESSAGES, {"role": "narrator", "content": "Meanwhile"}, False),
    ],
)
def test_unknown_events_are_kept(events, event, may_be_call):
    transcript = read([events[0], event, *events[1:]])
    assert [unknown.may_be_call for unknown in transcript.unknown_events] == [may_be_call]
    assert (transcript.answer, bool(transcript.calls_in_doubt)) == (ANSWER, may_be_call)


def test_the_other_tools_of_codex_are_calls():
    items = [
        codex_item("completed", "file_change", id="a", changes=[{"path": "x"}], status="failed"),
        codex_item("completed", "mcp_tool_call", id="b", server="s", tool="find", arguments={"q": 1}),
        codex_item("started", "web_search", id="c", query=""),
        codex_item("completed", "web_search", id="c", query="pears"),
        codex_item("completed", "todo_list", id="d", items=[{"text": "Plan"}]),
        codex_item("started", "command_execution", id="e", command="sleep 9"),
    ]
    assert [(call.name, call.arguments, call.failed) for call in read([*items, *CODEX[-2:]]).tool_calls] == [
        ("file_change", {"changes": [{"path": "x"}]}, True),
        ("find", {"q": 1}, False),
        ("web_search", {"query": "pears"}, False),
        ("command_execution", {"command": "sleep 9"}, False),
    ]


def test_given_messages_are_not_the_agents_doing_and_calls_may_be_handed_over():
    messages = [*MESSAGES, MESSAGES[0], logs.call("look", {})]
    transcript = read([{"messages": messages, "given_messages": 7, "finish_reason": "tool_calls"}])
    assert ([call.name for call in transcript.conduct], transcript.answer, transcript.fault) == (
        ["look"],
        "",
        None,
    )
    assert read_transcript(to_json(transcript)) == transcript


_ODD = [
    None,
    True,
    -1,
    1e400,
    10**30,
    "",
    "\ud83d",
    "assistant",
    "result",
    "[1]",
    [],
    [[]],
    [None],
    {},
    {"type": []},
]


def _mutated(events, chance):
    events = copy.deepcopy(events)
    for _ in range(chance.randint(1, 3)):
        parent = events
        key = chance.randrange(len(parent))
        while isinstance(parent[key], dict | list) and parent[key] and chance.random() < 0.8:
            parent = parent[key]
            key = chance.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        parent[key] = copy.deepcopy(chance.choice([*_ODD, *chance.choice(list(LOGS.values()))[-2:]]))
    return lines(events)


def test_fuzzed_logs_give_a_transcript_or_a_clear_error(rounds=1500):
    chance = random.Random(13)
    whole = 0
    for _ in range(rounds):
        text = _mutated(chance.choice([*LOGS.values(), [logs.GEMINI_SUMMARY]]), chance)
        if chance.random() < 0.2:
            start = chance.randrange(len(text))
            text = text[:start] + text[start + chance.randrange(40) :]
        try:
            transcript = read_transcript(text)
        except TranscriptError:
            continue
        whole += not transcript.fault
        assert read_transcript(to_json(transcript).encode().decode()) == transcript, text
    assert rounds / 4 < whole < rounds


def test_nan_and_infinity_stay_text_because_ids_hang_on_it():
    arguments = '{"a": NaN, "b": -Infinity, "c": 1e999, "d": 1.0, "e": "\\ud800", "d": 2.50}'
    event = json.dumps(logs.session("Done", ("sh", "@"))).replace('"\\"@\\""', arguments)
    assert essence(read_transcript(event), str) == (
        b'[[["called", "sh", {"a": "NaN", "b": "-Infinity", "c": "1e999", "d": 2.5, "e": "?"}, false]],'
        b' "Done", true, true]'
    )
