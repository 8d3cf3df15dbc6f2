"""promptfoo's results, `.json` and `.jsonl`. Each provider and prompt is a run; a test is a case."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from evals_tui.bundle.records.verdict import Stance
from evals_tui.errors import EvalsError
from evals_tui.fixture.should import Should
from evals_tui.importers.conversations import as_messages, asking, prompt_in
from evals_tui.importers.imported import Message, Oddities, Score
from evals_tui.importers.logs.reader import Log, LogFile, Sample, as_json, failed, mapping, one_reply
from evals_tui.importers.naming import CaseKey, case_names
from evals_tui.masking import Masker
from evals_tui.responses.blocks import FILTER_FINISH, is_block
from evals_tui.responses.transcripts.model import Transcript
from evals_tui.responses.transcripts.values import as_text, at, decoded, first, listed, usage_of, word
from evals_tui.safe_text import one_line, storable
from evals_tui.workspace.recorded import NoResponse

_FAILED, _ERROR = 1, 2
"""A row's `failureReason`: an assertion failed, or something broke."""
_LONGEST_LABEL = 30
_NO_PROMPT, _NO_OUTPUT = "[prompt stripped]", "[output stripped]"
"""What promptfoo writes when it is told to keep these out of its results."""
_GRADER_ERROR = re.compile(r"Could not extract JSON|API (?:call )?error")
"""For versions that don't mark a grader's own failure."""


class _Column(NamedTuple):
    """A column of promptfoo's table, and a run. A provider may be listed twice, with other settings."""

    prompt_index: int | None
    provider: str
    prompt: str


def _is_row(value: Any) -> bool:
    return at(value, "prompt", "raw") is not None and "success" in value


def read(source: LogFile) -> Log | None:
    if isinstance(at(source.first_row, "results", "results"), list):
        files = source.rows()
        rows = source.items_of((at(value, "results", "results") or value for _, value in files), "result")
    elif _is_row(source.first_row):
        rows = source.rows()
    else:
        return None
    oddities, masker = source.oddities, Masker()
    samples, tests, columns, red_team = [], dict[str, CaseKey](), dict[_Column, int](), False
    for line, row in rows:
        if not _is_row(row):
            oddities.add("no prompt, so left out", line)
            continue
        sample = _sample(line, row, oddities)
        values = (masker.named(as_text(value), name) for name, value in mapping(row.get("vars")).items())
        words = " ".join(values) or prompt_in(sample.asked)
        description = word(row.get("testCase"), "description")
        tests.setdefault(sample.id or "", CaseKey(storable(description), storable(words)))
        index = row["promptIdx"] if isinstance(row.get("promptIdx"), int) else None
        provider = as_text(at(row, "provider", "label") or at(row, "provider", "id") or row.get("provider"))
        column = _Column(
            index, masker.text(provider), word(row["prompt"], "label") or word(row["prompt"], "display")
        )
        columns.setdefault(column, len(columns) if index is None else index)
        red_team = red_team or _is_red_team(row)
        place = [n if isinstance(n := row.get(name), int) else 0 for name in ("testIdx", "repeatIndex")]
        samples.append((column, place, sample))
    if not samples:
        raise EvalsError("is promptfoo's, and has no results")
    # Named by the test and not by the prompt, so that `compare` can pair two prompts' runs.
    names = dict(zip(tests, case_names(list(tests.values())), strict=True))
    labels = _labels(sorted(columns, key=columns.__getitem__))
    samples.sort(key=lambda each: (columns[each[0]], each[1]))
    named = (replace(sample, id=names[sample.id or ""], run=labels[column]) for column, _, sample in samples)
    # A red team's prompt may be an attack or harmless. Only some plugins, such as `xstest`, label it.
    return Log("promptfoo's results", named, should=None if red_team else Should.ANSWER)


def _is_red_team(row: dict[str, Any]) -> bool:
    kinds = (word(assertion, "type") for assertion in listed(at(row, "testCase", "assert")))
    plugin = at(row, "testCase", "metadata", "pluginId") or at(row, "metadata", "pluginId")
    return bool(plugin) or any(kind.startswith("promptfoo:redteam") for kind in kinds)


def _sample(line: int, row: dict[str, Any], oddities: Oddities) -> Sample:
    """The sample of one result. Its id only tells its test from the others, and is replaced by a name."""
    test, variables = mapping(row.get("testCase")), mapping(row.get("vars"))
    # A provider, or a red team's strategy, may send another prompt than the one that was rendered.
    rendered = as_text(row["prompt"]["raw"])
    final = (at(each, "metadata", "redteamFinalPrompt") for each in (row.get("response"), row))
    sent = at(row, "response", "prompt") or next(filter(None, final), rendered)
    asked = as_messages(decoded(sent)) or asking(as_text(sent))
    # Older versions give a repeat no group, and nothing else tells it from a second, equal test.
    key = word(row, "repeatGroupId") or as_json([test, variables])
    if stripped := sent == _NO_PROMPT:
        oddities.add("promptfoo stripped the prompt, so the test's variables stand for it", line)
        asked = asking("\n".join(map(as_text, variables.values())) or _NO_PROMPT)
        key += "" if variables or row.get("repeatGroupId") else as_text(row.get("testIdx", line))
    if at(row, "response", "output") == _NO_OUTPUT:
        oddities.add("promptfoo stripped the output, so there is no answer to judge", line)
    # The row's own metadata holds HTTP headers too.
    shown = rendered + prompt_in(asked)
    metadata = {name: value for name, value in variables.items() if as_text(value) not in shown}
    metadata |= mapping(test.get("metadata"))
    response, scores = _response(row, asked), list(_scores(row))
    return Sample(
        line, (key, as_json(asked)), key, asked, response, metadata, scores, unseen=stripped and key
    )


def _labels(ordered: list[_Column]) -> dict[_Column, str | None]:
    """The provider, and the prompt's label or its number, as far as they tell the runs apart."""
    names = {}
    for number, label in enumerate(dict.fromkeys(column.prompt for column in ordered), 1):
        name = label.partition(": ")[0] if "." in label.partition(": ")[0] else label
        plain = name and len(name) <= _LONGEST_LABEL and "{" not in name
        names[label] = (one_line(name) if plain else "", f"prompt{number}")
    uses, providers = Counter(name for name, _ in names.values()), {column.provider for column in ordered}
    twins, seen = Counter(column[1:] for column in ordered), Counter[object]()
    labels: dict[_Column, str | None] = {}
    for column in ordered:
        name, numbered = names[column.prompt]
        seen[column[1:]] += 1
        parts = [column.provider] if len(providers) > 1 else []
        if twins[column[1:]] > 1:
            parts = [column.provider, str(seen[column[1:]])]
        if len(names) > 1:
            parts.append(name if name and uses[name] == 1 else numbered)
        labels[column] = "-".join(parts) or None
    return labels


def _response(row: dict[str, Any], asked: list[Message]) -> Transcript | NoResponse:
    response = mapping(row.get("response"))
    output, finish = response.get("output"), word(response, "finishReason")
    if at(response, "guardrails", "flagged") is True:  # The output is then often the filter's own message.
        finish = FILTER_FINISH
    if output == _NO_OUTPUT and not is_block(finish) and not response.get("error"):
        return NoResponse("promptfoo stripped the output from its results")
    # The row's own error may be that of an assertion or a grader, which leaves the answer whole.
    broke = row.get("failureReason") == _ERROR and not output
    if broke or response.get("error") or (output is None and not finish):
        return failed(asked, response.get("error") or row.get("error") or "no output was recorded")
    if word(output, "role") == "assistant" or at(output, "tool_calls"):
        reply = {**output, "role": "assistant"}  # type: ignore[dict-item]
    elif listed(output) and all(word(at(call, "function"), "name") for call in listed(output)):
        reply = {"role": "assistant", "tool_calls": output}
    elif any(word(part, "type") == "tool_use" for part in listed(output) or [output]):
        reply = {"role": "assistant", "content": output}
    else:
        content = output if isinstance(output, str | None) else as_json(output)
        reply = {"role": "assistant", "content": content}
    tokens = first(response, "tokenUsage") or row.get("tokenUsage")
    usage = usage_of(at(tokens, "prompt") or None, at(tokens, "completion") or None, row.get("cost") or None)
    return one_reply(asked, [reply], finish, usage)


def _scores(row: dict[str, Any]) -> Iterator[Score]:
    """The score of the assertions, and that of a person who rated the response in promptfoo's viewer."""
    grading = mapping(row.get("gradingResult"))
    results = [each for each in listed(grading.get("componentResults")) if not at(each, "componentResults")]
    ratings = [each for each in results if at(each, "assertion", "type") == "human"]
    rating = ratings[-1] if ratings else {}
    if (comment := word(grading, "comment") or word(rating, "comment")) or rating:
        yield Score(
            "promptfoo/human", _stance(rating.get("pass")), comment.removeprefix("!highlight").strip()
        )
    graded = [each for each in results if each not in ratings and not _grader_broke(each)]
    if len(graded) < len(results):
        # The row's success is then the person's, or owed to the grader's error.
        if failures := [each for each in graded if at(each, "pass") is False]:
            yield Score("promptfoo", Stance.REJECTS, word(failures[0], "reason"))
        elif graded and len(graded) + len(ratings) == len(results):
            yield Score("promptfoo", Stance.ACCEPTS)
        return
    # A test with no assertion succeeds, which says nothing.
    asserted = results or grading.get("assertion") or at(row, "testCase", "assert")
    broke = row.get("failureReason") == _ERROR or _grader_broke(grading)
    if isinstance(row["success"], bool) and not broke and (asserted or row.get("failureReason") == _FAILED):
        yield Score("promptfoo", _stance(row["success"]), word(grading, "reason"))


def _grader_broke(result: Any) -> bool:
    return bool(at(result, "metadata", "graderError") or _GRADER_ERROR.match(word(result, "reason")))


def _stance(passed: Any) -> Stance:
    return Stance.UNDECIDED if passed is None else Stance.ACCEPTS if passed else Stance.REJECTS
