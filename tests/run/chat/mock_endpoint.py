"""A chat endpoint and a SOCKS proxy on loopback, and the replies that endpoints give."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler, TCPServer
from types import SimpleNamespace

KEY = "open/sesame-1234"
DROP, HANG = "drop the connection", "wait until the client hangs up"


def completion(content=None, finish="stop", **message):
    return {"choices": [{"message": {"content": content, **message}, "finish_reason": finish}]}


def called(name, arguments):
    return {"id": "call_1", "type": "function", "function": {"name": name, "arguments": arguments}}


def error(status, message="No.", **details):
    return status, {"error": {"message": message, **details}}, {}


def stream(*deltas, end="data: [DONE]\n\n"):
    events = (json.dumps({"choices": [{"delta": delta}]}, ensure_ascii=False) for delta in deltas)
    return ": waiting\n\n" + "".join(f"data: {event}\r\n\r\n" for event in events) + end


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server = self.server
        request = SimpleNamespace(
            path=self.path, headers=self.headers, body=asked, port=self.client_address[1]
        )
        server.requests.append(request)
        reply = server.replies.pop(0) if len(server.replies) > 1 else server.replies[0]
        reply = reply(asked) if callable(reply) else reply
        if reply == HANG:
            with suppress(ConnectionError):
                self.rfile.read(1)
            server.hung_up += [request]
        if reply in (DROP, HANG):
            self.close_connection = True
            return
        status, body, headers = reply if isinstance(reply, tuple) else (200, reply, {})
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class Socks(BaseRequestHandler):
    """Whatever host is asked for, the connection goes to the mock endpoint."""

    def handle(self):
        proxy, client = self.server, self.request
        client.recv(3)
        client.sendall(b"\x05\x00" if proxy.works else b"not SOCKS")
        if proxy.works:
            proxy.hosts.append(client.recv(300)[5:-2])
            client.sendall(b"\x05\x00\x00\x01" + bytes(6))
            Handler(client, self.client_address, proxy.endpoint)


@contextmanager
def serving(server, **state):
    vars(server).update(state)
    with server:
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def mock_endpoint():
    """It gives its `replies` in turn, and the last one for ever."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    url = f"http://127.0.0.1:{server.server_port}"
    return serving(server, url=url, requests=[], hung_up=[], replies=[completion("Hello.")])


def socks_proxy(endpoint, *, works):
    return serving(TCPServer(("127.0.0.1", 0), Socks), endpoint=endpoint, works=works, hosts=[])
