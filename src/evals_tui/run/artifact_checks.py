"""Check a case's assertions on artifacts."""

import operator
from typing import Any

from evals_tui.fixture.expected import Artifact, JsonType
from evals_tui.run import json_values
from evals_tui.run.artifact_files import ArtifactFile, ArtifactFiles, NoFile
from evals_tui.run.checks import Checks
from evals_tui.run.json_values import NoValue
from evals_tui.wording import count, listing

_LENGTHS = {
    "length_gte": (operator.ge, "at least"),
    "length_lte": (operator.le, "at most"),
    "length_eq": (operator.eq, "exactly"),
}
_BOUNDS = {"gte": (operator.ge, "at least"), "lte": (operator.le, "at most")}


def check_artifact(
    checks: Checks, wanted: Artifact, file: ArtifactFile | NoFile, files: ArtifactFiles
) -> None:
    path = wanted.path
    if wanted.absent:
        there = files.matches(path)
        checks.expect(not there, f"{path} to be absent", f"found {listing(there, 3)}")
        return
    if isinstance(file, NoFile):
        checks.expect(False, f"{path} to exist", str(file))
        return
    before = len(checks.met) + len(checks.unmet)
    if wanted.fresh:
        checks.expect(not file.stale, f"{path} to be fresh", "it is stale: the trial didn't touch it")
    if wanted.min_bytes is not None:
        size = file.content.size
        checks.expect(
            size >= wanted.min_bytes, f"{path} to have {wanted.min_bytes} bytes or more", f"saw {size}"
        )
    if wanted.sha256:
        checks.expect(
            file.sha256 == wanted.sha256, f"{path} to have sha256 {wanted.sha256}", f"saw {file.sha256}"
        )
    checks.expect_strings(path, file.content, wanted.contains, wanted.excludes)
    if wanted.reads_json:
        _check_json(checks, wanted, files)
    if before == len(checks.met) + len(checks.unmet):
        checks.expect(True, f"{path} to exist", "")


def _check_json(checks: Checks, wanted: Artifact, files: ArtifactFiles) -> None:
    place = f"{wanted.path} {wanted.json_pointer or '/'}"
    try:
        value = json_values.resolve(files.document(wanted.path), wanted.json_pointer or "")
    except NoFile as error:
        checks.expect(False, f"{wanted.path} to be JSON", str(error))
    except NoValue as error:
        presence = "not to resolve" if wanted.wants_no_value else "to resolve"
        checks.expect(
            wanted.wants_no_value, f"{place} {presence}", f"{error} is {checks.show(error.nearest)}"
        )
    else:
        name = (wanted.json_pointer or "").rpartition("/")[2]  # A key such as `password` gives a secret away.
        seen = f"saw {checks.show(checks.masker.named(value, name) if isinstance(value, str) else value)}"
        if wanted.wants_no_value:
            checks.expect(False, f"{place} not to resolve", seen)
        elif not wanted.value_checks:
            checks.expect(True, f"{place} to resolve", "")
        for key in sorted(wanted.value_checks):
            holds, expectation, instead = _check_value(checks, key, getattr(wanted, key), value, files)
            checks.expect(holds, f"{place} {expectation}", instead or seen)


def _check_value(
    checks: Checks, key: str, argument: Any, value: Any, files: ArtifactFiles
) -> tuple[bool, str, str | None]:
    """Whether it holds, what was expected, and what was seen if that is more than the value."""
    if key == "equals":
        return json_values.equal(value, argument), f"to equal {checks.show(argument)}", None
    if key == "not_equals":
        return not json_values.equal(value, argument), f"not to equal {checks.show(argument)}", None
    if key == "type":
        return json_values.has_type(value, argument), f"to be of type {argument}", None
    if key == "matches":
        scalar = not isinstance(value, dict | list)
        found = json_values.search(argument, json_values.as_text(value)) if scalar else False
        gave_up = json_values.gave_up() if found is None else None
        return bool(found), f"to be a scalar that matches {checks.show(argument)}", gave_up
    if key in _BOUNDS:
        compare, bound = _BOUNDS[key]
        holds = json_values.has_type(value, JsonType.NUMBER) and compare(value, argument)
        return holds, f"to be a number of {bound} {argument}", None
    if key in _LENGTHS:
        compare, bound = _LENGTHS[key]
        expectation = f"to be an array of {bound} {count(argument, 'item')}"
        if not isinstance(value, list):
            return False, expectation, None
        return compare(len(value), argument), expectation, f"saw {len(value)}"
    expectation = f"to equal {argument.path} {argument.json_pointer or '/'}"
    try:
        other = json_values.resolve(files.document(argument.path), argument.json_pointer)
    except NoFile as error:
        return False, expectation, f"{argument.path}: {error}"
    except NoValue as error:
        return False, expectation, f"that pointer doesn't resolve: {error} is {checks.show(error.nearest)}"
    return json_values.equal(value, other), expectation, f"saw {checks.show(value)} and {checks.show(other)}"
