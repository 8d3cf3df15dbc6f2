"""The output of OpenAI's Batch API, joined with its requests by `custom_id`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evals_tui.errors import EvalsError, about
from evals_tui.files import read_text
from evals_tui.importers.conversations import asking
from evals_tui.importers.imported import Message, Oddities
from evals_tui.importers.input_file import JsonRow, json_rows
from evals_tui.importers.logs.reader import Log, LogFile, Sample, failed, mapping, one_reply
from evals_tui.importers.sheets.columns import quoted
from evals_tui.responses.transcripts.model import Transcript
from evals_tui.responses.transcripts.values import api_usage, as_text, at, first, listed, word
from evals_tui.workspace.recorded import NoResponse


def _is_result(row: Any) -> bool:
    answered = "body" in mapping(at(row, "response")) or isinstance(at(row, "error"), dict)
    return bool(word(row, "custom_id")) and answered


def _is_request(row: Any) -> bool:
    return bool(word(row, "custom_id")) and isinstance(row.get("body"), dict) and "response" not in row


def read(source: LogFile) -> Log | None:
    if not _is_result(source.first_row) and not _is_request(source.first_row):
        return None
    results: dict[str, list[JsonRow]] = {}
    for entry in source.rows():
        if _is_request(entry.value):
            raise EvalsError("holds a batch's requests; import its output, with --requests and this file")
        results.setdefault(word(entry.value, "custom_id"), []).append(entry)
    if (requests_file := source.options.requests) is None:
        raise EvalsError("is a batch's output, which has no prompts; give its input file with --requests")
    requests = _requests(requests_file, source.warnings)
    if results.keys().isdisjoint(requests):
        raise EvalsError(f"shares no custom_id with {requests_file}; is that the input of another batch?")
    for line, _ in (entry for id, found in results.items() if id not in requests for entry in found):
        source.oddities.add("no request has this custom_id, so left out", line)
    if missing := [id for id in requests if id not in results]:
        source.warnings.append(f"These requests have no result, so they are BLOCKED: {quoted(missing)}.")
    samples = (sample for id, body in requests.items() for sample in _samples(id, body, results.get(id)))
    return Log("OpenAI Batch", samples, flag="--requests")


def _requests(path: Path, warnings: list[str]) -> dict[str, dict[str, Any]]:
    text, oddities, requests = read_text(path, any_encoding=True), Oddities(), {}
    with about(f"--requests: {path}"):
        for line, row in json_rows(text, oddities):
            if not _is_request(row):
                raise EvalsError(f'line {line}: a request has a "custom_id" and a "body"')
            if row["custom_id"] in requests:
                raise EvalsError(
                    f"line {line}: an earlier request has the custom_id {quoted([row['custom_id']])}"
                )
            requests[row["custom_id"]] = row["body"]
    warnings += [f"{path}: {sentence}" for sentence in oddities.sentences()]
    return requests


def _samples(id: str, request: dict[str, Any], results: list[JsonRow] | None) -> Iterator[Sample]:
    given = first(request, "messages", "input", "prompt")
    asked: list[Message] = given if listed(given) and all(map(mapping, given)) else asking(as_text(given))
    if instructions := word(request, "instructions"):
        asked = [{"role": "system", "content": instructions}, *asked]
    metadata = {"model": request.get("model"), **mapping(request.get("metadata"))}
    if not results:
        yield Sample(0, id, id, asked, NoResponse("the output has no result for this request"), metadata)
    for line, row in results or ():
        for response in _responses(asked, row):
            yield Sample(line, id, id, asked, response, metadata)


def _responses(asked: list[Message], row: dict[str, Any]) -> Iterator[Transcript | NoResponse]:
    """A response for each choice, from the chat, the completions or the responses endpoint."""
    body, status = at(row, "response", "body"), at(row, "response", "status_code")
    choices, usage = listed(at(body, "choices")), api_usage(at(body, "usage"))
    if error := row.get("error") or at(body, "error"):
        yield failed(asked, {"error": error})
    elif isinstance(items := at(body, "output"), list):
        reason = word(at(body, "incomplete_details"), "reason")
        parts = (part for item in items for part in listed(at(item, "content")))
        refused = any(word(part, "type") == "refusal" for part in parts)
        yield one_reply(asked, items, "refusal" if refused else reason, usage)
    elif not choices:
        yield NoResponse(f"the result, with the status {as_text(status)}, holds no answer")
    for choice in () if error else choices:
        message = {"content": at(choice, "text"), **mapping(at(choice, "message")), "role": "assistant"}
        yield one_reply(asked, [message], word(choice, "finish_reason"), None if choices[1:] else usage)
