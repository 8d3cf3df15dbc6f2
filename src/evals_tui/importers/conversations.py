"""Read a conversation as data sets and tools write it, in a sheet's cell or in a log."""

import json
from collections.abc import Sequence
from typing import Any

from evals_tui.errors import EvalsError
from evals_tui.importers.imported import Message
from evals_tui.importers.options import Role
from evals_tui.importers.sheets.rows import SheetRow, Table, nested
from evals_tui.responses.transcripts.messages import role_of
from evals_tui.responses.transcripts.values import as_text, at, first, listed, word
from evals_tui.safe_text import storable, tidy

TURN_KEYS = ("messages", "conversations", "conversation", "chat")
_API_ROLES = ("system", "developer", "user", "assistant", "tool", "function")


def turns_in(value: Any) -> list[Any]:
    """The items of a list, or of the list that an object has under a usual key. Either may be JSON text."""
    value = nested(value)
    return list(map(_plain_turn, listed(value) or listed(nested(first(value, *TURN_KEYS)))))


def is_turn(value: Any) -> bool:
    turn = _plain_turn(value)
    return bool(word(turn, "role") or word(turn, "from"))


def _plain_turn(turn: Any) -> Any:
    """A turn of another tool's spelling gets a `role` and a `content`. Anything else stays as it is."""
    if word(turn, "message.role"):  # Phoenix
        return {key.removeprefix("message."): value for key, value in turn.items()}
    if word(turn, "role"):
        if "content" in turn:
            return turn
        # Gemini has "parts", and OpenCompass a "prompt".
        return {"content" if key in ("parts", "prompt") else key: value for key, value in turn.items()}
    inner = first(turn, "kwargs", "data") or turn  # LangChain and Ragas
    if word(inner, "type") in ("system", "human", "ai", "tool") and "content" in inner:
        kept = {key: inner[key] for key in ("tool_calls", "tool_call_id") if inner.get(key)}
        return {"role": inner["type"], "content": inner["content"], **kept}
    return turn


def holds_messages(cell: object) -> bool:
    """Whether a cell is a conversation, a single message or a chat completion."""
    value = nested(cell)
    reply = at(next(iter(listed(at(value, "choices"))), None), "message")
    return any(map(role_of, (*turns_in(value)[:1], _plain_turn(value), reply)))


def as_messages(turns: Any) -> list[Message] | None:
    """A list of turns as OpenAI's chat API spells them; None for anything else."""
    return list(map(_as_message, turns)) if listed(turns) and all(map(is_turn, turns)) else None


def _as_message(turn: dict[str, Any]) -> Message:
    turn = _plain_turn(turn)
    if not word(turn, "role"):
        return {"role": role_of(turn) or turn["from"], "content": turn.get("value")}
    return turn if turn["role"] in _API_ROLES else {**turn, "role": role_of(turn) or turn["role"]}


def asking(prompt: str) -> list[Message]:
    return [{"role": "user", "content": prompt}]


def prompt_in(messages: Sequence[Message]) -> str:
    """The text of the last user turn."""
    asked = next((m.get("content") for m in reversed(messages) if m.get("role") == "user"), "")
    return tidy(storable(as_text(asked)))


def beyond_the_prompt(messages: Sequence[Message]) -> Sequence[Message]:
    """The messages, or none if the prompt is all there is."""
    alone = len(messages) == 1 and messages[0].get("role") == "user"
    return () if alone and isinstance(messages[0].get("content"), str) else messages


def conversation_in(table: Table, row: SheetRow) -> list[Message] | None:
    """The conversation that a sheet's row gives to a model, if it has one, less an old answer at its end."""
    # OpenAI's evals and many data sets write a prompt as messages.
    role = Role.PROMPT if as_messages(row.cells.get(table.places.get(Role.PROMPT, -1))) else Role.MESSAGES
    if not (cell := row.cells.get(table.places.get(role, -1))) or cell == "[]":
        return None
    if not (messages := as_messages(turns_in(cell))) or not _is_storable(messages):
        if Role.RESPONSE in table.places and role is Role.MESSAGES:
            return []  # An export of traces also has rows for tools and the like.
        raise EvalsError(
            f"{table.oddities.place(row.line)}: {table.title(role)} must be a JSON list such as "
            '[{"role": "user", "content": "..."}]'
        )
    while messages and messages[-1]["role"] == "assistant":
        table.oddities.add("the conversation ends in an answer, which is left out", row.line)
        messages.pop()
    return messages


def _is_storable(messages: list[Message]) -> bool:
    try:
        json.dumps(messages, ensure_ascii=False, allow_nan=False).encode()
    except (TypeError, ValueError):
        return False
    return True
