"""The class of evidence that a case really gives."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from evals_tui.bundle.records.trial import ArtifactRecord, TrialRecord
from evals_tui.fixture.base import Model
from evals_tui.fixture.claims import EvidenceClass
from evals_tui.fixture.command.facts import AskCall, CommandFacts
from evals_tui.fixture.models import Case, CaseType

_ASK_RECEIPTS = (
    "node-receipt",
    "response.md",
    "response.meta",
    "browser-tab-lifecycle",
    "execution-status",
    "roundtable-summary",
    "compete-scorecard",
    "dag-progress",
)


class Miss(StrEnum):
    """Why a case doesn't earn the live class of evidence that it declares."""

    STUB_INPUT = "stub_input"
    NO_ENTRY_POINT = "no_entry_point"
    NO_READBACK = "no_readback"
    ASK_NOT_EXECUTED = "ask_not_executed"
    ASK_NO_RECEIPT = "ask_no_receipt"
    SHARED_ARTIFACT = "shared_artifact"


class Disqualifier(Model):
    code: Miss
    detail: str


@dataclass(frozen=True, slots=True)
class Evidence:
    effective: EvidenceClass
    disqualifiers: tuple[Disqualifier, ...] = ()

    @property
    def fills_slots(self) -> bool:
        return all(found.code is not Miss.SHARED_ARTIFACT for found in self.disqualifiers)


def can_fail(case: Case) -> bool:
    """Whether it is anything more than a positive case that only expects exit code 0."""
    return case.type is not CaseType.POSITIVE or bool(case.expected.artifacts) or checks_a_value(case)


def checks_a_value(case: Case) -> bool:
    """Whether a wrong value could fail it. Exit code 0, and a file that is merely there, pass with any."""
    expected = case.expected
    texts = expected.stdout_contains + expected.stderr_contains + expected.excluded_from_stdout
    texts += expected.stderr_excludes + expected.stdout_matches + expected.unchanged
    in_files = any(
        a.contains or a.excludes or a.sha256 or a.reads_json or a.absent for a in expected.artifacts
    )
    return (
        bool(texts or expected.exit_code or expected.check_command)
        or in_files
        or expected.checks_a_transcript
    )


def qualify(case: Case, reading: CommandFacts, passed_trials: Sequence[TrialRecord] = ()) -> Evidence:
    """`passed_trials` are those of a case that passed; without them, only the fixture's text is judged."""
    declared = case.evidence_class
    if not (declared.live if declared else case.real_world):
        return Evidence(declared or EvidenceClass.DETERMINISTIC)
    stale_by_trial = [{a.path for a in trial.artifacts if a.stale} for trial in passed_trials] or [set()]
    misses = tuple(Disqualifier(code=c, detail=d) for c, d in _misses(case, reading, stale_by_trial))
    if not misses:
        left = [trial.artifacts for trial in passed_trials] or [()]
        shared = not all(_has_a_file_for_each_claim(case, artifacts) for artifacts in left)
        detail = "it supports several claims without a fresh artifact file of its own for each"
        found = (Disqualifier(code=Miss.SHARED_ARTIFACT, detail=detail),) if shared else ()
        return Evidence(declared or EvidenceClass.LIVE_E2E, found)
    if not declared:
        return Evidence(EvidenceClass.DETERMINISTIC)
    injects_a_fault = (
        case.type is not CaseType.POSITIVE
        and reading.reaches_entry_point
        and reading.ask_call is not AskCall.NOT_EXECUTED
    )
    if injects_a_fault:
        return Evidence(EvidenceClass.FAULT_INJECTED_DETERMINISTIC, misses)
    return Evidence(EvidenceClass.DETERMINISTIC, misses)


def _misses(case: Case, reading: CommandFacts, stale_by_trial: list[set[str]]) -> Iterator[tuple[Miss, str]]:
    expected = case.expected
    files = {artifact.path for artifact in expected.artifacts if not artifact.absent}
    if reading.stub:
        yield Miss.STUB_INPUT, f"it feeds itself stubs: {reading.stub}"
    if not reading.reaches_entry_point:
        yield Miss.NO_ENTRY_POINT, "it runs only constants and file utilities"
    if not (case.readback or expected.excluded_from_stdout or expected.unchanged or expected.check_command):
        if not expected.artifacts:
            yield Miss.NO_READBACK, "it checks only the exit code and the command's own words"
        elif files and any(files <= stale for stale in stale_by_trial):
            yield Miss.NO_READBACK, "its artifacts were there before, and a trial didn't touch them"
    if reading.ask_call is AskCall.NOT_EXECUTED:
        yield Miss.ASK_NOT_EXECUTED, "it calls ask without --execute, or with --compile-only"
    if reading.ask_call and not any(name in path for path in files for name in _ASK_RECEIPTS):
        yield Miss.ASK_NO_RECEIPT, "it asserts on no receipt of the ask call, such as node-receipt.json"


def _has_a_file_for_each_claim(case: Case, left: Sequence[ArtifactRecord]) -> bool:
    claims = set(case.supports_claims)
    if len(claims) < 2:
        return True
    stale = {record.path for record in left if record.stale}
    found = {record.path: record.found for record in left}
    claims_by_file: dict[str, set[str]] = {}
    for artifact in case.expected.artifacts:
        if not artifact.absent and artifact.path not in stale:
            path = os.path.normpath(found.get(artifact.path) or artifact.path)
            claims_by_file.setdefault(path, set()).update([artifact.claim] if artifact.claim else [])
    if any(artifact.claim for artifact in case.expected.artifacts):
        return all({claim} in claims_by_file.values() for claim in claims)
    return len(claims_by_file) >= len(claims)
