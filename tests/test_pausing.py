import time

from evals_tui.pausing import pausing
from evals_tui.workspace.workspace import Workspace
from tests.support import case


def test_reading_a_run_waits_for_the_moment_and_only_when_asked_to(project):
    project.write(case("a")).run()
    workspace, moment, asked = Workspace.open(project.path), time.monotonic() + 0.2, []
    with pausing(lambda: asked.append(True) or moment):
        assert workspace.summary(workspace.runs[0].id).passed == 1
    assert time.monotonic() >= moment
    asked.clear()
    workspace.summary(workspace.runs[0].id)
    assert not asked
