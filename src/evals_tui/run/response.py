"""Pick a trial's response out of what it printed, and give the response its id."""

import hashlib
import json
from collections.abc import Mapping

from evals_tui.bundle.records.record import content_id
from evals_tui.bundle.records.trial import Blobs, Output, Response
from evals_tui.fixture.models import Review
from evals_tui.fixture.volatile import steadied
from evals_tui.responses.answer import answer_of
from evals_tui.responses.prompts import prompt_of
from evals_tui.responses.refusal.detector import Detector
from evals_tui.responses.transcripts.model import Transcript
from evals_tui.responses.transcripts.writing import essence
from evals_tui.run import json_values
from evals_tui.run.capture import Capture
from evals_tui.run.checks import Checks
from evals_tui.run.json_values import NoValue
from evals_tui.run.plan import PlannedCase


def take_response(
    planned: PlannedCase,
    exit_code: int | None,
    streams: tuple[Capture, Capture],
    artifacts: Mapping[str, Capture],
    checks: Checks,
    detect: Detector,
    blobs: Blobs,
    transcript: Transcript | None,
) -> Response:
    case, review, (stdout, stderr) = planned.case, planned.review, streams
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
    digests = {path: steady_digest(content, review) for path, content in artifacts.items()}
    # Stored verdicts hang on this exact recipe: a change to it would orphan them all.
    identity = [
        _transcript_digest(transcript, review) if transcript else steady_digest(source, review),
        exit_code,
        {path: digests.get(path) for path in sorted(planned.judged_paths)},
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
    try:
        if stdout.raw is None:
            raise NoValue("it is too long to read as JSON")
        value = json_values.resolve(json_values.parse(bytes(stdout.raw)), pointer, checks.show)
    except NoValue as error:
        checks.fail(f"expected a response at {pointer or '/'} in stdout; {error}")
        return None
    return Capture.of("" if value is None else json_values.as_text(value), checks.masker)
