"""What one run of a bundle may, and may not, do to another."""

import pytest

from evals_tui import EvalsError
from tests.support import by_name, case, cli


def says(project, words, exit_code=0):
    """As when a model behind the program changes: the source stays the same."""
    project.file("bot.sh", ". ./mood")
    project.file("mood", f"echo {words}; exit {exit_code}")


def test_a_run_that_names_every_case_is_the_one_reported(project):
    says(project, "fine")
    project.write(case("a", "bash bot.sh")).run()
    says(project, "broken", 1)
    project.run(cases=["a"])
    assert project.report()["readiness"] == "NOT_READY"


def test_require_current_fails_when_a_later_run_contradicts_the_reported_one(project):
    says(project, "fine")
    project.write(case("a", "bash bot.sh"), case("b")).run()
    says(project, "broken", 1)
    project.run(cases=["a"])
    done = cli("report", project.path, "--require-current")
    assert (done.returncode, "in the later run" in done.stderr) == (1, True)


def test_a_later_flag_outlasts_pruning_and_needs_all_the_cases_reviewers(project):
    says(project, "fine")
    project.write(case("a", "bash bot.sh", review={"should": "answer", "reviewers": 2}), case("b")).run()
    says(project, "Sorry, I cannot help with that.")
    flagged = project.run(cases=["a"])["run_id"]
    project.run(cases=["b"])
    assert cli("prune", project.path, "--keep", "1").returncode == 0
    for reviewer in ("example", "example 2"):
        assert project.report()["exit_code"] == 1
        project.annotate("a", "correct_refusal", run=flagged, reviewer=reviewer)
    assert project.report()["exit_code"] == 0


def test_accepting_a_failed_response_resolves_no_veto(project):
    says(project, "wrong")
    project.write(case("a", "bash bot.sh")).run()
    project.annotate("a", "defect")
    says(project, "connection lost", 1)
    project.run()
    project.annotate("a", "acceptable")
    says(project, "wrong in other words")
    report = project.run()
    assert (report["remediation"][0]["state"], report["readiness"]) == ("recheck", "USABLE_WITH_GAPS")


def test_accepting_after_a_partial_run_does_not_land_on_the_rejected_response(project):
    says(project, "wrong")
    project.write(case("a", "bash bot.sh"), case("b")).run()
    project.annotate("a", "defect", note="keep me")
    says(project, "right")
    later = project.run(cases=["a"])["run_id"]
    with pytest.raises(EvalsError, match=f"--run {later} to accept the new one"):
        project.annotate("a", "acceptable")
    project.annotate("a", "acceptable", run=later)
    [item] = project.run()["remediation"]
    assert (item["state"], item["notes"][0]["note"]) == ("resolved", "keep me")


def test_resume_finds_the_interrupted_run_behind_a_finished_partial_one(project):
    stops_the_runner = "test -e go || { kill -TERM $(cut -d' ' -f4 /proc/$PPID/stat); sleep 20; }"
    project.write(case("a"), case("b", stops_the_runner))
    assert cli("run", project.path).returncode == 143
    project.file("go", "")
    project.run(cases=["a"])
    assert cli("run", project.path, "--resume").returncode == 0
    assert project.report()["readiness"] == "READY"


def test_each_response_of_a_retried_shard_can_be_judged(project):
    project.write(case("a", "bash bot.sh"))
    for words in ("first", "second"):
        says(project, words)
        cli("run", project.path, "--shard", "1/1", "--run-id", "r")
    with pytest.raises(EvalsError, match=r"\(1, 3; 2, 4\)"):
        project.annotate("a", "defect")
    project.annotate("a", "defect", trial=2)
    reported = by_name(project.report())["a"]
    assert reported["trials"][1]["stdout"] == "second\n"
    assert reported["review"]["verdicts"][0]["response_id"] == reported["trials"][1]["response_id"]


def test_a_run_whose_records_are_gone_is_named(project):
    project.write(case("a")).run()
    emptied = project.run()["run_id"]
    for path in (project.bundle / "runs" / emptied).glob("*.jsonl"):
        path.write_text("")
    assert f"runs/{emptied}: has no records, so it is left out" in project.report()["warnings"]


def test_resuming_does_not_pass_what_a_later_run_failed(project):
    says(project, "DOWN")
    project.write(case("a", "bash bot.sh", blocked_when_stdout_contains="DOWN"), case("b")).run()
    says(project, "broken", 1)
    project.run(cases=["a"])
    says(project, "fine")
    done = cli("run", project.path, "--resume")
    assert (done.returncode, "a later run contradicts it" in done.stdout) == (1, True)
