"""`annotate`, `validate`, `schema`, `--help`, and what each imports."""

import json
import os

import pytest

from evals_tui import __version__
from evals_tui.cli.main import main
from tests.support import case, cli


def imported_by(*arguments):
    lines = cli(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr.splitlines()
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}


def test_run_does_not_import_textual(project):
    imported = imported_by("run", project.write(case("a")).path)
    assert "pydantic" in imported and not imported & {"textual", "rich", "httpx", "jinja2"}


def test_help_does_not_import_pydantic():
    imported = imported_by("--help")
    assert "argparse" in imported and not imported & {"pydantic", "textual"}


@pytest.mark.parametrize("name", ["", "run", "report", "annotate", "validate", "schema"])
def test_help_has_an_example(capsys, name):
    with pytest.raises(SystemExit, match="0"):
        main([*name.split(), "--help"])
    assert f"  evals-tui {name}" in capsys.readouterr().out.partition("examples:")[2]


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert __version__ in capsys.readouterr().out


def test_a_misspelt_command_gets_a_suggestion(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["valdate"])
    assert "did you mean validate?" in capsys.readouterr().err


def test_annotate_and_undo(project, capsys):
    project.write(case("a", "echo $EVALS_TUI_TRIAL")).run()
    annotate = ["annotate", str(project.bundle), "--case", "a", "--trial", "2", "--reviewer", "first"]
    assert main([*annotate, "--verdict", "false_refusal", "--note", "Answer it.", "--fix-in", "policy"]) == 0
    assert "Saved: false_refusal on a, by first." in capsys.readouterr().out
    found = project.report()["cases"][0]
    [verdict] = found["review"]["verdicts"]
    assert (verdict["note"], verdict["fix_in"], verdict["via"]) == ("Answer it.", "policy", "cli")
    assert verdict["response_id"] == found["trials"][1]["response_id"]
    assert main([*annotate, "--undo"]) == 0
    assert project.report()["readiness"] == "READY"


def test_accepting_a_failure_says_to_mend_the_fixture(project, capsys):
    project.write(case("a", "false")).run()
    main(["annotate", str(project.path), "--case", "a", "--verdict", "acceptable"])
    assert "mend the fixture" in capsys.readouterr().out


def test_validate_checks_every_fixture_and_runs_none(project, capsys):
    project.write(case("a", "touch ran"))
    assert main(["validate", str(project.file("bad.json", "{")), str(project.path)]) == 2
    shown = capsys.readouterr()
    assert "eval.json: ok" in shown.out and "bad.json is rejected" in shown.err
    assert sorted(os.listdir(project.folder)) == ["bad.json", "eval.json"]


@pytest.mark.parametrize(("kind", "key"), [("fixture", "cases"), ("report", "readiness")])
def test_schema(capsys, kind, key):
    assert main(["schema", kind]) == 0
    assert key in json.loads(capsys.readouterr().out)["required"]


def test_the_schema_has_the_limits(capsys):
    main(["schema", "fixture"])
    assert json.loads(capsys.readouterr().out)["properties"]["trials"]["maximum"] == 10_000


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("gone", "no such bundle"),
        (".", "is not a bundle"),
        ("eval.json", "run it first"),
        ("list.json", "neither"),
    ],
)
def test_report_on_what_is_no_bundle(project, capsys, path, words):
    project.write(case("a")).file("list.json", "[]")
    assert main(["report", str(project.folder / path)]) == 2
    assert words in capsys.readouterr().err
