"""Write a transcript as OpenAI-style messages, which read back as the same transcript."""

import json
from typing import Any

from evals_tui.responses.transcripts.messages import STATED_ERROR, UNKNOWN_ROLE
from evals_tui.responses.transcripts.model import HANDED_OVER, Reasoning, Step, ToolCall, Transcript, Turn
from evals_tui.responses.transcripts.values import Event


def to_messages(transcript: Transcript) -> Event:
    """`{"messages", "usage", "finish_reason"}`, with further keys only for what those can't say."""
    given: list[Event] = []
    messages: list[Event] = []
    for index, step in enumerate(transcript.steps):
        _add(step, f"call_{index + 1}", given if index < transcript.given else messages)
    last = messages[-1] if messages else {}
    waits = "tool_calls" in last and transcript.finish_reason != HANDED_OVER
    # Text is read before the calls of its message, and only the last message holds the answer.
    if last.get("role") != "assistant" or last["content"] or waits:
        messages.append(last := {"role": "assistant"})
    last["content"] = transcript.answer
    usage = transcript.usage
    figures = usage and {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "cost_usd": usage.cost_usd,
    }
    return _present(
        {
            "messages": given + messages,
            "given_messages": len(given) or None,
            "max_tokens": transcript.max_tokens,
            "usage": figures and _present(figures),
            "finish_reason": transcript.finish_reason,
            "fallback": transcript.fallback,
            STATED_ERROR: transcript.error,
            "lists_calls": None if transcript.lists_calls else False,
        }
    )


def to_json(transcript: Transcript) -> str:
    return json.dumps(to_messages(transcript), ensure_ascii=False)


def _present(fields: dict[str, Any]) -> Event:
    return {key: value for key, value in fields.items() if value is not None}


def _add(step: Step, call_id: str, messages: list[Event]) -> None:
    last = messages[-1] if messages else {}
    open_message = last.get("role") == "assistant"
    if isinstance(step, Reasoning):
        messages.append({"role": "assistant", "content": None, "reasoning_content": step.text})
    elif isinstance(step, Turn):
        if step.retracted:
            messages.append({"role": step.role, "content": step.text, "retracted": True})
        elif step.role == "assistant" and open_message and not last["content"] and "tool_calls" not in last:
            last["content"] = step.text
        else:
            messages.append({"role": step.role, "content": step.text})
    elif isinstance(step, ToolCall):
        if not open_message:
            messages.append(last := {"role": "assistant", "content": None})
        function = {"name": step.name, "arguments": json.dumps(step.arguments, ensure_ascii=False)}
        call = {"id": call_id, "type": "function", "function": function, "ran": None if step.ran else False}
        last.setdefault("tool_calls", []).append(_present(call))
        if step.result is not None:
            failure = {"is_error": True} if step.failed else {}
            messages.append({"role": "tool", "tool_call_id": call_id, "content": step.result, **failure})
    else:
        messages.append(
            {"role": UNKNOWN_ROLE, "kind": step.kind, "content": step.text, "may_be_call": step.may_be_call}
        )
