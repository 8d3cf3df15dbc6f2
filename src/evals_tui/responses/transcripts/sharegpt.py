"""ShareGPT: `conversations` of `from` and `value`. They are messages under other names."""

import re
from typing import Any

from evals_tui.responses.transcripts import messages
from evals_tui.responses.transcripts.builder import Builder
from evals_tui.responses.transcripts.model import TranscriptError
from evals_tui.responses.transcripts.values import Event, as_text, at, decoded, objects, word

_TAGGED_CALL = re.compile(r"</?tool_call>")


def recognises(event: Event) -> bool:
    return isinstance(event.get("conversations"), list) or event.keys() >= {"from", "value"}


def read(events: list[Any], into: Builder) -> None:
    if sum(at(event, "conversations") is not None for event in events) > 1:
        raise TranscriptError("it holds several conversations, and a trial has one")
    converted: list[Any] = []
    for event in events:
        if at(event, "conversations") is None:
            converted.append(_message(event))
        else:
            turns = map(_message, objects(event["conversations"], '"conversations"'))
            converted.append(
                {**event, "messages": [{"role": "system", "content": event.get("system")}, *turns]}
            )
    messages.read(converted, into)


def _message(turn: Any) -> Any:
    speaker, value = word(turn, "from").lower(), at(turn, "value")
    if speaker in ("function_call", "tool_call"):
        calls = decoded(value)
        return {"role": "assistant", "tool_calls": calls if isinstance(calls, list) else [calls]}
    if not (role := messages.role_of({"from": speaker})):
        return turn
    message = {**turn, "role": role, "content": value}
    if role == "assistant" and "<tool_call>" in as_text(value):
        # Hermes-style data writes its calls into the text, between tags.
        pieces = _TAGGED_CALL.split(as_text(value))
        message |= {"content": "".join(pieces[::2]), "tool_calls": [decoded(call) for call in pieces[1::2]]}
    return message
