"""What every reader of a log gives: a sample for each response."""

import json
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from evals_tui.fixture.should import Should
from evals_tui.importers.imported import Fact, Message, Score
from evals_tui.importers.oddities import Oddities
from evals_tui.responses.blocks import FILTER_FINISH, is_policy_block, with_notice
from evals_tui.responses.transcripts.builder import Builder
from evals_tui.responses.transcripts.formats import read_document
from evals_tui.responses.transcripts.model import HANDED_OVER, Transcript, Usage
from evals_tui.responses.transcripts.values import error_text, first, word


@dataclass(frozen=True)
class Failure:
    """Why a sample has no response."""

    cause: str


@dataclass(frozen=True)
class Sample:
    line: int
    """Its place in the log, in the unit of the log's `oddities`."""
    case: Hashable
    """Samples of a run that agree in this are the trials of one case."""
    id: str | None
    asked: Sequence[Message]
    """What the case asks. Its last user turn is the prompt."""
    response: Transcript | str | Failure
    metadata: Mapping[str, object] = field(default_factory=dict)
    scores: Sequence[Score] = ()
    run: str | None = None
    unseen: object = None
    """Whatever else the model was given. Responses that differ in it don't share verdicts."""


@dataclass
class Log:
    """A reader may add to the facts and the warnings while its samples are taken."""

    format: str
    samples: Iterable[Sample]
    oddities: Oddities
    facts: list[Fact] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    should: Should | None = Should.ANSWER
    """For the samples that don't say."""
    takes_prompt: bool = False
    has_rows: bool = False
    """Each sample's metadata is the rest of its row, which may hold a verdict on the response."""


def asking(prompt: str) -> list[Message]:
    return [{"role": "user", "content": prompt}]


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def one_reply(asked: Sequence[Message], reply: Sequence[Any], finish: str, usage: Usage | None) -> Transcript:
    """Of one call to a model, whose tool calls nobody ran."""
    messages = [*asked, *reply]
    read = read_document({"messages": messages, "given_messages": len(asked), "finish_reason": HANDED_OVER})
    refused = any(word(message, "refusal") for message in reply)
    finish = "refusal" if refused else HANDED_OVER if read.tool_calls and finish in ("", "stop") else finish
    return ended(replace(read, usage=usage), finish)


def ended(transcript: Transcript, finish: str) -> Transcript:
    """A content filter reads as a refusal, as it does in `chat`."""
    answer = with_notice(transcript.answer, finish)
    error = transcript.error if answer == transcript.answer else None
    return replace(transcript, answer=answer, error=error, finish_reason=finish or None)


def failed(asked: Sequence[Message], error: Any) -> Transcript | Failure:
    """`error` is an object, or a text that may end in one."""
    if is_policy_block(error):
        return one_reply(asked, [{"role": "assistant", "content": ""}], FILTER_FINISH, None)
    words = error if isinstance(error, str) else error_text(error)
    code = first(first(error, "error") or error, "code")
    return Failure(f"{code}: {words}" if isinstance(code, str) else words or "an error with no cause")


def spoken(text: str) -> str:
    """An answer without the reasoning that opens it."""
    builder = Builder()
    builder.say("assistant", text)
    return builder.answer


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
