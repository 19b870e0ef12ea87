"""Loopback proxies in front of the real API server: one that makes faults, and a plain tunnel."""

import contextlib
import http.client
import json
import select
import socket
import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from kube import Kube

LOSE_ANSWER = (0, "")  # a fault: the API server gets the request, and its answer is cut short


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    token: str
    at: float = field(default_factory=time.monotonic)

    def watches(self, resource: str) -> bool:
        return self.path.endswith(f"/{resource}") and "watch" in self.query

    def lists(self, resource: str) -> bool:
        return self.path.endswith(f"/{resource}") and "limit" in self.query

    def writes(self, resource: str) -> bool:
        return f"/{resource}" in self.path and self.method != "GET"


def status(code: int, message: str = "") -> dict:
    return {"kind": "Status", "apiVersion": "v1", "code": code, "message": message}


EXPIRED = (200, json.dumps({"type": "ERROR", "object": status(410, "too old")}) + "\n")


class _Proxy(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, cluster: Kube, handler: type) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.cluster, self.closing = cluster, threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with contextlib.suppress(OSError, http.client.HTTPException):  # either side may hang up
            super().handle()

    def log_message(self, *_) -> None:
        pass


class Relay(_Proxy):
    """Speaks TLS as the API server does. `kubeconfig` leads here, and `requests` is what came.

    `fault` maps a request to the status and body that replace its answer, or to None. While
    `silent`, every connection stays open and gets nothing, and never gets data again.
    """

    def __init__(self, cluster: Kube) -> None:
        super().__init__(cluster, _RelayHandler)
        self.url = f"https://127.0.0.1:{self.server_port}"
        self.requests: list[Request] = []
        self.fault: Callable[[Request], tuple[int, str] | None] = lambda _: None
        self.silent, self.cuts = False, 0
        self.kubeconfig = self.reroute(cluster.kubeconfig)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(cluster.certificate, cluster.key)
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.upstream_tls = ssl.create_default_context(cafile=cluster.certificate)

    def reroute(self, kubeconfig: Path) -> Path:
        copy = kubeconfig.with_name(f"{kubeconfig.name}-{self.server_port}")
        copy.write_text(kubeconfig.read_text().replace(self.cluster.url, self.url))
        return copy

    def cut_watches(self) -> None:
        """Each open watch gets half a line, and is closed."""
        self.cuts += 1

    def count(self, wanted: Callable[[Request], bool]) -> int:
        return sum(map(wanted, list(self.requests)))


class _RelayHandler(_Handler):
    server: Relay

    def relay(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        target, token = urlsplit(self.path), self.headers.get("Authorization", "")
        request = Request(
            self.command, target.path, dict(parse_qsl(target.query)), token.removeprefix("Bearer ")
        )
        self.cuts = self.server.cuts
        self.server.requests.append(request)
        self.hang_if_silent()
        fault = self.server.fault(request)
        if fault and fault != LOSE_ANSWER:
            self.answer(fault[0], fault[1].encode())
            return
        upstream = http.client.HTTPSConnection(
            "127.0.0.1", self.server.cluster.port, context=self.server.upstream_tls
        )
        with contextlib.closing(upstream):
            headers = {
                key: value for key, value in self.headers.items() if key != "Accept-Encoding"
            }
            upstream.request(self.command, self.path, body or None, headers)
            reply = upstream.getresponse()
            if "watch" in request.query and reply.status == 200:
                self.stream(reply)
            else:
                self.answer(reply.status, reply.read(), whole=fault is None)

    do_GET = do_POST = do_PUT = do_PATCH = relay

    def hang_if_silent(self) -> None:
        if self.server.silent:
            self.server.closing.wait()
            raise ConnectionAbortedError

    def answer(self, code: int, body: bytes, *, whole: bool = True) -> None:
        self.send_response(code)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body if whole else body[:10])
        self.close_connection = not whole

    def stream(self, reply: http.client.HTTPResponse) -> None:
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        while True:
            line = reply.readline()
            self.hang_if_silent()
            if self.cuts != self.server.cuts:
                self.chunk(line[: len(line) // 2] or b"{")
                raise ConnectionAbortedError
            self.chunk(line)
            if not line:
                return

    def chunk(self, data: bytes) -> None:
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


class Tunnel(_Proxy):
    """An HTTP proxy that leads to the API server whatever is asked for, and notes the `targets`."""

    def __init__(self, cluster: Kube) -> None:
        super().__init__(cluster, _TunnelHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.targets: set[str] = set()


class _TunnelHandler(_Handler):
    server: Tunnel

    def do_CONNECT(self) -> None:
        self.server.targets.add(self.path)
        self.close_connection = True
        with socket.create_connection(("127.0.0.1", self.server.cluster.port)) as upstream:
            self.send_response(200)
            self.end_headers()
            other = {self.connection: upstream, upstream: self.connection}
            while True:
                source = select.select(list(other), [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                other[source].sendall(data)
