"""Remove runs, and the blobs that nothing names any more. Which runs may go is decided elsewhere."""

import os
import re
import tempfile
import time
from collections.abc import Container, Iterable
from pathlib import Path

from evals_tui.bundle.inventory import blob_paths, take_inventory
from evals_tui.bundle.layout import BLOB_NAME, Bundle

_SETTLED_SECONDS = 3600
_NAMED_BLOB = re.compile(BLOB_NAME.pattern.encode())


def remove_runs(bundle: Bundle, run_ids: Iterable[str]) -> None:
    """Each leaves in one step, so a crash never leaves a part of it behind as damage."""
    with tempfile.TemporaryDirectory(prefix=".pruning-", dir=bundle.root) as folder:
        for run_id in run_ids:
            (bundle.runs / run_id).rename(Path(folder, run_id))


def unneeded_blobs(bundle: Bundle, dropped: Container[str], released: set[str]) -> list[Path]:
    """The blobs that no record names once the runs `dropped` are gone. `released` are those runs' blobs.

    Any other that is new stays, since a blob is written just before the record that names it.
    """
    settled = time.time() - _SETTLED_SECONDS
    candidates = [p for p in blob_paths(bundle) if p.name in released or os.lstat(p).st_mtime < settled]
    named: set[bytes] = set()
    # By their text, so that a damaged line, or a record of a later version, keeps its blobs too.
    found = take_inventory(bundle)
    for file in (*found.records, *(file for file in found.trials if file.path.parent.name not in dropped)):
        with file.path.open("rb") as lines:
            for line in lines:
                named.update(_NAMED_BLOB.findall(line))
    return [path for path in candidates if path.name.encode() not in named]
