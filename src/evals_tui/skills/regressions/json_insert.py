"""Add an item to a list in a JSON file, and leave every other byte as its author wrote it."""

import json
import re
from typing import Any

from evals_tui.files import decode

_INDENT = re.compile(r"\n([ \t]+)")
_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")


def with_item(data: bytes, key: str, item: Any) -> bytes:
    """`data` must be a JSON object whose `key` is a list. The item takes its indent and line ends."""
    text = decode(data)
    start, end = _span_of(text, key)
    last = start + len(text[start : end - 1].rstrip())
    newline = "\r\n" if "\r\n" in text else "\n"
    step = found[1] if (found := _INDENT.search(text)) else "  "
    lines = json.dumps(item, indent=step, ensure_ascii=False).split("\n")
    added = "".join(f"{newline}{step * 2}{line}" for line in lines)
    closing = text[last : end - 1] if "\n" in text[last:end] else newline + step
    changed = text[:last] + ("," if last > start + 1 else "") + added + closing + text[end - 1 :]
    forms = ((mark, name) for name in _ENCODINGS for mark in ("", "\ufeff"))
    mark, encoding = next((mark, name) for mark, name in forms if (mark + text).encode(name) == data)
    return (mark + changed).encode(encoding)


def _span_of(text: str, key: str) -> tuple[int, int]:
    """Where the value of a key of the outermost object is."""
    decoder = json.JSONDecoder()
    position = text.index("{")
    while True:
        name, position = decoder.raw_decode(text, text.index('"', position))
        start = text.index(":", position) + 1
        while text[start].isspace():
            start += 1
        position = decoder.raw_decode(text, start)[1]
        if name == key:
            return start, position
