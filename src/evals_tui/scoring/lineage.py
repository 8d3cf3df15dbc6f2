"""Follow each case through the runs of a bundle, across renames."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from itertools import groupby

from evals_tui.bundle.records.run import Run
from evals_tui.fixture.models import Case

Lineage = dict[Run, tuple[Case, ...]]
"""What one case was in each run that had it, oldest first. It was several, if they have since been joined."""

_FLAG_OR_FILE = re.compile(r"-\S*|\S*[/.]\w+")


def lineages(runs: Sequence[Run]) -> dict[str, Lineage]:
    """By the case's latest name. Cases that have left the fixture are here too."""
    found: dict[str, Lineage] = {}
    latest: dict[str, Case] = {}
    for cases, group in groupby(runs, key=lambda run: run.fixture.cases):
        same = list(group)
        _pass_on(found, latest, cases)
        for case in cases:
            found.setdefault(case.name, {}).update(dict.fromkeys(same, (case,)))
            latest[case.name] = case
    return found


def names_in(lineage: Lineage) -> set[str]:
    distinct = dict(zip(map(id, lineage.values()), lineage.values(), strict=True))
    return {case.name for cases in distinct.values() for case in cases}


def _question(case: Case) -> Hashable:
    return case.command, case.stdin, case.prompt


def _pass_on(found: dict[str, Lineage], latest: dict[str, Case], cases: Sequence[Case]) -> None:
    """A past goes to the case with its name and, if that asks something else, to one that asks the same.

    Where cases only trade names, as numbered rows do when a sheet is sorted, each takes just its own past.
    """
    names = {case.name for case in cases}
    newcomers = [
        case
        for case in cases
        if (old := latest.get(case.name)) is not case and (not old or _question(old) != _question(case))
    ]
    if not latest or not newcomers:
        return
    changed = {case.name for case in newcomers}
    leaving = [old for name, old in latest.items() if name not in names or name in changed]
    heirs = _matches(leaving, _question, newcomers, _question)
    if unmatched := [old for old in leaving if old.name not in heirs]:
        # The command may have changed along with the name. What the case asks still tells who it is.
        alike = _matches(unmatched, _prompts_of(latest.values()), newcomers, _prompts_of(cases))
        heirs |= {name: others for name, others in alike.items() if name not in others}
    inheriting = {heir for others in heirs.values() for heir in others}
    pasts = {name: found[name] for name in sorted(heirs)}
    for name in pasts:
        if name not in names or name in inheriting:
            del found[name], latest[name]
    for name, past in pasts.items():
        for heir in heirs[name]:
            found[heir] = _joined(found.get(heir, {}), past)


def _matches(
    old: Sequence[Case],
    old_key: Callable[[Case], Hashable],
    new: Sequence[Case],
    new_key: Callable[[Case], Hashable],
) -> dict[str, list[str]]:
    """By the name of an old case: the new ones that have its key. An empty key matches nothing."""
    by_key: dict[Hashable, list[str]] = {}
    for case in new:
        by_key.setdefault(new_key(case), []).append(case.name)
    return {case.name: by_key[key] for case in old if (key := old_key(case)) and key in by_key}


def _prompts_of(cases: Collection[Case]) -> Callable[[Case], str]:
    """Where a case names no prompt, the longest of the arguments that it alone has is taken for one."""
    words = {case.name: _words(case) for case in cases if not (case.prompt or case.stdin)}
    uses = Counter(word for found in words.values() for word in found)

    def prompt(case: Case) -> str:
        own = sorted(word for word in words.get(case.name, ()) if uses[word] == 1)
        return case.prompt or case.stdin or max(own, key=len, default="")

    return prompt


def _words(case: Case) -> set[str]:
    words = list(case.command[1:])
    if words[:1] in (["-c"], ["-lc"]) and len(words) > 1:
        try:
            words[1:2] = shlex.split(words[1])[1:]
        except ValueError:
            words[1:2] = words[1].split()[1:]
    return {word for word in words if not _FLAG_OR_FILE.fullmatch(word)}


def _joined(one: Mapping[Run, tuple[Case, ...]], other: Mapping[Run, tuple[Case, ...]]) -> Lineage:
    if not one:
        return dict(other)
    return {
        run: tuple({case.name: case for case in (*one.get(run, ()), *other.get(run, ()))}.values())
        for run in sorted(one.keys() | other.keys(), key=lambda run: run.order)
    }
