"""Turn a rejected response, with its remediation note, into a record of the registry."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from evals_tui.bundle.records.verdict import Stance
from evals_tui.errors import EvalsError
from evals_tui.files import decode, read_bytes, taking_turns, write_file
from evals_tui.fixture.problems import Rejected
from evals_tui.report.run_score import RunScore
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.responses import ResponseScore
from evals_tui.skills.findings import nearest, quoted
from evals_tui.skills.regressions.registry import EMPTY_REGISTRY, Registry, Regression, Status
from evals_tui.skills.skills import REGISTRY, Skill, is_there
from evals_tui.wording import spaced

_INDENT = re.compile(r"\n([ \t]+)")
_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_EMPTY = (json.dumps(EMPTY_REGISTRY, indent=2) + "\n").encode()


@dataclass(frozen=True)
class Added:
    schema = "evals_tui.regression_added.v1"
    regression_id: str
    path: Path
    """The registry."""
    new: bool
    """False if the rejection had a record already."""


def add_regression(fixture_path: Path, score: RunScore, case: str) -> Added:
    """Retain the case's rejected responses in this run, in the registry beside the fixture."""
    found = score.case(case)
    rejected = _rejected(found)
    if not found or not rejected:
        raise _nothing_rejected(case)
    skill = Skill.of_fixture(fixture_path)
    path = skill.home / REGISTRY
    with taking_turns(skill.home):
        registry = Registry(skill)
        if registry.findings:
            raise Rejected(
                path, [each.detail.removeprefix(f"{registry.name}: ") for each in registry.findings]
            )
        retained = {
            response_id: record.regression_id
            for record in registry.records
            if record.retained_case == case
            for response_id in _response_ids(record)
        }
        fresh = [response for response in rejected if response.id not in retained]
        if not fresh:
            return Added(retained[rejected[0].id], path, new=False)
        name = _unused_id(case, fresh[0].id, {record.regression_id for record in registry.records})
        record = _record(name, fixture_path, score, found, fresh)
        write_file(path, with_item(read_bytes(path) if is_there(path) else _EMPTY, "regressions", record))
    return Added(name, path, new=True)


def add_last_rejection(skill: Skill, case: str) -> Added:
    """From the latest run that has one, as the fix may have been run since."""
    known: dict[str, None] = {}
    for file in skill.fixtures:
        workspace, damage = file.history()
        if damage and not workspace:
            raise EvalsError(damage[0].detail)
        for run in reversed(workspace.own_runs) if workspace else ():
            known |= dict.fromkeys(each.name for each in run.fixture.cases)
            if workspace and run.trials_of(case) and _rejected((score := workspace.score(run.id)).case(case)):
                return add_regression(file.path, score, case)
    if not known:
        raise EvalsError(
            f"{skill.folder}: has no run in its fixture's default bundle; run and review it first"
        )
    if case not in known:
        hint = nearest(case, known, "check its name")
        raise EvalsError(f"no run of {skill.name} has the case {quoted(case)}; {hint}")
    raise _nothing_rejected(case)


def _rejected(case: CaseScore | None) -> list[ResponseScore]:
    return [response for response in case.responses if response.rejected] if case else []


def _nothing_rejected(case: str) -> EvalsError:
    return EvalsError(f"the case {quoted(case)} has no rejected response; reject one, with a note, first")


def _response_ids(record: Regression) -> list[str]:
    ids = record.incident.get("response_ids") if isinstance(record.incident, dict) else None
    return [each for each in ids if isinstance(each, str)] if isinstance(ids, list) else []


def _unused_id(case: str, response_id: str, taken: set[str]) -> str:
    slug = re.sub(r"\W+", "-", case)[:60].strip("-") or "case"
    names = (f"{slug}-{response_id[:8]}" + (f"-{number}" if number > 1 else "") for number in count(1))
    return next(name for name in names if name not in taken)


def _record(
    name: str, fixture_path: Path, score: RunScore, case: CaseScore, responses: Sequence[ResponseScore]
) -> dict[str, Any]:
    verdicts = [verdict for response in responses for verdict in response.verdicts]
    rejections = dict.fromkeys(spaced(v.verdict or "") for v in verdicts if v.stance is Stance.REJECTS)
    notes = dict.fromkeys((v.verdict, v.note, v.fix_in, v.reviewer) for v in verdicts)
    return {
        "regression_id": name,
        "status": Status.ACTIVE,
        "incident": {
            "date": min(verdict.at for verdict in verdicts).date().isoformat(),
            "summary": f"{case.name}: {', '.join(rejections)}",
            "run_id": score.run.id,
            "response_ids": [response.id for response in responses],
        },
        "remediation": [dict(zip(("verdict", "note", "fix_in", "reviewer"), n, strict=True)) for n in notes],
        "claim_ids": case.case.supports_claims,
        "seam_ids": case.case.seams,
        "evidence_class": case.evidence.effective,
        "retained_case": case.name,
        "retained_fixture": fixture_path.name,
        "fail_before_fix": {"proven": False},
    }


def with_item(data: bytes, key: str, item: Any) -> bytes:
    """Add an item to the list at `key` of a JSON object, leaving every other byte as it was written."""
    text = decode(data)
    start, end = _span_of(text, key)
    last = start + len(text[start : end - 1].rstrip())
    newline = "\r\n" if "\r\n" in text else "\n"
    step = found[1] if (found := _INDENT.search(text)) else "  "
    lines = json.dumps(item, indent=step, ensure_ascii=False).split("\n")
    added = "".join(f"{newline}{step * 2}{line}" for line in lines)
    closing = text[last : end - 1] if "\n" in text[last:end] else newline + step
    changed = text[:last] + ("," if last > start + 1 else "") + added + closing + text[end - 1 :]
    forms = ((mark, name) for name in _ENCODINGS for mark in ("", "\ufeff"))
    mark, encoding = next((mark, name) for mark, name in forms if (mark + text).encode(name) == data)
    return (mark + changed).encode(encoding)


def _span_of(text: str, key: str) -> tuple[int, int]:
    """Where the value of a key of the outermost object is."""
    decoder = json.JSONDecoder()
    position = text.index("{")
    while True:
        name, position = decoder.raw_decode(text, text.index('"', position))
        start = text.index(":", position) + 1
        while text[start].isspace():
            start += 1
        position = decoder.raw_decode(text, start)[1]
        if name == key:
            return start, position
