"""The exported zip: verifying it, and opening it."""

import hashlib
import os
import shutil
import stat
import subprocess
import tempfile
import zipfile
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evals_tui import EvalsError, annotate, read_report
from evals_tui.bundle import unzipping
from evals_tui.bundle.layout import bundles_home
from evals_tui.workspace import workspace as opening
from evals_tui.workspace.unpacking import unpack
from evals_tui.workspace.verifying import verify
from tests.export.sharing import (
    SAMPLE,
    command,
    copy_of_sample,
    edited_json,
    entries_of,
    files_of,
    succeed,
    timeless,
    write_zip,
)
from tests.support import by_name, case

REJECTION = "reviews/20261225T064752Z-f9f6ff7e.jsonl"


@pytest.fixture
def zipped(tmp_path, monkeypatch):
    """The sample's export. No test may leave anything in the temporary folder."""
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    succeed("export", SAMPLE, "-o", tmp_path / "sample.zip")
    yield tmp_path / "sample.zip"
    assert os.listdir(scratch) == []


def with_new_sums(entries):
    del entries["SHA256SUMS"]
    sums = "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in entries.items())
    return {**entries, "SHA256SUMS": sums}


def assert_refused(path, cause):
    with pytest.raises(EvalsError, match=cause):
        unpack(path)
    assert not bundles_home().exists() or os.listdir(bundles_home()) == []


def test_sha256sum_accepts_an_unpacked_export_and_so_does_verify(zipped, tmp_path):
    shutil.unpack_archive(zipped, tmp_path / "out")
    tool = ["sha256sum"] if shutil.which("sha256sum") else ["shasum", "-a", "256"]
    done = subprocess.run([*tool, "--strict", "-c", "SHA256SUMS"], cwd=tmp_path / "out", capture_output=True)
    assert done.returncode == 0 and done.stdout.count(b": OK") == len(entries_of(zipped)) - 1
    for path in (zipped, tmp_path / "out"):
        assert "USABLE_WITH_GAPS, as the report says" in succeed("verify", path).out


@pytest.mark.parametrize(
    ("name", "data", "finding"),
    [
        ("report.html", b"READY", "was changed"),
        ("bundle.json", b'{"schema": "other"}', "was changed"),
        ("reviews/more.jsonl", b"", "was added"),
        (".hidden/notes.txt", b"", "was added"),
        (REJECTION, None, "is missing"),
        ("report.json", None, "is missing"),
        ("SHA256SUMS", None, "is missing"),
    ],
)
def test_a_changed_added_or_missing_file_is_named_and_the_zip_does_not_open(
    zipped, tmp_path, name, data, finding
):
    entries = {**entries_of(zipped), name: data}
    write_zip(zipped, {key: value for key, value in entries.items() if value is not None})
    shutil.unpack_archive(zipped, tmp_path / "out")
    for path in (zipped, tmp_path / "out"):
        done = command("verify", path)
        assert done.code == 1 and done.out.count(f"{name}: {finding}") == 1
    assert_refused(zipped, f"{name}: {finding}")


def test_new_hashes_do_not_hide_an_edited_report_or_a_removed_verdict(zipped):
    entries = entries_of(zipped)
    edited = {**entries, "report.json": edited_json(entries["report.json"], readiness="READY")}
    assert verify(write_zip(zipped, with_new_sums(edited))).problems == [
        "report.json: gives readiness as READY; the records give USABLE_WITH_GAPS"
    ]
    del entries[REJECTION]
    problems = verify(write_zip(zipped, with_new_sums(entries))).problems
    assert (
        "report.json: gives the review of kill-a-process as rejected; the records give awaiting" in problems
    )


def test_the_records_are_scored_on_the_reports_date(project, monkeypatch):
    keys = dict.fromkeys(("reason_code", "justification", "owner"), "example")
    exemption = {"evidence_class": "live_e2e", "expires": "2020-06-30", **keys}
    claim = {"id": "works", "evidence_required": ["deterministic", "live_e2e"], "exemptions": [exemption]}
    blocked = case("a", supports_claims=["works"], env_vars={"required": ["NO_SUCH_VARIABLE"]})
    project.write(blocked, capability_claims=[claim]).run()
    with monkeypatch.context() as past:
        past.setattr(opening, "now", lambda: datetime(2020, 6, 1, tzinfo=UTC))
        succeed("export", project.path, "-o", project.folder / "old.zip")
    found = verify(project.folder / "old.zip")
    assert (found.problems, found.score.claims[0].verdict) == ([], "BLOCKED_EXTERNAL")
    assert project.report()["capability_readiness"]["claims"][0]["verdict"] == "NOT_ESTABLISHED"


def test_verify_names_damage_in_a_bundle_and_an_export_keeps_it(tmp_path):
    bundle = copy_of_sample(tmp_path / "bundle")
    changed, missing, *_ = sorted((bundle / "blobs").iterdir())
    changed.write_text("changed")
    missing.unlink()
    (bundle / REJECTION).write_bytes(
        (bundle / REJECTION).read_bytes().replace(b"false_refusal", b"acceptable")
    )
    succeed("export", bundle, "-o", tmp_path / "damaged.zip")
    for path in (bundle, tmp_path / "damaged.zip"):
        done = command("verify", path)
        assert done.code == 1
        for finding in (
            f"{changed.name}: was changed",
            f"{missing.name}: is missing",
            f"{REJECTION}, line 1",
        ):
            assert finding in done.out


def test_opening_a_zip_again_keeps_the_verdicts_given_since(zipped, tmp_path):
    folder = unpack(zipped)
    assert files_of(folder) == files_of(SAMPLE)
    annotate(folder, "slow", "defect", note="Too slow.")
    (folder / REJECTION).unlink()
    assert unpack(zipped.rename(tmp_path / "sample (1).zip")) == folder
    statuses = {name: c["review"]["status"] for name, c in by_name(read_report(folder)).items()}
    assert (statuses["slow"], statuses["kill-a-process"]) == ("rejected", "rejected")
    succeed("verify", folder)
    succeed("export", folder, "-o", zipped)
    assert unpack(zipped) != folder


@pytest.mark.parametrize("prefix", ["evidence/", "./", "결과 1\\"])
def test_an_export_that_was_zipped_again_opens(zipped, prefix):
    entries = {prefix + name: data for name, data in entries_of(zipped).items()}
    write_zip(zipped, {prefix: "", **entries, "__MACOSX/._bundle.json": "x", f"{prefix}.DS_Store": "x"})
    assert verify(zipped).problems == []
    assert timeless(unpack(zipped)) == timeless(SAMPLE)


def test_a_bundle_that_was_merely_zipped_opens_but_does_not_verify(tmp_path):
    path = write_zip(tmp_path / "artifact.zip", files_of(SAMPLE))
    assert files_of(unpack(path)) == files_of(SAMPLE)
    assert "SHA256SUMS: is missing" in verify(path).problems


def link_entry():
    entry = zipfile.ZipInfo("reviews/link.jsonl")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("../escaped", "leaves the folder"),
        ("runs\\..\\..\\escaped", "leaves the folder"),
        ("{folder}/escaped", "leaves the folder"),
        ("C:escaped", "leaves the folder"),
        (link_entry(), "is a link"),
        ("./bundle.json", "is there twice"),
        ("bundle.json/inner", "can't be unpacked"),
        ("a/" * 2000 + "b", "folders deep"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_entry_that_could_do_harm_is_refused(zipped, tmp_path, entry, cause):
    name = entry.format(folder=tmp_path) if isinstance(entry, str) else entry
    assert_refused(write_zip(zipped, {**entries_of(zipped), name: "x"}), cause)
    assert command("verify", zipped).code == 2
    assert not list(tmp_path.rglob("*escaped"))


def test_a_zip_that_unpacks_past_the_limit_is_refused_whatever_size_it_states(zipped, monkeypatch):
    monkeypatch.setattr(unzipping, "MOST_BYTES", 1 << 20)
    entries = {**entries_of(zipped), "large": bytes(2 << 20)}
    assert_refused(write_zip(zipped, entries), "past the limit of 1 MiB")
    zipped.write_bytes(
        zipped.read_bytes().replace((2 << 20).to_bytes(4, "little"), (9).to_bytes(4, "little"))
    )
    assert_refused(zipped, "large: is damaged in the zip")
    assert_refused(write_zip(zipped, {"bundle.json": "{}"}, zipfile.ZIP_BZIP2), "another method")


def test_a_zip_of_something_else_or_of_a_newer_format_is_refused_by_name(zipped):
    entries = {**entries_of(zipped), "bundle.json": b'{"schema": "evals_tui.bundle.v2"}'}
    assert_refused(
        write_zip(zipped, with_new_sums(entries)), r"sample\.zip: has the format evals_tui.bundle.v2"
    )
    assert_refused(write_zip(zipped, {"photo.jpg": "x"}), "is not an exported bundle")
    assert_refused(zipped.with_name("absent.zip"), "no such file")


def test_damaged_bytes_give_a_clear_error_or_the_same_evidence(zipped):
    sound = zipped.read_bytes()
    directory = sound.index(b"PK\x01\x02")
    places = st.integers(0, len(sound) - 1) | st.integers(directory, len(sound) - 1)

    @given(st.dictionaries(places, st.integers(0, 255), min_size=1, max_size=3), st.none() | places)
    def check(changes, length):
        zipped.write_bytes(bytes(changes.get(place, byte) for place, byte in enumerate(sound))[:length])
        if command("verify", zipped).code == 0:
            assert files_of(unpack(zipped)) == files_of(SAMPLE)
        else:
            with pytest.raises(EvalsError):
                unpack(zipped)

    check()


def test_damaged_files_under_new_hashes_give_a_result_or_a_clear_error(zipped):
    entries = entries_of(zipped)
    names = sorted(set(entries) - {"SHA256SUMS", "report.html"})

    @settings(max_examples=30)
    @given(st.sampled_from(names), st.floats(0, 0.99), st.binary(min_size=1, max_size=8))
    def check(name, where, junk):
        place = int(len(entries[name]) * where)
        data = entries[name][:place] + b"\xff" + junk + entries[name][place:]
        write_zip(zipped, with_new_sums({**entries, name: data}))
        done = command("verify", zipped)
        assert done.code == 1 and name in done.out

    check()
