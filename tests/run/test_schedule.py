import pytest

from tests.support import case

ALONE = "mkdir busy && sleep 0.05 && echo $EVALS_TUI_CASE | tee -a order > out.txt && rmdir busy"


def meeting(name, other):
    """It passes only while the other runs too."""
    return case(name, f"touch {name}; until test -e {other}; do sleep 0.01; done", timeout_seconds=20)


def order(project):
    return "".join((project.folder / "order").read_text().split())


def test_cases_run_one_at_a_time_in_file_order(project):
    assert project.write(case("b", ALONE), case("a", ALONE)).run()["readiness"] == "READY"
    assert order(project) == "bbaa"


@pytest.mark.parametrize(("keys", "options"), [({}, {"jobs": 2}), ({"concurrency": 2}, {})])
def test_with_jobs_different_cases_overlap(project, keys, options):
    assert project.write(meeting("a", "b"), meeting("b", "a"), **keys).run(**options)["readiness"] == "READY"


def test_the_trials_of_one_case_never_overlap(project):
    assert project.write(case("a", ALONE), trials=3).run(jobs=4)["readiness"] == "READY"


def test_a_serial_case_runs_alone(project):
    project.write(case("a", ALONE), case("b", ALONE, serial=True), case("c", ALONE), trials=1)
    assert project.run(jobs=3)["readiness"] == "READY"
    assert order(project) == "abc"


def test_cases_that_share_an_artifact_path_never_overlap(project):
    paths = {"a": "out.txt", "b": "../skill/./out.txt", "c": "out.*", "d": "o*.txt"}
    cases = (case(name, ALONE, {"artifacts": [{"path": path}]}) for name, path in paths.items())
    assert project.write(*cases, trials=1).run(jobs=4)["readiness"] == "READY"
    assert order(project) == "abcd"
