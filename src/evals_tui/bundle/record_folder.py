"""Read the JSONL files of one folder as they come and grow, checking each record against its id."""

import codecs
import json
import os
import re
from collections.abc import Callable, Container, Mapping
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import ValidationError

from evals_tui.bundle.file_cache import cached
from evals_tui.bundle.records.record import ID_LENGTH, MASKING_RULES, Record, content_id
from evals_tui.errors import cause_of
from evals_tui.files import FILE_LIMIT, MIB
from evals_tui.masking import SHAPES, Masker
from evals_tui.pausing import pause_if_asked

_HEAD = re.compile(rb'\{"id":"([0-9a-f]{%d})",(?="kind":"(\w+)")' % ID_LENGTH)
_REMEMBERED = 64
_MOST_NAMED = 100


class Rewritten(Exception):
    """The file changed other than by growing, so what was read from it no longer holds."""


class FileState(NamedTuple):
    inode: int
    size: int
    changed_ns: int

    @classmethod
    def of(cls, path: Path) -> Self:
        status = os.stat(path)
        return cls(status.st_ino, status.st_size, status.st_ctime_ns)

    def has_grown_from(self, before: "FileState") -> bool:
        return self.inode == before.inode and self.size > before.size


class _Damaged(Exception):
    pass


class RecordFile:
    def __init__(self, path: Path, name: str, kinds: Mapping[str, type[Record]]) -> None:
        self.damage: list[str] = []
        self.torn: str | None = None
        """A warning, while the last line is unfinished."""
        self._path = path
        self._name = name
        self._kinds = kinds
        self._offset = 0
        self._lines = 0
        self._ending = b""
        self._seen: FileState | None = None

    def read_new(self, known: Container[str]) -> list[Record]:
        """The records added since the last call, but for those whose ids are known."""
        try:
            seen = FileState.of(self._path)
            if seen == self._seen:
                return []
            if self.damage or (self._seen and not seen.has_grown_from(self._seen)):
                raise Rewritten
            self._seen = seen
            if not self._path.is_file():
                raise OSError("it is not a regular file")
            return self._read(known)
        except OSError as error:
            self.damage = [f"{self._name}: can't be read: {cause_of(error)}"]
            return []

    def _masker(self) -> Masker:
        """For records from before today's rules. Most files hold nothing that the slow rules would find."""
        return Masker(use_rules=cached(self._path, "secrets", _rules_find_a_secret))

    def _read(self, known: Container[str]) -> list[Record]:
        records, masker = [], cache(self._masker)
        self.torn = None
        with self._path.open("rb", buffering=MIB // 4) as file:
            file.seek(self._offset - len(self._ending))
            if file.read(len(self._ending)) != self._ending:
                raise Rewritten
            while line := file.readline(FILE_LIMIT):
                pause_if_asked()
                unfinished = not line.endswith(b"\n") and len(line) < FILE_LIMIT
                try:
                    if record := _parse(line, self._kinds, known, masker):
                        records.append(record)
                except _Damaged as damage:
                    place = f"{self._name}, line {self._lines + 1}"
                    if unfinished and _is_torn(line):
                        self.torn = f"{place}: the last line is torn, and was skipped"
                        break
                    if len(self.damage) < _MOST_NAMED:
                        self.damage.append(f"{place}: {damage}")
                self._offset += len(line)
                self._lines += not unfinished
                self._ending = line[-_REMEMBERED:]
        return records


def _rules_find_a_secret(path: Path) -> bool:
    with path.open("rb") as file:
        for line in iter(partial(file.readline, FILE_LIMIT), b""):
            pause_if_asked()
            if SHAPES.spans(line):
                return True
    return False


def sound_record(line: bytes, kinds: Mapping[str, type[Record]]) -> Record | None:
    """The record on one line, unless the line is blank or damaged."""
    try:
        return _parse(line, kinds, (), Masker)
    except _Damaged:
        return None


def _parse(
    line: bytes, kinds: Mapping[str, type[Record]], known: Container[str], masker: Callable[[], Masker]
) -> Record | None:
    """A record that was stored under older rules of masking is masked by today's."""
    if not (line := line.removeprefix(codecs.BOM_UTF8).strip()):
        return None
    head = _intact_head(line) or _intact_head(line := _compact(line))
    if not head:
        raise _Damaged("the record doesn't match its id, so it was changed after it was written")
    if head.group(1).decode() in known:
        return None
    kind = head.group(2).decode()
    if kind not in kinds:
        raise _Damaged(f'a record of the kind "{kind}" does not belong here')
    try:
        record = kinds[kind].model_validate_json(line)
    except ValidationError as error:
        first = error.errors()[0]
        raise _Damaged(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    return record.masked(masker()) if record.masking < MASKING_RULES and masker().spans(line) else record


def _intact_head(line: bytes) -> re.Match[bytes] | None:
    head = _HEAD.match(line)
    return head if head and content_id(b"{" + line[head.end() :]) == head.group(1).decode() else None


def _compact(line: bytes) -> bytes:
    """The line as it was written, if a tool has only changed its spacing or escapes."""
    try:
        return json.dumps(json.loads(line), separators=(",", ":"), ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        raise _Damaged("this is not JSON") from error


def _is_torn(line: bytes) -> bool:
    """Whether it is how a record begins, as a crash leaves it. A whole record that was edited is not."""
    written = line.rstrip(b"\0")
    try:
        _compact(written)
    except _Damaged:
        return b'{"id":"'.startswith(written[:7]) and b'{"id":"' not in written[1:].replace(b':{"id":"', b"")
    return False


def list_folder(folder: Path, place: str) -> tuple[list[str], list[str]]:
    """The names that aren't hidden, as editors leave such files, and the damage if it can't be read."""
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith(".")), []
    except FileNotFoundError:
        return [], []
    except OSError as error:
        return [], [f"{place}: can't be read: {cause_of(error)}"]


class RecordFolder:
    """The records of a folder, each given out once. `place` is its path inside the bundle, for messages."""

    def __init__(self, path: Path, place: str, kinds: Mapping[str, type[Record]]) -> None:
        self.path = path
        self.place = place
        self.ids: set[str] = set()
        """The ids of the records that have been given out. A copy of a record counts once."""
        self.other_names: list[str] = []
        """The names of the files and folders in it that are not read."""
        self._kinds = kinds
        self._files: dict[str, RecordFile] = {}
        self._unlisted: list[str] = []

    @property
    def damage(self) -> list[str]:
        return [line for _, file in sorted(self._files.items()) for line in file.damage] + self._unlisted

    @property
    def torn(self) -> list[str]:
        return [file.torn for _, file in sorted(self._files.items()) if file.torn]

    def read_new(self) -> list[Record]:
        """The records added since the last call. Raises `Rewritten` on any other change."""
        shown, self._unlisted = list_folder(self.path, self.place)
        names = [name for name in shown if name.endswith(".jsonl")]
        self.other_names = [name for name in shown if not name.endswith(".jsonl")]
        if not self._files.keys() <= set(names):
            raise Rewritten
        records = []
        for name in names:
            if name not in self._files:
                self._files[name] = RecordFile(self.path / name, f"{self.place}/{name}", self._kinds)
            for record in self._files[name].read_new(self.ids):
                if record.id not in self.ids:
                    self.ids.add(record.id)
                    records.append(record)
        return records
