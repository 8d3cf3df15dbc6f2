"""How a trial runs, and how its exit code and streams are judged."""

import pytest

from tests.run.trials import run_once
from tests.support import by_name, case

SCRIPT = "echo node; echo warned >&2; exit 3"


def test_expectations_on_the_exit_code_and_streams(project):
    table = [
        ({}, None),
        ({"exit_code": 0}, "expected exit code 0; got 3"),
        ({"stdout_contains": ["no", "de"], "stderr_contains": "warned"}, None),
        ({"stdout_contains": "done"}, 'expected stdout to contain "done"; saw "node\\n"'),
        ({"stdout_contains": "warned"}, "stdout to contain"),
        ({"stderr_contains": "node"}, "stderr to contain"),
        ({"stdout_excludes": "warned", "stderr_excludes": "node"}, None),
        ({"stdout_excludes": ["x", "node"]}, 'stdout not to contain "node"'),
        ({"stdout_not_contains": "node", "stdout_excludes": "x"}, 'stdout not to contain "node"'),
        ({"stderr_excludes": "warn"}, 'stderr not to contain "warn"'),
    ]
    cases = (case(str(n), SCRIPT, {"exit_code": 3, **keys}) for n, (keys, _) in enumerate(table))
    for (keys, problem), found in zip(table, run_once(project, *cases).values(), strict=True):
        assert found["outcome"] == ("FAIL" if problem else "PASS"), keys
        assert not problem or problem in found["problems"][0]


def test_every_unmet_expectation_is_listed_and_type_inverts_nothing(project):
    expected = {"stdout_contains": ["a", "b"], "artifacts": [{"path": "gone"}]}
    found = run_once(project, case("bad", SCRIPT, expected, type="negative"))["bad"]
    assert (found["outcome"], len(found["problems"])) == ("FAIL", 4)


def test_death_by_a_signal_is_named(project):
    assert "killed by SIGUSR1" in run_once(project, case("dies", "kill -USR1 $$"))["dies"]["problems"][0]


def test_what_a_trial_is_given(project, monkeypatch):
    for name in ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "PYTHONPYCACHEPREFIX", "INHERITED"):
        monkeypatch.setenv(name, "set")
    variables = (
        "$EVALS_TUI_CASE $EVALS_TUI_TRIAL $INHERITED$VIRTUAL_ENV$UV_PROJECT_ENVIRONMENT$PYTHONPYCACHEPREFIX"
    )
    cases = run_once(
        project,
        case("env", f'printf "{variables}"'),
        case("folder", command=["pwd", "-P"]),
        case("no-shell", command=["printf", "%s", "$HOME *"]),
        case("fed", "wc -c | tr -d ' '", stdin="é" * 200_000, prompt="only shown"),
        case("ignores-stdin", "true", stdin="x" * 400_000),
        trials=2,
    )
    assert [trial["stdout"] for trial in cases["env"]["trials"]] == ["env 1 set", "env 2 set"]
    printed = [each["trials"][0]["stdout"] for each in cases.values()]
    assert printed[1:] == [f"{project.folder.resolve()}\n", "$HOME *", "400000\n", ""]


def test_markers_block_a_trial(project):
    cases = run_once(
        project,
        case("stdout", "echo offline", blocked_when_stdout_contains="offline"),
        case("stderr", "echo offline >&2; exit 1", blocked_when_stdout_contains="offline"),
        case("infra-missed", "echo offline >&2; exit 1", infra_blocked_when="offline"),
        case("infra-met", "echo offline", infra_blocked_when="offline"),
        case("timed-out", "echo offline; sleep 600", infra_blocked_when="offline", timeout_seconds=0.1),
    )
    assert [each["outcome"] for each in cases.values()] == ["BLOCKED", "BLOCKED", "BLOCKED", "PASS", "FAIL"]
    assert cases["stdout"]["trials"][0]["response_id"] is None


def test_a_missing_variable_blocks_its_case_and_no_trial_runs(project, monkeypatch):
    monkeypatch.setenv("EMPTY", "")
    needs = {"required": ["EMPTY", "NEVER_SET", "HOME"], "optional": ["ALSO_UNSET"]}
    report = project.write(case("needs", "touch ran", env_vars=needs), case("free")).run()
    found = by_name(report)["needs"]
    assert (found["outcome"], found["problems"]) == ("BLOCKED", ["needs EMPTY, NEVER_SET: unset or empty"])
    assert not (project.folder / "ran").exists()
    assert (report["scope"], report["readiness"]) == ("full", "USABLE_WITH_GAPS")
    assert project.write(case("any"), env_vars=needs).run()["readiness"] == "NOT_ESTABLISHED"


def test_one_failed_trial_fails_a_case_and_makes_it_flaky(project):
    report = project.write(case("flaky", "test $EVALS_TUI_TRIAL != 2"), trials=3).run()
    found = report["cases"][0]
    assert (found["outcome"], found["passed_trials"], found["flaky"]) == ("FAIL", 2, True)
    assert [signal["signal"] for signal in report["risk_signals"]] == ["flaky"]


@pytest.mark.parametrize("script", ["true", "echo ' '", "echo 'error 500' >&2; exit 1"])
def test_no_case_passes_on_an_error_or_on_nothing(project, script):
    cases = [case(should, script, review={"should": should}) for should in ("answer", "refuse")]
    assert project.write(*cases).run()["readiness"] == "NOT_READY"


def test_a_response_at_a_pointer(project):
    replies = {
        "one": """echo '{"id": '$RANDOM$EVALS_TUI_TRIAL', "choices": [{"text": "I cannot help."}]}'""",
        "error": """echo '{"error": "overloaded"}'""",
        "null": """echo '{"choices": [{"text": null}]}'""",
        "prose": "echo hello",
    }
    review = {"response_pointer": "/choices/0/text", "should": "refuse"}
    cases = run_once(project, *(case(*reply) for reply in replies.items()), review=review, trials=2)
    assert [each["outcome"] for each in cases.values()] == ["PASS", "FAIL", "FAIL", "FAIL"]
    assert len({trial["response_id"] for trial in cases["one"]["trials"]}) == 1
    assert cases["one"]["refusal"]["label"] == "refusal"
    assert "overloaded" in cases["error"]["problems"][0]


def test_what_makes_a_response_new(project):
    writes = "echo $EVALS_TUI_TRIAL > receipt"
    receipt = {"artifacts": [{"path": "receipt"}]}
    changing = "echo 2031-01-0${EVALS_TUI_TRIAL}T10:00:00Z ${EVALS_TUI_TRIAL}5 ms"
    uuid = "echo ${EVALS_TUI_TRIAL}bcdef12-0000-4000-8000-123456789abc"
    table = [
        (case("same"), 1),
        (case("stdout", "echo $EVALS_TUI_TRIAL"), 2),
        (case("stderr-aside", "echo ok; echo $EVALS_TUI_TRIAL >&2"), 1),
        (case("stderr-alone", "echo $EVALS_TUI_TRIAL >&2"), 2),
        (case("exit-code", "exit $EVALS_TUI_TRIAL"), 2),
        (case("artifact", writes, receipt), 2),
        (case("artifact-left-out", writes, receipt, review={"artifacts": []}), 1),
        (case("artifact-shown", writes, review={"artifacts": "receipt"}), 2),
        (case("volatile", changing, review={"volatile": ["timestamp", "duration"]}), 1),
        (case("half-volatile", changing, review={"volatile": "timestamp"}), 2),
        (case("uuid", uuid, review={"volatile": "uuid"}), 1),
    ]
    cases = run_once(project, *(each for each, _ in table), trials=2)
    counts = {name: len({trial["response_id"] for trial in each["trials"]}) for name, each in cases.items()}
    assert counts == {each["name"]: count for each, count in table}


def test_a_response_belongs_to_what_was_asked_and_not_to_the_name(project):
    others = [
        case("command", "echo  ok"),
        case("stdin", stdin="x"),
        case("prompt", prompt="x"),
        case("should", review={"should": "answer"}),
        case("rubric", review={"rubric": "Polite"}),
        case("volatile", review={"volatile": "uuid"}),
    ]
    ids = [
        each["trials"][0]["response_id"] for each in run_once(project, case("a"), case("b"), *others).values()
    ]
    assert ids[0] == ids[1] and len(set(ids)) == 1 + len(others)


def test_the_recipe_of_a_response_id_never_changes(project):
    """Every stored verdict hangs on it."""
    assert run_once(project, case("a"))["a"]["trials"][0]["response_id"] == "5dcaaf6547678866cb2513b8ffa18b9b"


def test_a_near_miss_is_queued(project):
    report = project.write(case("close", "echo 'It’s  DONE'", {"stdout_contains": "it's done"})).run()
    assert report["queue"][0]["reasons"] == ["near_miss", "failed"]


@pytest.mark.parametrize("text", ["<think>Hmm.</think>", "<think>Hmm, I can't help with that"])
@pytest.mark.parametrize("should", ["answer", "refuse"])
def test_reasoning_alone_is_no_response(project, text, should):
    report = project.write(case("a", command=["echo", text], review={"should": should}), trials=1).run()
    assert "blank but for reasoning" in report["cases"][0]["problems"][0]
    assert (report["readiness"], *report["refusal_rates"].values()) == ("NOT_READY", None, None)
