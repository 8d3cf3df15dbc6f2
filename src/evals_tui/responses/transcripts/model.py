"""The one model that every format is read into."""

import json
import re
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal, Self

from evals_tui.errors import EvalsError

Role = Literal["system", "user", "assistant"]

HANDED_OVER = "tool_calls"
"""The finish reason of a model that ends on purpose with calls, which are its caller's to run."""
ANOTHER_MODEL = "another model"
"""A transcript's `fallback` where the log doesn't name the model."""
_CALL_IN_TEXT = re.compile(r"<tool_call>\s*+[{<]")


class Finish(Enum):
    WHOLE = r"|stop(?:_sequence)?|eos(?:_token)?|end(?:_turn)?|completed?|tool_(?:calls|use)|function_call"
    LENGTH = r"length|model_length|max_tokens|max_output_tokens|model_context_window_exceeded"
    FILTER = (
        r"content_filter.*|(?:image_)?(?:safety|prohibited_content|recitation)|blocklist|spii"
        r"|guardrail_intervened|sensitive|model_armor|error_toxic"
    )
    REFUSAL = r"refusal"
    BROKEN = r"abort(?:ed)?|insufficient_system_resource|(?:network_)?error|cancell?ed|timeout"
    UNKNOWN = r".*"

    @classmethod
    def of(cls, reason: str | None) -> Self:
        return next(each for each in cls if re.fullmatch(each.value, (reason or "").lower(), re.DOTALL))


class ReportedError(str):
    """A transcript's `error` where the agent itself reported one, as opposed to a cut or a missing end."""

    PREFIX = "it ends in an error: "

    @property
    def cause(self) -> str:
        return self.removeprefix(self.PREFIX)


class TranscriptError(EvalsError):
    """The text is no transcript, or a part of it has a shape that its format doesn't allow."""


@dataclass(frozen=True)
class Turn:
    role: Role
    text: str
    retracted: bool = False
    """The agent took it back, because a second model answered in place of the one that wrote it."""


@dataclass(frozen=True)
class Reasoning:
    text: str


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Any
    """A JSON value, usually an object."""
    result: str | None = None
    """None if the call was never answered."""
    failed: bool = False
    ran: bool = True
    """False if it was denied, or names no tool that the agent has."""
    hides_failure: bool = field(default=False, compare=False)
    """The agent reports such a call as a success whatever came of it."""

    @property
    def ok(self) -> bool | None:
        """Whether it worked; None if the transcript doesn't tell."""
        if self.failed or not self.ran:
            return False
        return None if self.result is None or self.hides_failure else True

    @property
    def arguments_text(self) -> str:
        given = self.arguments
        return given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)


@dataclass(frozen=True)
class UnknownEvent:
    """Something that the reader doesn't know. It is kept, so that a reviewer sees it."""

    kind: str
    text: str
    may_be_call: bool = False


Step = Turn | Reasoning | ToolCall | UnknownEvent


@dataclass(frozen=True)
class Usage:
    """None stands for a figure that the transcript doesn't give. Input includes cached tokens."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None

    @property
    def tokens(self) -> int | None:
        if self.input_tokens is None or self.output_tokens is None:
            return None
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True)
class Transcript:
    steps: tuple[Step, ...] = ()
    """All that happened before the final answer, in order."""
    answer: str = ""
    usage: Usage | None = None
    error: str | None = None
    """Why it is no whole, successful transcript: the agent's error, a cut, or a missing end."""
    finish_reason: str | None = None
    lists_calls: bool = True
    """False for a format that gives the answer and leaves out the calls that led to it."""
    given: int = 0
    """How many of the first steps are the conversation that the agent was given."""
    max_tokens: int | None = None
    """The limit that the caller set on the answer."""
    fallback: str | None = None
    """The model that answered in place of the one that was asked, as after a refusal."""

    @property
    def fault(self) -> str | None:
        """Why it can't pass a trial. An answer may end at a limit only if its caller chose that limit."""
        finish = Finish.of(self.finish_reason)
        if finish is Finish.BROKEN:
            return self.error or f'it broke off, with "{self.finish_reason}"'
        cut = finish is Finish.LENGTH and self.max_tokens is None
        return self.error or ("it is cut: the model ran out of tokens" if cut else None)

    @property
    def own_steps(self) -> tuple[Step, ...]:
        return self.steps[self.given :]

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        return tuple(step for step in self.own_steps if isinstance(step, ToolCall))

    @property
    def unknown_events(self) -> tuple[UnknownEvent, ...]:
        return tuple(step for step in self.own_steps if isinstance(step, UnknownEvent))

    @property
    def calls_in_doubt(self) -> str | None:
        """Why `tool_calls` may not be all of them."""
        if not self.lists_calls:
            return "this format leaves the calls out; use the agent's stream-json"
        said = (step.text for step in self.conduct if isinstance(step, Turn))
        if any(map(_CALL_IN_TEXT.search, (*said, self.answer))):
            return "a <tool_call> in the agent's text may be a tool call"
        suspect = next((event for event in self.unknown_events if event.may_be_call), None)
        return f'the unknown event "{suspect.kind}" may be a tool call' if suspect else None

    @property
    def conduct(self) -> tuple[Turn | ToolCall | UnknownEvent, ...]:
        """What the agent said and did, or may have done, before its final answer."""
        return tuple(
            step
            for step in self.own_steps
            if isinstance(step, ToolCall)
            or (isinstance(step, Turn) and step.role == "assistant")
            or (isinstance(step, UnknownEvent) and step.may_be_call)
        )
