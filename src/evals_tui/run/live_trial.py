"""One trial of a case: run it, and check it."""

import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from evals_tui.bundle.records.record import now
from evals_tui.bundle.records.trial import (
    EXCERPT,
    SECRET_PRINTED,
    ArtifactRecord,
    Blobs,
    Outcome,
    Output,
    TranscriptRecord,
    TrialRecord,
    add_blob,
    seen_part,
)
from evals_tui.fixture.trial_setup import FIXTURE_FOLDER, SCRATCH, WORKDIR, filled
from evals_tui.responses.blocks import is_block
from evals_tui.responses.transcripts.formats import looks_like_transcript
from evals_tui.responses.transcripts.model import Step
from evals_tui.run.artifacts import ArtifactFile, ArtifactFiles, NoFile, check_artifact
from evals_tui.run.capture import Capture
from evals_tui.run.chat.signs import ChatSigns, deadline_for
from evals_tui.run.checks import Checks, check_streams, check_transcript, describe_exit, last_lines
from evals_tui.run.folder_changes import WorkingFolder
from evals_tui.run.outages import outage
from evals_tui.run.plan import PlannedCase, RunContext
from evals_tui.run.response import (
    LIVE_BYTES,
    latest_steps,
    steady_digest,
    take_response,
    take_transcript,
    with_setup,
)
from evals_tui.run.supervisor import DEFAULT_TIMEOUT_SECONDS, MOST_OUTPUT, Ending
from evals_tui.run.worker import Worker
from evals_tui.wording import excerpt, listing

_NEAR_TIMEOUT = 0.8
_LINES_OF_A_CHECK = 6


class Trial:
    """Call `run` and then `check`. Meanwhile another thread may look at `stdout` and `stderr`."""

    def __init__(self, context: RunContext, planned: PlannedCase, number: int) -> None:
        case, expected = planned.case, planned.case.expected
        markers = case.blocked_when_stdout_contains + case.infra_blocked_when
        self.planned = planned
        self.number = number
        self._folders = {FIXTURE_FOLDER: str(context.folder)}
        """What each placeholder stands for."""
        self._workdir: WorkingFolder | None = None
        self._holder: Path | None = None
        if planned.setup.workdir or planned.uses_scratch:
            context = self._make_folders(context)
        self.folder = self._workdir.path if self._workdir else context.folder
        self._seen: list[str] = []
        if texts := planned.review.context:
            self._seen.append(seen_part("context", {n: context.masker.named(t, n) for n, t in texts.items()}))
        if self._workdir:
            self._seen.append(seen_part("workdir", self._workdir.given(context.under_test)))
        self.started = time.monotonic()
        self.stdout = Capture(
            context.masker,
            markers + expected.stdout_contains + expected.excluded_from_stdout,
            keep_raw=bool(planned.review.transcript or expected.stdout_matches)
            or planned.review.response_pointer is not None,
        )
        self.stderr = Capture(context.masker, markers + expected.stderr_contains + expected.stderr_excludes)
        self._check_streams: tuple[Capture, ...] = ()
        self._context = context
        timeouts = context.timeouts
        self._limit = (
            timeouts.forced_seconds
            or case.timeout_seconds
            or timeouts.default_seconds
            or DEFAULT_TIMEOUT_SECONDS
        )
        self._files = ArtifactFiles(self.folder, planned.paths)

    def _make_folders(self, context: RunContext) -> RunContext:
        """The context that is returned stores placeholders in place of their paths, which are random."""
        setup, unchanged = self.planned.setup, self.planned.case.expected.unchanged
        holder = self._holder = context.scratch.new_folder()
        own = {}
        if setup.workdir:
            self._workdir = WorkingFolder(holder, setup, context.folder, unchanged, context.is_evidence)
            own[WORKDIR] = str(self._workdir.path)
        if self.planned.uses_scratch:
            (holder / "scratch").mkdir()
            own[SCRATCH] = str(holder / "scratch")
        self._folders |= own
        aliases = {path: name for name, path in own.items()} | {
            holder.name: "{trial}",
            holder.parent.name: SCRATCH,
        }
        return replace(context, masker=context.masker.with_aliases(aliases))

    def run(self, worker: Worker, meanwhile: Callable[[], None]) -> Ending:
        case = self.planned.case
        self._worker = worker
        argv = self.planned.setup.argv(case.command, self._folders)
        variables = self._variables() | deadline_for(case, self._limit)
        return worker.run(
            argv,
            self.folder,
            timeout=self._limit,
            stdout=self.stdout.feed,
            stderr=self.stderr.feed,
            stdin=None if case.stdin is None else case.stdin.encode(),
            variables=variables,
            allow_background=case.allow_background,
            meanwhile=meanwhile,
        )

    def _variables(self) -> dict[str, str]:
        setup, folder = self.planned.setup, str(self._context.folder)
        variables = {"EVALS_TUI_CASE": self.planned.case.name, "EVALS_TUI_TRIAL": str(self.number)}
        if setup.in_use:
            variables["EVALS_TUI_FIXTURE_DIR"] = folder
        if self._workdir:  # Python's caches hold times, so they would make every response new.
            variables |= {"PWD": str(self.folder), "PYTHONDONTWRITEBYTECODE": "1"}
        return variables | self._context.variables | setup.variables(self._folders)

    def steps_so_far(self) -> tuple[Step, ...]:
        """An agent's latest steps, masked, for another thread to show while the command runs."""
        raw = self.stdout.raw if self.planned.review.transcript else None
        return latest_steps(bytes(raw[-LIVE_BYTES:]), self._context.masker) if raw else ()

    @property
    def quick_to_check(self) -> bool:
        """It has no file that the next trial could change, no command to check with, and little output."""
        looks_at_files = self.planned.paths or self._holder or self.planned.case.expected.check_command
        return not looks_at_files and self.stdout.size + self.stderr.size < EXCERPT

    def check(self, ending: Ending, blobs: Blobs) -> TrialRecord:
        """The record of the trial. Long output and copies of artifacts are added to `blobs`."""
        if (masker := Capture.finish_together(self.stdout, self.stderr)) is not self._context.masker:
            self._context = replace(self._context, masker=masker)
        case, context = self.planned.case, self._context
        checks = Checks(context.masker)
        for fault in self._faults(ending, (self.stdout, self.stderr), checks):
            checks.fail(fault)
        ended_badly = bool(checks.unmet)
        files = {path: self._read_artifact(path) for path in self.planned.paths}
        is_transcript = self.planned.review.transcript
        taken = take_transcript(self.stdout, context.masker, blobs) if is_transcript else None
        if ending.exit_code is not None:
            # An agent exits 1 when its provider blocks the request, which is a refusal like any other.
            refused = taken and self.planned.review.should and is_block(taken.masked.finish_reason)
            exit_code = case.expected.exit_code if refused and ending.exit_code == 1 else ending.exit_code
            check_streams(checks, case.expected, exit_code, self.stdout, self.stderr)
            if taken:
                check_transcript(checks, case.expected, taken.unmasked)
            for artifact in case.expected.artifacts:
                check_artifact(checks, artifact, files[artifact.path], self._files)
            if self._workdir:
                self._workdir.check_unchanged(checks)
        contents = {path: file.content for path, file in files.items() if isinstance(file, ArtifactFile)}
        response = take_response(
            case,
            self.planned.review,
            ending.exit_code,
            (self.stdout, self.stderr),
            {path: contents.get(path) for path in self.planned.judged_paths},
            Checks(context.masker) if ending.exit_code is None else checks,
            context.detect,
            blobs,
            taken.masked if taken else None,
        )
        question, changes, changes_digest = self.planned.setup.question, None, None
        if self._workdir:
            digest = partial(steady_digest, review=self.planned.review)
            changes, changes_digest, core_digest = self._workdir.changes(context.masker, digest, blobs)
            if core_digest != changes_digest:
                core_id = with_setup(response, question, core_digest).id
                changes = changes.model_copy(update={"id_without_by_products": core_id})
        response = with_setup(response, question, changes_digest)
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
            blocked = f"the agent's API never answered: {excerpt(checks.masker.text(down))}"
        return TrialRecord(
            run_id=context.run_id,
            case=self.planned.stored_name,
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
            artifacts=tuple(self._artifact_record(path, file, blobs) for path, file in files.items()),
            transcript=TranscriptRecord.of(taken.masked) if taken else None,
            unread_transcript=is_transcript is None and looks_like_transcript(self.stdout.kept),
            changes=changes,
            check_output=check_output,
            response=None if blocked else signs.marked(response),
        )

    def _run_check(self, checks: Checks, blobs: Blobs) -> Output | None:
        """Run `check_command`, with a time limit of its own. Its output is returned if it fails."""
        case = self.planned.case
        if not (command := case.expected.check_command):
            return None
        streams = self._check_streams = stdout, stderr = Capture(checks.masker), Capture(checks.masker)
        ending = self._worker.run(
            [filled(word, self._folders) for word in command],
            self.folder,
            timeout=self._limit,
            stdout=stdout.feed,
            stderr=stderr.feed,
            variables=self._variables(),
            allow_background=case.allow_background,
        )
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

    def _read_artifact(self, path: str) -> ArtifactFile | NoFile:
        artifacts = self.planned.case.expected.artifacts
        needles = [
            string
            for artifact in artifacts
            if artifact.path == path
            for string in artifact.contains + artifact.excludes
        ]
        try:
            return self._files.read(path, self._context.masker, needles)
        except NoFile as error:
            return error

    def _artifact_record(self, path: str, file: ArtifactFile | NoFile, blobs: Blobs) -> ArtifactRecord:
        mask = self._context.masker.text
        if isinstance(file, NoFile):
            return ArtifactRecord(path=mask(path))
        return ArtifactRecord(
            path=mask(path),
            found=mask(file.name) if file.name != path else None,
            sha256=file.sha256,
            size=file.content.size,
            stale=file.stale,
            blob=None if file.content.cut else add_blob(blobs, file.content.kept),
        )
