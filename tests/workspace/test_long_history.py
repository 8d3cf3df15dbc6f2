"""Older runs are read only as far as verdicts touch them, and that changes no result."""

import json
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evals_tui.bundle.records.record import now
from evals_tui.bundle.records.verdict import Verdict
from evals_tui.fixture.loading import load_fixture
from evals_tui.workspace.annotating import NewVerdict, Reviewer, save_verdicts
from evals_tui.workspace.recorded import record_responses
from evals_tui.workspace.workspace import Workspace
from tests.export.sharing import command
from tests.scoring.history import report_of
from tests.support import by_name, case


def record(project, responses):
    cases = (case(name, prompt=f"About {name[0]}") for name in responses)
    loaded = load_fixture(project.write(*cases, review={"should": "answer"}).path)
    workspace = Workspace.of(loaded)
    return workspace, record_responses(workspace, loaded, responses, None)


def any_history(project, random):
    for _ in range(random.randint(2, 6)):
        names = [
            name + random.choice(["", "", "", '"renamed'])
            for name in random.sample("abc", random.randint(2, 3))
        ]
        said = {name: random.choices(["yes"] * 5 + ["other", ""], k=2) for name in names}
        workspace, run_id = record(project, said)
        for each in random.sample(workspace.score(run_id).cases, random.randint(0, 2)):
            verdict = random.choice([Verdict.ACCEPTABLE, Verdict.DEFECT, Verdict.BORDERLINE])
            new = NewVerdict(
                run_id, each, random.choice(each.responses).id, verdict, random.choice(["", "Why."])
            )
            save_verdicts(workspace, [new], Reviewer("example"), "cli")


@settings(max_examples=25)
@given(st.randoms(use_true_random=True))
def test_reading_little_gives_what_reading_everything_gives(project, random):
    shutil.rmtree(project.bundle, ignore_errors=True)
    any_history(project, random)
    lazy, whole, today = Workspace.open(project.bundle), Workspace.open(project.bundle), now()
    for run in whole.runs:
        run.load()
    assert report_of(lazy.score(at=today)) == report_of(whole.score(at=today))
    assert [run.loaded for run in lazy.runs] == [False] * (len(lazy.runs) - 1) + [True]


@pytest.fixture
def rejected_long_ago(project):
    """The first run is too large for a report to read, and has its index in the cache."""
    record(project, {"a": ["wrong"], "long": ["x" * 19_000] * 60})
    project.annotate("a", "defect", note="Say more.")
    [first] = project.bundle.glob("runs/*/*.jsonl")
    record(project, {"a": ["wrong in other words"]})
    project.report()
    [entry] = Path(os.environ["XDG_CACHE_HOME"]).glob("*/indexes/*")
    return first, entry


@pytest.mark.parametrize(
    "harm", ["none", "cache deleted", "cache cut", "cache edited", "run edited", "run emptied"]
)
def test_nothing_hides_an_old_rejection(project, rejected_long_ago, harm):
    run, entry = rejected_long_ago
    if harm == "cache deleted":
        entry.unlink()
    elif harm.startswith("cache"):
        entry.write_bytes(entry.read_bytes()[:50] if harm == "cache cut" else entry.read_bytes().swapcase())
    elif harm.startswith("run"):
        times = os.stat(run)
        run.write_bytes(run.read_bytes().replace(b"wrong", b"right") if harm == "run edited" else b"")
        os.utime(run, ns=(times.st_atime_ns, times.st_mtime_ns))
    report = project.report()
    assert (by_name(report)["a"]["review"]["status"], report["remediation"][0]["state"]) == (
        "awaiting",
        "recheck",
    )
    assert command("verify", project.bundle).code == (harm == "run edited")


def test_damage_in_a_large_later_run_is_named(project):
    project.write(
        case("a", "head -c 19000 /dev/zero | tr '\\0' x; test ! -e broken"), case("b"), trials=1
    ).run()
    project.file("broken", "")
    later = project.run(cases=["a"])["run_id"]
    [file] = project.bundle.glob(f"runs/{later}/*.jsonl")
    file.write_bytes(file.read_bytes().replace(b'"FAIL"', b'"PASS"') + b" " * 2_000_000)
    assert "Damage in another run" in json.dumps(project.report()["warnings"])
