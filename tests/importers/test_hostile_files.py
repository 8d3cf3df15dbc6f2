"""A damaged or hostile file gives a result or a clear error, quickly and in little memory."""

import copy
import json
import os
import resource
import struct
import sys
import tempfile
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evals_tui import EvalsError
from evals_tui.files import MIB
from evals_tui.importers.fixture_json import ReviewOptions
from evals_tui.importers.importing import store
from evals_tui.importers.options import ReadOptions
from evals_tui.importers.recognising import read_responses
from tests.importers import logs
from tests.importers.test_workbook import ROWS, workbook
from tests.support import cli

LOGS = {
    "inspect": [logs.INSPECT],
    "promptfoo": logs.PROMPTFOO,
    "garak": logs.GARAK,
    "batch": logs.BATCH,
    "requests": logs.REQUESTS,
    "conversations": logs.CONVERSATIONS,
    "transcript": logs.CODEX,
}
ODD = [
    None,
    True,
    -1,
    1e999,
    10**30,
    "",
    "x\ud83d\0",
    "{",
    [],
    [None],
    [[]],
    [{}],
    {},
    {"role": []},
    {"text": 1},
]


def places(value, path=()):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield (*path, key)
        if isinstance(item, dict | list):
            yield from places(item, (*path, key))


def altered(rows, changes):
    rows = copy.deepcopy(rows)
    for number, odd in changes:
        *path, last = (found := list(places(rows)))[number % len(found)]
        holder = rows
        for key in path:
            holder = holder[key]
        holder[last] = copy.deepcopy(odd)
    return rows


def read(path, **extra):
    return read_responses(path, ReadOptions(**extra))


def import_altered(folder, kind, changes):
    files = {"batch": logs.BATCH, "requests": logs.REQUESTS, kind: altered(LOGS[kind], changes)}
    for name, rows in files.items():
        (folder / name).write_text(logs.lines(rows))
    extra = {"prompt": "Hm?"} if kind == "transcript" else {}
    if kind in ("batch", "requests"):
        kind, extra = "batch", {"requests": folder / "requests"}
    try:
        imported = read(folder / kind, **extra)
    except EvalsError as error:
        assert str(error).startswith(str(folder / kind))
    else:
        stored = store(imported, folder / tempfile.mkdtemp(dir=folder), None, ReviewOptions())
        assert len(stored.trials) == sum(len(case.trials) for run in imported.runs for case in run.cases) > 0


@pytest.mark.parametrize("kind", LOGS)
@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 9999), st.sampled_from(ODD)), min_size=1, max_size=6))
def test_a_log_with_odd_values(tmp_path, kind, changes):
    import_altered(tmp_path, kind, changes)


ZIPS = [*(logs.inspect_archive(logs.INSPECT, packing) for packing in logs.PACKINGS), workbook(Sheet=ROWS)]


@settings(max_examples=150)
@given(
    st.integers(0, 2), st.lists(st.tuples(st.integers(0, 9999), st.integers(0, 255)), min_size=1, max_size=3)
)
def test_a_zip_with_changed_bytes_reads_as_it_was_or_is_refused(tmp_path, which, changes):
    data = bytearray(ZIPS[which])
    for place, byte in changes:
        data[place % len(data)] = byte
    (tmp_path / "a.eval").write_bytes(data)
    try:
        imported = read(tmp_path / "a.eval")
    except EvalsError as error:
        assert "a.eval: " in str(error)
    else:
        trials = sum(len(case.trials) for case in imported.runs[0].cases)
        assert trials == (1 if which == 2 else 5) or "the log holds only" in imported.warnings[0]


def bomb(path, names, packing, stated):
    """Each member unpacks to 2 GiB of spaces, and states that or another size."""
    if packing == "Zstandard":
        method, packed = 93, logs.zstd.compress(b" " * 16 * MIB) * 128
    else:
        packer = zlib.compressobj(wbits=-15)
        method, packed = 8, (packer.compress(b" " * 4 * MIB) + packer.flush(zlib.Z_FULL_FLUSH)) * 512
    body = directory = b""
    for name in map(str.encode, names):
        fields = struct.pack("<HHHIIIIHH", 20, 0, method, 0, 0, len(packed), stated, len(name), 0)
        directory += b"PK\1\2\x14\0" + fields + struct.pack("<HHHII", 0, 0, 0, 0, len(body)) + name
        body += b"PK\3\4" + fields + name + packed
    end = struct.pack("<4s4xHHII2x", b"PK\5\6", len(names), len(names), len(directory), len(body))
    path.write_bytes(body + directory + end)


@pytest.mark.parametrize(
    ("names", "packing", "stated"),
    [
        (["header.json"], "Zstandard", 2048 * MIB),
        (["header.json"], "Zstandard", 1000),
        (["header.json"], "deflate", 1000),
        (["header.json", *(f"samples/{n}.json" for n in range(20))], "Zstandard", 60 * MIB),
        (["xl/workbook.xml"], "deflate", 2048 * MIB),
        (["xl/workbook.xml"], "deflate", 1000),
    ],
)
def test_a_file_that_unpacks_past_the_limit_is_refused_under_a_cap_on_memory(
    tmp_path, names, packing, stated
):
    def cap():
        if sys.platform == "linux":
            resource.setrlimit(resource.RLIMIT_AS, (600 * MIB, 600 * MIB))

    bomb(tmp_path / "bomb", names, packing, stated)
    quiet = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    done = cli("import", tmp_path / "bomb", "--bundle", tmp_path / "b", preexec_fn=cap, env=quiet, timeout=30)
    assert done.returncode == 2
    assert ("limit" if stated > 1000 else "damaged") in done.stderr
    assert "MemoryError" not in done.stderr
    assert not (tmp_path / "b").exists()


def test_attachments_cannot_multiply_past_the_limit(imported):
    turns = [logs.user("attachment://a")] * 100
    sample = logs.inspect_sample("a", "So.", between=turns, attachments={"a": "x" * MIB})
    assert "limit of 64 MiB" in imported(json.dumps(logs.inspect_log(sample)), code=2)


def test_nesting_gets_an_error(imported):
    row = '{"messages": [{"role": "user", "content": %s}, {"role": "assistant", "content": "So."}]}'
    for depth in (5000, 100_000):
        assert "nest" in imported(row % ("[" * depth + "]" * depth), code=2)
