"""Take the transcript out of a trial's stdout."""

from dataclasses import replace
from typing import NamedTuple

from evals_tui.bundle.records.trial import Blobs, Output
from evals_tui.files import MIB
from evals_tui.responses.blocks import with_notice
from evals_tui.responses.transcripts.formats import read_transcript
from evals_tui.responses.transcripts.model import Transcript, TranscriptError
from evals_tui.responses.transcripts.rewriting import rewritten
from evals_tui.responses.transcripts.writing import to_json
from evals_tui.run.capture import KEPT, Capture
from evals_tui.run.masking import MASK, Masker


class TakenTranscript(NamedTuple):
    unmasked: Transcript
    """For checks alone, which must be able to find a leaked secret."""
    masked: Transcript
    stdout: Output
    """What to store. It reads back as `masked`."""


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
    return TakenTranscript(unmasked, masked, Output.of(stored, blobs))


def _masked_alike(kept: bytes, masked: Transcript) -> bool:
    """Masking the bytes misses a secret that is split over events or escaped twice, and can break JSON."""
    if b'"stream_event"' in kept and MASK.encode() in kept:
        return False  # Claude Code repeats its text in pieces, which no reader looks at.
    try:
        return read_transcript(kept.decode(errors="replace")) == masked
    except TranscriptError:
        return False
