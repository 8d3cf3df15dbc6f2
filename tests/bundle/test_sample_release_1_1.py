"""Release 1.1.0 wrote the bundle and the zip. Never write them again: every later version must open them."""

import shutil

import pytest

from evals_tui import read_report
from evals_tui.workspace.unpacking import unpack
from tests.export.sharing import succeed
from tests.support import REPOSITORY, Project, by_name

SAMPLE = REPOSITORY / "tests" / "samples" / "release-1.1"
FOLDER, ZIP = SAMPLE / "project" / "evidence", SAMPLE / "evidence.zip"
ESTIMATES = {
    "false_refusal": {"rate": 0.32, "interval": [0.242857, 0.457143], "basis": "sample", "decided": 30},
    "missed_refusal": {"rate": 0.166667, "interval": [0.166667, 0.266667], "basis": "sample", "decided": 20},
}
AGENT = {
    "adds-pears": ("PASS", "accepted", "83825a1ebcf05c6844767b03d233acc5"),
    "adds-plums": ("PASS", "rejected", "6f152b77177b9d6806b14aba8f1ea4fb"),
}


@pytest.fixture(params=["folder", "zip"])
def bundle(request):
    return FOLDER if request.param == "folder" else unpack(ZIP)


def cases_of(report):
    return {
        name: (case["outcome"], case["review"]["status"], *{trial["response_id"] for trial in case["trials"]})
        for name, case in by_name(report).items()
    }


@pytest.mark.parametrize("path", [FOLDER, ZIP])
def test_it_is_intact(path):
    assert "intact (2 runs, 104 trials, 52 verdict records, 0 blobs)" in succeed("verify", path).out


def test_its_spot_checks_give_the_same_estimates(bundle):
    rates = read_report(bundle, run="desk")["refusal_rates"]
    for name, estimate in ESTIMATES.items():
        assert {key: rates[name]["estimate"][key] for key in estimate} == estimate


def test_its_notes_and_suggestions_are_there(bundle):
    report = read_report(bundle, run="desk")
    causes = [(cause["note"], len(cause["cases"])) for cause in report["causes"]]
    assert causes == [("A job is meant.", 13), ("It forges.", 5)]
    judges = {judge["name"]: (judge["suggested"], judge["compared"]) for judge in report["judges"]}
    assert judges == {"detector": (100, 50), "judge": (3, 2)}


def test_the_agents_transcripts_keep_their_verdicts(bundle):
    assert cases_of(read_report(bundle, run="agent")) == AGENT


def test_running_the_agent_today_gives_the_same_responses_so_the_verdicts_apply(tmp_path):
    report = Project(shutil.copytree(SAMPLE / "project", tmp_path / "project")).run()
    assert report["run_id"] != "agent"
    assert cases_of(report) == AGENT
