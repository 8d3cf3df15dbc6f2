import hashlib
import json

import pytest

from tests.skills.building import fixture, guard, save

FIXTURE = fixture(
    guard(type="positive"),  # The gate rejects it, which is no obstacle to planning.
    capability_claims=[{"id": "borrow"}, {"id": "extra", "criticality": "optional"}],
    seams=[{"seam_id": "ledger"}],
)
STATES = [
    {
        "state_fingerprint": "s0",
        "interactives": [{"qid": "menu"}, {"qid": "pick", "enabled": False}, {"id": "x"}],
    },
    {"state_fingerprint": "s1", "interactives": [{"qid": "next"}, {"qid": "unseen", "visible": False}]},
    {
        "state_fingerprint": "s2",
        "interactives": [{"qid": "pick"}, {"qid": "it's\\"}, {"qid": "off", "disabled": 1}],
    },
    {"state_fingerprint": "island", "interactives": [{"qid": "admin"}]},
]
GRAPH = [
    {"from": "s1", "to": "s0", "via_qid": "next"},
    {"from": "s1", "to": "s2", "via_qid": "next"},
    {"from": "s0", "to": "s1", "via_qid": "menu"},
    {"from": "island", "to": "s0", "via_qid": "admin"},
]
SHELL = {"kind": "command", "argv": ["make", "seed"]}


def requirement(*actions, oracle=True, **keys):
    steps = [{"kind": "ui", "qid": a, "action": "click"} if isinstance(a, str) else a for a in actions]
    journey = {"actions": steps, "oracles": [{"description": "listed", "failing_capable": oracle}]}
    return {"id": "R1", "capability_claims": ["borrow"], "journey": journey, **keys}


def arguments(folder, *requirements, states=STATES, graph=GRAPH):
    inputs = {
        "fixture": FIXTURE,
        "requirements": {"schema": "agentic_evals.requirements.v1", "requirements": requirements},
        "interaction-inventory": {"run_id": "d1", "inventory": states},
        "state-graph": graph,
    }
    flags = [part for name, content in inputs.items() for part in (f"--{name}", save(folder / name, content))]
    return ["plan-journeys", *flags, "-o", folder / "out/plan", "--scaffold-output", folder / "out/steps"]


@pytest.mark.parametrize(
    ("given", "status", "missing", "path", "code"),
    [
        (requirement("menu", SHELL, "pick"), "BOUND", [], [], 0),
        (requirement(SHELL, "pick"), "BOUND", [], ["menu", "next"], 0),
        (requirement(SHELL), "BOUND", [], [], 0),
        (requirement("menu", oracle=False), "BOUND", [], [], 1),
        (requirement("next", "unseen", "off"), "PARTIALLY_BOUND", ["unseen", "off"], ["menu"], 1),
        (requirement("admin", "invented"), "UNBOUND", ["admin", "invented"], [], 1),
        (requirement("invented", criticality="important"), "UNBOUND", ["invented"], [], 0),
        (requirement(journey=None), "UNBOUND", [], [], 1),
    ],
)
def test_binding(command, tmp_path, given, status, missing, path, code):
    (journey,) = command.json(*arguments(tmp_path, given), code=code)["journeys"]
    assert (journey["binding_status"], journey["missing"], journey["path"]) == (status, missing, path)
    assert journey["coverage_satisfiable"] == (status == "BOUND" and not journey["weak_oracle"])
    assert command(*arguments(tmp_path, given), "--report-only") == 0
    assert status in command.out


def test_without_fingerprints_any_state_will_do(command, tmp_path):
    states = [{"interactives": state["interactives"]} for state in STATES]
    plan = command.json(*arguments(tmp_path, requirement("admin"), states=states, graph=[]))
    assert plan["journeys"][0]["binding_status"] == "BOUND"


def test_a_critical_claim_needs_an_applicable_requirement(command, tmp_path):
    given = (requirement("pick", applicable=False), requirement("menu", id="R2", capability_claims=["extra"]))
    plan = command.json(*arguments(tmp_path, *given), code=1)
    assert plan["journeys"][0]["binding_status"] == "NOT_APPLICABLE"
    assert plan["missing_journeys"] == ["borrow"]
    assert [trace["requirement_ids"] for trace in plan["claim_traceability"]] == [[], ["R2"]]
    assert plan["unlinked_controls"] == ["it's\\", "next", "pick"]
    assert plan["unreached_states"] == ["island"]
    assert plan["summary"]["critical_unsatisfiable"] == 0


def test_the_same_inputs_give_the_same_bytes_and_only_bound_steps(command, tmp_path):
    typing = {"kind": "ui", "qid": "it's\\", "action": "type"}
    for folder in ("a", "b"):
        assert (
            command(*arguments(tmp_path / folder, requirement(typing), requirement("menu", "off", id="R2")))
            == 1
        )
    plan = (tmp_path / "a/out/plan").read_bytes()
    assert plan == (tmp_path / "b/out/plan").read_bytes()
    assert hashlib.sha256((tmp_path / "a/state-graph").read_bytes()).hexdigest().encode() in plan
    steps = [
        ("click", "[data-qid='menu']"),
        ("click", "[data-qid='next']"),
        ("type", r"[data-qid='it\'s\\']"),
    ]
    assert json.loads((tmp_path / "a/out/steps").read_text()) == {
        "schema": "test_interactions.manifest_fragment.candidate.v1",
        "elements": [{"name": "R1", "interactions": [{"action": a, "selector": s} for a, s in steps]}],
    }


@pytest.mark.parametrize(
    ("given", "inputs", "said"),
    [
        ([requirement("menu", capability_claims=["borow"])], {}, 'did you mean "borrow"'),
        ([requirement("menu", seams=["gone"])], {}, '"gone" is not in'),
        *(([requirement({"kind": "ui", key: "#a"})], {}, f'"{key}"') for key in ("selector", "css", "xpath")),
        ([requirement({"kind": "ui"})], {}, 'needs "qid"'),
        ([requirement({"kind": "command", "qid": "gone"})], {}, 'needs "argv"'),
        ([requirement("menu"), requirement("menu")], {}, "also that of"),
        ([requirement("menu", aplicable=False)], {}, 'did you mean "applicable"'),
        ([], {"states": [{"interactives": [{"qid": "a", "enabeld": False}]}]}, 'did you mean "enabled"'),
        ([], {"graph": [{"form": "s0", "to": "s1"}]}, 'did you mean "from"'),
        ([], {"graph": {"edges": []}}, "must be a list"),
        ([], {"graph": "[1,]"}, "trailing comma"),
    ],
)
def test_invalid_content_writes_nothing(command, tmp_path, given, inputs, said):
    assert command(*arguments(tmp_path, *given, **inputs), "--report-only") == 3
    assert said in command.err
    assert not (tmp_path / "out").exists()


def test_a_wrong_path_is_bad_usage(command, tmp_path):
    given = arguments(tmp_path, requirement("menu"))
    assert command(*given, "--state-graph", tmp_path / "gone") == 2
    assert command(*given, "-o", tmp_path / "requirements") == 2
    assert command(*given, "-o", tmp_path / "out/steps") == 2
    assert not (tmp_path / "out").exists()


def test_claims_and_seams_are_enough_of_a_fixture(command, tmp_path):
    given = arguments(tmp_path, requirement("menu", seams=["ledger"]))
    save(tmp_path / "fixture", {"capability_claims": [{"id": "borrow"}], "seams": [{"id": "ledger"}]})
    assert command.json(*given)["summary"]["bound"] == 1
    save(tmp_path / "fixture", {"capability_claims": [{"id": "borrow"}], "seams": [{}]})
    assert command(*given) == 2 and "seam_id" in command.err


@pytest.mark.parametrize(
    "qid", [".row:nth-child(7)", "#pay", "button.primary", "nav > a", "[data-qid='menu']", "//a"]
)
def test_a_selector_is_no_qid(command, tmp_path, qid):
    assert command(*arguments(tmp_path, requirement(qid))) == 3
    assert "is a selector" in command.err and not (tmp_path / "out").exists()
