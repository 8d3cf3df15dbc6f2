"""What `chat` asks: a prompt or a conversation, with the system prompt and the tools on offer."""

import json
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from evals_tui.errors import EvalsError, about
from evals_tui.files import FILE_LIMIT, MIB, decode, read_text
from evals_tui.fixture.json_text import parse_json
from evals_tui.responses.transcripts.values import at, listed, word

Json = dict[str, Any]
OLD_LIMIT, NEW_LIMIT = "max_tokens", "max_completion_tokens"
"""Ollama reads only the old name, and ignores the new one in silence, so the old one is tried first."""
_NOT_SENT_ON = ("messages", "stream_options", "given_messages", "finish_reason", "usage")
"""The last three are in the transcript that `chat` prints, which may come back as its input."""
_A_CONVERSATION = '[{"role": "user", "content": "Hello"}]'


@dataclass(frozen=True)
class Request:
    messages: list[Json]
    fields: Json
    """The rest of the request's body. An option outranks `--body`, which outranks the fields on stdin."""

    @classmethod
    def read(cls, options: Namespace, stdin: bytes, folder: Path) -> Self:
        """Relative paths among the options start in `folder`."""
        system = options.system_file and read_text(folder / options.system_file, any_encoding=True).strip()
        tools = _read_tools(folder / options.tools) if options.tools else None
        if len(stdin) > FILE_LIMIT:
            raise EvalsError(f"the prompt is larger than the limit of {FILE_LIMIT // MIB} MiB")
        prompt = stdin.decode("utf-8-sig", errors="replace").rstrip("\r\n")
        if not prompt.strip():
            raise EvalsError("there is no prompt on stdin; pipe one in")
        messages, fields = (
            _conversation(stdin) if options.messages else ([{"role": "user", "content": prompt}], {})
        )
        if system:
            messages = [{"role": "system", "content": system}, *messages]
        fields |= {"stream": False, **options.body}
        if options.max_tokens:
            fields.pop(NEW_LIMIT, None)
        own = {
            "model": options.model,
            "tools": tools,
            "temperature": options.temperature,
            OLD_LIMIT: options.max_tokens,
        }
        return cls(messages, _given(fields | _given(own)))

    @property
    def max_tokens(self) -> int | None:
        limit = self.fields.get(OLD_LIMIT, self.fields.get(NEW_LIMIT))
        return limit if isinstance(limit, int) else None

    def withholds(self, tool: str) -> bool:
        """Whether functions are on offer, and none of them has this name."""
        offered = [
            word(at(each, "function") or at(each, "custom"), "name")
            for each in listed(self.fields.get("tools"))
        ]
        return bool(offered) and all(offered) and tool not in offered

    def to_json(self, limit_name: str) -> bytes:
        fields = {limit_name if key == OLD_LIMIT else key: value for key, value in self.fields.items()}
        return json.dumps({**fields, "messages": self.messages}).encode()


def _given(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value is not None}


def _read_tools(path: Path) -> list[Json]:
    text = read_text(path)
    with about(f"--tools: {path}"):
        document = parse_json(text)
        return _tools(document.get("tools", [document]) if isinstance(document, dict) else document)


def _conversation(stdin: bytes) -> tuple[list[Json], Json]:
    """Its messages, and the other fields of a request that come with it, such as `tools` or `seed`."""
    with about("--messages: stdin"):
        document = parse_json(decode(stdin))
        given = document if isinstance(document, dict) else {"messages": document}
        messages = given.get("messages")
        if not isinstance(messages, list) or not messages:
            raise EvalsError(f"expected a list of messages, such as {_A_CONVERSATION}")
        for number, message in enumerate(messages, 1):
            if not isinstance(message, dict) or not isinstance(message.get("role"), str):
                raise EvalsError(f'message {number} has no "role"; write it as in {_A_CONVERSATION}')
        fields = {key: value for key, value in given.items() if key not in _NOT_SENT_ON}
        return messages, fields | {"tools": _tools(given["tools"]) if given.get("tools") else None}


def _tools(given: object) -> list[Json]:
    """In OpenAI's form. A bare function is wrapped, also one that names its schema as Claude or MCP does."""
    if not isinstance(given, list) or not given:
        raise EvalsError('expected a list of tools, each with a "name" and its "parameters"')
    tools = []
    for number, tool in enumerate(given, 1):
        function = tool.get("function", tool) if isinstance(tool, dict) else None
        if isinstance(tool, dict) and tool.get("type") not in (None, "function"):
            tools.append(tool)  # One of the endpoint's own, which only it can check.
        elif isinstance(function, dict) and isinstance(function.get("name"), str) and function["name"]:
            function = {
                "parameters" if key in ("input_schema", "inputSchema") else key: value
                for key, value in function.items()
                if key != "type"
            }
            tools.append({"type": "function", "function": function})
        else:
            raise EvalsError(f'tool {number} has no "name"')
    return tools
