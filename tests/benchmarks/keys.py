"""From a key to its paint, in a real pseudo-terminal: 10,000 cases with a run going, against 10 at rest.

python -m tests.benchmarks.keys
"""

import random
import time
from statistics import quantiles

from tests.benchmarks.measuring import PROGRAM, echo_fixture, scratch, show
from tests.terminal import Terminal

SAMPLES = 150


def rest(terminal, seconds):
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        terminal.read(left)


def latency(terminal, key, case):
    """Until the detail pane shows that case's prompt, which nothing else on the screen has."""
    rest(terminal, random.uniform(0.04, 0.09))
    started = time.perf_counter()
    terminal.send(key)
    terminal.await_bytes(b"prompt-%05d" % case, 10)
    return (time.perf_counter() - started) * 1000


def sample(terminal):
    """The 95th percentiles of moving the cursor, and of a verdict bringing up the next response."""
    moves, verdicts = [], []
    for _ in range(SAMPLES // 2):
        moves += [latency(terminal, "j", 1), latency(terminal, "k", 0)]
        verdicts += [latency(terminal, "a", 1), latency(terminal, "c", 2)]
        latency(terminal, "u", 1)
        terminal.send("z")  # Does nothing, but the next is then no repeat of a held key.
        latency(terminal, "u", 0)
    return [quantiles(times, n=20)[-1] for times in (moves, verdicts)]


if __name__ == "__main__":
    random.seed(0)
    with scratch() as folder:
        review = {"always": True}
        with Terminal(echo_fixture(folder / "small", 10, 3, review=review), command=PROGRAM) as terminal:
            terminal.await_bytes(b"10 cases await review")
            rest(terminal, 1)
            idle = sample(terminal)
        with Terminal(echo_fixture(folder / "large", 10_000, 12, review=review), command=PROGRAM) as terminal:
            terminal.await_bytes(b"cases await review")
            rest(terminal, 10)
            busy = sample(terminal)
            terminal.await_bytes(b"/120,000", 5)  # The run must have been going throughout.
    for name, slow, quick in zip(("key to paint", "verdict key to next response"), busy, idle, strict=True):
        show(f"{name}, 95th percentile", slow / quick, f"{slow:.0f} ms to {quick:.0f} ms")
