"""How long to wait before asking again, and when to give up."""

import math
import random
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from evals_tui.run.chat.call import DEADLINE_VARIABLE
from evals_tui.run.chat.faults import Retry

_RETRIES = 3
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 16.0
_WAIT_WITHOUT_DEADLINE = 60
_TIME_TO_REPORT = 2.0
"""Giving up must come before the trial is killed, or the endpoint's fault would be a time-out."""


class Patience:
    """For one question. Outside a trial there is no deadline, and every fault gets a few retries."""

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
        """None to give up. `asked` is the wait that the endpoint named, which is the least."""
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
    """Seconds. `Retry-After` gives them as a number or as a date."""
    with suppress(ValueError):
        return max(0.0, float(headers.get("retry-after-ms", "")) / 1000)
    header = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(header)
        return max(0.0, (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds())
    return 0.0
