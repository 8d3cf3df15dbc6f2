"""Run commands in a supervised process, except for our own `chat`, which needs no interpreter of its own.

`chat` must give in this process what it would have given in its own. Where that is in doubt, it gets its own.
"""

import argparse
import os
import re
import shutil
import sys
import sysconfig
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, NoReturn

from evals_tui.errors import EvalsError
from evals_tui.masking import Masker
from evals_tui.run.chat.options import ChatCall, add_options
from evals_tui.run.chat.signs import MESSAGE_PREFIX
from evals_tui.run.supervisor import Command, Ending, Stopped, Supervisor

if TYPE_CHECKING:
    from evals_tui.run.chat.client import Connection
    from evals_tui.run.chat.command import Chat, Printed
    from evals_tui.run.chat.endpoint import Endpoint

_CHANGES_THE_PROCESS = re.compile(
    r"(?i).*_proxy|(?:open)?ssl.*|python.*|path|home|(?:dy)?ld_.*|request_method"
)
"""Variables that Python, httpx or the system read from the process, so a thread can't have its own."""
_MOST_CONNECTIONS = 8


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise EvalsError(message)


@lru_cache(maxsize=256)
def _options(arguments: tuple[str, ...]) -> argparse.Namespace:
    parser = _Parser(add_help=False, allow_abbrev=False)
    add_options(parser)
    return parser.parse_args(arguments)


def servable(argv: Sequence[str], folder: Path, variables: Mapping[str, str]) -> argparse.Namespace | None:
    """The options of the command, if it is this very installation's `chat` with no wrapper around it."""
    call = ChatCall.within(argv)
    if not call or any(map(_CHANGES_THE_PROCESS.fullmatch, variables)) or "\0" in "".join(argv):
        return None
    if _is_this_program(tuple(call.program), folder, os.environ.get("PATH", os.defpath)):
        with suppress(EvalsError):
            return _options(tuple(call.arguments))
    return None


@lru_cache(maxsize=256)
def _is_this_program(program: tuple[str, ...], folder: Path, path: str) -> bool:
    name, *flags = program
    path = os.pathsep.join(str(folder / entry) for entry in path.split(os.pathsep))
    found = shutil.which(folder / name if "/" in name else name, path=path)
    if not found:
        return False
    if not flags:
        scripts = (os.path.join(sysconfig.get_path("scripts"), "evals-tui"), sys.argv[0])
        ours = {os.path.realpath(script) for script in scripts if os.path.basename(script) == "evals-tui"}
        return os.path.realpath(found) in ours
    # Virtual environments link to one interpreter, and are told apart by the folder of the link.
    same_python = os.path.samefile(found, sys.executable) and os.path.samefile(
        os.path.dirname(found), os.path.dirname(sys.executable)
    )
    shadowed = flags[0] != "-P" and any(folder.glob("evals_tui*"))
    return same_python and not shadowed and flags in (["-m", "evals_tui"], ["-P", "-m", "evals_tui"])


def _is_plain_file(path: Path) -> bool:
    """Not a pipe, which could block for ever, nor /dev/stdin, which differs between processes."""
    return os.path.isfile(path) and not os.path.abspath(path).startswith(("/dev/", "/proc/"))


def _chat_for(command: Command) -> "Chat | None":
    """None if the command must run in a process, which also reports any slip in its input."""
    if not (options := servable(command.argv, command.folder, command.variables)):
        return None
    if not all(_is_plain_file(command.folder / f) for f in (options.system_file, options.tools) if f):
        return None
    from evals_tui.run.chat.command import Chat

    key = options.api_key_env
    environment = {key: os.environ.get(key, ""), **command.variables} if key else command.variables
    try:
        return Chat(options, lambda: command.stdin or b"", command.folder, environment)
    except EvalsError:
        return None


class Worker(Supervisor):
    """A supervisor that answers `chat` itself, over connections that stay open."""

    def __init__(self) -> None:
        super().__init__()
        self._connections: dict[Endpoint, Connection] = {}
        self._results: SimpleQueue[Printed | BaseException] = SimpleQueue()

    def __exit__(self, *_: object) -> None:
        self._hang_up()
        super().__exit__()

    def stop(self) -> None:
        super().stop()
        self._results.put(Stopped())

    def run(self, command: Command, meanwhile: Callable[[], None] = lambda: None) -> Ending:
        if not (chat := _chat_for(command)):
            return super().run(command, meanwhile)
        meanwhile()
        started = time.monotonic()
        printed = self._wait_for(chat, command.timeout)
        duration_ms = (time.monotonic() - started) * 1000
        if printed is None:
            return Ending(None, duration_ms, timed_out=True)
        command.stdout(printed.stdout)
        if printed.message:
            message = Masker({**os.environ, **command.variables}).text(printed.message)
            command.stderr(f"{MESSAGE_PREFIX}{message}\n".encode())
        return Ending(printed.exit_code, duration_ms)

    def _wait_for(self, chat: "Chat", timeout: float) -> "Printed | None":
        """A thread does the asking: the look-up of a host can't be interrupted, only left behind."""
        results = self._results = SimpleQueue()
        if self._stopped:
            raise Stopped

        def connect(endpoint: "Endpoint") -> "Connection":
            from evals_tui.run.chat.client import Connection

            with self._lock:
                if self._results is not results or self._stopped:
                    raise Stopped
                if endpoint not in self._connections:
                    if len(self._connections) >= _MOST_CONNECTIONS:
                        self._connections.pop(next(iter(self._connections))).close()
                    self._connections[endpoint] = Connection(endpoint)
                return self._connections[endpoint]

        def ask() -> None:
            try:
                results.put(chat.run(connect))
            except BaseException as error:  # noqa: BLE001 - The worker raises it again, if it still waits.
                results.put(error)

        threading.Thread(target=ask, daemon=True).start()
        try:
            result = results.get(timeout=min(timeout, threading.TIMEOUT_MAX))
        except Empty:
            self._hang_up()
            return None
        if isinstance(result, BaseException):
            self._hang_up()
            raise result
        return result

    def _hang_up(self) -> None:
        with self._lock:
            self._results = SimpleQueue()
            while self._connections:
                self._connections.popitem()[1].close()
