"""Where a chat endpoint is, and the headers and key that go to it and nowhere else."""

import json
import re
from argparse import Namespace
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Self

import httpx

from evals_tui.errors import EvalsError

_ROUTE = "/chat/completions"
_SECRET_HEADER = re.compile("key|token|auth|secret|password|cookie")
_SHORTEST_KEY = 8
"""Local servers take any word as a key, such as `none`. Masking that would only garble the answers."""


@dataclass(frozen=True)
class Endpoint:
    url: httpx.URL
    headers: tuple[tuple[str, str], ...] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)

    @classmethod
    def of(cls, options: Namespace, environment: Mapping[str, str]) -> Self:
        url, headers = completions_url(options.url), dict(options.header)
        secrets = [value.split()[-1] for name, value in headers.items() if _SECRET_HEADER.search(name)]
        if options.api_key_env:
            secrets.append(key := _key_in(environment, options.api_key_env))
            name = options.api_key_header
            headers |= {name: key} if name else {"authorization": f"Bearer {key}"}
        elif options.api_key_header:
            raise EvalsError(
                "--api-key-header needs --api-key-env, which names the variable that holds the key"
            )
        return cls(url, tuple(headers.items()), tuple(each for each in secrets if len(each) >= _SHORTEST_KEY))

    def __str__(self) -> str:
        """Without the password or query, either of which may be a secret."""
        return f"{self.url.scheme}://{self.url.netloc.decode()}{self.url.path}"

    @property
    def is_local(self) -> bool:
        return re.fullmatch(r"localhost|::1|127(?:\.\d+){3}", self.url.host) is not None

    def masked(self, text: str) -> str:
        for secret in self.secrets:
            in_json = json.dumps(secret)[1:-1]
            for form in (secret, in_json, in_json.replace("/", "\\/")):
                text = text.replace(form, "[masked]")
        return text


@cache
def completions_url(text: str) -> httpx.URL:
    """From a base URL, or the full one. A bare host gets the usual /v1."""
    try:
        url = httpx.URL(text.strip())
        url.raw_host.decode().encode("idna")  # Else the resolver is the first to find an empty label.
        named = re.fullmatch(rb"[\w.:-]+", url.raw_host)
        if url.scheme in ("http", "https") and named and 0 <= (url.port or 0) < 2**16:
            path = url.raw_path.decode().partition("?")[0].rstrip("/") or "/v1"
            return url.copy_with(path=path.removesuffix(_ROUTE) + _ROUTE)
    except (httpx.InvalidURL, ValueError):
        pass
    raise EvalsError("--url must be an http:// or https:// address, such as http://127.0.0.1:8000/v1")


def _key_in(environment: Mapping[str, str], variable: str) -> str:
    key = environment.get(variable, "").strip()
    if not key:
        raise EvalsError(f"--api-key-env: the variable {variable} is not set, or is empty")
    if not (key.isascii() and key.isprintable()):
        raise EvalsError(f"--api-key-env: {variable} holds a line break or a character that is not ASCII")
    return key
