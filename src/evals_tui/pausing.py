"""Keep long work out of the way: it stands still while a key is dealt with, and spares itself collections.

Python runs one thread at a time, so a busy one holds up every system call that a key or a save makes.
"""

import gc
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

T = TypeVar("T")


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


class on_first_use(Generic[T]):
    """A `cached_property` that may pause. Python 3.11's has one lock for all instances, so that one can't."""

    def __init__(self, work: Callable[[Any], T]) -> None:
        self._work = work

    def __get__(self, instance: object, _owner: type) -> T:
        pause_if_asked()
        value = instance.__dict__[self._work.__name__] = self._work(instance)
        return value


@contextmanager
def without_collecting() -> Iterator[None]:
    """For reading a whole run. Its records are many and have no cycles, so looking for some is wasted."""
    gc.disable()
    try:
        yield
    finally:
        # Together these make the records old, so that the next collection doesn't go through them either.
        gc.freeze()
        gc.unfreeze()
        gc.enable()
