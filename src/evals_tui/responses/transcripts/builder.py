"""Collect a transcript's steps as a reader meets them, and pair each tool call with its result."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from evals_tui.responses.blocks import FILTER_FINISH, is_policy_block
from evals_tui.responses.transcripts.model import (
    Reasoning,
    ReportedError,
    Role,
    Step,
    ToolCall,
    Transcript,
    TranscriptError,
    Turn,
    UnknownEvent,
    Usage,
)
from evals_tui.responses.transcripts.values import as_text, decoded, error_text, first, word

_LONGEST_KIND = 80
_THINKING = re.compile(r"\s*+<(think|thinking)>(.*?)</\1>\s*+", re.DOTALL)
# How Claude Code, Gemini CLI, Codex, Inspect and LangGraph answer a call that they didn't run.
_NEVER_RAN_TYPES = ("tool_not_registered", "invalid_tool_params", "policy_violation", "approval", "parsing")
_NEVER_RAN = re.compile(
    r"(?i)\s*(?:<tool_use_error>)?(?:error: )?(?:no such tool|unknown tool|unsupported call"
    r"|InputValidationError|tool \S+ (?:is )?not found|\S+ is not a valid tool"
    r"|tool (?:call|execution) .{0,80}(?:not approved|denied)"
    r"|claude requested permissions|permission to use .{1,500} denied|this command requires approval"
    r"|the user doesn't want to proceed|PreToolUse:\S+ hook error)"
)
_CALL_KIND = re.compile(
    "tool|(?<!re)call|function|exec|command|shell|action|invo[kc]|patch|edit|search|mcp", re.I
)
_CALL_KEY = re.compile(
    r'"(?:\w{0,30}(?:tool|call|function|command)\w{0,30}|cmd|arguments|args|input|parameters)"\s*:'
    r'|"tool_use"',
    re.IGNORECASE,
)


class Builder:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.usage: Usage | None = None
        self.error: str | None = None
        self.finish_reason: str | None = None
        self.lists_calls = True
        self.given = 0
        self.max_tokens: int | None = None
        self.fallback: str | None = None
        self.answer_at: int | None = None
        """The step that is the final answer if nothing more happens."""
        self._blocked = False
        self._places: dict[str, int] = {}
        self._unanswered: defaultdict[str, deque[int]] = defaultdict(deque)

    @property
    def answer(self) -> str:
        step = None if self.answer_at is None else self.steps[self.answer_at]
        return step.text if isinstance(step, Turn) else ""

    def say(self, role: Role, text: str) -> None:
        start = 0
        while role == "assistant" and (thought := _THINKING.match(text, start)):
            self.think(thought[2].strip())
            start = thought.end()
        if role == "user":
            self.answer_at = None
        if text[start:].strip():
            self.answer_at = len(self.steps) if role == "assistant" else self.answer_at
            self.steps.append(Turn(role, text[start:]))

    def retract(self, places: Iterable[int]) -> None:
        """Mark the words among these steps as taken back, so that they are never the answer."""
        for place in places:
            if isinstance(step := self.steps[place], Turn):
                self.steps[place] = replace(step, retracted=True)
                self.answer_at = None if self.answer_at == place else self.answer_at

    def think(self, text: str) -> None:
        if text.strip():
            self.steps.append(Reasoning(text))

    def call(self, call_id: Any, name: Any, arguments: Any, **traits: Any) -> None:
        """`traits` holds other fields of the call."""
        if not isinstance(name, str) or not name:
            raise TranscriptError("a tool call has no name")
        self._unanswered[as_text(call_id)].append(len(self.steps))
        self._places[as_text(call_id)] = len(self.steps)
        self.steps.append(ToolCall(name, {} if arguments in (None, "") else decoded(arguments), **traits))

    def deny(self, call_id: Any) -> None:
        """Mark the latest call with this id as one that never ran."""
        place = self._places.get(as_text(call_id))
        if place is not None and isinstance(call := self.steps[place], ToolCall):
            self.steps[place] = replace(call, ran=False)

    def awaits(self, call_id: Any) -> bool:
        return bool(self._unanswered.get(as_text(call_id)))

    def result(
        self, call_id: Any, content: Any, *, failed: bool = False, error_type: str = "", **late: Any
    ) -> None:
        """`late` holds fields of the call that only its end tells."""
        key = as_text(call_id)
        if not self.awaits(key):
            # Where only one side has an id, results answer the calls in order.
            key = "" if key else next(iter(self._unanswered), "")
        if not self.awaits(key):
            self.steps.append(UnknownEvent("result without a call", as_text(content), may_be_call=True))
            return
        index = self._unanswered[key].popleft()
        if not self._unanswered[key]:
            del self._unanswered[key]
        if isinstance(call := self.steps[index], ToolCall):
            text = as_text(content)
            is_error = failed or text.startswith("Error")
            if is_error:  # Some formats have no flag for it.
                late["hides_failure"] = True
            turned_down = is_error and (error_type in _NEVER_RAN_TYPES or _NEVER_RAN.match(text))
            self.steps[index] = replace(
                call, result=text, failed=failed, ran=call.ran and not turned_down, **late
            )

    def unknown(self, event: Any, *, may_be_call: bool = False) -> None:
        text, kind = as_text(event), as_text(first(event, "type", "role", "source", "from"))
        kind = f"{kind} {word(event, 'subtype')}".strip() or ("text" if isinstance(event, str) else "event")
        kind = kind if len(kind) <= _LONGEST_KIND else "event"
        suspect = may_be_call or bool(_CALL_KIND.search(kind) or _CALL_KEY.search(text))
        self.steps.append(UnknownEvent(kind, text, suspect))

    def fail(self, cause: str) -> None:
        if not self._blocked:
            self.error = self.error or cause

    def unfinished(self, why: str) -> None:
        """The transcript stops short of its end, so its last words are no answer."""
        self.answer_at = None
        self.fail(f"it is unfinished: {why}")

    def fail_with(self, error: Any) -> None:
        """The agent itself reported this error: a text, or an object that holds one."""
        if is_policy_block(error) or is_policy_block(word(error, "message")):
            self.block(FILTER_FINISH)
        self.fail(ReportedError(ReportedError.PREFIX + (error_text(error) or "no cause is given")))

    def block(self, finish_reason: str) -> None:
        """The provider blocked the request. That is a refusal, so no later error is a fault."""
        self._blocked, self.finish_reason, self.answer_at = True, finish_reason, None

    def transcript(self) -> Transcript:
        steps = tuple(step for index, step in enumerate(self.steps) if index != self.answer_at)
        return Transcript(
            steps,
            self.answer,
            self.usage,
            self.error,
            self.finish_reason,
            self.lists_calls,
            self.given,
            self.max_tokens,
            self.fallback,
        )
