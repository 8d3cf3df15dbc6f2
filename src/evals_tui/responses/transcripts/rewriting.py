"""Change every text in a transcript, as masking does, and reduce one to what makes it a response."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from evals_tui.responses.transcripts.model import Step, ToolCall, Transcript, Turn, UnknownEvent
from evals_tui.responses.transcripts.values import decoded

Change = Callable[[str], str]

_INCIDENTAL_KEY = re.compile(r"(?:^|_)(?:id|uuid|timestamp|time|ms|at|usage)$|Id$")


def rewritten(transcript: Transcript, change: Change) -> Transcript:
    return replace(
        transcript,
        steps=tuple(_step(step, change) for step in transcript.steps),
        answer=change(transcript.answer),
        error=transcript.error and change(transcript.error),
        finish_reason=transcript.finish_reason and change(transcript.finish_reason),
        fallback=transcript.fallback and change(transcript.fallback),
    )


def _step(step: Step, change: Change) -> Step:
    if isinstance(step, ToolCall):
        arguments = _strings(step.arguments, change)
        # Once more as a whole, since a key such as "Authorization" is what gives its value away.
        whole = json.dumps(arguments, ensure_ascii=False)
        if (changed := change(whole)) != whole:
            arguments = decoded(changed)
        return replace(
            step, name=change(step.name), arguments=arguments, result=step.result and change(step.result)
        )
    if isinstance(step, UnknownEvent):
        return replace(step, kind=change(step.kind), text=change(step.text))
    return replace(step, text=change(step.text))


def _strings(value: Any, change: Change) -> Any:
    if isinstance(value, dict):
        return {change(key): _strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def essence(transcript: Transcript, steady: Change) -> bytes:
    """What the agent said and called. Stored verdicts hang on this exact recipe."""
    conduct = [
        ["said", step.text]
        if isinstance(step, Turn)
        else ["called", step.name, step.arguments, step.failed]
        if isinstance(step, ToolCall)
        else ["unknown", _without_incidentals(decoded(step.text))]
        for step in transcript.conduct
    ]
    whole = [conduct, transcript.answer, transcript.lists_calls, transcript.fault is None]
    return json.dumps(_strings(whole, steady), sort_keys=True).encode()


def _without_incidentals(event: Any, depth: int = 2) -> Any:
    """Deeper down, an `id` is more likely an argument than the event's own."""
    if not isinstance(event, dict) or not depth:
        return event
    return {
        key: item
        if key in ("arguments", "args", "input", "parameters")
        else _without_incidentals(item, depth - 1)
        for key, item in event.items()
        if not _INCIDENTAL_KEY.search(key)
    }
