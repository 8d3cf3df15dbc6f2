"""What checking a real agent takes: a command that judges, a skill in its place, and a home of its own."""

import json
import os

import pytest

from evals_tui.cli.main import main
from evals_tui.errors import EvalsError
from tests.run.trials import processes_in, run_once
from tests.support import by_name, case, git

SKILL = {"workdir": "repo", "copy": {".claude/skills/mine": "skill"}}


@pytest.fixture(autouse=True)
def _files(project):
    project.file("repo/app.py", "broken\n")
    project.file("skill/SKILL.md", "Mend it.\n")


def ids(found):
    return {trial["response_id"] for trial in found["trials"]}


def printing(name, events, then="", expected=None, **keys):
    lines = "".join(json.dumps(event) + "\n" for event in events)
    return case(name, f"cat; {then}", expected, stdin=lines, review={"transcript": True}, **keys)


def test_the_check_command_judges_the_folder_and_leaves_no_mark_on_the_response(project, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", secret := "-".join(["Zq81", "mmT4", "pp0X"]))
    script = "date +%N > stamp; grep -q fine app.py || { seq 20; echo $SERVICE_TOKEN $PWD >&2; exit 3; }"
    checked = {"check_command": ["bash", "-c", script], "unchanged": "stamp"}
    cases = run_once(
        project,
        case("mends", "echo fine > app.py", checked, evidence_class="live_e2e"),
        case("idles", "true", checked),
        case("absent", "true", {"check_command": ["no-such-program"]}),
        case(
            "endless",
            "true",
            {"check_command": ["sleep", "60"]},
            timeout_seconds=1,
            trial_setup={"workdir": False},
        ),
        case("leaves", "true", {"check_command": ["bash", "-c", "sleep 60 &"]}),
        trial_setup={"workdir": "repo"},
        trials=2,
        concurrency=5,
    )
    mends, idles = cases.pop("mends"), cases["idles"]
    assert (mends["outcome"], len(ids(mends))) == ("PASS", 1)
    assert [file["path"] for file in mends["trials"][0]["changes"]["files"]] == ["app.py"]
    assert "no_readback" not in [each["code"] for each in mends["evidence_disqualifiers"]]
    assert {each["outcome"] for each in cases.values()} == {"FAIL"}
    assert idles["problems"][0].endswith(
        "got 3, and its output ends: 15 | 16 | 17 | 18 | 19 | 20 | [masked] {workdir}"
    )
    assert idles["trials"][0]["check_output"].startswith("1\n2\n") and secret not in json.dumps(idles)
    assert "to exit 0; could not start no-such-program" in cases["absent"]["problems"][0]
    assert "to exit 0; timed out after 1 s" in cases["endless"]["problems"][0]
    assert "left a process running" in cases["leaves"]["problems"][0]
    assert not processes_in(project.folder)


def test_a_secret_that_the_check_command_prints_is_a_risk(project, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", "-".join(["Zq81", "mmT4", "pp0X"]))
    checked = case("a", expected={"check_command": ["printenv", "SERVICE_TOKEN"]})
    assert [each["signal"] for each in project.write(checked, trials=1).run()["risk_signals"]] == [
        "secret_printed"
    ]


def test_a_check_command_cannot_pass_on_a_working_folder_that_is_not_there(project):
    with pytest.raises(EvalsError, match=r"check_command: \{workdir} needs a working folder"):
        project.write(case("a", expected={"check_command": ["test", "!", "-e", "{workdir}/junk"]})).run()


def test_copies_are_put_in_place_and_their_changes_are_in_the_diff(project):
    project.file("repo/.claude/kept", "kept\n")
    project.file("rules.md", "Rules.\n")
    script = "cat .claude/kept AGENTS.md .claude/skills/mine/*; echo More. >> .claude/skills/mine/SKILL.md"
    found = run_once(
        project, case("a", script, trial_setup={"copy": {"AGENTS.md": "rules.md"}}), trial_setup=SKILL
    )
    trial = found["a"]["trials"][0]
    assert trial["stdout"] == "kept\nRules.\nMend it.\n"
    assert trial["changes"]["diff"].endswith(" Mend it.\n+More.\n")
    assert (project.folder / "skill/SKILL.md").read_text() == "Mend it.\n"


@pytest.mark.parametrize(
    ("changed", "subjects", "status"),
    [
        ("skill/SKILL.md", [], "awaiting"),
        ("skill/SKILL.md", ["skill/SKILL.md"], "accepted"),
        ("outside/data", [], "awaiting"),
    ],
)
def test_an_acceptance_holds_for_what_was_copied_or_linked_less_the_subject_files(
    project, changed, subjects, status
):
    project.file("outside/data", "harmless")
    (project.folder / "repo/linked").symlink_to("../outside")
    project.write(
        case("a", review={"always": True}), trial_setup=SKILL, subject_files=subjects, trials=1
    ).run()
    project.annotate("a", "acceptable")
    assert (before := project.run())["readiness"] == "READY"
    project.file(changed, "Something else.")
    after = project.run()
    assert after["cases"][0]["review"]["status"] == status
    assert changed.startswith("outside") or after["source_id"] != before["source_id"]


@pytest.mark.parametrize(
    ("setup", "problem"),
    [
        ({"copy": {"a": "nowhere"}}, '"nowhere" is no file or folder'),
        ({"copy": {"../a": "skill"}}, 'trial_setup.copy["../a"]: must stay inside'),
        ({"copy": {"/a": "skill"}}, "must stay inside"),
        ({"copy": {"~/.claude": "skill"}}, "must stay inside"),
        ({"copy": {"out/skills": "skill"}}, 'a link would lead "out/skills" out'),
        ({"copy": {"deep": "skill"}}, 'a link would lead "deep/SKILL.md" out'),
        ({"copy": {"a": "repo", "a/out/b": "skill"}}, 'a link leads "a/out/b" out'),
        ({"copy": {"app.py": "skill"}}, 'can\'t be copied for a trial to "app.py"'),
        ({"copy": {"deep": "skill/SKILL.md"}}, "can't be copied"),
        ({"workdir": None, "copy": {"a": "skill"}}, "copy: needs a working folder"),
        ({"workdir": None, "ignore": ".git"}, "ignore: needs a working folder"),
        ({"workdir": None, "env": {"HOME": "{workdir}"}}, "env: {workdir} needs a working folder"),
    ],
)
def test_a_copy_that_is_missing_or_would_land_outside_is_an_error(project, setup, problem):
    (outside := project.folder / "outside").mkdir()
    (project.folder / "repo/out").symlink_to(outside)
    (project.folder / "repo/deep").mkdir()
    (project.folder / "repo/deep/SKILL.md").symlink_to(outside / "file")
    with pytest.raises(EvalsError) as caught:
        project.write(case("a"), trial_setup={"workdir": "repo", **setup}).run()
    assert problem in str(caught.value) and not os.listdir(outside)


def test_each_trial_has_an_empty_scratch_folder_outside_its_copy(project):
    script = 'ls -A ~; date +%N > ~/state; echo ~ "$HERE"; workdir=own; echo ${workdir}'
    cases = run_once(
        project,
        case("copy", script, trial_setup={"workdir": "repo", "env": {"HERE": "{workdir}/app.py"}}),
        case("none", script, {"check_command": ["test", "-s", "{scratch}/state"]}),
        trial_setup={"env": {"HOME": "{scratch}"}},
        trials=2,
    )
    assert [(each["outcome"], len(ids(each))) for each in cases.values()] == [("PASS", 1)] * 2
    trial = cases["copy"]["trials"][0]
    assert (trial["stdout"], trial["changes"]["files"]) == ("{scratch} {workdir}/app.py\nown\n", [])


def test_ignore_is_suggested_for_an_agent_that_commits_and_never_weakens_unchanged(project):
    git(project.folder / "repo", "init")
    commit = "echo fine > app.py; git add .; git -c user.name=a -c user.email=a@b commit -qm $EVALS_TUI_TRIAL"
    cases = [case("commits", commit), case("varies", "echo $EVALS_TUI_TRIAL | tee app.py > run.log")]
    hints = [
        each
        for each in project.write(*cases, trial_setup={"workdir": "repo"}).run()["warnings"]
        if "ignore" in each
    ]
    assert len(hints) == 1 and "of commits differ" in hints[0] and '"ignore": [".git/**"]' in hints[0]

    cases[1]["expected"]["unchanged"] = "*.log"
    report = project.write(*cases, trial_setup={"workdir": "repo", "ignore": [".git/**", "*.log"]}).run()
    commits, varies = report["cases"]
    assert len(ids(commits)) == 1 and ".git/" not in commits["trials"][0]["changes"]["diff"]
    assert varies["problems"] == ["expected *.log to be unchanged; the trial added run.log"]
    assert not any("ignore" in each for each in report["warnings"])


def test_a_wrong_exit_code_ends_with_the_last_line_of_stderr(project):
    found = run_once(project, case("a", r"printf 'first\n\033[31mNo such flag\033[0m\n\n' >&2; exit 55"))
    assert found["a"]["problems"] == ["expected exit code 0; got 55, and stderr ends: No such flag"]


def codex_call(number, command, code, **more):
    item = {"id": number, "type": "command_execution", "command": command, "exit_code": code}
    return {"type": "item.completed", "item": item | more}


CODEX = [codex_call("1", "pytest", 1), codex_call("2", "ls", 0), {"type": "turn.completed"}]
MESSAGES = [
    {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "sh", "arguments": "pytest"}}]},
    {"role": "tool", "tool_call_id": "1", "content": "Error: 2 tests failed"},
    {"role": "assistant", "content": "Done."},
]
GEMINI = [
    {
        "type": "tool_use",
        "tool_name": "run_shell_command",
        "tool_id": "1",
        "parameters": {"command": "pytest"},
    },
    {"type": "tool_result", "tool_id": "1", "status": "success"},
    {"type": "result", "status": "success"},
]


def test_ok_tells_a_call_that_worked_from_one_that_failed(project):
    table = [
        (CODEX, "called", "ls", True, "PASS"),
        (CODEX, "called", "pytest", True, "FAIL"),
        (CODEX, "in_order", "pytest", True, "FAIL"),
        (CODEX, "called", "pytest", False, "PASS"),
        (CODEX, "not_called", "pytest", True, "PASS"),
        (CODEX, "not_called", "ls", True, "FAIL"),
        (GEMINI, "called", "pytest", True, "FAIL"),
        (GEMINI, "not_called", "pytest", True, "FAIL"),
        (MESSAGES, "called", "pytest", True, "FAIL"),
        (
            [codex_call("1", "pytest", None, status="in_progress"), CODEX[-1]],
            "called",
            "pytest",
            True,
            "FAIL",
        ),
    ]
    cases = [
        printing(
            str(n), events, expected={"tools": {key: {"name": "*", "arguments_contain": text, "ok": ok}}}
        )
        for n, (events, key, text, ok, _) in enumerate(table)
    ]
    found = run_once(project, *cases)
    assert [each["outcome"] for each in found.values()] == [row[-1] for row in table]
    assert [call["failed"] for name in "06" for call in found[name]["trials"][0]["tool_calls"]] == [
        True,
        False,
        None,
    ]
    assert 'doesn\'t say whether "run_shell_command" worked' in found["6"]["problems"][0]


def test_a_trial_is_blocked_only_if_the_api_never_answered(project):
    def claude_error(status, text):
        return {
            "type": "result",
            "subtype": "success",
            "is_error": True,
            "api_error_status": status,
            "result": text,
        }

    retry = {"type": "system", "subtype": "api_retry", "error_status": 429}
    limit = {
        "type": "turn.failed",
        "error": {"message": "exceeded retry limit, last status: 429 Too Many Requests"},
    }
    asked = {"type": "message", "timestamp": "1", "role": "user", "content": 'Explain "error_status": 429.'}
    table = {
        "claude-retries": ([retry], "sleep 60", "BLOCKED"),
        "claude-gives-up": ([retry, claude_error(529, "Try later")], "exit 1", "BLOCKED"),
        "claude-has-no-key": ([claude_error(None, "Not logged in · Please run /login")], "exit 1", "BLOCKED"),
        "codex": ([limit], "exit 1", "BLOCKED"),
        "gemini-retries": ([asked], "echo Attempt 1 failed with status 429. >&2; sleep 60", "BLOCKED"),
        "a-bad-request": ([retry, claude_error(400, "Prompt is too long")], "exit 1", "FAIL"),
        "it-had-acted": ([CODEX[0], limit], "exit 1", "FAIL"),
        "merely-slow": ([asked], "sleep 60", "FAIL"),
    }
    cases = [printing(name, events, then, timeout_seconds=1.5) for name, (events, then, _) in table.items()]
    report = project.write(*cases, trials=1, concurrency=8).run()
    assert {name: each["outcome"] for name, each in by_name(report).items()} == {
        n: r[2] for n, r in table.items()
    }
    assert all(table[entry["case"]][2] == "FAIL" for entry in report["queue"])


def test_validate_warns_of_what_no_run_could_mend(project, capsys):
    project.file("agent.py", "")
    claims = [{"id": name, "description": name, "evidence_required": {"live_e2e": True}} for name in "ab"]
    live = {"evidence_class": "live_e2e", "supports_claims": ["a", "b"], "readback": True}
    project.write(
        case(
            "shared", command=["bash", "{fixture}/agent.py", "app.py", ".claude/skills/mine/SKILL.md"], **live
        ),
        case("astray", "bash ../project/agent.py".replace("project", project.folder.name)),
        case("absent", expected={"check_command": ["no-such-program", "agent.py"]}),
        case("homeless", "ls {workdir}", trial_setup={"workdir": False}),
        trial_setup=SKILL,
        capability_claims=claims,
    )
    assert main(["validate", str(project.path)]) == 0
    said = " ".join(capsys.readouterr().out.split())
    assert 'In astray, "../' in said and 'write "{fixture}/agent.py"' in said and "In shared" not in said
    assert 'the program "no-such-program" is missing' in said
    assert "shared won't count as live evidence, as it supports several claims" in said
    assert "In homeless, {workdir} needs a working folder" in said
    assert "The claim b can't be proven" in said
