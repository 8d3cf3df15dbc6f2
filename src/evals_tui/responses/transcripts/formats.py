"""Recognise a transcript's format from its content, and read it."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from evals_tui.responses.transcripts import atif, claude_code, codex, gemini_cli, messages
from evals_tui.responses.transcripts.builder import Builder
from evals_tui.responses.transcripts.model import Transcript, TranscriptError
from evals_tui.responses.transcripts.values import Event, printed_values


class Format(NamedTuple):
    name: str
    recognises: Callable[[Event], bool]
    read: Callable[[list[Any], Builder], None]


# Messages come last, as the events of other formats have a `role` too.
_FORMATS = (
    Format("ATIF", atif.recognises, atif.read),
    Format("Claude Code", claude_code.recognises, claude_code.read),
    Format("Codex", codex.recognises, codex.read),
    Format("Gemini CLI", gemini_cli.recognises, gemini_cli.read),
    Format("ShareGPT", messages.recognises_sharegpt, messages.read_sharegpt),
    Format("OpenAI-style messages", messages.recognises, messages.read),
)
_OPENING = re.compile(
    rb'\s*+[\[{].*?"(?:role|from|type|session_id|stats|steps|schema_version)"\s*+:', re.DOTALL
)
_OPENING_BYTES = 65_536


def read_transcript(text: str) -> Transcript:
    """Raises `TranscriptError` for text that is no transcript. A damaged one gives its start and an error."""
    values: list[Any] = []
    try:
        for value in printed_values(text):
            values.append(value)
    except TranscriptError as error:
        return _read(values, str(error))
    return _read(values)


def looks_like_transcript(output: bytes) -> bool:
    """Whether to hint that it is one. Most output is ruled out by its first bytes, without being parsed."""
    if not _OPENING.match(output, 0, _OPENING_BYTES):
        return False
    try:
        transcript = read_transcript(output.decode(errors="replace"))
    except TranscriptError:
        return False
    return bool(transcript.answer or transcript.conduct)


def read_document(document: Any) -> Transcript:
    """Read a transcript from parsed JSON, such as a list of messages in another tool's log."""
    return _read([document])


def _read(values: list[Any], fault: str | None = None) -> Transcript:
    events = [event for value in values for event in (value if isinstance(value, list) else [value])]
    known = (f for event in events if isinstance(event, dict) for f in _FORMATS if f.recognises(event))
    if (found := next(known, None)) is None:
        names = ", ".join(known.name for known in _FORMATS)
        raise TranscriptError(fault or (f"it is in no known format ({names})" if events else "it is empty"))
    builder = Builder()
    builder.error = fault
    try:
        found.read(events, builder)
    except TranscriptError as error:
        builder.answer_at = None
        builder.fail(f"it can't be read as {found.name}: {error}")
    return builder.transcript()
