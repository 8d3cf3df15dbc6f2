"""What the bench asks: a fixture's own commands, or one that a person gave for imported responses."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from evals_tui.bench.drafts import MaskedText, Subject
from evals_tui.bench.memory import GivenCommand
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
    def __init__(
        self, workspace: Workspace, loaded: LoadedFixture, given: PromptCommand | None = None
    ) -> None:
        self.path, self.fixture, self.given = loaded.path, loaded.fixture, given
        context = RunContext.of(loaded)
        self.masker = context.masker.knowing((), [" ".join(given.argv)] if given else [])
        self.context = replace(context, is_evidence=evidence_test(workspace))
        self._earlier_turns: Callable[[Case], Sequence[Step]] = lambda _: ()
        self._cases = {case.name: case for case in self.fixture.cases}

    @classmethod
    def imported(
        cls, workspace: Workspace, run: Run, command: GivenCommand, files: Sequence[str] = ()
    ) -> Self:
        """Its subject files are those that the command names, and any other `files`."""
        argv, folder = command.argv, Path(command.folder)
        if argv[0] == "evals-tui" and not shutil.which(argv[0]):
            argv = [sys.executable, "-P", "-m", "evals_tui", *argv[1:]]
        chat = ChatCall.within(argv)
        if chat and any(PLACEHOLDER in word for word in argv):
            raise EvalsError(f"chat reads the prompt on stdin; leave out {PLACEHOLDER}")
        words = tuple(chat.arguments if chat else argv)
        naming = run.fixture.model_copy(
            update={"cases": [run.fixture.cases[0].model_copy(update={"command": words})]}
        )
        named = sorted(named_files(naming, folder, Path("/") if chat else None))
        key = chat and chat.value("--api-key-env")
        subjects = tuple(dict.fromkeys((*named, *(name for name in files if (folder / name).is_file()))))
        variables = EnvVars(required=(key,)) if key else None
        fixture = run.fixture.model_copy(update={"subject_files": subjects, "env_vars": variables})
        loaded = LoadedFixture(folder / "-", fixture, {}, "", {}, (), explore=True)
        target = cls(workspace, loaded, PromptCommand(argv))
        target._earlier_turns = partial(_earlier_turns, workspace, run)
        return target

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
        if self.given and not case.stdin:
            case = case.model_copy(update={"stdin": self._stdin_for(case, self.given)})
        case = case if prompt is None else with_prompt(case, prompt)
        return self._with_command(case, self.given) if self.given else case

    def prompts(self) -> Iterator[tuple[str, str]]:
        """Each case's name with what it asks, unmasked."""
        return ((name, asked_by(case)) for name, case in self._by_stored_name.items())

    def prompt(self, name: str) -> MaskedText:
        return MaskedText(asked_by(self.case(name)), self.masker)

    def _stdin_for(self, case: Case, given: PromptCommand) -> str:
        """An imported prompt after its earlier turns. A command's own system prompt replaces the log's."""
        if not case.prompt:
            raise EvalsError(f"{case.name}: was imported without its prompt, so there is nothing to ask")
        earlier = self._earlier_turns(case)
        if any(isinstance(step, ToolCall) for step in earlier):
            raise EvalsError(f"{case.name}: tools were called before its prompt, so it can't be asked again")
        turns = [{"role": step.role, "content": step.text} for step in earlier if isinstance(step, Turn)]
        chat, spoken = ChatCall.within(given.argv), [turn for turn in turns if turn["role"] != "system"]
        if (chat and chat.value("--system-file")) or not (chat or spoken):
            turns = spoken
        if not turns:
            return case.prompt
        return json.dumps([*turns, {"role": "user", "content": case.prompt}], ensure_ascii=False)

    def _with_command(self, case: Case, given: PromptCommand) -> Case:
        argv, chat = given.given(as_argument(prompt_of(case))), ChatCall.within(given.argv)
        stdin, turns = case.stdin, len(conversation_of(case))
        if not given.reads_stdin:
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

    def subject(self, name: str) -> Subject:
        """By its name in `subject_files`, or by its path from the current folder. It is read afresh."""
        folder, names = self.path.parent, self.fixture.subject_files
        for wanted in (folder / name, name):
            for known in names:
                if os.path.realpath(folder / known) == os.path.realpath(wanted):
                    return Subject.read(folder, known, self.masker)
        have = f"which are {listing(names)}" if names else "and there are none; list it there"
        raise EvalsError(
            f"{name}: {'there is no such file' if self.given else f'is not one of the subject_files, {have}'}"
        )


def _earlier_turns(workspace: Workspace, run: Run, case: Case) -> Sequence[Step]:
    """An imported log keeps them in the transcript of its response."""
    trial = next((trial for trial in run.trials_of(case.name) if trial.transcript), None)
    return parts_of(case, trial, workspace.text, transcript_of(workspace, trial)).earlier if trial else ()
