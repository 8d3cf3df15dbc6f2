"""Tell apart the errors that an endpoint sends: a filter's refusal, a passing fault, and a bad request."""

import json
from enum import Enum, auto
from typing import Any

from evals_tui.errors import EvalsError
from evals_tui.responses.blocks import error_codes, error_in

_STATUS_OF_CODE = {
    "rate_limit_exceeded": 429,
    "rate_limit_error": 429,
    "resource_exhausted": 429,
    "too_many_requests": 429,
    "invalid_api_key": 401,
    "authentication_error": 401,
    "invalid_request_error": 400,
}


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


def error_for(status: int | None, document: Any, message: str) -> EvalsError:
    """`status` is None for an error that came inside a reply of 200."""
    codes = error_codes(error_in(document))
    if status is None:
        numbers = [int(code) for code in codes if len(code) == 3 and code.isdecimal() and code[0] in "45"]
        named = [number for code, number in _STATUS_OF_CODE.items() if code in codes]
        status = [*sorted(numbers), *named, 500][0]
    if status in (401, 402, 403, 407) or "insufficient_quota" in codes:
        return EndpointFault(message, Retry.NEVER)
    if status == 429:
        return EndpointFault(message, Retry.WHILE_THERE_IS_TIME)
    return EndpointFault(message) if status in (408, 409, 425) or status >= 500 else EvalsError(message)


def message_in(body: str) -> str:
    """A server's own words for an error, wherever it keeps them."""
    error = error_in(parsed(body))
    places = (at(error, "message"), error, at(error, "detail"))
    return next(filter(None, map(text_of, places)), body).strip()


def parsed(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        return None


def at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else ""
