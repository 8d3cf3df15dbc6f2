"""Tell from its content whether a file is another tool's log or a sheet, and read it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from evals_tui.errors import EvalsError
from evals_tui.files import read_bytes
from evals_tui.importers.imported import Imported
from evals_tui.importers.input_file import InputFile
from evals_tui.importers.logs import conversations, garak, inspect, openai_batch, promptfoo, transcript_files
from evals_tui.importers.logs.archive import Archive
from evals_tui.importers.logs.entries import Entry, entries_of, rows_of
from evals_tui.importers.logs.gathering import gather
from evals_tui.importers.logs.samples import Log, listed, mapping
from evals_tui.importers.oddities import Oddities
from evals_tui.importers.sheets.columns import Role, Wanted
from evals_tui.importers.sheets.reading import SheetOptions, read_sheet

_ONLY_OF_SHEETS = {Role.PROMPT, Role.RESPONSE, Role.ID, Role.MESSAGES}


class LogOptions(NamedTuple):
    prompt: str | None = None
    """For a transcript that doesn't hold its own."""
    requests: Path | None = None
    """A batch's input."""


def read_responses(path: Path, wanted: Wanted, options: SheetOptions, extra: LogOptions) -> Imported:
    """To name the column of the prompt or the response is to say that the file is a sheet."""
    is_folder = os.path.isdir(path)
    file = InputFile(path, b"" if is_folder else read_bytes(path), wanted.encoding)
    try:
        log = None
        if is_folder:
            log = transcript_files.read_folder(path, extra.prompt, wanted.encoding)
        elif wanted.named.keys().isdisjoint({Role.PROMPT, Role.RESPONSE, Role.MESSAGES}) and not wanted.part:
            log = _log_in(file, wanted, extra)
        _check_flags(log, wanted, extra)
        if log:
            log.facts += file.facts
            return gather(path, log, wanted, options)
    except RecursionError as error:
        raise EvalsError(f"{path}: is nested too deeply") from error
    except EvalsError as error:
        raise EvalsError(f"{path}: {error}") from error
    return read_sheet(file, wanted, options)


def _check_flags(log: Log | None, wanted: Wanted, extra: LogOptions) -> None:
    """A flag that does nothing would let the user believe that it did."""
    idle = {
        **{f"--{role}-column": log and role in _ONLY_OF_SHEETS for role in wanted.named},
        "--sheet": log and wanted.part,
        "--requests": extra.requests and not (log and log.format == openai_batch.FORMAT),
        "--prompt": extra.prompt and not (log and log.takes_prompt),
    }
    if flags := [flag for flag, does_nothing in idle.items() if does_nothing]:
        raise EvalsError(f"is read as {log.format if log else 'a sheet'}; leave out {flags[0]}")


def _log_in(file: InputFile, wanted: Wanted, extra: LogOptions) -> Log | None:
    path, data = file.path, file.data
    if data.startswith(b"PK\x03\x04"):
        try:
            archive = Archive(data)
        except EvalsError:
            if path.suffix == ".eval":
                raise
            return None
        return inspect.read_archive(archive) if inspect.is_in(archive) else None
    try:
        text = file.text
    except EvalsError:
        return None
    oddities, first = Oddities(), None
    entries = entries_of(text, oddities)
    if text.lstrip().startswith(("{", "[")):
        with suppress(EvalsError):  # The reader of sheets says what is wrong with it.
            first = next(entries)
    if first is None:
        # An agent may print a line or two before its JSON.
        opening = [line for line in text[:4000].split("\n") if line.strip()][1:4]
        if not any(line.startswith("{") for line in opening):
            return None
    else:
        head, entries = first.value, chain([first], entries)
        if log := _of_a_tool(head, entries, oddities, extra):
            return log
        row = _first_row(head)
        columns = wanted.matches(list(mapping(row)))
        if conversations.recognises(row) and (Role.RESPONSE not in columns or conversations.reply_in(row)):
            return conversations.read(_rows(head, row, entries, oddities), oddities, extra.prompt)
        if not wanted.lacking(columns) or conversations.recognises(row):
            return None
    transcript = transcript_files.transcript_in(text)
    return transcript_files.read_file(path, text, transcript, extra.prompt) if transcript else None


def _of_a_tool(head: Any, entries: Iterator[Entry], oddities: Oddities, extra: LogOptions) -> Log | None:
    """Rows that were put in one JSON list, as `jq -s` does, read as their lines would."""
    if inspect.recognises(head):
        return inspect.read(entries)
    row, in_list = (listed(head) or [head])[0], isinstance(head, list)
    if promptfoo.recognises(row):
        return promptfoo.read(rows_of(entries, oddities, in_list=in_list), oddities)
    if garak.recognises(row):
        return garak.read(rows_of(entries, oddities, in_list=in_list), oddities)
    if openai_batch.recognises(row):
        return openai_batch.read(rows_of(entries, oddities, in_list=in_list), oddities, extra.requests)
    return None


def _first_row(head: Any) -> Any:
    """The file's first value; or the first item of the list that it is, or of the one that it holds."""
    if conversations.recognises(head):
        return head
    lists = [head] if listed(head) else [v for v in mapping(head).values() if listed(v)]
    talks = [rows for rows in lists if conversations.recognises(rows[0])]
    return talks[0][0] if len(talks) == 1 else (listed(head) or [head])[0]


def _rows(head: Any, row: Any, entries: Iterator[Entry], oddities: Oddities) -> Iterator[Entry]:
    if isinstance(head, dict) and row is not head:
        key = next(key for key, value in head.items() if listed(value) and value[0] is row)
        entries = (Entry(line, mapping(value).get(key)) for line, value in entries)
    return rows_of(entries, oddities, in_list=row is not head)
