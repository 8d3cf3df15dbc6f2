"""What the bench asks: a fixture's own commands, or one that a person gave for imported responses."""

import json
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from evals_tui.bench.drafts import MaskedText, Subject
from evals_tui.bench.memory import GivenCommand, Memory
from evals_tui.bench.prompts import as_argument, asked_by, with_prompt
from evals_tui.bundle.records.run import Run
from evals_tui.errors import EvalsError
from evals_tui.fixture.command.named_files import named_files
from evals_tui.fixture.loading import LoadedFixture
from evals_tui.fixture.models import Case, EnvVars, Review
from evals_tui.fixture.should import Should
from evals_tui.fixture.spelling import suggestion
from evals_tui.responses.prompts import conversation_of, prompt_of
from evals_tui.responses.transcripts.model import Step, ToolCall, Turn
from evals_tui.review.reading.parts import parts_of
from evals_tui.run.chat.options import ChatCall
from evals_tui.run.plan import RunContext
from evals_tui.run.prompt_command import PLACEHOLDER, PromptCommand
from evals_tui.wording import listing
from evals_tui.workspace.freshness import evidence_test
from evals_tui.workspace.stored_transcripts import transcript_of
from evals_tui.workspace.workspace import Workspace


class Target:
    def __init__(self, workspace: Workspace, loaded: LoadedFixture) -> None:
        self.path, self.fixture = loaded.path, loaded.fixture
        self.context = replace(RunContext.of(loaded), is_evidence=evidence_test(workspace))
        self.masker = self.context.masker
        self._cases = {case.name: case for case in self.fixture.cases}

    @cached_property
    def _by_stored_name(self) -> dict[str, Case]:
        return {self.masker.identifier(name): case for name, case in self._cases.items()}

    @property
    def names(self) -> list[str]:
        """As the bundle has them, with any secret masked."""
        return list(self._by_stored_name)

    def has(self, name: str) -> bool:
        return name in self._cases or name in self._by_stored_name

    def _written(self, name: str) -> Case:
        if not self.has(name):
            raise EvalsError(f'there is no case "{name}"; {suggestion(name, list(self._by_stored_name))}')
        return self._cases.get(name) or self._by_stored_name[name]

    def should(self, name: str) -> Should | None:
        return self.fixture.review_of(self._written(name)).should

    def case(self, name: str, prompt: str | None = None) -> Case:
        """The case as it would run now, with its own prompt or another."""
        case = self._written(name)
        return case if prompt is None else with_prompt(case, prompt)

    def prompts(self) -> Iterator[tuple[str, str]]:
        """Each case's name with what it asks, unmasked."""
        return ((name, asked_by(case)) for name, case in self._by_stored_name.items())

    def prompt(self, name: str) -> MaskedText:
        return MaskedText(asked_by(self.case(name)), self.masker)

    def subject(self, name: str) -> Subject:
        """By its name in `subject_files`, or by its path from the current folder. It is read afresh."""
        folder = self.path.parent
        for wanted in (folder / name, name):
            for known in self.fixture.subject_files:
                if os.path.realpath(folder / known) == os.path.realpath(wanted):
                    return Subject.read(folder, known, self.masker)
        raise EvalsError(f"{name}: {self._why_no_subject()}")

    def remember(self) -> None:
        """Once the command has answered, keep it for next time. A fixture keeps its own."""

    def _why_no_subject(self) -> str:
        names = self.fixture.subject_files
        have = f"which are {listing(names)}" if names else "and there are none; list it there"
        return f"is not one of the subject_files, {have}"


class GivenTarget(Target):
    """Imported cases with a person's command. Its subject files are those that it names, and any `files`."""

    def __init__(
        self, workspace: Workspace, run: Run, command: GivenCommand, files: Sequence[str] = ()
    ) -> None:
        self._command = command
        argv, folder = command.argv, Path(command.folder)
        if argv[0] == "evals-tui" and not shutil.which(argv[0]):
            argv = [sys.executable, "-P", "-m", "evals_tui", *argv[1:]]
        chat = self._chat = ChatCall.within(argv)
        if chat and any(PLACEHOLDER in word for word in argv):
            raise EvalsError(f"chat reads the prompt on stdin; leave out {PLACEHOLDER}")
        self._workspace, self._run, self._given = workspace, run, PromptCommand(argv)
        case = run.fixture.cases[0].model_copy(update={"command": tuple(chat.arguments if chat else argv)})
        named = named_files(
            run.fixture.model_copy(update={"cases": [case]}), folder, Path("/") if chat else None
        )
        subjects = dict.fromkeys((*sorted(named), *(name for name in files if (folder / name).is_file())))
        key = chat and chat.value("--api-key-env")
        variables = EnvVars(required=(key,)) if key else None
        fixture = run.fixture.model_copy(update={"subject_files": tuple(subjects), "env_vars": variables})
        super().__init__(workspace, LoadedFixture(folder / "-", fixture, {}, "", {}, (), explore=True))
        self.masker = self.masker.knowing((), [" ".join(argv)])

    def remember(self) -> None:
        memory = Memory.of(self._workspace.bundle.root)
        memory.command = self._command
        memory.keep(self._workspace.bundle.root, self.masker)

    def case(self, name: str, prompt: str | None = None) -> Case:
        case = self._written(name)
        case = case.model_copy(update={"stdin": case.stdin or self._stdin_for(case)})
        return self._with_command(case if prompt is None else with_prompt(case, prompt))

    def _stdin_for(self, case: Case) -> str:
        """An imported prompt after its earlier turns. A command's own system prompt replaces the log's."""
        if not case.prompt:
            raise EvalsError(f"{case.name}: was imported without its prompt, so there is nothing to ask")
        earlier = self._earlier_turns(case)
        if any(isinstance(step, ToolCall) for step in earlier):
            raise EvalsError(f"{case.name}: tools were called before its prompt, so it can't be asked again")
        turns = [{"role": step.role, "content": step.text} for step in earlier if isinstance(step, Turn)]
        chat, spoken = self._chat, [turn for turn in turns if turn["role"] != "system"]
        if (chat and chat.value("--system-file")) or not (chat or spoken):
            turns = spoken
        if not turns:
            return case.prompt
        return json.dumps([*turns, {"role": "user", "content": case.prompt}], ensure_ascii=False)

    def _with_command(self, case: Case) -> Case:
        argv, chat = self._given.given(as_argument(prompt_of(case))), self._chat
        stdin, turns = case.stdin, len(conversation_of(case))
        if not self._given.reads_stdin:
            if turns > 1:
                raise EvalsError(
                    f"{case.name}: is a conversation, which goes to stdin; leave {PLACEHOLDER} out"
                )
            stdin = None
        elif chat and bool(turns) != chat.has("--messages"):
            argv = [*argv, "--messages"] if turns else [word for word in argv if word != "--messages"]
        transcript = True if chat and chat.has("--transcript") else None
        review = (case.review or Review()).model_copy(update={"transcript": transcript})
        return case.model_copy(update={"command": tuple(argv), "stdin": stdin, "review": review})

    def _earlier_turns(self, case: Case) -> Sequence[Step]:
        """An imported log keeps them in the transcript of its response."""
        if not (trial := next((each for each in self._run.trials_of(case.name) if each.transcript), None)):
            return ()
        return parts_of(case, trial, self._workspace.text, transcript_of(self._workspace, trial)).earlier

    def _why_no_subject(self) -> str:
        return "there is no such file"
