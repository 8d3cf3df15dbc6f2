"""Tell the lines of a unified diff apart, for colour."""

from collections.abc import Iterator
from typing import Literal, NamedTuple


class DiffLine(NamedTuple):
    kind: Literal["file", "hunk", "added", "removed", "plain"]
    text: str


def diff_lines(diff: str) -> Iterator[DiffLine]:
    """A file's header becomes one line with its name. A line of a hunk is never taken for a header."""
    in_header = False
    for line in diff.split("\n"):
        if line.startswith("diff --git "):
            in_header, names = True, line.removeprefix("diff --git ")
            yield DiffLine("file", names[len(names) // 2 + 1 :].replace("b/", "", 1))
        elif line.startswith("@@"):
            in_header = False
            yield DiffLine("hunk", line)
        elif not in_header:
            yield DiffLine("added" if line[:1] == "+" else "removed" if line[:1] == "-" else "plain", line)
        elif not line.startswith(("--- ", "+++ ")):
            yield DiffLine("hunk", line)
