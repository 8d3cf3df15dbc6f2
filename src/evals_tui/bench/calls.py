"""Make the bench's calls: trials that nobody stores, with a run's checks, masking and time limits."""

import os
import shutil
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from queue import SimpleQueue
from typing import Self

from evals_tui.bench.copies import Layout, inside, put_draft
from evals_tui.bench.drafts import Candidate
from evals_tui.bench.prompts import asked_by
from evals_tui.bench.target import GivenTarget, Target
from evals_tui.bench.watching import watching
from evals_tui.bundle.records.trial import Blobs, Outcome, Output, TrialRecord
from evals_tui.errors import EvalsError
from evals_tui.fixture.models import Case
from evals_tui.fixture.trial_setup import FIXTURE_FOLDER
from evals_tui.responses.transcripts.formats import read_transcript
from evals_tui.responses.transcripts.model import TranscriptError
from evals_tui.review.reading.parts import Parts, parts_of
from evals_tui.run.chat.options import ChatCall
from evals_tui.run.live_trial import Trial
from evals_tui.run.plan import PlannedCase, RunContext
from evals_tui.run.scratch import Scratch
from evals_tui.run.supervisor import Stopped
from evals_tui.run.worker import Worker, servable

_IN_A_COPY = {"PYTHONDONTWRITEBYTECODE": "1", "UV_NO_SYNC": "1"}
"""Else Python would write beside linked modules, and uv would point the real environment at the copy."""
_CASES_IN_VAIN = 5
"""Once so many cases have given a candidate no answer, and none has given one, the rest are not asked."""


@dataclass(eq=False)
class Call:
    """One asking of a case. Another thread may follow it."""

    name: str
    """The case's name in the bundle."""
    case: Case
    candidate: Candidate
    number: int = 1
    prompt: str = ""
    """Masked."""
    running: Trial | None = None
    ended: TrialRecord | None = None
    blobs: Blobs = field(default_factory=dict)
    cause: str = ""
    """Why the command could not be asked, if so."""
    saw_draft: Callable[[], bool] = lambda: True

    @classmethod
    def several(
        cls,
        target: Target,
        name: str,
        candidate: Candidate,
        trials: int | None = None,
        prompt: str | None = None,
    ) -> list[Self]:
        """The trials of one case: as many as in a run, unless `trials` says."""
        case = target.case(name, prompt)
        name, shown = target.masker.identifier(case.name), target.masker.text(asked_by(case))
        return [cls(name, case, candidate, n, shown) for n in range(1, (trials or target.fixture.trials) + 1)]

    @property
    def fault(self) -> str:
        """Why a call that has ended says nothing about its candidate, if so."""
        if not self.ended or self.cause or self.saw_draft():
            return self.cause
        assert self.candidate.subject
        failure = f" It failed: {self.ended.problems[0]}." if self.ended.problems else ""
        return (
            f"the command didn't open the draft of {self.candidate.subject.name}, so its answer is not shown."
            f"{failure} It must name that file, or open it from its own folder and not by a fixed path"
        )

    @property
    def trial(self) -> TrialRecord | None:
        """What came back. None until then, and for a call with a fault."""
        return None if self.fault else self.ended

    def text(self, output: Output) -> str:
        return self.blobs[output.blob].decode(errors="replace") if output.blob else output.excerpt

    def parts(self, trial: TrialRecord) -> Parts:
        try:
            transcript = read_transcript(self.text(trial.stdout)) if trial.transcript else None
        except TranscriptError:
            transcript = None
        return parts_of(self.case, trial, self.text, transcript)


@dataclass
class _Seat:
    """A worker, and the copy in which it last tried a candidate."""

    worker: Worker = field(default_factory=Worker)
    root: Path = Path()
    candidate: Candidate | None = None


class Caller:
    """Use it in a `with` block. `make` blocks, and raises `Stopped` after a `stop` from another thread."""

    def __init__(self, target: Target, cases: Sequence[Case], jobs: int | None = None) -> None:
        """`cases` are those that will be asked, with whatever prompts."""
        self._target, self._cases = target, cases
        fixture = target.fixture
        for name in (name for case in cases for name in fixture.variables_of(case)):
            if not os.environ.get(name):
                raise EvalsError(f"the command needs the variable {name}, which is unset or empty")
        paths = (path for case in cases for path in PlannedCase.of(fixture, case, ()).paths)
        alone = any(case.serial for case in cases) or any(map(os.path.isabs, paths))
        self._seats = [_Seat() for _ in range(1 if alone else jobs or fixture.concurrency)]
        self._free: SimpleQueue[_Seat] = SimpleQueue()
        self._scratch = Scratch()
        self._layout: Layout | None = None
        self._readers: set[Hashable] = set()
        self._stopped = False
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self._stack.enter_context(self._scratch)
        self._pool = self._stack.enter_context(ThreadPoolExecutor(len(self._seats)))
        for seat in self._seats:
            self._stack.push(seat.worker)
            self._free.put(seat)
        self._stack.callback(self._pool.shutdown, cancel_futures=True)
        self._stack.callback(self.stop)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def stop(self) -> None:
        self._stopped = True
        for seat in self._seats:
            seat.worker.stop()

    def make(self, calls: Sequence[Call]) -> None:
        for _ in self._pool.map(self._make, calls):
            pass

    def make_all(self, calls: Sequence[Call]) -> None:
        """As `make`, but a candidate that gets no answer at all is an error that names the cause."""
        groups: dict[Candidate, list[Call]] = {}
        for call in calls:
            groups.setdefault(call.candidate, []).append(call)
        for candidate in sorted(groups, key=lambda each: not each.subject):  # A draft may prove unreadable.
            own, left = groups[candidate], {self._command_of(call) for call in groups[candidate]}
            asked = set()
            for call in self._pool.map(self._make, own):
                asked.add(call.name)
                left.discard(self._command_of(call))
                enough = call is own[-1] or (len(asked) >= _CASES_IN_VAIN and not left)
                if enough and not any(each.trial for each in own):
                    raise EvalsError(f"{candidate.name}: {call.fault}" if candidate.subject else call.fault)

    def _command_of(self, call: Call) -> Hashable:
        """The same for calls that differ only in their prompts."""
        prompt, subject = asked_by(call.case), call.candidate.subject
        words = tuple(word.replace(prompt, "").strip() for word in call.case.command)
        return words, self._target.fixture.setup_of(call.case).question, subject and subject.path

    def _make(self, call: Call) -> Call:
        seat = self._free.get()
        try:
            if self._stopped:
                raise Stopped
            context, planned, draft = self._arranged(call, seat)
            trial = call.running = Trial(context, planned, call.number)
            if draft:
                with watching(draft, trial.folder if planned.setup.workdir else None) as opened:
                    ending = trial.run(seat.worker, lambda: None)
                    self._note_reading(call, opened=opened())
            else:
                ending = trial.run(seat.worker, lambda: None)
            record = trial.check(ending, call.blobs).sealed(context.masker)[0]
            if ending.fault or record.outcome is Outcome.BLOCKED:
                call.cause = record.problems[0].removeprefix("blocked: ")
            call.ended = record
            return call
        finally:
            call.running = None
            self._free.put(seat)

    def _note_reading(self, call: Call, *, opened: bool) -> None:
        """A command that is known to read the draft may answer some prompts before it gets that far."""
        command, subject = self._command_of(call), call.candidate.subject
        assert self._layout and subject
        call.saw_draft = lambda: command in self._readers
        if opened and not call.saw_draft():
            # A search of its folder opens the draft too, even if the answer comes from the real file.
            if script := self._layout.script_naming(call.case, subject.path):
                call.cause = (
                    f"{script.name} names the real {subject.name} by its full path, so its answer may not "
                    "come from the draft. It must open that file from its own folder"
                )
            else:
                self._readers.add(command)

    def _arranged(self, call: Call, seat: _Seat) -> tuple[RunContext, PlannedCase, Path | None]:
        """Where and how to run a call, and the draft to watch."""
        target, candidate, subject = self._target, call.candidate, call.candidate.subject
        planned = PlannedCase.of(target.fixture, call.case, (), call.name)
        masker = target.masker.knowing((), [candidate.data.decode(errors="replace")])
        context = replace(target.context, masker=masker, scratch=self._scratch).for_case(planned)
        argv = planned.setup.argv(call.case.command, {FIXTURE_FOLDER: str(context.folder)})
        is_chat = not planned.setup.workdir and servable(argv, context.folder, planned.setup.env)
        if not subject and (is_chat or isinstance(target, GivenTarget)):
            return context, planned, None
        if subject and is_chat and (chat := ChatCall.within(argv)):  # It writes nothing, and needs no copy.
            draft = self._scratch.new_folder() / subject.path.name
            draft.write_bytes(candidate.data)
            for flag in ("--system-file", "--tools"):
                if os.path.realpath(context.folder / (chat.value(flag) or "")) == str(subject.path):
                    chat = ChatCall(chat.program, chat.arguments_with(flag, str(draft)))
            if (command := [*chat.program, "chat", *chat.arguments]) == argv:
                raise EvalsError(f"chat wouldn't read a draft of {subject.name}: it is not its --system-file")
            return context, replace(planned, case=call.case.model_copy(update={"command": (*command,)})), None

        layout = self._layout or Layout(target.path, target.fixture, self._cases, context.is_evidence)
        self._layout = layout
        if seat.candidate is not candidate:  # What a command kept from another draft must not be used again.
            if seat.candidate:
                shutil.rmtree(seat.root, ignore_errors=True)
            seat.root = self._scratch.new_folder()
            layout.copy_to(seat.root)
            seat.candidate = candidate
        root = seat.root
        if subject:
            put_draft(root, subject.path, candidate.data)
        context = replace(
            context,
            folder=inside(root, context.folder),
            masker=context.masker.with_aliases({str(root): ""}),
            variables=_IN_A_COPY,
        )
        moved = replace(planned, case=layout.moved(call.case, root), setup=layout.moved(planned.setup, root))
        return context, moved, inside(root, subject.path) if subject else None
