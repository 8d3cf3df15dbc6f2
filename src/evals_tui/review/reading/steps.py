"""A step of a transcript as one line, and what that line unfolds to."""

import json
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from evals_tui.responses.transcripts.model import Reasoning, Step, ToolCall, Turn, UnknownEvent
from evals_tui.wording import count

_GIST = 200
_LONGEST_OPEN_TURN = 1200
_FIRST, _LAST = 30, 10
"""How many steps show at each end of a long list."""


class Detail(NamedTuple):
    label: str
    text: str


class StepLine(NamedTuple):
    kind: Literal["call", "turn", "reasoning", "event"]
    title: str
    gist: str
    """The start of the step, on one line. For a turn without details, it is all that was said."""
    details: tuple[Detail, ...] = ()
    """What shows when the line is unfolded."""
    trouble: str = ""

    @property
    def folded(self) -> str:
        """How many lines unfolding would show."""
        lines = sum(detail.text.count("\n") + 1 for detail in self.details)
        return count(lines, "line") if lines else ""


def step_line(step: Step) -> StepLine:
    match step:
        case ToolCall():
            details = _arguments(step.arguments)
            named = [f"{label}: {text[:_GIST]}" if details[1:] else text for label, text in details[:8]]
            if step.result is not None:
                details.append(Detail("Result", step.result.strip("\n") or "(blank)"))
            trouble = "failed" if step.failed else "no result" if step.result is None else ""
            trouble = trouble if step.ran else "never ran"
            return StepLine("call", step.name, _gist(", ".join(named)), tuple(details), trouble)
        case Turn():
            text, title = step.text.strip(), step.role.capitalize()
            title += " (retracted)" if step.retracted else ""
            if len(text) <= (_GIST if step.role == "system" else _LONGEST_OPEN_TURN):
                return StepLine("turn", title, text)
            return StepLine("turn", title, _gist(text), (Detail("", text),))
        case Reasoning():
            # No gist: what a model thought must not be taken for what it said.
            return StepLine("reasoning", "Reasoning", "", (Detail("", step.text.strip()),))
        case UnknownEvent():
            trouble = "may be a tool call" if step.may_be_call else ""
            return StepLine("event", "Unknown event", _gist(step.kind), (Detail("", step.text),), trouble)


def middle_of(steps: Sequence[Step]) -> range:
    """The steps of a long list that fold into one line, so that what follows the list stays in reach."""
    return range(_FIRST, len(steps) - _LAST) if len(steps) > _FIRST + 2 * _LAST else range(0)


def counted(steps: Sequence[Step]) -> list[str]:
    """The steps counted by kind, as in `3 tool calls (1 failed)` and `2 turns`."""
    kinds = list(map(type, steps))
    failed = sum(step.failed for step in steps if isinstance(step, ToolCall))
    counts = {
        ToolCall: count(kinds.count(ToolCall), "tool call") + (f" ({failed:,} failed)" if failed else ""),
        Turn: count(kinds.count(Turn), "turn"),
        Reasoning: count(kinds.count(Reasoning), "passage of reasoning", "passages of reasoning"),
        UnknownEvent: count(kinds.count(UnknownEvent), "unknown event"),
    }
    return [words for kind, words in counts.items() if kind in kinds]


def _arguments(arguments: Any) -> list[Detail]:
    """A text shows as it reads, with its line breaks, and not as JSON spells it."""
    named = arguments if isinstance(arguments, dict) else {"Arguments": arguments}
    return [
        Detail(name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for name, value in named.items()
    ]


def _gist(text: str) -> str:
    words = " ".join(text[: 4 * _GIST].split())
    return words if len(words) <= _GIST and len(text) <= 4 * _GIST else f"{words[: _GIST - 1]}…"
