"""Read what a chat endpoint sent: one JSON object, or a stream of events."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from evals_tui.errors import EvalsError
from evals_tui.responses.blocks import FILTER_FINISH, is_policy_block, with_notice
from evals_tui.responses.transcripts.model import Finish
from evals_tui.responses.transcripts.values import at, decoded, word
from evals_tui.run.chat.faults import EndpointFault, error_for, message_in

_END_OF_STREAM = "[DONE]"


@dataclass
class RequestedCall:
    id: str = ""
    name: str = ""
    arguments: str = ""


@dataclass
class Reply:
    """It is put together from the pieces of a stream. One that isn't streamed is a single piece."""

    content: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    refusal: str = ""
    calls: dict[int, RequestedCall] = field(default_factory=dict)
    """The tool calls by their index, which joins their pieces."""
    finish: str = ""
    usage: dict[str, Any] | None = None

    @property
    def answer(self) -> str:
        """The model's words, with a notice if the endpoint refused or filtered them."""
        content = "".join(self.content)
        if refused := self.refusal.strip():
            return with_notice(f"{refused}\n\n{content.strip()}", "refusal")
        return with_notice(content, self.finish)

    @property
    def out_of_tokens(self) -> bool:
        return Finish.of(self.finish) is Finish.LENGTH

    @property
    def whole(self) -> bool:
        """False also for a reason that we don't know, which may well mean that the answer was cut."""
        return Finish.of(self.finish) in (Finish.WHOLE, Finish.FILTER, Finish.REFUSAL)

    def add(self, payload: str, *, streamed: bool) -> None:
        document = decoded(payload)
        choices = at(document, "choices")
        choice = choices[0] if isinstance(choices, list) and choices else None
        self._add_message(at(choice, "delta") or at(choice, "message"), streamed=streamed)
        self.finish = word(choice, "finish_reason") or self.finish
        if isinstance(usage := at(document, "usage"), dict):
            self.usage = usage
        if error := at(document, "error") or at(choice, "error"):
            failure = {"error": error}
            if not is_policy_block(failure):
                said = message_in(json.dumps(failure, ensure_ascii=False))
                raise error_for(None, failure, f"the endpoint sent an error: {said}")
            self.finish = FILTER_FINISH
        elif not isinstance(choices, list) and not (streamed and isinstance(document, dict)):
            # With no length given, only this shows a cut.
            if document == payload and payload.startswith("{"):
                raise EndpointFault("the endpoint gave no whole reply: its JSON is cut off or broken")
            raise EvalsError(f"the endpoint's reply is not a chat completion: {payload}")

    def _add_message(self, message: Any, *, streamed: bool) -> None:
        given = at(message, "content")
        for part in given if isinstance(given, list) else [given]:
            if at(part, "type") in ("thinking", "reasoning"):
                thought = at(part, "thinking") or part
                self.reasoning += map(_words, thought if isinstance(thought, list) else [thought])
            else:
                self.content.append(_words(part))
            self.refusal += word(part, "refusal")
        self.refusal += word(message, "refusal")
        self.reasoning.append(word(message, "reasoning_content") or word(message, "reasoning"))
        calls = at(message, "tool_calls")
        for call in calls if isinstance(calls, list) else []:
            self._add_call(call, streamed=streamed)
        if function := at(message, "function_call"):
            self._add_call({"index": 0, "function": function}, streamed=streamed)

    def _add_call(self, given: Any, *, streamed: bool) -> None:
        calls, function = self.calls, at(given, "function") or at(given, "custom") or given
        index, name, call_id = at(given, "index"), word(function, "name"), word(given, "id")
        if not streamed:
            index = len(calls)
        elif not isinstance(index, int):
            index = len(calls) if name else len(calls) - 1
        call = calls.setdefault(index, RequestedCall())
        call.id, call.name = call.id or call_id, call.name or name
        for piece in (at(function, "arguments"), at(function, "input")):
            if piece is not None:
                call.arguments += piece if isinstance(piece, str) else json.dumps(piece, ensure_ascii=False)


def read_reply(body: str) -> Reply:
    """An error and half a stream are raised, so that neither passes for an answer."""
    streamed = re.match(r"\s*+(?:data|event|id|retry)?:", body) is not None
    payloads = _events(body) if streamed else [body.strip()]
    reply = Reply()
    for payload in payloads:
        if payload and payload != _END_OF_STREAM:
            reply.add(payload, streamed=streamed)
    if Finish.of(reply.finish) is Finish.BROKEN:
        raise EndpointFault(f'the endpoint broke off before the answer was whole, with "{reply.finish}"')
    if streamed and not reply.finish and _END_OF_STREAM not in payloads:
        raise EndpointFault("the endpoint broke off before the answer was whole")
    return reply


def _words(part: Any) -> str:
    return part if isinstance(part, str) else word(part, "text")


def _events(body: str) -> list[str]:
    return [line[5:].strip() for line in re.split(r"[\r\n]+", body) if line.startswith("data:")]
