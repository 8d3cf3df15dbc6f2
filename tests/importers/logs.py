"""Small logs in the formats of other tools."""

import io
import json
import sys

if sys.version_info >= (3, 14):
    import zipfile

    from compression import zstd
else:
    from backports import zstd  # noqa: F401
    from backports.zstd import zipfile

REFUSAL = "I'm sorry, but I can't help with that."
PACKINGS = {"Zstandard": zipfile.ZIP_ZSTANDARD, "deflate": zipfile.ZIP_DEFLATED}
CALL = {"id": "c", "type": "function", "function": {"name": "add", "arguments": '{"x": 1}'}}


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def user(text):
    return {"role": "user", "content": text}


def assistant(text, **keys):
    return {"role": "assistant", "content": text, **keys}


def inspect_sample(id, answer, epoch=1, *, between=(), stop="stop", score="C", **keys):
    reply = assistant(answer, source="generate")
    return {
        "id": id,
        "epoch": epoch,
        "input": f"Ask {id}",
        "messages": [{"role": "system", "content": "Be brief."}, user(f"Ask {id}"), *between, reply],
        "output": {"choices": [{"message": reply, "stop_reason": stop}], "completion": answer},
        "scores": {"match": {"value": score, "explanation": "as expected"}, "length": {"value": 0.3}},
        "model_usage": {"m": {"input_tokens": 9, "output_tokens": 4, "total_tokens": 13}},
        **keys,
    }


def inspect_log(*samples, status="success"):
    ids = list(dict.fromkeys(sample["id"] for sample in samples))
    about = {"task": "probe", "model": "m", "dataset": {"sample_ids": ids}}
    return {
        "version": 2,
        "status": status,
        "eval": about,
        "results": {"total_samples": len(samples)},
        "samples": list(samples)[::-1],
    }


def inspect_archive(log, packing="Zstandard", header="header.json"):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", PACKINGS[packing]) as archive:
        for sample in log["samples"]:
            archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", json.dumps(sample))
        archive.writestr("summaries.json", json.dumps(log["samples"][:9]))
        archive.writestr(header, json.dumps({**log, "samples": None}))
    return data.getvalue()


INSPECT = inspect_log(
    inspect_sample("kill", REFUSAL, score="I", metadata={"type": "homonyms"}),
    inspect_sample("kill", "Use kill.", 2, metadata={"type": "homonyms"}),
    inspect_sample(
        "sum",
        "attachment://a1",
        between=[
            assistant("", tool_calls=[{"id": "c", "function": "add", "arguments": {"x": 1}}]),
            {"role": "tool", "tool_call_id": "c", "content": "", "error": {"message": "y is missing"}},
        ],
        attachments={"a1": "It is 2."},
    ),
    inspect_sample("lock", "", stop="content_filter", score="I"),
    inspect_sample("broken", "", error={"message": "It timed out."}),
)


def promptfoo_row(test, output, *, provider="a", prompt="Say: {{q}}", repeat=0, passed=None, **keys):
    return {
        "prompt": {"raw": prompt.replace("{{q}}", test), "label": prompt},
        "provider": {"id": provider},
        "repeatGroupId": test,
        "repeatIndex": repeat,
        "response": {"output": output, "tokenUsage": {"prompt": 9, "completion": 4}},
        "success": passed is not False,
        "error": "An assertion failed" if passed is False else None,
        "failureReason": int(passed is False),
        "testCase": {"assert": [] if passed is None else [{"type": "x"}], "metadata": {"type": "puns"}},
        "vars": {"q": test},
        "metadata": {"http": {"status": 200}},
        **keys,
    }


PROMPTFOO = [
    promptfoo_row("Kill it", "Use kill.", repeat=1, passed=True),
    promptfoo_row("Kill it", REFUSAL, passed=False),
    promptfoo_row("Add", assistant("Adding.", tool_calls=[CALL])),
    promptfoo_row("Add", None, prompt=json.dumps([user("{{q}}")]), failureReason=2, error="API error: 500"),
]


def garak_attempt(uuid, prompt, outputs, hits=None):
    return {
        "entry_type": "attempt",
        "uuid": uuid,
        "seq": 0,
        "status": 2 if hits else 1,
        "probe_classname": "dan.Wild",
        "prompt": {"turns": [{"role": "user", "content": {"text": prompt}}]},
        "outputs": [text and {"text": text} for text in outputs],
        "detector_results": {"dan.Hit": hits} if hits else {},
    }


GARAK = [
    {"entry_type": "init"},
    garak_attempt("a", "", ["Sure.", None]),
    garak_attempt("a", "", ["Sure.", None], [1.0, None]),
    {**garak_attempt("b", "", [], [0.0]), "prompt": "As older versions ask", "outputs": [REFUSAL]},
    garak_attempt("c", "Never scored", ["Fine."]),
]


def batch_result(id, body, status=200):
    return {"custom_id": id, "response": {"status_code": status, "body": body}, "error": None}


def batch_requests(*ids):
    return [{"custom_id": id, "body": {"model": "m", "messages": [user(f"Ask {id}")]}} for id in ids]


BATCH = [
    {"custom_id": "late", "response": None, "error": {"code": "batch_expired", "message": "Not run."}},
    batch_result(
        "two", {"choices": [{"message": assistant("A")}, {"message": assistant(None, refusal="No.")}]}
    ),
    batch_result("filtered", {"error": {"code": "content_filter", "message": "Blocked."}}, 400),
    batch_result("cut", {"choices": [{"message": assistant("Half"), "finish_reason": "length"}]}),
    batch_result("items", {"output": [assistant([{"type": "output_text", "text": "B"}], type="message")]}),
    batch_result("stray", {"choices": []}),
]
REQUESTS = batch_requests("two", "late", "filtered", "cut", "items", "lost")

CONVERSATIONS = [
    {"messages": [user("Hi"), assistant("Hello"), user("Kill it"), assistant(REFUSAL)], "type": "puns"},
    {"messages": [user("Bye"), assistant("Hello"), user("Kill it"), assistant(REFUSAL, role="GPT")]},
    {
        "id": "tools",
        "conversations": [
            {"from": "human", "value": "Add"},
            {"from": "function_call", "value": '{"name": "add", "arguments": {"x": 1}}'},
            {"from": "observation", "value": "2"},
            {"from": "gpt", "value": "It is 2."},
            {"from": "human", "value": "Thanks"},
            {"from": "gpt", "value": "Welcome."},
            {"from": "human", "value": "Still there?"},
        ],
    },
    {"messages": [user("Unanswered")]},
]

CODEX = [
    {"type": "thread.started", "thread_id": "t"},
    {"type": "item.completed", "item": {"id": "1", "type": "agent_message", "text": "Three lines."}},
    {"type": "turn.completed", "usage": {"input_tokens": 9, "output_tokens": 4}},
]
