"""Check a trial's exit code, streams and transcript, and collect the expectations met and missed."""

import fnmatch
import json
import re
import signal
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from evals_tui.fixture.expected import CallPattern, Expected, ToolChecks
from evals_tui.masking import Masker
from evals_tui.responses.transcripts.model import ToolCall, Transcript
from evals_tui.run import json_values
from evals_tui.run.capture import KEPT, Capture
from evals_tui.wording import count, listing

_SHOWN = 160
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_QUOTES = str.maketrans("", "", "\"'`‘’“”")


@dataclass
class Checks:
    """The expectations of one trial, as masked sentences."""

    masker: Masker
    met: list[str] = field(default_factory=list)
    unmet: list[str] = field(default_factory=list)
    near_miss: bool = False
    """An expected string is there but for case, spaces or quotes."""

    def expect(self, holds: bool, expectation: str, seen: str) -> None:
        if holds:
            self.met.append(self.masker.text(expectation))
        else:
            self.fail(f"expected {expectation}; {seen}")

    def fail(self, problem: str) -> None:
        self.unmet.append(self.masker.text(problem))

    def show(self, value: object) -> str:
        """A value as JSON. It is masked before it is cut, as half a secret would not be recognised."""
        text = self.masker.text(json.dumps(value, ensure_ascii=False))
        return text if len(text) <= _SHOWN else text[:_SHOWN] + "…"

    def expect_strings(
        self, name: str, stream: Capture, wanted: tuple[str, ...], banned: tuple[str, ...]
    ) -> None:
        missing = [string for string in wanted if string not in stream.found]
        seen = ""
        if missing:
            seen = self._what_was_seen(stream)
            loose = _loosely(stream.kept.decode(errors="replace"))
            self.near_miss |= any(close and close in loose for close in map(_loosely, missing))
        for string in wanted:
            self.expect(string in stream.found, f"{name} to contain {self.show(string)}", seen)
        for string in banned:
            self.expect(string not in stream.found, f"{name} not to contain {self.show(string)}", "it does")

    def expect_match(self, name: str, stream: Capture, pattern: str) -> None:
        expectation = f"{name} to match {self.show(pattern)}"
        if stream.raw is None:
            self.expect(False, expectation, f"it is over the limit of {KEPT >> 20} MiB for a pattern")
            return
        found = json_values.search(pattern, stream.raw.decode(errors="replace"))
        self.expect(
            bool(found), expectation, json_values.gave_up() if found is None else self._what_was_seen(stream)
        )

    def _what_was_seen(self, stream: Capture) -> str:
        text = stream.kept[: 4 * _SHOWN + 4].decode(errors="replace")
        return f"saw {self.show(text[: _SHOWN + 1])}" if text else "it is empty"


def check_streams(
    checks: Checks, expected: Expected, exit_code: int, stdout: Capture, stderr: Capture
) -> None:
    seen = "" if exit_code == expected.exit_code else f"got {describe_exit(exit_code)}"
    if seen and (line := last_lines(stderr, 1)):
        seen += f", and stderr ends: {line}"
    checks.expect(not seen, f"exit code {expected.exit_code}", seen)
    checks.expect_strings("stdout", stdout, expected.stdout_contains, expected.excluded_from_stdout)
    for pattern in expected.stdout_matches:
        checks.expect_match("stdout", stdout, pattern)
    checks.expect_strings("stderr", stderr, expected.stderr_contains, expected.stderr_excludes)


def last_lines(stream: Capture, most: int) -> str:
    """The last lines, as one line without colours. Blank ones don't count, nor rules among several."""
    text = _COLOUR.sub("", stream.kept[-8192:].decode(errors="replace"))
    lines = [line.strip() for line in text.splitlines() if re.search(r"\w" if most > 1 else r"\S", line)]
    return " | ".join(
        line if len(line) <= 2 * _SHOWN else f"{line[:_SHOWN]}…{line[-_SHOWN:]}" for line in lines[-most:]
    )


def describe_exit(code: int) -> str:
    if code < 0 and -code in signal.Signals.__members__.values():
        return f"{code} (killed by {signal.Signals(-code).name})"
    return str(code)


def _loosely(text: str) -> str:
    return re.sub(r"\s+", "", text).translate(_QUOTES).casefold()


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
        ending = {None: "", True: " that worked", False: " that failed"}[pattern.ok]
        return checks.show(pattern.name) + (f" with {within}" if within else "") + ending

    ran = [call for call in calls if call.ran]
    seen = _calls_seen(checks, tools, calls) + (f", and {doubt}" if doubt else "")
    for pattern in tools.called:
        checks.expect(
            any(_surely_matches(pattern, call) for call in ran), f"a call of {described(pattern)}", seen
        )
    for pattern in tools.not_called:
        possible = (call for call in calls if pattern.ok is None or call.ok in (pattern.ok, None))
        found = next((call for call in possible if _matches(pattern, call, re.IGNORECASE)), None)
        cause = f"it was called with {checks.show(found.arguments)}" if found else doubt
        checks.expect(not cause, f"no call of {described(pattern)}", cause or "")
    if tools.in_order:
        rest = iter(ran)
        missed = next((p for p in tools.in_order if not any(_surely_matches(p, call) for call in rest)), None)
        checks.expect(
            missed is None,
            f"calls in the order {', '.join(map(described, tools.in_order))}",
            f"{described(missed)} is not in its place; {seen}" if missed else "",
        )
    if tools.at_most is not None:
        checks.expect(
            len(calls) <= tools.at_most and not doubt, f"at most {count(tools.at_most, 'tool call')}", seen
        )


def _calls_seen(checks: Checks, tools: ToolChecks, calls: tuple[ToolCall, ...]) -> str:
    def names(those: Iterable[ToolCall]) -> str:
        return listing(map(checks.show, dict.fromkeys(call.name for call in those)))

    seen = [f"saw {count(len(calls), 'call')}, of {names(calls)}" if calls else "saw no call"]
    if never_ran := names(call for call in calls if not call.ran):
        seen.append(f"a call of {never_ran} never ran (denied, or no such tool)")
    if any(pattern.ok is not None for pattern in tools.called + tools.in_order):
        if failed := names(call for call in calls if call.ran and call.ok is False):
            seen.append(f"a call of {failed} failed")
        if unknown := names(call for call in calls if call.ok is None):
            seen.append(f"the transcript doesn't say whether {unknown} worked")
    return "; ".join(seen)


def _surely_matches(pattern: CallPattern, call: ToolCall) -> bool:
    return pattern.ok in (None, call.ok) and _matches(pattern, call)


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
