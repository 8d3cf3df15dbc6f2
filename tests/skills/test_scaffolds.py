import json
import subprocess

import pytest

from evals_tui.fixture.loading import load_fixture
from evals_tui.scoring.evidence import can_fail
from tests.skills.building import fixture, make_skill, save


def run_its_case(path):
    loaded = load_fixture(path)
    (case,) = loaded.fixture.cases
    assert (loaded.fixture.eval_kind, loaded.fixture.trials, case.type) == ("scaffold", 3, "positive")
    return subprocess.run(case.command, cwd=loaded.folder, capture_output=True, text=True)


@pytest.mark.parametrize("output", [None, "elsewhere/deep/eval.json", "eval.json", "link/eval.json"])
@pytest.mark.parametrize(
    ("files", "printed"),
    [({"sanity.sh": "echo sane", "run.sh": "exit 1"}, "sane\n"), ({"run.sh": 'echo "$@"'}, "--help\n")],
)
def test_its_paths_start_where_it_is_written(command, tmp_path, files, printed, output):
    skill = make_skill(tmp_path / "-a skill", files=files)
    (tmp_path / "x" / "y").mkdir(parents=True)
    (tmp_path / "link").symlink_to("x/y")
    path = tmp_path / output if output else skill / "fixtures" / "agentic_eval.json"
    shown = command.json("scaffold-fixture", skill, *(["-o", path] if output else []))
    assert shown == json.loads(path.read_text())
    assert run_its_case(path).stdout == printed


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("\ufeff---\r\nname: a\r\ndescription: >\r\n  b\r\ntags:\r\n- c\r\n---\r\nBody", True),
        ("# No front matter\n", False),
        ("---\nname: a\n", False),
        ("---\ndescription: a\n---\n", False),
        ("---\nname: a\nstray words\n---\n", False),
    ],
)
def test_the_check_of_the_front_matter_can_fail(command, tmp_path, text, passes):
    assert command("scaffold-fixture", make_skill(tmp_path, text=text)) == 0
    path = tmp_path / "fixtures" / "agentic_eval.json"
    assert can_fail(load_fixture(path).fixture.cases[0])
    assert (run_its_case(path).returncode == 0) == passes


def test_no_file_is_replaced_without_force(command, tmp_path):
    path = make_skill(tmp_path, "mine") / "fixtures" / "agentic_eval.json"
    assert command("scaffold-fixture", tmp_path) == 2
    assert "--force" in command.err
    assert path.read_text() == "mine"
    assert command("scaffold-fixture", tmp_path, "--force") == 0
    assert load_fixture(path).fixture.eval_kind == "scaffold"


def test_apply_is_a_dry_run_unless_told_to_write(command, tmp_path):
    for name, main in (("a", None), ("b", "{"), ("c", fixture()), ("d", None)):
        make_skill(tmp_path / name, main)
    before = set(tmp_path.rglob("*"))
    results = command.json("apply-scaffolds", tmp_path)["results"]
    assert [(each["skill"], each["status"]) for each in results] == [
        ("a", "would_write"),
        ("d", "would_write"),
    ]
    assert set(tmp_path.rglob("*")) == before

    assert command("apply-scaffolds", tmp_path, "--write", "--limit", 1, "-o", tmp_path / "receipt.json") == 0
    (result,) = json.loads((tmp_path / "receipt.json").read_text())["results"]
    assert (result["status"], result["path"]) == ("written", str(tmp_path / "a/fixtures/agentic_eval.json"))
    postures = [each["eval_posture"] for each in command.json("audit-skills", tmp_path)["skills"]]
    assert postures == ["scaffold_only", "invalid_fixture", "agentic_fixture", "missing"]


def test_one_failure_doesnt_stop_the_rest(command, tmp_path):
    save(make_skill(tmp_path / "a") / "fixtures", "a file")
    make_skill(tmp_path / "b")
    results = command.json("apply-scaffolds", tmp_path, "--write", code=2)["results"]
    assert [each["status"] for each in results] == ["failed", "written"]
    assert "can't be written" in command.err
