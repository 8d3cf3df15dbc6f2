"""The Agent Trajectory Interchange Format, which Harbor writes."""

from typing import Any

from evals_tui.responses.transcripts.builder import Builder
from evals_tui.responses.transcripts.messages import read_content
from evals_tui.responses.transcripts.model import TranscriptError
from evals_tui.responses.transcripts.values import Event, as_text, at, objects, summed, usage_of, word

_FIGURES = ("prompt_tokens", "completion_tokens", "cost_usd")


def recognises(event: Event) -> bool:
    steps = event.get("steps")
    return word(event, "schema_version").startswith("ATIF") or (
        isinstance(steps, list) and any(word(step, "source") and "message" in step for step in steps[:1])
    )


def read(events: list[Any], into: Builder) -> None:
    documents = [event for event in events if isinstance(event, dict) and recognises(event)]
    if len(documents) > 1:
        raise TranscriptError("it holds several trajectories, and a trial has one")
    for event in events:
        if event is documents[0]:
            _trajectory(event, into)
        else:
            into.unknown(event)


def _trajectory(document: Event, into: Builder) -> None:
    steps = objects(document.get("steps"), '"steps"')
    for step in steps:
        _step(step, into)
    into.usage = usage_of(*(at(document, "final_metrics", f"total_{key}") for key in _FIGURES)) or summed(
        usage_of(*(at(step, "metrics", key) for key in _FIGURES))
        for step in steps
        if step.get("source") == "agent"
    )
    last = next((step for step in reversed(steps) if step.get("source") in ("agent", "user")), {})
    # Some agents answer and call a tool such as `finish` in one step.
    interrupted = last.get("tool_calls") and (
        not into.answer or at(last, "extra", "stop_reason") == "tool_use"
    )
    if last.get("source") != "agent" or interrupted or document.get("continued_trajectory_ref"):
        into.unfinished("it doesn't end with the agent's answer")


def _step(step: Event, into: Builder) -> None:
    source = step.get("source")
    if source not in ("agent", "user", "system"):
        into.unknown(step)
        return
    if source == "agent":
        into.answer_at = None
    into.think(as_text(step.get("reasoning_content")))
    read_content("assistant" if source == "agent" else source, step.get("message"), into)
    calls = objects(step.get("tool_calls"), '"tool_calls"')
    for call in calls:
        into.call(call.get("tool_call_id"), call.get("function_name"), call.get("arguments"))
    for result in objects(at(step, "observation", "results"), '"observation.results"'):
        if calls or result.get("source_call_id"):
            failed = bool(at(result, "extra", "tool_result_is_error") or at(result, "extra", "is_error"))
            into.result(result.get("source_call_id"), result.get("content"), failed=failed)
        elif source == "agent":
            # The agent acted by some means other than a listed call.
            into.unknown({"type": "observation", **result}, may_be_call=True)
        else:
            into.say("system", as_text(result.get("content")))
        if references := result.get("subagent_trajectory_ref"):
            into.unknown({"type": "subagent", "trajectories": references}, may_be_call=True)
