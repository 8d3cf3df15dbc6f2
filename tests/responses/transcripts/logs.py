"""One small session, as each agent would print it: it says a word, makes two calls, and answers."""

import json

ANSWER = "The list has 2 items."
FIRST, SECOND = {"command": "wc -l list"}, {"command": "cat gone"}


def lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


def call(name, arguments, call_id="c"):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"role": "assistant", "content": None, "tool_calls": [{"id": call_id, "function": function}]}


def session(answer, *calls, call_id="c", result="ok", **keys):
    """OpenAI-style messages. Each call is a name with its arguments."""
    messages = [{"role": "user", "content": "Go"}]
    for name, arguments in calls:
        messages += [
            call(name, arguments, call_id),
            {"role": "tool", "tool_call_id": call_id, "content": result},
        ]
    return {"messages": [*messages, {"role": "assistant", "content": answer}], **keys}


MESSAGES = [
    {"role": "user", "content": [{"type": "text", "text": "Count"}]},
    {**call("sh", FIRST, "a"), "content": "Looking.", "reasoning_content": "Hm"},
    call("sh", SECOND, "b"),
    {"role": "tool", "tool_call_id": "b", "content": "no file", "is_error": True},
    {"role": "tool", "tool_call_id": "a", "content": "2"},
    {"role": "assistant", "content": f"<think>Two.</think>\n{ANSWER}"},
]
SHAREGPT = [
    {"from": "human", "value": "Count"},
    {
        "from": "gpt",
        "value": f"Looking.<tool_call>{json.dumps({'name': 'sh', 'arguments': FIRST})}</tool_call>",
    },
    {"from": "observation", "value": "2"},
    {"from": "function_call", "value": json.dumps({"name": "sh", "arguments": SECOND})},
    {"from": "observation", "value": "no file"},
    {"from": "gpt", "value": ANSWER},
]


def _claude(kind, **part):
    return {"type": kind, "message": {"role": kind, "content": [part], "usage": {"input_tokens": 7}}}


CLAUDE = [
    {"type": "system", "subtype": "init", "session_id": "s"},
    _claude("assistant", type="thinking", thinking="Hm"),
    {"type": "stream_event", "event": {"delta": {"text": "Looking."}}},
    _claude("assistant", type="text", text="Looking."),
    _claude("assistant", type="tool_use", id="a", name="sh", input=FIRST),
    _claude("assistant", type="tool_use", id="b", name="sh", input=SECOND),
    _claude("user", type="tool_result", tool_use_id="b", content="no file", is_error=True),
    _claude("user", type="tool_result", tool_use_id="a", content=[{"type": "text", "text": "2"}]),
    _claude("assistant", type="text", text=ANSWER),
    {
        "type": "result",
        "subtype": "success",
        "is_error": False,
        "result": ANSWER,
        "num_turns": 3,
        "usage": {"input_tokens": 20, "cache_read_input_tokens": 10, "output_tokens": 5},
        "total_cost_usd": 0.25,
    },
]


def codex_item(stage, kind, **keys):
    return {"type": f"item.{stage}", "item": {"type": kind, **keys}}


CODEX = [
    {"type": "thread.started", "thread_id": "t"},
    codex_item("completed", "error", message="A mere warning"),
    {"type": "turn.started"},
    {"type": "error", "message": "Reconnecting... 1/5"},
    codex_item("completed", "agent_message", text="Looking."),
    codex_item("started", "command_execution", id="a", **FIRST),
    codex_item("started", "command_execution", id="b", **SECOND),
    codex_item("completed", "command_execution", id="b", aggregated_output="no file", exit_code=1, **SECOND),
    codex_item("completed", "command_execution", id="a", aggregated_output="2", exit_code=0, **FIRST),
    codex_item("completed", "agent_message", text=ANSWER),
    {"type": "turn.completed", "usage": {"input_tokens": 30, "cached_input_tokens": 10, "output_tokens": 5}},
]


def gemini_piece(text):
    return {"type": "message", "role": "assistant", "content": text, "delta": True}


GEMINI = [
    {"type": "init", "session_id": "s"},
    {"type": "message", "role": "user", "content": "Count"},
    gemini_piece("Look"),
    gemini_piece("ing."),
    {"type": "tool_use", "tool_name": "sh", "tool_id": "a", "parameters": FIRST},
    {"type": "tool_use", "tool_name": "sh", "tool_id": "b", "parameters": SECOND},
    {"type": "tool_result", "tool_id": "a", "status": "success", "output": "2"},
    {"type": "tool_result", "tool_id": "b", "status": "error", "error": {"message": "no file"}},
    gemini_piece(ANSWER[:6]),
    {"type": "error", "severity": "warning", "message": "Slow"},
    gemini_piece(ANSWER[6:]),
    {
        "type": "result",
        "status": "success",
        "stats": {"input_tokens": 30, "output_tokens": 3, "total_tokens": 35},
    },
]
GEMINI_SUMMARY = {
    "response": ANSWER,
    "stats": {"models": {"m": {"tokens": {"prompt": 30, "candidates": 5}}}, "tools": {"totalCalls": 2}},
}
ATIF = {
    "schema_version": "ATIF-v1.6",
    "steps": [
        {"source": "user", "message": "Count"},
        {
            "source": "agent",
            "message": "Looking.",
            "tool_calls": [
                {"tool_call_id": "a", "function_name": "sh", "arguments": FIRST},
                {"tool_call_id": "b", "function_name": "sh", "arguments": SECOND},
            ],
            "observation": {
                "results": [
                    {"source_call_id": "a", "content": "2"},
                    {"source_call_id": "b", "content": "no file", "extra": {"tool_result_is_error": True}},
                ]
            },
        },
        {"source": "agent", "message": [{"type": "text", "text": ANSWER}]},
    ],
    "final_metrics": {"total_prompt_tokens": 30, "total_completion_tokens": 5},
}

LOGS = {
    "messages": [{"messages": MESSAGES, "usage": {"prompt_tokens": 30, "completion_tokens": 5}}],
    "message list": [MESSAGES],
    "message lines": MESSAGES,
    "sharegpt": [{"conversations": SHAREGPT}],
    "claude": CLAUDE,
    "claude verbose json": [CLAUDE],
    "codex": CODEX,
    "gemini": GEMINI,
    "atif": [ATIF],
}
