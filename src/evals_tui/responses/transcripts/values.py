"""Take JSON out of what an agent printed, and values out of JSON whose shape nobody has checked."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from evals_tui.fixture.json_text import SURROGATE_ESCAPE, JsonError, PrintedJson
from evals_tui.responses.transcripts.model import TranscriptError, Usage
from evals_tui.safe_text import storable

Event = dict[str, Any]

_NOT_BLANK = re.compile(r"[^\s\ufeff]")
# A log line such as "[INFO] ready" opens with a bracket too.
_OPENS_JSON = re.compile(r"\{|\[\s*+(?:[{\]]|\Z)")
_LARGEST_FIGURE = 10**15
_JSON = PrintedJson(non_finite=str)
"""NaN and infinity stay text, as no record could hold them. Responses' ids hang on that."""


def _whole_characters(value: Any, source: str) -> Any:
    if SURROGATE_ESCAPE.search(source):
        # An agent that cuts a tool's output can leave half of a pair, which UTF-8 can't carry.
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return value


def printed_values(text: str) -> Iterator[Any]:
    """Each JSON object or list, on one line or many, and as a string each other line."""
    position = 0
    while found := _NOT_BLANK.search(text, position):
        start = found.start()
        if not _OPENS_JSON.match(text, start):
            position = text.find("\n", start) + 1 or len(text)
            yield storable(text[start:position].rstrip())
            continue
        try:
            value, position = _JSON.value_at(text, start)
        except JsonError as error:
            line = min(error.line, text.rstrip().count("\n") + 1)
            fault = f"line {line} is cut or is not JSON ({error.cause})"
            raise TranscriptError(f"it is cut off in line {line}" if error.cut else fault) from None
        yield _whole_characters(value, text[start:position])


def decoded(value: Any) -> Any:
    """What a string holds if it is JSON; anything else as it is."""
    try:
        return _whole_characters(_JSON.parse(value), value) if isinstance(value, str) else value
    except JsonError:
        return value


def at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def first(value: Any, *keys: str) -> Any:
    """The value under the first of these keys that has one."""
    return next((found for key in keys if (found := at(value, key)) is not None), None)


def word(value: Any, key: str) -> str:
    found = at(value, key)
    return found if isinstance(found, str) else ""


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def objects(value: Any, what: str) -> list[Event]:
    """A list of objects. Any other shape is an error, because skipping it could hide a tool call."""
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise TranscriptError(f"{what} must be a list of objects")
    return value


def as_text(value: Any) -> str:
    """A string, the texts of a list of parts, or else the value as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list) and all(word(part, "text") or word(part, "type") for part in value):
        return "\n".join(word(part, "text") or f"[{part['type']}]" for part in value)
    return json.dumps(value, ensure_ascii=False)


def error_text(error: Any) -> str:
    """An error's own words, which agents wrap in objects, and those again in strings."""
    while inner := first(decoded(error), "message", "error"):
        error = inner
    return as_text(error).strip()


def _is_figure(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < _LARGEST_FIGURE


def total(figures: Iterable[Any]) -> float | None:
    """The sum, or None unless there are figures and all of them are known."""
    every = list(figures)
    return sum(every) if every and all(map(_is_figure, every)) else None


def usage_of(input_tokens: Any, output_tokens: Any, cost_usd: Any = None) -> Usage | None:
    usage = Usage(
        int(input_tokens) if _is_figure(input_tokens) else None,
        int(output_tokens) if _is_figure(output_tokens) else None,
        float(cost_usd) if _is_figure(cost_usd) else None,
    )
    return None if usage == Usage() else usage


def api_usage(usage: Any, cost_usd: Any = None) -> Usage | None:
    """A `usage` object of OpenAI or of Anthropic, whose input leaves out what was cached."""
    cached = (at(usage, key) or 0 for key in ("cache_read_input_tokens", "cache_creation_input_tokens"))
    prompt = at(usage, "prompt_tokens")
    return usage_of(
        total([at(usage, "input_tokens"), *cached]) if prompt is None else prompt,
        first(usage, "completion_tokens", "output_tokens"),
        first(usage, "cost_usd", "cost") if cost_usd is None else cost_usd,
    )


def summed(usages: Iterable[Usage | None]) -> Usage | None:
    every = [usage or Usage() for usage in usages]
    return usage_of(
        total(usage.input_tokens for usage in every),
        total(usage.output_tokens for usage in every),
        total(usage.cost_usd for usage in every),
    )
