"""The check `dns`, against dnsmasq, the replayed resolver, and one that never answers."""

import contextlib
import signal
import socket
from pathlib import Path

import pytest

from cluster import rename_uids
from replay_dns import DnsReplay
from scene import recording
from sealed import free_port, kill, spawn
from waiting import wait_for

HOSTNAME = "external-dns.kubernetes.io/hostname"
OLD_HOSTNAME = "external-dns.alpha.kubernetes.io/hostname"
# shop/web, blog/web and shop/api, each with one name.
THREE_NAMES = "dns/name-leads-to-another-service"
RIGHT = {
    "shop.example.com": "203.0.113.11",
    "blog.example.com": "203.0.113.12",
    "api.example.com": "203.0.113.13",
}


class Dnsmasq:
    """Serves example.com on loopback, and has no upstream."""

    def __init__(self, folder: Path, records: dict[str, str]) -> None:
        port = free_port()
        self.env = {"LBDRIFT_DNS_SERVER": f"127.0.0.1:{port}"}
        self._hosts, self._log = folder / "dnsmasq.hosts", folder / "dnsmasq.log"
        self._write(records)
        flags = (
            "--no-daemon --conf-file=/dev/null --no-resolv --no-hosts --bind-interfaces "
            f"--listen-address=127.0.0.1 --port={port} --local=/example.com/ --log-queries"
        )
        words = ["/usr/sbin/dnsmasq", *flags.split(), f"--addn-hosts={self._hosts}"]
        self.process = spawn(words, self._log, {})
        wait_for(lambda: self.logged(f"read {self._hosts}"), "dnsmasq to start")

    def _write(self, records: dict[str, str]) -> None:
        self._hosts.write_text("".join(f"{ip} {name}\n" for name, ip in records.items()))

    def logged(self, text: str) -> int:
        return self._log.read_text().count(text)

    def serve(self, records: dict[str, str]) -> None:
        self._write(records)
        self.process.send_signal(signal.SIGHUP)


@pytest.fixture
def dnsmasq(tmp_path):
    server = Dnsmasq(tmp_path, RIGHT)
    yield server
    kill(server.process)


@contextlib.contextmanager
def silent_resolver():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.settimeout(60)
        yield server, {"LBDRIFT_DNS_SERVER": f"127.0.0.1:{server.getsockname()[1]}"}


def asking(resolver: DnsReplay) -> dict[str, str]:
    return {"LBDRIFT_DNS_SERVER": resolver.address}


def test_a_deleted_record_gives_an_event_and_then_resolved(stage, dnsmasq):
    scene = stage(THREE_NAMES)
    assert scene.check(env=dnsmasq.env).checks("shop/api") == set()
    asked = dnsmasq.logged("query[A] api.example.com")
    with scene.sidecar(env=dnsmasq.env) as sidecar:
        sidecar.wait_for(lambda: dnsmasq.logged("query[A] api.example.com") > asked + 1)
        dnsmasq.serve({name: ip for name, ip in RIGHT.items() if name != "api.example.com"})
        event = sidecar.wait_for_event("shop/api", "LoadBalancerDrift", "dns:")
        assert "api.example.com does not exist" in event["message"]
        assert sidecar.value("lbdrift_finding", check="dns", severity="critical") == 1
        assert sidecar.findings() == {("shop/api", "dns")}
        dnsmasq.serve(RIGHT)
        sidecar.wait_for_event("shop/api", "LoadBalancerDriftResolved", "dns")
        assert sidecar.findings() == set()


def test_a_resolver_that_hangs_holds_up_nothing_else(stage):
    scene = stage(THREE_NAMES)
    # So many that waiting for each in turn would outlast the test's deadlines.
    for index, service in enumerate(("shop/web", "blog/web", "shop/api")):
        names = ",".join(f"n{number}.s{index}.example.com" for number in range(100))
        scene.cluster.annotate(service, {HOSTNAME: names, OLD_HOSTNAME: None})
    with silent_resolver() as (server, env):
        with scene.sidecar(env=env) as sidecar:
            server.recv(512)
            scene.cluster.annotate("shop/web", {"lbdrift/expect": "exposure=internal"})
            sidecar.wait_for_event("shop/web", "LoadBalancerDrift", "policy:")
            sidecar.wait_for(lambda: sidecar.states() == {"drifted": 1, "in-sync": 2})
        result = scene.run("explain", "api", "-n", "shop", env=env)
    assert result.returncode == 0
    assert "could not be looked up (a time-out)" in result.stdout


def test_a_finding_stays_while_the_resolver_fails(stage):
    scene = stage(THREE_NAMES)
    with DnsReplay(scene.recording["dns"]) as dns, scene.sidecar(env=asking(dns)) as sidecar:
        sidecar.wait_for_event("shop/api", "LoadBalancerDrift", "203.0.113.11")
        dns.names, dns.queries = None, []
        sidecar.wait_for(lambda: dns.queries.count("api.example.com") >= 2)
        sidecar.wait_for_sweeps()
        assert sidecar.findings() == {("shop/api", "dns")}
        assert sidecar.states() == {"drifted": 1, "in-sync": 2}


def test_a_long_answer_needs_no_tcp(stage):
    scene = stage(THREE_NAMES)
    many = [f"203.0.113.{last}" for last in (11, *range(100, 125))]
    with DnsReplay(scene.recording["dns"] | {"api.example.com": {"A": many}}) as dns:
        assert scene.check(env=asking(dns)).checks("shop/api") == {"dns"}


def test_run_asks_once_in_a_details_interval(stage):
    scene = stage(THREE_NAMES)
    with (
        DnsReplay({name: {"A": [ip]} for name, ip in RIGHT.items()}) as dns,
        scene.sidecar("--details-interval", "1h", env=asking(dns)) as sidecar,
    ):
        sidecar.wait_for_sweeps(3)
        assert sorted(dns.queries) == sorted(RIGHT)


def test_no_query_is_sent_for_a_service_that_is_ignored_or_new(stage):
    scene = stage(THREE_NAMES)
    with DnsReplay(scene.recording["dns"]) as dns:
        assert scene.check("--grace", "1h", env=asking(dns)).returncode == 0
        assert scene.check("--ignore", "dns", env=asking(dns)).returncode == 0
        assert dns.queries == []
        scene.cluster.annotate("shop/api", {"lbdrift/ignore": "dns"})
        assert scene.check(env=asking(dns)).returncode == 0
        assert sorted(dns.queries) == ["blog.example.com", "shop.example.com"]


@pytest.mark.parametrize("name", [THREE_NAMES, "dns/name-has-no-address"])
def test_a_name_that_leads_to_an_orphan_is_critical(stage, name):
    recorded = recording(name)
    names = recorded["dns"]
    names["api.example.com"] = names.get("web.example.com") or names["shop.example.com"]
    recorded["objects"] = [
        item
        for item in recorded["objects"]
        if (item["metadata"].get("namespace"), item["metadata"]["name"]) != ("shop", "web")
    ]
    scene = stage(recorded)
    with DnsReplay(rename_uids(names, scene.uids)) as dns:
        finding = scene.check(env=asking(dns)).findings("shop/api")["dns"]
    assert finding["severity"] == "critical"
    assert "orphaned" in finding["actual"]


def test_explain_marks_a_name_that_leads_to_another_service(stage):
    scene = stage(THREE_NAMES)
    with DnsReplay(scene.recording["dns"]) as dns:
        result = scene.run("explain", "api", "-n", "shop", "-o", "json", env=asking(dns))
    assert result.returncode == 1
    hop = result.report["path"][0]
    assert (hop["hop"], hop["broken"]) == ("name", True)
    assert "api.example.com resolves to 203.0.113.11" in hop["text"]
    assert "Service shop/web" in hop["text"]


@pytest.mark.parametrize("command", ["check", "run"])
def test_a_bad_server_is_an_error_that_names_the_variable(lbdrift, command):
    result = lbdrift.run(command, env={"LBDRIFT_DNS_SERVER": "127.0.0.1"})
    assert result.returncode == 2
    assert 'LBDRIFT_DNS_SERVER is "127.0.0.1"' in result.stderr
