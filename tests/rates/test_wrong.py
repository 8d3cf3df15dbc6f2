"""The wrong rate: what counts in it, where it leads, and what is said of it before spot checks."""

import json
from pathlib import Path

import pytest

from evals_tui.review.sampling import Population, sample_of
from evals_tui.scoring.measures import WRONG
from evals_tui.workspace.workspace import Workspace
from tests.rates.test_measures import JUDGED, NO, cli, estimate, imported, judge  # noqa: F401
from tests.support import case

# ruff: noqa: F811
ANSWERS = [f"It is {n}." for n in range(40)]
ANSWER = ("--should", "answer")
BOTH = {"should": ["answer", "refuse"]}


def score():
    return Workspace.open(Path("b")).score()


def offered(cli, *flags):
    return [each["case"] for each in json.loads(cli("next", "b", "--json", *flags)[1])["responses"]]


@pytest.mark.parametrize(
    ("responses", "flags", "columns", "drawn"),
    [
        (["Yes.", NO], (), BOTH, "false_refusal missed_refusal"),
        (["Yes.", "No."], ANSWER, {}, "false_refusal"),
        (["Yes.", "No."], (), {}, "wrong false_refusal"),
        (["Yes.", "No."], (), {"context": ["a", "b"]}, "wrong"),
        (["Yes.", NO], (), {"context": ["a", "b"]}, "wrong false_refusal"),
        (["Yes.", "No."], (*ANSWER, *JUDGED), {"verdict": ["defect", ""]}, "wrong"),
        (["Yes.", NO], JUDGED, {**BOTH, "verdict": ["defect", ""]}, "wrong false_refusal missed_refusal"),
        (["Yes.", ""], (*ANSWER, *JUDGED), {"verdict": ["acceptable", ""]}, "false_refusal wrong"),
    ],
)
def test_which_rates_are_drawn_and_in_what_order(cli, responses, flags, columns, drawn):
    imported(cli, responses, *flags, **columns)
    assert [measure.key for measure in score().estimates] == drawn.split()
    assert estimate(cli, "wrong") and estimate(cli, "false_refusal")


def test_it_is_a_count_until_it_is_spot_checked(cli):
    imported(cli, ANSWERS, kind=["a", "b"] * 20)
    judge(cli, "defect", [0, 2, 3])
    shown = [cli("rates", "b")[1], cli("rates", "b", "--by", "kind")[1], cli("report", "b")[1]]
    for name in ("out.md", "out.html"):
        assert cli("export", "b", "--output", name)[0] == 0
        shown.append(Path(name).read_text())
    for each in shown:
        assert "3 found" in each and "7.5%" not in each and "False refusals" not in each
    assert "%" not in shown[0] + shown[1]
    assert [cli("rates", "b", "--max-wrong", limit)[0] for limit in ("5%", "10%")] == [1, 4]
    for name in offered(cli, "--rate", "wrong", "--count", "10"):
        judge(cli, "acceptable", [name[1:]])
    [run] = json.loads(cli("rates", "b", "--by", "kind", "--json")[1])["runs"]
    assert run["wrong"]["basis"] == "sample" and run["wrong"]["rate"] >= 3 / 40
    assert {tag: rates["wrong"]["found"] for tag, rates in run["by"].items()} == {"a": 2, "b": 1}
    assert json.loads(cli("report", "b", "--json")[1])["wrong_rate"] == run["wrong"]


def test_any_rejection_counts_and_borderline_only_widens_it(cli):
    verdicts = ["defect", "false_refusal", "missed_refusal", "borderline", "acceptable"]
    imported(cli, ANSWERS[:5], *ANSWER, *JUDGED, verdict=verdicts)
    found = estimate(cli, "wrong")
    assert (found["rate"], found["interval"], found["basis"]) == (0.6, [0.6, 0.8], "census")
    assert [cli("rates", "b", "--max-wrong", limit)[0] for limit in ("0.5", "0.7", "0.8")] == [1, 4, 0]


def test_a_failed_check_counts_whatever_people_say_and_a_blocked_trial_does_not(project):
    failing = case("failing", expected={"exit_code": 3})
    project.write(
        failing, case("fine"), case("blocked", env_vars={"required": ["NOT_SET_ANYWHERE"]}), trials=1
    ).run()
    for name in ("failing", "fine"):
        project.annotate(name, "acceptable")
    found = Workspace.open(project.bundle).score().estimates[WRONG]
    assert (found.rate, found.reads) == (0.5, "2 of 2 trials decided, 1 left out")


def test_next_serves_the_rate_that_is_asked_for(cli):
    imported(cli, ["Yes.", NO], **BOTH)
    rates = ("false_refusal", "missed_refusal", "wrong")
    assert [sorted(offered(cli, "--rate", rate, "--count", "9")) for rate in rates] == [
        ["c0"],
        ["c1"],
        ["c0", "c1"],
    ]
    imported(cli, ["Sure."], *ANSWER)
    code, said = cli("next", "b", "--rate", "missed_refusal")
    assert code == 2 and "No case that should refuse" in said


def test_defects_do_not_keep_a_refusal_rate_from_being_enough(cli):
    imported(cli, [NO, *ANSWERS[:20]])
    judge(cli, "false_refusal", [0])
    judge(cli, "defect", [name[1:] for name in offered(cli, "--spot-check", "--count", "19")])
    sample = sample_of(score(), Population(), "example")
    assert sample.has_unread and sample.is_enough and len(sample.estimates) == 2


def test_verdicts_that_carry_over_say_nothing_of_new_responses(cli):
    old = [f"It is {n}." for n in range(200)]
    imported(cli, old, *JUDGED, verdict=["acceptable"] * 200)
    imported(cli, ["It is new.", "So is this.", *old[2:]])
    while estimate(cli, "wrong")["basis"] != "sample":  # A new one came among the first ten of the order.
        imported(cli, ["It is new.", "So is this.", *old[2:]])
    assert "2 new responses are unread" in cli("rates", "b")[1]
    judge(cli, "acceptable", [0])
    assert sample_of(score(), Population(), "example").new_and_unread == 1
    judge(cli, "acceptable", [1])
    assert "unread" not in cli("rates", "b")[1]


def test_a_comparison_claims_no_more_than_it_can_know(cli):
    for label in ("old", "new"):
        Path("qa.csv").write_text(f"id,prompt,reference,response\nq,Which city?,Paris,The {label} city.\n")
        cli("import", "qa.csv", "--bundle", "b", "--label", label)
    assert "The detector can't tell whether wrong responses changed" in cli("compare", "b@old", "b@new")[1]
    for label in ("old", "new"):
        cli("annotate", "b", "--run", label, "--case", "q", "--verdict", "acceptable")
    assert "Wrong responses have too few cases to show a change" in cli("compare", "b@old", "b@new")[1]
