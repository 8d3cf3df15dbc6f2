"""Catch a proof that ends as a proof should, though its guard never failed.

These read its command and its output. Like the gate, they are heuristics against self-deception.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from evals_tui.bundle.records.trial import Outcome
from evals_tui.fixture.command.programs import base_name, find_programs
from evals_tui.safe_text import one_line
from evals_tui.scoring.remediation import State
from evals_tui.scoring.responses import ReviewStatus
from evals_tui.skills.findings import quoted
from evals_tui.skills.regressions.registry import Proof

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


def accident(argv: Sequence[str], proof: Proof, guard: str, exit_code: int, output: str) -> str | None:
    """Why the proof shows nothing of the guard, or None."""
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
