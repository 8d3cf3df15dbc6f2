"""Write a fixture that gives each prompt of a sheet to one command."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from evals_tui.errors import EvalsError, about, cause_of
from evals_tui.files import read_bytes, write_file
from evals_tui.fixture.loading import fixture_from_bytes
from evals_tui.fixture.trial_setup import FIXTURE_FOLDER
from evals_tui.importers.fixture_json import ReviewOptions, fixture_json
from evals_tui.importers.imported import Imported, ImportedCase
from evals_tui.importers.input_file import InputFile
from evals_tui.importers.options import SHARED_ROLES, ReadOptions, Role
from evals_tui.importers.relocation import Relocation
from evals_tui.importers.sheets.reading import read_sheet
from evals_tui.importers.skill_evals import read_skill_evals
from evals_tui.run.chat.options import DOWN_MARKER, ChatCall
from evals_tui.run.prompt_command import PLACEHOLDER, PromptCommand


class WorkingFolders:
    """Puts the files that cases come with beside their fixture, in a folder for each case."""

    def __init__(self, fixture: Path, cases: Sequence[ImportedCase], *, force: bool) -> None:
        self.path = fixture.with_name(f"{fixture.stem}-files")
        self._cases = [case for case in cases if case.files]
        _check_free(self.path, force=force)
        real = self.path.resolve()
        for source in (source for case in cases for source in case.files.values()):
            if source.is_relative_to(real) or real.is_relative_to(source):
                raise EvalsError(f"{self.path}: overlaps a case's {source}; choose another --output")

    def workdir(self, case: ImportedCase) -> str | bool:
        return f"{self.path.name}/{_folder_name(case)}" if case.files else True

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """If the work inside fails, whatever was there before is put back."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".", dir=self.path.parent) as scratch:
                new, old = Path(scratch, "new"), Path(scratch, "old")
                self._copy(new)
                if self.path.exists():
                    self.path.rename(old)
                new.rename(self.path)
                try:
                    yield
                except BaseException:
                    self.path.rename(new)
                    if old.exists():
                        old.rename(self.path)
                    raise
        except OSError as error:
            raise EvalsError(f"{self.path}: the cases' files can't be copied: {cause_of(error)}") from error

    def _copy(self, root: Path) -> None:
        for case in self._cases:
            for name, source in case.files.items():
                target = root / _folder_name(case) / name
                target.parent.mkdir(parents=True, exist_ok=True)
                if source.is_dir():
                    shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
                else:
                    shutil.copy(source, target)


def _folder_name(case: ImportedCase) -> str:
    """The case's place in its file keeps the folder's name unique."""
    name = re.sub(r"[^\w-]+", "-", case.name)[:40].strip("-")
    return name if name == str(case.line) else f"{case.line}-{name}"


@dataclass(frozen=True)
class WrittenFixture:
    command: PromptCommand
    """With its paths as they work from the fixture's folder."""
    fed: str
    """What a case gives the command: "prompt" or "conversation"."""
    files: Path | None
    """Where the cases' working folders were put."""
    warnings: Sequence[str]


def read_prompts(path: Path, options: ReadOptions) -> Imported:
    file = InputFile(path, read_bytes(path), options.encoding)
    with about(path):
        of_a_sheet = options.part or options.named.keys() - set(SHARED_ROLES)
        evals = None if of_a_sheet else read_skill_evals(file, options)
        return evals or read_sheet(file, replace(options, required=(Role.PROMPT,)))


def write_fixture(
    sheet: Imported,
    output: Path,
    argv: Sequence[str],
    reviewing: ReviewOptions,
    *,
    trials: int,
    response_pointer: str | None = None,
    force: bool = False,
) -> WrittenFixture:
    """Nothing is written unless the fixture loads and passes the gate."""
    _check_output(output, sheet, force=force)
    cases = sheet.runs[0].cases
    folders = WorkingFolders(output, cases, force=force) if any(case.files for case in cases) else None
    relocation = Relocation(output.parent, own_folders=folders is not None)
    conversations = any(case.conversation for case in cases)
    keys: dict[str, object] = {"trials": trials}
    case_keys: dict[str, object] = {"real_world": True}
    review = reviewing.keys
    if response_pointer is not None:
        review["response_pointer"] = response_pointer
    if chat := ChatCall.within(argv):
        if response_pointer is not None or any(PLACEHOLDER in word for word in argv):
            raise EvalsError(
                f"chat reads the prompt on stdin and prints the answer; leave out {PLACEHOLDER} "
                "and --response-pointer"
            )
        arguments = _chat_arguments(chat, relocation, keys)
        if conversations and not chat.has("--messages"):
            arguments = [*arguments, "--messages"]
        conversations = "--messages" in arguments
        if chat.has("--transcript"):
            review["transcript"] = True
        if folders:
            relocation.warnings.append("chat sends only the prompt, so the model won't see the cases' files.")
        command = PromptCommand([*relocation.command(chat.program), "chat", *arguments])
        # Not `blocked_when_stdout_contains`: an answer that quotes the marker is still an answer.
        case_keys["infra_blocked_when"] = [DOWN_MARKER]
    else:
        command = PromptCommand(relocation.command(argv))
        if conversations and not command.reads_stdin:
            raise EvalsError(
                f"{sheet.path}: has conversations, which go to the command's stdin as JSON; "
                f"leave {PLACEHOLDER} out"
            )

    def keys_of(case: ImportedCase) -> dict[str, object]:
        with about(sheet.place(case)):
            if folders and not command.reads_stdin and FIXTURE_FOLDER in case.prompt:
                raise EvalsError(f"{FIXTURE_FOLDER} in the prompt would be replaced; leave {PLACEHOLDER} out")
            own: dict[str, object] = {**case_keys, "command": command.given(case.prompt)}
        if command.reads_stdin:
            messages = case.conversation or [{"role": "user", "content": case.prompt}]
            own["stdin"] = json.dumps(messages, ensure_ascii=False) if conversations else case.prompt
        if folders:
            own["trial_setup"] = {"workdir": folders.workdir(case)}
        return own

    data = fixture_json(sheet, cases, keys, review, keys_of)
    with folders.in_place() if folders else nullcontext():
        fixture_from_bytes(data, output)
        write_file(output, data)
    fed = "conversation" if conversations else "prompt"
    return WrittenFixture(command, fed, folders.path if folders else None, relocation.warnings)


def _check_output(output: Path, sheet: Imported, *, force: bool) -> None:
    if os.path.isdir(output):
        raise EvalsError(f"{output}: is a folder; --output takes a file's name")
    if os.path.isfile(output):
        if output.samefile(sheet.path):
            raise EvalsError(f"{output}: is the sheet itself; choose another --output")
        _check_free(output, force=force)


def _check_free(path: Path, *, force: bool) -> None:
    if path.exists() and not force:
        raise EvalsError(f"{path}: is already there; choose another --output, or replace it with --force")


def _chat_arguments(chat: ChatCall, relocation: Relocation, keys: dict[str, object]) -> Sequence[str]:
    """Chat's arguments as the fixture gives them. What they need is added to the fixture's `keys`."""
    if variable := chat.value("--api-key-env"):
        keys["env_vars"] = {"required": [variable]}
    subjects = []
    for flag in ("--system-file", "--tools"):
        if (file := chat.value(flag)) is not None:
            if not os.path.isfile(file):
                raise EvalsError(f"{flag}: {file}: there is no such file")
            subjects.append(relocation.path(file))
            chat = ChatCall(chat.program, chat.arguments_with(flag, relocation.argument(file)))
    if subjects:
        keys["subject_files"] = subjects
    return chat.arguments
