"""Mask secrets before anything is stored or shown."""

import codecs
import copy
import hashlib
import html
import json
import os
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any, Self
from urllib.parse import quote, unquote

from evals_tui.secret_rules import LONGEST_SECRET, Span, find_secrets, is_placeholder, looks_random

MASK = "[masked]"
ENV_FILE = r"\.env[^/]*|[^/]*\.env"
"""A pattern for the name of a file of variables, such as `.env.local` or `prod.env`."""
_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_ESCAPE = re.compile(
    rb"%([0-9A-Fa-f]{2})|\\\\?u00([23][0-9A-Fa-f])|&(?:amp;)?(quot|apos|amp|[lg]t|#0?3[4-9]|#x2[0-9A-Fa-f]);"
    rb'|""(?:(?<=\w\w"")|(?<!""")(?=\w))'
)
"""One byte as a URL, JSON or HTML writes it, or a quote as CSV does."""
_SHORTEST_SECRET = 8
_MOST_LEARNED = 100
"""Each secret that is known by its value costs a pass over all output."""
_SECRET_VARIABLE = re.compile(
    r"(?:^|[_.-]|API|ACCESS|AUTH|PRIVATE|LICENSE)KEYS?\d*(?:$|[_.-])|(?<!MAX_)TOKENS?\d*(?:$|[_.-])"
    r"|SECRET|PASSW(?:OR)?D|PASSPHRASE|_PWD$|(?:^|_)(?:PASS|PW|PAT|AUTH|AUTHORIZATION|BEARER|JWT|SALT|CREDS)$"
    r"|(?:CREDENTIALS?(?:_JSON)?|COOKIES?|WEBHOOK(?:_UR[IL])?|SESSION_?ID|(?<!MON|DON|TUR|HOT|HOC|JOC)KEY)_?\d*$"
)


def hashable_part(name: str, value: str) -> str | None:
    """A variable's value without the secrets in it, or None if it is one: no hash of a secret is stored."""
    return None if _SECRET_VARIABLE.search(name.upper()) else Masker({name: value}).text(value)


@lru_cache(maxsize=4096)
def _secrets_of(name: str, value: str) -> tuple[str, ...]:
    """The variable's value, if its name or its randomness gives it away, and the secrets inside it."""
    value = value.strip()
    token = re.fullmatch(r"[\w+=-][\w+/=.-]*", value, re.ASCII) and value not in (
        value.lower(),
        value.upper(),
    )
    if _SECRET_VARIABLE.search(name.upper()) or (token and looks_random(value.encode(), 20)):
        parts = (part for part in re.split(r"""[\s;:=,"']""", value) if looks_random(os.fsencode(part)))
        return value, *parts, *_secrets_in(value)
    return _secrets_in(value)


@lru_cache(maxsize=64)  # The trials of `chat` are scheduled apart, and each asks about its case's text.
def _secrets_in(text: str) -> tuple[str, ...]:
    """Those that can be masked wherever else they turn up, which a password such as `postgres` can't."""
    data, found = text.encode(errors="backslashreplace"), []
    for secret in (data[start:end] for start, end in find_secrets(data)):
        if not ((secret.isalpha() and secret.islower() and len(secret) < 12) or is_placeholder(secret)):
            found.append(secret.decode(errors="replace"))
    return tuple(form for secret in found for form in (secret, unquote(secret)))


def _forms(value: str) -> tuple[bytes, ...]:
    """As it is, inside a JSON string, and inside a URL."""
    in_json = (json.dumps(value, ensure_ascii=escaped)[1:-1] for escaped in (True, False))
    in_url = quote(os.fsencode(value), safe="")
    return tuple(map(os.fsencode, (value, *in_json, in_url, in_url.replace("%20", "+"))))


def _occurrences(texts: Iterable[bytes], data: bytes) -> Iterator[Span]:
    for text in texts:
        end = 0
        while (start := data.find(text, end)) >= 0:
            end = start + len(text)
            yield start, end


class Masker:
    """Masks what `secret_rules` finds, and the secrets of an environment wherever they occur."""

    def __init__(self, environment: Mapping[str, str] = os.environ, *, use_rules: bool = True) -> None:
        self._use_rules = use_rules
        self._aliases: dict[bytes, bytes] = {}
        self._known: frozenset[bytes] = frozenset()
        self._learn(secret for name, value in environment.items() for secret in _secrets_of(name, value))

    def knowing(self, variables: Iterable[tuple[str, str]], texts: Iterable[str]) -> Self:
        """One that also knows the secrets in these variables and texts, should they be printed bare."""
        secrets = [secret for name, value in variables for secret in _secrets_of(name, value)]
        secrets += islice(dict.fromkeys(_secrets_in("\n".join(texts))), _MOST_LEARNED)
        if not secrets:
            return self
        masker = copy.copy(self)
        masker._learn(secrets)
        return masker

    def with_aliases(self, aliases: Mapping[str, str]) -> Self:
        """One that also replaces each of these texts, with a word of its own."""
        masker = copy.copy(self)
        masker._aliases = self._aliases | {
            form: alias.encode()
            for text, alias in aliases.items()
            for form in (*_forms(text), os.fsencode(text.replace("/", "\\/")))
        }
        return masker

    def _learn(self, secrets: Iterable[str]) -> None:
        self._known |= {form for each in secrets if len(each) >= _SHORTEST_SECRET for form in _forms(each)}
        self.reach = max([LONGEST_SECRET, *map(len, self._known)])
        """No secret is longer, so a stream can be masked in blocks that overlap by this much."""

    def spans(self, data: bytes) -> list[Span]:
        """Where the secrets are, in order; those that overlap are one."""
        if not data:
            return []
        if data[:2] in _UTF_16:  # As PowerShell saves files. Every other byte spells its ASCII.
            narrow = b" " + data[2 + data.startswith(codecs.BOM_UTF16_BE) :: 2]
            return [(2 * start, 2 * end) for start, end in self.spans(narrow)]
        found = [*self._secrets(data), *self._escaped(data), *_occurrences(self._aliases, data)]
        merged: list[Span] = []
        for start, end in sorted(found):
            if merged and start < merged[-1][1]:
                merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
            else:
                merged.append((start, end))
        return merged

    def _secrets(self, data: bytes) -> Iterator[Span]:
        yield from _occurrences(self._known, data)
        if self._use_rules:
            yield from find_secrets(data)

    def _escaped(self, data: bytes) -> Iterator[Span]:
        """The secrets that show once escapes are decoded."""
        if not any(sign in data for sign in b'%\\&"'):
            return
        # Where each escape is in the decoded text, and how much shorter that is by then.
        places, saved = [], [0]

        def decode(escape: re.Match[bytes]) -> bytes:
            places.append(escape.start() - saved[-1])
            saved.append(saved[-1] + len(escape[0]) - 1)
            if code := escape[1] or escape[2]:
                return bytes([int(code, 16)])
            return html.unescape(f"&{escape[3].decode()};").encode() if escape[3] else b'"'

        decoded = _ESCAPE.sub(decode, data)
        for start, end in self._secrets(decoded) if places else ():
            yield start + saved[bisect_left(places, start)], end + saved[bisect_left(places, end)]

    def count_real(self, data: bytes, spans: list[Span]) -> int:
        """How many of the spans hold a real secret, and no placeholder or alias."""
        secrets = (data[start:end] for start, end in spans)
        return sum(secret not in self._aliases and not is_placeholder(secret) for secret in secrets)

    def data(self, data: bytes, spans: list[Span] | None = None) -> bytes:
        parts, position, mask = [], 0, MASK.encode(_UTF_16.get(data[:2], "ascii"))
        for start, end in self.spans(data) if spans is None else spans:
            parts += [data[position:start], self._aliases.get(data[start:end], mask)]
            position = end
        return b"".join([*parts, data[position:]]) if parts else data

    def text(self, text: str) -> str:
        return self.data(text.encode(errors="backslashreplace")).decode(errors="replace")

    def named(self, text: str, name: str) -> str:
        """As `text`, for the value of a key or a flag, whose name may give a secret away."""
        masked = self.text(text)
        lead = f'{name}="' if name.startswith("-") else f'{name}: "'
        if name and "\n" not in masked and len(masked) < LONGEST_SECRET:
            with_name = self.text(f'{lead}{masked}"')
            if with_name.startswith(lead) and with_name.endswith('"'):
                return with_name[len(lead) : -1]
        return masked

    def identifier(self, name: str) -> str:
        """As `text`, but two names that differ only in a secret stay two names."""
        masked = self.text(name)
        return name if masked == name else f"{masked}~{hashlib.sha256(name.encode()).hexdigest()[:6]}"

    def unfinished(self, data: bytes) -> bytes:
        """Masked, and without an ending that may yet turn out to be a secret."""
        masked = self.data(data)
        for secret in (*self._known, *self._aliases):
            for length in range(len(secret) - 1, 0, -1):
                if masked.endswith(secret[:length]):
                    masked = masked[:-length]
                    break
        return masked


SHAPES = Masker({})
"""Knows no variable, so it masks alike on every machine."""


def change_leaves(value: Any, change: Callable[[Any, str], Any], name: str = "") -> Any:
    """JSON with each key and leaf changed. `change` also gets the leaf's key, or the flag before it."""
    if isinstance(value, dict):
        return {change(key, ""): change_leaves(item, change, key) for key, item in value.items()}
    if isinstance(value, list):
        names = (each if isinstance(each, str) and each.startswith("-") else name for each in (None, *value))
        return [change_leaves(item, change, before) for item, before in zip(value, names, strict=False)]
    return change(value, name)
