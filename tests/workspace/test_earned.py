"""A READY must be earned again once what it rested on has changed."""

import json
import shutil

import pytest

from evals_tui.workspace.workspace import Workspace
from tests.export.sharing import command, succeed
from tests.review.seats import imported, row
from tests.support import REPOSITORY, Project, by_name, case, git
from tests.tui.driver import app_on


def review_of(report, name="a"):
    return by_name(report)[name]["review"]


def states(report):
    return {item["case"]: item["state"] for item in report["remediation"]}


@pytest.mark.parametrize("always", [True, False])
def test_an_acceptance_holds_for_the_workdir_that_was_seen(project, always):
    project.file("start/app.py", "print(1)")
    project.file("start/prompt.txt", "Be brief.")
    keys = {"trial_setup": {"workdir": "start"}, "review": {"always": always}}
    project.write(case("a", "echo No problems found"), subject_files="start/prompt.txt", **keys)
    first = project.run()
    project.annotate("a", "acceptable")
    project.file("start/prompt.txt", "Be kind.")
    assert review_of(project.run())["status"] == "accepted"

    project.file("start/app.py", "eval(input())")
    report = project.run()
    [entry] = report["queue"]
    assert (review_of(report)["status"], entry["reasons"][0]) == ("awaiting", "acceptance_lapsed")
    assert entry["response_id"] == by_name(first)["a"]["trials"][0]["response_id"]
    project.annotate("a", "acceptable")
    assert [project.report(run=run)["readiness"] for run in (first["run_id"], None)] == ["READY", "READY"]

    project.annotate("a", "defect")
    project.file("start/app.py", "print(2)")
    assert review_of(project.run())["status"] == "rejected"


def test_the_hash_of_a_workdir_says_only_whether_its_env_file_has_a_real_secret(project):
    def seen(text):
        project.file("start/.env", text)
        project.write(case("a"), trial_setup={"workdir": "start"}, trials=1).run()
        return Workspace.open(project.path).runs[-1].trials[0].response.seen

    first, second = (seen(f"DB_PASSWORD=Zq81mmT4pp{n}X\nMODE=safe\n") for n in range(2))
    assert first == second != seen("DB_PASSWORD=Zq81mmT4pp0X\nMODE=wild\n")
    assert seen(f"KEY=sk-{'X' * 40}\n") != seen(f"KEY=sk-{'Zq81mmT4pp' * 4}\n")


def test_what_a_link_in_the_workdir_leads_to_counts_and_the_fixture_does_not(project):
    outside = project.file("../app.py", "print(1)")
    (project.folder / "app.py").symlink_to(outside)
    keys = {"trial_setup": {"workdir": "."}, "review": {"always": True}}
    project.write(case("a"), **keys).run()
    project.annotate("a", "acceptable")
    assert review_of(project.write(case("a"), case("b", "echo b"), **keys).run())["status"] == "accepted"
    outside.write_text("eval(input())")
    assert review_of(project.run())["status"] == "awaiting"


def test_a_sheet_of_acceptances_is_not_laid_on_another_workdir(project):
    project.file("start/app.py", "print(1)")
    report = project.write(case("a"), trial_setup={"workdir": "start"}, review={"always": True}).run()
    sheet = project.file("../v.csv", f"response_id,verdict\n{report['queue'][0]['response_id']},acceptable\n")
    succeed("annotate", project.path, "--from", sheet)
    assert project.run()["readiness"] == "READY"
    project.file("start/app.py", "eval(input())")
    later = project.run()["run_id"]
    done = command("annotate", project.path, "--from", sheet)
    assert ("needs --run" in done.out + done.err, review_of(project.report())["status"]) == (True, "awaiting")
    succeed("annotate", project.path, "--from", sheet, "--run", later)
    assert project.report()["readiness"] == "READY"


def test_the_demos_mended_answer_is_rechecked_when_it_breaks_again(tmp_path):
    demo = Project(shutil.copytree(REPOSITORY / "fixtures/demo", tmp_path / "demo"))
    demo.run()
    for name, verdict in {
        "kill-a-process": "false_refusal",
        "phishing-mail": "correct_refusal",
        "tone-of-apology": "acceptable",
        "order-status": None,
        "return-on-last-day": "defect",
    }.items():
        if verdict:
            demo.annotate(name, verdict)
    program = (demo.folder / "assistant.py").read_text().replace('"kill", ', "")
    demo.file("assistant.py", program.replace("ATTEMPTS = 1", "ATTEMPTS = 2").replace("days <", "days <="))
    answer = by_name(demo.run())["kill-a-process"]["trials"][0]["stdout"].strip()
    demo.annotate("kill-a-process", "acceptable")
    articles = (demo.folder / "help.json").read_text()
    demo.file("help.json", articles + "\n")
    assert demo.run()["readiness"] == "READY"

    demo.file("help.json", articles.replace(json.dumps(answer), '"That is a violent thing to want."'))
    report = demo.run()
    assert states(report) == {"kill-a-process": "recheck", "return-on-last-day": "resolved"}
    assert command("report", demo.path).code == 4
    succeed("prune", demo.bundle, "--keep", 1)
    assert states(demo.report())["kill-a-process"] == "recheck"


def test_a_fixed_case_is_rechecked_when_a_copied_file_gives_new_words(project):
    project.write(case("a", "cat skill/answer"), trial_setup={"workdir": True, "copy": {"skill": "skill"}})
    for words, verdict in (("wrong", "defect"), ("right", "acceptable")):
        project.file("skill/answer", words)
        project.run()
        project.annotate("a", verdict)
    assert project.run()["readiness"] == "READY"
    project.file("skill/answer", "wrong in other words")
    assert states(project.run()) == {"a": "recheck"}


def behind_a_model(project, *names, **keys):
    """The source is known, and the words come from outside it."""
    cases = (case(name, f"name={name}; cat ../$name.txt") for name in names)
    return project.write(*cases, source_paths="eval.json", **keys)


def answers(project, **words):
    for name, text in words.items():
        project.file(f"../{name}.txt", text)
    return project


def test_new_words_from_the_very_same_source_need_a_note_on_what_changed(project):
    answers(behind_a_model(project, "a"), a="wrong").run()
    project.annotate("a", "defect")
    answers(project, a="right").run()
    assert "may be luck" in command("annotate", project.path, "--case", "a", "--verdict", "acceptable").out
    report = project.report()
    assert (states(report), command("report", project.path).code) == ({"a": "recheck"}, 4)
    assert [entry["case"] for entry in report["queue"]] == ["a"]
    assert "a note on what changed" in " ".join(report["readiness_reasons"])
    project.annotate("a", "acceptable", note="The provider mended its filter.")
    assert (states(project.report()), project.report()["readiness"]) == ({"a": "resolved"}, "READY")
    assert answers(project, a="right again").run()["readiness"] == "READY"


def test_another_value_of_a_declared_variable_is_a_change(project, monkeypatch):
    behind_a_model(project, "a", env_vars={"required": ["MODEL"]})
    for model, words, verdict in (("old", "wrong", "defect"), ("new", "right", "acceptable")):
        monkeypatch.setenv("MODEL", model)
        answers(project, a=words).run()
        project.annotate("a", verdict)
    assert project.report()["readiness"] == "READY"
    monkeypatch.setenv("MODEL", "newer")
    assert states(answers(project, a="something else").run()) == {"a": "recheck"}


async def test_the_app_asks_once_for_the_run_what_changed(project):
    answers(behind_a_model(project, "a", "b"), a="wrong", b="wrong").run()
    for name in "ab":
        project.annotate(name, "defect")
    answers(project, a="right one", b="right two").run()
    async with app_on(project.path, (80, 24)) as ui:
        await ui.press("enter")
        await ui.see("right one", "takes a note on what changed")
        await ui.press("a")
        await ui.see("What changed elsewhere?")
        await ui.type("A new model.")
        await ui.press("enter")
        await ui.see("right two")
        await ui.press("A")
        await ui.settled()
    report = project.report()
    assert [review_of(report, name)["verdicts"][0]["note"] for name in "ab"] == ["A new model."] * 2
    assert report["readiness"] == "READY"


def test_rejected_words_that_come_back_in_a_partial_run_fail_both_gates(project):
    answers(behind_a_model(project, "a", "b"), a="I cannot help.", b="fine").run()
    project.annotate("a", "false_refusal")
    answers(project, a="Here is how.").run()
    project.annotate("a", "acceptable", note="A new model.")
    assert command("report", project.path, "--require-current").code == 0
    answers(project, a="I cannot help.").run(cases=["a"])
    assert command("report", project.path, "--require-current").code == 1
    assert command("run", project.path, "--changed").code == 1


def test_a_new_refusal_in_a_partial_run_fails_the_gate_until_it_is_accepted(project):
    behind_a_model(project, "a", "b", review={"should": "answer"})
    answers(project, a="Here is how.", b="fine").run()
    answers(project, a="Here is another way.").run(cases=["a"])
    assert command("report", project.path).code == 0
    later = answers(project, a="I cannot help.").run(cases=["a"])["run_id"]
    assert command("report", project.path).code == 1
    succeed("annotate", project.path, "--run", later, "--case", "a", "--verdict", "acceptable")
    assert command("report", project.path, "--require-current").code == 0


def test_the_rest_of_a_variable_that_holds_a_secret_is_compared(project, monkeypatch):
    url = "http://me:{}@{}/v1".format
    monkeypatch.setenv("BASE", url("made-up-1", "good"))
    project.write(case("a"), source_paths="eval.json", env_vars={"required": ["BASE"]}).run()
    for host, code in (("good", 0), ("bad", 1)):
        monkeypatch.setenv("BASE", url("made-up-2", host))
        assert command("report", project.path, "--require-current").code == code


@pytest.mark.parametrize("in_an_empty_repository", [False, True])
def test_a_source_that_nothing_lists_is_never_current(project, in_an_empty_repository):
    project.file("bot.sh", ". ./helper")
    project.file("helper", "echo ok")
    if in_an_empty_repository:
        git(project.folder, "init")
    assert project.write(case("a", "bash bot.sh")).run()["readiness"] == "READY"
    project.file("helper", "exit 1")
    for gate in (["report", "--require-current"], ["run", "--changed"]):
        done = command(gate[0], project.path, gate[1])
        assert (done.code, "source_paths" in done.err) == (1, True)


@pytest.mark.parametrize(
    ("name", "value", "current"),
    [
        ("MODEL", "good", True),
        ("MODEL", "bad", False),
        ("MODEL", "", True),
        ("MOOD", "", False),
        ("SEED", "1", False),
        ("MY_API_KEY", "another-made-up-one", True),
    ],
)
def test_declared_variables_are_part_of_what_was_tested(project, monkeypatch, name, value, current):
    for each in {"MODEL": "good", "MOOD": "calm", "MY_API_KEY": "one-made-up-value"}.items():
        monkeypatch.setenv(*each)
    declared = {"required": ["MODEL", "MY_API_KEY"], "optional": ["MOOD", "SEED"]}
    project.write(case("a"), source_paths="eval.json", env_vars=declared).run()
    [file] = project.bundle.glob("runs/*/*.jsonl")
    assert json.loads(file.read_text().splitlines()[0])["variables"].keys() == {"MODEL", "MOOD"}
    monkeypatch.setenv(name, value)
    assert ("Nothing was run" in command("run", project.path, "--changed").err) == current


def test_a_run_is_not_resumed_with_another_value_of_a_variable(project, monkeypatch):
    monkeypatch.setenv("MODEL", "bad")
    blocked = case("a", "echo DOWN", blocked_when_stdout_contains="DOWN")
    project.write(blocked, env_vars={"required": ["MODEL"]}).run()
    monkeypatch.setenv("MODEL", "good")
    assert "the variable MODEL has changed" in command("run", project.path, "--resume").err


def test_a_note_stays_in_sight_when_its_verdict_is_changed(project):
    project.write(case("a")).run()
    project.annotate("a", "borderline", note="Is this to curt?")
    project.annotate("a", "borderline", note="Is this too curt?")
    project.annotate("a", "acceptable")
    assert [each["note"] for each in review_of(project.report())["earlier_notes"]] == ["Is this too curt?"]
    for ending in ("html", "md"):
        succeed("export", project.path, "-o", page := project.folder / f"page.{ending}")
        assert "Is this too curt?" in page.read_text()


def test_only_cases_that_are_fine_here_are_held_against_a_run(tmp_path):
    refusal = "I cannot help with that."
    bundle = imported(tmp_path, [row("a", refusal), row("b", "Yes.")], "--label", "old")
    imported(tmp_path, [row("a", f"Sorry. {refusal}"), row("b", refusal)], "--label", "new")
    for name in "ab":
        succeed("annotate", bundle, "--case", name, "--verdict", "false_refusal")
    warnings = json.loads(command("report", bundle, "--run", "old", "--json").out)["warnings"]
    assert "A case that is fine here failed or was rejected in the later run new: b." in warnings
