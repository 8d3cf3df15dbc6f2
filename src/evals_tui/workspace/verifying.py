"""Check a bundle or an export against its hashes and its report. It finds damage; it is no signature."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import AwareDatetime, ValidationError

from evals_tui.bundle.inventory import blob_paths, listed
from evals_tui.bundle.layout import Bundle
from evals_tui.bundle.records.verdict import Stance
from evals_tui.bundle.unzipping import MOST_BYTES, differences, is_zip, unzipped
from evals_tui.errors import BundleError, EvalsError
from evals_tui.files import read_bytes
from evals_tui.fixture.base import Model
from evals_tui.masking import SHAPES, Masker
from evals_tui.report.building import build_report
from evals_tui.report.run_score import RunScore
from evals_tui.report.schema import CorrectionReport, VerdictReport
from evals_tui.scoring.remediation import State
from evals_tui.wording import count
from evals_tui.workspace.suggestions import damaged_suggestions
from evals_tui.workspace.unpacking import REPORT, is_export
from evals_tui.workspace.workspace import Workspace


class _Review(Model):
    status: str
    verdicts: list[VerdictReport]


class _Case(Model):
    name: str
    outcome: str
    review: _Review


class _Item(Model):
    case: str
    state: str


class _Stated(Model):
    """What a report of any version states. Its sentences may be worded otherwise today."""

    run_id: str
    generated_at: AwareDatetime
    readiness: str
    case_readiness: str
    review_readiness: str
    scope: str
    cases: list[_Case]
    remediation: list[_Item]
    corrections: list[CorrectionReport] | None = None
    """Releases before 1.2 didn't write it."""

    def facts(self) -> dict[str, str]:
        """Masked by today's rules, as the records are when they are read."""
        mask, named = Masker().text, SHAPES.identifier
        found = {
            key: getattr(self, key) for key in ("readiness", "case_readiness", "review_readiness", "scope")
        }
        for case in self.cases:
            found[f"the outcome of {named(case.name)}"] = case.outcome
            found[f"the review of {named(case.name)}"] = case.review.status
            for each in case.review.verdicts:
                said = f'{each.verdict} by {named(each.reviewer)} ("{mask(each.note)}")'
                found[f"the verdict {each.id[:8]} on {named(case.name)}"] = said
        for number, made in enumerate(self.corrections or (), 1):
            found[f"correction {number}"] = f"{named(made.case)} should {made.should} ({made.state})"
        return found | {f"the remediation of {named(item.case)}": item.state for item in self.remediation}


@dataclass(frozen=True)
class Verification:
    problems: list[str]
    warnings: list[str]
    checked: str = ""
    """What there was to check, as a phrase."""
    score: RunScore | None = None
    """For an export, the score that its records give its run on the date of its report."""


def verify(path: Path) -> Verification:
    if is_zip(path):
        with unzipped(path) as found:
            if not (found.bundle.exists or is_export(found.bundle)):
                raise BundleError(f"{path}: is not an exported bundle")
            return _verify_export(found.bundle, found.broken)
    if os.path.isdir(path) and is_export(Bundle(path)):
        return _verify_export(Bundle(path), [])
    workspace = Workspace.open(path)
    return Verification(_damage(workspace), workspace.warnings, _checked(workspace))


def _verify_export(bundle: Bundle, broken: list[str]) -> Verification:
    problems = [*broken, *differences(bundle)]
    try:
        workspace = Workspace(bundle)
    except BundleError:
        if problems:  # An edit explains it better than "a newer format" does.
            return Verification(problems, [])
        raise
    problems += _damage(workspace)
    score, warnings = None, workspace.warnings
    try:
        stated = _Stated.model_validate_json(
            read_bytes(listed(bundle, bundle.root / REPORT).path, MOST_BYTES)
        )
        score = workspace.score(stated.run_id, stated.generated_at)
        problems += (differing := list(_disagreements(stated, score)))
        if differing and stated.corrections is None:
            warnings.append(
                f"An earlier version wrote {REPORT}, and its rules were different. Export it again."
            )
    except ValidationError as error:
        first = error.errors()[0]
        problems.append(": ".join(filter(None, (REPORT, ".".join(map(str, first["loc"])), first["msg"]))))
    except EvalsError:
        there = os.path.lexists(bundle.root / REPORT)
        problems.append(f"{REPORT}: {'is no report on a run of this bundle' if there else 'is missing'}")
    return Verification(list(dict.fromkeys(problems)), warnings, _checked(workspace), score)


def _disagreements(stated: _Stated, score: RunScore) -> Iterator[str]:
    says = stated.facts()
    gives = _Stated.model_validate(build_report(score, "", ()), from_attributes=True).facts()
    excused = set(_left_open(score)) if stated.corrections is None else set()
    for key in says | gives:
        said, given = says.get(key, "none"), gives.get(key, "none")
        if said != given and (key, said, given) not in excused:
            yield f"{REPORT}: gives {key} as {said}; the records give {given}"


def _left_open(score: RunScore) -> Iterator[tuple[str, str, str]]:
    """Releases before 1.2 left an answered question open. Each fact, as they gave it and as it is today."""
    for item in score.remediation:
        if item.state is State.RESOLVED and any(note.stance is Stance.UNDECIDED for note in item.notes):
            name = SHAPES.identifier(item.case)
            yield from ((f"the remediation of {name}", was, "resolved") for was in ("open", "recheck"))
            yield f"the review of {name}", "awaiting", "not_needed"
            yield from ((key, "USABLE_WITH_GAPS", "READY") for key in ("readiness", "review_readiness"))


def _damage(workspace: Workspace) -> list[str]:
    found = [*workspace.all_damage, *damaged_suggestions(workspace)]
    for path in blob_paths(workspace.bundle):
        try:
            if listed(workspace.bundle, path).sha256() != path.name:
                found.append(f"blobs/{path.name}: was changed")
        except BundleError:
            found.append(f"blobs/{path.name}: can't be read, or is no regular file")
    return list(dict.fromkeys(found))


def _checked(workspace: Workspace) -> str:
    return f"{workspace.holdings()}, {count(len(blob_paths(workspace.bundle)), 'blob')}"
