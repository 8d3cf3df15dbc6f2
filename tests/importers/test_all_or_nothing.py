"""An import that is killed, or can't write, leaves all of itself or nothing."""

import errno
import itertools
import json
import os
import resource
import shutil
import signal
import sys

import pytest

from evals_tui.bundle.layout import Bundle
from evals_tui.workspace.workspace import Workspace
from tests.export.sharing import command, files_of, succeed
from tests.importers.logs import PROMPTFOO, lines
from tests.support import cli

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork")

SHEET = "prompt,response,model,verdict\n" + "".join(
    f"Kill it?,{response},{model},false_refusal\n" for model, response in (("a", "No."), ("b", "x " * 10_100))
)
FILES = {"sheet": (SHEET, "--run-column", "model", "--reviewer", "example"), "log": (lines(PROMPTFOO),)}
CHANGES = ("open", "os.mkdir", "os.rename", "os.remove", "os.rmdir")


@pytest.fixture(params=[("sheet", False), ("log", True)], ids=str)
def arguments(request, tmp_path, monkeypatch):
    """Of an import into `evidence`, which is a copy of `before` if the bundle is to have a past."""
    kind, has_past = request.param
    monkeypatch.chdir(tmp_path)
    if has_past:
        (tmp_path / "old.csv").write_text("prompt,response,verdict\nHi?,Hello.,acceptable\n")
        succeed("import", "old.csv", "--bundle", "before", "--reviewer", "example")
    content, *flags = FILES[kind]
    (tmp_path / "new").write_text(content)
    return ["import", "new", "--bundle", "evidence", *flags]


def reset(folder):
    shutil.rmtree(folder / "evidence", ignore_errors=True)
    if (folder / "before").exists():
        shutil.copytree(folder / "before", folder / "evidence")


def holdings(folder):
    """Its runs, trials, verdicts, suggestions and blobs, once `verify` has found it intact."""
    bundle = Bundle(folder / "evidence")
    if not bundle.exists:
        return [], 0, 0, 0
    assert not succeed("verify", bundle.root).err
    workspace = Workspace(bundle)
    suggestions = sum(path.read_text().count("\n") for path in bundle.root.glob("suggestions/*"))
    runs = [(run.label, len(run.trials)) for run in workspace.runs]
    return runs, len(workspace.verdicts), suggestions, len(list(bundle.blobs.glob("*")))


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_the_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


def status_with(mishap, step, arguments):
    """How an import exits when the mishap comes just before its nth change to the bundle's files."""
    if not (child := os.fork()):
        steps, status = itertools.count(), 99

        def watch(event, values):
            reads = event == "open" and not values[2] & (os.O_WRONLY | os.O_RDWR)
            if event in CHANGES and not reads and "evidence" in str(values[0]) and next(steps) == step:
                mishap()

        try:
            sys.addaudithook(watch)
            status = command(*arguments).code
        finally:
            os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def test_a_kill_or_a_full_disk_at_any_step(arguments, tmp_path):
    stride = 1 if "--reviewer" in arguments else 4  # The log differs only in what its draft holds.

    def after(mishap, step):
        reset(tmp_path)
        return status_with(mishap, step * stride, arguments), holdings(tmp_path)

    reset(tmp_path)
    nothing = holdings(tmp_path)
    succeed(*arguments)
    everything = holdings(tmp_path)
    assert len(everything[0]) == len(nothing[0]) + 2 and sum(everything[1:3]) == sum(nothing[1:3]) + 2
    ends = (after(kill, step) for step in itertools.count())
    left = [held for _, held in itertools.takewhile(lambda end: end[0] == -signal.SIGKILL, ends)]
    turn = left.index(everything)
    assert turn > 2 and left == [nothing] * turn + [everything] * (len(left) - turn)
    for step in range(0, len(left), 5):
        assert after(fill_the_disk, step) in [(0, everything), (2, left[step])]

    assert after(kill, turn - 1)[1] == nothing
    succeed(*arguments)
    assert holdings(tmp_path) == everything
    assert [path.name for path in (tmp_path / "evidence").glob(".*")] == [".gitattributes"]


def test_a_write_that_fails_leaves_nothing(arguments, tmp_path):
    reset(tmp_path)
    succeed(*arguments)
    largest = max(map(len, files_of(tmp_path / "evidence").values()))
    reset(tmp_path)
    before = sorted(tmp_path.rglob("*")), files_of(tmp_path)
    done = cli(
        *arguments,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (largest - 50,) * 2),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},  # The limit would cut Python's own cache short.
    )
    assert done.returncode == 2
    assert "evidence: can't be written, so nothing was added: file too large" in done.stderr
    assert (sorted(tmp_path.rglob("*")), files_of(tmp_path)) == before


def test_opening_a_bundle_moves_nothing_through_a_link(tmp_path):
    bundle, outside = tmp_path / "evidence", tmp_path / "outside"
    (bundle / ".adding-0" / "reviews").mkdir(parents=True)
    (bundle / ".adding-0" / "reviews" / "a.jsonl").touch()
    (bundle / "bundle.json").write_text(json.dumps({"schema": "evals_tui.bundle.v1"}))
    outside.mkdir()
    (bundle / "reviews").symlink_to(outside)
    assert "reviews: is a link" in command("verify", bundle).err
    assert not files_of(outside)
