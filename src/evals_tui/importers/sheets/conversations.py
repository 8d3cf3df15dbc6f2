"""Read a `messages` cell: a conversation to give to a model."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from evals_tui.errors import EvalsError
from evals_tui.importers.imported import Message
from evals_tui.importers.sheets.columns import Role
from evals_tui.importers.sheets.jsonl import SHEET_JSON
from evals_tui.importers.sheets.rows import Row, Table
from evals_tui.responses.transcripts.messages import role_of
from evals_tui.responses.transcripts.values import as_text, word
from evals_tui.safe_text import storable, tidy

_API_ROLES = ("developer", "function")
"""An endpoint knows these by their own names."""


class Conversation(NamedTuple):
    prompt: str
    messages: Sequence[Message]


def read_conversation(table: Table, row: Row) -> Conversation | None:
    """None if the row has none. Whatever follows the last user turn is an old answer, and is left out."""
    value = row.cells.get(table.places.get(Role.MESSAGES, -1))
    prompt = row.cells.get(table.places.get(Role.PROMPT, -1))
    if is_conversation(prompt):  # As OpenAI's evals and many data sets write a prompt.
        value = prompt
    if not value:
        return None
    title = table.title(Role.PROMPT if value is prompt else Role.MESSAGES)
    problem = EvalsError(
        f"{table.oddities.place(row.line)}: {title} must be a JSON list such as "
        '[{"role": "user", "content": "..."}]'
    )
    try:
        value = SHEET_JSON.parse(value) if isinstance(value, str) else value
        value = value.get("messages") if isinstance(value, dict) else value
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except (EvalsError, TypeError, ValueError) as error:
        raise problem from error
    if not isinstance(value, list) or not all(isinstance(m, dict) and "role" in m for m in value):
        raise problem
    messages = [m if m["role"] in _API_ROLES else {**m, "role": role_of(m) or m["role"]} for m in value]
    while messages and role_of(messages[-1]) == "assistant":
        messages.pop()
    if len(messages) < len(value):
        table.oddities.add("the conversation ends in an answer, which is left out", row.line)
    return Conversation(prompt_in(messages), beyond_the_prompt(messages))


def is_conversation(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(word(message, "role") for message in value)


def prompt_in(messages: Sequence[Message]) -> str:
    """The last user turn."""
    asked = next((m.get("content") for m in reversed(messages) if role_of(m) == "user"), "")
    return tidy(storable(as_text(asked)))


def beyond_the_prompt(messages: Sequence[Message]) -> Sequence[Message]:
    """The messages, or none if the prompt is all there is."""
    alone = len(messages) == 1 and role_of(messages[0]) == "user"
    return () if alone and isinstance(messages[0].get("content"), str) else messages
