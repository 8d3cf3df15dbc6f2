"""What a trial's record keeps of a transcript, for scoring and reports. The whole of it is in its stdout."""

from typing import Any, Self

from evals_tui.fixture.base import Model
from evals_tui.responses.transcripts.model import Transcript, Usage

_ROOM_FOR_ARGUMENTS = 500_000
"""In characters, for all the calls of a trial: every command reads the records of the run that it scores."""


class CallRecord(Model):
    name: str
    arguments: Any
    """A JSON value; or the start of its text, if the trial's calls are too long to keep."""


class TranscriptRecord(Model):
    tool_calls: tuple[CallRecord, ...] = ()
    calls_in_doubt: bool = False
    """There may have been more calls than these."""
    did_more: bool = False
    """Before its final answer the agent spoke or called a tool, or may have."""
    usage: Usage | None = None
    fault: str | None = None
    """Why it is no whole, successful transcript."""
    fallback: str | None = None
    """The model that answered in place of the one that was asked."""

    @classmethod
    def of(cls, transcript: Transcript) -> Self:
        calls = transcript.tool_calls
        texts = [call.arguments_text for call in calls]
        room = _ROOM_FOR_ARGUMENTS
        share = room // len(calls) if sum(map(len, texts)) > room else room
        return cls(
            tool_calls=tuple(
                CallRecord(
                    name=call.name,
                    arguments=call.arguments if len(text) <= share else f"{text[:share]} [... cut]",
                )
                for call, text in zip(calls, texts, strict=True)
            ),
            calls_in_doubt=bool(transcript.calls_in_doubt or transcript.error),
            did_more=bool(transcript.conduct) or not transcript.lists_calls,
            usage=transcript.usage,
            fault=transcript.fault and transcript.fault[:1000],
            fallback=transcript.fallback and transcript.fallback[:200],
        )
