"""Run each active record's proof, to show that its guard fails on the broken behaviour."""

import signal
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

from evals_tui.masking import Masker
from evals_tui.run.capture import Capture
from evals_tui.run.checks import describe_exit
from evals_tui.run.scratch import Scratch
from evals_tui.run.supervisor import Command, Ending, Supervisor
from evals_tui.skills.findings import Finding, quoted
from evals_tui.skills.regressions.accidents import accident
from evals_tui.skills.regressions.guards import Unusable, find_guard, proof_command
from evals_tui.skills.regressions.registry import CheckedRecord, Proof, Status, read_registry
from evals_tui.skills.skills import Skill
from evals_tui.wording import listing
from evals_tui.workspace.locating import STAND_INS

_LAST_LINES = 5
_LONGEST_LINE = 300
_SHELL_SIGNAL = 128
_TIMEOUT_COMMAND = 124
_NOT_RUN = {126: "a program can't be executed", 127: "a program can't be found"}


@dataclass(frozen=True)
class ProofResult:
    regression_id: str
    retained_case: str | None
    proven: bool
    problem: str | None = None
    """Why it is no proof."""
    cause_unchecked: bool = False
    """It ran, and the record names no exit code or output, so it may have failed for another reason."""
    exit_code: int | None = None
    last_output: tuple[str, ...] = ()
    """The last lines of stdout, then those of stderr, masked."""


@dataclass(frozen=True)
class ProofCounts:
    active: int
    proven: int
    not_proven: int
    cause_unchecked: int
    verified: int
    """As `proven`, under the original runner's name."""
    unproven: int
    """As `not_proven`."""

    @classmethod
    def of(cls, results: Sequence[ProofResult]) -> Self:
        proven = sum(result.proven for result in results)
        unchecked = sum(result.proven and result.cause_unchecked for result in results)
        return cls(len(results), proven, len(results) - proven, unchecked, proven, len(results) - proven)


@dataclass(frozen=True)
class Verification:
    schema: str = field(default="evals_tui.regression_proofs.v1", init=False)
    skill: str
    all_proven: bool
    verified: int
    unproven: int
    summary: ProofCounts
    results: tuple[ProofResult, ...]
    findings: tuple[Finding, ...]
    """About the registry as a whole, which may hide a record."""


@dataclass(frozen=True)
class Verifications:
    schema: str = field(default="evals_tui.regression_proof_audit.v1", init=False)
    all_proven: bool
    verified: int
    unproven: int
    summary: ProofCounts
    skills: tuple[Verification, ...]

    @classmethod
    def of(cls, skills: Sequence[Verification]) -> Self:
        summary = ProofCounts.of([result for each in skills for result in each.results])
        return cls(
            all(each.all_proven for each in skills),
            summary.proven,
            summary.not_proven,
            summary,
            tuple(skills),
        )


def verify(skill: Skill, timeout: float, on_result: Callable[[ProofResult], None]) -> Verification:
    """However this ends, no process of a proof is left. The registry and the bundles are not changed."""
    registry, masker = read_registry(skill), Masker()
    results = []
    with Scratch() as scratch, Supervisor() as supervisor:
        for entry in registry.entries:
            if entry.record.status is Status.ACTIVE:
                results.append(_prove(skill, entry, supervisor, scratch, masker, timeout))
                on_result(results[-1])
    summary = ProofCounts.of(results)
    all_proven = not summary.not_proven and not registry.findings
    return Verification(
        skill.name, all_proven, summary.proven, summary.not_proven, summary, tuple(results), registry.findings
    )


def _prove(
    skill: Skill,
    entry: CheckedRecord,
    supervisor: Supervisor,
    scratch: Scratch,
    masker: Masker,
    timeout: float,
) -> ProofResult:
    record = entry.record
    proof = record.fail_before_fix or Proof()
    try:
        if entry.problems:  # A misspelt key may be the very check that would fail.
            raise Unusable("its record is invalid: " + "; ".join(entry.problems))
        guard = find_guard(skill, record)
        argv = proof_command(skill, proof, guard)
    except Unusable as why:
        return ProofResult(record.regression_id, record.retained_case, False, masker.text(str(why)))

    stdout, stderr = streams = [Capture(masker, proof.output_contains) for _ in range(2)]
    folder, variables = skill.folder / proof.cwd, {STAND_INS: str(scratch.new_folder())}
    ending = supervisor.run(Command(argv, folder, timeout, stdout.feed, stderr.feed, variables))
    for stream in streams:
        stream.finish()
    texts = [stream.kept.decode(errors="replace") for stream in streams]
    problem = (
        _broke_down(ending, proof, timeout)
        or _unexpected(ending.exit_code, proof, stdout.found | stderr.found)
        or accident(argv, proof, guard.case.name, ending.exit_code or 0, "\n".join(texts))
    )
    return ProofResult(
        record.regression_id,
        record.retained_case,
        proven=problem is None,
        problem=problem and masker.text(problem),
        cause_unchecked=not (ending.fault or proof.expected_exit_code or proof.output_contains),
        exit_code=ending.exit_code,
        last_output=tuple(line[:_LONGEST_LINE] for text in texts for line in _last_lines(text)),
    )


def _last_lines(text: str) -> list[str]:
    return [line for line in text.rstrip().rsplit("\n", _LAST_LINES)[-_LAST_LINES:] if line.strip()]


def _broke_down(ending: Ending, proof: Proof, timeout: float) -> str | None:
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


def _unexpected(code: int | None, proof: Proof, found: set[str]) -> str | None:
    if proof.expected_fail and not code:
        return "its proof exited 0: the guard passes on the broken behaviour"
    if code and not proof.expected_fail:
        return f'its proof exited {code}; with "expected_fail": false it checks itself, and must exit 0'
    if proof.expected_exit_code not in (None, code):
        return f"its proof exited {code}, and the record expects {proof.expected_exit_code}"
    if missing := [quoted(text) for text in proof.output_contains if text not in found]:
        return f"its proof's output lacks {listing(missing)}"
    return None
