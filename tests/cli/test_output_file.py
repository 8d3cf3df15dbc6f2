"""An earlier file at --output is never taken for this run's report, and nothing else is harmed."""

import json
import subprocess

import pytest

from evals_tui.cli.main import main
from tests.support import COMMAND, case


@pytest.fixture
def output(project, command):
    path = project.folder / "report.json"
    project.write(case("a"))
    assert command("run", "-o", path)[0] == 0
    return path


def test_a_rejected_fixture_leaves_no_earlier_report(project, command, output):
    project.write(case("a"), eval_kind=None)
    assert command("run", "-o", output)[0] == 2
    assert not output.exists()


def test_bad_usage_leaves_no_earlier_report(project, output):
    with pytest.raises(SystemExit):
        main(["run", str(project.path), "--jobs", "0", f"--output={output}"])
    assert not output.exists()


def test_a_failed_report_command_leaves_no_earlier_report(command, output):
    assert command("report", "--run", "other", "-o", output)[0] == 2
    assert not output.exists()


@pytest.mark.parametrize("slip", ["", ","])
def test_a_fixture_is_never_overwritten(project, command, slip):
    project.write(case("a", "echo readiness", {"stdout_contains": "readiness"}))
    text = project.path.read_text() + slip
    project.path.write_text(text)
    assert "is a fixture" in command("run", "-o", project.path)[1]
    with pytest.raises(SystemExit):
        main(["run", "-o", str(project.path)])
    assert project.path.read_text() == text


def test_verdicts_are_never_overwritten(project, command, output):
    project.annotate("a", "defect", note="readiness")
    [verdicts] = project.bundle.glob("reviews/*")
    assert command("report", "-o", verdicts)[0] == 2
    assert project.report()["readiness"] == "NOT_READY"


def test_an_output_that_cannot_be_written_exits_2_and_keeps_the_run(project, command):
    project.write(case("a"))
    code, error = command("run", "-o", project.path / "report.json", "--report-only")
    assert code == 2 and "can't be written" in error
    assert project.report()["readiness"] == "READY"


def test_dev_stdout_may_lead_to_a_file(project, output):
    with output.open("w") as file:
        subprocess.run([*COMMAND, "report", project.path, "-o", "/dev/stdout"], stdout=file, check=True)
    assert json.JSONDecoder().raw_decode(output.read_text())[0]["readiness"] == "READY"
