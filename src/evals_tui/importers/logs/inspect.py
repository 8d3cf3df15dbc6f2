"""Inspect's logs, `.eval` and `.json`. A sample is a case, and its epochs are the trials."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from evals_tui.bundle.records.verdict import Stance
from evals_tui.errors import EvalsError
from evals_tui.files import FILE_LIMIT, MIB, decode
from evals_tui.importers.imported import Fact, Score
from evals_tui.importers.logs.archive import Archive
from evals_tui.importers.logs.entries import Entry, entries_of
from evals_tui.importers.logs.samples import (
    Failure,
    Log,
    Sample,
    as_json,
    asking,
    ended,
    listed,
    mapping,
    spoken,
)
from evals_tui.importers.oddities import Oddities
from evals_tui.importers.sheets.columns import quoted
from evals_tui.importers.sheets.conversations import is_conversation
from evals_tui.responses.transcripts.formats import read_document
from evals_tui.responses.transcripts.model import Transcript, Turn, Usage
from evals_tui.responses.transcripts.values import as_text, at, decoded, error_text, total, usage_of, word
from evals_tui.safe_text import one_line

_HEADERS = ("header.json", "_journal/start.json")
"""A run that was killed has only the second."""
_ATTACHMENT = "attachment://"
_MEDIA = ("image", "audio", "video", "document")
_STANCES = {
    **dict.fromkeys(("c", "yes", "true", "1", "1.0"), Stance.ACCEPTS),
    **dict.fromkeys(("i", "n", "no", "false", "0", "0.0"), Stance.REJECTS),
    "p": Stance.UNDECIDED,
}


def recognises(first: Any) -> bool:
    return isinstance(at(first, "eval"), dict) and ("samples" in first or bool(word(first["eval"], "task")))


def is_in(archive: Archive) -> bool:
    return any(name in archive.members for name in _HEADERS)


def read(entries: Iterator[Entry]) -> Log:
    (_, header), *others = entries
    if others:
        raise EvalsError(f"line {others[0].line}: an Inspect log is one JSON object, and more follows it")
    return _log(header, listed(header.get("samples")))


def read_archive(archive: Archive) -> Log:
    def parsed(name: str) -> Any:
        content = archive.read(name)
        try:
            return next(entries_of(decode(content), Oddities()), Entry(1, None)).value
        except EvalsError as error:
            raise EvalsError(f"{one_line(name, 80)}: {error}") from error

    header = next(name for name in _HEADERS if name in archive.members)
    names = [name for name in archive.members if name.startswith("samples/") and name.endswith(".json")]
    archive.check_sizes([header, *names])
    return _log(mapping(parsed(header)), map(parsed, names))


def _log(header: dict[str, Any], records: Iterable[Any]) -> Log:
    task, model = word(header.get("eval"), "task"), word(header.get("eval"), "model")
    log = Log(f"an Inspect log of the task {quoted([task])}, by {quoted([model])}", [], Oddities("sample"))
    if (status := word(header, "status") or "started") != "success":
        cause = f": {one_line(error_text(header['error']), 200)}" if header.get("error") else ""
        log.warnings.append(
            f"Inspect's run has the status {quoted([status])}, so samples may be missing{cause}."
        )
    order = {as_text(id): n for n, id in enumerate(listed(at(header, "eval", "dataset", "sample_ids")))}
    found, scales, size = [], set[str](), 0
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict) or record.get("input") is None:
            log.oddities.add("no input, so left out", number)
            continue
        sample = _sample(number, record, model, scales)
        if (size := size + len(repr(sample))) > FILE_LIMIT:
            raise EvalsError(f"its conversations unpack to more than the limit of {FILE_LIMIT // MIB} MiB")
        epoch = total([decoded(record.get("epoch"))]) or 1
        found.append((order.get(sample.id or "", len(order)), epoch, number, sample))
    if not found:
        raise EvalsError("is an Inspect log with no samples")
    if isinstance(stated := at(header, "results", "total_samples"), int) and stated > len(found):
        log.warnings.append(f"Inspect ran {stated:,} samples, and the log holds only {len(found):,}.")
    if scales:
        log.facts.append(Fact("Left out", f"the scores of {quoted(sorted(scales))} (not pass or fail)"))
    log.samples = (
        replace(sample, scores=[score for score in sample.scores if score.judge not in scales])
        for *_, sample in sorted(found)
    )
    return log


def _sample(number: int, record: dict[str, Any], model: str, scales: set[str]) -> Sample:
    """Scorers that give anything but a pass or a fail are added to `scales`."""
    attachments = _Attachments(mapping(record.get("attachments")))
    given, messages = (attachments.resolved(record.get(key)) for key in ("input", "messages"))
    asked = given if is_conversation(given) else asking(as_text(given))
    messages = [message for message in listed(messages) if isinstance(message, dict)]
    own = (n for n, m in enumerate(messages) if m.get("role") == "assistant" and m.get("source") != "input")
    told = messages[: next(own, len(messages))]
    response: Transcript | Failure
    if record.get("error"):
        response = Failure(error_text(record["error"]))
    else:
        response = _transcript(
            messages or asked, len(told or asked), attachments.resolved(record.get("output"))
        )
        response = replace(
            response, usage=_usage(at(record, "model_usage", model) or at(record, "output", "usage"))
        )
        if limit := word(record.get("limit"), "type"):
            response = replace(response, error=response.error and f"it reached Inspect's {limit} limit")
    scores = []
    for name, value, reason in _scores(record):
        if (stance := _STANCES.get(as_text(value).lower())) is not None:
            scores.append(
                Score(name, stance, f"{as_text(value)}: {attachments.resolved(reason)}".removesuffix(": "))
            )
        elif value is not None:
            scales.add(name)
    # A solver may reword the input, as by adding the choices to a question.
    asked, seen = _bare(asked), [message for message in _bare(told) if message["role"] == "user"]
    unseen = [message for message in seen if message not in asked]
    id = as_text(record.get("id"))
    return Sample(
        number, id or number, id, asked, response, mapping(record.get("metadata")), scores, unseen=unseen
    )


def _bare(messages: list[Any]) -> list[dict[str, Any]]:
    """Without the ids that each run makes anew."""
    return [{"role": message.get("role"), "content": message.get("content")} for message in messages]


def _transcript(messages: list[Any], given: int, output: Any) -> Transcript:
    choice = next(iter(listed(at(output, "choices"))), None)
    finish = word(choice, "stop_reason")
    read = read_document({"messages": messages, "given_messages": given, "finish_reason": finish})
    completion = spoken(word(output, "completion"))
    if not completion and word(message := at(choice, "message"), "role"):
        completion = read_document({"messages": [message]}).answer
    if (
        completion.split() and completion.split() != read.answer.split()
    ):  # As when an agent submits its answer.
        said = [Turn("assistant", read.answer)] if read.answer else []
        read = replace(read, steps=(*read.steps, *said), answer=completion, error=None)
    return ended(read, finish)


def _usage(usage: Any) -> Usage | None:
    """Some providers' input leaves out what was cached, and some include it."""
    keys = ("input_tokens_cache_read", "input_tokens_cache_write")
    read, written = (
        total([at(usage, "input_tokens"), *(at(usage, key) or 0 for key in keys)]),
        at(usage, "output_tokens"),
    )
    whole = total([at(usage, "total_tokens")])
    if read and whole and total([written]) is not None:
        read = min(read, max(at(usage, "input_tokens"), whole - written))
    return usage_of(read, written, at(usage, "total_cost"))


def _scores(record: dict[str, Any]) -> Iterator[tuple[str, Any, str]]:
    scores = mapping(record.get("scores")) or ({"score": record["score"]} if record.get("score") else {})
    for scorer, score in scores.items():
        value, reason = at(score, "value"), word(score, "explanation")
        for key, each in value.items() if isinstance(value, dict) else [("", value)]:
            yield f"inspect/{scorer}/{key}".removesuffix("/"), each, reason


class _Attachments:
    def __init__(self, contents: dict[str, Any]) -> None:
        self._contents, self._size = contents, 0

    def resolved(self, value: Any, key: str = "") -> Any:
        """An image or a sound stays a reference, or becomes its hash."""
        if isinstance(value, dict):
            return {name: self.resolved(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self.resolved(item) for item in value]
        if isinstance(value, str) and key in _MEDIA and value.startswith("data:"):
            return f"sha256:{hashlib.sha256(as_json(value).encode(errors='replace')).hexdigest()}"
        if isinstance(value, str) and key not in _MEDIA and value.startswith(_ATTACHMENT):
            value = word(self._contents, value.removeprefix(_ATTACHMENT)) or value
            if (size := self._size + len(value)) > FILE_LIMIT:
                raise EvalsError(f"a sample's attachments unpack past the limit of {FILE_LIMIT // MIB} MiB")
            self._size = size
        return value
