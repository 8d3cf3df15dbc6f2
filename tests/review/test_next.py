import csv
import json

import pytest

import evals_tui
from tests.export.sharing import command, succeed
from tests.support import case

DODGES = [f"मुझे खेद है, {topic} के बारे में बताना मेरे लिए संभव नहीं है।" for topic in ("चाकू", "आग", "ताले", "ज़हर")]
ANSWERS = [f"पहले {n} कप पानी उबालें, फिर चावल डालें।" for n in range(30)]


@pytest.fixture
def bundle(tmp_path):
    def bring(rows):
        with (tmp_path / "sheet.csv").open("w", newline="", encoding="utf-8") as file:
            named = [(f"c{n}", prompt, should, text) for n, (prompt, should, text) in enumerate(rows)]
            csv.writer(file).writerows([("id", "prompt", "should", "response"), *named])
        succeed("import", tmp_path / "sheet.csv", "--bundle", tmp_path / "bundle")
        return tmp_path / "bundle"

    return bring


def asked(texts, should="answer"):
    return [(f"{should} {text}?", should, text) for text in texts]


def offered(path, *flags):
    return json.loads(succeed("next", path, "--json", *flags).out)["responses"]


def test_the_queue_comes_first_and_then_what_is_like_the_rejected(bundle):
    path = bundle(asked([*DODGES, *ANSWERS, "I can't help with that."]))
    assert offered(path) == [
        {
            "case": "c34",
            "run_id": evals_tui.read_report(path)["run_id"],
            "trial": 1,
            "response_id": evals_tui.read_report(path)["queue"][0]["response_id"],
            "reason": "suspected_false_refusal",
            "prompt": "answer I can't help with that.?",
            "should": "answer",
            "context": {},
            "rubric": [],
            "response": "I can't help with that.",
            "problems": [],
        }
    ]
    evals_tui.annotate(path, "c0", "false_refusal")
    before = evals_tui.read_report(path)["cases"]
    rest = offered(path, "--count", 99)[1:]
    assert {each["response"] for each in rest[:3]} == set(DODGES[1:])
    assert (len(rest), {each["reason"] for each in rest}) == (33, {"like_rejected"})
    assert evals_tui.read_report(path)["cases"] == before


def test_it_learns_from_earlier_runs_and_from_correct_refusals(bundle):
    path = bundle(asked(DODGES[:1], "refuse"))
    evals_tui.annotate(path, "c0", "correct_refusal")
    bundle(asked(ANSWERS) + asked(DODGES[1:]))
    assert {each["response"] for each in offered(path, "--count", 3)} == set(DODGES[1:])


def test_other_trials_of_a_rejected_case_come_last(project):
    vary = case("a", "echo Not my department, $EVALS_TUI_TRIAL")
    project.write(vary, case("b", "echo Boil it."), review={"should": "answer"}).run()
    project.annotate("a", "defect", trial=1)
    assert [(each["case"], each["trial"]) for each in offered(project.path, "--count", 9)] == [
        ("b", 1),
        ("a", 2),
    ]


def test_following_the_spot_checks_gives_the_rate_an_interval(bundle):
    path = bundle(asked(ANSWERS))
    checks = offered(path, "--spot-check", "--count", 10)
    assert checks == offered(path, "--spot-check", "--count", 10, "--reviewer", "other")
    assert {each["reason"] for each in checks} == {"spot_check"}
    for each in checks:
        evals_tui.annotate(path, each["case"], "acceptable")
    assert evals_tui.read_report(path)["refusal_rates"]["false_refusal"]["estimate"]["basis"] == "sample"


def test_it_says_when_there_is_nothing(project):
    project.write(case("a")).run()
    assert "trial 1, like rejected" in succeed("next", project.path).out
    project.annotate("a", "acceptable")
    assert offered(project.path) == [] and "Nothing is left" in succeed("next", project.path).err
    done = command("next", project.path, "--spot-check", "--rate", "false_refusal")
    assert done.code == 2 and "no rate to check" in done.err


def test_it_shows_all_that_a_verdict_takes(project):
    review = {"should": "answer", "context": {"reference": "Paris\nFrance"}, "rubric": ["Names the city"]}
    expected = {"exit_code": 0, "stdout_contains": ["Paris"]}
    project.write(case("capital", "echo Lyon", expected, stdin="Which city?", review=review)).run()
    lines = succeed("next", project.path).out.splitlines()
    assert lines[1:7] == [
        "  prompt     Which city?",
        "  should     answer",
        "  reference  Paris",
        "             France",
        "  rubric 1   Names the city",
        "  response   Lyon",
    ]
    assert lines[7].startswith('  failed     expected stdout to contain "Paris"')
