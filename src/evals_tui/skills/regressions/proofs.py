"""Run each active record's proof, to show that its guard fails on the broken behaviour."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from evals_tui.masking import Masker
from evals_tui.run.capture import Capture
from evals_tui.run.scratch import Scratch
from evals_tui.run.supervisor import Command, Supervisor
from evals_tui.skills.regressions.accidents import accident, broke_down, unexpected
from evals_tui.skills.regressions.registry import Entry, Registry
from evals_tui.skills.skills import Skill
from evals_tui.workspace.locating import STAND_INS

_LAST_LINES = 5
_LONGEST_LINE = 300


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


class ProofCounts:
    def __init__(self, results: Sequence[ProofResult]) -> None:
        self.active = len(results)
        self.proven = sum(result.proven for result in results)
        self.not_proven = self.active - self.proven
        self.cause_unchecked = sum(result.proven and result.cause_unchecked for result in results)
        self.verified, self.unproven = self.proven, self.not_proven  # The original runner's names.


class Verification:
    schema = "evals_tui.regression_proofs.v1"

    def __init__(self, skill: Skill, timeout: float, on_result: Callable[[ProofResult], None]) -> None:
        """However this ends, no process of a proof is left. The registry and the bundles are not changed."""
        registry, results = Registry(skill), []
        with Scratch() as scratch, Supervisor() as supervisor:
            for entry in registry.active:
                results.append(_prove(entry, supervisor, scratch, timeout))
                on_result(results[-1])
        summary = ProofCounts(results)
        self.skill = skill.name
        self.all_proven = not summary.not_proven and not registry.findings
        self.verified, self.unproven, self.summary = summary.verified, summary.unproven, summary
        self.results = results
        self.findings = registry.findings
        """About the registry as a whole, which may hide a record."""


class Verifications:
    schema = "evals_tui.regression_proof_audit.v1"

    def __init__(self, skills: Sequence[Verification]) -> None:
        summary = ProofCounts([result for each in skills for result in each.results])
        self.all_proven = all(each.all_proven for each in skills)
        self.verified, self.unproven, self.summary = summary.verified, summary.unproven, summary
        self.skills = skills


def _prove(entry: Entry, supervisor: Supervisor, scratch: Scratch, timeout: float) -> ProofResult:
    record, proof, masker = entry.record, entry.proof, Masker()
    # A misspelt key may be the very check that would fail.
    invalid = entry.problems and "its record is invalid: " + "; ".join(entry.problems)
    if why := invalid or entry.why_unguarded or entry.why_no_proof:
        return ProofResult(record.regression_id, record.retained_case, False, masker.text(why))

    argv, guard = proof.proof_command, record.retained_case
    assert argv and guard
    stdout, stderr = streams = [Capture(masker, proof.output_contains) for _ in range(2)]
    folder, variables = entry.skill.folder / proof.cwd, {STAND_INS: str(scratch.new_folder())}
    ending = supervisor.run(Command(argv, folder, timeout, stdout.feed, stderr.feed, variables))
    for stream in streams:
        stream.finish()
    texts = [stream.kept.decode(errors="replace") for stream in streams]
    problem = (
        broke_down(ending, proof, timeout)
        or unexpected(ending.exit_code, proof, stdout.found | stderr.found)
        or accident(argv, proof, guard, ending.exit_code or 0, "\n".join(texts))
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
