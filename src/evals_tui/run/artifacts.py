"""The files that a trial leaves: find and read them, tell which it didn't touch, and check them."""

import glob
import hashlib
import operator
import os
import stat
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evals_tui.bundle.records.trial import ArtifactRecord, Blobs, add_blob
from evals_tui.errors import EvalsError, cause_of
from evals_tui.files import FILE_LIMIT, MIB, read_bytes
from evals_tui.fixture.expected import Artifact, JsonType
from evals_tui.fixture.paths import as_glob
from evals_tui.masking import Masker
from evals_tui.run import json_values
from evals_tui.run.capture import KEPT, Capture
from evals_tui.run.checks import Checks
from evals_tui.run.json_values import NoValue
from evals_tui.wording import count, listing

_Stamp = tuple[int, int, int, int]
_CLOCK_TICK_NS = 11_000_000
_WHOLE_SECOND_TICK_NS = 2_000_000_000
_BOUNDS = {"gte": "at least", "lte": "at most", "eq": "exactly"}
_COMPARE = {"gte": operator.ge, "lte": operator.le, "eq": operator.eq}


class NoFile(Exception):
    """A path doesn't name one readable file; the message says what was seen."""


@dataclass(frozen=True)
class ArtifactFile:
    name: str
    sha256: str
    stale: bool
    """It was there before the trial, which didn't touch it."""
    content: Capture


def feed_file(path: Path, content: Capture) -> str:
    """Read a file into `content`, and return the hash of its unmasked bytes."""
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        # A background process may add to it faster than it can be read.
        end = max(os.fstat(file.fileno()).st_size, KEPT)
        while content.size < end and (chunk := file.read(MIB // 4)):
            digest.update(chunk)
            content.feed(chunk)
    return digest.hexdigest()


class ArtifactFiles:
    """Make it before the trial starts, so that it can tell which files the trial touched."""

    def __init__(self, folder: Path, patterns: Iterable[str]) -> None:
        self._folder = folder
        self._before = {name: self._stamp(name) for pattern in patterns for name in self.matches(pattern)}
        self._documents: dict[str, Any] = {}
        self._let_the_clock_tick()

    def _let_the_clock_tick(self) -> None:
        """File times move in steps. Without this wait, a quick rewrite could leave them as they were."""
        for stamp in filter(None, self._before.values()):
            changed = stamp[-1]
            tick = _CLOCK_TICK_NS if changed % 1_000_000_000 else _WHOLE_SECOND_TICK_NS
            if 0 < (wait := changed + tick - time.time_ns()) <= tick:
                time.sleep(wait / 1e9)

    def _stamp(self, name: str) -> _Stamp | None:
        try:
            status = os.stat(self._folder / name)
        except OSError:
            return None
        regular = stat.S_ISREG(status.st_mode)
        return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns) if regular else None

    def matches(self, pattern: str) -> list[str]:
        """The paths that match, also folders and files that the trial didn't touch."""
        if "*" in pattern:
            return sorted(glob.glob(as_glob(pattern), root_dir=self._folder))
        return [pattern] if os.path.lexists(self._folder / pattern) else []

    def _is_stale(self, name: str) -> bool:
        return self._before.get(name) == self._stamp(name)

    def _locate(self, pattern: str) -> str:
        matches = self.matches(pattern)
        files = [name for name in matches if self._stamp(name)]
        if not files:
            raise NoFile("it is not a regular file" if matches else "there is no such file")
        if "*" not in pattern:
            return pattern
        written = [name for name in files if not self._is_stale(name)]
        if not written:
            raise NoFile(f"the trial wrote none of the files that match ({listing(files, 3)})")
        if len(written) > 1:
            raise NoFile(f"the trial wrote {len(written)} files that match ({listing(written, 3)})")
        return written[0]

    def read(self, pattern: str, masker: Masker, wanted: Iterable[Artifact]) -> ArtifactFile | NoFile:
        """The file is searched for the strings of those among `wanted` that name it."""
        needles = [text for each in wanted if each.path == pattern for text in each.contains + each.excludes]
        content = Capture(masker, needles)
        try:
            name = self._locate(pattern)
            digest = feed_file(self._folder / name, content)
        except NoFile as error:
            return error
        except OSError as error:
            return NoFile(f"it can't be read: {cause_of(error)}")
        content.finish()
        return ArtifactFile(name, digest, self._is_stale(name), content)

    def document(self, pattern: str) -> Any:
        if pattern not in self._documents:
            path = self._folder / self._locate(pattern)
            try:
                self._documents[pattern] = json_values.parse(read_bytes(path, FILE_LIMIT))
            except (EvalsError, NoValue) as error:
                raise NoFile(str(error).replace(f"{path}:", "it")) from error
        return self._documents[pattern]


def artifact_record(path: str, file: ArtifactFile | NoFile, masker: Masker, blobs: Blobs) -> ArtifactRecord:
    if isinstance(file, NoFile):
        return ArtifactRecord(path=masker.text(path))
    return ArtifactRecord(
        path=masker.text(path),
        found=masker.text(file.name) if file.name != path else None,
        sha256=file.sha256,
        size=file.content.size,
        stale=file.stale,
        blob=None if file.content.cut else add_blob(blobs, file.content.kept),
    )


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
        value = json_values.resolve(files.document(wanted.path), wanted.json_pointer or "", checks.show)
    except NoFile as error:
        checks.expect(False, f"{wanted.path} to be JSON", str(error))
    except NoValue as error:
        presence = "not to resolve" if wanted.wants_no_value else "to resolve"
        checks.expect(wanted.wants_no_value, f"{place} {presence}", str(error))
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
        holds = json_values.has_type(value, JsonType.NUMBER) and _COMPARE[key](value, argument)
        return holds, f"to be a number of {_BOUNDS[key]} {argument}", None
    if (bound := key.removeprefix("length_")) in _BOUNDS:
        expectation = f"to be an array of {_BOUNDS[bound]} {count(argument, 'item')}"
        if not isinstance(value, list):
            return False, expectation, None
        return _COMPARE[bound](len(value), argument), expectation, f"saw {len(value)}"
    expectation = f"to equal {argument.path} {argument.json_pointer or '/'}"
    try:
        other = json_values.resolve(files.document(argument.path), argument.json_pointer, checks.show)
    except NoFile as error:
        return False, expectation, f"{argument.path}: {error}"
    except NoValue as error:
        return False, expectation, f"that pointer doesn't resolve: {error}"
    return json_values.equal(value, other), expectation, f"saw {checks.show(value)} and {checks.show(other)}"
