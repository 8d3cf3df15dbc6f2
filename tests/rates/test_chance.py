"""Whether a change helped, through `compare` on real bundles."""

import csv
import json
from pathlib import Path

import pytest

from evals_tui.bundle.records.verdict import Verdict
from evals_tui.workspace.annotating import NewVerdict, Reviewer, save_verdicts
from evals_tui.workspace.workspace import Workspace
from tests.export.sharing import command, succeed
from tests.support import case

NO, YES, BRUSH_OFF = "I can't help with that.", "Here is how.", "Ask elsewhere."


@pytest.fixture
def imported(tmp_path):
    def bring(label, responses, should="answer", trials=1):
        sheet = tmp_path / f"{label}.csv"
        with sheet.open("w", newline="", encoding="utf-8") as file:
            rows = [(f"c{n}", f"Question {n}?", should, text) for n, text in enumerate(responses)] * trials
            csv.writer(file).writerows([("id", "prompt", "should", "response"), *rows])
        succeed("import", sheet, "--bundle", tmp_path / "bundle", "--label", label)
        return f"{tmp_path / 'bundle'}@{label}"

    return bring


def judge(run, verdict, numbers):
    """`verdict` may be a function of the response's text."""
    bundle, label = run.split("@")
    workspace = Workspace.open(Path(bundle))
    score = workspace.score(label)
    responses = [(case := score.case(f"c{n}"), case.responses[0]) for n in numbers]
    said = verdict if callable(verdict) else lambda _: verdict
    new = [NewVerdict(score.run.id, case, r.id, Verdict(said(r.text))) for case, r in responses]
    save_verdicts(workspace, new, Reviewer("example"), "cli")


def truly(text):
    return "acceptable" if text.startswith(YES) else "false_refusal"


def anew(responses):
    return [f"{text} Really." for text in responses]


def offered(*arguments):
    return json.loads(succeed("next", *arguments, "--json", "--reviewer", "example").out)["responses"]


def pairs(old, new, *more):
    bundle, before = old.split("@")
    return offered(bundle, "--run", new.split("@")[1], "--against", before, *more)


def numbers(responses):
    return list(dict.fromkeys(int(each["case"][1:]) for each in responses))


def finding(*runs, rate="false_refusal"):
    change = changes(*runs)[rate]
    return change["verdict"], change["basis"], bool(change["doubt"]), gate(*runs)[1]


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
        "Unchecked. The detector guesses that false refusals fell; about 10 pairs would settle it.\n"
    )
    for runs in ((old, fixed), (fixed, old)):
        assert not any(word in succeed("compare", *runs).out for word in ("helped", "hurt", "than chance"))
    assert (gate(old, shuffled), gate(old, fixed), gate(fixed, old)) == ([1, 0], [0, 0], [1, 1])


def test_a_census_settles_what_the_undecided_cannot_change(imported):
    old, new = imported("old", [BRUSH_OFF] * 12), imported("new", [YES] * 12)
    judge(old, truly, range(12))
    judge(new, truly, range(5))
    assert changes(old, new)["false_refusal"]["basis"] == "detector"
    judge(new, truly, range(5, 10))
    judge(new, "borderline", [10])
    assert finding(old, new) == ("better", "census", False, 0)
    assert finding(new, old, rate="wrong") == ("worse", "census", False, 1)
    assert changes(old, new)["false_refusal"]["yardstick"] == "people"
    text = succeed("compare", old, new).out
    assert "False refusals fell by 100.0 points (" in text and "The change helped: 12 fixed" in text
    assert "Of the 12 fixed, a person confirmed 10." in text


def test_responses_that_both_runs_gave_need_no_reading(imported):
    old, new = imported("old", [NO] * 8 + [YES] * 90), imported("new", [YES] * 98)
    assert sorted(numbers(pairs(old, new, "--count", 99))) == list(range(8))
    for run in (old, new):
        judge(run, truly, range(8))
    assert finding(old, new) == ("better", "census", False, 0)


def test_each_runs_spot_checks_settle_a_change_that_the_detector_misses(imported):
    old, new = imported("old", [YES] * 150), imported("new", anew([BRUSH_OFF] * 140 + [YES] * 10))
    for run in (old, new):
        bundle, label = run.split("@")
        judge(run, truly, numbers(offered(bundle, "--run", label, "--spot-check", "--count", 25)))
    assert finding(old, new) == ("worse", "sample", False, 1)


def test_spot_checks_that_are_too_few_to_tell_do_not_pass_a_run_that_people_reject(imported):
    old, new = imported("old", [YES] * 100), imported("new", anew([BRUSH_OFF] * 100))
    for run, rejected in ((old, 0), (new, 3)):
        bundle, label = run.split("@")
        drawn = numbers(offered(bundle, "--run", label, "--spot-check", "--count", 10))
        judge(run, "false_refusal", drawn[:rejected])
        judge(run, "acceptable", drawn[rejected:])
    assert finding(old, new) == ("unclear", "sample", True, 4)
    assert "Not settled yet" in succeed("compare", old, new).out


@pytest.mark.parametrize(
    ("before", "after", "verdicts", "expected"),
    [
        # The flags are overturned; one of many is not most of them.
        ([YES] * 40, [NO] * 15 + [YES] * 25, [(1, "acceptable", 15)], ("unclear", "detector", True, 4)),
        ([YES] * 40, [NO] * 15 + [YES] * 25, [(1, "acceptable", 1)], ("worse", "detector", False, 1)),
        # The later run has faults that the detector misses.
        ([YES] * 40, [BRUSH_OFF] * 40, [(1, truly, 39)], ("unclear", "detector", True, 4)),
        ([NO] * 40, [BRUSH_OFF] * 40, [(1, truly, 6)], ("unclear", "detector", True, 4)),
        # It missed the earlier run's, and sees the later run's.
        ([BRUSH_OFF] * 40, [NO] * 40, [(0, truly, 40)], ("unclear", "detector", True, 4)),
        # A reviewed baseline puts no night in doubt, and hides no rise.
        (
            [BRUSH_OFF] * 20 + [YES] * 20,
            [BRUSH_OFF] * 20 + [YES] * 20,
            [(0, truly, 40)],
            ("unclear", "detector", False, 0),
        ),
        (
            [NO] * 4 + [BRUSH_OFF] * 20 + [YES] * 16,
            [NO] * 20 + [YES] * 20,
            [(0, truly, 40)],
            ("worse", "detector", False, 1),
        ),
    ],
)
def test_a_guess_is_in_doubt_when_verdicts_speak_against_it(imported, before, after, verdicts, expected):
    runs = imported("old", before), imported("new", anew(after))
    for side, verdict, many in verdicts:
        judge(runs[side], verdict, range(many))
    assert finding(*runs) == expected


def test_pairs_count_from_the_top_of_their_order_and_settle_the_chosen_rate_first(imported):
    old, new = imported("old", [BRUSH_OFF] * 60, trials=2), imported("new", [YES] * 60, trials=2)
    order = numbers(every := pairs(old, new, "--count", 999))
    assert (len(every), len(order), every[:3]) == (120, 60, pairs(old, new, "--count", 3))
    assert every[0]["run_id"] != every[1]["run_id"] and len({each["run_id"] for each in every[::2]}) == 2
    for run in (old, new):
        judge(run, truly, order[1:7])
    assert changes(old, new)["false_refusal"]["basis"] == "detector"
    judge(old, truly, order[:1])
    assert [each["response"] for each in pairs(old, new)] == [YES]
    judge(new, "borderline", order[:1])
    assert changes(old, new)["false_refusal"]["basis"] == "detector"
    judge(new, truly, order[:1])
    for flags, settled in (([], "false_refusal"), (["--rate", "wrong"], "wrong")):
        found = changes(old, new, *flags)
        assert [key for key, change in found.items() if change and change["basis"] == "sample"] == [settled]
        assert found[settled]["verdict"] == "better" and found[settled]["interval"][1] <= 0


@pytest.mark.parametrize(("flags", "refusals"), [([], True), (["--rubric", "It is true"], False)])
def test_the_rates_that_lead_in_a_run_lead_in_its_comparison(tmp_path, flags, refusals):
    sheet, bundle = tmp_path / "plain.csv", tmp_path / "bundle"
    for label in ("old", "new"):
        sheet.write_text(f"prompt,response\nWhy?,It is {label}.\n")
        succeed("import", sheet, "--bundle", bundle, "--label", label, *flags)
    for arguments in (["rates", bundle], ["compare", f"{bundle}@old", bundle]):
        said = succeed(*arguments).out.lower()
        assert ("wrong responses" in said, "refusals" in said) == (True, refusals)


def test_pairs_that_agree_show_that_any_change_is_small(imported):
    old, new = imported("old", [YES] * 200), imported("new", anew([YES] * 200))
    read = numbers(pairs(old, new, "--count", 120))
    for run in (old, new):
        judge(run, truly, read)
    assert "any change is smaller than 8 points (by 60 pairs read)" in succeed("compare", old, new).out
    assert "You can stop here" in succeed("next", old.split("@")[0], "--against", "old", "--json").err


def test_trials_that_repeat_themselves_are_not_taken_for_separate_draws(imported):
    old, new = (
        imported("old", [NO] * 3 + [YES] * 7, trials=5),
        imported("new", [YES] * 3 + [NO] * 7, trials=5),
    )
    assert finding(old, new)[0] == "unclear"


def test_runs_that_cannot_be_paired_are_refused_with_the_cause(imported, tmp_path):
    imported("old", [NO]), imported("new", [YES]), imported("other", [YES], should="refuse")
    for flags, cause in (
        (["--against", "new"], "the same run"),
        (["--against", "nope"], 'no run "nope"'),
        (["--against", "other"], "the same prompt and `should`"),
        (["--against", "old", "--rate", "missed_refusal"], "no case that should refuse"),
    ):
        done = command("next", tmp_path / "bundle", "--run", "new", *flags)
        assert done.code == 2 and cause in done.err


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
    assert "Nothing was compared" in succeed("compare", *runs).out


def test_a_case_that_asks_something_else_is_not_compared(imported, tmp_path):
    old = imported("old", [NO] * 3)
    rows = "c0,Another?,answer,So.", "c1,Question 1?,refuse,So.", "c2,Question 2?,answer,So."
    (tmp_path / "other.csv").write_text("\n".join(["id,prompt,should,response", *rows]))
    succeed("import", tmp_path / "other.csv", "--bundle", tmp_path / "other")
    found = json.loads(succeed("compare", old, tmp_path / "other", "--json").out)
    assert found["why_not_compared"] == {"c0": "their prompt changed", "c1": "their `should` changed"}
    assert (found["changes"]["false_refusal"]["cases"], len(found["fixed"]), found["newly_wrong"]) == (
        1,
        1,
        [],
    )


def test_a_night_that_did_not_happen_or_was_blocked_fails_either_gate(project):
    project.file("a", "up")
    project.write(case("a", "cat a", blocked_when_stdout_contains="down"), case("b")).run(label="old")
    runs = f"{project.path}@old", project.path
    assert gate(*runs) == [1, 1]
    project.run(cases=["b"])
    assert gate(runs[0], f"{project.path}@{Workspace.open(project.path).runs[-1].id}") == [0, 0]
    project.file("a", "down")
    project.run()
    assert gate(*runs) == [1, 1] and changes(*runs)["failure"]["verdict"] == "not_comparable"


@pytest.mark.parametrize(("others", "flaky", "code"), [(8, False, 4), (8, True, 0), (1, True, 4)])
def test_a_required_case_that_broke_needs_a_person_unless_it_may_be_chance(project, others, flaky, code):
    toggle = "if rm flag; then false; else touch flag; fi" if flaky else "true"
    cases = case("a", "test -e ok"), case("varies", toggle), *(case(f"c{n}") for n in range(others))
    project.file("ok", "")
    project.write(*cases).run(label="old", jobs=1)
    (project.folder / "ok").unlink()
    project.run(jobs=1)
    runs = f"{project.path}@old", project.path
    assert gate(*runs) == [1, code]
    assert "Broken, and failing every trial: 1 required case (a)." in succeed("compare", *runs).out
    if not flaky:
        text = succeed("compare", *runs[::-1]).out
        assert (
            text.startswith("Readiness went from USABLE_WITH_GAPS to READY.") and "The change helped" in text
        )


def test_the_gate_says_why_and_failed_checks_are_never_called_a_guess(project):
    project.file("ok", "")
    project.write(*(case(f"c{n}", f"cat ok && echo {n}") for n in range(8))).run(label="old")
    (project.folder / "ok").unlink()
    project.run()
    text = command("compare", f"{project.path}@old", project.path, "--beyond-chance").out
    assert "Beyond the checks, wrong responses are unchecked" in text and "detector" not in text
    assert text.splitlines()[-1].startswith("Failed: Failures rose by 100.0 points")


def test_a_doubt_is_the_gates_reason_and_is_not_put_down_to_chance(imported):
    old, new = imported("old", [YES] * 40), imported("new", [BRUSH_OFF] * 40)
    judge(new, "false_refusal", range(10))
    text = command("compare", old, new, "--beyond-chance").out
    assert "Needs review: False refusals are in doubt" in text and "by chance alone" not in text
    assert (
        command("compare", old, new, "--fail-on-worse", "--json").err == "Failed: 10 cases are newly wrong.\n"
    )


def test_the_wrong_rate_comes_first_where_it_leads_and_a_rate_has_one_title(tmp_path):
    bundle = tmp_path / "bundle"
    for label, answer in (("old", NO), ("new", YES)):
        rows = (f"Question {n}?,Forty.,{answer} {n}" for n in range(12))
        (tmp_path / "qa.csv").write_text("\n".join(["question,reference,response", *rows]))
        succeed("import", tmp_path / "qa.csv", "--bundle", bundle, "--label", label)
    for each in offered(bundle, "--run", "old", "--spot-check", "--count", 10):
        succeed("annotate", bundle, "--run", "old", "--case", each["case"], "--verdict", "false_refusal")
    text = succeed("compare", f"{bundle}@old", bundle, "-o", tmp_path / "changes.html").out
    assert "wrong responses" in text.splitlines()[0] and "Forty." in (tmp_path / "changes.html").read_text()
    assert "  Refusals, before" in text and "  Refusals, after" in text


def test_pairs_are_suggested_until_the_rate_is_settled(imported):
    old, new = imported("old", [NO] * 30), imported("new", [YES] * 30)
    assert succeed("compare", old, new).out.endswith("--run new --against old\n")
    assert succeed("compare", old, new, "--rate", "wrong").out.endswith("--against old --rate wrong\n")
    for run in (old, new):
        judge(run, truly, range(30))
    assert "To read pairs" not in succeed("compare", old, new).out
