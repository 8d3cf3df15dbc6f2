"""Let long work in a background thread stand still while a key is dealt with.

Python runs one thread at a time, so a busy one holds up every system call that a key or a save makes.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class _ThisThread(threading.local):
    waits_until: Callable[[], float] | None = None


_this_thread = _ThisThread()


@contextmanager
def pausing(until: Callable[[], float]) -> Iterator[None]:
    """`until` gives the moment, by the monotonic clock, before which not to work. It may raise, to stop."""
    _this_thread.waits_until = until
    try:
        yield
    finally:
        _this_thread.waits_until = None


def pause_if_asked() -> None:
    """For each turn of a long loop. Outside `pausing` it does nothing."""
    if until := _this_thread.waits_until:
        while (seconds := until() - time.monotonic()) > 0:
            time.sleep(seconds)
