"""Why a proof that has run shows nothing of its guard. Each function gives the reason, or None."""

import json
import re
import signal
from collections.abc import Sequence
from contextlib import suppress

from evals_tui.bundle.records.trial import Outcome
from evals_tui.fixture.command.programs import base_name, find_programs
from evals_tui.run.checks import describe_exit
from evals_tui.run.supervisor import Ending
from evals_tui.safe_text import one_line
from evals_tui.scoring.remediation import State
from evals_tui.scoring.responses import ReviewStatus
from evals_tui.skills.findings import quoted
from evals_tui.skills.regressions.registry import Proof
from evals_tui.wording import listing

_NEVER_STARTED = re.compile(
    r"^(?:\S*python\S*: (?:can't open file|No module named) .*"
    r"|(?:\S*[/.])?(?:ba|da|z)?sh: .*(?:not found|No such file or directory)"
    r"|Error: Cannot find module .*)$",
    re.MULTILINE,
)
_COMPLAINT = re.compile(r"^evals-tui(?: [a-z-]+)?: .*", re.MULTILINE)
_SUMMARY = re.compile(r"^Readiness: (?:READY|USABLE_WITH_GAPS|NOT_READY|NOT_ESTABLISHED)$", re.MULTILINE)
_REPORT = re.compile(r'\{\s*"schema": ?"evals_tui\.report\.')
_NOT_READY, _BAD_INPUT = 1, 2
_LONGEST_LINE = 2000
_SHELL_SIGNAL = 128
_TIMEOUT_COMMAND = 124
_NOT_RUN = {126: "a program can't be executed", 127: "a program can't be found"}


def broke_down(ending: Ending, proof: Proof, timeout: float) -> str | None:
    code = ending.exit_code
    if ending.timed_out:
        return f"its proof timed out after {timeout:g} s"
    if code is None:
        return f"its proof gave no result: {ending.fault or 'it printed too much'}"
    if code < 0:
        return f"its proof ended with {describe_exit(code)}"
    if code - _SHELL_SIGNAL in signal.valid_signals():
        return f"its proof exited {code}, which is how a shell reports signal {code - _SHELL_SIGNAL}"
    if code in _NOT_RUN:
        return f"its proof exited {code}: {_NOT_RUN[code]}"
    if code == _TIMEOUT_COMMAND != proof.expected_exit_code:
        return f"its proof exited {code}, which is how the timeout command reports a timeout"
    return None


def unexpected(code: int | None, proof: Proof, found: set[str]) -> str | None:
    if proof.expected_fail and not code:
        return "its proof exited 0: the guard passes on the broken behaviour"
    if code and not proof.expected_fail:
        return f'its proof exited {code}; with "expected_fail": false it checks itself, and must exit 0'
    if proof.expected_exit_code not in (None, code):
        return f"its proof exited {code}, and the record expects {proof.expected_exit_code}"
    if missing := [quoted(text) for text in proof.output_contains if text not in found]:
        return f"its proof's output lacks {listing(missing)}"
    return None


def accident(argv: Sequence[str], proof: Proof, guard: str, exit_code: int, output: str) -> str | None:
    """It ended as a proof should, though its guard never failed. Like the gate, this is a heuristic."""
    lines = "\n".join(line[:_LONGEST_LINE] for line in output.splitlines())
    if not proof.output_contains and (found := _NEVER_STARTED.search(lines)):
        return f"a part of its proof never started: {one_line(found[0], 200)}"
    if proof.expected_exit_code != _BAD_INPUT and (found := _COMPLAINT.search(lines)):
        return f"its guard never ran: {one_line(found[0], 200)}"
    if _SUMMARY.search(lines) or _REPORT.search(output):
        shown = _in_a_summary(guard, output) or _in_a_report(guard, output)
        return None if shown else f"its proof ran evals-tui, and {quoted(guard)} didn't fail in that run"
    return _unseen_run(argv, proof, exit_code)


def _in_a_summary(guard: str, output: str) -> bool:
    """`run` exits 1 for a case that is blocked or awaits review too, so its exit code doesn't tell."""
    name = re.escape(one_line(guard))
    failed = rf"{Outcome.FAIL} {name}(?: \(|  |$)"
    rejected = rf"{State.OPEN} {name}(?:  .*)?\n(?:    .*\n)*?    (?:(?:false|missed) refusal|defect)\b"
    return re.search(rf"^  (?:{failed}|{rejected})", output, re.MULTILINE) is not None


def _in_a_report(guard: str, output: str) -> bool:
    for start in _REPORT.finditer(output):
        with suppress(ValueError, LookupError, TypeError, RecursionError):  # It was cut, or is no report.
            for case in json.JSONDecoder().raw_decode(output, start.start())[0]["cases"]:
                wrong = case["outcome"] == Outcome.FAIL or case["review"]["status"] == ReviewStatus.REJECTED
                if case["name"] == guard and wrong:
                    return True
    return False


def _unseen_run(argv: Sequence[str], proof: Proof, exit_code: int) -> str | None:
    """For a proof that calls `evals-tui run` and hides what it prints."""
    commands = (command.words for command in find_programs(argv).run)
    calls = [words for words in commands if "run" in words and _names_the_runner(words)]
    if not calls or proof.expected_exit_code == exit_code == _BAD_INPUT:
        return None
    if exit_code == _BAD_INPUT:
        return "its guard never ran: evals-tui exits 2 for bad usage or a rejected fixture"
    if exit_code != _NOT_READY or any("--case" not in " ".join(c) or "--explore" in c for c in calls):
        return "its exit code doesn't say that the guard failed; let evals-tui print its summary"
    return None


def _names_the_runner(words: Sequence[str]) -> bool:
    return any(base_name(word) in ("evals-tui", "evals_tui") for word in words)
