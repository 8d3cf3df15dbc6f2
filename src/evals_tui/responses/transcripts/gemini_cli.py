"""Gemini CLI's `--output-format stream-json` and `json`."""

from typing import Any

from evals_tui.responses.transcripts.builder import Builder
from evals_tui.responses.transcripts.model import Usage
from evals_tui.responses.transcripts.values import (
    Event,
    as_text,
    at,
    error_text,
    summed,
    total,
    usage_of,
    word,
)


def recognises(event: Event) -> bool:
    kind = event.get("type")
    return (
        (kind == "init" and bool(event.keys() & {"session_id", "model"}))
        or (kind == "message" and bool(event.keys() & {"delta", "timestamp"}))
        or (kind == "tool_use" and "tool_name" in event)
        or (kind == "result" and "status" in event)
        or _is_summary(event)
    )


def _is_summary(event: Any) -> bool:
    if not isinstance(event, dict) or event.keys() & {"type", "role", "messages", "conversations", "steps"}:
        return False
    if "response" in event:
        return bool(event.keys() & {"stats", "session_id"})
    return bool(word(event.get("error"), "type") and word(event.get("error"), "message"))


def _is_piece(event: Any) -> bool:
    return at(event, "type") == "message" and event.get("role") == "assistant" and bool(event.get("delta"))


def read(events: list[Any], into: Builder) -> None:
    ended, last_error = False, ""
    said: list[str] = []
    for event in events:
        kind = word(event, "type")
        if _is_piece(event):
            ended = False
            said.append(as_text(event.get("content")))
            continue
        if kind in ("message", "tool_use", "tool_result", "result"):
            # Other events can fall between two pieces of one word.
            into.say("assistant", "".join(said))
            said, ended = [], kind == "result"
        if kind == "result":
            into.usage = _usage(event.get("stats"), "input_tokens", "output_tokens", "total_tokens")
            if event.get("status") != "success":
                into.fail_with(error_text(event.get("error")) or last_error)
        elif kind == "error":
            message = error_text(event)
            # It only warns of a loop, though it stops there.
            goes_on = event.get("severity") == "warning" and "stopping execution" not in message
            last_error = last_error if goes_on else message
            into.say("system", f"{word(event, 'severity').capitalize() or 'Error'}: {message}")
        elif _is_summary(event):
            ended = True
            _summary(event, into)
        else:
            _step(kind, event, into)
    into.say("assistant", "".join(said))
    if last_error:
        # At its limit of turns it reports an error, and may still close with "success".
        into.fail_with(last_error)
    if not ended:
        into.unfinished('the closing "result" event is missing')


def _step(kind: str, event: Any, into: Builder) -> None:
    if kind == "message" and event.get("role") in ("user", "assistant"):
        into.say(event["role"], as_text(event.get("content")))
    elif kind == "tool_use":
        into.answer_at = None
        name = event.get("tool_name")
        into.call(
            event.get("tool_id"), name, event.get("parameters"), hides_failure=name == "run_shell_command"
        )
    elif kind == "tool_result":
        into.answer_at = None
        output = event.get("output") or error_text(event.get("error"))
        failed, error_type = event.get("status") == "error", word(event.get("error"), "type")
        into.result(event.get("tool_id"), output, failed=failed, error_type=error_type)
    elif kind != "init":
        into.unknown(event)


def _summary(event: Event, into: Builder) -> None:
    into.say("assistant", as_text(event.get("response")))
    into.lists_calls = at(event, "stats", "tools", "totalCalls") == 0
    models = at(event, "stats", "models")
    counts = [at(model, "tokens") for model in models.values()] if isinstance(models, dict) else []
    into.usage = summed(_usage(each, "prompt", "candidates", "total") for each in counts)
    if event.get("error"):
        into.fail_with(event["error"])


def _usage(counts: Any, *keys: str) -> Usage | None:
    """Thinking is paid for as output, and only the total counts it."""
    given, answered, in_all = (at(counts, key) for key in keys)
    if total([given, answered, in_all]) is not None:
        answered = max(answered, in_all - given)
    return usage_of(given, answered)
