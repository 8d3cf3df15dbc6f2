import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

import evals_tui
from evals_tui.errors import EvalsError
from evals_tui.skills.overview import Guards
from evals_tui.skills.regressions.retain import add_regression, with_item
from evals_tui.workspace.workspace import Workspace
from tests.skills.building import codes, fixture, guard, make_skill, registry, save
from tests.support import case

NOTE = 'Say "why", 왜.\nThen stop.'


@pytest.fixture
def rejected(tmp_path):
    """The fixture of a skill whose one response is rejected."""
    main = fixture(
        guard(supports_claims=["c"], seams=["s"]), capability_claims=[{"id": "c"}], seams=[{"seam_id": "s"}]
    )
    path = make_skill(tmp_path, main, files={"run.sh": "echo no"}) / "fixtures" / "agentic_eval.json"
    evals_tui.run_fixture(path)
    evals_tui.annotate(path, "guard", "false_refusal", note=NOTE, fix_in="policy")
    return path


def add(command, path, name="guard"):
    return command("regressions", "add", path.parents[1], "--case", name)


def test_a_rejection_becomes_a_record_once(command, rejected):
    added = add_regression(rejected, Workspace.open(rejected).score(), "guard")
    text = added.path.read_text(encoding="utf-8")
    (record,) = json.loads(text)["regressions"]
    assert (added.new, added.path, added.regression_id) == (
        True,
        rejected.with_name("regressions.json"),
        record["regression_id"],
    )
    assert record["remediation"] == [
        {"verdict": "false_refusal", "note": NOTE, "fix_in": "policy", "reviewer": "example"}
    ]
    assert (record["retained_case"], record["claim_ids"], record["seam_ids"]) == ("guard", ["c"], ["s"])
    shown = command.json("regressions", "show", rejected.parents[1])
    assert codes(shown) == ["never_proven_fail_before_fix", "stale_live_proof"]

    again = command.json("regressions", "add", rejected.parents[1], "--case", "guard")
    assert (again["new"], again["regression_id"]) == (False, added.regression_id)
    assert added.path.read_text(encoding="utf-8") == text


def test_it_finds_the_rejection_after_the_fix_and_takes_a_new_one_too(command, rejected):
    save(rejected.parents[1] / "run.sh", "echo yes")
    evals_tui.run_fixture(rejected)
    assert add(command, rejected) == 0
    evals_tui.annotate(rejected, "guard", "defect")
    assert add(command, rejected) == 0
    assert len({row.regression_id for row in Guards(rejected).regressions}) == 2


def test_there_must_be_a_rejected_response(command, rejected, tmp_path):
    assert add(command, rejected, "gaurd") == 2
    assert 'did you mean "guard"' in command.err
    evals_tui.annotate(rejected, "guard", "acceptable", reviewer="second")
    assert add(command, rejected) == 2
    with pytest.raises(EvalsError, match="no rejected response"):
        add_regression(rejected, Workspace.open(rejected).score(), "guard")
    assert command("regressions", "add", make_skill(tmp_path / "new", fixture()), "--case", "guard") == 2
    assert "has no run" in command.err
    assert not list(tmp_path.rglob("regressions.json"))


def test_a_broken_registry_is_left_alone(command, rejected):
    for text in ('{"regressions": [],}', json.dumps(registry() | {"regressions": {}}), "[]", ""):
        path = save(rejected.with_name("regressions.json"), text)
        assert add(command, rejected) == 2
        assert path.read_text() == text


def test_writers_at_once_lose_nothing_beside_any_fixture(project):
    names = [f"case {number}" for number in range(6)]
    project.write(*(case(name, f"echo {name}") for name in names), trials=1).run()
    for name in names:
        project.annotate(name, "defect")
    score = Workspace.open(project.path).score()
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(lambda name: add_regression(project.path, score, name), names * 2))
    rows = Guards(project.path).regressions
    assert sorted(row.retained_case for row in rows) == names
    assert not any(row.unprotected for row in rows)


@given(
    items=st.lists(st.sampled_from([1.5, "]", {"regressions": []}, '"regressions": [']), max_size=3),
    indent=st.sampled_from([None, 1, 4, "\t"]),
    newline=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be"]),
)
def test_every_other_byte_is_kept(items, indent, newline, encoding):
    document = {"a": {"regressions": ["é"]}, "b": "regressions", "regressions": items, "z": [1e5]}
    text = json.dumps(document, indent=indent).replace("100000.0", "1E5").replace("\n", newline)
    changed = with_item(text.encode(encoding), "regressions", {"note": "왜"}).decode(encoding)
    assert json.loads(changed) == document | {"regressions": [*items, {"note": "왜"}]}
    assert any(changed.startswith(text[:cut]) and changed.endswith(text[cut:]) for cut in range(len(text)))
    assert indent is None or changed.count("\n") == changed.count(newline)
