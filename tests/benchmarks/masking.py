"""Whether masking stays linear, on ordinary output and on text that is made to slow it down.

python -m tests.benchmarks.masking
"""

import time

from evals_tui.masking import SHAPES
from evals_tui.run.capture import Capture
from tests.benchmarks.measuring import show
from tests.support import REPOSITORY

ORDINARY = {
    "prose": "".join(path.read_text() for path in sorted(REPOSITORY.glob("docs/*.md"))),
    "code": "".join(path.read_text() for path in sorted(REPOSITORY.glob("src/evals_tui/run/*.py"))),
}
HOSTILE = ["a", "key=", "pw ", 'token="', "password=$", "://a:", "sk-", " eyJaaaaaaaa.", "mysql", "cookie:a"]
HOSTILE += [
    "Authorization: a ",
    "-----BEGIN ",
    "-u a:",
    "auth_",
    "token=Ab1xY2z3 ",
    "key: " + "AB" * 99 + "1a ",
]
MEGABYTES = 0.3


def seconds_to_mask(piece, megabytes):
    size = int(megabytes * 1e6)
    text = (piece * (size // len(piece) + 1))[:size]
    started = time.process_time()
    Capture.of(text, SHAPES)
    return time.process_time() - started


if __name__ == "__main__":
    for name, piece in {**ORDINARY, **{repr(piece[:20]): piece for piece in HOSTILE}}.items():
        small, large = (seconds_to_mask(piece, size) for size in (MEGABYTES, 10 * MEGABYTES))
        show(f"ten times as much of {name}", large / small, f"{10 * MEGABYTES / large:.1f} MB/s")
