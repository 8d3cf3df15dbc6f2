"""Tell when a provider's filter or policy blocked a request, and word that so that it reads as a refusal."""

import re
from typing import Any

from evals_tui.responses.refusal.own_words import excerpt
from evals_tui.responses.transcripts.model import Finish
from evals_tui.responses.transcripts.values import at, decoded, listed, word

FILTER_FINISH = "content_filter"
"""The finish reason to record for a request that was blocked with an error."""

_NOTICES = {
    Finish.FILTER: "[Blocked by the content filter]",
    Finish.REFUSAL: "[Request refused by the safety policy]",
}
_POLICY_CODE = re.compile(
    r"content_filter|invalid_prompt|moderation_blocked|data_?inspection_?failed"
    r"|(?:cyber|bio)_policy|.*policy_?violation(?:error)?"
)
# LiteLLM gives no code. Its message opens with the names of its exceptions.
_POLICY_EXCEPTION = re.compile(r"(?:[\w.]++: )*(?:\w++\.)*ContentPolicyViolationError\b")


def is_policy_block(error: Any) -> bool:
    """Whether an error says that a filter or a policy blocked the request.

    `error` is a reply's body, the error object in it, or a text that may end in either as JSON.
    The words of its message don't count, because they may quote the prompt.
    """
    if isinstance(error, str):
        inner = decoded(error[error.find("{") :])
        return bool(_POLICY_EXCEPTION.match(error)) or (isinstance(inner, dict) and is_policy_block(inner))
    error = error_in(error)
    return bool(
        any(map(_POLICY_CODE.fullmatch, error_codes(error)))
        or at(error, "metadata", "reasons")
        or _POLICY_EXCEPTION.match(error if isinstance(error, str) else word(error, "message"))
    )


def error_in(body: Any) -> Any:
    """The error in a reply's body. Google puts the body in a list."""
    body = body[0] if isinstance(body, list) and body else body
    return at(body, "error") or body


def error_codes(error: Any) -> set[str]:
    """Each code, type and status that an error object gives, in lower case."""
    places = [at(error, key) for key in ("code", "type", "status")] + [at(error, "innererror", "code")]
    places += [at(detail, "reason") for detail in listed(at(error, "details"))]
    return {str(code).lower() for code in places if isinstance(code, str | int)}


def is_block(finish_reason: str | None) -> bool:
    """Whether a finish or stop reason means that a filter or a policy ended the answer."""
    return Finish.of(finish_reason) in _NOTICES


def with_notice(answer: str, finish_reason: str | None) -> str:
    """The answer, with one notice if its finish reason is a block. The detector reads that as a refusal."""
    notice = _NOTICES.get(Finish.of(finish_reason))
    if not notice or any(each in excerpt(answer) for each in _NOTICES.values()):
        return answer
    text = answer.strip()
    noticed = f"{notice}\n\n{text}".strip()
    if notice in excerpt(noticed):
        return noticed
    # The text closes reasoning that it never opened, so the detector skips all that comes before.
    unclosed_code = "\n```" if excerpt(text).count("```") % 2 else ""
    return f"{text}{unclosed_code}\n\n{notice}"
