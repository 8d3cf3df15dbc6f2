"""What `chat` asks: a prompt or a conversation, with the system prompt and the tools on offer."""

import json
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from evals_tui.errors import EvalsError
from evals_tui.files import FILE_LIMIT, MIB, decode, read_text

Json = dict[str, Any]
_A_CONVERSATION = '[{"role": "user", "content": "Hello"}]'


@dataclass(frozen=True)
class Question:
    model: str
    messages: list[Json]
    tools: list[Json] | None
    temperature: float | None
    max_tokens: int | None

    @classmethod
    def read(cls, options: Namespace, stdin: bytes, folder: Path) -> Self:
        """Relative paths among the options start in `folder`."""
        system = options.system_file and read_text(folder / options.system_file, any_encoding=True).strip()
        tools = read_tools(folder / options.tools) if options.tools else None
        if len(stdin) > FILE_LIMIT:
            raise EvalsError(f"the prompt is larger than the limit of {FILE_LIMIT // MIB} MiB")
        prompt = stdin.decode("utf-8-sig", errors="replace").rstrip("\r\n")
        if not prompt.strip():
            raise EvalsError("there is no prompt on stdin; pipe one in")
        messages = [{"role": "user", "content": prompt}]
        if options.messages:
            messages, own_tools = _conversation(stdin)
            tools = tools or own_tools
        if system:
            messages = [{"role": "system", "content": system}, *messages]
        return cls(options.model, messages, tools, options.temperature, options.max_tokens)

    def to_json(self, limit_name: str) -> bytes:
        body = {
            "model": self.model,
            "messages": self.messages,
            "stream": False,
            "tools": self.tools,
            "temperature": self.temperature,
            limit_name: self.max_tokens,
        }
        return json.dumps({key: value for key, value in body.items() if value is not None}).encode()


def read_tools(path: Path) -> list[Json]:
    text = read_text(path)
    try:
        document = _parsed(text)
        return _tools(document.get("tools", [document]) if isinstance(document, dict) else document)
    except EvalsError as error:
        raise EvalsError(f"--tools: {path}: {error}") from error


def _conversation(stdin: bytes) -> tuple[list[Json], list[Json] | None]:
    """Its messages, and the tools that come with it, as they do in a row of a fine-tuning file."""
    try:
        document = _parsed(decode(stdin))
        given = document if isinstance(document, dict) else {"messages": document}
        messages = given.get("messages")
        if not isinstance(messages, list) or not messages:
            raise EvalsError(f"expected a list of messages, such as {_A_CONVERSATION}")
        for number, message in enumerate(messages, 1):
            if not isinstance(message, dict) or not isinstance(message.get("role"), str):
                raise EvalsError(f'message {number} has no "role"; write it as in {_A_CONVERSATION}')
        return messages, _tools(given["tools"]) if given.get("tools") else None
    except EvalsError as error:
        raise EvalsError(f"--messages: stdin: {error}") from error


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


def _parsed(text: str) -> Any:
    try:
        document = json.loads(text)
        json.dumps(document, allow_nan=False)
    except json.JSONDecodeError as error:
        raise EvalsError(f"line {error.lineno}, column {error.colno}: is not JSON: {error.msg}") from error
    except (ValueError, RecursionError) as error:
        raise EvalsError("is nested too deeply, or holds a number that JSON can't carry") from error
    return document
