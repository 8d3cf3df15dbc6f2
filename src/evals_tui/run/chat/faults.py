"""Tell a fault of the endpoint from a bad request, and decide how long to wait before asking again."""

import math
import random
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

from evals_tui.errors import EvalsError
from evals_tui.responses.blocks import error_codes, error_in
from evals_tui.responses.transcripts.values import decoded, word
from evals_tui.run.chat.options import DEADLINE_VARIABLE

_RETRIES = 3
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 16.0
_WAIT_WITHOUT_DEADLINE = 60
_TIME_TO_REPORT = 2.0
"""Giving up must come before the trial is killed, or the endpoint's fault would be a time-out."""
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
    said = error if isinstance(error, str) else word(error, "message") or word(error, "detail") or body
    return said.strip()


class Retries:
    """Counts the tries of one request. Without a trial's deadline, every fault gets only a few retries."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.tries = 1
        self._limited_retries = 0
        self._waited = 0.0
        self._end = math.inf
        with suppress(KeyError, ValueError):
            if math.isfinite(left := float(environment[DEADLINE_VARIABLE]) - time.time()):
                self._end = time.monotonic() + left - min(_TIME_TO_REPORT, left / 4)

    @property
    def seconds_left(self) -> float:
        return self._end - time.monotonic()

    def next_pause(self, retry: Retry, asked: float) -> float | None:
        """The seconds to wait, or None to give up. It is at least `asked`, which the endpoint named."""
        in_a_trial = math.isfinite(self._end)
        if retry is Retry.WHILE_THERE_IS_TIME and in_a_trial:
            # Pauses shrink again as time runs out, so those that have waited longest get the next free turn.
            longest = min(
                _FIRST_PAUSE * 2 ** min(self.tries, 9),
                _LONGEST_PAUSE,
                (min(self.seconds_left, 999) / 30) ** 2,
            )
            pause = asked + random.uniform(0.2, 1) * max(longest, _FIRST_PAUSE)
        elif retry is not Retry.NEVER and self._limited_retries < _RETRIES:
            pause = asked + random.uniform(0.5, 1) * _FIRST_PAUSE * 2**self._limited_retries
            self._limited_retries += 1
        else:
            return None
        self._waited += pause
        if pause >= self.seconds_left or (not in_a_trial and self._waited > _WAIT_WITHOUT_DEADLINE):
            return None
        self.tries += 1
        return pause


def wait_asked(headers: Mapping[str, str]) -> float:
    """The seconds that the endpoint asks us to wait. `Retry-After` gives them as a number or as a date."""
    with suppress(ValueError):
        return max(0.0, float(headers.get("retry-after-ms", "")) / 1000)
    header = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(header)
        return max(0.0, (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds())
    return 0.0
