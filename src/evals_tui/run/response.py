"""Take a trial's transcript and response out of what it printed, and give the response its id."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from evals_tui.bundle.records.record import content_id
from evals_tui.bundle.records.trial import Blobs, Output, Response
from evals_tui.files import MIB
from evals_tui.fixture.models import Case, Review
from evals_tui.fixture.volatile import steadied
from evals_tui.masking import MASK, Masker
from evals_tui.responses.answer import answer_of
from evals_tui.responses.blocks import with_notice
from evals_tui.responses.prompts import prompt_of
from evals_tui.responses.refusal.detector import Detector
from evals_tui.responses.transcripts.formats import read_transcript
from evals_tui.responses.transcripts.model import Step, Transcript, TranscriptError, Turn, UnknownEvent
from evals_tui.responses.transcripts.writing import essence, rewritten, to_json
from evals_tui.run import json_values
from evals_tui.run.capture import KEPT, Capture
from evals_tui.run.checks import Checks
from evals_tui.run.json_values import NoValue

LIVE_BYTES = MIB // 8
_TELLING_START = 3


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


def take_response(
    case: Case,
    review: Review,
    exit_code: int | None,
    streams: tuple[Capture, Capture],
    judged_artifacts: Mapping[str, Capture | None],
    checks: Checks,
    detect: Detector,
    blobs: Blobs,
    transcript: Transcript | None = None,
) -> Response:
    stdout, stderr = streams
    value = None
    if transcript:
        value = Capture.of(transcript.answer, checks.masker)
    elif review.response_pointer is not None:
        value = _pointed_at(review.response_pointer, stdout, checks)
    source = value or (stderr if _is_empty(stdout) and not _is_empty(stderr) else stdout)
    text = source.kept.decode(errors="replace")
    prompt = prompt_of(case)
    blank = bool(review.should) and answer_of(text, prompt).is_blank
    if blank and not (transcript and transcript.fault):
        what = "the final answer is blank" if transcript else "it is blank"
        but = " but for reasoning or markup" if text.strip() else ""
        checks.fail(f"expected a response, as the case should {review.should}; {what}{but}")
    # Stored verdicts hang on this exact recipe: a change to it would orphan them all.
    identity = [
        _transcript_digest(transcript, review) if transcript else steady_digest(source, review),
        exit_code,
        {
            path: content and steady_digest(content, review)
            for path, content in sorted(judged_artifacts.items())
        },
        [case.command, case.stdin, case.prompt, review.should, review.rubric, sorted(set(review.volatile))],
    ]
    return Response(
        id=content_id(json.dumps(identity).encode()),
        refusal=detect(text, prompt=prompt, answerable=bool(review.context)),
        blank=blank,
        from_stderr=source is stderr,
        value=value and Output.of(value.kept, blobs, cut=value.cut),
    )


def with_setup(response: Response, question: tuple[object, ...], changes_digest: str | None) -> Response:
    """What `trial_setup` asks, and what the trial changed, are part of the response. Other ids stay."""
    if not question:
        return response
    identity = [response.id, question, changes_digest]
    return response.model_copy(update={"id": content_id(json.dumps(identity).encode())})


def _is_empty(content: Capture) -> bool:
    # The first test spares decoding a long text.
    return not content.kept[:64].strip().isalnum() and not content.kept.decode(errors="replace").strip()


def steady_digest(content: Capture, review: Review) -> str:
    if review.volatile and not content.cut:
        return hashlib.sha256(steadied(content.kept, review.volatile)).hexdigest()
    return content.sha256


def _transcript_digest(transcript: Transcript, review: Review) -> str:
    def steady(text: str) -> str:
        return steadied(text.encode(), review.volatile).decode() if review.volatile else text

    # The prefix keeps plain output from ever sharing an id with a transcript.
    return "transcript:" + hashlib.sha256(essence(transcript, steady)).hexdigest()


def _pointed_at(pointer: str, stdout: Capture, checks: Checks) -> Capture | None:
    expectation = f"a response at {pointer or '/'} in stdout"
    try:
        if stdout.raw is None:
            raise NoValue("it is too long to read as JSON")
        document = json_values.parse(bytes(stdout.raw))
    except NoValue as error:
        checks.expect(False, expectation, str(error))
        return None
    try:
        value = json_values.resolve(document, pointer)
    except NoValue as error:
        checks.expect(False, expectation, f"{error} is {checks.show(error.nearest)}")
        return None
    return Capture.of("" if value is None else json_values.as_text(value), checks.masker)
