"""Rows of `messages`, or of ShareGPT. A row is a case, and its last assistant turn is the answer."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Any

from evals_tui.errors import EvalsError
from evals_tui.importers.logs.entries import Entry
from evals_tui.importers.logs.samples import Failure, Log, Sample, asking, listed, mapping
from evals_tui.importers.logs.transcript_files import outcome_of, sample_of
from evals_tui.importers.oddities import Oddities
from evals_tui.importers.sheets.columns import plain
from evals_tui.responses.transcripts.formats import read_document
from evals_tui.responses.transcripts.model import HANDED_OVER, Transcript
from evals_tui.responses.transcripts.values import as_text, at, decoded, first, word

_KEYS = ("messages", "conversations", "conversation", "chat")
_ASKED_KEYS = ("prompt", "input", "request")
_REPLY_KEYS = ("response", "completion", "output")
_OTHER_NAMES = {"human": "user", **dict.fromkeys(("gpt", "ai", "bot", "model"), "assistant")}
_IDS = ("id", "conversation_id", "prompt_id", "custom_id")
_OF_THE_TRANSCRIPT = ("system", "usage", "finish_reason", "error", "given_messages", "max_tokens")


def recognises(row: Any) -> bool:
    return any(word(turn, "role") or word(turn, "from") for turn in _turns(row)[:1])


def _turns(row: Any) -> list[Any]:
    turns = listed(row) or listed(decoded(first(row, *_KEYS)))
    if not (reply := reply_in(row)):
        return turns
    asked = first(row, *_ASKED_KEYS)
    turns = (
        turns or listed(at(asked, "messages") or asked) or (asking(asked) if isinstance(asked, str) else [])
    )
    return turns if turns[-len(reply) :] == reply else [*turns, *reply]


def reply_in(row: Any) -> list[Any]:
    """The messages of an answer that is kept beside its question: as they are, or in a chat completion."""
    value = first(row, *_REPLY_KEYS)
    if len(choices := listed(at(value, "choices"))) == 1:
        ending = {"finish_reason": at(choices[0], "finish_reason"), "usage": value.get("usage")}
        value = {**mapping(at(choices[0], "message")), **ending}
    messages = listed(value) or [value]
    return messages if word(messages[0], "role") == "assistant" else []


def read(rows: Iterator[Entry], oddities: Oddities, prompt: str | None) -> Log:
    def samples() -> Iterator[Sample]:
        found = False
        for line, row in rows:
            if sample := _sample(line, row, oddities, prompt):
                found = True
                yield sample
        if not found:
            raise EvalsError(
                "has no conversation with both a prompt and an answer. Give a missing prompt with --prompt; "
                "to ask for answers, use from-prompts"
            )

    return Log("conversations, one to a row", samples(), oddities, takes_prompt=True, has_rows=True)


def _sample(line: int, row: Any, oddities: Oddities, prompt: str | None) -> Sample | None:
    if not recognises(row):
        oddities.add("no conversation, so left out", line)
        return None
    turns, rest = list(map(_with_plain_role, _turns(row))), mapping(row)
    read = _transcript(turns, rest)
    if not isinstance(outcome_of(read), Failure):
        speakers = [as_text(first(turn, "role", "from")) for turn in turns]
        if set(speakers) <= {"user", "system", "developer"}:
            oddities.add("no answer, so left out", line)
            return None
        if unanswered := len(list(takewhile("user".__eq__, reversed(speakers)))):
            oddities.add("it ends with the user's turn, so that turn is left out", line)
            read = _transcript(turns[:-unanswered], rest)
    name = as_text(first(row, *_IDS)) or None
    if not (sample := sample_of(line, name, read, read.steps, prompt or word(row, "prompt"))):
        oddities.add("no user's turn and no --prompt, so left out", line)
        return None
    used = (*_KEYS, *_IDS, *_OF_THE_TRANSCRIPT, *((*_ASKED_KEYS, *_REPLY_KEYS) if reply_in(row) else ()))
    metadata = {key: value for key, value in rest.items() if key not in used}
    if inner := mapping(metadata.get("metadata")):
        del metadata["metadata"]
    return replace(sample, metadata=inner | metadata)


def _with_plain_role(turn: Any) -> Any:
    """Data sets also write "User", "human" and "gpt"."""
    key = "role" if word(turn, "role") else "from"
    role = plain(word(turn, key)[:50])
    role = _OTHER_NAMES.get(role, role)
    return {**turn, key: role} if role in ("system", "user", "assistant", "tool") else turn


def _transcript(turns: list[Any], row: dict[str, Any]) -> Transcript:
    document = {key: row[key] for key in _OF_THE_TRANSCRIPT if key in row}
    if word(turns[0], "role"):
        system = [{"role": "system", "content": row["system"]}] if "system" in row else []
        document["messages"] = [*system, *turns]
    else:
        document["conversations"] = turns
    read = read_document(document)
    if read.error and read.tool_calls and read.tool_calls[-1].result is None:
        return read_document({**document, "finish_reason": HANDED_OVER})  # A row may end at a call.
    return replace(read, finish_reason="refusal") if word(turns[-1], "refusal") else read
