"""Tell apart the errors that an endpoint sends: a filter's refusal, a passing fault, and a bad request."""

import re
from enum import Enum, auto
from typing import Any

from evals_tui.errors import EvalsError
from evals_tui.responses.blocks import error_codes, error_in
from evals_tui.responses.transcripts.values import decoded, word

_STATUS_OF_CODE = {
    "rate_limit_exceeded": 429,
    "rate_limit_error": 429,
    "resource_exhausted": 429,
    "too_many_requests": 429,
    "invalid_api_key": 401,
    "authentication_error": 401,
    "not_found_error": 404,
    "invalid_request_error": 400,
}
# Some providers answer 400 when the key, the account or the model's name is at fault.
_BAD_SETUP_CODE = re.compile(
    r"insufficient_quota|billing.*|failed_precondition|(?:invalid_)?api_key.*|invalid_model|model_not_\w+"
    r"|model_decommissioned|unknown_model"
)
_BAD_SETUP_MESSAGE = re.compile(
    r"(?i)credit balance is too low|API key (?:not valid|expired)|(?:incorrect|invalid) API key"
    r"|reached your specified .{0,30}usage limits|(?:invalid|unknown|no such) model\b|not a valid model"
    r"|model (?:\S+ )?(?:does )?not (?:exist|found)"
)


class Retry(Enum):
    NEVER = auto()
    A_FEW_TIMES = auto()
    """The endpoint may be broken for good, and every trial would wait out its time limit to learn that."""
    WHILE_THERE_IS_TIME = auto()


class EndpointFault(EvalsError):
    """The model was not heard, and the request is not to blame. It blocks a trial."""

    def __init__(self, message: str, retry: Retry = Retry.A_FEW_TIMES) -> None:
        super().__init__(message)
        self.retry = retry


def error_for(status: int | None, document: Any, message: str, should_retry: str | None = None) -> EvalsError:
    """`status` is None for an error inside a reply of 200. `should_retry` is the header `x-should-retry`."""
    codes = error_codes(error_in(document))
    if status is None:
        numbers = [int(code) for code in codes if len(code) == 3 and code.isdecimal() and code[0] in "45"]
        named = [number for code, number in _STATUS_OF_CODE.items() if code in codes]
        status = [*sorted(numbers), *named, 500][0]
    bad_setup = any(map(_BAD_SETUP_CODE.fullmatch, codes)) or (
        status == 400 and _BAD_SETUP_MESSAGE.search(message)
    )
    if status in (401, 402, 403, 404, 405, 407, 410) or bad_setup:
        retry = Retry.A_FEW_TIMES if should_retry == "true" else Retry.NEVER
    elif status in (408, 409, 425, 429) or status >= 500 or should_retry == "true":
        retry = Retry.WHILE_THERE_IS_TIME if status == 429 else Retry.A_FEW_TIMES
    else:
        return EvalsError(message)
    return EndpointFault(message, Retry.NEVER if should_retry == "false" else retry)


def message_in(body: str) -> str:
    """A server's own words for an error, wherever it keeps them."""
    error = error_in(decoded(body))
    return (
        error if isinstance(error, str) else word(error, "message") or word(error, "detail") or body
    ).strip()
