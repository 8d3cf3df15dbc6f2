"""What an audit finds wrong."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path

from evals_tui.errors import EvalsError
from evals_tui.fixture.problems import Rejected
from evals_tui.fixture.spelling import suggestion
from evals_tui.safe_text import one_line

_MOST_FOR_A_FILE = 20
_MOST_SUGGESTED_FROM = 100


class Code(StrEnum):
    NO_SKILLS = auto()
    UNREADABLE_SKILL = auto()
    INVALID_FIXTURE = auto()
    REJECTED_FIXTURE = auto()
    INVALID_REGISTRY = auto()
    DAMAGED_BUNDLE = auto()

    MISSING_EVAL = auto()
    SCAFFOLD_ONLY = auto()
    RUNNER_SELFTEST = auto()

    INVALID_RECORD = auto()
    UNPROTECTED = auto()
    NEVER_PROVEN_FAIL_BEFORE_FIX = auto()
    UNUSABLE_PROOF = auto()
    STALE_LIVE_PROOF = auto()
    UNMAPPED_INCIDENT = auto()
    UNKNOWN_CLAIM = auto()
    UNKNOWN_SEAM = auto()
    REPRESENTATION_WITHOUT_SEAM = auto()

    UNCOVERED_SEAM = auto()
    UNDECLARED_SEAM = auto()
    NO_INVARIANT = auto()
    NO_VALUE_REPRESENTATION_SEAM = auto()
    MISSING_REPRESENTATION = auto()
    NOMINAL_INDEPENDENCE = auto()
    UNDECLARED_SEMANTICS = auto()


@dataclass(frozen=True)
class Finding:
    code: Code
    detail: str
    """Plain words that stand without the code."""


def quoted(name: str) -> str:
    return f'"{one_line(name, 120)}"'


def nearest(name: str, known: Collection[str], otherwise: str) -> str:
    """A hint at the name that was meant, unless there are too many to search."""
    return suggestion(name, known) if 0 < len(known) <= _MOST_SUGGESTED_FROM else otherwise


def causes(error: EvalsError, path: Path) -> tuple[str, ...]:
    """What is wrong with a file, less its path."""
    return error.problems if isinstance(error, Rejected) else (str(error).removeprefix(f"{path}: "),)


def about_file(code: Code, name: str, problems: Iterable[str]) -> tuple[Finding, ...]:
    every = list(problems)
    if (rest := len(every) - _MOST_FOR_A_FILE) > 1:
        every[_MOST_FOR_A_FILE:] = [f"and {rest:,} more problems"]
    return tuple(Finding(code, f"{name}: {problem}") for problem in every)


def says_something(value: object) -> bool:
    """Whether a free-form value holds any text, so that `""`, `true` or `{"reason": " "}` is no answer."""
    if isinstance(value, dict | list):
        return any(map(says_something, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and bool(value.strip())
