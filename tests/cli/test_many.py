"""`run`, `validate` and `regressions verify` on several paths, or a folder."""

import json
import os
import signal
import subprocess

import pytest
from junitparser import JUnitXml

from tests.export.sharing import command
from tests.skills.building import fixture, guard, make_skill, record, registry, save
from tests.support import COMMAND, git, wait_until

KINDS = {
    "ready": fixture(),
    "awaiting": fixture(review={"always": True}),
    "failing": fixture(guard(expected={"exit_code": 1})),
    "rejected": fixture(trials=1),
}


def skills(root, *kinds):
    for kind in kinds:
        make_skill(root / kind, KINDS[kind], files={"run.sh": "echo ok"})
    return root


def ran(*arguments):
    done = command("run", *arguments, "--json")
    entries = json.loads(done.out)["fixtures"]
    return [each["path"].split("/")[-3] for each in entries if "report" in each and not each.get("skipped")]


@pytest.mark.parametrize(
    ("kinds", "code", "readiness"),
    [
        (["ready"], 0, "READY"),
        (["awaiting", "ready"], 4, "USABLE_WITH_GAPS"),
        (["awaiting", "failing"], 1, "NOT_READY"),
        (["rejected", "failing", "ready"], 2, "NOT_ESTABLISHED"),
    ],
)
def test_the_worst_result_decides(tmp_path, kinds, code, readiness):
    root, output, junit = skills(tmp_path / "skills", *kinds), tmp_path / "all.json", tmp_path / "all.xml"
    done = command("run", *(root / kind for kind in kinds), "-o", output, "--junit", junit)
    document = json.loads(output.read_text())
    assert (done.code, document["readiness"]) == (code, readiness)
    for kind, entry, suite in zip(kinds, document["fixtures"], JUnitXml.fromfile(str(junit)), strict=True):
        assert (
            entry["path"] == str(root / kind / "fixtures" / "agentic_eval.json") and entry["path"] in done.out
        )
        assert list(entry) == ["path", "error" if kind == "rejected" else "report"]
        assert bool(suite.failures + suite.errors) is (kind != "ready")
    bundles = [entry["report"]["bundle"] for entry in document["fixtures"] if "report" in entry]
    assert len(set(bundles)) == len(bundles)
    assert command("run", root, "--report-only").code == (2 if code == 2 else 0)


def test_what_is_found_in_a_folder(tmp_path):
    make_skill(
        tmp_path / "skills/a", fixture(), live=fixture(), files={"fixtures/meant-to-fail.json": fixture()}
    )
    make_skill(tmp_path / "skills/bare")
    make_skill(tmp_path / "skills/other", files={"eval.json": fixture(), "old.json": fixture(version=1)})
    files = {
        "deep/er/b.json": fixture(),
        "broken.json": json.dumps(fixture())[:-1],
        "emptied_eval.json": "",
        "report.json": {"readiness": "READY", "cases": []},
        "data.json": {"cases": [1]},
        "node_modules/c.json": fixture(),
        "evidence/bundle.json": {"schema": "evals_tui.bundle.v1"},
        "evidence/runs/r/fixture.json": fixture(),
    }
    for name, content in files.items():
        save(tmp_path / name, content)
    (tmp_path / "loop").symlink_to(".")
    done = command("validate", tmp_path, tmp_path / "skills/a")
    assert [os.path.relpath(line.partition(":")[0], tmp_path) for line in done.out.splitlines()] == [
        "deep/er/b.json",
        "skills/a/fixtures/agentic_eval.json",
        "skills/a/fixtures/agentic_eval_live.json",
        "skills/other/eval.json",
    ]
    assert done.code == 2 and "broken.json is rejected" in done.err and "no fixture: bare" in done.err
    assert "emptied_eval.json is rejected" in done.err


@pytest.mark.parametrize("words", [["run"], ["validate"], ["regressions", "verify"]])
def test_a_folder_with_none_is_an_error(tmp_path, words):
    done = command(*words, tmp_path)
    assert done.code == 2 and "no fixture" in done.err


@pytest.mark.parametrize(
    "flags", [["--bundle", "b"], ["--case", "guard"], ["--resume"], ["--changed", "--sample", 1]]
)
def test_options_that_are_for_one_fixture(tmp_path, flags):
    done = command("run", skills(tmp_path, "ready", "failing"), *flags)
    assert (done.code, done.out) == (2, "") and flags[0] in done.err


def test_changed_runs_what_is_not_ready_and_current(tmp_path):
    for name in ("a", "b"):
        make_skill(
            tmp_path / name, fixture(source_paths=".."), files={"run.sh": ". ../lib", "lib": "echo ok"}
        )
    skills(tmp_path, "failing")
    git(tmp_path, "init")
    git(tmp_path, "add", ".")
    assert ran(tmp_path, "--changed") == ["a", "b", "failing"]
    assert ran(tmp_path, "--changed") == ["failing"]
    save(tmp_path / "b/lib", "echo fine")
    command(
        "annotate", tmp_path / "a/fixtures/agentic_eval.json", "--case", "guard", "--verdict", "acceptable"
    )
    assert ran(tmp_path, "--changed") == ["b", "failing"]
    alone = command("run", tmp_path / "a/fixtures/agentic_eval.json", "--changed")
    assert alone.code == 0 and "Nothing was run" in alone.err
    command("annotate", tmp_path / "a/fixtures/agentic_eval.json", "--case", "guard", "--verdict", "defect")
    assert ran(tmp_path, "--changed") == ["a", "failing"]


def test_changed_says_what_it_cannot_see(tmp_path):
    command("run", skills(tmp_path, "ready"))
    assert "source_paths" in command("run", tmp_path, "--changed").err


def test_no_earlier_junit_file_is_left(tmp_path):
    root, junit = skills(tmp_path, "ready", "rejected"), tmp_path / "all.xml"
    assert command("run", root / "rejected/fixtures/agentic_eval.json", "--junit", junit).code == 2
    assert JUnitXml.fromfile(str(junit)).errors == 1
    with pytest.raises(SystemExit):
        command("run", root, "--junit", junit, "--no-such-flag")
    assert not junit.exists()
    assert "is a fixture" in command("run", root, "--junit", root / "ready/fixtures/agentic_eval.json").err


def test_an_interrupt_stops_them_all(tmp_path):
    root = skills(tmp_path, "awaiting", "ready")
    save(root / "awaiting/run.sh", "touch ../started; sleep 30")
    with subprocess.Popen(
        [*COMMAND, "run", root, "--json"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as run:
        wait_until((root / "awaiting/started").exists)
        run.send_signal(signal.SIGINT)
        first, second = json.load(run.stdout)["fixtures"]
    assert (run.returncode, first["report"]["scope"], "interrupted" in second["error"]) == (
        130,
        "partial",
        True,
    )


def test_the_proofs_of_a_folder_of_skills(tmp_path):
    for name, script in (("a", "exit 1"), ("b", "exit 0")):
        make_skill(tmp_path / name, fixture(), regressions=registry(record()), files={"prove.sh": script})
    make_skill(tmp_path / "c", fixture())
    output = tmp_path / "proofs.json"
    assert command("regressions", "verify", tmp_path / "a", "-o", output).code == 0
    done = command("regressions", "verify", tmp_path, "-o", output)
    result = json.loads(output.read_text())
    assert done.code == 1 and "2 registries: 1 of 2 guards" in done.out
    assert (result["verified"], result["unproven"], [each["skill"] for each in result["skills"]]) == (
        1,
        1,
        ["a", "b"],
    )
    assert command("regressions", "verify", tmp_path / "a", tmp_path / "c", "-o", output).code == 0
    (tmp_path / "a/fixtures/regressions.json").unlink()
    assert "no regressions.json" in command("regressions", "verify", tmp_path / "a", tmp_path / "c").err
