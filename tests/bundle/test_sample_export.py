"""The first release ran the sample project in a git checkout, and wrote the zip. Never write it again."""

import json
import shutil

from evals_tui.workspace.unpacking import unpack
from tests.export.sharing import command, succeed
from tests.support import REPOSITORY, Project, git

SAMPLE = REPOSITORY / "tests" / "samples" / "export-v1"
REVIEWS = {"hours": ("accepted", ""), "kill-a-process": ("rejected", "A process is meant.")}


def reviews_in(report):
    return {c["name"]: (c["review"]["status"], c["review"]["verdicts"][0]["note"]) for c in report["cases"]}


def test_it_opens_whole_with_its_verdicts():
    assert (
        "intact (1 run, 4 trials, 2 verdict records, 1 blob)"
        in succeed("verify", SAMPLE / "evidence.zip").out
    )
    assert reviews_in(json.loads(command("report", unpack(SAMPLE / "evidence.zip"), "--json").out)) == REVIEWS


def test_it_is_current_while_nothing_has_changed(tmp_path):
    project = Project(shutil.copytree(SAMPLE / "project", tmp_path / "project"))
    git(project.folder, "init")
    git(project.folder, "add", ".")
    succeed("merge", SAMPLE / "evidence.zip", "--into", project.bundle)
    project.annotate("kill-a-process", "acceptable", overrule=True, note="For this test.")
    succeed("report", project.path, "--require-current")
    assert project.run()["readiness"] == "READY"  # The responses have the same ids today.
    project.file("bot.sh", "true")
    assert command("report", project.path, "--require-current").code == 1
