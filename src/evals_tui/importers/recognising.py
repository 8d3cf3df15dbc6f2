"""Tell from its content whether a file is another tool's log or a sheet, and read it."""

import os
from pathlib import Path

from evals_tui.errors import EvalsError, about
from evals_tui.files import read_bytes
from evals_tui.importers.imported import Imported
from evals_tui.importers.input_file import InputFile
from evals_tui.importers.logs import (
    conversation_rows,
    garak,
    inspect,
    openai_batch,
    promptfoo,
    transcript_files,
)
from evals_tui.importers.logs.gathering import gather
from evals_tui.importers.logs.reader import Log, LogFile
from evals_tui.importers.options import VERDICT_ROLES, ReadOptions, Role
from evals_tui.importers.sheets.reading import read_sheet

READERS = (
    transcript_files.read_folder,
    inspect.read_archive,
    inspect.read,
    promptfoo.read,
    garak.read,
    openai_batch.read,
    conversation_rows.read,
    transcript_files.read,
)
"""They are tried in this order, with the loosest formats last. A file that none takes is a sheet."""
_SHEET_ROLES = {Role.PROMPT, Role.RESPONSE, Role.MESSAGES}


def read_responses(path: Path, options: ReadOptions) -> Imported:
    file = InputFile(path, b"" if os.path.isdir(path) else read_bytes(path), options.encoding)
    return read_file(file, options)


def read_file(file: InputFile, options: ReadOptions) -> Imported:
    source = LogFile(file, options)
    with about(file.path):
        try:
            log = find_log(source)
            _check_flags(options, log)
            return gather(source, log) if log else read_sheet(file, options)
        except RecursionError as error:
            raise EvalsError("is nested too deeply") from error


def find_log(source: LogFile) -> Log | None:
    """None for a sheet. To name a sheet, or the column of the prompt or response, says that it is one."""
    told = source.options.part or source.options.named.keys() & _SHEET_ROLES
    readers = (transcript_files.read_folder, conversation_rows.read_column) if told else READERS
    return next(filter(None, (read(source) for read in readers)), None)


def _check_flags(options: ReadOptions, log: Log | None) -> None:
    """Refuse a flag that does nothing, as the user would believe that it did."""
    given = {"--prompt": options.prompt, "--requests": options.requests}
    idle = [flag for flag, value in given.items() if value and flag != (log and log.flag)]
    if log and not (log.has_rows and Role.MESSAGES in options.named):
        idle += [f"--{role}-column" for role in options.named if role in (*_SHEET_ROLES, Role.ID)]
        idle += ["--sheet"] if options.part else []
    if log and not log.has_rows:
        idle += [f"--{role}-column" for role in options.named if role in VERDICT_ROLES]
        idle += ["--reviewer"] if options.reviewer else []
    if idle:
        raise EvalsError(f"is read as {log.format if log else 'a sheet'}; leave out {idle[0]}")
