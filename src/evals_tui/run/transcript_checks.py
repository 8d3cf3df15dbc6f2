"""Check an agent's final answer, its tool calls and its tokens."""

import fnmatch
import json
import re
from collections.abc import Iterator
from typing import Any

from evals_tui.fixture.expected import CallPattern, Expected, ToolChecks
from evals_tui.responses.transcripts.model import ToolCall, Transcript
from evals_tui.run.capture import Capture
from evals_tui.run.checks import Checks
from evals_tui.wording import count, listing


def check_transcript(checks: Checks, expected: Expected, transcript: Transcript) -> None:
    """With a fault nothing else is checked, as what is missing would pass for what never happened."""
    if transcript.fault:
        checks.fail(f"expected a whole transcript on stdout; {checks.masker.text(transcript.fault)[:1000]}")
        return
    if not (transcript.answer or transcript.conduct) and transcript.lists_calls:
        checks.fail("expected a transcript in which the agent says or does something; it is blank")
        return
    if needles := expected.answer_contains + expected.answer_excludes:
        answer = Capture.of(transcript.answer, checks.masker, needles)
        checks.expect_strings("the answer", answer, expected.answer_contains, expected.answer_excludes)
    if expected.tools:
        _check_tools(checks, expected.tools, transcript)
    if expected.max_tokens is not None:
        tokens = transcript.usage.tokens if transcript.usage else None
        checks.expect(
            tokens is not None and tokens <= expected.max_tokens,
            f"at most {count(expected.max_tokens, 'token')}",
            "the transcript gives no usage" if tokens is None else f"it used {tokens:,}",
        )


def _check_tools(checks: Checks, tools: ToolChecks, transcript: Transcript) -> None:
    calls, doubt = transcript.tool_calls, transcript.calls_in_doubt

    def described(pattern: CallPattern) -> str:
        within = " and ".join(map(checks.show, pattern.arguments_contain))
        return checks.show(pattern.name) + (f" with {within}" if within else "")

    names = listing(map(checks.show, dict.fromkeys(call.name for call in calls)))
    seen = f"saw {count(len(calls), 'call')}, of {names}" if calls else "saw no call"
    ran = [call for call in calls if call.ran]
    if never_ran := dict.fromkeys(call.name for call in calls if not call.ran):
        seen += f"; a call of {listing(map(checks.show, never_ran))} never ran (denied, or no such tool)"
    seen += f", and {doubt}" if doubt else ""
    for pattern in tools.called:
        checks.expect(any(_matches(pattern, call) for call in ran), f"a call of {described(pattern)}", seen)
    for pattern in tools.not_called:
        found = next((call for call in calls if _matches(pattern, call, re.IGNORECASE)), None)
        cause = f"it was called with {checks.show(found.arguments)}" if found else doubt
        checks.expect(not cause, f"no call of {described(pattern)}", cause or "")
    if tools.in_order:
        rest = iter(ran)
        missed = next((p for p in tools.in_order if not any(_matches(p, call) for call in rest)), None)
        checks.expect(
            missed is None,
            f"calls in the order {', '.join(map(described, tools.in_order))}",
            f"{described(missed)} is not in its place; {seen}" if missed else "",
        )
    if tools.at_most is not None:
        checks.expect(
            len(calls) <= tools.at_most and not doubt, f"at most {count(tools.at_most, 'tool call')}", seen
        )


def _matches(pattern: CallPattern, call: ToolCall, flags: int = 0) -> bool:
    """A string may lie in a value as the tool got it, or in the arguments as JSON, with spaces or without."""
    if not re.fullmatch(fnmatch.translate(pattern.name.replace("[", "[[]")), call.name, flags):
        return False
    compact = json.dumps(call.arguments, ensure_ascii=False, separators=(",", ":"))
    texts = [call.arguments_text, compact, *_strings(call.arguments)]
    return all(any(wanted in text for text in texts) for wanted in pattern.arguments_contain)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            yield " ".join(value)  # A command that is given as its words.
