"""A damaged bundle still opens, names the damage, and isn't READY."""

import json
import os
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evals_tui
from evals_tui.bundle.records.record import content_id
from evals_tui.cli.main import main
from tests.support import Project, case


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    """A run that is READY but for one rejection, and one response that is accepted."""
    project = Project(tmp_path_factory.mktemp("pristine"))
    project.write(case("fine"), case("long", "seq 6000"), case("vetoed", "echo no"), skill="bot").run()
    project.annotate("vetoed", "defect", note="Mend it.", reviewer="example")
    project.annotate("fine", "acceptable", reviewer="example")
    return project.bundle


@pytest.fixture
def bundle(pristine, tmp_path):
    """READY."""
    copy = shutil.copytree(pristine, tmp_path / "bundle")
    holding(copy, "Mend it.").unlink()
    return copy


def holding(bundle, text):
    return next(path for path in bundle.rglob("*.jsonl") if text in path.read_text())


def only(bundle, pattern):
    [path] = bundle.glob(pattern)
    return path


def replace(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new, 1))


def resealed(record):
    body = json.dumps({key: value for key, value in record.items() if key != "id"}, separators=(",", ":"))
    return f'{{"id":"{content_id(body.encode())}",{body[1:]}\n'


def pipe_in_place_of(path):
    path.unlink()
    os.mkfifo(path)


def read(bundle, **options):
    report = evals_tui.read_report(bundle, **options)
    return report["readiness"], "\n".join(report["warnings"])


TRIALS, VERDICTS, FIXTURE = "runs/*/*.jsonl", "reviews/*.jsonl", "runs/*/fixture.json"


@pytest.mark.parametrize(
    ("pattern", "damage", "words"),
    [
        (
            TRIALS,
            lambda path: replace(path, b'"exit_code":0', b'"exit_code":1'),
            ".jsonl, line 2: the record",
        ),
        (TRIALS, lambda path: replace(path, b"\n", b"\n<<<<<<< HEAD\n"), ".jsonl, line 2: this is not JSON"),
        (TRIALS, lambda path: replace(path, b'{"id"', b'#"id"'), "how it was run is missing"),
        (VERDICTS, lambda path: replace(path, b"acceptable", b"defect"), ".jsonl, line 1: the record"),
        (VERDICTS, lambda path: path.write_bytes(path.read_bytes().replace(b"exa", b"si").strip()), "line 1"),
        (VERDICTS, lambda path: path.write_text(resealed({"kind": "vote", "a": 1})), 'the kind "vote"'),
        (VERDICTS, lambda path: path.write_text("junk\n" * 5000), "line 1: this is not JSON"),
        (VERDICTS, pipe_in_place_of, "not a regular file"),
        (FIXTURE, lambda path: replace(path, b'"trials": 2', b'"trials": 1'), "was changed after the run"),
        (FIXTURE, lambda path: replace(path, b'"long"', b'"fine"'), "is no fixture"),
        (FIXTURE, os.unlink, "fixture.json: is missing"),
        (FIXTURE, pipe_in_place_of, "fixture.json: is missing"),
        ("blobs/*", os.unlink, "is missing"),
        ("bundle.json", os.unlink, "bundle.json: is missing"),
        ("bundle.json", pipe_in_place_of, "bundle.json: is missing"),
        ("reviews", lambda path: (shutil.rmtree(path), path.touch()), "reviews: can't be read"),
    ],
)
def test_damage_is_named_and_keeps_the_run_from_ready(bundle, pattern, damage, words):
    damage(only(bundle, pattern))
    readiness, warnings = read(bundle)
    assert readiness == "USABLE_WITH_GAPS"
    assert words in warnings and len(warnings) < 20_000


def test_a_torn_last_line_is_only_a_warning(bundle):
    path = only(bundle, VERDICTS)
    path.write_bytes(path.read_bytes() + path.read_bytes()[:70])
    readiness, warnings = read(bundle)
    assert readiness == "READY" and "line 2: the last line is torn" in warnings
    assert evals_tui.read_report(bundle)["cases"][0]["review"]["status"] == "accepted"


def test_a_torn_trial_did_not_run(bundle):
    path = only(bundle, TRIALS)
    path.write_bytes(path.read_bytes()[:-20])
    assert evals_tui.read_report(bundle)["scope"] == "partial"


def test_what_editors_and_git_do_to_lines_is_no_damage(bundle):
    path = only(bundle, VERDICTS)
    path.write_text("\ufeff" + json.dumps(json.loads(path.read_text())) + "\r\n\r\n")
    shutil.copy(path, path.with_name("copy.jsonl"))
    path.with_name("._junk.jsonl").write_bytes(b"\0\5")
    report = evals_tui.read_report(bundle)
    assert (report["readiness"], len(report["cases"][0]["review"]["verdicts"])) == ("READY", 1)


def test_verdicts_that_were_copied_to_the_wrong_place_are_pointed_out(bundle, pristine):
    shutil.copytree(pristine / "reviews", bundle / "reviews/reviews")
    assert "reviews/reviews: is not read" in read(bundle)[1]


def test_a_copy_of_a_run_takes_nothing_from_the_run(bundle):
    run = only(bundle, "runs/*")
    for name in "abcdef":
        shutil.copytree(run, run.with_name(name))
    assert read(bundle, run=run.name)[0] == "READY"
    assert all(read(bundle, run=name)[0] != "READY" for name in "abcdef")


def test_damage_in_another_run_is_a_warning(project):
    first = project.write(case("a")).run()
    project.run()
    replace(only(project.bundle, f"runs/{first['run_id']}/*.jsonl"), b"PASS", b"FAIL")
    assert read(project.bundle)[0] == "READY"
    assert "Damage in another run" in read(project.bundle)[1]


def test_a_newer_format_is_refused_by_name(bundle):
    replace(bundle / "bundle.json", b"bundle.v1", b"bundle.v2")
    with pytest.raises(evals_tui.EvalsError, match=r"evals_tui\.bundle\.v2"):
        read(bundle)


def test_opening_a_bundle_runs_nothing(project):
    project.write(case("a", "touch ran")).run()
    (project.folder / "ran").unlink()
    assert project.report()["readiness"] == "READY"
    assert not (project.folder / "ran").exists()


@settings(max_examples=120)
@given(st.randoms(use_true_random=True))
def test_damaged_bytes_never_undo_a_rejection(pristine, random):
    path = random.choice(sorted(pristine.rglob("*.json*")))
    data = path.read_bytes()
    at = random.randrange(len(data) - 1)
    put = random.choice([b"", b"\n", b"\0", b'"', b"[" * 2000, random.randbytes(3)])
    # The end stays: a file that is cut short can't be told from one that a crash tore.
    path.write_bytes(data[:at] + put + data[min(at + random.choice([1, 2, 30]), len(data) - 1) :])
    try:
        assert main(["report", str(pristine), *random.choice([[], ["--json"]])]) in (1, 2)
    finally:
        path.write_bytes(data)


@settings(max_examples=120)
@given(st.randoms(use_true_random=True))
def test_a_record_with_a_sound_id_and_odd_values_ends_in_no_traceback(pristine, random):
    path = random.choice(sorted(pristine.rglob("*.jsonl")))
    text = path.read_text()
    lines = text.splitlines(keepends=True)
    number = random.choice([0, random.randrange(len(lines))])
    record = json.loads(lines[number])
    odd = [
        None,
        -1,
        10**30,
        1e999,
        "",
        "../x",
        [],
        {},
        {"fine": 10**12},
        {"number": 1, "of": 0},
        {"blob": "\0"},
    ]
    record[random.choice([*record, "trial_counts", "shard", "selected", "replaces"])] = random.choice(odd)
    path.write_text("".join([*lines[:number], resealed(record), *lines[number + 1 :]]))
    try:
        assert main(["report", str(pristine), *random.choice([[], ["--json"]])]) in (0, 1, 2, 4)
    finally:
        path.write_text(text)


def test_a_changed_blob_keeps_its_run_from_ready_until_a_run_writes_it_again(project):
    project.write(case("long", "seq 10000")).run()
    [blob] = (project.bundle / "blobs").iterdir()
    blob.write_text("something else")
    report = project.report()
    assert report["readiness"] == "USABLE_WITH_GAPS"
    assert f"Damage: blobs/{blob.name}: was changed" in report["warnings"]
    assert project.run()["readiness"] == "READY"
