"""Tell whether a command opened a draft.

No reading of the command could tell that: a script may name the real file, or ask a server that has it.
"""

import ctypes
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from io import FileIO
from pathlib import Path

from evals_tui.errors import EvalsError

_IN_OPEN = 0x20


@contextmanager
def watching(draft: Path, workdir: Path | None) -> Iterator[Callable[[], bool]]:
    """Gives a test of whether the draft, or a copy of it in a working folder, has been opened since."""
    written, files = draft.stat(), [draft]
    for folder, _, names in os.walk(workdir) if workdir else ():
        for file in (Path(folder, name) for name in names):  # A copy keeps the draft's time of writing.
            if (own := file.lstat()).st_mtime_ns == written.st_mtime_ns and own.st_size == written.st_size:
                files.append(file)
    with ExitStack() as stack:
        held = [stack.enter_context(file.open("rb")).fileno() for file in files]  # One may get deleted.

        def accessed() -> bool:
            return any(os.fstat(file).st_atime_ns for file in held)

        def forget_access() -> None:
            for file in held:
                os.utime(file, ns=(0, written.st_mtime_ns))

        forget_access()
        draft.read_bytes()
        keeps_access_times = accessed()
        forget_access()
        yield accessed if keeps_access_times else _notified(files, stack)


def _notified(files: Sequence[Path], stack: ExitStack) -> Callable[[], bool]:
    """For a disk that is mounted with noatime. Only Linux has inotify, and a user gets few of them."""
    libc = ctypes.CDLL(None)
    if sys.platform == "linux" and (number := libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)) >= 0:
        events = stack.enter_context(FileIO(number))
        if all(libc.inotify_add_watch(number, bytes(file), _IN_OPEN) >= 0 for file in files):
            return lambda: bool(events.read(4096))
    raise EvalsError(
        "the temporary folder keeps no access times, so there is no telling whether a command reads "
        "the draft; set TMPDIR to one that does"
    )
