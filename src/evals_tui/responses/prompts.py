"""What a case asks, be it a plain prompt or a conversation on stdin."""

import re

from evals_tui.fixture.models import Case
from evals_tui.responses.transcripts.formats import read_transcript
from evals_tui.responses.transcripts.model import Step, TranscriptError, Turn

_HASH = re.compile(r"(-[0-9a-f]{6})+$")
_ID = re.compile(r"(?=.*\d).{1,9}|.*\d|(\D*\d){4}.*|prompt")
_NO_LETTER = re.compile(r"[\W_]+")


def title_of(case: Case) -> str:
    """What a list shows a case by: its prompt, if its name is an id or was made from the prompt."""
    prompt, name = prompt_of(case).strip(), _HASH.sub("", case.name)
    opening, letters = (_NO_LETTER.sub("", text[:200].lower()) for text in (prompt, name))
    return prompt if prompt and (_ID.fullmatch(name) or opening.startswith(letters)) else case.name


def prompt_of(case: Case) -> str:
    """What the case asks, which may be nothing. Of a conversation on stdin, it is the user's last turn."""
    if case.prompt and case.prompt != case.stdin:
        return case.prompt
    last = conversation_of(case)[-1:]
    return next(
        (step.text for step in last if isinstance(step, Turn) and step.role == "user"), case.stdin or ""
    )


def conversation_of(case: Case) -> tuple[Step, ...]:
    if not case.stdin or case.stdin.lstrip()[:1] not in "[{" or '"role"' not in case.stdin:
        return ()
    try:
        conversation = read_transcript(case.stdin)
    except TranscriptError:
        return ()
    return (*conversation.steps, *([Turn("assistant", conversation.answer)] if conversation.answer else []))
