"""Make things of a transcript: a masked copy, the bytes that its response's id hashes, and JSON to store."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from evals_tui.masking import change_leaves
from evals_tui.responses.transcripts.messages import STATED_ERROR, UNKNOWN_ROLE
from evals_tui.responses.transcripts.model import (
    HANDED_OVER,
    Reasoning,
    Step,
    ToolCall,
    Transcript,
    Turn,
    UnknownEvent,
)
from evals_tui.responses.transcripts.values import Event, decoded

Change = Callable[[str], str]

_ARGUMENT_KEYS = ("arguments", "args", "input", "parameters")
_INCIDENTAL_KEY = re.compile(r"(?:^|_)(?:id|uuid|timestamp|time|ms|at|usage)$|Id$")


def rewritten(transcript: Transcript, change: Change) -> Transcript:
    return replace(
        transcript,
        steps=tuple(_step(step, change) for step in transcript.steps),
        answer=change(transcript.answer),
        error=transcript.error and change(transcript.error),
        finish_reason=transcript.finish_reason and change(transcript.finish_reason),
        fallback=transcript.fallback and change(transcript.fallback),
    )


def _step(step: Step, change: Change) -> Step:
    if isinstance(step, ToolCall):
        arguments = _strings(step.arguments, change)
        # Once more as a whole, since a key such as "Authorization" is what gives its value away.
        whole = json.dumps(arguments, ensure_ascii=False)
        if (changed := change(whole)) != whole:
            arguments = decoded(changed)
        return replace(
            step, name=change(step.name), arguments=arguments, result=step.result and change(step.result)
        )
    if isinstance(step, UnknownEvent):
        return replace(step, kind=change(step.kind), text=change(step.text))
    return replace(step, text=change(step.text))


def _strings(value: Any, change: Change) -> Any:
    return change_leaves(value, lambda leaf, _: change(leaf) if isinstance(leaf, str) else leaf)


def essence(transcript: Transcript, steady: Change) -> bytes:
    """What the agent said and called. Stored verdicts hang on this exact recipe."""
    conduct = [_essence_of(step) for step in transcript.conduct]
    whole = [conduct, transcript.answer, transcript.lists_calls, transcript.fault is None]
    return json.dumps(_strings(whole, steady), sort_keys=True).encode()


def _essence_of(step: Turn | ToolCall | UnknownEvent) -> list[Any]:
    if isinstance(step, Turn):
        return ["said", step.text]
    if isinstance(step, ToolCall):
        return ["called", step.name, step.arguments, step.failed]
    return ["unknown", _without_incidentals(decoded(step.text))]


def _without_incidentals(event: Any, depth: int = 2) -> Any:
    """Deeper down, an `id` is more likely an argument than the event's own."""
    if not isinstance(event, dict) or not depth:
        return event
    return {
        key: item if key in _ARGUMENT_KEYS else _without_incidentals(item, depth - 1)
        for key, item in event.items()
        if not _INCIDENTAL_KEY.search(key)
    }


def to_json(transcript: Transcript) -> str:
    """OpenAI-style messages that read back as the same transcript, with keys of our own for the rest."""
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
    document = {
        "messages": given + messages,
        "given_messages": len(given) or None,
        "max_tokens": transcript.max_tokens,
        "usage": figures and _present(figures),
        "finish_reason": transcript.finish_reason,
        "fallback": transcript.fallback,
        STATED_ERROR: transcript.error,
        "lists_calls": None if transcript.lists_calls else False,
    }
    return json.dumps(_present(document), ensure_ascii=False)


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
