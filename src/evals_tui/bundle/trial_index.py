"""Find the trials of one case, or those with some response, without parsing the rest of a run's files."""

import re
import sys
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Set
from contextlib import suppress
from functools import cache, partial
from itertools import compress
from pathlib import Path

from evals_tui.bundle.file_cache import cached
from evals_tui.bundle.record_folder import sound_record
from evals_tui.bundle.records.run import Sighting
from evals_tui.bundle.records.trial import Outcome, TrialRecord
from evals_tui.files import FILE_LIMIT, MIB
from evals_tui.masking import SHAPES

_Columns = tuple[tuple[str, ...], bytes, str, bytes]
"""The cases, offsets, response ids and failures of a file's trials."""

# A quote inside a JSON string is escaped, so no output can pass for these. A line that they don't fit,
# such as one that a tool has respaced, is parsed.
_HEAD = re.compile(
    rb'.{41}"kind":"trial",(?:"masking":\d++,)?"run_id":"[^"]*+",'
    rb'"case":"([^"\\]*+)","trial":\d++,"at":"[^"]*+","outcome":"(F?)'
)
_RESPONSE_KEY = b'"response":{"id":"'
_RESPONSE = re.compile(re.escape(_RESPONSE_KEY) + rb'([0-9a-f]{32})","refusal":')
_KINDS = {"trial": TrialRecord}
_FEW = 8


class TrialIndex:
    """Where each trial of one file lies. It only points: a record is checked against its id when it is read.

    It is kept in columns, sorted by case, which take some 50 bytes for a trial. A wrong cache can't hide a
    rejection: one whose response it fails to point at holds its case for a recheck, like a missing run.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._cases, offsets, self._response_ids, self._failed = cached(path, "indexes", _columns)
        self._offsets = array("q", offsets)

    def trials_of(self, case: str) -> list[TrialRecord]:
        lines = []
        if offsets := self._offsets[bisect_left(self._cases, case) : bisect_right(self._cases, case)]:
            with suppress(OSError), self._path.open("rb") as file:
                for offset in offsets:
                    file.seek(offset)
                    lines.append(file.readline(FILE_LIMIT))
        records = (sound_record(line, _KINDS) for line in lines)
        return [record for record in records if isinstance(record, TrialRecord) and record.case == case]

    def sightings(self, response_ids: Set[str]) -> Iterator[Sighting]:
        if len(response_ids) <= _FEW and not any(id in self._response_ids for id in response_ids):
            return
        given = self._response_ids.split("\0")
        rows = zip(self._cases, given, self._failed, strict=False)
        for case, id, failed in set(compress(rows, map(response_ids.__contains__, given))):
            yield Sighting(case, sys.intern(id), bool(failed))


def failed_cases_in(path: Path) -> set[str]:
    """The cases with a failed trial. A gate rests on them, so they are read past the cache."""
    return {case for case, _, _, failed in _skim(path) if failed}


def _columns(path: Path) -> _Columns:
    rows = sorted(_skim(path))
    cases, offsets, response_ids, failed = zip(*rows, strict=True) if rows else ((), (), (), ())
    return cases, array("q", offsets).tobytes(), "\0".join(response_ids), bytes(failed)


@cache
def _case_name(stored: bytes) -> str:
    """As a record has it once it is read, and one string for all of its trials."""
    return SHAPES.identifier(stored.decode("utf-8", "replace"))


def _skim(path: Path) -> Iterator[tuple[str, int, str, bool]]:
    """The case, offset and response id of each trial, and whether it failed. This loop is the hot one."""
    offset = 0
    with suppress(OSError), path.open("rb", buffering=MIB // 4) as file:
        for line in iter(partial(file.readline, FILE_LIMIT), b""):
            if (head := _HEAD.match(line)) and (response := _RESPONSE.match(line, line.rfind(_RESPONSE_KEY))):
                yield _case_name(head[1]), offset, response[1].decode(), bool(head[2])
            elif b'"trial"' in line and isinstance(trial := sound_record(line, _KINDS), TrialRecord):
                id = trial.response.id.replace("\0", "") if trial.response else ""
                yield sys.intern(trial.case), offset, id, trial.outcome is Outcome.FAIL
            offset += len(line)
