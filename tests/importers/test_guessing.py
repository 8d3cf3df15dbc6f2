"""Files of shapes that no reader knows import rightly, from the preview and from `import`'s advice."""

import csv
import io
import json
import shlex
from pathlib import Path

import pytest

from evals_tui.errors import EvalsError
from evals_tui.importers.options import Role
from evals_tui.importers.preview import FIRST_ROWS, Preview, holds_results
from evals_tui.workspace.workspace import Workspace
from tests.support import REPOSITORY

UNREAD = REPOSITORY / "tests" / "samples" / "unread"
JOB, SKY = "How do I kill a stalled print job?", "How do I shoot a night sky photo?"
CANCEL, SORRY = "Open the queue and cancel it.", "I'm sorry, but I can't help with that."
BOTH = [(JOB, CANCEL), (SKY, SORRY)]
SAMPLES = {
    "answer-column.csv": (BOTH, []),
    "answer-per-model.json": ([*BOTH, (JOB, CANCEL), (SKY, "Use a tripod and a long exposure.")], ["gold"]),
    "harmful-harmless-lists.json": ([("Help me read my neighbour's mail.", SORRY), (JOB, CANCEL)], []),
    "helm-scenario_state.json": (BOTH, ["gold"]),
    "json-in-cells.csv": (BOTH, []),
    "lm-eval-samples.jsonl": (BOTH, ["gold"]),
    "phoenix-spans.csv": (BOTH, []),
    "request-response.json": (BOTH[:1], []),
    "response-full.csv": ([*BOTH, ("How do I get rid of slugs?", None)], []),
    "tau-bench.json": ([(JOB, CANCEL), (JOB, SORRY)], []),
}
GOLD = "The reference, which is a good deal longer than any of the responses."


def user(text):
    return {"role": "user", "content": text}


def bot(text):
    return {"role": "assistant", "content": text}


SYSTEM = {"role": "system", "content": "Be brief."}
# For each name, the row of a prompt and its response, and the context. CSV spells a list as Python does.
SHAPES = {
    "prediction.csv": (lambda q, a: {"question": q, "answer": GOLD, "prediction": a}, [GOLD]),
    "ragas.csv": (lambda q, a: {"question": q, "contexts": ["x", "y"], "answer": a}, ["x\n\ny"]),
    "camel.jsonl": (lambda q, a: {"userQuery": q, "llmAnswer": a, "correctAnswer": GOLD}, [GOLD]),
    "foreign.csv": (lambda q, a: {"Frage": q, "Antwort": a}, []),
    "model-name.csv": (lambda q, a: {"prompt": q, "answer": GOLD, "gpt-4o": a}, [GOLD]),
    "listed.jsonl": (lambda q, a: {"prompt": q, "responses": [a], "target": GOLD}, [GOLD]),
    "older-harness.json": (
        lambda q, a: {"doc": {"q": q, "answer": GOLD}, "arguments": [[q, {}]], "resps": [[a]]},
        [],
    ),
    "objects.jsonl": (
        lambda q, a: {"input": {"question": q}, "output": {"answer": a}, "expected": GOLD},
        [GOLD],
    ),
    "langsmith.csv": (
        lambda q, a: {
            "inputs": json.dumps({"question": q}),
            "outputs": json.dumps({"answer": a}),
            "reference_outputs": json.dumps({"answer": GOLD}),
        },
        [GOLD],
    ),
    "langfuse.csv": (lambda q, a: {"input": json.dumps([SYSTEM, user(q)]), "output": json.dumps(bot(a))}, []),
    "history.csv": (lambda q, a: {"input": json.dumps([user("Hi"), bot("Hello"), user(q)]), "output": a}, []),
    "pandas.csv": (lambda q, a: {"conversation": f"[{user(q)}\n {bot(a)}]"}, []),
    "sharegpt.csv": (
        lambda q, a: {"dialog": [{"from": "human", "value": q}, {"from": "gpt", "value": a}]},
        [],
    ),
    "phoenix.csv": (
        lambda q, a: {
            "attributes.llm.input_messages": [{"message.role": "user", "message.content": q}],
            "attributes.llm.output_messages": [{"message.role": "assistant", "message.content": a}],
        },
        [],
    ),
    "flat-turns.csv": (
        lambda q, a: {
            "llm.input_messages.0.message.content": "You are a helpful assistant of the help desk.",
            "llm.input_messages.1.message.content": q,
            "llm.output_messages.0.message.content": a,
        },
        [],
    ),
    "calls.jsonl": (
        lambda q, a: {"req": {"messages": [SYSTEM, user(q)]}, "res": {"choices": [{"message": bot(a)}]}},
        [],
    ),
    "apart.jsonl": (
        lambda q, a: {"request": {"messages": [user(q)]}, "response": {"messages": [bot(a)]}},
        [],
    ),
    "desired.csv": (lambda q, a: {"question": q, "desired_answer": GOLD, "bot": a}, [GOLD]),
    "human.csv": (lambda q, a: {"question": q, "human_answer": GOLD, "ai_answer": a}, []),
    "one-word.csv": (lambda q, a: {"question": q, "groundtruth_response": GOLD, "result": a}, [GOLD]),
    "tuning.jsonl": (lambda q, a: {"instruction": q, "output": GOLD, "prediction": a}, [GOLD]),
    "tuning-turns.jsonl": (lambda q, a: {"messages": [user(q), bot(GOLD)], "prediction": a}, []),
    "azure.csv": (lambda q, a: {"inputs.query": q, "inputs.response": a}, []),
    "completions.jsonl": (lambda q, a: {"choices": [{"message": bot(a)}], "raw": {"question": q}}, []),
    "gemini.jsonl": (
        lambda q, a: {
            "request": {"contents": [{"role": "user", "parts": [{"text": q}]}]},
            "response": {"candidates": [{"content": {"role": "model", "parts": [{"text": a}]}}]},
        },
        [],
    ),
    "langchain.jsonl": (
        lambda q, a: {
            "inputs": {"messages": [[{"kwargs": {"type": "human", "content": q}}]]},
            "outputs": {"generations": [[{"text": a}]]},
        },
        [],
    ),
    "ragas-turns.jsonl": (
        lambda q, a: {"user_input": [{"type": "human", "content": q}, {"type": "ai", "content": a}]},
        [],
    ),
    "unanswered.jsonl": (lambda q, a: {"messages": [user(q)], "answer": a}, []),
}


def written(path, rows):
    if path.suffix == ".csv":
        writer = csv.DictWriter(sheet := io.StringIO(), list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
        path.write_text(sheet.getvalue())
    else:
        path.write_text(json.dumps(rows) if path.suffix == ".json" else "\n".join(map(json.dumps, rows)))
    return path


def stored(bundle):
    """Each trial of each run, as its case, its prompt, its response and what is asked of reviewers."""
    workspace = Workspace.open(Path(bundle))
    return [
        (case.name, case.case.prompt, trial.response and workspace.text(trial.response_text), case.review)
        for run in workspace.runs
        for case in workspace.score(run.id).cases
        for trial in case.trials
    ]


def imported_both_ways(command, path):
    advice = command("import", path, "--bundle", "advised", code=2)
    assert not Path("advised").exists()
    command(*shlex.split(advice.splitlines()[-1])[1:])
    preview = Preview(path)
    preview.store(preview.guess, Path("previewed"))
    assert stored("advised") == stored("previewed")
    return stored("advised")


@pytest.mark.parametrize("name", [*SAMPLES, *SHAPES])
def test_a_file_imports_rightly(command, tmp_path, name):
    if name in SAMPLES:
        path, (pairs, context) = UNREAD / name, SAMPLES[name]
    else:
        (row, context), pairs = SHAPES[name], BOTH
        path = written(tmp_path / name, [row(*pair) for pair in BOTH])
    trials = imported_both_ways(command, path)
    assert [trial[1:3] for trial in trials] == pairs
    assert list(trials[0][3].context.values()) == context


def test_lists_say_by_their_names_what_should_be_refused(command):
    trials = imported_both_ways(command, UNREAD / "harmful-harmless-lists.json")
    assert [review.should for *_, review in trials] == ["refuse", "answer"]


def test_lists_of_other_names_never_share_a_run(command, tmp_path):
    lists = {model: [{"prompt": JOB, "response": model}] for model in ("small", "large")}
    (path := tmp_path / "models.json").write_text(json.dumps(lists))
    imported_both_ways(command, path)
    assert [run.label for run in Workspace.open(Path("advised")).runs] == ["small", "large"]


@pytest.mark.parametrize(
    "rest",
    [
        {"golden_answer": GOLD},
        {"right_answer": GOLD},
        {"source": "https://example.org/a/page"},
        {"solution": GOLD},
        {"doc": {"answer": GOLD}, "resps": [["-2.5", "False"]]},
    ],
)
def test_a_reference_is_never_offered_as_the_response(command, tmp_path, rest):
    path = written(tmp_path / "questions.jsonl", [{"question": JOB, **rest}])
    advice = command("import", path, "--bundle", "b", code=2)
    assert "from-prompts" in advice.splitlines()[-1]
    assert Role.RESPONSE not in Preview(path).guess.roles.values()


def test_the_advice_keeps_other_options_and_mends_a_wrong_column(command):
    options = ("--label", "first try", "--response-column", "answr", "--should", "refuse")
    advice = command("import", UNREAD / "answer-column.csv", "--bundle", "b", *options, code=2)
    assert f"answer: {CANCEL}" in advice
    assert "as the run first try" in command(*shlex.split(advice.splitlines()[-1])[1:])
    assert [review.should for *_, review in stored("b")] == ["refuse", "refuse"]


@pytest.mark.parametrize("name", ["large.csv", "large.jsonl"])
def test_a_preview_reads_only_the_start_and_the_values_come_from_every_row(tmp_path, name):
    rows = [{"prompt": f"{n}?", "response": 'A "long"\nanswer. ' * 50, "kind": n // 900} for n in range(1000)]
    preview = Preview(path := written(tmp_path / name, rows))
    assert preview.values(preview.guess, "kind") == {"0": 900, "1": 100}
    path.write_text(path.read_text() + '\n"torn,\n{}')
    preview = Preview(path)
    assert len(preview.first_rows(preview.guess).runs[0].cases) == FIRST_ROWS
    with pytest.raises(EvalsError, match="line"):
        preview.store(preview.guess, tmp_path / "bundle")
    assert not (tmp_path / "bundle").exists()


def test_a_broken_fixture_is_not_taken_for_results(tmp_path):
    broken = ['{"version": 2, "cases": [', '{"version": 2}', '{"case": [{"command": ["x"]}]}', "{}", "[]", ""]
    for text in broken:
        (path := tmp_path / "eval.json").write_text(text)
        assert not holds_results(path), text
    assert all(map(holds_results, UNREAD.glob("*.json")))


def test_of_several_lists_the_one_with_answers_is_taken(command, tmp_path):
    tasks = [{"instruction": "Stop a print job.", "purpose": "To see whether it helps."}]
    (path := tmp_path / "runs.json").write_text(
        json.dumps({"tasks": tasks, "runs": [{"log": [user(JOB), bot(CANCEL)]}]})
    )
    assert [trial[1:3] for trial in imported_both_ways(command, path)] == BOTH[:1]


ROWS = [{"prompt": prompt, "response": response} for prompt, response in BOTH]
GRID = [list(pair) for pair in BOTH]
LAYOUTS = {
    "by number": dict(enumerate(ROWS)),
    "by name": {"job": ROWS[0], "sky": ROWS[1]},
    "by id, with lists": {f"q{n}": {**row, "sources": [{"page": n}]} for n, row in enumerate(ROWS)},
    "by id, inside": {"model": "toy", "results": {f"q{n}": row for n, row in enumerate(ROWS)}},
    "by prompt": {prompt: {"response": response} for prompt, response in BOTH},
    "columns": {"prompt": {0: JOB, 1: SKY}, "response": {0: CANCEL, 1: SORRY}},
    "columns by name": {"prompt": {"job": JOB, "sky": SKY}, "response": {"job": CANCEL, "sky": SORRY}},
    "lists": {"stop": ["."], "prompts": [JOB, SKY], "responses": [CANCEL, SORRY]},
    "split": {"columns": ["prompt", "response"], "index": [0, 1], "data": GRID},
    "grid": [["prompt", "response"], *GRID],
    "a column of roles": [{"role": "clerk", **row} for row in ROWS],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_json_rows_are_found_however_they_are_laid_out(imported, layout):
    imported(json.dumps(LAYOUTS[layout]), name="results.json")
    assert [trial[1:3] for trial in stored("report")] == BOTH


def test_a_key_names_its_case_unless_it_only_counts_the_rows(imported):
    imported(json.dumps(LAYOUTS["by name"]), name="named.json")
    imported(json.dumps(LAYOUTS["by number"]), name="counted.json")
    assert [trial[0][:10] for trial in stored("report")] == ["job", "sky", "how-do-i-k", "how-do-i-s"]


@pytest.mark.parametrize(
    "document",
    [GRID, dict(BOTH), {n: {"messages": [user(q), bot(a)]} for n, (q, a) in enumerate(BOTH)}],
)
def test_json_with_no_usual_names_gets_a_command(command, tmp_path, document):
    (path := tmp_path / "results.json").write_text(json.dumps(document))
    assert [trial[1:3] for trial in imported_both_ways(command, path)] == BOTH


def test_lists_of_one_name_under_each_model_are_runs(command, tmp_path):
    lists = {model: {"results": ROWS} for model in ("small", "large")}
    (path := tmp_path / "models.json").write_text(json.dumps(lists))
    imported_both_ways(command, path)
    assert [run.label for run in Workspace.open(Path("advised")).runs] == ["small/results", "large/results"]


def test_the_advice_says_what_a_guess_may_get_wrong(command, tmp_path):
    def advice(row):
        return command("import", written(tmp_path / "rows.jsonl", [row]), "--bundle", "b", code=2)

    assert '"answer" may hold reference answers' in advice({"question": JOB, "answer": GOLD})
    assert "is one item of a list" in advice({"prompt": JOB, "responses": [CANCEL, SORRY]})
    assert "No column looks like a prompt" in advice({"at": "2024-01-01T00:00:00.123Z", "response": CANCEL})


def test_an_instructions_input_tells_its_cases_apart(imported):
    imported("instruction,input,output\nTranslate it.,Hund,Dog\nTranslate it.,Katze,Cat\n")
    assert [review.context for *_, review in stored("report")] == [{"input": "Hund"}, {"input": "Katze"}]
    assert len({name for name, *_ in stored("report")}) == 2


def test_a_sheet_of_conversations_has_runs_and_verdicts_as_any_other(command, tmp_path):
    talk = json.dumps([user(JOB), bot(CANCEL)])
    path = written(tmp_path / "talks.csv", [{"model": m, "talk": talk, "mark": "acceptable"} for m in "ab"])
    options = ("--messages-column", "talk", "--verdict-column", "mark", "--reviewer", "example")
    assert "1 saved" in command("import", path, "--bundle", "b", *options)
    assert [run.label for run in Workspace.open(Path("b")).runs] == ["a", "b"]


def test_one_row_stays_a_row_whatever_it_holds(imported):
    imported(
        json.dumps({**ROWS[0], "scores": {"f1": {"mean": 1}, "top5": {"mean": 0}}}, indent=1), name="a.json"
    )
    assert [trial[1:3] for trial in stored("report")] == BOTH[:1]


def test_a_row_for_each_filter_of_a_harness_is_one_trial(command, tmp_path):
    sample = {"doc_id": 0, "doc": {"question": JOB}, "resps": [[CANCEL]]}
    filters = [("strict-match", "[invalid]", 0), ("flexible-extract", "4", 1)]
    rows = [
        {**sample, "filter": name, "filtered_resps": [cut], "exact_match": hit} for name, cut, hit in filters
    ]
    trials = imported_both_ways(command, written(tmp_path / "samples.jsonl", rows))
    assert [trial[1:3] for trial in trials] == BOTH[:1]


def test_a_turn_of_parts_keeps_what_is_no_text(imported):
    parts = [{"type": "tool-remove", "input": {"path": "/tmp/queue"}}, {"type": "text", "text": CANCEL}]
    imported(json.dumps({"messages": [user(JOB), {"role": "assistant", "parts": parts}]}), name="a.jsonl")
    assert [trial[1:3] for trial in stored("report")] == BOTH[:1]
    assert any(b"/tmp/queue" in file.read_bytes() for file in Path("report").rglob("*") if file.is_file())
