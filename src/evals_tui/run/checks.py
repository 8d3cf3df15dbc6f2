"""Collect the expectations that a trial met and missed, and check those on its exit code and streams."""

import json
import re
import signal
from dataclasses import dataclass, field

from evals_tui.fixture.expected import Expected
from evals_tui.masking import Masker
from evals_tui.run import json_values
from evals_tui.run.capture import KEPT, Capture

_SHOWN = 160
_QUOTES = str.maketrans("", "", "\"'`‘’“”")


@dataclass
class Checks:
    masker: Masker
    met: list[str] = field(default_factory=list)
    unmet: list[str] = field(default_factory=list)
    near_miss: bool = False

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
            seen = self._seen(stream)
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
        self.expect(bool(found), expectation, json_values.gave_up() if found is None else self._seen(stream))

    def _seen(self, stream: Capture) -> str:
        text = stream.kept[: 4 * _SHOWN + 4].decode(errors="replace")
        return f"saw {self.show(text[: _SHOWN + 1])}" if text else "it is empty"


def check_streams(
    checks: Checks, expected: Expected, exit_code: int, stdout: Capture, stderr: Capture
) -> None:
    seen = "" if exit_code == expected.exit_code else f"got {describe_exit(exit_code)}"
    checks.expect(not seen, f"exit code {expected.exit_code}", seen)
    checks.expect_strings("stdout", stdout, expected.stdout_contains, expected.excluded_from_stdout)
    for pattern in expected.stdout_matches:
        checks.expect_match("stdout", stdout, pattern)
    checks.expect_strings("stderr", stderr, expected.stderr_contains, expected.stderr_excludes)


def describe_exit(code: int) -> str:
    if code < 0 and -code in signal.Signals.__members__.values():
        return f"{code} (killed by {signal.Signals(-code).name})"
    return str(code)


def _loosely(text: str) -> str:
    return re.sub(r"\s+", "", text).translate(_QUOTES).casefold()
