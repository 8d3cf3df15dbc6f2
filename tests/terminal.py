"""The real program in a real pseudo-terminal."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time

import pyte

from tests.support import COMMAND


class Terminal:
    def __init__(self, *arguments, size=(120, 40), command=COMMAND, **options):
        self.master, child = os.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        self.screen = pyte.Screen(*size)
        self.stream = pyte.ByteStream(self.screen)
        self.output = b""
        environment = {k: v for k, v in os.environ.items() if k not in ("COLUMNS", "LINES")}
        self.process = subprocess.Popen(
            [*command, *map(str, arguments)],
            stdin=child,
            stdout=child,
            stderr=child,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            env={**environment, "TERM": "xterm-256color", "LANG": "C.UTF-8"},
            **options,
        )
        os.close(child)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.hang_up()

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
            self.master = None

    def send(self, keys):
        os.write(self.master, keys.encode())

    def read(self, seconds):
        """What comes within that time, not yet drawn on the screen."""
        try:
            return os.read(self.master, 1 << 16) if select.select([self.master], [], [], seconds)[0] else b""
        except OSError:  # The program has exited.
            time.sleep(seconds)
            return b""

    def await_bytes(self, wanted, seconds=120):
        """Until the program writes them. Nothing is drawn, so this adds no time of its own."""
        deadline, seen = time.monotonic() + seconds, b""
        while wanted not in seen:
            assert time.monotonic() < deadline, f"it never wrote {wanted!r}"
            seen = seen[-len(wanted) :] + self.read(0.5)

    def draw(self, seconds=0.02):
        data = self.read(seconds)
        self.output += data
        self.stream.feed(data)
        return bool(data)

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def see(self, words, seconds=30):
        deadline = time.monotonic() + seconds
        while words not in self.text:
            assert time.monotonic() < deadline, f"never saw {words!r} in:\n{self.text}"
            while self.draw() and time.monotonic() < deadline and select.select([self.master], [], [], 0)[0]:
                pass

    def wait(self, seconds=30):
        deadline = time.monotonic() + seconds
        while (self.master is not None and self.draw()) or self.process.poll() is None:
            assert time.monotonic() < deadline, f"it never exited:\n{self.text}"
        assert b"Traceback" not in self.output
        return self.process.returncode
