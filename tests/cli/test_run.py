"""Exit codes, the report, the summary, and running a part."""

import json
import os
import subprocess
import sys

import pytest

from evals_tui.cli.main import main
from tests.support import COMMAND, case, cli

FAILS = case("fails", "exit 1")
AWAITS = case("awaits", review={"always": True})


def ran(report):
    return "".join(each["name"] for each in report["cases"] if each["trials"])


@pytest.mark.parametrize(
    ("cases", "keys", "code"),
    [
        ([case("a")], {}, 0),
        ([case("a"), AWAITS], {}, 4),
        ([FAILS, AWAITS], {}, 1),
        ([case("a")], {"eval_kind": None}, 2),
        ([case("a")], {"trials": "many"}, 2),
    ],
)
def test_exit_codes(project, command, cases, keys, code):
    project.write(*cases, **keys)
    assert command("run")[0] == command("report")[0] == code
    assert command("run", "--report-only")[0] == (2 if code == 2 else 0)


def test_exploring_turns_the_gate_into_warnings_and_is_never_ready(project, command):
    project.write(case("a"), eval_kind=None)
    code, report = command("run", "--explore")
    assert (code, report["scope"], report["readiness"]) == (1, "exploratory", "USABLE_WITH_GAPS")
    assert "[trivial_case]" in " ".join(report["warnings"])
    assert command("run", "--explore", "--case", "a")[0] == 1


def test_the_report_has_its_keys_and_is_the_same_everywhere(project, command):
    project.write(case("a"), proof_scope="the command line", claims={"proves": "little"})
    output = project.folder / "new/report.json"
    report = command("run", "-o", output, "--label", "first")[1]
    assert json.loads(output.read_text()) == report
    assert command("report", "--run", "first")[1] | {"generated_at": 0} == report | {"generated_at": 0}
    assert (report["schema"], report["label"], report["claims"]) == (
        "evals_tui.report.v1",
        "first",
        {"proves": "little"},
    )
    levels = {
        "skill eval_kind eval_tier run_id generated_at source_id fixture_sha256 repo proof_scope scope "
        "readiness readiness_reasons case_readiness review_readiness capability_readiness summary cases "
        "risk_signals warnings queue remediation bundle": report,
        "total_cases passed failed blocked not_tested trials_per_case total_duration_ms": report["summary"],
        "name type required argv outcome problems duration_ms mean_duration_ms p95_duration_ms trial_count "
        "passed_trials flaky declared_evidence_class effective_evidence_class evidence_disqualifiers refusal "
        "review trials": report["cases"][0],
        "trial outcome exit_code duration_ms timed_out problems stdout stderr artifact_hashes response_id": (
            report["cases"][0]["trials"][0]
        ),
    }
    for keys, level in levels.items():
        assert set(keys.split()) <= set(level)


def test_the_summary(project, capsys):
    project.write(
        case("a"), FAILS, AWAITS, capability_claims=[{"id": "works"}], proof_scope="the command line"
    )
    main(["run", str(project.path)])
    summary, progress = capsys.readouterr()
    for words in (
        "FAIL fails",
        "expected exit code 0; got 1",
        "NOT_ESTABLISHED works",
        "awaits  human evaluation",
    ):
        assert words in summary
    assert "Readiness: USABLE_WITH_GAPS" in summary and "Scope: the command line" in summary
    assert f"{project.bundle} (new)" in summary and "FAIL" in progress
    main(["run", str(project.path)])
    assert "(new)" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("terminal", "no_color", "colour"), [(True, "", True), (True, "1", False), (False, "", False)]
)
def test_colour_only_on_a_terminal(project, capsys, monkeypatch, terminal, no_color, colour):
    monkeypatch.setenv("NO_COLOR", no_color)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    main(["run", str(project.write(case("a")).path)])
    assert ("\x1b[" in capsys.readouterr().out) is colour


def test_which_time_limit_holds(project, command):
    project.write(case("own", "sleep 600", timeout_seconds=0.03), case("none", "sleep 600"), trials=1)

    def limits(*arguments):
        return [each["problems"] for each in command("run", *arguments)[1]["cases"]]

    assert limits("--timeout-seconds", 0.02) == [["timed out after 0.03 s"], ["timed out after 0.02 s"]]
    assert limits("--timeout-seconds", 9, "--trial-timeout-ms", 10) == [["timed out after 0.01 s"]] * 2


def test_a_trial_near_its_time_limit_is_a_risk(project, command, monkeypatch):
    monkeypatch.setattr("evals_tui.run.live_trial._NEAR_TIMEOUT", 0.001)
    project.write(case("slow", "sleep 0.05", timeout_seconds=30), trials=1)
    assert command("run")[1]["risk_signals"][0]["signal"] == "near_timeout"


def test_run_case_exits_0_only_if_each_named_case_is_clear(project, command):
    project.write(case("a"), case("b", "echo b"), FAILS, AWAITS)
    code, report = command("run", "--case", "b", "--case", "a")
    assert (code, ran(report), report["scope"], report["summary"]["not_tested"]) == (0, "ab", "partial", 2)
    assert report["readiness"] != "READY"
    project.annotate("b", "defect")
    assert [command("run", "--case", "a", "--case", name)[0] for name in ("b", "fails", "awaits")] == [
        1,
        1,
        1,
    ]
    assert 'did you mean "fails"' in command("run", "--case", "fail")[1]


def test_run_case_fails_on_an_optional_case_even_if_every_case_is_named(project, command):
    project.write(case("a"), {**FAILS, "required": False})
    assert command("run", "--case", "a", "--case", "fails")[0] == 1


def test_report_is_not_0_after_only_the_failed_case_was_run_again(project, command):
    whole = project.write(case("a"), case("b", "test -e mended")).run()
    project.file("mended", "")
    assert command("run", "--case", "b")[0] == 0
    code, report = command("report")
    assert (code, report["run_id"]) == (1, whole["run_id"])


def test_only_goes_by_the_latest_result_of_each_case(project, command):
    project.write(case("p"), case("f", "test -e mended"), case("r", "echo r"), {**AWAITS, "name": "w"})
    assert "has none" in command("run", "--only", "failed")[1]
    project.run()
    project.annotate("r", "defect")
    assert ran(command("run", "--only", "awaiting")[1]) == "w"
    project.file("mended", "")
    assert ran(command("run", "--only", "failed,rejected")[1]) == "fr"
    assert "no case is failed" in command("run", "--only", "failed")[1]


def test_a_sample_is_the_same_each_time(project, command):
    project.write(*map(case, "abcdefgh"), trials=1)
    (code, first), (_, second) = command("run", "--sample", 3), command("run", "--sample", 3)
    assert (code, len(ran(first)), ran(first)) == (1, 3, ran(second))


def test_shards_are_ready_only_together(project, command):
    project.write(*map(case, "abcde"), trials=1)
    seen = [ran(command("run", "--shard", f"{number}/4", "--run-id", "nightly")[1]) for number in (1, 2, 4)]
    assert seen == ["ae", "abe", "abde"]
    assert command("report")[0] == 1
    command("run", "--shard", "3/4", "--run-id", "nightly")
    assert command("report")[0] == 0
    project.write(*map(case, "abcdf"), trials=1)
    assert "fixture has changed" in command("run", "--shard", "3/4", "--run-id", "nightly")[1]


def test_a_retried_shard_does_not_wipe_out_its_failure(project, command):
    project.write(case("a", "test -e mended"))
    command("run", "--shard", "1/1", "--run-id", "nightly")
    project.file("mended", "")
    code, report = command("run", "--shard", "1/1", "--run-id", "nightly")
    assert (code, report["cases"][0]["trial_count"], report["cases"][0]["outcome"]) == (1, 4, "FAIL")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--shard", "1/2"], "needs --run-id"),
        (["--run-id", "../out"], "letters, digits"),
        (["--resume"], "has no run"),
        (["--resume", "--case", "a"], "can't be given with"),
        (["-o", "."], "is a folder"),
    ],
)
def test_bad_usage_runs_nothing(project, command, arguments, words):
    project.write(case("a"))
    code, error = command("run", *arguments)
    assert code == 2 and words in error
    assert not project.bundle.exists()


def test_a_closed_stdout_ends_in_no_traceback(project):
    project.write(case("a"), trials=1)
    assert cli("run", project.path, preexec_fn=lambda: (os.close(1), os.close(2))).returncode == 0
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "report", project.path], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
