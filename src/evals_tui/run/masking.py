"""Mask secrets before anything is stored or shown."""

import copy
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Self
from urllib.parse import quote

if TYPE_CHECKING:  # `chat` masks its messages, and must start without pydantic.
    from evals_tui.fixture.models import Fixture

MASK = "[masked]"
LEAD = 64
"""The most bytes by which a secret can follow the words that give it away, such as a header's name."""
_MASK = MASK.encode()
_SHORTEST_SECRET = 8
_LONGEST_SHAPE = 16_384
_RARITY = b"-xz_BKJZ"  # Later bytes are rarer in output, and any that is not here is common.
_SECRET_NAME = re.compile(
    r"(?:^|[_.-]|API|ACCESS|AUTH|PRIVATE|LICENSE)KEYS?\d*(?:$|[_.-])|TOKENS?\d*(?:$|[_.-])"
    r"|SECRET|PASSW(?:OR)?D|PASSPHRASE|(?:^|_)PASS$|_PWD$"
)
# Each shape is searched for only in text that holds its literal start, which is far quicker to rule out.
# What is masked is the last group, or the whole match. Every repeat is bounded, so the time is linear.
_CREDENTIAL = rb"([\w.~+/=-][\w.~+/=:|%-]{0,8192})"
_NO_PROSE = rb"(?=[\w.~+/=-]{0,99}\d)(?=[\w.~+/=:|%-]{8})"
_HEADER = (
    rb"""\\?["']?[ \t]{0,9}[:=][ \t]{0,9}\\?["']?"""
    rb"(?:(?i:bearer|basic|token|digest|negotiate|apikey)[ \t]{1,9}|(?:[A-Za-z-]{2,16} )?%b)%b"
) % (_NO_PROSE, _CREDENTIAL)
_SHAPES = {
    b"uthorization": _HEADER,
    b"UTHORIZATION": _HEADER,
    b"Bearer ": rb"(?=[\w.~+/=-]{20})" + _NO_PROSE + _CREDENTIAL,
    b"sk-": rb"(?<![A-Za-z0-9]sk-)(?=[\w-]{0,99}[A-Z\d]|[a-z]{20})[\w-]{20,512}",
    b"k_live_": rb"[A-Za-z0-9]{16,512}",
    **{b"gh%c_" % kind: rb"[A-Za-z0-9]{20,512}" for kind in b"pousr"},
    b"github_pat_": rb"\w{20,512}",
    b"glpat-": rb"[\w-]{20,512}",
    b"hf_": rb"[A-Za-z0-9]{30,512}",
    b"npm_": rb"[A-Za-z0-9]{30,512}",
    b"xox": rb"[abprs]-[\w-]{10,512}",
    b"AKIA": rb"[A-Z0-9]{16}",
    b"AIza": rb"[\w-]{35}",
    b"eyJ": rb"(?<![\w-]eyJ)[\w-]{8,1024}+\.[\w-]{8,8192}+\.[\w-]{8,2048}",
    b"-----BEGIN ": rb"[A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----((?:[\w\s+/=\\:,]|-(?!----)){16,16000}+)",
}

Span = tuple[int, int]


@cache
def _shape(start: bytes) -> re.Pattern[bytes]:
    return re.compile(re.escape(start) + _SHAPES[start])


def _forms(value: str) -> tuple[str, ...]:
    """As it is, inside a JSON string, and inside a URL."""
    in_json = (json.dumps(value, ensure_ascii=escaped)[1:-1] for escaped in (True, False))
    return value, *in_json, quote(os.fsencode(value), safe="")


def _secrets_in(environments: Iterable[Mapping[str, str]]) -> set[bytes]:
    variables = (variable for environment in environments for variable in environment.items())
    values = {value.strip() for name, value in variables if _SECRET_NAME.search(name.upper())}
    return {os.fsencode(form) for value in values if len(value) >= _SHORTEST_SECRET for form in _forms(value)}


class Masker:
    """Knows the secrets of one environment, and the well-known shapes of tokens."""

    def __init__(self, environment: Mapping[str, str] = os.environ) -> None:
        self._aliases: dict[bytes, bytes] = {}
        self._know(_secrets_in([environment]))

    @classmethod
    def of(cls, fixture: "Fixture") -> Self:
        """Knows also the secrets among the variables that the fixture sets."""
        masker = cls()
        setups = [owner.trial_setup for owner in fixture.cases] + [fixture.trial_setup]
        masker._know(masker._secrets | _secrets_in(setup.env for setup in setups if setup))
        return masker

    def with_aliases(self, aliases: Mapping[str, str]) -> Self:
        """One that also replaces each of these texts, with a word of its own."""
        masker = copy.copy(self)
        masker._aliases = {
            os.fsencode(form): alias.encode()
            for text, alias in aliases.items()
            for form in (*_forms(text), text.replace("/", "\\/"))
        }
        masker._know(self._secrets | masker._aliases.keys())
        return masker

    def _know(self, secrets: set[bytes]) -> None:
        self._secrets = secrets
        # Looking for one byte is many times quicker than looking for a word, so the rarest is tried first.
        self._starts = [(max(start, key=_RARITY.find), start) for start in (*self._secrets, *_SHAPES)]
        self.reach = max([_LONGEST_SHAPE, *map(len, self._secrets)])
        """No secret is longer, so a stream can be masked in blocks that overlap by this much."""

    def spans(self, data: bytes) -> list[Span]:
        """Where the secrets are, in order; those that overlap are one."""
        merged: list[Span] = []
        for start, end in sorted(self._find(data)):
            if merged and start < merged[-1][1]:
                merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
            else:
                merged.append((start, end))
        return merged

    def _starts_in(self, data: bytes) -> list[bytes]:
        return [start for rarest, start in self._starts if rarest in data and start in data]

    def _find(self, data: bytes) -> Iterator[Span]:
        for start in self._starts_in(data):
            pattern = re.compile(re.escape(start)) if start in self._secrets else _shape(start)
            yield from (match.span(match.lastindex or 0) for match in pattern.finditer(data))

    def data(self, data: bytes, spans: list[Span] | None = None) -> bytes:
        parts, position = [], 0
        for start, end in self.spans(data) if spans is None else spans:
            parts += [data[position:start], self._aliases.get(data[start:end], _MASK)]
            position = end
        return b"".join([*parts, data[position:]]) if parts else data

    def text(self, text: str) -> str:
        return self.data(text.encode(errors="backslashreplace")).decode(errors="replace")

    def unfinished(self, data: bytes) -> bytes:
        """Masked, and without an ending that may yet turn out to be a secret."""
        masked = self.data(data)
        for secret in self._secrets:
            for length in range(len(secret) - 1, 0, -1):
                if masked.endswith(secret[:length]):
                    masked = masked[:-length]
                    break
        return masked

    def may_change(self, data: bytes) -> bool:
        """False only if no part of the data, however it is escaped as JSON, holds a secret."""
        return bool(self._starts_in(data))
