"""Find the case that guards against a regression, and tell whether its proof is worth running."""

import os
from dataclasses import dataclass
from pathlib import Path

from evals_tui.fixture.command.facts import is_constant
from evals_tui.fixture.models import Case
from evals_tui.skills.findings import nearest, quoted
from evals_tui.skills.regressions.registry import Proof, Regression
from evals_tui.skills.skills import Skill, is_there


class Unusable(Exception):
    """Its message says why, as a clause about the regression."""


@dataclass(frozen=True)
class Guard:
    case: Case
    folder: Path
    """Where it runs."""


def find_guard(skill: Skill, record: Regression) -> Guard:
    if record.retained_case is None:
        raise Unusable('it has no guard; name one in "retained_case"')
    file, guard = skill.fixture(record.retained_fixture), quoted(record.retained_case)
    if file.loaded is None:
        state = "invalid" if is_there(file.path) else "missing"
        raise Unusable(f"its guard {guard} can't run, as {file.name} is {state}")
    if record.retained_case not in file.cases:
        hint = nearest(record.retained_case, file.cases, "was it renamed?")
        raise Unusable(f"its guard {guard} is not in {file.name}; {hint}")
    return Guard(file.cases[record.retained_case], file.loaded.folder)


def proof_command(skill: Skill, proof: Proof, guard: Guard) -> tuple[str, ...]:
    """The argv, unless it can be told without running it that it proves nothing."""
    if proof.proof_command is None:
        raise Unusable('it has no proof; give "fail_before_fix" a "proof_command"')
    if is_constant(proof.proof_command):
        raise Unusable("its proof is constant: it gives the same result whatever the guard does")
    folder = skill.folder / proof.cwd
    if not os.path.isdir(folder):
        raise Unusable(f"its proof can't start: the cwd {quoted(proof.cwd)} is no folder")
    if proof.proof_command == guard.case.command and os.path.samefile(folder, guard.folder):
        raise Unusable("its proof is just the guard, run on today's code and not on the broken version")
    return proof.proof_command
