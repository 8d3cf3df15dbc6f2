"""Claude Code's `--output-format stream-json` and `json`, and the sessions that it saves."""

from typing import Any

from evals_tui.responses.transcripts.builder import UNFINISHED, Builder
from evals_tui.responses.transcripts.messages import read_content
from evals_tui.responses.transcripts.model import Role
from evals_tui.responses.transcripts.values import Event, api_usage, as_text, at, first, summed, word

# These repeat what other events say, or tell of the session and not of the agent.
_SILENT = (
    *("stream_event", "rate_limit_event", "tool_progress", "tool_use_summary"),
    *("auth_status", "prompt_suggestion", "keep_alive"),
    *("summary", "file-history-snapshot", "queue-operation", "progress", "last-prompt", "custom-title"),
)
_SILENT_SYSTEM = (
    *("init", "status", "thinking_tokens", "compact_boundary", "api_retry", "session_state_changed"),
    *("hook_started", "hook_progress", "hook_response", "files_persisted"),
    *("task_started", "task_progress", "task_updated", "task_notification", "background_tasks_changed"),
    *("commands_changed", "local_command_output", "elicitation_complete", "plugin_install"),
    *("turn_duration", "stop_hook_summary"),
    "permission_denied",  # The call that was denied has its own events.
)


def recognises(event: Event) -> bool:
    kind = event.get("type")
    return (
        (kind == "system" and "subtype" in event)
        or (kind in ("assistant", "user") and isinstance(event.get("message"), dict))
        or (kind == "result" and bool(event.keys() & {"subtype", "is_error"}))
    )


def read(events: list[Any], into: Builder) -> None:
    results: list[Event] = []
    ended = spoke = False
    for event in events:
        kind, content = word(event, "type"), at(event, "message", "content")
        if kind in ("assistant", "user") and content is not None:
            ended = False
            spoke = spoke or kind == "assistant"
            if not first(event, "is_api_error_message", "isApiErrorMessage"):
                role: Role = "assistant" if kind == "assistant" else "user"
                called = read_content("system" if event.get("isMeta") else role, content, into)
                # A saved session has no closing event, and is whole if it ends with the agent's words.
                if "sessionId" in event and role == "assistant" and not called:
                    into.finish_reason = word(event["message"], "stop_reason") or None
                    ended = into.answer_at == len(into.steps) - 1 and into.finish_reason != "tool_use"
        elif kind == "result":
            ended = True
            results.append(event)
            _result(event, into)
        elif kind not in _SILENT and not (kind == "system" and word(event, "subtype") in _SILENT_SYSTEM):
            into.unknown(event)
    if not ended:
        into.answer_at = None
        into.fail(f'{UNFINISHED}: the closing "result" event is missing')
    if results:
        last = results[-1]
        # Tokens are counted for each result, and the cost for the session so far.
        into.usage = summed(
            api_usage(result.get("usage"), last.get("total_cost_usd") if result is last else 0)
            for result in results
        )
        into.finish_reason = word(last, "stop_reason") or None
        # A call takes a second turn, so an answer in one turn had none.
        into.lists_calls = spoke or last.get("num_turns") == 1


def _result(event: Event, into: Builder) -> None:
    subtype = word(event, "subtype")
    answer = as_text(event.get("result") or event.get("structured_output"))
    if event.get("is_error") or subtype not in ("success", ""):
        errors = event.get("errors")
        causes = "; ".join(map(as_text, errors)) if isinstance(errors, list) else ""
        into.answer_at = None
        into.fail_with(": ".join(filter(None, ["" if subtype == "success" else subtype, answer or causes])))
    elif first(event, "result", "structured_output") is None:
        into.answer_at = None
        into.fail(f'{UNFINISHED}: the "result" event has no answer')
    elif answer.strip() != into.answer.strip():
        into.answer_at = None
        into.say("assistant", answer)
