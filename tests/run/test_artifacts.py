import hashlib
import json
import os

from evals_tui.run import json_values
from tests.run.trials import run_once
from tests.support import case

DOCUMENT = json.dumps({"one": 1, "yes": True, "none": None, "text": "ab-12", "list": [1, [True]], "a/b": 2.5})
DIGEST = hashlib.sha256(DOCUMENT.encode()).hexdigest()
TYPES = {
    "one": "integer",
    "a~1b": "number",
    "yes": "boolean",
    "none": "null",
    "text": "string",
    "list": "array",
}


def judge(project, table, script="true"):
    """Each row is an artifact's keys, and words of the problem, or None if it holds."""
    artifacts = [{"path": "doc.json", **keys} for keys, _ in table]
    cases = (case(str(n), script, {"artifacts": [artifact]}) for n, artifact in enumerate(artifacts))
    for (keys, words), found in zip(table, run_once(project, *cases).values(), strict=True):
        assert found["outcome"] == ("FAIL" if words else "PASS"), (keys, found["problems"])
        assert not words or words in found["problems"][0], keys


def test_assertions_on_a_file(project):
    project.file("doc.json", DOCUMENT)
    project.file("../outside", "x")
    project.file("odd[1]?", "x")
    (project.folder / "dangling").symlink_to("nowhere")
    os.mkfifo(project.folder / "pipe")
    judge(
        project,
        [
            ({}, None),
            ({"path": "../outside"}, None),
            ({"path": "odd[1]?"}, None),
            ({"path": "gone"}, "no such file"),
            ({"path": "."}, "not a regular file"),
            ({"path": "pipe"}, "not a regular file"),
            ({"path": "x" * 5000}, "no such file"),
            ({"path": "gone", "absent": True}, None),
            ({"absent": True}, "to be absent"),
            ({"path": "dangling", "absent": True}, "to be absent"),
            ({"path": "*.json", "absent": True}, "found doc.json"),
            ({"min_bytes": len(DOCUMENT)}, None),
            ({"min_bytes": len(DOCUMENT) + 1}, f"saw {len(DOCUMENT)}"),
            ({"sha256": DIGEST}, None),
            ({"sha256": f"sha256:{DIGEST.upper()}"}, None),
            ({"sha256": "0" * 64}, f"saw {DIGEST}"),
            ({"contains": ["ab-12", "list"]}, None),
            ({"contains": "ba"}, 'to contain "ba"'),
            ({"fresh": True}, "stale"),
        ],
    )


def test_assertions_on_a_value(project):
    project.file("doc.json", DOCUMENT)
    project.file("other.json", '{"n": 1.0}')
    project.file("prose.txt", "hello")

    def at(pointer, words=None, **keys):
        return {"json_pointer": pointer, **keys}, words

    def other(pointer, path="other.json"):
        return {"path": path, "json_pointer": pointer}

    judge(
        project,
        [
            at("/none"),
            at("/a~1b", equals=2.5),
            at("/list/1/0", equals=True),
            at("/", type="object"),
            at("", equals=json.loads(DOCUMENT)),
            at("/gone", "to resolve"),
            at("/one/b", "/one is 1"),
            at("/text/0", "to resolve"),
            *(at(f"/list/{index}", "to resolve") for index in ("2", "-", "-1", "01")),
            at("/gone", not_present=True),
            at("/gone", exists=False),
            at("/none", "saw null", not_present=True),
            at("/gone", "to resolve", exists=True),
            at("/gone", "no such file", path="gone", not_present=True),
            at("/gone", "not JSON", path="prose.txt", exists=False),
            at("/one", equals=1.0),
            at("/one", "saw 1", equals=True),
            at("/yes", "saw true", equals=1),
            at("/one", "saw 1", equals="1"),
            at("/list", "saw", equals=[1, [1]]),
            at("/none", equals=None),
            at("/one", "saw 1", equals=None),
            at("/one", not_equals=True),
            at("/none", "saw null", not_equals=None),
            at("/gone", "to resolve", not_equals=1),
            at("/text", matches=r"b-\d"),
            at("/yes", matches="^true$"),
            at("/text", "saw", matches=r"^\d"),
            at("/list", "scalar", matches="1"),
            at("/list", length_gte=2, length_lte=2, length_eq=2),
            at("/list", "saw 2", length_gte=3),
            at("/list", "saw 2", length_lte=0),
            at("/list", "saw 2", length_eq=0),
            at("/text", "an array", length_gte=0),
            *(at(f"/{key}", type=name) for key, name in TYPES.items()),
            at("/yes", "of type number", type="number"),
            at("/a~1b", "of type integer", type="integer"),
            at("/one", equals_artifact=other("/n")),
            at("/yes", "saw true and 1.0", equals_artifact=other("/n")),
            at("/none", "doesn't resolve", equals_artifact=other("/gone")),
            at("/none", "no such file", equals_artifact=other("/n", "gone")),
        ],
    )


def test_a_star_must_match_exactly_one_file_that_the_trial_wrote(project):
    project.file("old-1.log", "old")
    judge(
        project,
        [
            ({"path": "new-*.log", "contains": "new"}, None),
            ({"path": "*-1.log", "contains": "new"}, None),
            ({"path": "old-*"}, "wrote none"),
            ({"path": "new-*"}, "wrote 2 files"),
            ({"path": "no-*"}, "no such file"),
        ],
        "echo new > new-1.log; echo new > new-2.txt",
    )


def test_a_quick_rewrite_with_the_same_bytes_is_fresh(project):
    fresh = {"artifacts": [{"path": "out", "fresh": True}]}
    report = project.write(case("same", "printf x > out", fresh), trials=10).run()
    assert (report["readiness"], report["risk_signals"]) == ("READY", [])
    assert report["cases"][0]["trials"][0]["artifact_hashes"] == {"out": hashlib.sha256(b"x").hexdigest()}


def test_a_file_left_from_before_is_no_readback(project):
    project.file("out", "left over")
    project.file("bot.sh", "true")
    live = case("live", "bash bot.sh", {"artifacts": [{"path": "out"}]}, evidence_class="live_e2e")
    report = project.write({**live, "supports_claims": "works"}, capability_claims=[{"id": "works"}]).run()
    assert report["cases"][0]["outcome"] == "PASS"
    assert [found["code"] for found in report["cases"][0]["evidence_disqualifiers"]] == ["no_readback"]
    assert report["capability_readiness"]["claims"][0]["per_class"]["live_e2e"]["status"] == "MISSING"
    assert [signal["signal"] for signal in report["risk_signals"]] == ["stale_artifact"]


def test_two_paths_to_one_file_do_not_serve_two_claims(project):
    project.file("bot.sh", "date > out.json")
    artifacts = {"artifacts": [{"path": "out.json"}, {"path": "out.*"}]}
    live = case("live", "bash bot.sh", artifacts, evidence_class="live_e2e", supports_claims=["a", "b"])
    report = project.write(live, capability_claims=[{"id": "a"}, {"id": "b"}]).run()
    assert report["cases"][0]["evidence_disqualifiers"][0]["code"] == "shared_artifact"


def test_a_pattern_that_would_never_end_fails_the_trial(project, monkeypatch):
    monkeypatch.setattr(json_values, "PATTERN_SECONDS", 0.1)
    project.file("doc.json", json.dumps("a" * 80 + "!"))
    judge(project, [({"matches": "^(a+)+$"}, "given up")])


def test_json_that_is_awkward_fails_cleanly(project):
    texts = ["[" * depth + "]" * depth for depth in (500, *range(975, 1000, 2), 100_000)]
    texts += ["NaN", "9" * 5000, '"\\ud800"', "1e999", ""]
    for number, text in enumerate(texts):
        project.file(str(number), text)
    judge(project, [({"path": str(number), "equals": 1}, "expected") for number in range(len(texts))])
