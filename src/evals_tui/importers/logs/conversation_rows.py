"""Rows of `messages`, or of ShareGPT. A row is a case, and its last assistant turn is the answer."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Any

from evals_tui.importers.conversations import (
    TURN_KEYS,
    as_messages,
    asking,
    holds_messages,
    is_turn,
    turns_in,
)
from evals_tui.importers.imported import Oddities
from evals_tui.importers.input_file import JsonRow
from evals_tui.importers.logs.reader import Log, LogFile, Sample, mapping
from evals_tui.importers.logs.transcript_files import outcome_of, sample_of
from evals_tui.importers.options import Role
from evals_tui.importers.sheets.columns import Header, UnclearColumns, plain
from evals_tui.importers.sheets.formats import read_table
from evals_tui.importers.sheets.reading import PREDICTION
from evals_tui.importers.sheets.rows import SheetRow, nested
from evals_tui.responses.transcripts.formats import read_document
from evals_tui.responses.transcripts.messages import role_of
from evals_tui.responses.transcripts.model import HANDED_OVER, Transcript
from evals_tui.responses.transcripts.values import as_text, at, first, listed, word
from evals_tui.workspace.recorded import NoResponse

_ASKED_KEYS = ("prompt", "input", "request")
_REPLY_KEYS = ("response", "completion", "output")
_IDS = ("id", "conversation_id", "prompt_id", "custom_id")
_OF_THE_TRANSCRIPT = ("system", "usage", "finish_reason", "error", "given_messages", "max_tokens")


def read(source: LogFile) -> Log | None:
    """The rows may be the file's lines, the items of its list, or those of the one list that it holds."""
    head = source.head
    keys = [key for key, value in mapping(head).items() if listed(value) and _is_conversation(value[0])]
    if _is_conversation(head):
        row, rows = head, source.values
    elif len(keys) == 1:
        row, rows = head[keys[0]][0], lambda: source.items_of(at(v, keys[0]) for _, v in source.values())
    else:
        row, rows = source.first_row, source.rows
    # A row whose response is plain text in a column of its own belongs to a sheet.
    cells = mapping((listed(row) or [row])[0])
    predicted = any(PREDICTION.fullmatch(plain(key)) and " " in word(cells, key) for key in cells)
    has_response = predicted or Role.RESPONSE in Header(list(cells), source.options).found
    of_a_sheet = has_response and not _reply_in(row)
    if of_a_sheet or not _is_conversation(row):
        return None
    return Log("conversations, one to a row", _samples(source, rows()), flag="--prompt", has_rows=True)


def read_column(source: LogFile) -> Log | None:
    """A sheet whose `--messages-column` holds the answers too, as no other column has them as text."""
    options = replace(source.options, required=(Role.PROMPT,), optional=(Role.MESSAGES, Role.RESPONSE))
    if Role.MESSAGES not in options.named or Role.RESPONSE in options.named:
        return None
    table = read_table(source.file, options)
    places, rows = table.places, list(table.rows)
    replies = (table.cell(row, Role.RESPONSE) for row in rows)
    if any(isinstance(reply, str) and not holds_messages(reply) for reply in replies):
        return None
    keys = dict(enumerate(table.names))
    roles = {Role.ID, Role.RESPONSE, *options.named.keys() & {Role.PROMPT}}
    keys |= {at: role.value for role, at in places.items() if role in roles}
    keys.pop(places[Role.MESSAGES])

    def record(row: SheetRow) -> dict[str, Any]:
        turns = as_messages(turns_in(table.cell(row, Role.MESSAGES))) or []
        cells = {keys[at]: nested(cell) for at, cell in row.cells.items() if at in keys}
        return {**cells, "messages": turns}

    source.oddities = table.oddities
    source.facts += [fact for fact in table.facts if fact not in source.file.facts]
    samples = _samples(source, (JsonRow(row.line, record(row)) for row in rows))
    title = f"conversations in the column {table.title(Role.MESSAGES)}"
    return Log(title, samples, flag="--prompt", has_rows=True)


def _is_conversation(row: Any) -> bool:
    return any(map(is_turn, _turns(row)[:1]))


def _turns(row: Any) -> list[Any]:
    """A row's turns, with the question and the answer joined where it keeps them apart."""
    turns = turns_in(row)
    if not (reply := _reply_in(row)):
        return turns
    asked = first(row, *_ASKED_KEYS)
    turns = (
        turns or listed(at(asked, "messages") or asked) or (asking(asked) if isinstance(asked, str) else [])
    )
    return turns if turns[-len(reply) :] == reply else [*turns, *reply]


def _reply_in(row: Any) -> list[Any]:
    """The messages of an answer that is kept beside its question: as they are, or in a chat completion."""
    value = first(row, *_REPLY_KEYS)
    if len(choices := listed(at(value, "choices"))) == 1:
        ending = {"finish_reason": at(choices[0], "finish_reason"), "usage": value.get("usage")}
        value = {**mapping(at(choices[0], "message")), **ending}
    messages = listed(value) or [value]
    return messages if role_of(messages[0]) == "assistant" else []


def _samples(source: LogFile, rows: Iterator[JsonRow]) -> Iterator[Sample]:
    samples = filter(None, (_sample(line, row, source.oddities, source.options.prompt) for line, row in rows))
    if not (sample := next(samples, None)):
        raise UnclearColumns(
            "has no conversation with both a prompt and an answer. Give a missing prompt with --prompt; "
            "to ask for answers, use from-prompts"
        )
    yield sample
    yield from samples


def _sample(line: int, row: Any, oddities: Oddities, prompt: str | None) -> Sample | None:
    if not _is_conversation(row):
        oddities.add("no conversation, so left out", line)
        return None
    turns, rest = _turns(row), mapping(row)
    read = _transcript(turns, rest)
    if not isinstance(outcome_of(read), NoResponse):
        speakers = list(map(role_of, turns))
        if set(speakers) <= {"user", "system"}:
            oddities.add("no answer, so left out", line)
            return None
        if unanswered := len(list(takewhile("user".__eq__, reversed(speakers)))):
            oddities.add("it ends with the user's turn, so that turn is left out", line)
            read = _transcript(turns[:-unanswered], rest)
    name = as_text(first(row, *_IDS)) or None
    if not (sample := sample_of(line, name, read, read.steps, prompt or word(row, "prompt"))):
        oddities.add("no user's turn and no --prompt, so left out", line)
        return None
    used = (*TURN_KEYS, *_IDS, *_OF_THE_TRANSCRIPT, *((*_ASKED_KEYS, *_REPLY_KEYS) if _reply_in(row) else ()))
    metadata = {key: value for key, value in rest.items() if key not in used}
    if inner := mapping(metadata.get("metadata")):
        del metadata["metadata"]
    return replace(sample, metadata=inner | metadata)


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
