"""One trial of a case: run it, and check it."""

import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from evals_tui.bundle.records.record import now
from evals_tui.bundle.records.trial import (
    EXCERPT,
    SECRET_PRINTED,
    Blobs,
    Changes,
    Outcome,
    Output,
    Response,
    TranscriptRecord,
    TrialRecord,
    seen_part,
)
from evals_tui.fixture.trial_setup import FIXTURE_FOLDER, SCRATCH, WORKDIR, filled
from evals_tui.responses.blocks import is_block
from evals_tui.responses.transcripts.formats import looks_like_transcript
from evals_tui.responses.transcripts.model import Step
from evals_tui.run.agent_output import LIVE_BYTES, TakenTranscript, latest_steps, outage, take_transcript
from evals_tui.run.artifacts import ArtifactFile, ArtifactFiles, artifact_record, check_artifact
from evals_tui.run.capture import Capture
from evals_tui.run.chat.signs import ChatSigns, deadline_for
from evals_tui.run.checks import Checks, check_streams, check_transcript, describe_exit, last_lines
from evals_tui.run.folder_changes import WorkingFolder
from evals_tui.run.plan import PlannedCase, RunContext
from evals_tui.run.response import steady_digest, take_response, with_setup
from evals_tui.run.supervisor import DEFAULT_TIMEOUT_SECONDS, MOST_OUTPUT, Command, Ending
from evals_tui.run.worker import Worker
from evals_tui.wording import excerpt, listing

_NEAR_TIMEOUT = 0.8
_LINES_OF_A_CHECK = 6


class Trial:
    """Call `run` and then `check`. Meanwhile another thread may look at `stdout` and `stderr`."""

    def __init__(self, context: RunContext, planned: PlannedCase, number: int) -> None:
        case, expected, review = planned.case, planned.case.expected, planned.review
        self.planned = planned
        self.number = number
        self._context = context
        self._masker = context.masker
        self._folders = {FIXTURE_FOLDER: str(context.folder)}
        """What each placeholder stands for."""
        self._workdir: WorkingFolder | None = None
        self._holder: Path | None = None
        if planned.setup.workdir or planned.uses_scratch:
            self._make_folders()
        self.folder = self._workdir.path if self._workdir else context.folder
        self._seen: list[str] = []
        if texts := review.context:
            self._seen.append(seen_part("context", {n: self._masker.named(t, n) for n, t in texts.items()}))
        if self._workdir:
            self._seen.append(seen_part("workdir", self._workdir.given(context.under_test)))
        self.started = time.monotonic()
        markers = case.blocked_when_stdout_contains + case.infra_blocked_when
        needles = markers + expected.stdout_contains + expected.excluded_from_stdout
        is_parsed = review.transcript or expected.stdout_matches or review.response_pointer is not None
        self.stdout = Capture(self._masker, needles, keep_raw=bool(is_parsed))
        self.stderr = Capture(self._masker, markers + expected.stderr_contains + expected.stderr_excludes)
        self._check_streams: tuple[Capture, ...] = ()
        forced, default = context.timeouts.forced_seconds, context.timeouts.default_seconds
        self._limit = forced or case.timeout_seconds or default or DEFAULT_TIMEOUT_SECONDS
        self._files = ArtifactFiles(self.folder, planned.paths)

    def _make_folders(self) -> None:
        """Their paths are random, so placeholders are stored in their place."""
        context, setup, unchanged = self._context, self.planned.setup, self.planned.case.expected.unchanged
        holder = self._holder = context.scratch.new_folder()
        aliases = {holder.name: "{trial}", holder.parent.name: SCRATCH}
        if setup.workdir:
            self._workdir = WorkingFolder(holder, setup, context.folder, unchanged, context.is_evidence)
            self._folders[WORKDIR] = str(self._workdir.path)
        if self.planned.uses_scratch:
            (holder / "scratch").mkdir()
            self._folders[SCRATCH] = str(holder / "scratch")
        aliases |= {path: name for name, path in self._folders.items() if name != FIXTURE_FOLDER}
        self._masker = self._masker.with_aliases(aliases)

    def run(self, worker: Worker, meanwhile: Callable[[], None]) -> Ending:
        case, self._worker = self.planned.case, worker
        argv = self.planned.setup.argv(case.command, self._folders)
        command = self._command(argv, self.stdout, self.stderr)
        command.stdin = None if case.stdin is None else case.stdin.encode()
        command.variables |= deadline_for(case, self._limit)
        return worker.run(command, meanwhile)

    def _command(self, argv: list[str], stdout: Capture, stderr: Capture) -> Command:
        case, setup = self.planned.case, self.planned.setup
        variables = {"EVALS_TUI_CASE": case.name, "EVALS_TUI_TRIAL": str(self.number)}
        if setup.in_use:
            variables["EVALS_TUI_FIXTURE_DIR"] = str(self._context.folder)
        if self._workdir:  # Python's caches hold times, so they would make every response new.
            variables |= {"PWD": str(self.folder), "PYTHONDONTWRITEBYTECODE": "1"}
        variables |= self._context.variables | setup.variables(self._folders)
        return Command(
            argv, self.folder, self._limit, stdout.feed, stderr.feed, variables, case.allow_background
        )

    def steps_so_far(self) -> tuple[Step, ...]:
        """An agent's latest steps, masked, for another thread to show while the command runs."""
        raw = self.stdout.raw if self.planned.review.transcript else None
        return latest_steps(bytes(raw[-LIVE_BYTES:]), self._masker) if raw else ()

    @property
    def quick_to_check(self) -> bool:
        """It has no file that the next trial could change, no command to check with, and little output."""
        looks_at_files = self.planned.paths or self._holder or self.planned.case.expected.check_command
        return not looks_at_files and self.stdout.size + self.stderr.size < EXCERPT

    def check(self, ending: Ending, blobs: Blobs) -> TrialRecord:
        """The record of the trial. Long output and copies of artifacts are added to `blobs`."""
        self._masker = Capture.finish_together(self.stdout, self.stderr)
        planned, case, masker = self.planned, self.planned.case, self._masker
        checks = Checks(masker)
        for fault in self._faults(ending, (self.stdout, self.stderr), checks):
            checks.fail(fault)
        ended_badly = bool(checks.unmet)
        files = {path: self._files.read(path, masker, case.expected.artifacts) for path in planned.paths}
        taken = take_transcript(self.stdout, masker, blobs) if planned.review.transcript else None
        if ending.exit_code is not None:
            self._check_output(checks, ending.exit_code, taken)
            for artifact in case.expected.artifacts:
                check_artifact(checks, artifact, files[artifact.path], self._files)
            if self._workdir:
                self._workdir.check_unchanged(checks)
        contents = {path: file.content for path, file in files.items() if isinstance(file, ArtifactFile)}
        response = take_response(
            planned,
            ending.exit_code,
            (self.stdout, self.stderr),
            contents,
            Checks(masker) if ending.exit_code is None else checks,
            self._context.detect,
            blobs,
            taken.masked if taken else None,
        )
        response, changes = self._with_changes(response, blobs)
        down = outage(taken.unmasked, self.stdout.kept, self.stderr.kept) if taken else None
        check_output = None if down or ending.exit_code is None else self._run_check(checks, blobs)
        if self._holder:  # What resists is removed with the rest of the scratch space.
            shutil.rmtree(self._holder, ignore_errors=True)
        printed = (self.stdout, self.stderr, *self._check_streams)
        if any(each and each.real_secrets for each in (*printed, taken, self._workdir, *contents.values())):
            self._seen.append(SECRET_PRINTED)
        if self._seen:
            response = response.model_copy(update={"seen": tuple(self._seen)})
        signs = ChatSigns(case, ending.exit_code, self.stdout.kept, self.stderr.kept)
        blocked = None if ended_badly else self._blocked_by(signs, checks)
        if down and not blocked:
            blocked = f"the agent's API never answered: {excerpt(masker.text(down))}"
        return TrialRecord(
            run_id=self._context.run_id,
            case=planned.stored_name,
            trial=self.number,
            at=now(),
            outcome=Outcome.BLOCKED if blocked else Outcome.FAIL if checks.unmet else Outcome.PASS,
            exit_code=ending.exit_code,
            duration_ms=round(ending.duration_ms, 2),
            timed_out=ending.timed_out,
            near_timeout=not ending.timed_out and ending.duration_ms >= _NEAR_TIMEOUT * self._limit * 1000,
            near_miss=checks.near_miss,
            met=() if blocked else tuple(checks.met),
            problems=(f"blocked: {blocked}",) if blocked else tuple(checks.unmet),
            stdout=taken.stdout if taken else Output.of(self.stdout.kept, blobs, cut=self.stdout.cut),
            stderr=Output.of(self.stderr.kept, blobs, cut=self.stderr.cut),
            artifacts=tuple(artifact_record(path, file, masker, blobs) for path, file in files.items()),
            transcript=TranscriptRecord.of(taken.masked) if taken else None,
            unread_transcript=planned.review.transcript is None and looks_like_transcript(self.stdout.kept),
            changes=changes,
            check_output=check_output,
            response=None if blocked else signs.marked(response),
        )

    def _check_output(self, checks: Checks, exit_code: int, taken: TakenTranscript | None) -> None:
        expected = self.planned.case.expected
        # An agent exits 1 when its provider blocks the request, which is a refusal like any other.
        if exit_code == 1 and taken and self.planned.review.should and is_block(taken.masked.finish_reason):
            exit_code = expected.exit_code
        check_streams(checks, expected, exit_code, self.stdout, self.stderr)
        if taken:
            check_transcript(checks, expected, taken.unmasked)

    def _with_changes(self, response: Response, blobs: Blobs) -> tuple[Response, Changes | None]:
        """What the trial changed in its folder, and the response with that in its id."""
        question = self.planned.setup.question
        if not self._workdir:
            return with_setup(response, question, None), None
        steady = partial(steady_digest, review=self.planned.review)
        changes, digest, digest_without_by_products = self._workdir.changes(self._masker, steady, blobs)
        if digest_without_by_products != digest:
            other_id = with_setup(response, question, digest_without_by_products).id
            changes = changes.model_copy(update={"id_without_by_products": other_id})
        return with_setup(response, question, digest), changes

    def _run_check(self, checks: Checks, blobs: Blobs) -> Output | None:
        """Run `check_command`, with a time limit of its own. Its output is returned if it fails."""
        if not (command := self.planned.case.expected.check_command):
            return None
        streams = self._check_streams = stdout, stderr = Capture(self._masker), Capture(self._masker)
        ending = self._worker.run(self._command([filled(word, self._folders) for word in command], *streams))
        Capture.finish_together(*streams)
        faults = list(self._faults(ending, streams, checks))
        faults += [f"got {describe_exit(ending.exit_code)}"] if ending.exit_code else []
        tail = " | ".join(filter(None, (last_lines(each, _LINES_OF_A_CHECK) for each in streams)))
        checks.expect(
            ending.exit_code == 0 and not faults,
            f"the check_command {checks.show(' '.join(command))} to exit 0",
            "; ".join(faults) + (f", and its output ends: {tail}" if tail else ""),
        )
        printed = b"\n".join(each.kept for each in streams if each.kept)
        return Output.of(printed, blobs, cut=stdout.cut or stderr.cut) if faults else None

    def _faults(self, ending: Ending, streams: tuple[Capture, Capture], checks: Checks) -> Iterator[str]:
        """How the way that a command ended fails the trial, whatever it printed."""
        if ending.fault:
            yield ending.fault
        if ending.timed_out:
            yield f"timed out after {self._limit:g} s"
        if ending.leftovers:
            yield f"left a process running, now killed: {listing(map(checks.show, ending.leftovers), 3)}"
        if max(each.size for each in streams) > MOST_OUTPUT:
            yield f"stopped for printing more than {MOST_OUTPUT >> 30} GiB"

    def _blocked_by(self, signs: ChatSigns, checks: Checks) -> str | None:
        """Why the trial says nothing about its subject, if so."""
        case, missed = self.planned.case, bool(checks.unmet)
        if missed and signs.endpoint_fault:
            return signs.endpoint_fault
        markers = case.blocked_when_stdout_contains + (case.infra_blocked_when if missed else ())
        found = self.stdout.found | self.stderr.found
        return next(
            (f"it printed {checks.show(m)}" for m in markers if m in found and signs.may_block(m)), None
        )
