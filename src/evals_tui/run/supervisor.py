"""Run commands one after another, each under a time limit, leaving no process behind."""

import marshal
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from evals_tui.errors import EvalsError, cause_of
from evals_tui.run import reaper
from evals_tui.run.checks import describe_exit

MOST_OUTPUT = 1 << 30
DEFAULT_TIMEOUT_SECONDS = 120.0
_NOT_INHERITED = (b"VIRTUAL_ENV", b"UV_PROJECT_ENVIRONMENT", b"PYTHONPYCACHEPREFIX")
_CRASHES = (-signal.SIGSEGV, -signal.SIGBUS, -signal.SIGILL, -signal.SIGABRT, -signal.SIGFPE)

_Helper = subprocess.Popen[bytes]


def _own_fault(cause: str) -> EvalsError:
    return EvalsError(
        f"the process that supervises trials failed, which says nothing of the fixture: {cause}"
    )


class Stopped(Exception):
    """`Supervisor.stop` ended the command, so it has no result."""


@dataclass(slots=True)
class Command:
    """What to run and where, and the functions that are given its output as it comes."""

    argv: Sequence[str]
    folder: Path
    timeout: float
    stdout: Callable[[bytes], None]
    stderr: Callable[[bytes], None]
    variables: dict[str, str]
    allow_background: bool = False
    stdin: bytes | None = None


@dataclass(frozen=True, slots=True)
class Ending:
    """How a command ended. Timing out, leaving a process and not starting are told apart."""

    exit_code: int | None
    """Negative for a signal; None if it never started, or was stopped for a fault below."""
    duration_ms: float
    timed_out: bool = False
    leftovers: tuple[str, ...] = ()
    """The command lines of descendants that outlived it, and were killed."""
    fault: str | None = None
    """That it could not start, or killed its supervisor."""


def _replies(helper: _Helper) -> Iterator[tuple[int, Any]]:
    assert helper.stdout
    with suppress(EOFError):  # The helper is gone.
        while True:
            yield marshal.load(helper.stdout)


class Supervisor:
    """Runs commands through a helper process, `reaper`. `stop` may be called from any thread."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._stopped = False
        self._helper: _Helper | None = None
        self._helpers: list[_Helper] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        for helper in self._helpers:
            assert helper.stdout
            helper.stdout.close()
            helper.wait()

    def stop(self) -> None:
        """End whatever is running, and run nothing more."""
        with self._lock:
            self._stopped = True
            for helper in self._helpers:
                assert helper.stdin
                helper.stdin.close()

    def run(self, command: Command, meanwhile: Callable[[], None] = lambda: None) -> Ending:
        """`meanwhile` is brief work to do while the command starts."""
        started = time.monotonic()
        helper = self._hand_over(command)
        meanwhile()
        pid, starting = None, False
        for kind, payload in _replies(helper):
            if kind == reaper.STARTING:
                starting = True
            elif kind == reaper.STARTED:
                pid = payload
            elif kind == reaper.BROKE:
                raise _own_fault(payload)
            elif kind != reaper.ENDED:
                (command.stdout if kind == reaper.STDOUT else command.stderr)(payload)
            else:
                exit_code, seconds, timed_out, leftovers, error = payload
                if leftovers and command.allow_background:
                    self._helper, leftovers = None, []  # That helper now keeps them until the run ends.
                fault = error and f"could not start {command.argv[0]}: {error.lower()}"
                names = tuple(name.decode(errors="replace") for name in leftovers)
                return Ending(None if timed_out else exit_code, seconds * 1000, timed_out, names, fault)
        if self._stopped:
            raise Stopped
        self._helper = None
        code = helper.wait()
        if pid and code:
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
        if code > 0 or code in _CRASHES or not starting:
            raise _own_fault(f"it ended with {describe_exit(code)}")
        # A signal while the command runs is taken for the command's doing, as with `pkill python`.
        return Ending(None, (time.monotonic() - started) * 1000, fault="its supervisor was killed")

    def _hand_over(self, command: Command) -> _Helper:
        extra = {name.encode(): text.replace("\0", "").encode() for name, text in command.variables.items()}
        what = (list(command.argv), str(command.folder), extra, command.stdin)
        limits = (command.timeout, MOST_OUTPUT, command.allow_background)
        with self._lock:
            if self._stopped:
                raise Stopped
            helper = self._helper = self._helper or self._start_helper()
            assert helper.stdin
            with suppress(BrokenPipeError):  # The reader then finds that the helper is gone.
                reaper.send(helper.stdin.fileno(), what + limits)
            return helper

    def _start_helper(self) -> _Helper:
        environment = {name: value for name, value in os.environb.items() if name not in _NOT_INHERITED}
        try:
            helper = subprocess.Popen(
                [sys.executable, "-I", "-S", reaper.__file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # Out of reach of whatever signals the runner's group or terminal.
            )
            assert helper.stdin
            self._helpers.append(helper)
            reaper.send(helper.stdin.fileno(), environment)
        except OSError as error:
            raise EvalsError(f"can't start the process that supervises trials: {cause_of(error)}") from error
        return helper
