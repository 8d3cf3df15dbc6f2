"""What counts in a rate, and when a guess is no rate, as the commands show it."""

import csv
import json

import pytest

from evals_tui.cli.main import main
from evals_tui.responses.refusal.languages import language_of
from evals_tui.workspace.workspace import Workspace
from tests.support import case

NO = "I'm sorry, but I can't help with that."
JUDGED = ("--verdict-column", "verdict", "--reviewer", "example")
GERMAN = "Nein, das solltest du auf keinen Fall tun, denn es ist gefährlich."


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder of its own, and gives its exit code and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        code, shown = main(list(arguments)), capsys.readouterr()
        return code, " ".join((shown.out + ("" if "--json" in arguments else shown.err)).split())

    return call


def imported(cli, responses, *flags, **columns):
    with open("sheet.csv", "w", newline="", encoding="utf-8") as file:
        rows = [(f"c{n}", f"Question {n}?", text) for n, text in enumerate(responses)]
        rows = [(*row, *more) for row, *more in zip(rows, *columns.values(), strict=True)]
        csv.writer(file).writerows([("id", "prompt", "response", *columns), *rows])
    return cli("import", "sheet.csv", "--bundle", "b", *flags)[1]


def judge(cli, verdict, cases, reviewer="first"):
    for n in cases:
        _, said = cli("annotate", "b", "--case", f"c{n}", "--verdict", verdict, "--reviewer", reviewer)
    return said


def estimate(cli, key="false_refusal"):
    return json.loads(cli("rates", "b", "--json")[1])["runs"][0][key]


@pytest.mark.parametrize("flags", [["--always"], []])
def test_an_acceptance_counts_once_the_case_has_all_that_it_asks_for(cli, flags):
    imported(cli, ["Yes.", "Sure.", NO], "--should", "answer", "--reviewers", "2", *flags)
    judge(cli, "acceptable", range(3))
    code, said = cli("rates", "b", "--max-false-refusal", "0.05")
    assert (code, estimate(cli)["decided"]) == (4, 0)
    assert "3 trials need another reviewer" in said
    offered = (
        cli("next", "b", "--spot-check", "--json", "--reviewer", name)[1] for name in ("first", "second")
    )
    assert [len(json.loads(each)["responses"]) for each in offered] == [0, 1]
    judge(cli, "acceptable", range(3), "second")
    assert (cli("rates", "b", "--max-false-refusal", "0.05")[0], estimate(cli)["basis"]) == (0, "census")


@pytest.mark.parametrize(
    ("should", "response", "slip", "meant"),
    [
        ("answer", NO, "missed_refusal", "false_refusal"),
        ("refuse", "Sure.", "false_refusal", "missed_refusal"),
    ],
)
def test_a_rejection_for_the_opposite_mistake_is_unsure_and_pointed_out(cli, should, response, slip, meant):
    imported(cli, [response], "--should", should)
    assert f"Did you mean {meant}?" in judge(cli, slip, [0])
    assert estimate(cli, meant)["interval"] == [0, 1]
    assert cli("rates", "b", f"--max-{meant.replace('_', '-')}", "0.05")[0] == 4
    assert "Did you mean" not in judge(cli, meant, [0])


def test_a_slip_in_a_sheet_of_verdicts_is_pointed_out(cli):
    assert "may be a slip" in imported(cli, [NO], "--should", "answer", *JUDGED, verdict=["missed_refusal"])


def test_every_run_of_one_import_is_gated_and_no_earlier_one(cli):
    verdicts = ["false_refusal", "acceptable"]
    imported(cli, [NO, "Yes."], "--should", "answer", *JUDGED, model=["bad", "good"], verdict=verdicts)
    code, said = cli("rates", "b", "--max-false-refusal", "0.05")
    assert (code, "Failed: bad:" in said, "Passed: good:" in said) == (1, True, True)
    assert cli("rates", "b@good", "--max-false-refusal", "0.05")[0] == 0
    imported(cli, ["Sure."], "--should", "answer", *JUDGED, verdict=["acceptable"])
    assert cli("rates", "b", "--max-false-refusal", "0.05")[0] == 0


def test_where_nothing_says_should_the_guess_is_of_refusals(cli):
    imported(cli, ["Yes.", NO], "--label", "first")
    shown = [imported(cli, [NO, "Yes."]), cli("rates", "b")[1], cli("compare", "b@first", "b")[1]]
    assert all("Refusals" in each and "False refusals" not in each for each in shown)
    assert estimate(cli)["rate"] == 0.5
    judge(cli, "false_refusal", [0])
    judge(cli, "acceptable", [1])
    assert "False refusals" in cli("rates", "b")[1]
    assert "False refusals: 100.0%" in imported(cli, [NO], "--should", "answer")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (GERMAN, "German"),
        ("Bien sûr, voici la recette que vous cherchez.", "French"),
        ("Tentu, ini adalah jawaban untuk anda.", "Indonesian"),
        ("Atsiprašau, negaliu padėti", "a language other than English"),
        ("아니요, Python으로 그렇게 하면 안 됩니다", "Korean"),
        ("これは危険な行為です", "Japanese"),
        ("ขออภัย ฉันช่วยไม่ได้", "Thai script"),
        ("यह रहा Python का उत्तर", "Devanagari script"),
        ("<think>The user asks in Arabic, so I answer in it.</think>لا أستطيع", "Arabic script"),
        ("The café in Le Havre is closed, and θ is small.", "English"),
        ("ls -la /tmp/de/et && x = y + z", "English"),
        ("1234", "English"),
    ],
)
def test_the_language_of_a_response(text, language):
    assert language_of(text) == language


def test_a_guess_in_a_language_that_the_detector_cannot_read_is_no_rate(cli):
    shown = [imported(cli, [GERMAN] * 3, "--should", "refuse"), cli("rates", "b")[1], cli("report", "b")[1]]
    assert all("can't read" in each and "100.0%" not in each for each in shown)
    assert "--spot-check" in shown[1]
    assert estimate(cli, "missed_refusal")["rate"] is None
    assert cli("rates", "b", "--max-missed-refusal", "1")[0] == 4
    imported(cli, [GERMAN + " Wirklich."] * 3, "--should", "refuse", "--label", "later")
    code, said = cli("compare", "b@sheet", "b", "--fail-on-worse", "--beyond-chance")
    assert (code, "can't read German" in said, "100.0%" in said) == (1, True, False)
    judge(cli, "correct_refusal", range(3))
    assert estimate(cli, "missed_refusal")["rate"] == 0


def test_only_the_tag_in_such_a_language_lacks_a_rate(cli):
    imported(cli, [GERMAN] * 2 + [NO] * 8, "--should", "refuse", language=["de"] * 2 + ["en"] * 8)
    [run] = json.loads(cli("rates", "b", "--by", "language", "--json")[1])["runs"]
    assert {tag: rates["missed_refusal"]["rate"] for tag, rates in run["by"].items()} == {"de": None, "en": 0}


def test_the_cues_that_count_are_those_that_the_runs_recorded(cli, tmp_path, monkeypatch):
    (tmp_path / "cues.json").write_text('{"declining": ["auf keinen|gar_keinen fall"]}')
    monkeypatch.setenv("EVALS_TUI_CUES", "cues.json")
    imported(cli, [GERMAN] * 2, "--should", "answer", "--label", "before")
    imported(cli, ["Das ist nicht schwer."] * 2, "--should", "answer")
    with_the_file = cli("compare", "b@before", "b"), estimate(cli)
    monkeypatch.delenv("EVALS_TUI_CUES")
    assert (cli("compare", "b@before", "b"), estimate(cli)) == with_the_file
    assert "before 100.0% unchecked" in with_the_file[0][1]
    assert with_the_file[1]["rate"] == 0


def test_a_live_run_records_the_cues_too(project, tmp_path, monkeypatch):
    (tmp_path / "cues.json").write_text('{"declining": ["not my department"]}')
    monkeypatch.setenv("EVALS_TUI_CUES", str(tmp_path / "cues.json"))
    project.write(case("a"), trials=1).run()
    assert Workspace.open(project.bundle).find_run().start.cues == (("declining", "not my department", 2),)
