"""Codex's `exec --json`. Its built-in tools have no names, so a call is named by its item's type."""

from typing import Any

from evals_tui.responses.transcripts.builder import Builder
from evals_tui.responses.transcripts.values import (
    Event,
    api_usage,
    as_text,
    at,
    error_text,
    first,
    summed,
    word,
)

_ITEM_EVENTS = ("item.started", "item.updated", "item.completed")
_TURN_EVENTS = ("thread.started", "turn.started", "turn.completed", "turn.failed")
_ARGUMENTS = {
    "command_execution": ("command",),
    "file_change": ("changes",),
    "web_search": ("query", "action"),
    "collab_tool_call": ("prompt",),
    "mcp_tool_call": (),
}


def recognises(event: Event) -> bool:
    return event.get("type") in (*_ITEM_EVENTS, *_TURN_EVENTS)


def read(events: list[Any], into: Builder) -> None:
    usages = []
    ended, last_error = False, ""
    for event in events:
        kind = word(event, "type")
        if kind in _ITEM_EVENTS and isinstance(event.get("item"), dict):
            ended = ended and word(event["item"], "type") != "agent_message"
            _item(event["item"], into, completed=kind == "item.completed")
        elif kind == "turn.completed":
            ended, last_error = True, ""
            usages.append(api_usage(event.get("usage")))
        elif kind == "turn.failed":
            into.fail_with(event.get("error"))
        elif kind == "error":
            # Codex also reports each reconnection so, and may then finish the turn.
            ended, last_error = False, error_text(event)
        elif kind in _TURN_EVENTS:
            ended, into.answer_at = False, None
        elif kind != "item.plan.delta":
            into.unknown(event, may_be_call=kind.startswith("item."))
    into.usage = summed(usages)
    if last_error:
        into.fail_with(last_error)
    if not ended:
        into.unfinished('the closing "turn.completed" event is missing')


def _item(item: Event, into: Builder, *, completed: bool) -> None:
    kind, text = word(item, "type") or word(item, "item_type"), as_text(item.get("text"))
    if kind in _ARGUMENTS:
        _call(kind, item, into, completed=completed)
    elif kind in ("agent_message", "assistant_message", "plan"):
        into.say("assistant", text if completed else "")
    elif kind in ("reasoning", "todo_list"):
        into.think(as_text(first(item, "text", "items")) if completed else "")
    elif kind == "error":
        into.say("system", f"Warning: {error_text(item)}")
    else:
        into.unknown(item, may_be_call=True)


def _call(kind: str, item: Event, into: Builder, *, completed: bool) -> None:
    """A call takes its place when it starts, as calls that run together end in any order."""
    arguments = item.get("arguments") or {key: item[key] for key in _ARGUMENTS[kind] if key in item}
    if not into.awaits(item.get("id")):
        into.call(item.get("id"), word(item, "tool") or kind, arguments)
    if completed:
        error = error_text(item.get("error"))
        output = item.get("aggregated_output") or at(item, "result", "content") or item.get("result") or error
        failed = bool(error or item.get("exit_code")) or item.get("status") in ("failed", "declined")
        # A search starts before its query is known.
        late: Event = {"arguments": arguments} if kind == "web_search" else {}
        if item.get("status") == "in_progress":  # The turn ended before the command did.
            late["hides_failure"] = True
        into.result(item.get("id"), output, failed=failed, **late)
        if item.get("status") == "declined":
            into.deny(item.get("id"))
