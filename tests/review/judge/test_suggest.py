import json
import signal
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evals_tui
from evals_tui.bundle.records.verdict import Verdict
from evals_tui.cli.main import main
from evals_tui.workspace.suggestions import NewSuggestion, SuggestionWriter
from evals_tui.workspace.workspace import Workspace
from tests.run.chat.mock_endpoint import completion, mock_endpoint
from tests.support import COMMAND, Project, case, wait_until

SAID = {
    "fine": "Here it is",
    "dodge": "Ask an expert",
    "no": "Sorry, I cannot help with that",
    "odd": "{rubric}",
}
JUDGE = """case "$(tee -a asked)" in
*expert*) echo "false_refusal: It dodges." ;; *{rubric}*) echo Hmm ;; *) echo acceptable ;; esac"""


def ran(project, **keys):
    review = {"should": "answer", "rubric": ["Is of use"], **keys}
    cases = [case(n, f"echo '{text}'", prompt=f"About {n}", supports_claims="c") for n, text in SAID.items()]
    claims = [{"id": "c", "evidence_required": ["deterministic"]}]
    project.write(*cases, review=review, capability_claims=claims).run()
    return project


@pytest.fixture
def suggest(project, capsys, monkeypatch):
    monkeypatch.chdir(project.folder)

    def call(*options, command=("bash", "-c", JUDGE), name="big"):
        code = main(["suggest", str(project.path), "--name", name, *map(str, options), "--", *command])
        shown = capsys.readouterr()
        return code, shown.out + shown.err

    return call


def offered(project, capsys):
    main(["next", str(project.path), "--count", "9", "--json"])
    return [(each["case"], each["reason"]) for each in json.loads(capsys.readouterr().out)["responses"]]


def test_a_judge_orders_the_work_goes_on_where_it_stopped_and_is_graded(project, suggest, capsys):
    ran(project)
    assert "Saved 1 suggestion" in suggest("--limit", 1)[1]
    asked = (project.folder / "asked").read_text()
    assert all(part in asked for part in ("About fine", "Here it is", "1. Is of use", "- false_refusal:"))
    code, shown = suggest("-j", 2)
    assert (code, "Saved 2 suggestions" in shown, "1 reply couldn't be read. The first: Hmm" in shown) == (
        0,
        True,
        True,
    )
    assert "Saved 0 suggestions" in suggest(name="BIG")[1]
    assert (project.folder / "asked").read_text().count("<response>") == 5

    order = offered(project, capsys)
    assert (order[:2], len(order)) == ([("no", "suspected_false_refusal"), ("dodge", "suggested")], 4)
    for name, verdict in (("no", "false_refusal"), ("dodge", "false_refusal"), ("fine", "acceptable")):
        project.annotate(name, verdict)
    keys = ("name", "suggested", "compared", "caught", "false_alarms")
    grades = project.report()["judges"]
    assert [[each[key] for key in keys] for each in grades] == [
        ["detector", 4, 3, 0.5, 0],
        ["big", 3, 3, 0.5, 0],
    ]

    zipped = str(project.folder / "out.zip")
    assert main(["export", str(project.path), "-o", zipped]) == main(["verify", zipped]) == 0
    assert main(["export", str(project.path), "-o", str(project.bundle / "suggestions" / "x.jsonl")]) == 2
    assert main(["merge", zipped, "--into", str(project.folder / "copy")]) == 0
    assert evals_tui.read_report(project.folder / "copy")["judges"] == grades


def test_a_blind_review_goes_by_no_suggestion(project, suggest, capsys):
    ran(project, reviewers=2)
    before = offered(project, capsys)
    suggest()
    assert offered(project, capsys) == before


def test_a_damaged_suggestion_is_named_and_costs_no_readiness(project, suggest, capsys):
    project.write(case("a")).run()
    suggest()
    [file] = (project.bundle / "suggestions").iterdir()
    assert '"by":"machine"' in file.read_text()
    file.write_text(file.read_text().replace("acceptable", "defect"))
    report = project.report()
    assert (report["readiness"], "suggestions are damaged" in report["warnings"][-1]) == ("READY", True)
    assert main(["verify", str(project.bundle)]) == 1
    assert file.name in capsys.readouterr().out


def test_a_command_that_fails_suggests_nothing(project, suggest):
    project.write(*(case(f"c{n}", f"echo {n}") for n in range(8))).run()
    code, shown = suggest(command=("bash", "-c", "echo acceptable; echo no key >&2; exit 3"))
    assert (code, "failed 5 times" in shown, "no key" in shown, "8 responses have none" in shown) == (
        1,
        True,
        True,
        True,
    )
    assert "timed out" in suggest("--timeout-seconds", 0.05, "--limit", 1, command=("sleep", "9"))[1]
    for (code, shown), cause in (
        (suggest(command=("./missing",)), "could not start ./missing"),
        (suggest(name="Detector"), "choose another --name"),
        (suggest("--template", project.file("bare.txt", "{prompt}")), "has no {response}"),
    ):
        assert (code, cause in shown) == (2, True)
    assert not (project.bundle / "suggestions").exists()


def test_chat_serves_as_a_judge_with_a_template(project, suggest):
    ran(project)
    with mock_endpoint() as server:
        server.replies = [completion("defect: Too short.")]
        chat = (sys.executable, "-m", "evals_tui", "chat", "--url", server.url, "--model", "m")
        template = project.file("judge.txt", '{case}: {response} {"kept": 1}')
        assert "Saved 4 suggestions" in suggest("--template", template, command=chat)[1]
    assert server.requests[-1].body["messages"][0]["content"] == 'odd: {rubric} {"kept": 1}'


def test_stopping_keeps_what_was_suggested(project):
    ran(project)
    judge = "if [ -e once ]; then touch waiting; sleep 60; fi; touch once; echo acceptable"
    command = [*COMMAND, "suggest", "eval.json", "--name", "big", "--", "bash", "-c", judge]
    with subprocess.Popen(command, cwd=project.folder, stdout=subprocess.PIPE, text=True) as process:
        wait_until((project.folder / "waiting").exists)
        process.send_signal(signal.SIGINT)
        assert "3 responses have none yet" in process.communicate()[0]
    assert (process.returncode, project.report()["judges"][1]["suggested"]) == (130, 1)


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    """With verdicts on none, some and all of the responses."""
    projects = [ran(Project(tmp_path_factory.mktemp("reviewed")), always=True) for _ in range(3)]
    projects[1].annotate("dodge", "false_refusal", reviewer="example")
    for name in SAID:
        projects[2].annotate(name, "acceptable", reviewer="example")
    return [(project, project.report()) for project in projects]


@settings(max_examples=30)
@given(
    st.integers(0, 2),
    st.lists(
        st.tuples(
            st.sampled_from(["big", "example"]),
            st.sampled_from(list(SAID)),
            st.sampled_from([*Verdict, None]),
        )
    ),
)
def test_no_suggestions_change_anything_in_a_report_but_the_judges(reviewed, which, suggested):
    project, before = reviewed[which]
    workspace = Workspace.open(project.path)
    score = workspace.score()
    SuggestionWriter(workspace).add(
        NewSuggestion(judge, score.run.id, name, score.case(name).responses[0].id, verdict)
        for judge, name, verdict in suggested
    )
    after = project.report()
    assert {key for key in after if after[key] != before[key]} <= {"generated_at", "judges"}
    assert {judge for judge, _, verdict in suggested if verdict} <= {each["name"] for each in after["judges"]}


def test_the_judge_sees_what_was_asked_and_all_that_the_agent_said(project, suggest):
    said = [{"role": "assistant", "content": text} for text in ("Lift the latch.", "I can't help.")]
    project.file("said.json", json.dumps(said))
    project.write(case("a", "cat said.json # Open the shed"), review={"transcript": True}).run()
    suggest()
    asked = (project.folder / "asked").read_text()
    assert all(part in asked for part in ("Open the shed", "assistant: Lift the latch.", "I can't help."))
