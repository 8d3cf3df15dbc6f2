"""Inspect's logs, `.eval` and `.json`. A sample is a case, and its epochs are the trials."""

import hashlib
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from evals_tui.bundle.records.verdict import Stance
from evals_tui.errors import EvalsError, about
from evals_tui.files import FILE_LIMIT, MIB, decode
from evals_tui.importers.conversations import as_messages, asking
from evals_tui.importers.imported import Message, Oddities, Score
from evals_tui.importers.input_file import JsonRow, json_rows
from evals_tui.importers.logs.reader import Log, LogFile, Sample, as_json, ended, mapping
from evals_tui.importers.sheets.columns import quoted
from evals_tui.responses.blocks import FILTER_FINISH
from evals_tui.responses.transcripts.builder import Builder
from evals_tui.responses.transcripts.formats import read_document
from evals_tui.responses.transcripts.model import ANOTHER_MODEL, Transcript, Turn, Usage
from evals_tui.responses.transcripts.values import (
    as_text,
    at,
    decoded,
    error_text,
    listed,
    total,
    usage_of,
    word,
)
from evals_tui.safe_text import one_line
from evals_tui.workspace.recorded import NoResponse
from evals_tui.zips import ZIP_MARK, DamagedZip, Zip

_HEADERS = ("header.json", "_journal/start.json")
"""A run that was killed has only the second."""
_SAMPLE_FILE = re.compile(r"samples/(.*?)(?:_epoch_(\d{1,9}))?\.json", re.DOTALL)
_MOST_UNPACKED = 1024 * MIB
"""For all the samples of an `.eval`. Each is read alone, and most of it is events that aren't kept."""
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


def read(source: LogFile) -> Log | None:
    header = source.head
    if not isinstance(at(header, "eval"), dict) or not ("samples" in header or word(header["eval"], "task")):
        return None
    if others := list(source.values())[1:]:
        raise EvalsError(f"line {others[0].line}: an Inspect log is one JSON object, and more follows it")
    place = _dataset_order(header)
    records = listed(header.get("samples"))
    return _log(source, header, sorted(records, key=lambda r: place(as_text(at(r, "id")), at(r, "epoch"))))


def read_archive(source: LogFile) -> Log | None:
    if not source.file.data.startswith(ZIP_MARK):
        return None
    try:
        archive = Zip(io.BytesIO(source.file.data))
    except DamagedZip:
        if source.file.path.suffix == ".eval":
            raise
        return None
    entries = {entry.filename: entry for entry in archive.entries}
    if not (headers := [name for name in _HEADERS if name in entries]):
        return None
    names = {name: found for name in entries if (found := _SAMPLE_FILE.fullmatch(name))}
    archive.check([entries[name] for name in (headers[0], *names)], _MOST_UNPACKED, "split the task")

    def parsed(name: str) -> Any:
        archive.check([entries[name]], FILE_LIMIT, f"that is the limit for {one_line(name, 80)} alone")
        content = b"".join(archive.pieces(entries[name]))
        with about(one_line(name, 80)):
            return next(json_rows(decode(content), Oddities()), JsonRow(1, None)).value

    place = _dataset_order(header := mapping(parsed(headers[0])))
    return _log(source, header, map(parsed, sorted(names, key=lambda name: place(*names[name].groups()))))


def _dataset_order(header: dict[str, Any]) -> Callable[[str, Any], tuple[int, float]]:
    """A key that sorts a sample by its id and epoch. Inspect writes samples in the order that they ended."""
    order = {as_text(id): n for n, id in enumerate(listed(at(header, "eval", "dataset", "sample_ids")))}
    return lambda id, epoch: (order.get(id, len(order)), total([decoded(epoch)]) or 1)


def _log(source: LogFile, header: dict[str, Any], records: Iterable[Any]) -> Log:
    task, model = word(header.get("eval"), "task"), word(header.get("eval"), "model")
    source.oddities.unit = "sample"
    if (status := word(header, "status") or "started") != "success":
        cause = f": {one_line(error_text(header['error']), 200)}" if header.get("error") else ""
        source.warnings.append(
            f"Inspect's run has the status {quoted([status])}, so samples may be missing{cause}."
        )
    title = f"an Inspect log of the task {quoted([task])}, by {quoted([model])}"
    return Log(title, _samples(source, header, records))


def _samples(source: LogFile, header: dict[str, Any], records: Iterable[Any]) -> Iterator[Sample]:
    model = word(header.get("eval"), "model")
    graders = as_json([at(header, "eval", key) for key in ("model_roles", "scorers")])
    notes: dict[str, dict[str, None]] = {}
    number, found = 0, False
    for number, record in enumerate(records, 1):
        if at(record, "input") is None:
            source.oddities.add("no input, so left out", number)
            continue
        if note := _note_on(record):
            notes.setdefault(note, {})[quoted([as_text(record.get("id"))])] = None
        if not record.get("invalidation"):
            found = True
            yield _sample(number, record, model, graders, source.unusable_judges)
    if not found:
        raise EvalsError(f"is an Inspect log with no samples{' that are still valid' if notes else ''}")
    source.warnings += [f"{note}: {', '.join(ids)}." for note, ids in notes.items()]
    if isinstance(stated := at(header, "results", "total_samples"), int) and stated > number:
        source.warnings.append(f"Inspect ran {stated:,} samples, and the log holds only {number:,}.")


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


def _sample(number: int, record: dict[str, Any], model: str, graders: str, unusable: set[str]) -> Sample:
    """Scorers that give anything but a pass or a fail are added to `unusable`."""
    attachments = _Attachments(mapping(record.get("attachments")))
    given, messages = (attachments.resolved(record.get(key)) for key in ("input", "messages"))
    asked = as_messages(given) or asking(as_text(given))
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
            unusable.add(name)
    # A solver may reword the input, as by adding the choices to a question.
    asked, seen = _bare(asked), [message for message in _bare(told) if message["role"] == "user"]
    unseen = [message for message in seen if message not in asked]
    id = as_text(record.get("id"))
    target = attachments.resolved(record.get("target"))
    target = "\n".join(map(as_text, target if isinstance(target, list) else [target])).strip()
    metadata, context = mapping(record.get("metadata")), {"target": target} if target else {}
    return Sample(number, id or number, id, asked, response, metadata, scores, unseen=unseen, context=context)


def _bare(messages: list[Any]) -> list[Message]:
    """The messages without their ids, which each run makes anew."""
    return [{"role": message.get("role"), "content": message.get("content")} for message in messages]


def _response(
    record: dict[str, Any], model: str, messages: list[Any], given: int, output: Any
) -> Transcript | NoResponse:
    finish = word(_choice(output), "stop_reason")
    if error := record.get("error") and error_text(record["error"]):
        if not (refusal := _REFUSAL_ERROR.fullmatch(error)):
            return NoResponse(error)
        refuser, *details = refusal[1].split(", ")
        if any(each.startswith("role ") for each in details) or (finish == "stop" and refuser != model):
            return NoResponse(error)  # It was a grader that refused.
        reply = {"role": "assistant", "content": refusal[2].replace("\\n", "\n").replace("\\'", "'")}
        return _transcript([*messages, reply], given, None, FILTER_FINISH)
    if _is_overflow(output):
        return NoResponse(f"the model's context overflowed: {word(output, 'completion')}".removesuffix(": "))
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
    (spoken := Builder()).say("assistant", word(output, "completion"))  # This sets its reasoning aside.
    completion = spoken.answer
    if not completion and word(message := at(choice, "message"), "role"):
        completion = read_document({"messages": [message]}).answer
    # They differ where an agent submits its answer with a tool.
    if completion.split() and completion.split() != read.answer.split():
        said = [Turn("assistant", read.answer)] if read.answer else []
        read = replace(read, steps=(*read.steps, *said), answer=completion, error=None)
    return ended(read, finish)


def _usage(usage: Any) -> Usage | None:
    """The usage, with cached tokens in its input. Some providers count them there already."""
    keys = ("input_tokens_cache_read", "input_tokens_cache_write")
    read = total([at(usage, "input_tokens"), *(at(usage, key) or 0 for key in keys)])
    written, whole = at(usage, "output_tokens"), total([at(usage, "total_tokens")])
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
        """The value with its attached texts put in. An image or a sound stays a reference, or is hashed."""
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
