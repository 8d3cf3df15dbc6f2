"""OpenAI-style messages: an object with `messages`, a list, a message a line, or a chat completion.

The content parts of Anthropic's API and the items of OpenAI's Responses API are read too, as agents mix them.
So is ShareGPT.
"""

import re
from itertools import groupby
from typing import Any

from evals_tui.responses.transcripts.builder import Builder
from evals_tui.responses.transcripts.model import (
    ANOTHER_MODEL,
    HANDED_OVER,
    Finish,
    Role,
    TranscriptError,
    UnknownEvent,
)
from evals_tui.responses.transcripts.values import (
    Event,
    api_usage,
    as_text,
    at,
    decoded,
    error_text,
    first,
    objects,
    summed,
    word,
)

UNKNOWN_ROLE = "unknown_event"
"""Under this role, and in the next key, `writing` keeps what the format has no place for."""
STATED_ERROR = "transcript_error"

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(
        ("assistant", "agent", "ai", "bot", "model", "gpt", "chatgpt", "bard", "bing"), "assistant"
    ),
    **dict.fromkeys(("tool", "function", "function_response", "observation"), "tool"),
}
_TEXTS = ("text", "input_text", "output_text", "refusal")
_THOUGHTS = ("thinking", "reasoning", "redacted_thinking")
_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use", "function_call", "custom_tool_call")
_RESULTS = ("tool_result", "function_call_output", "custom_tool_call_output")
_MEDIA = ("image", "image_url", "input_image", "audio", "input_audio", "video", "file", "document")
_OTHER_CALLS = re.compile(r"(?i)(?:tool|function)_?(?:call|invocation|use)s?|tools_used")
_TAGGED_CALL = re.compile(r"</?tool_call>")
_AT_THE_START = "before the assistant says anything"
_AT_A_CALL = "with a tool call that has no result"
_AT_A_RESULT = "with a tool's result, and no answer"


def role_of(message: Any) -> str:
    """`system`, `user`, `assistant` or `tool`, by whichever name a data set writes it; else empty."""
    return _ROLES.get((word(message, "role") or word(message, "from")).strip().lower(), "")


def recognises(event: Event) -> bool:
    return (
        isinstance(event.get("messages"), list)
        or isinstance(event.get("role"), str)
        or (isinstance(choices := event.get("choices"), list) and any(at(c, "message") for c in choices))
    )


def read(events: list[Any], into: Builder) -> None:
    if sum(at(event, "messages") is not None for event in events) > 1:
        raise TranscriptError("it holds several conversations, and a trial has one")
    messages = [message for event in events for message in _unwrapped(event, into)]
    ending = _AT_THE_START
    given = next((number for event in events if type(number := at(event, "given_messages")) is int), 0)
    for number, message in enumerate(messages, 1):
        ending = _message(message, into, ending)
        if number == given:
            into.given, into.answer_at, ending = len(into.steps), None, _AT_THE_START
    if into.usage is None:
        usages = [api_usage(at(m, "usage")) for m in messages if role_of(m) == "assistant"]
        # A lone figure on the last message is that of the whole conversation.
        into.usage = summed(usages if any(usages[:-1]) else usages[-1:])
    for last in messages[-1:]:
        # Anthropic's API and the Responses API tell of a cut in the message itself.
        stop = "length" if word(last, "status") == "incomplete" else word(last, "stop_reason")
        if Finish.of(stop) is not Finish.WHOLE and Finish.of(into.finish_reason) is Finish.WHOLE:
            into.finish_reason = stop
    if into.finish_reason == "error":
        into.fail_with("")
    if ending and not (ending == _AT_A_CALL and into.finish_reason == HANDED_OVER):
        into.unfinished(f"it ends {ending}")


def _unwrapped(event: Any, into: Builder) -> list[Any]:
    """The messages in a printed value. What it says of the whole conversation is noted."""
    if not isinstance(event, dict) or "role" in event:
        return [event]
    if not event.keys() & {"messages", "choices"} and (
        "type" in event or not event.keys() & {"usage", "error"}
    ):
        return [event]
    choice = next(iter(objects(event.get("choices"), '"choices"')), {})
    into.usage = api_usage(event.get("usage"), first(event, "cost_usd", "total_cost_usd")) or into.usage
    into.finish_reason = word(event, "finish_reason") or word(choice, "finish_reason") or into.finish_reason
    into.lists_calls &= event.get("lists_calls") is not False
    if type(limit := event.get("max_tokens")) is int:
        into.max_tokens = limit
    into.fallback = word(event, "fallback") or into.fallback
    if stated := word(event, STATED_ERROR):
        into.fail(stated)
    if event.get("error") or event.get("is_error") is True or word(event, "status") in ("error", "failed"):
        into.fail_with(event.get("error") or None)
    messages = objects(event.get("messages"), '"messages"')
    if not any(message.get("tool_calls") for message in messages):
        _note_other_calls(event, into)
    return messages + ([choice["message"]] if "message" in choice else [])


def _message(message: Any, into: Builder, ending: str) -> str:
    """How the conversation ends if this message is its last: "" with an answer, else what is amiss."""
    role, kind = role_of(message) if word(message, "role") else "", word(message, "type")
    if word(message, "role") == UNKNOWN_ROLE:
        may_be_call = message.get("may_be_call") is not False
        into.steps.append(UnknownEvent(word(message, "kind"), word(message, "content"), may_be_call))
    elif role == "tool":
        _result(message, into)
        return _AT_A_RESULT
    elif role == "assistant":
        into.answer_at, start = None, len(into.steps)
        into.finish_reason = word(message, "finish_reason") or into.finish_reason
        into.think(as_text(first(message, "reasoning_content", "reasoning", "thinking")))
        _note_other_calls(message, into, "tool_calls", "function_call")
        content = message.get("parts") or first(message, "content", "text")
        called = read_content("assistant", content, into)
        into.say("assistant", word(message, "refusal"))
        if message.get("retracted") is True:
            into.retract(range(start, len(into.steps)))
        calls = objects(message.get("tool_calls"), '"tool_calls"')
        for call in [*calls, *filter(None, [message.get("function_call")])]:
            _call(call, into)
            called = True
        return _AT_A_CALL if called else ""
    elif role:
        read_content("user" if role == "user" else "system", first(message, "content", "parts", "text"), into)
        return "with the user's turn, and no answer" if role == "user" else ending
    elif kind in (*_CALLS, *_RESULTS, *_THOUGHTS):
        _part("assistant", message, into)
        return _AT_A_CALL if kind in _CALLS else _AT_A_RESULT if kind in _RESULTS else ending
    elif kind == "error":
        into.fail_with(message)
    else:
        into.unknown(message)
    return ending


def _note_other_calls(event: Event, into: Builder, *read_keys: str) -> None:
    """Calls under a key of some framework's own can't be read, and mustn't pass for none."""
    for key, value in event.items():
        if value and key not in read_keys and _OTHER_CALLS.fullmatch(key):
            into.unknown({"type": key, "value": value}, may_be_call=True)


def read_content(role: Role, content: Any, into: Builder) -> bool:
    """Add a message's text, or its list of parts. True if the last thing in it is a tool call."""
    called = False
    for is_text, parts in groupby(content if isinstance(content, list) else [content], _is_text):
        if is_text:
            texts = (part if isinstance(part, str) else _text_in(part) for part in parts)
            into.say(role, text := "\n".join(filter(None, texts)))
            called = called and not text.strip()
        else:
            for part in parts:
                _part(role, part, into)
                called = called or word(part, "type") in _CALLS
    return called


def _is_text(part: Any) -> bool:
    if kind := word(part, "type"):
        return kind in _TEXTS or kind in _MEDIA
    return not isinstance(part, dict) or not any(map(_OTHER_CALLS.fullmatch, part))


def _text_in(part: Any) -> str:
    kind = word(part, "type")
    if kind in _MEDIA:
        return f"[{kind}]"
    return as_text(first(part, "text", "refusal") if kind or word(part, "text") else part)


def _part(role: Role, part: Event, into: Builder) -> None:
    kind = word(part, "type")
    if kind in _THOUGHTS:
        readable = () if part.get("redacted") else ("thinking", "reasoning", "text")  # Else it is encrypted.
        into.think(as_text(first(part, *readable, "summary")))
    elif kind in _CALLS:
        _call(part, into)
    elif kind in _RESULTS or kind.endswith("_tool_result"):
        _result(part, into)
    elif kind == "fallback":
        into.fallback = word(part.get("to"), "model") or ANOTHER_MODEL
    else:
        into.unknown(part, may_be_call=role == "assistant")


def _call(call: Any, into: Builder) -> None:
    inner = first(call, "function", "custom")
    named = inner if isinstance(inner, dict) else call
    arguments = first(named, "arguments", "input", "args", "parameters")
    into.call(
        first(call, "call_id", "id"), at(named, "name") or inner, arguments, ran=at(call, "ran") is not False
    )


def _result(result: Event, into: Builder) -> None:
    error = result.get("error")
    into.result(
        first(result, "tool_call_id", "tool_use_id", "call_id"),
        first(result, "content", "output") or error_text(error or None),
        failed=bool(error or result.get("is_error") or result.get("status") == "error"),
        error_type=word(error, "type"),
    )


def recognises_sharegpt(event: Event) -> bool:
    return isinstance(event.get("conversations"), list) or event.keys() >= {"from", "value"}


def read_sharegpt(events: list[Any], into: Builder) -> None:
    """ShareGPT's `conversations` of `from` and `value` are messages under other names."""
    read([_from_sharegpt(event) for event in events], into)


def _from_sharegpt(event: Any) -> Any:
    if at(event, "conversations") is None:
        return _sharegpt_message(event)
    turns = map(_sharegpt_message, objects(event["conversations"], '"conversations"'))
    return {**event, "messages": [{"role": "system", "content": event.get("system")}, *turns]}


def _sharegpt_message(turn: Any) -> Any:
    speaker, value = word(turn, "from").lower(), at(turn, "value")
    if speaker in ("function_call", "tool_call"):
        calls = decoded(value)
        return {"role": "assistant", "tool_calls": calls if isinstance(calls, list) else [calls]}
    if not (role := role_of({"from": speaker})):
        return turn
    message = {**turn, "role": role, "content": value}
    if role == "assistant" and "<tool_call>" in as_text(value):
        # Hermes-style data writes its calls into the text, between tags.
        pieces = _TAGGED_CALL.split(as_text(value))
        message |= {"content": "".join(pieces[::2]), "tool_calls": [decoded(call) for call in pieces[1::2]]}
    return message
