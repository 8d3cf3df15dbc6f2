"""promptfoo's results, `.json` and `.jsonl`. Each provider and prompt is a run; a test is a case."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from evals_tui.bundle.records.verdict import Stance
from evals_tui.errors import EvalsError
from evals_tui.importers.imported import Message, Score
from evals_tui.importers.logs.entries import Entry
from evals_tui.importers.logs.samples import (
    Failure,
    Log,
    Sample,
    as_json,
    asking,
    failed,
    listed,
    mapping,
    one_reply,
)
from evals_tui.importers.naming import Asked, case_names
from evals_tui.importers.oddities import Oddities
from evals_tui.importers.sheets.conversations import is_conversation, prompt_in
from evals_tui.responses.blocks import FILTER_FINISH
from evals_tui.responses.transcripts.model import Transcript
from evals_tui.responses.transcripts.values import as_text, at, decoded, first, usage_of, word
from evals_tui.safe_text import one_line, storable

_ASSERTION_FAILED, _ERROR = 1, 2
_LONGEST_LABEL = 30


def recognises(value: Any) -> bool:
    return isinstance(at(value, "results", "results"), list) or _is_row(value)


def _is_row(value: Any) -> bool:
    return at(value, "prompt", "raw") is not None and "success" in value


def read(entries: Iterator[Entry], oddities: Oddities) -> Log:
    samples, tests, columns = [], dict[str, Asked](), dict[tuple[str, str], int]()
    for line, row in _rows(entries, oddities):
        if not _is_row(row):
            oddities.add("no prompt, so left out", line)
            continue
        # A red team's strategy rewrites the prompt before it is sent.
        raw = as_text(at(row, "response", "metadata", "redteamFinalPrompt") or row["prompt"]["raw"])
        asked: list[Message] = turns if is_conversation(turns := decoded(raw)) else asking(raw)
        test, variables = mapping(row.get("testCase")), mapping(row.get("vars"))
        # Older versions give a repeat no group, and nothing else tells it from a second, equal test.
        key = word(row, "repeatGroupId") or as_json([test, variables])
        words = " ".join(map(as_text, variables.values())) or prompt_in(asked)
        tests.setdefault(key, Asked(storable(word(test, "description")), storable(words)))
        provider = as_text(at(row, "provider", "label") or at(row, "provider", "id") or row.get("provider"))
        column = (provider, word(row["prompt"], "label") or word(row["prompt"], "display"))
        columns.setdefault(column, index if isinstance(index := row.get("promptIdx"), int) else len(columns))
        # The row's own metadata holds HTTP headers too.
        metadata = {**variables, **mapping(test.get("metadata"))}
        metadata = {
            name: value
            for name, value in metadata.items()
            if as_text(value) not in raw or name not in variables
        }
        sample = Sample(line, (key, raw), key, asked, _response(row, asked), metadata, _scores(row))
        place = [n if isinstance(n := row.get(name), int) else 0 for name in ("testIdx", "repeatIndex")]
        samples.append((column, place, sample))
    if not samples:
        raise EvalsError("is promptfoo's, and has no results")
    # Named by the test and not by the prompt, so that `compare` can pair two prompts' runs.
    names, labels = dict(zip(tests, case_names(list(tests.values())), strict=True)), _labels(columns)
    samples.sort(key=lambda each: (columns[each[0]], each[1]))
    named = (replace(sample, id=names[sample.id or ""], run=labels[column]) for column, _, sample in samples)
    return Log("promptfoo's results", named, oddities)


def _rows(entries: Iterator[Entry], oddities: Oddities) -> Iterator[Entry]:
    for entry in entries:
        if isinstance(rows := at(entry.value, "results", "results"), list):
            oddities.unit = "result"
            yield from map(Entry._make, enumerate(rows, 1))
        else:
            yield entry


def _labels(columns: dict[tuple[str, str], int]) -> dict[tuple[str, str], str | None]:
    """The provider, and the prompt's label or its number, as far as they tell the runs apart."""
    ordered = sorted(columns, key=columns.__getitem__)
    names = {}
    for number, label in enumerate(dict.fromkeys(prompt for _, prompt in ordered), 1):
        name = label.partition(": ")[0] if "." in label.partition(": ")[0] else label
        plain = name and len(name) <= _LONGEST_LABEL and "{" not in name
        names[label] = (one_line(name) if plain else "", f"prompt{number}")
    uses, providers = Counter(name for name, _ in names.values()), {provider for provider, _ in ordered}
    labels: dict[tuple[str, str], str | None] = {}
    for provider, prompt in ordered:
        name, numbered = names[prompt]
        parts = [provider] if len(providers) > 1 else []
        if len(names) > 1:
            parts.append(name if name and uses[name] == 1 else numbered)
        labels[provider, prompt] = "-".join(parts) or None
    return labels


def _response(row: dict[str, Any], asked: list[Message]) -> Transcript | Failure:
    response = mapping(row.get("response"))
    output, finish = response.get("output"), word(response, "finishReason")
    if at(response, "guardrails", "flagged") is True:  # The output is then often the filter's own message.
        finish = FILTER_FINISH
    # `error` is also set when an assertion fails.
    if row.get("failureReason") == _ERROR or response.get("error") or (output is None and not finish):
        return failed(asked, response.get("error") or row.get("error") or "no output was recorded")
    if word(output, "role") == "assistant" or at(output, "tool_calls"):
        reply = {**output, "role": "assistant"}  # type: ignore[dict-item]
    elif listed(output) and all(word(at(call, "function"), "name") for call in listed(output)):
        reply = {"role": "assistant", "tool_calls": output}
    elif any(word(part, "type") == "tool_use" for part in listed(output) or [output]):
        reply = {"role": "assistant", "content": output}
    else:
        reply = {
            "role": "assistant",
            "content": output if isinstance(output, str | None) else as_json(output),
        }
    tokens = first(response, "tokenUsage") or row.get("tokenUsage")
    usage = usage_of(at(tokens, "prompt") or None, at(tokens, "completion") or None, row.get("cost") or None)
    return one_reply(asked, [reply], finish, usage)


def _scores(row: dict[str, Any]) -> list[Score]:
    """A test with no assertion succeeds, which says nothing."""
    grading = row.get("gradingResult")
    asserted = at(grading, "componentResults") or at(grading, "assertion") or at(row, "testCase", "assert")
    if not isinstance(row["success"], bool) or not (
        asserted or row.get("failureReason") == _ASSERTION_FAILED
    ):
        return []
    return [Score("promptfoo", Stance.ACCEPTS if row["success"] else Stance.REJECTS, word(grading, "reason"))]
