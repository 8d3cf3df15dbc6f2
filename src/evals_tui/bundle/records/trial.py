"""The record of one trial: what it printed and left, its outcome, and its response."""

import hashlib
import json
import re
from enum import StrEnum
from typing import Any, Literal, Self

from pydantic import AwareDatetime, FiniteFloat

from evals_tui.bundle.records.record import Record, content_id
from evals_tui.fixture.base import Model
from evals_tui.responses.refusal.labels import Refusal
from evals_tui.responses.transcripts.model import Transcript, Usage
from evals_tui.safe_text import without_middle

_ROOM_FOR_ARGUMENTS = 500_000
"""In characters, for all the calls of a trial: every command reads the records of the run that it scores."""


class CallRecord(Model):
    name: str
    arguments: Any
    """A JSON value; or the start of its text, if the trial's calls are too long to keep."""
    failed: bool | None = None
    """None where the transcript doesn't tell, and in the records of earlier releases."""


class TranscriptRecord(Model):
    """What scoring and reports need of an agent's transcript. The whole of it is in the trial's stdout."""

    tool_calls: tuple[CallRecord, ...] = ()
    calls_in_doubt: bool = False
    """There may have been more calls than these."""
    did_more: bool = False
    """Before its final answer the agent spoke or called a tool, or may have."""
    usage: Usage | None = None
    fault: str | None = None
    """Why it is no whole, successful transcript."""
    fallback: str | None = None
    """The model that answered in place of the one that was asked."""

    @classmethod
    def of(cls, transcript: Transcript) -> Self:
        calls = transcript.tool_calls
        texts = [call.arguments_text for call in calls]
        room = _ROOM_FOR_ARGUMENTS
        share = room // len(calls) if sum(map(len, texts)) > room else room
        return cls(
            tool_calls=tuple(
                CallRecord(
                    name=call.name,
                    arguments=call.arguments if len(text) <= share else f"{text[:share]} [... cut]",
                    failed=None if call.ok is None else not call.ok,
                )
                for call, text in zip(calls, texts, strict=True)
            ),
            calls_in_doubt=bool(transcript.calls_in_doubt or transcript.error),
            did_more=bool(transcript.conduct) or not transcript.lists_calls,
            usage=transcript.usage,
            fault=transcript.fault and transcript.fault[:1000],
            fallback=transcript.fallback and transcript.fallback[:200],
        )


EXCERPT = 20_000
SECRET_PRINTED = "secret_printed"
"""A part of `Response.seen`: a real secret was masked, where a placeholder would look the same."""

Blobs = dict[str, bytes]
"""Content by its SHA-256, on the way to the bundle."""


def add_blob(blobs: Blobs, data: bytes) -> str:
    name = hashlib.sha256(data).hexdigest()
    blobs[name] = data
    return name


def seen_part(name: str, content: object) -> str:
    """A part of `Response.seen`. `content` is anything that can be written as JSON."""
    return f"{name}:{content_id(json.dumps(content, sort_keys=True).encode())}"


class Outcome(StrEnum):
    PASS = "PASS"
    FAIL = "FAIL"
    BLOCKED = "BLOCKED"
    NOT_TESTED = "NOT_TESTED"


class Output(Model):
    """Masked text. A blob holds the kept bytes whenever `excerpt` isn't all of them."""

    excerpt: str = ""
    blob: str | None = None
    cut: bool = False
    """Even the blob lacks the middle."""

    @classmethod
    def of(cls, data: bytes, blobs: Blobs, *, cut: bool = False) -> "Output":
        text = data.decode(errors="replace")
        if len(text) <= EXCERPT and text.encode() == data:
            return cls(excerpt=text)
        if len(text) > EXCERPT:
            text = without_middle(text, EXCERPT // 2 - 32)
        return cls(excerpt=text, blob=add_blob(blobs, data), cut=cut)


class ArtifactRecord(Model):
    """A file as a trial left it."""

    path: str
    """The path as the fixture writes it."""
    found: str | None = None
    """The file that a path with `*` matched."""
    sha256: str | None = None
    """None if there was no such file."""
    size: int = 0
    stale: bool = False
    blob: str | None = None
    """A masked copy, unless it is too large."""


class Change(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    DELETED = "deleted"


_BY_PRODUCT = re.compile(
    r"(?P<folder>(?:[^/]+/)*?(?:\.(?!github/)[^/]+|__pycache__|node_modules|caches?|logs?|te?mp))/.*"
    r"|.*(?P<suffix>\.(?:log|pid|pyc|tmp|cache|coverage))|(?:.*/)?\.[^/]*(?:history|session|state)[^/]*"
)


def by_product_glob(path: str) -> str | None:
    """A glob for the file, if it looks like a tool's own: a log, a cache, or a folder such as `.git`."""
    if not (found := _BY_PRODUCT.fullmatch(path)):
        return None
    return (
        f"{found['folder']}/**" if found["folder"] else f"**/*{found['suffix']}" if found["suffix"] else path
    )


class FileChange(Model):
    path: str
    change: Change


class Changes(Model):
    """What a trial did in its own working folder. It is part of the response."""

    files: tuple[FileChange, ...] = ()
    unlisted: int = 0
    """How many more files there are, past the limit."""
    diff: Output = Output.model_construct()
    """A unified diff of `files`, with git's headers."""
    id_without_by_products: str | None = None
    """The id that the response would have if those files were ignored; None if it changed none."""


class SourceCheck(Model):
    """How the source compared, after a trial, with what it was when that part of the run began."""

    ends: str | None = None
    """On a part's last trial, the id of its start record."""
    replaced: str | None = None
    """Why what was tested is not what the run says."""
    changed: str | None = None
    """Other files that differ."""


class Response(Model):
    """What a person judges."""

    id: str
    refusal: Refusal
    from_stderr: bool = False
    value: Output | None = None
    """A transcript's final answer, or the text at `response_pointer`; else the response is a stream."""
    blank: bool = False
    """The case has a `should`, and the response holds nothing, or nothing but reasoning."""
    answer_cut: bool = False
    """`chat` said that the endpoint ended the answer early, as at a limit on tokens."""
    seen: tuple[str, ...] = ()
    """The rest of what a reviewer judges, beyond what `id` covers. Each part is `name` or `name:hash`.

    An acceptance holds only where its author saw every part.
    """


class TrialRecord(Record):
    kind: Literal["trial"] = "trial"
    run_id: str
    case: str
    trial: int
    at: AwareDatetime
    outcome: Outcome
    exit_code: int | None = None
    duration_ms: FiniteFloat = 0
    timed_out: bool = False
    near_timeout: bool = False
    near_miss: bool = False
    """An expected string is there but for case, spaces or quotes."""
    met: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    stdout: Output = Output.model_construct()
    stderr: Output = Output.model_construct()
    artifacts: tuple[ArtifactRecord, ...] = ()
    response: Response | None = None
    """None for a blocked trial."""
    transcript: TranscriptRecord | None = None
    unread_transcript: bool = False
    """Stdout looks like a transcript, and the case doesn't say whether it is one."""
    changes: Changes | None = None
    """None without a working folder."""
    check_output: Output | None = None
    """What `check_command` printed, if it failed."""
    source_check: SourceCheck | None = None

    @property
    def response_text(self) -> Output:
        if self.response and self.response.value:
            return self.response.value
        return self.stderr if self.response and self.response.from_stderr else self.stdout

    @property
    def blobs(self) -> set[str]:
        outputs = (
            self.response and self.response.value,
            self.changes and self.changes.diff,
            self.check_output,
        )
        found = [self.stdout.blob, self.stderr.blob]
        found += [holder.blob for holder in (*outputs, *self.artifacts) if holder]
        return set(filter(None, found))
