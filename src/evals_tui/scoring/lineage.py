"""Follow each case through the runs of a bundle, across renames."""

from collections.abc import Sequence

from evals_tui.fixture.models import Case, Fixture
from evals_tui.runner.run import Run

Lineage = list[tuple[Run, Case]]
"""What one case was in each run that had it, oldest first."""


def _question(case: Case) -> tuple[object, ...]:
    return case.command, case.stdin, case.prompt


def lineages(runs: Sequence[Run]) -> dict[str, Lineage]:
    """By the case's latest name. Cases that have left the fixture are here too."""
    found: dict[str, Lineage] = {}
    previous = None
    for run in runs:
        if previous is not None and run.fixture is not previous:
            found = _renamed(found, run.fixture)
        previous = run.fixture
        for case in run.fixture.cases:
            found.setdefault(case.name, []).append((run, case))
    return found


def _renamed(before: dict[str, Lineage], fixture: Fixture) -> dict[str, Lineage]:
    """A past goes to the case with its name and, if that asks something else, to one that asks the same."""
    names = {case.name: case for case in fixture.cases}
    newcomers: dict[tuple[object, ...], list[str]] = {}
    for case in fixture.cases:
        if case.name not in before or _question(before[case.name][-1][1]) != _question(case):
            newcomers.setdefault(_question(case), []).append(case.name)
    after: dict[str, Lineage] = {}
    for name, lineage in before.items():
        question = _question(lineage[-1][1])
        moved = name not in names or _question(names[name]) != question
        heirs = newcomers.get(question, []) if moved else []
        for heir in [*heirs, name] if name in names or not heirs else heirs:
            after.setdefault(heir, []).extend(lineage)
    return {name: sorted(lineage, key=lambda step: step[0].order) for name, lineage in after.items()}
