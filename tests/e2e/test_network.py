"""TLS and proxies on the way to the cloud, and clients of /metrics that misbehave."""

import contextlib
import select
import socket
import socketserver
import ssl
import threading
from urllib.parse import urlsplit

import pytest

from certificates import Certificate
from logins import assert_logged_in, assert_refused
from waiting import DEADLINE


class Relay(socketserver.ThreadingTCPServer):
    """Passes each connection, once `greet` has had it, to one port of loopback."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, target_port: int) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port, self._target = self.server_address[1], ("127.0.0.1", target_port)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def greet(self, client: socket.socket) -> socket.socket:
        raise NotImplementedError

    def finish_request(self, request, _address) -> None:
        with (
            contextlib.suppress(OSError),
            self.greet(request) as client,
            socket.create_connection(self._target) as server,
        ):
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(1 << 16)):
                    return
                (server if source is client else client).sendall(data)

    def __exit__(self, *details) -> None:
        self.shutdown()
        super().__exit__(*details)


class TlsFront(Relay):
    def __init__(self, target_port: int, folder) -> None:
        certificate = Certificate("cloud.invalid", "cloud.localhost", "localhost")
        self.ca_file = folder / "ca.pem"
        self.ca_file.write_bytes(certificate.pem)
        (folder / "key.pem").write_bytes(certificate.key_pem)
        self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._context.load_cert_chain(self.ca_file, folder / "key.pem")
        self.connections = 0
        super().__init__(target_port)

    def greet(self, client: socket.socket) -> socket.socket:
        self.connections += 1
        return self._context.wrap_socket(client, server_side=True)


class Proxy(Relay):
    """Whatever host is asked for, the tunnel leads to the one port."""

    def __init__(self, target_port: int) -> None:
        self.asked: set[str] = set()
        super().__init__(target_port)
        self.url = f"http://127.0.0.1:{self.port}"

    def greet(self, client: socket.socket) -> socket.socket:
        self.asked.add(client.recv(1 << 16).decode().partition(" HTTP/")[0])
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        return client


@pytest.fixture
def scene(stage):
    return stage("aws/nlb-default")


@pytest.fixture
def front(scene, tmp_path):
    with TlsFront(urlsplit(scene.cloud.url).port, tmp_path) as server:
        yield server


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "AWS_CA_BUNDLE"])
def test_a_private_authority_is_trusted_and_connections_are_kept(scene, front, variable):
    env = {"AWS_ENDPOINT_URL": f"https://localhost:{front.port}", variable: front.ca_file}
    assert_logged_in(scene.check(env=env))
    assert front.connections < len(scene.cloud.calls)


def test_an_extra_bundle_leaves_the_systems_in_place(scene, front, tmp_path):
    (tmp_path / "extra.pem").write_bytes(Certificate("other.test").pem)
    env = {
        "AWS_ENDPOINT_URL": f"https://localhost:{front.port}",
        "SSL_CERT_FILE": front.ca_file,
        "AWS_CA_BUNDLE": tmp_path / "extra.pem",
    }
    assert_logged_in(scene.check(env=env))
    assert_refused(scene.check(env=env | {"AWS_CA_BUNDLE": "gone.pem"}), "CA bundle", "gone.pem")


@pytest.mark.parametrize(("host", "known"), [("localhost", False), ("127.0.0.1", True)])
def test_an_unknown_authority_or_another_name_is_refused(scene, front, host, known):
    env = {
        "AWS_ENDPOINT_URL": f"https://{host}:{front.port}",
        "SSL_CERT_FILE": front.ca_file if known else None,
    }
    assert_refused(scene.check(env=env), f"TLS certificate of {host}:{front.port} is not trusted")
    assert scene.cloud.calls == []


def test_https_proxy_carries_what_no_proxy_does_not_name(scene, front):
    with Proxy(front.port) as proxy:
        env = {"SSL_CERT_FILE": front.ca_file, "HTTPS_PROXY": proxy.url}
        direct = {  # libcurl takes such a name to loopback, but it is not exempt by itself
            "AWS_ENDPOINT_URL": f"https://cloud.localhost:{front.port}",
            "NO_PROXY": f"192.0.2.0/24, *.localhost:{front.port}",
        }
        assert_logged_in(scene.check(env=env | direct))
        assert proxy.asked == set()
        assert_logged_in(scene.check(env=env | {"AWS_ENDPOINT_URL": "https://cloud.invalid"}))
        assert proxy.asked == {"CONNECT cloud.invalid:443"}


def test_a_broken_proxy_url_is_reported_without_its_password(scene):
    env = {"AWS_ENDPOINT_URL": "https://cloud.invalid", "HTTPS_PROXY": "htp://me:hush@127.0.0.1:1"}
    assert_refused(scene.check(env=env), "cloud.invalid", "proxy")


def test_metrics_outlast_clients_that_send_nothing_or_too_much(scene):
    with scene.sidecar() as sidecar, contextlib.ExitStack() as stack:

        def connect() -> socket.socket:
            client = socket.create_connection(("127.0.0.1", sidecar.port), DEADLINE)
            return stack.enter_context(client)

        silent = [connect() for _ in range(200)]
        talkative = connect()
        talkative.sendall(b"GET /metrics HTTP/1.1\r\nCookie: " + b"x" * 100_000)
        assert talkative.recv(100).startswith(b"HTTP/1.1 431 ")
        assert "lbdrift_services" in sidecar.metrics_text()
        assert [client.recv(1) for client in silent] == [b""] * 200
