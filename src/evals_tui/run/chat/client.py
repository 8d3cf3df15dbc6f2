"""Ask an OpenAI-compatible endpoint one request after another, over a connection that stays open."""

import os
import socket
import ssl
import threading
from contextlib import suppress
from functools import cache
from typing import Any

import httpx
from socksio import SOCKSError

from evals_tui import __version__
from evals_tui.errors import EvalsError
from evals_tui.files import FILE_LIMIT, MIB
from evals_tui.responses.blocks import FILTER_FINISH, is_policy_block
from evals_tui.responses.transcripts.values import decoded
from evals_tui.run.chat.endpoint import Endpoint
from evals_tui.run.chat.faults import EndpointFault, Retries, Retry, error_for, message_in, wait_asked
from evals_tui.run.chat.reply import Reply, read_reply
from evals_tui.run.chat.request import NEW_LIMIT, OLD_LIMIT, Request
from evals_tui.wording import count

_USUAL_HEADERS = {"content-type": "application/json", "user-agent": f"evals-tui/{__version__}"}
_CONNECT_SECONDS = 10
_ANSWER_SECONDS = 3600
"""A slow answer is for the trial's own time limit to end."""
_TRUST_IT = "; if a private authority signed its certificate, name that authority's PEM file in SSL_CERT_FILE"
_SETTING_UP = threading.Lock()


class Connection:
    """For one thread at a time, but `close` is for any.

    Each worker has its own: httpx searches a shared pool for every request, which costs more than asking.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._closed = threading.Event()
        self._asking = False
        self._socket: socket.socket | None = None
        headers = _USUAL_HEADERS | dict(endpoint.headers)
        try:
            with _SETTING_UP:
                verify = _tls(endpoint.url.scheme, *map(os.environ.get, ("SSL_CERT_FILE", "SSL_CERT_DIR")))
                # A transport of its own keeps a local endpoint from being asked through a proxy.
                transport = httpx.HTTPTransport(verify=verify) if endpoint.is_local else None
                self._client = httpx.Client(headers=headers, verify=verify, transport=transport)
        except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
            problem = f"the environment's proxy or certificate settings can't be used: {error}"
            raise EndpointFault(problem, Retry.NEVER) from error

    def close(self) -> None:
        """Hang up, as a killed process would, so that the endpoint stops working on an answer."""
        self._closed.set()
        self._shut_socket()
        if not self._asking:  # Else `ask` closes it on its way out, when nothing reads from the socket.
            self._client.close()

    def _shut_socket(self) -> None:
        if self._socket:
            with suppress(OSError):
                # Not the TLS socket's own method, which would pull its state from under the reading thread.
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)

    def ask(self, request: Request, retries: Retries) -> Reply:
        self._asking = True
        try:
            return self._ask(request, retries)
        finally:
            self._asking = False
            if self._closed.is_set():
                self._client.close()

    def _ask(self, request: Request, retries: Retries) -> Reply:
        self._client.cookies.clear()  # Nothing of one trial may reach the next.
        limit_name = OLD_LIMIT
        while True:
            asked = 0.0
            try:
                head, body = self._post(request.to_json(limit_name), retries)
                wants_new_name = head.status_code in (400, 422) and NEW_LIMIT in body
                if wants_new_name and OLD_LIMIT in request.fields and limit_name == OLD_LIMIT:
                    limit_name = NEW_LIMIT
                    continue
                asked = wait_asked(head.headers) if not head.is_success else 0.0
                return self._read(head, body)
            except EndpointFault as fault:
                pause = retries.next_pause(fault.retry, asked)
                if pause is None or self._closed.wait(pause):
                    remarks = [f"after {count(retries.tries, 'try', 'tries')}"] if retries.tries > 1 else []
                    remarks += [f"it asks for a wait of {asked:.0f} s"] if asked >= 1 else []
                    raise EndpointFault(
                        f"{fault} ({'; '.join(remarks)})" if remarks else str(fault)
                    ) from None

    def _read(self, head: httpx.Response, body: str) -> Reply:
        if head.is_success:
            return read_reply(body)
        document = decoded(body)
        if head.status_code in (400, 403, 422, 451) and is_policy_block(document):
            return Reply(finish=FILTER_FINISH)
        said = f"moved to {head.headers['Location']}" if head.has_redirect_location else message_in(body)
        message = f"HTTP {head.status_code} from {self._endpoint}: {said or head.reason_phrase}"
        raise error_for(head.status_code, document, message, head.headers.get("x-should-retry"))

    def _post(self, content: bytes, retries: Retries) -> tuple[httpx.Response, str]:
        # Once the endpoint has used up some of the trial's time, running out of it is the endpoint's fault.
        hurried, left = retries.tries > 1, max(retries.seconds_left, 0.05)
        timeout = httpx.Timeout(
            min(left, _ANSWER_SECONDS) if hurried else _ANSWER_SECONDS, connect=min(left, _CONNECT_SECONDS)
        )
        body, url = bytearray(), self._endpoint.url
        try:
            with self._client.stream(
                "POST", url, content=content, timeout=timeout, extensions={"trace": self._watch}
            ) as head:
                for block in head.iter_bytes():
                    body += block
                    if len(body) > FILE_LIMIT:
                        limit = FILE_LIMIT // MIB
                        raise EvalsError(f"the endpoint's reply is larger than the limit of {limit} MiB")
                    if hurried and retries.seconds_left < 0:
                        raise httpx.ReadTimeout("timed out")
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, SOCKSError) as error:
            # An endpoint that was there a moment ago may be starting again.
            retry = Retry.A_FEW_TIMES if hurried or "reset" in str(error) else Retry.NEVER
            remedy = _TRUST_IT if "CERTIFICATE_VERIFY_FAILED" in str(error) else ""
            raise EndpointFault(f"can't connect to {self._endpoint}: {error}{remedy}", retry) from error
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            raise EndpointFault(f"{self._endpoint} gave no whole reply: {cause}") from error
        return head, body.decode("utf-8-sig", errors="replace")

    def _watch(self, event: str, details: dict[str, Any]) -> None:
        """httpx has no way to cancel a request, but it tells of each socket that it opens."""
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = details["return_value"].get_extra_info("socket")
            if self._closed.is_set():
                self._shut_socket()


@cache
def _tls(scheme: str, *_places_of_roots: str | None) -> ssl.SSLContext:
    """Loading the roots is slow and takes memory, so it is done once, and never for plain HTTP."""
    return httpx.create_ssl_context(verify=scheme == "https")
