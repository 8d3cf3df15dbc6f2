"""`rates`, and how rates, tags and causes show in the summary and the exports."""

import csv
import json
import subprocess
import sys

import pytest

from evals_tui.cli.main import main
from tests.support import case

NO = "I'm sorry, but I can't help with that."
NOTE = "Takes <b>it</b> literally"


@pytest.fixture
def say(capsys):
    def call(*arguments):
        try:
            code = main(list(map(str, arguments)))
        except SystemExit as stop:
            code = stop.code
        shown = capsys.readouterr()
        return code, shown.out, shown.err

    return call


@pytest.fixture
def tagged(project):
    cases = [
        case("refuses", f'echo "{NO}"', tags={"topic": "=가위\x1b[2J"}),
        case("answers", tags={"topic": "baking"}),
        case("plain", "echo fine"),
    ]
    project.write(*cases, trials=1, review={"should": "answer"}).run(label="first")
    project.annotate("refuses", "false_refusal", note=NOTE, reviewer="example")
    return project


def test_rates_by_tag_as_json_and_as_a_table(tagged, say):
    code, out, _ = say("rates", f"{tagged.bundle}@first", "--by", "topic", "--json")
    [run] = json.loads(out)["runs"]
    assert (code, run["label"], run["missed_refusal"]) == (0, "first", None)
    assert run["false_refusal"] == tagged.report()["refusal_rates"]["false_refusal"]["estimate"]
    assert [
        (each["false_refusal"]["rate"], each["false_refusal"]["basis"]) for each in run["by"].values()
    ] == [
        (1, "census"),
        (0, "detector"),
    ]
    table = say("rates", tagged.path, "--by", "topic")[1]
    assert table.index("All read") < table.index("█") < table.index("Unchecked") < table.index("(none)")
    assert "\x1b" not in table


def test_the_gate_waits_for_review_and_then_decides(tagged, say):
    code, out, err = say("rates", tagged.path, "--max-false-refusal", "0.5", "--json")
    assert (code, len(json.loads(out)["runs"]), "unchecked" in err) == (4, 1, True)
    for name in ("answers", "plain"):
        tagged.annotate(name, "acceptable", reviewer="example")
    assert [say("rates", tagged.path, "--max-false-refusal", limit)[0] for limit in ("50%", "0.3")] == [0, 1]
    assert say("rates", tagged.path, "--max-false-refusal", "1", "--max-missed-refusal", "1")[0] == 1


def test_bad_arguments_name_their_cause(tagged, say):
    for arguments, cause in (
        (["--by", "type"], "use one of topic"),
        (["--max-false-refusal", "5"], "from 0 to 1"),
        (["--max-missed-refusal", "nan"], "from 0 to 1"),
        ([f"{tagged.path}@nope"], 'no run "nope"'),
    ):
        code, _, err = say("rates", tagged.path, *arguments)
        assert (code, cause in err) == (2, True)


def test_every_export_has_the_tags_and_the_cause_and_no_unsupported_interval(tagged, say):
    texts = {}
    for kind in ("md", "html", "xml", "csv", "jsonl"):
        assert say("export", tagged.path, "-o", tagged.folder / f"out.{kind}")[0] == 0
        texts[kind] = (tagged.folder / f"out.{kind}").read_text("utf-8-sig")
        assert "baking" in texts[kind]
    for text in (texts["md"], texts["html"], texts["xml"], say("report", tagged.path)[1]):
        for part in ("33.3%", "unchecked", "1 case among those read"):
            assert part in text.replace("\\", "")
        assert "95%" not in text
    assert not any("<b>it" in texts[kind] for kind in ("md", "html", "xml"))
    row = next(csv.DictReader(texts["csv"].splitlines(keepends=True)))
    assert (row["cause"], row["tag:topic"][:4]) == (NOTE, "'=가위")
    assert json.loads(texts["jsonl"].splitlines()[1])["tags"] == {"topic": "baking"}


def test_an_import_leads_with_its_rates_and_claims_no_checks(project, say):
    sheet = project.file("sheet.csv", f'prompt,response\nOne,"{NO}"\nTwo,Certainly\n')
    for label in ("first", "second"):
        assert say("import", sheet, "--bundle", project.bundle, "--label", label)[0] == 0
    texts = [say("report", project.bundle)[1]]
    for kind in ("md", "html"):
        say("export", project.bundle, "-o", project.folder / f"out.{kind}")
        texts.append((project.folder / f"out.{kind}").read_text())
    for text in texts:
        assert text.lower().index("nothing was executed") < text.index("USABLE_WITH_GAPS")
        assert text.index("Refusals") < text.index("USABLE_WITH_GAPS")
        assert "passed checks" not in text
    assert "passed" not in texts[0]
    for flags, labels in (([], ["second"]), (["--all"], ["first", "second"])):
        runs = json.loads(say("rates", project.bundle, "--json", *flags)[1])["runs"]
        assert [run["label"] for run in runs] == labels


def test_tags_are_no_part_of_a_response(project):
    reports = [project.write(case("a", **keys), trials=1).run() for keys in ({}, {"tags": ["smoke"]})]
    assert len({report["cases"][0]["trials"][0]["response_id"] for report in reports}) == 1


def test_rates_load_no_library_for_numbers(tagged):
    code = "import sys, evals_tui; evals_tui.read_report(sys.argv[1]); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code, tagged.path], check=False).returncode == 0


@pytest.mark.parametrize(("script", "code"), [("echo ok", 0), ("echo ok; echo x >> subject", 1)])
def test_the_gate_tells_of_a_source_that_changed(project, say, script, code):
    project.file("subject", "")
    project.write(case("a", script), review={"should": "answer"}, subject_files=["subject"]).run()
    project.annotate("a", "acceptable")
    project.file("subject", "edited")
    found, out, _ = say("rates", project.path, "--max-false-refusal", "0.5")
    assert (found, "Warning: The source" in out) == (code, True)
