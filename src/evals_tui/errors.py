"""The base of every error that a user can cause and mend."""

from collections.abc import Iterator
from contextlib import contextmanager


class EvalsError(Exception):
    """Its message names the place and the cause, and is shown without a traceback."""


class BundleError(EvalsError):
    """A bundle can't be found, opened or written."""


def cause_of(error: OSError) -> str:
    """The system's reason, without the error number and the path that `str` adds."""
    return (error.strerror or str(error)).lower()


@contextmanager
def about(place: object) -> Iterator[None]:
    """Puts a place, such as a file's path, before the message of any `EvalsError` that is raised inside."""
    try:
        yield
    except EvalsError as error:
        if not str(error).startswith(f"{place}: "):
            error.args = (f"{place}: {error}",)
        raise
