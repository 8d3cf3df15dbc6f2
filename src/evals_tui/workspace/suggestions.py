"""Add and read a bundle's suggestions. They order the work, and no score rests on them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from evals_tui.bundle.appender import Appender
from evals_tui.bundle.layout import SUGGESTIONS
from evals_tui.bundle.record_folder import FileState, RecordFolder, list_folder, sound_record
from evals_tui.bundle.records.record import now
from evals_tui.bundle.records.suggestion import LONGEST_REASON, SuggestionRecord
from evals_tui.bundle.records.verdict import Verdict
from evals_tui.files import FILE_LIMIT
from evals_tui.masking import Masker
from evals_tui.rates.judge_grades import Suggestions
from evals_tui.report.run_score import RunScore
from evals_tui.safe_text import storable
from evals_tui.workspace.workspace import Workspace

_LONGEST_NAME = 200
_KINDS = {"suggestion": SuggestionRecord}
_RESPONSE_ID = re.compile(rb'"response_id": ?"([^"]*)"')


@dataclass(frozen=True)
class NewSuggestion:
    judge: str
    run_id: str
    case: str
    response_id: str
    verdict: Verdict | None
    """None for a reply that couldn't be read."""
    reason: str = ""


class SuggestionWriter:
    """All that one writer adds goes into one file. Use it from one thread at a time."""

    def __init__(self, workspace: Workspace) -> None:
        self._appender = Appender(workspace.bundle, workspace.bundle.root / SUGGESTIONS)
        self._masker = Masker()

    def add(self, suggestions: Iterable[NewSuggestion]) -> None:
        """Secrets are masked, and a long reason is cut. They are on disk when this returns."""
        if lines := b"".join(self._record(each).sealed()[1] for each in suggestions):
            self._appender.append(lines, sync=True)

    def _record(self, new: NewSuggestion) -> SuggestionRecord:
        return SuggestionRecord(
            by="machine",
            judge=self._stored(new.judge, _LONGEST_NAME),
            response_id=new.response_id,
            verdict=new.verdict,
            reason=self._stored(new.reason, LONGEST_REASON),
            at=now(),
            run_id=storable(new.run_id),
            case=new.case,
        )

    def _stored(self, text: str, most: int) -> str:
        masked = self._masker.text(storable(text)).strip()
        return masked if len(masked) <= most else masked[: most - 1] + "…"


def suggestions_version(workspace: Workspace) -> tuple[tuple[Path, FileState], ...] | None:
    """The state of each file, which changes whenever a suggestion comes or goes; None if it can't be told."""
    folder = workspace.bundle.root / SUGGESTIONS
    names, damage = list_folder(folder, SUGGESTIONS)
    paths = (folder / name for name in names if name.endswith(".jsonl"))
    try:
        return None if damage else tuple((path, FileState.of(path)) for path in paths)
    except OSError:
        return None


def suggestions_for(workspace: Workspace, score: RunScore) -> Suggestions:
    """The suggestions on a run's responses, in whichever run they were given."""
    return suggestions_on(workspace, (response.id for case in score.cases for response in case.responses))


def suggestions_on(workspace: Workspace, response_ids: Iterable[str]) -> Suggestions:
    """Only the lines about these responses are parsed, and none again while the files stay as they are."""
    files = suggestions_version(workspace)
    return _read(files, frozenset(response_ids)) if files else Suggestions(damaged=files is None)


def damaged_suggestions(workspace: Workspace) -> list[str]:
    folder = RecordFolder(workspace.bundle.root / SUGGESTIONS, SUGGESTIONS, _KINDS)
    folder.read_new()
    return folder.damage


@lru_cache(maxsize=2)
def _read(files: tuple[tuple[Path, FileState], ...], response_ids: frozenset[str]) -> Suggestions:
    wanted = {id.encode() for id in response_ids}
    records, damaged = [], False
    for path, _ in files:
        try:
            for line in _lines_about(path, wanted):
                if isinstance(record := sound_record(line, _KINDS), SuggestionRecord):
                    records.append(record)
                elif line.strip() and line.endswith(b"\n"):  # A last line may still be on its way.
                    damaged = True
        except OSError:
            damaged = True
    return Suggestions(records, damaged=damaged)


def _lines_about(path: Path, wanted: set[bytes]) -> Iterator[bytes]:
    if not path.is_file():
        raise OSError("it is not a regular file")
    with path.open("rb") as file:
        while line := file.readline(FILE_LIMIT):
            named = _RESPONSE_ID.search(line)
            if not named or named.group(1) in wanted:
                yield line
