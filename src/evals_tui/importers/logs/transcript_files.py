"""One agent's transcript, or a folder of them. A file is a case."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from evals_tui.bundle.layout import MANIFEST
from evals_tui.errors import EvalsError, about, cause_of
from evals_tui.files import read_bytes
from evals_tui.importers.conversations import asking, is_turn, turns_in
from evals_tui.importers.imported import Fact
from evals_tui.importers.input_file import InputFile, check_row_count
from evals_tui.importers.logs.reader import Log, LogFile, Sample, ended, mapping
from evals_tui.importers.sheets.columns import Header, UnclearColumns, quoted
from evals_tui.responses.blocks import is_block
from evals_tui.responses.transcripts.formats import read_transcript
from evals_tui.responses.transcripts.model import (
    Reasoning,
    ReportedError,
    Step,
    ToolCall,
    Transcript,
    TranscriptError,
    Turn,
)
from evals_tui.responses.transcripts.values import as_text, at, first, listed, printed_values, word
from evals_tui.workspace.recorded import NoResponse

_ENDINGS = (".json", ".jsonl", ".ndjson", ".txt", ".log", ".out", "")


def _transcript_in(text: str) -> Transcript | None:
    """None for text in which no agent says, does or reports anything."""
    try:
        read = read_transcript(text)
    except TranscriptError:
        return None
    acted = read.answer or any(isinstance(step, Turn | ToolCall) for step in read.conduct)
    return read if acted or is_block(read.finish_reason) or isinstance(outcome_of(read), NoResponse) else None


def read(source: LogFile) -> Log | None:
    if source.head is None:
        # An agent may print a line or two before its JSON.
        opening = [line for line in source.text[:4000].split("\n") if line.strip()][1:4]
        likely = any(line.startswith("{") for line in opening)
    else:
        # A sheet's rows may have a key of some transcript, and conversations have their own reader.
        lacking = Header(list(mapping(source.first_row)), source.options).lacking
        likely = bool(lacking) and not any(map(is_turn, turns_in(source.first_row)))
    if not likely or not (transcript := _transcript_in(source.text)):
        return None
    source.oddities.unit = "file"
    sample = _sample(1, source.file.path.stem, source.text, transcript, source.options.prompt)
    return Log("an agent's transcript", [sample], flag="--prompt")


def read_folder(source: LogFile) -> Log | None:
    if not os.path.isdir(source.file.path):
        return None
    source.oddities.unit = "file"
    return Log("a folder of agents' transcripts", _folder_samples(source), flag="--prompt")


def _folder_samples(source: LogFile) -> Iterator[Sample]:
    others, number = [], 0
    for path in _files(source.file.path):
        name, text = path.relative_to(source.file.path), ""
        if path.suffix.lower() in _ENDINGS and path.is_file():
            data = read_bytes(path)
            with suppress(EvalsError):
                text = InputFile(path, data, source.options.encoding).text
        if transcript := _transcript_in(text):
            number += 1
            with about(name):
                yield _sample(number, str(name.with_suffix("")), text, transcript, source.options.prompt)
        else:
            others.append(str(name))
    if not number:
        raise EvalsError("is a folder with no agent's transcript; import a sheet or a log by its own name")
    if others:
        source.facts.append(Fact("Left out", f"{quoted(others)} (not transcripts)"))


def _files(folder: Path) -> Iterator[Path]:
    """The files below a folder, less those that are hidden or lie in a bundle."""

    def fail(error: OSError) -> None:
        raise EvalsError(f"{error.filename}: can't be read: {cause_of(error)}")

    seen = 0
    for parent, folders, names in os.walk(folder, onerror=fail):
        check_row_count(seen := seen + len(names))
        inside = (name for name in folders if not os.path.exists(Path(parent, name, MANIFEST)))
        folders[:] = sorted(name for name in inside if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def _sample(number: int, name: str, text: str, read: Transcript, prompt: str | None) -> Sample:
    events = []
    with suppress(TranscriptError):
        for value in printed_values(text):
            events += listed(value) or [value]
    sessions = {as_text(first(event, "session_id", "thread_id", "conversation_id")) for event in events}
    replies = sum(at(event, "choices") is not None for event in events)
    conversations = sum(first(event, "messages", "conversations") is not None for event in events)
    if max(replies, conversations, len(sessions - {""})) > 1:
        raise UnclearColumns(
            "holds several sessions or replies; put each in a file of its own, and import the folder"
        )
    asking_ends = len(read.steps)
    if read.conduct and any(word(event, "schema_version").startswith("ATIF") for event in events):
        asking_ends = read.steps.index(read.conduct[0])  # Later user steps may be what a terminal printed.
    if not (sample := sample_of(number, name, read, read.steps[:asking_ends], prompt)):
        raise EvalsError("is a transcript that doesn't hold its prompt; give that with --prompt TEXT")
    return sample


def sample_of(
    line: int, name: str | None, read: Transcript, steps: Sequence[Step], prompt: str | None
) -> Sample | None:
    """A transcript as a sample. Its prompt is the last user turn in `steps`, else `prompt`; else None."""
    places = [n for n, step in enumerate(steps) if isinstance(step, Turn) and step.role == "user"]
    turns = [[s.role, s.text] for s in steps[: places[-1] + 1 if places else 0] if isinstance(s, Turn)]
    if not (prompt := turns[-1][1] if turns else prompt):
        return None
    # Earlier turns count as given, but not past a tool call, which is the model's doing whenever it came.
    acts = (n for n, step in enumerate(read.steps) if not isinstance(step, Turn | Reasoning))
    first_act = next(acts, len(read.steps))
    given = max((n + 1 for n in places if n < first_act), default=0)
    read = replace(read, given=min(max(read.given, given), len(read.steps)))
    response = outcome_of(ended(read, read.finish_reason or ""))
    return Sample(line, line, name, asking(prompt), response, unseen=turns[:-1])


def outcome_of(read: Transcript) -> Transcript | NoResponse:
    """No response if the agent reported an error. A transcript that is only cut is kept, and fails."""
    return NoResponse(read.error.cause) if isinstance(read.error, ReportedError) else read
