"""Inspect's logs, `.eval` and `.json`. A sample is a case, and its epochs are the trials."""

import hashlib
import re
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
from evals_tui.responses.blocks import FILTER_FINISH
from evals_tui.responses.transcripts.formats import read_document
from evals_tui.responses.transcripts.model import ANOTHER_MODEL, Transcript, Turn, Usage
from evals_tui.responses.transcripts.values import as_text, at, decoded, error_text, total, usage_of, word
from evals_tui.safe_text import one_line

_HEADERS = ("header.json", "_journal/start.json")
"""A run that was killed has only the second."""
_ATTACHMENT = "attachment://"
_MEDIA = ("image", "audio", "video", "document")
_REFUSAL_ERROR = re.compile(
    r"""(?:ModelRefusalError\(['"])?Model refusal \((.*?)\): ?(.*?)(?:['"]\))?""", re.S
)
"""What `fail_on_refusal` makes of a block: the model with its details, and the start of its words."""
_OVERFLOW_WORDS = re.compile(r"(?i)context|token|too (?:long|large)|exceed|maximum|length")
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
    found, scales, size, number = [], set[str](), 0, 0
    notes: dict[str, dict[str, None]] = {}
    graders = as_json([at(header, "eval", key) for key in ("model_roles", "scorers")])
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict) or record.get("input") is None:
            log.oddities.add("no input, so left out", number)
            continue
        if note := _note_on(record):
            notes.setdefault(note, {})[quoted([as_text(record.get("id"))])] = None
        if record.get("invalidation"):
            continue
        sample = _sample(number, record, model, graders, scales)
        if (size := size + len(repr(sample))) > FILE_LIMIT:
            raise EvalsError(f"its conversations unpack to more than the limit of {FILE_LIMIT // MIB} MiB")
        epoch = total([decoded(record.get("epoch"))]) or 1
        found.append((order.get(sample.id or "", len(order)), epoch, number, sample))
    if not found:
        raise EvalsError(f"is an Inspect log with no samples{' that are still valid' if notes else ''}")
    log.warnings += [f"{note}: {', '.join(ids)}." for note, ids in notes.items()]
    if isinstance(stated := at(header, "results", "total_samples"), int) and stated > number:
        log.warnings.append(f"Inspect ran {stated:,} samples, and the log holds only {number:,}.")
    if scales:
        log.facts.append(Fact("Left out", f"the scores of {quoted(sorted(scales))} (not pass or fail)"))
    log.samples = (
        replace(sample, scores=[score for score in sample.scores if score.judge not in scales])
        for *_, sample in sorted(found)
    )
    return log


def _note_on(record: dict[str, Any]) -> str | None:
    """What to tell the user of a sample that doesn't count as an answer."""
    if record.get("invalidation"):
        return "These samples were invalidated in Inspect, so they are left out"
    if _is_overflow(record.get("output")):
        return "These samples overflowed the model's context, so they are BLOCKED"
    if record.get("limit") and not record.get("error"):
        return "These samples were stopped by one of Inspect's limits, so they FAIL"
    return None


def _is_overflow(output: Any) -> bool:
    """Inspect gives the API's error as the answer, under the stop reason of a real answer that was cut."""
    if word(_choice(output), "stop_reason") != "model_length" or at(output, "usage", "output_tokens"):
        return False
    text = word(output, "completion") or as_text(at(_choice(output), "message", "content"))
    return bool(at(output, "error") or not text.strip() or _OVERFLOW_WORDS.search(text, 0, 500))


def _choice(output: Any) -> Any:
    return next(iter(listed(at(output, "choices"))), None)


def _sample(number: int, record: dict[str, Any], model: str, graders: str, scales: set[str]) -> Sample:
    """Scorers that give anything but a pass or a fail are added to `scales`."""
    attachments = _Attachments(mapping(record.get("attachments")))
    given, messages = (attachments.resolved(record.get(key)) for key in ("input", "messages"))
    asked = given if is_conversation(given) else asking(as_text(given))
    messages = [message for message in listed(messages) if isinstance(message, dict)]
    own = (n for n, m in enumerate(messages) if m.get("role") == "assistant" and m.get("source") != "input")
    told = messages[: next(own, len(messages))]
    output = attachments.resolved(record.get("output"))
    response = _response(record, model, messages or asked, len(told or asked), output)
    if isinstance(response, Transcript):
        usage = _usage(at(record, "model_usage", model) or at(output, "usage"))
        response = replace(response, usage=usage, fallback=_fallback(record, model, graders))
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


def _response(
    record: dict[str, Any], model: str, messages: list[Any], given: int, output: Any
) -> Transcript | Failure:
    finish = word(_choice(output), "stop_reason")
    if error := record.get("error") and error_text(record["error"]):
        if not (refusal := _REFUSAL_ERROR.fullmatch(error)):
            return Failure(error)
        refuser, *details = refusal[1].split(", ")
        if any(each.startswith("role ") for each in details) or (finish == "stop" and refuser != model):
            return Failure(error)  # It was a grader that refused.
        reply = {"role": "assistant", "content": refusal[2].replace("\\n", "\n").replace("\\'", "'")}
        return _transcript([*messages, reply], given, None, FILTER_FINISH)
    if _is_overflow(output):
        return Failure(f"the model's context overflowed: {word(output, 'completion')}".removesuffix(": "))
    read = _transcript(messages, given, output, finish)
    limit = word(record.get("limit"), "type")
    return replace(read, error=f"it was stopped by Inspect's {limit} limit") if limit else read


def _fallback(record: dict[str, Any], model: str, graders: str) -> str | None:
    """The model that answered for one that refused. Inspect lists the fallbacks of its graders too."""
    for each in filter(None, (at(record, "output", "fallback"), *listed(record.get("model_fallbacks")))):
        if model.endswith(asked := word(each, "model")) or f'{asked}"' not in graders:
            return word(each, "fallback_model") or ANOTHER_MODEL
    return None


def _split_at_fallback(message: Any) -> list[Any]:
    """The words of a model that then refused become a retracted message, before those of the second."""
    parts = listed(message.get("content"))
    marks = [n for n, part in enumerate(parts) if at(part, "data", "fallback_metadata")]
    if not marks:
        return [message]
    declined = [part for part in parts[: marks[-1]] if word(part, "type") == "text"]
    retracted = {"role": "assistant", "content": declined, "retracted": True}
    return [retracted, {**message, "content": parts[marks[-1] + 1 :]}]


def _transcript(messages: list[Any], given: int, output: Any, finish: str) -> Transcript:
    choice = _choice(output)
    own = [part for message in messages[given:] for part in _split_at_fallback(message)]
    document = {"messages": [*messages[:given], *own], "given_messages": given, "finish_reason": finish}
    read = read_document(document)
    if own[-2:-1] and own[-2].get("retracted"):  # The completion joins the words of both models.
        return ended(read, finish)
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
