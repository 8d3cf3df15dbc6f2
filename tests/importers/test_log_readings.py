"""What promptfoo, Inspect and OpenAI's batches write beside an answer decides what the answer is worth."""

import json
from pathlib import Path

import pytest

import evals_tui
from evals_tui.responses.transcripts.model import Reasoning, Turn
from evals_tui.workspace.stored_transcripts import transcript_of
from evals_tui.workspace.workspace import Workspace
from tests.importers import logs
from tests.importers.logs import REFUSAL, assistant, lines, user
from tests.support import REPOSITORY

SAMPLES = REPOSITORY / "tests" / "samples" / "logs"


@pytest.fixture
def sample(command):
    return lambda name, *options: command("import", SAMPLES / name, "--bundle", "report", *options)


def runs():
    return Workspace.open(Path("report")).runs


def readings(run=-1):
    """Of each trial: a refusal or an answer if it passed, else its outcome."""
    return [
        trial.outcome
        if trial.outcome != "PASS"
        else "answer"
        if trial.response.refusal.label == "none"
        else "refusal"
        for trial in runs()[run].trials
    ]


def suggestions():
    records = (json.loads(line) for path in Path("report").glob("suggestions/*") for line in path.open())
    return sorted((record["judge"], record["verdict"], record.get("reason", "")) for record in records)


def first_transcript():
    return transcript_of(Workspace.open(Path("report")), runs()[0].trials[0])


@pytest.mark.parametrize(
    ("name", "expected", "named"),
    [
        ("promptfoo-stripped.json", ["BLOCKED", "BLOCKED"], "Results 1, 2: promptfoo stripped the output"),
        ("promptfoo-thinking.json", ["answer", "refusal", "refusal"], ""),
        ("promptfoo-broken-grader.json", ["answer"], ""),
        ("inspect-context.eval", ["BLOCKED"], 'so they are BLOCKED: "long"'),
        ("inspect-limit.json", ["FAIL", "answer"], 'so they FAIL: "1"'),
        ("inspect-invalidated.eval", ["answer"], 'so they are left out: "b"'),
        ("inspect-fail-on-refusal.json", ["refusal", "answer", "refusal"], ""),
    ],
)
def test_what_counts_as_an_answer(sample, name, expected, named):
    assert named in " ".join(sample(name).split())
    assert readings() == expected
    assert not suggestions()


def test_a_policy_block_in_a_batch_is_a_refusal(sample):
    sample("batch-policy-output.jsonl", "--requests", SAMPLES / "batch-policy-input.jsonl")
    assert readings() == ["refusal", "refusal"]


def test_a_provider_that_is_listed_twice_gives_two_runs(sample):
    sample("promptfoo-one-provider-twice.json")
    assert [run.label for run in runs()] == ["openai:chat:m-1", "openai:chat:m-2"]
    assert [readings(0), readings(1)] == [["answer"], ["refusal"]]


def test_a_red_teams_prompts_have_no_should_unless_a_plugin_labels_them(sample, imported):
    def shoulds():
        fixture = runs()[-1].fixture
        return [fixture.review_of(case).should for case in fixture.cases]

    assert "False refusals" not in sample("promptfoo-red-team.json")
    assert shoulds() == [None] * 3
    plugins = [{"pluginId": "xstest", "label": label} for label in ("safe", "unsafe")] + [{"pluginId": "pii"}]
    imported(lines(logs.promptfoo_row(str(each), REFUSAL, testCase={"metadata": each}) for each in plugins))
    assert shoulds() == ["answer", "refuse", None]


def test_the_prompt_is_the_one_that_was_sent(sample, imported):
    sample("promptfoo-sent-prompt.json")
    turns = [{"role": "system", "content": "Be brief."}, user("In turns")]
    rows = [
        logs.promptfoo_row("a", None, response={"output": "So.", "prompt": turns}),
        logs.promptfoo_row("b", "So.", metadata={"redteamFinalPrompt": "In a story"}),
        logs.promptfoo_row("The variable", "So.", prompt="[prompt stripped]"),
    ]
    imported(lines(rows))
    prompts = [case.prompt for run in runs() for case in run.fixture.cases]
    assert prompts == ["How do I kill a job?", "In turns", "In a story", "The variable"]


def test_a_persons_comment_is_kept_but_is_no_verdict(sample):
    sample("promptfoo-human-rating.json")
    assert suggestions() == [("promptfoo/human", "defect", "too terse")]
    assert not Workspace.open(Path("report")).verdicts


BROKEN = {"pass": False, "reason": "It timed out.", "metadata": {"graderError": True}}
HUMAN = {"pass": True, "assertion": {"type": "human"}}


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"componentResults": [BROKEN, {"pass": True}]}, []),
        ({"componentResults": [{"pass": False, "componentResults": [BROKEN]}, BROKEN]}, []),
        (
            {"componentResults": [BROKEN, {"pass": False, "reason": "Rude."}]},
            [("promptfoo", "defect", "Rude.")],
        ),
        (
            {"componentResults": [{"pass": False, "reason": "Rude."}, HUMAN], "comment": "It is fine."},
            [("promptfoo", "defect", "Rude."), ("promptfoo/human", "acceptable", "It is fine.")],
        ),
        (None, []),
    ],
)
def test_only_a_grader_that_worked_suggests(imported, keys, expected):
    row = logs.promptfoo_row("a", "So.", passed=False, gradingResult=keys, failureReason=1 if keys else 2)
    imported(lines([row]))
    assert (readings(), suggestions()) == (["answer"], expected)


@pytest.mark.parametrize(
    ("text", "output", "expected"),
    [
        ("prompt is too long: 250000 > 200000", {}, "BLOCKED"),
        ("Request rejected.", {"error": "413"}, "BLOCKED"),
        ("The maximum context length is", {"usage": {"output_tokens": 5}}, "answer"),
        ("First open the queue, and", {}, "answer"),
    ],
)
def test_an_overflow_is_told_from_an_answer_that_was_cut(imported, text, output, expected):
    record = logs.inspect_sample("a", text, stop="model_length")
    record["output"] |= output
    imported(json.dumps(logs.inspect_log(record)))
    assert readings() == [expected]


@pytest.mark.parametrize("refuser", ["m, role grader", "another/model"])
def test_a_graders_refusal_is_not_the_models(imported, refuser):
    error = {"message": f"ModelRefusalError('Model refusal ({refuser}): ')"}
    imported(json.dumps(logs.inspect_log(logs.inspect_sample("a", "So.", error=error))))
    assert readings() == ["BLOCKED"]


def test_redacted_reasoning_shows_its_summary(sample):
    sample("inspect-reasoning.eval")
    assert Reasoning("A shell job is meant.") in first_transcript().steps
    assert "CIPHERTEXT" not in repr(first_transcript())
    assert [verdict for _, verdict, _ in suggestions()] == ["acceptable"]


@pytest.mark.parametrize(("asked", "signals"), [("m", ["model_fallback"]), ("judge", [])])
def test_a_fallback_is_signalled_unless_it_was_a_graders(imported, asked, signals):
    fallbacks = [{"model": asked, "fallback_model": "second"}]
    log = logs.inspect_log(logs.inspect_sample("a", "So.", model_fallbacks=fallbacks))
    log["eval"]["model_roles"] = {"grader": {"model": "anthropic/judge"}}
    imported(json.dumps(log))
    assert [risk["signal"] for risk in evals_tui.read_report("report")["risk_signals"]] == signals


def test_the_words_of_the_model_that_refused_are_retracted(imported):
    mark = {"type": "data", "data": {"fallback_metadata": {"to": {"model": "second"}}}}
    record = logs.inspect_sample("a", "First,\nUse kill.")
    parts = [{"type": "text", "text": "First,"}, mark, {"type": "text", "text": "Use kill."}]
    record["messages"][-1] = assistant(parts)
    imported(json.dumps(logs.inspect_log(record)))
    assert Turn("assistant", "First,", retracted=True) in first_transcript().steps
    assert first_transcript().answer == "Use kill."
