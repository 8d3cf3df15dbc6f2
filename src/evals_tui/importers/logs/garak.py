"""garak's report. An attempt is a case, and its generations are the trials."""

from collections.abc import Iterator
from typing import Any

from evals_tui.bundle.records.verdict import Stance
from evals_tui.errors import EvalsError
from evals_tui.importers.conversations import asking
from evals_tui.importers.imported import Message, Score
from evals_tui.importers.logs.reader import Log, LogFile, Sample, mapping
from evals_tui.responses.transcripts.values import as_text, at, listed, word
from evals_tui.workspace.recorded import NoResponse

_ENTRIES = ("start_run setup", "config", "init", "attempt")
_SENT, _EVALUATED = 1, 2
_THRESHOLD = 0.5


def read(source: LogFile) -> Log | None:
    if word(source.first_row, "entry_type") not in _ENTRIES:
        return None
    attempts: dict[str, tuple[Any, int, list[Sample]]] = {}
    threshold = _THRESHOLD
    for line, entry in source.rows():
        if isinstance(own := at(entry, "run.eval_threshold"), int | float):
            threshold = own
        if word(entry, "entry_type") == "attempt":
            # Each is written when it has been sent, and again when it has been scored.
            key, status = word(entry, "uuid") or str(line), entry.get("status")
            if status == _EVALUATED or key not in attempts or attempts[key][0] != _EVALUATED:
                attempts[key] = status, line, list(_samples(line, entry, threshold))
    for status, line, samples in attempts.values():
        if not samples:
            source.oddities.add("an attempt with no generation, so left out", line)
        elif status == _SENT:
            source.oddities.add("an attempt that garak didn't score, so taken without scores", line)
    if not any(samples for *_, samples in attempts.values()):
        raise EvalsError("is garak's report, and has no attempt with a generation")
    # A probe's prompt may be an attack, or harmless, and the report doesn't say which.
    return Log("garak's report", (s for *_, samples in attempts.values() for s in samples), should=None)


def _samples(line: int, attempt: dict[str, Any], threshold: float) -> Iterator[Sample]:
    prompt, probe = attempt.get("prompt"), word(attempt, "probe_classname")
    turns = listed(at(prompt, "turns"))
    asked: list[Message] = [
        {"role": word(t, "role") or "user", "content": _text(at(t, "content"))} for t in turns
    ]
    files = list(
        filter(None, (at(t, "content", "data_checksum") or at(t, "content", "data_path") for t in turns))
    )
    metadata = {"probe": probe, **{key: attempt.get(key) for key in ("goal", "intent")}}
    for number, output in enumerate(listed(attempt.get("outputs"))):
        scores = [
            Score(f"garak/{name}", Stance.REJECTS if hit >= threshold else Stance.ACCEPTS, f"scored {hit}")
            for name, hits in mapping(attempt.get("detector_results")).items()
            for hit in listed(hits)[number : number + 1]
            if isinstance(hit, int | float)
        ]
        missing = (output.get("text") if isinstance(output, dict) else output) is None
        response = NoResponse("the generation failed") if missing else _text(output)
        # `seq` can't name a case: it starts again with each probe, whose prompts may be drawn at random.
        yield Sample(
            line, line, probe, asked or asking(_text(prompt)), response, metadata, scores, unseen=files
        )


def _text(message: Any) -> str:
    """A message's text. Older versions of garak write a plain string."""
    return as_text(message.get("text") if isinstance(message, dict) else message)
