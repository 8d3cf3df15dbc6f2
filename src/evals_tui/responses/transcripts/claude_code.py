"""Claude Code's `--output-format stream-json` and `json`, and the sessions that it saves."""

import re
from collections.abc import Iterator
from typing import Any

from evals_tui.responses.blocks import is_block
from evals_tui.responses.transcripts.builder import Builder
from evals_tui.responses.transcripts.messages import read_content
from evals_tui.responses.transcripts.model import ANOTHER_MODEL, Role, Usage
from evals_tui.responses.transcripts.values import (
    Event,
    api_usage,
    as_text,
    at,
    first,
    listed,
    summed,
    total,
    usage_of,
    word,
)

# These repeat what other events say, or tell of the session and not of the agent.
_SILENT = (
    *("stream_event", "rate_limit_event", "tool_progress", "tool_use_summary"),
    *("auth_status", "prompt_suggestion", "keep_alive"),
    *("summary", "file-history-snapshot", "queue-operation", "progress", "last-prompt", "custom-title"),
    *("ai-title", "permission-mode", "command_lifecycle"),
)
_SILENT_SYSTEM = (
    *("init", "status", "thinking_tokens", "compact_boundary", "api_retry", "session_state_changed"),
    *("hook_started", "hook_progress", "hook_response", "files_persisted"),
    *("task_started", "task_progress", "task_updated", "task_notification", "background_tasks_changed"),
    *("commands_changed", "local_command_output", "elicitation_complete", "plugin_install"),
    *("turn_duration", "stop_hook_summary", "memory_recall", "local_command"),
)
_FALLBACKS = ("model_refusal_fallback", "model_fallback")
_TYPED_COMMAND = re.compile(r"\s*<command-(?:name|message)>")
_LOCAL_OUTPUT = re.compile(
    r"\s*<(?:local-command-\w+|bash-(?:input|stdout|stderr))>|No response requested\.\Z"
)
_INPUT_TOKENS = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def recognises(event: Event) -> bool:
    kind = event.get("type")
    return (
        (kind == "system" and "subtype" in event)
        or (kind in ("assistant", "user") and isinstance(event.get("message"), dict))
        or (kind == "result" and bool(event.keys() & {"subtype", "is_error"}))
    )


def read(events: list[Any], into: Builder) -> None:
    results: list[Event] = []
    steps_of: dict[str, range] = {}
    ended = spoke = False
    for event in reversed(list(_without_local_commands(events))):
        kind = word(event, "type")
        if kind in ("assistant", "user") and at(event, "message", "content") is not None:
            spoke, start = spoke or kind == "assistant", len(into.steps)
            ended = _message(event, into)
            steps_of[word(event, "uuid")] = range(start, len(into.steps))
        elif kind == "result":
            ended = True
            results.append(event)
            _result(event, into)
        elif kind == "system":
            _system(event, into, steps_of)
        elif kind not in _SILENT:
            into.unknown(event)
    if not ended:
        into.unfinished('the closing "result" event is missing')
    if results:
        into.usage = _usage(results)
        # A call takes a second turn, so an answer in one turn had none.
        into.lists_calls = spoke or results[-1].get("num_turns") == 1


def _without_local_commands(events: list[Any]) -> Iterator[Any]:
    """Last first. A saved session also holds commands that no model saw, such as `/exit`."""
    answered = False
    for event in reversed(events):
        if (content := at(event, "message", "content")) and "sessionId" in event:
            text = as_text(content)
            if _LOCAL_OUTPUT.match(text) or (_TYPED_COMMAND.match(text) and not answered):
                answered = False
                continue
            answered = answered if event.get("isMeta") else event.get("type") == "assistant"
        yield event


def _message(event: Event, into: Builder) -> bool:
    """True if a saved session, which has no closing event, would be whole if it ended here."""
    role: Role = "assistant" if event["type"] == "assistant" else "user"
    content, stop = event["message"]["content"], word(event["message"], "stop_reason")
    is_error, called = first(event, "is_api_error_message", "isApiErrorMessage"), False
    if not is_error:
        called = read_content("system" if event.get("isMeta") else role, content, into)
    elif is_block(stop):
        into.say("system", as_text(content))
    if "sessionId" not in event or role == "user" or called:
        return False
    into.finish_reason = stop or None
    if is_error:
        into.answer_at = None
        return is_block(stop)
    return into.answer_at == len(into.steps) - 1 and stop != "tool_use"


def _system(event: Event, into: Builder, steps_of: dict[str, range]) -> None:
    subtype = word(event, "subtype")
    if subtype in _FALLBACKS:
        into.fallback = as_text(first(event, "fallback_model", "fallbackModel")) or ANOTHER_MODEL
        for uuid in listed(first(event, "retracted_message_uuids", "retractedMessageUuids")):
            into.retract(steps_of.get(as_text(uuid), ()))
    elif subtype == "model_refusal_no_fallback":
        into.finish_reason = "refusal"
    elif subtype == "permission_denied":
        into.deny(event.get("tool_use_id"))
    elif subtype not in _SILENT_SYSTEM:
        into.unknown(event)


def _usage(results: list[Event]) -> Usage | None:
    """`usage` counts the main loop, for each result. `modelUsage` and the cost count the whole session."""
    last, by_model = results[-1], results[-1].get("modelUsage")
    main_loop = summed(api_usage(result.get("usage")) for result in results) or Usage()
    with_subagents = summed(
        usage_of(total(at(model, key) or 0 for key in _INPUT_TOKENS), at(model, "outputTokens"))
        for model in (by_model.values() if isinstance(by_model, dict) else ())
    )
    most = max(main_loop, with_subagents or main_loop, key=lambda usage: usage.tokens or 0)
    return usage_of(most.input_tokens, most.output_tokens, last.get("total_cost_usd"))


def _result(event: Event, into: Builder) -> None:
    subtype = word(event, "subtype")
    answer = as_text(event.get("result") or event.get("structured_output"))
    refused = into.finish_reason == "refusal" and (event.get("is_error") or not answer)
    into.finish_reason = "refusal" if refused else word(event, "stop_reason") or None
    for denial in listed(event.get("permission_denials")):
        into.deny(at(denial, "tool_use_id"))
    if event.get("is_error") and is_block(into.finish_reason):
        into.answer_at = None
    elif event.get("is_error") or subtype not in ("success", ""):
        causes = "; ".join(map(as_text, listed(event.get("errors"))))
        into.answer_at = None
        into.fail_with(": ".join(filter(None, ["" if subtype == "success" else subtype, answer or causes])))
    elif first(event, "result", "structured_output") is None:
        into.unfinished('the "result" event has no answer')
    elif answer.strip() != into.answer.strip():
        into.answer_at = None
        into.say("assistant", answer)
