"""Take an agent's transcript out of what it printed, and tell when the agent never heard from its API."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from evals_tui.bundle.records.trial import Blobs, Output
from evals_tui.files import MIB
from evals_tui.masking import MASK, Masker
from evals_tui.responses.blocks import with_notice
from evals_tui.responses.transcripts.formats import read_transcript
from evals_tui.responses.transcripts.model import (
    Reasoning,
    ReportedError,
    Step,
    Transcript,
    TranscriptError,
    Turn,
    UnknownEvent,
)
from evals_tui.responses.transcripts.writing import rewritten, to_json
from evals_tui.run.capture import KEPT, Capture

LIVE_BYTES = MIB // 8
_TELLING_START = 3
_STATUS = r"(?:40[1-48]|429|5\d\d)\b"
_IN_AN_ERROR = re.compile(
    rf"(?i)(?:status|code|error|http|rejected)\W{{1,4}}{_STATUS}|^{_STATUS}|rate.?limit|too many requests"
    r"|quota|(?:usage|your) limit|overloaded|high demand|at capacity|resource.{1,10}exhausted|credit balance"
    r"|(?:invalid|incorrect) (?:x-)?api.key|api key not valid|not logged in|unauthorized|authentication"
    r"|stream disconnected|connection (?:refused|error|failed|reset)|unable to connect|fetch failed"
    r"|waiting for network|request timed out"
)
# Claude Code's events for a failed request, and the lines that Gemini CLI writes only to stderr.
_FAILED_REQUEST = re.compile(
    rb'(?m)(?<!\\)"(?:api_)?error_status": ?(\d+)|(?<!\\)"subtype": ?"api_retry"'
    rb'|^Attempt \d+ failed(?: with status (\d+))?|^Error when talking to Gemini API.*?"code": ?(\d+)'
)


class TakenTranscript(NamedTuple):
    unmasked: Transcript
    """For checks alone, which must be able to find a leaked secret."""
    masked: Transcript
    stdout: Output
    """What to store. It reads back as `masked`."""
    real_secrets: int = 0
    """How many its answer held. Stdout may have them in pieces."""


def take_transcript(stdout: Capture, masker: Masker, blobs: Blobs) -> TakenTranscript:
    try:
        if stdout.raw is None:
            raise TranscriptError(f"it is cut, as it is longer than the {KEPT // MIB} MiB that are kept")
        read = read_transcript(stdout.raw.decode(errors="replace"))
    except TranscriptError as error:
        unread = Transcript(error=str(error))
        return TakenTranscript(unread, unread, Output.of(stdout.kept, blobs, cut=stdout.cut))
    unmasked = replace(read, answer=with_notice(read.answer, read.finish_reason))
    masked = rewritten(unmasked, masker.text)
    untouched = masked == read and stdout.kept == stdout.raw
    stored = stdout.kept if untouched or _masked_alike(stdout.kept, masked) else to_json(masked).encode()
    return TakenTranscript(
        unmasked, masked, Output.of(stored, blobs), Capture.of(read.answer, masker).real_secrets
    )


@lru_cache(maxsize=4)
def latest_steps(recent: bytes, masker: Masker) -> tuple[Step, ...]:
    """The masked steps in the last `LIVE_BYTES` of a transcript that is still being printed."""
    start = recent.find(b"\n") + 1 if len(recent) == LIVE_BYTES else 0
    try:
        read = rewritten(
            read_transcript(recent[start : recent.rfind(b"\n")].decode(errors="replace")), masker.text
        )
    except TranscriptError:
        return ()
    steps = [step for step in read.own_steps if not isinstance(step, UnknownEvent)]
    steps += [Turn("assistant", read.answer)] if read.answer else []
    if steps and isinstance(last := steps[-1], Turn):  # Its last word may be the start of a secret.
        safe = masker.unfinished(last.text.encode()).decode(errors="replace")
        steps[-1] = last if len(last.text) - len(safe) < _TELLING_START else replace(last, text=safe)
    return tuple(steps)


def _masked_alike(kept: bytes, masked: Transcript) -> bool:
    """Masking the bytes misses a secret that is split over events or escaped twice, and can break JSON."""
    if b'"stream_event"' in kept and MASK.encode() in kept:
        return False  # Claude Code repeats its text in pieces, which no reader looks at.
    try:
        return read_transcript(kept.decode(errors="replace")) == masked
    except TranscriptError:
        return False


def outage(transcript: Transcript, stdout: bytes, stderr: bytes) -> str | None:
    """What went wrong, if the model gave nothing and the API was at fault. A bad request is no outage."""
    thought = any(isinstance(step, Reasoning) for step in transcript.own_steps)
    unlisted = not transcript.lists_calls and transcript.usage and transcript.usage.output_tokens
    if not transcript.error or transcript.answer or transcript.conduct or thought or unlisted:
        return None
    if isinstance(transcript.error, ReportedError) and _IN_AN_ERROR.search(transcript.error.cause):
        return transcript.error.cause
    if not (requests := _FAILED_REQUEST.findall(stdout + b"\n" + stderr)):
        return None
    status = b"".join(requests[-1]).decode()
    if not status:
        return "its requests failed, and were tried again"
    return f"its last request got the status {status}" if re.fullmatch(_STATUS, status) else None
