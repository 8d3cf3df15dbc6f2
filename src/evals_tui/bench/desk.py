"""What a person has on the bench: drafts and prompts that they edit, and the steps that they have taken."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count

from evals_tui.bench.calls import Call, Caller
from evals_tui.bench.choosing import Choice
from evals_tui.bench.drafts import AS_IT_IS, Candidate, Subject, unix_lines
from evals_tui.bench.explaining import Explanation
from evals_tui.bench.looks import Looks
from evals_tui.bench.memory import FileDraft, Memory
from evals_tui.bench.target import Target
from evals_tui.errors import EvalsError
from evals_tui.files import decode_any
from evals_tui.run.supervisor import Stopped
from evals_tui.workspace.workspace import Workspace


@dataclass(eq=False)
class Step:
    """A try, a choice or an explanation. `run` blocks; another thread may follow it or stop `caller`."""

    case: str
    caller: Caller
    calls: Sequence[Call] = ()
    choice: Choice | None = None
    explanation: Explanation | None = None
    drafts: Sequence[FileDraft] = ()
    """Those that it tried, as they were then."""
    running: bool = True
    stopped: bool = False
    error: str = ""

    def run(self) -> None:
        try:
            if self.explanation:
                self.explanation.run()
                self.explanation.find_sharers()
            else:
                with self.caller:
                    self.caller.make_all(self.calls)
        except Stopped:
            self.stopped = True
        except (EvalsError, OSError) as error:
            self.error = str(error)
        finally:
            self.running = False

    @property
    def made(self) -> int:
        return self.explanation.search.calls if self.explanation else sum(bool(c.ended) for c in self.calls)


class Desk:
    """Texts here are masked, and have Unix line endings. `draft` is None while a file is shown as it is."""

    def __init__(
        self, target: Target, workspace: Workspace, run: str, memory: Memory, jobs: int | None
    ) -> None:
        self.target, self.looks, self.memory = target, Looks(target, workspace, run), memory
        self._workspace, self._jobs, self._kept = workspace, jobs, ""
        self.file = next(iter(target.fixture.subject_files), None)
        self.draft: FileDraft | None = None
        self._as_read: Subject | None = None
        self.steps: list[Step] = []
        self.show(self.drafts[-1] if self.drafts else None)

    @property
    def drafts(self) -> list[FileDraft]:
        return [draft for draft in self.memory.drafts if draft.file in self.target.fixture.subject_files]

    def show(self, draft: FileDraft | None) -> None:
        self.draft, self.file = draft, draft.file if draft else self.file

    @property
    def subject(self) -> Subject:
        """The file that is shown, as it is on the disk now."""
        if not self.file:
            raise EvalsError(
                'There is no file to draft. List the system prompt in the fixture\'s "subject_files".'
            )
        return self.target.subject(self.file)

    def read(self) -> str:
        """The text to show, and to `edit`."""
        if self.draft:
            return self.draft.text
        self._as_read = self.subject
        return self._as_read.text.shown

    def edit(self, text: str) -> None:
        """The first edit of a file as it is makes a draft of it. The file may have changed since `read`."""
        if self.draft:
            self.draft.text = text
        elif self._as_read and text != self._as_read.text.shown:
            self._add_draft(text, self._as_read.version)

    def _add_draft(self, text: str, base: str, name: str = "") -> None:
        taken = {draft.name for draft in self.memory.drafts}
        if not name or name in taken:
            name = next(each for n in count(1) if (each := f"{name or 'draft'} {n}") not in taken)
        self.draft = FileDraft(file=self.subject.name, name=name, text=text, base=base)
        self.memory.drafts.append(self.draft)

    def drop_draft(self) -> None:
        self.memory.drafts = [draft for draft in self.memory.drafts if draft is not self.draft]
        self.draft = None

    def ways_to_start(self) -> dict[str, Callable[[], None]]:
        """What a new draft can start from, each with the function that makes it."""
        present = self.subject
        ways: dict[str, Callable[[], None]] = {
            "the file as it is": partial(self._add_draft, present.text.shown, present.version)
        }
        if self.draft:
            ways[f"a copy of {self.draft.name}"] = partial(self._add_draft, self.draft.text, self.draft.base)
        seen = {hashlib.sha256(present.masker.data(present.data)).hexdigest()}
        for run in reversed(self._workspace.own_runs):
            if (blob := run.start.subject_files.get(present.name)) and blob not in seen:
                seen.add(blob)
                name = run.label or f"{run.start.at:%b %d %H:%M}"
                ways.setdefault(f"as it was in the run {name}", partial(self._take_version, blob, name))
        return ways

    def _take_version(self, blob: str, name: str) -> None:
        text, _ = decode_any(self._workspace.bundle.read_blob(blob))
        self._add_draft(unix_lines(text), self.subject.version, name)

    def prompt(self, case: str) -> str:
        return self.memory.prompts.get(case) or self.target.prompt(case).shown

    def edit_prompt(self, case: str, text: str) -> None:
        self.memory.prompts.pop(case, None)
        if text.strip() and text.strip() != self.prompt(case):
            self.memory.prompts[case] = text.strip()

    def keep(self) -> None:
        """Write the drafts and prompts to the user's state, if they have changed."""
        if (now := repr(self.memory)) != self._kept:
            self._kept = now
            self.memory.keep(self._workspace.bundle.root, self.target.masker)

    @property
    def asking(self) -> Step | None:
        return next((step for step in self.steps if step.running), None)

    def _candidate(self, draft: FileDraft | None) -> Candidate:
        return self.target.subject(draft.file).edited(draft.text, draft.name) if draft else AS_IT_IS

    def outdated(self, step: Step) -> list[str]:
        """The names of the drafts that have been edited since the step tried them."""
        now = {draft.name: draft.text for draft in self.drafts}
        return [draft.name for draft in step.drafts if now.get(draft.name, draft.text) != draft.text]

    def trying(self, case: str) -> Step:
        edited = self.memory.prompts.get(case)
        prompt = edited and self.target.prompt(case).restored(edited)
        calls = Call.several(self.target, case, self._candidate(self.draft), prompt=prompt)
        caller = Caller(self.target, [calls[0].case], self._jobs)
        return Step(case, caller, calls, drafts=[self.draft.model_copy()] if self.draft else [])

    def choosing(self, case: str, only: Sequence[str]) -> Step:
        choice = Choice(self.target, self.looks, [*map(self._candidate, self.drafts)], only=only)
        caller = Caller(self.target, [call.case for call in choice.calls], self._jobs)
        return Step(case, caller, choice.calls, choice, drafts=[draft.model_copy() for draft in self.drafts])

    def explaining(self, case: str, *, in_file: bool) -> Step:
        subject = self.subject if in_file else None
        explanation = Explanation(self.target, self.looks, case, subject, jobs=self._jobs)
        return Step(case, explanation.caller, explanation=explanation)

    @property
    def found_lines(self) -> set[str]:
        """The lines of subject files that were found to set a refusal off."""
        explanations = (step.explanation for step in self.steps if step.explanation)
        return {line for each in explanations if each.subject for line in each.trigger}

    def applying(self) -> tuple[str, Callable[[], None]]:
        """The diff that applying the shown draft would make, and the function that then applies it."""
        draft, subject = self.draft, self.subject
        if not draft or not (diff := subject.diff(draft.text)):
            raise EvalsError(f"This is {subject.name} as it is. Edit it, or go to a draft that differs.")
        if draft.base != subject.version:
            draft.base = subject.version
            raise EvalsError(
                f"{subject.name} has changed since this draft was made, so nothing was written. "
                "To undo that change too, apply again, and read the diff."
            )
        data = self._candidate(draft).data

        def apply() -> None:
            subject.apply(data)
            self.drop_draft()

        return diff, apply
