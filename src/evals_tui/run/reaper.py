"""The helper process that starts commands and sees to it that nothing of them is left.

The supervisor runs this file as a script, so it imports only what is built in. On Linux it is a subreaper:
whatever a command detaches becomes its child. Elsewhere it can only watch the command's process group.
When its stdin closes, which is also what happens when the runner is killed, it ends every descendant.
"""

import errno
import marshal
import os
import select
import signal
import sys
import time

LEFTOVER_GRACE = 0.25
TERM_GRACE = 0.5
CHUNK = 1 << 16
STARTING, STARTED, STDOUT, STDERR, ENDED, BROKE = range(6)
_PR_SET_CHILD_SUBREAPER = 36
_REQUESTS, _REPLIES = 0, 1
_MACHINE_EXHAUSTED = (errno.EAGAIN, errno.EMFILE, errno.ENFILE, errno.ENOMEM)
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)  # A child would inherit that.
_subreaper = False


class Dismissed(Exception):
    """The runner is gone, or wants no more."""


def send(descriptor: int, message: object) -> None:
    data = memoryview(marshal.dumps(message))  # type: ignore[arg-type]
    while data:
        data = data[os.write(descriptor, data) :]


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def _descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for entry in filter(str.isdigit, os.listdir("/proc")):
        if fields := _read(f"/proc/{entry}/stat").rpartition(b")")[2].split():
            children.setdefault(int(fields[1]), []).append(int(entry))
    found = children.pop(os.getpid(), [])
    for pid in found:
        found += children.pop(pid, [])
    return found


def _kill(pid: int, number: int) -> bool:
    try:
        os.kill(pid, number)
    except OSError:
        return False
    return True


class Process:
    """One running command, with its pipes and its descendants."""

    def __init__(self, wakeup: int, argv: list[str], env: dict[bytes, bytes], stdin: bytes | None) -> None:
        self.exit_code: int | None = None
        self.alive = True
        self.forwarding = True
        self._wakeup = wakeup
        self._unfed = memoryview(stdin or b"")
        self.sizes = {STDOUT: 0, STDERR: 0}
        (out, child_out), (err, child_err), (child_in, self._feed) = os.pipe(), os.pipe(), os.pipe()
        self._streams = {out: STDOUT, err: STDERR}
        self._poll = select.poll()
        for descriptor in (out, err, wakeup, _REQUESTS):
            self._poll.register(descriptor, select.POLLIN)
        if self._unfed:
            os.set_blocking(self._feed, False)
            self._poll.register(self._feed, select.POLLOUT)
        else:
            os.close(self._feed)
        ends = (child_in, child_out, child_err)
        actions: list[tuple[object, ...]] = [(os.POSIX_SPAWN_DUP2, end, to) for to, end in enumerate(ends)]
        if stdin is None:  # Some programs take any pipe for input that is meant for them.
            actions[0] = (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)
        try:
            # The program is looked for on this process's PATH, which must therefore be the command's.
            os.putenv(b"PATH", env.get(b"PATH", os.fsencode(os.defpath)))
            # Many builds of Python can't spawn with `setsid`, and a group is enough: this process leads
            # a session that has no terminal, and only a session's leader can acquire one.
            self.pid = os.posix_spawnp(
                argv[0], argv, env, file_actions=actions, setpgroup=0, setsigdef=_IGNORED_BY_PYTHON
            )
        except BaseException:
            self.close()
            raise
        finally:
            for end in ends:
                os.close(end)

    def pump(self, seconds: float) -> bool:
        """Wait for something to happen, and deal with it. False if nothing did."""
        events = self._poll.poll(min(max(seconds, 0), 3600) * 1000)
        for descriptor, _ in events:
            if descriptor == _REQUESTS:
                raise Dismissed
            if descriptor == self._wakeup:
                if set(os.read(descriptor, CHUNK)) != {signal.SIGCHLD}:
                    raise Dismissed
                self.reap()
            elif descriptor in self._streams:
                self._forward(descriptor)
            else:
                self._write_stdin()
        return bool(events)

    def _forward(self, descriptor: int) -> None:
        stream = self._streams[descriptor]
        data = os.read(descriptor, CHUNK)
        if not data:
            del self._streams[descriptor]
            self._poll.unregister(descriptor)
            os.close(descriptor)
        elif self.forwarding:
            self.sizes[stream] += len(data)
            send(_REPLIES, (stream, data))

    def _write_stdin(self) -> None:
        try:
            self._unfed = self._unfed[os.write(self._feed, self._unfed[:CHUNK]) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._unfed = self._unfed[:0]
        if not self._unfed:
            self._poll.unregister(self._feed)
            os.close(self._feed)

    def reap(self) -> None:
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self.pid:
                    self.exit_code = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            self.alive = not _subreaper and _kill(-self.pid, 0)

    def wait_for_descendants(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self.alive and (left := deadline - time.monotonic()) > 0:
            if not self.pump(min(left, 0.02)):
                self.reap()

    def leftovers(self) -> list[bytes]:
        names = (_read(f"/proc/{pid}/cmdline").replace(b"\0", b" ").strip() for pid in self._targets())
        return [name for name in names if name] or [b"a process that it started"]

    def _targets(self) -> list[int]:
        return _descendants() if _subreaper else [-self.pid]

    def end(self) -> None:
        """SIGTERM, then SIGKILL until nothing is left; a process may fork between a look and a kill."""
        for number, seconds in [(signal.SIGTERM, TERM_GRACE), *[(signal.SIGKILL, 0.02)] * 100]:
            if self.alive:
                for pid in self._targets():
                    _kill(pid, number)
                self.wait_for_descendants(seconds)

    def drain(self) -> None:
        """Take what is in the pipes. A process that is no descendant may hold them, so don't wait for EOF."""
        for _ in range(64):
            if not self._streams or not self.pump(0):
                break

    def abandon(self) -> None:
        self.forwarding = False
        self._poll.unregister(_REQUESTS)
        self._poll.unregister(self._wakeup)
        self.reap()
        self.end()

    def close(self) -> None:
        for descriptor in [*self._streams, *([self._feed] if self._unfed else [])]:
            os.close(descriptor)


def _supervise(process: Process, started: float, timeout: float, most_bytes: int, linger: bool) -> None:
    send(_REPLIES, (STARTED, process.pid))
    timed_out = False
    while process.exit_code is None and max(process.sizes.values()) <= most_bytes and not timed_out:
        process.pump(started + timeout - time.monotonic())
        timed_out = process.exit_code is None and time.monotonic() >= started + timeout
    seconds = time.monotonic() - started
    leftovers: list[bytes] = []
    if process.exit_code is not None:
        process.wait_for_descendants(LEFTOVER_GRACE)
        leftovers = process.leftovers() if process.alive else []
    lingering = linger and bool(leftovers)
    if not lingering:
        process.end()
    process.drain()
    send(_REPLIES, (ENDED, (process.exit_code, seconds, timed_out, leftovers, None)))
    if lingering:
        process.forwarding = False
        while True:  # Keep their pipes open and empty until dismissed.
            process.pump(3600)
    process.close()


def _serve(wakeup: int) -> None:
    environment = marshal.load(sys.stdin.buffer)
    while True:
        argv, folder, variables, stdin, timeout, most_bytes, linger = marshal.load(sys.stdin.buffer)
        if select.select([_REQUESTS], [], [], 0)[0]:  # It closed while this request was on its way.
            raise Dismissed
        send(_REPLIES, (STARTING, None))  # A command can kill this process before its id is sent.
        started = time.monotonic()
        try:
            os.chdir(folder)
            process = Process(wakeup, argv, environment | variables, stdin)
        except (OSError, ValueError) as error:
            if isinstance(error, OSError) and error.errno in _MACHINE_EXHAUSTED:
                raise
            send(_REPLIES, (ENDED, (None, 0.0, False, [], getattr(error, "strerror", None) or str(error))))
            continue
        try:
            _supervise(process, started, timeout, most_bytes, linger)
        except BaseException:
            process.abandon()
            raise


def _adopt_orphans() -> bool:
    try:
        import ctypes

        return not ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    except (ImportError, OSError, AttributeError):  # Python may be built without libffi, or statically.
        return False


def main() -> None:
    global _subreaper
    _subreaper = sys.platform == "linux" and os.path.isdir("/proc/self") and _adopt_orphans()
    wakeup, signalled = os.pipe()
    os.set_blocking(signalled, False)
    signal.set_wakeup_fd(signalled, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    try:
        _serve(wakeup)
    except (Dismissed, EOFError, BrokenPipeError):
        os._exit(0)
    except Exception as error:
        send(_REPLIES, (BROKE, f"{type(error).__name__}: {error}"))
        raise


if __name__ == "__main__":
    main()
