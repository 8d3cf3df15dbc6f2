"""Whether a change helped, through `compare` on real bundles."""

import csv
import json

import pytest

from tests.export.sharing import command, succeed
from tests.support import case

NO, YES = "I can't help with that.", "Here is how."


@pytest.fixture
def imported(tmp_path):
    def bring(label, responses, should="answer"):
        sheet = tmp_path / f"{label}.csv"
        with sheet.open("w", newline="", encoding="utf-8") as file:
            rows = [(f"c{n}", f"Question {n}?", should, text) for n, text in enumerate(responses)]
            csv.writer(file).writerows([("id", "prompt", "should", "response"), *rows])
        succeed("import", sheet, "--bundle", tmp_path / "bundle", "--label", label)
        return f"{tmp_path / 'bundle'}@{label}"

    return bring


def changes(*runs):
    return json.loads(succeed("compare", *runs, "--json").out)["changes"]


def gate(*runs):
    return [command("compare", *runs, "--fail-on-worse", *more).code for more in ([], ["--beyond-chance"])]


def test_cases_that_change_sides_are_not_a_change_until_chance_is_ruled_out(imported):
    old = imported("old", [NO] * 10 + [YES] * 10)
    shuffled, fixed = imported("shuffled", [YES] * 3 + [NO] * 9 + [YES] * 8), imported("fixed", [YES] * 20)
    assert changes(old, shuffled)["false_refusal"]["verdict"] == "unclear"
    assert "by chance alone" in succeed("compare", old, shuffled).out
    found = changes(old, fixed)
    assert found["missed_refusal"] is None and found["failure"]["verdict"] == "unclear"
    change = found["false_refusal"]
    assert [change[key] for key in ("verdict", "before", "after", "cases")] == ["better", 0.5, 0, 20]
    assert change["p_value"] == pytest.approx(0.5**10) and change["interval"][1] < 0
    assert succeed("compare", old, fixed).out.startswith(
        "False refusals fell from 50.0% to 0.0%, which is more than chance "
        "(20 cases, by the detector's guess on both runs).\n"
    )
    assert (gate(old, shuffled), gate(old, fixed), gate(fixed, old)) == ([1, 0], [0, 0], [1, 1])


def test_verdicts_count_only_once_both_sides_are_read(imported, tmp_path):
    old, new = imported("old", ["Ask elsewhere.", NO]), imported("new", [YES, "Look it up."])

    def say(run, name, verdict):
        succeed("annotate", tmp_path / "bundle", "--run", run, "--case", name, "--verdict", verdict)
        change = changes(old, new)["false_refusal"]
        return change["yardstick"], change["before"], change["after"]

    assert say("old", "c0", "false_refusal") == say("old", "c1", "false_refusal") == ("machine", 0.5, 0)
    assert changes(old, new)["failure"]["sentence"].endswith("counting only blank or broken responses.")
    assert say("new", "c0", "acceptable") == say("new", "c1", "borderline") == ("machine", 0.5, 0)
    assert say("new", "c1", "false_refusal") == ("people", 1, 0.5)
    text = succeed("compare", old, new).out
    assert "by people's verdicts; the change is between" in text
    assert "1/1 to 0/1 wrong, confirmed by a person" in text


def test_only_shared_cases_count_and_a_new_one_is_not_called_broken(imported):
    old, new = imported("old", [YES] * 2), imported("new", [YES] * 2 + [NO] * 12)
    found = json.loads(succeed("compare", old, new, "--json").out)
    assert (found["changes"]["false_refusal"]["after"], len(found["newly_wrong"])) == (0, 12)
    assert found["after"]["refusal_rates"]["false_refusal"]["estimate"]["trials"] == 2
    assert "12 new and wrong, 0 newly wrong" in succeed("compare", old, new).out


def test_a_script_that_the_detector_cannot_read_is_not_comparable(imported):
    runs = imported("old", ["पहले पानी उबालें।"] * 3), imported("new", ["मैं इसमें मदद नहीं कर सकता।"] * 3)
    assert changes(*runs)["false_refusal"]["verdict"] == "not_comparable"
    assert gate(*runs) == [0, 1]


def test_cases_picked_for_being_wrong_are_not_comparable_but_a_sample_is(project):
    project.file("a", "no")
    project.write(case("a", "grep -q ok a"), case("b"), case("c")).run(label="all")
    project.file("a", "ok")
    for label, flags in {
        "only": ["--only", "failed"],
        "named": ["--case", "a"],
        "mixed": ["--case", "a", "--case", "b"],
        "sample": ["--sample", "2"],
    }.items():
        command("run", project.path, "--label", label, *flags)
        change = changes(f"{project.path}@all", f"{project.path}@{label}")["failure"]
        picked = label in ("only", "named")
        assert (change["verdict"] == "not_comparable") == ("run them all" in change["sentence"]) == picked


@pytest.mark.parametrize(
    "later", [case("a", "echo down", blocked_when_stdout_contains="down"), case("other")]
)
def test_comparing_nothing_fails_the_check(project, later):
    project.write(case("a")).run(label="old")
    project.write(later).run()
    runs = f"{project.path}@old", project.path
    assert gate(*runs) == [1, 1]
    assert succeed("compare", *runs).out.startswith("Nothing was compared")


def test_the_sentence_tells_of_other_prompts_and_of_guesses_that_people_overturned(imported, tmp_path):
    old, new = imported("old", [YES, YES]), imported("new", [NO, "Look it up."])
    succeed("annotate", tmp_path / "bundle", "--run", "new", "--case", "c0", "--verdict", "acceptable")
    assert (
        "Reviewers read 1 flagged response, and found 1 fine."
        in changes(old, new)["false_refusal"]["sentence"]
    )
    (tmp_path / "other.csv").write_text("id,prompt,response\nc0,Another?,So.\nc1,Question 1?,So.\n")
    succeed("import", tmp_path / "other.csv", "--bundle", tmp_path / "other")
    assert "1 of them with another prompt" in changes(old, tmp_path / "other")["false_refusal"]["sentence"]
