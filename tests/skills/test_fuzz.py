"""Whatever is done to a registry or a journey input, the answer is a clear error, a finding or a result."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evals_tui.cli.audit_output import to_json
from evals_tui.skills.coverage.gaps import SkillCoverage
from evals_tui.skills.journeys.inputs import Inputs, InvalidInput
from evals_tui.skills.journeys.plan import Fragment, Plan
from evals_tui.skills.overview import Guards, SkillOverview
from evals_tui.skills.regressions.protection import SkillRegressions
from evals_tui.skills.skills import Skill
from tests.skills.building import EXAMPLES, fixture, make_skill, record, registry

ODD = [
    "",
    " ",
    "\0",
    "x" * 5000,
    "..",
    "/",
    "RETIRED",
    "0001-01-01T00:00+23:00",
    "ui",
    10**30,
    -1,
    1.5,
    [],
    {},
]
VALUES = st.recursive(
    st.none() | st.booleans() | st.sampled_from(ODD) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "qid", ""]), inner),
    max_leaves=3,
)
PROOF = {"proof_command": ["bash", "x"], "cwd": ".", "proven": True, "expected_fail": True}
REGISTRY = registry(
    record(
        status="ACTIVE",
        incident={"id": "I"},
        claim_ids=["c"],
        seams=["s"],
        evidence_class="live_e2e",
        representation="integer",
        retained_fixture="agentic_eval.json",
        last_proven="2020-01-01",
        fail_before_fix=PROOF | {"expected_exit_code": 1, "output_contains": ["x"]},
    ),
    incidents=[{"id": "I", "status": "open"}],
)


def places(parent):
    for key, value in parent.items() if isinstance(parent, dict) else enumerate(parent):
        yield parent, key
        if isinstance(value, dict | list):
            yield from places(value)


@st.composite
def damaged(draw, document):
    holder = [copy.deepcopy(document)]
    for _ in range(draw(st.integers(1, 2))):
        every = list(places(holder))
        parent, key = every[draw(st.integers(0, len(every) - 1))]
        if isinstance(key, str) and draw(st.integers(0, 3)) == 3:
            parent[key[1:]] = parent.pop(key)
        else:
            parent[key] = copy.deepcopy(draw(VALUES))
    data = json.dumps(holder[0]).encode()
    if draw(st.integers(0, 9)) == 9:
        cut = draw(st.integers(0, len(data)))
        return data[:cut] + draw(st.binary(max_size=2)) + data[cut + 1 :]
    return data


@settings(max_examples=150)
@given(damaged(REGISTRY))
def test_a_registry(tmp_path, data):
    make_skill(tmp_path, fixture())
    (tmp_path / "fixtures" / "regressions.json").write_bytes(data)
    result = json.loads(to_json(SkillRegressions(Skill(tmp_path))))
    assert result["summary"]["total"] == len(Guards(tmp_path / "fixtures/agentic_eval.json").regressions)
    assert result["summary"]["unprotected"] == SkillOverview(tmp_path).unprotected_regressions
    assert all(finding.detail for finding in SkillCoverage(Skill(tmp_path)).findings)


@pytest.mark.parametrize("name", ["requirements.json", "inventory.json", "graph.json"])
@given(data=st.data())
def test_a_journey_input(tmp_path, name, data):
    paths = {
        n: EXAMPLES / "library/journeys" / n for n in ("requirements.json", "inventory.json", "graph.json")
    }
    (tmp_path / name).write_bytes(data.draw(damaged(json.loads(paths[name].read_text()))))
    paths[name] = tmp_path / name
    try:
        inputs = Inputs(EXAMPLES / "library/fixtures/agentic_eval.json", *paths.values())
    except InvalidInput as error:
        assert error.path == tmp_path / name
        assert error.problems
    else:
        plan = Plan(inputs)
        assert len(Fragment(inputs, plan).elements) <= json.loads(to_json(plan))["summary"]["bound"]
