import shutil

from evals_tui.fixture.loading import load_fixture
from evals_tui.run.plan import PlannedCase, RunContext
from evals_tui.run.schedule import Schedule
from tests.support import case


def test_a_changed_case_runs_in_a_copied_folder_and_nothing_is_stored(project, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("BOT_TOKEN", "orchid-walrus")
    project.file("system.txt", "real ")
    project.write(case("a", "cat system.txt -; echo $BOT_TOKEN", {"stdout_contains": "real"}, stdin="old "))
    copy = shutil.copytree(project.folder, tmp_path_factory.mktemp("copy") / "skill")
    (copy / "system.txt").write_text("draft ")
    loaded, ended = load_fixture(copy / "eval.json"), []
    changed = PlannedCase.of(
        loaded.fixture, loaded.fixture.cases[0].model_copy(update={"stdin": "new "}), [1, 2]
    )
    Schedule(RunContext.of(loaded), [changed], 2, lambda trial, _: ended.append(trial)).run()
    assert [(trial.outcome, trial.stdout.excerpt) for trial in ended] == [
        ("FAIL", "draft new [masked]\n")
    ] * 2
    assert not project.bundle.exists() and not (copy / "evidence").exists()
