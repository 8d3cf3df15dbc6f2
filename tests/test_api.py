import json

import pytest

import evals_tui
from tests.support import case


def test_the_interface_is_these_names():
    assert evals_tui.__all__ == ["EvalsError", "annotate", "load_fixture", "read_report", "run_fixture"]
    assert not hasattr(evals_tui, "Workspace")


def test_load_run_annotate_and_report(project, tmp_path):
    path, bundle = str(project.write(case("a"), case("b", "echo b")).path), str(tmp_path / "elsewhere")
    assert evals_tui.load_fixture(path) == json.loads(project.path.read_text())
    report = evals_tui.run_fixture(path, bundle=bundle, label="first")
    assert (report["readiness"], report["bundle"]) == ("READY", bundle)
    assert json.loads(json.dumps(report)) == report
    evals_tui.annotate(bundle, "a", "defect", note="Mend it.")
    assert evals_tui.read_report(bundle, run="first")["remediation"][0]["case"] == "a"
    assert evals_tui.run_fixture(path, cases=["b"])["scope"] == "partial"


def test_mistakes_are_evals_errors(project):
    project.write(case("a"), eval_kind=None)
    with pytest.raises(evals_tui.EvalsError, match="trivial_case"):
        evals_tui.load_fixture(project.path)
    with pytest.raises(evals_tui.EvalsError, match="jobs"):
        project.run(jobs=0, explore=True)
    assert project.run(explore=True)["scope"] == "exploratory"
