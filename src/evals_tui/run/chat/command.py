"""All that `chat` does between its input and its output, whether in its own process or in the runner's."""

import json
from argparse import Namespace
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from evals_tui.errors import EvalsError
from evals_tui.run.chat.client import Connection
from evals_tui.run.chat.endpoint import Endpoint
from evals_tui.run.chat.faults import EndpointFault, Retries
from evals_tui.run.chat.options import CALL_MARKER, CUT_MARKER, DOWN_MARKER
from evals_tui.run.chat.reply import Reply
from evals_tui.run.chat.request import Json, Request
from evals_tui.safe_text import one_line

_LONGEST_MESSAGE = 1000
_FAILED = 2


class Printed(NamedTuple):
    exit_code: int
    output: str
    message: str
    """One line for stderr. Its start is always our own words, so no outside text can pass for a marker."""

    @property
    def stdout(self) -> bytes:
        """The output, in UTF-8 whatever the locale."""
        return f"{self.output}\n".encode(errors="backslashreplace") if self.output else b""


class Chat:
    """One call of `chat`. Making it checks the input, and nothing is sent until `run`."""

    def __init__(
        self,
        options: Namespace,
        read_stdin: Callable[[], bytes],
        folder: Path,
        environment: Mapping[str, str],
    ) -> None:
        self.endpoint = Endpoint.of(options, environment)
        self._request = Request.read(options, read_stdin(), folder)
        self._as_transcript: bool = options.transcript
        self._retries = Retries(environment)

    def run_alone(self) -> Printed:
        with ExitStack() as stack:
            return self.run(lambda endpoint: stack.enter_context(closing(Connection(endpoint))))

    def run(self, connect: Callable[[Endpoint], Connection]) -> Printed:
        """Nothing that it prints holds the key."""
        try:
            printed = self._printed(connect(self.endpoint).ask(self._request, self._retries))
        except EndpointFault as fault:
            printed = Printed(_FAILED, "", f"{DOWN_MARKER}: {fault}")
        except EvalsError as error:
            printed = Printed(_FAILED, "", str(error))
        masked = self.endpoint.masked
        # Masked before it is cut, as half a key would not be recognised.
        message = one_line(masked(printed.message), _LONGEST_MESSAGE)
        return Printed(printed.exit_code, masked(printed.output), message)

    def _printed(self, reply: Reply) -> Printed:
        limit = self._request.max_tokens
        answer = reply.answer
        if not answer.strip() and not reply.calls:
            advice = "; it ran out of tokens, so raise --max-tokens" if reply.out_of_tokens else ""
            raise EvalsError(f"the endpoint gave an empty answer{advice}")
        output = self._transcript(reply, answer) if self._as_transcript else _plain(reply, answer)
        if reply.out_of_tokens and not limit:
            advice = "give --max-tokens to allow a longer one, or to accept one that is cut"
            return Printed(
                _FAILED, output, f"{CUT_MARKER}: the endpoint's own limit cut the answer; {advice}"
            )
        if reply.out_of_tokens:
            return Printed(0, output, f"{CUT_MARKER}: the answer was cut at --max-tokens {limit}")
        if not reply.whole:
            return Printed(0, output, f'{CUT_MARKER}: the answer may be cut: it ended with "{reply.finish}"')
        if not answer.strip() and not ("tools" in self._request.fields or self._as_transcript):
            return Printed(_FAILED, output, "the endpoint gave an empty answer; it called a tool")
        return Printed(0, output, "")

    def _transcript(self, reply: Reply, answer: str) -> str:
        request = self._request
        calls = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            | ({"ran": False} if request.withholds(call.name) else {})
            for call in reply.calls.values()
        ]
        extras = _filled({"reasoning_content": "".join(reply.reasoning), "tool_calls": calls})
        transcript = {
            "model": request.fields["model"],
            "messages": [*request.messages, {"role": "assistant", "content": answer, **extras}],
            "given_messages": len(request.messages),
            "finish_reason": _finish_reason(reply),
            **_filled({"max_tokens": request.max_tokens, "usage": reply.usage}),
        }
        return json.dumps(transcript, ensure_ascii=False)


def _finish_reason(reply: Reply) -> str:
    """In the words that readers of transcripts know. Some endpoints say `stop` after a tool call."""
    if reply.out_of_tokens:
        return "length"
    return "tool_calls" if reply.calls else reply.finish or "stop"


def _plain(reply: Reply, answer: str) -> str:
    calls = "\n".join(
        " ".join(f"{CALL_MARKER} {c.name} {c.arguments}".splitlines()) for c in reply.calls.values()
    )
    return f"{answer.strip()}\n\n{calls}".lstrip() if calls else answer.removesuffix("\n")


def _filled(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value}
