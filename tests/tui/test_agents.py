"""An agent's steps as they arrive, and what differs between two of its trials."""

from tests.support import case
from tests.tui.driver import app_on

AGENT = """
n=$EVALS_TUI_TRIAL
call='"item": {"id": "1", "type": "command_execution", "command": "mend --way '$n' '$SERVICE_TOKEN'"'
echo '{"type": "item.started", '$call'}}'
until [ -e "$EVALS_TUI_FIXTURE_DIR/go" ]; do sleep 0.05; done
printf 'shared\\nway %s\\n' $n > app.py
echo '{"type": "item.completed", '$call', "exit_code": 0}}'
echo '{"type": "item.completed", "item": {"type": "agent_message", "text": "Done."}}'
echo '{"type": "turn.completed"}'
"""


async def test_steps_arrive_live_and_the_diff_tab_has_the_calls_and_lines_that_differ(project, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", "-".join(["Zq81", "mmT4", "pp0X"]))
    project.file("agent.sh", AGENT)
    agent = case("a", command=["bash", "{fixture}/agent.sh"], review={"transcript": True})
    project.write(agent, trial_setup={"workdir": True})
    async with app_on(project.path, settle=False) as ui:
        await ui.see("command_execution  running  mend --way 1 [masked]")
        assert "item.started" not in ui.text
        project.file("go", "")
        await ui.see("  READY  ")
        await ui.press("T")
        await ui.see("The calls differ", "mend --way 2", "- app.py: added way 2", "+ app.py: added way 1")
        assert "shared" not in ui.text and "words are the same" not in ui.text
