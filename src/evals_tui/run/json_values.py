"""JSON values as JSON means them: pointers, equality, types and patterns."""

import json
import re
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from jsonpointer import JsonPointer

from evals_tui.errors import EvalsError, cause_of
from evals_tui.files import decode
from evals_tui.fixture.expected import JsonType
from evals_tui.fixture.json_text import PrintedJson

_DEEPEST = 500  # What is read must also be written, into a message, before Python's stack runs out.
PATTERN_SECONDS = 2
# A search can't be interrupted from another thread, so it runs in a process that its own timer ends.
# The timer counts processor time, so a busy machine fails no trial.
_SEARCH = """
import json, re, signal, sys
pattern, text, seconds = json.load(sys.stdin)
signal.signal(signal.SIGPROF, signal.SIG_DFL)
signal.pthread_sigmask(signal.SIG_SETMASK, ())
signal.setitimer(signal.ITIMER_PROF, seconds)
print(int(bool(re.search(pattern, text))))
"""


class NoValue(Exception):
    """There is no JSON, or nothing at the pointer; the message says what was seen."""


def _refuse(number: str) -> None:
    raise EvalsError(f"{number[:20]} is not a number that JSON can hold")


def parse(data: bytes) -> Any:
    try:
        return PrintedJson(_refuse, _DEEPEST).parse(decode(data))
    except EvalsError as error:
        raise NoValue(f"it is not JSON ({error})") from error


def resolve(document: Any, pointer: str, show: Callable[[Any], str]) -> Any:
    """`show` words the nearest value for the error. The library's own walk would index into strings."""
    parts = [] if pointer == "/" else JsonPointer(pointer).parts
    for depth, part in enumerate(parts):
        if isinstance(document, dict) and part in document:
            document = document[part]
        elif (
            isinstance(document, list)
            and re.fullmatch("0|[1-9][0-9]{0,17}", part)
            and int(part) < len(document)
        ):
            document = document[int(part)]
        else:
            nearest = JsonPointer.from_parts(parts[:depth]).path or "the document"
            raise NoValue(f"{nearest} is {show(document)}")
    return document


def equal(one: Any, other: Any) -> bool:
    pairs = [(one, other)]
    for left, right in pairs:
        if isinstance(left, dict) and isinstance(right, dict) and left.keys() == right.keys():
            pairs += [(value, right[key]) for key, value in left.items()]
        elif isinstance(left, list) and isinstance(right, list) and len(left) == len(right):
            pairs += zip(left, right, strict=True)
        elif (
            isinstance(left, dict | list)
            or isinstance(left, bool) != isinstance(right, bool)
            or left != right
        ):
            return False
    return True


def has_type(value: Any, wanted: JsonType) -> bool:
    if wanted is JsonType.INTEGER:
        return type(value) is int or (type(value) is float and value.is_integer())
    return {
        str: JsonType.STRING,
        int: JsonType.NUMBER,
        float: JsonType.NUMBER,
        bool: JsonType.BOOLEAN,
        list: JsonType.ARRAY,
        dict: JsonType.OBJECT,
    }.get(type(value), JsonType.NULL) is wanted


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def gave_up() -> str:
    return f"the search was given up after {PATTERN_SECONDS} s; simplify the pattern"


def search(pattern: str, text: str) -> bool | None:
    """Whether the pattern occurs; None if finding out takes too long."""
    failure = "the process that searches for patterns failed, which says nothing of the fixture"
    try:
        answer = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _SEARCH],
            input=json.dumps([pattern, text, PATTERN_SECONDS]).encode(),
            capture_output=True,
            start_new_session=True,
        )
    except OSError as error:
        raise EvalsError(f"{failure}: {cause_of(error)}") from error
    if answer.returncode == -signal.SIGPROF:
        return None
    if answer.returncode:
        cause = answer.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise EvalsError(f"{failure}: {cause or f'it ended with {answer.returncode}'}")
    return answer.stdout.strip() == b"1"
