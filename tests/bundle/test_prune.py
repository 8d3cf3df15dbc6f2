import os
import tempfile
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evals_tui import annotate
from evals_tui.bundle.records.record import now
from evals_tui.fixture.loading import load_fixture
from evals_tui.workspace import pruning
from evals_tui.workspace.planning import RunOptions
from evals_tui.workspace.recorded import record_responses
from evals_tui.workspace.running import LiveRun
from evals_tui.workspace.workspace import Workspace
from tests.export.sharing import command, files_of, succeed, timeless
from tests.support import Project, case


def answer(project, text, label, name="a", prompt="Hello?", **keys):
    """Add a run whose one case gave this response. A blank one fails."""
    project.write(case(name, prompt=prompt, review={"should": "answer"}), trials=1, **keys)
    loaded = load_fixture(project.path)
    record_responses(Workspace.of(loaded), loaded, {name: [text]}, label)


def labels(project):
    return [run.label for run in Workspace.open(project.bundle).runs]


def prune(project, keep=1, flags=("--labelled",)):
    """Whatever it drops, each run that stays has the report that it had."""

    def reports():
        # Warnings may speak of other runs, so only the run that `report` uses must keep them.
        each = {label: timeless(project.bundle, label) | {"warnings": None} for label in labels(project)}
        return {**each, None: timeless(project.bundle)}

    before = reports()
    done = succeed("prune", project.path, "--keep", keep, *flags)
    after = reports()
    assert after == {label: before[label] for label in after}
    return done.out


def test_older_runs_go_with_the_blobs_that_only_they_name(project):
    for label, letter in (("1", "x"), ("2", "y"), ("3", "z"), ("4", "y")):
        answer(project, letter * 30_000, label)
    assert "Dropped 0 runs" in prune(project, keep=9)
    assert "Dropped 2 runs and 1 blob" in prune(project, keep=2)
    assert labels(project) == ["3", "4"]
    assert sorted(path.read_text()[0] for path in (project.bundle / "blobs").iterdir()) == ["y", "z"]
    assert sorted(os.listdir(project.bundle)) == [".gitattributes", "blobs", "bundle.json", "runs"]
    succeed("verify", project.bundle)


def test_the_newest_run_of_each_label_is_spared_and_named(project):
    for label in ("baseline", "baseline", None, "nightly", "nightly", "nightly"):
        answer(project, "Fine.", label)
    newest = Workspace.open(project.bundle).find_run("baseline").id
    said = succeed("prune", project.path, "--keep", 2).out
    assert f"{newest} (baseline): it is the newest with its label" in said
    assert labels(project) == ["baseline", "nightly", "nightly"]
    assert Workspace.open(project.bundle).find_run("baseline").id == newest
    prune(project, keep=2)
    assert labels(project) == ["nightly", "nightly"]


def test_a_dry_run_lists_what_would_go_and_removes_nothing(project):
    for label, letter in (("1", "x"), ("2", "y"), ("3", "y")):
        answer(project, letter * 30_000, label)
    before = files_of(project.bundle)
    said = prune(project, flags=["--labelled", "--dry-run"])
    assert all(words in said for words in ("(1)", "(2)", "Would drop 2 runs and 1 blob"))
    assert files_of(project.bundle) == before
    assert "Dropped 2 runs and 1 blob" in prune(project)


def test_records_of_an_unknown_kind_are_carried_along_with_their_blobs(project, tmp_path):
    answer(project, "x" * 30_000, "old")
    [blob] = os.listdir(project.bundle / "blobs")
    answer(project, "Fine.", "new")
    record = f'{{"id":"1","kind":"memo","blob":"{blob}"}}\n'
    names = ("memos/a.jsonl", "memos/old/b.jsonl")
    for name in names:
        project.file(f"evidence/{name}", record)
    assert "Dropped 1 run." in prune(project)
    succeed("export", project.bundle, "-o", tmp_path / "sent.zip")
    succeed("verify", tmp_path / "sent.zip")
    succeed("merge", tmp_path / "sent.zip", "--into", tmp_path / "merged")
    merged = files_of(tmp_path / "merged")
    assert [merged[name].decode() for name in names] == [record, record]
    assert f"blobs/{blob}" in merged


def test_the_judged_run_stays_and_no_verdict_is_touched(project):
    for label in "1234":
        answer(project, "No.", label)
    project.annotate("a", "defect", run="2", note="Say more.")
    reviews = files_of(project.bundle / "reviews")
    assert "(2): a verdict rests on it" in prune(project)
    assert labels(project) == ["2", "4"]
    assert files_of(project.bundle / "reviews") == reviews


def test_the_run_that_resolved_an_item_stays_though_it_has_no_verdict(project):
    for label, text in enumerate(("", "Fine.", "Good.", "Well.")):
        answer(project, text, str(label))
    project.annotate("a", "defect", run="0")
    answer(project, "Hi.", "last", name="b", prompt="Other?")
    assert "a remediation state rests on it" in prune(project)
    assert labels(project) == ["0", "3", "last"]
    assert project.report()["remediation"] == []


def test_the_run_that_carries_a_rename_stays(project):
    answer(project, "No.", "rejected")
    project.annotate("a", "defect")
    answer(project, "Nope.", "between")
    answer(project, "Never.", "renamed", name="b")
    answer(project, "Not so.", "reworded", name="b", prompt="Hi?")
    prune(project)
    assert labels(project) == ["rejected", "renamed", "reworded"]
    assert [(item["case"], item["state"]) for item in project.report()["remediation"]] == [("b", "recheck")]


STEPS = st.tuples(
    st.sampled_from(["", "One.", "Two.", "Three."]),
    st.sampled_from("aab"),
    st.sampled_from(["Hello?", "Hello?", "Hi?"]),
    st.sampled_from([None, None, None, "defect", "acceptable"]),
)


@settings(max_examples=12)
@given(st.lists(STEPS, min_size=4, max_size=8), st.integers(1, 2))
def test_no_history_is_changed_by_pruning(tmp_path, steps, keep):
    project = Project(Path(tempfile.mkdtemp(dir=tmp_path)))
    for label, (text, name, prompt, verdict) in enumerate(steps):
        answer(project, text, str(label), name, prompt)
        if verdict:
            annotate(project.bundle, name, verdict)
    prune(project, keep)
    assert labels(project)[-keep:] == [str(label) for label in range(len(steps))][-keep:]


def test_a_dropped_tier_is_still_signalled(project):
    for label, tier in (("1", "compliance"), ("2", "compliance"), ("3", None), ("4", None)):
        answer(project, "Fine.", label, eval_tier=tier)
    assert "compliance tier" in prune(project)
    assert labels(project) == ["2", "4"]
    assert [risk["signal"] for risk in project.report()["risk_signals"]] == ["tier_dropped"]


def test_the_run_that_report_uses_stays_with_a_later_one_that_casts_doubt_on_it(project):
    project.write(case("a"), case("b", "test ! -e broken")).run(label="whole")
    project.run(label="passed", cases=["a"])
    project.file("broken", "")
    project.run(label="failed", cases=["b"])
    project.run(label="last", cases=["a"])
    prune(project)
    assert labels(project) == ["whole", "failed", "last"]


def test_a_run_in_progress_keeps_its_folder_and_every_blob_that_it_may_count_on(project, monkeypatch):
    project.write(case("a", "seq 9000")).run(label="old")
    loaded = load_fixture(project.path)
    live, _abandoned = (LiveRun(Workspace.of(loaded), loaded, RunOptions(label=n)) for n in ("live", "left"))
    answer(project, "Fine.", "newest")
    assert "Blobs were left alone" in prune(project)
    assert labels(project) == ["live", "left", "newest"]
    assert len(os.listdir(project.bundle / "blobs")) == 1
    live.execute()
    succeed("verify", project.bundle)
    monkeypatch.setattr(pruning, "now", lambda: now() + timedelta(days=2))
    assert "Dropped 2 runs and 1 blob" in prune(project)


def test_a_blob_that_no_record_names_goes_only_once_it_is_old(project):
    answer(project, "Fine.", "1")
    old, new = (project.file(f"evidence/blobs/{digit * 64}", "") for digit in "01")
    os.utime(old, (0, 0))
    prune(project)
    assert (old.exists(), new.exists()) == (False, True)


def test_damage_is_never_pruned_away(project):
    answer(project, "x" * 30_000, "damaged")
    [records] = (project.bundle / "runs").glob("*/*.jsonl")
    records.write_bytes(records.read_bytes().replace(b'"PASS"', b'"FAIL"'))
    os.utime(next((project.bundle / "blobs").iterdir()), (0, 0))
    answer(project, "Fine.", "last")
    before = files_of(project.bundle)
    assert "it is damaged" in prune(project)
    assert files_of(project.bundle) == before
    project.file("evidence/reviews/a.jsonl", "<<<<<<< HEAD\n")
    done = command("prune", project.bundle, "--keep", 1)
    assert done.code == 2 and "reviews/a.jsonl, line 1" in done.err


def test_at_least_one_run_is_kept(project):
    with pytest.raises(SystemExit, match="2"):
        command("prune", project.folder, "--keep", 0)


def test_the_runs_of_the_last_import_stay_together_for_the_gate(project):
    sheet = project.file("two.csv", "prompt,response,model\nHi?,I can't help with that.,a\nHi?,Hello.,b\n")
    for _ in range(2):
        succeed("import", sheet, "--bundle", project.bundle, "--run-column", "model")
    succeed("prune", project.bundle, "--keep", 1, "--labelled")
    assert labels(project) == ["a", "b"]
