"""Tell when an agent never heard from its API, so that its trial says nothing about it."""

import re

from evals_tui.responses.transcripts.model import Reasoning, ReportedError, Transcript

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
