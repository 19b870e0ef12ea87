"""A running `lbdrift run`, and what can be seen of it from outside."""

import http.client
import re
import signal
from collections.abc import Callable
from typing import NamedTuple

from kube import Kube
from program import Overrides, Program, assert_no_crash
from sealed import free_port, kill, spawn
from waiting import DEADLINE, wait_for

LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


class Sample(NamedTuple):
    name: str
    labels: dict[str, str]
    value: float


def parse_metrics(text: str) -> list[Sample]:
    def unescape(value: str) -> str:
        return re.sub(r"\\(.)", lambda found: "\n" if found[1] == "n" else found[1], value)

    samples = []
    for line in text.split("\n"):
        if line and not line.startswith("#"):
            series, value = line.rsplit(" ", 1)
            name, _, labels = series.partition("{")
            samples.append(
                Sample(
                    name, {key: unescape(raw) for key, raw in LABEL.findall(labels)}, float(value)
                )
            )
    return samples


class Sidecar:
    """Entering starts `words` on a free `port` and waits for /readyz (or /healthz, unless `ready`).

    Leaving sends SIGTERM, and fails the test unless lbdrift exits with 0 and no sanitizer's report.
    """

    def __init__(
        self,
        program: Program,
        cluster: Kube,
        words: list,
        env: Overrides = None,
        *,
        ready: bool = True,
    ) -> None:
        self.cluster, self.port = cluster, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log_file = program.home / f"lbdrift-{self.port}.log"
        self._program, self._words, self._env = program, words, env
        self._probe = "/readyz" if ready else "/healthz"
        self._ended = False

    def __enter__(self) -> "Sidecar":
        command = [self._program.binary, *self._words, "--listen", f"127.0.0.1:{self.port}"]
        self.process = spawn(
            command, self.log_file, self._program.environment(self._env), cwd=self._program.home
        )
        try:
            self.wait_for(lambda: self.status(self._probe) == 200, self._probe)
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, kind, error, _traceback) -> None:
        if kind:
            self.kill()
            error.add_note(f"lbdrift's log:\n{self.log[-6000:]}")
        elif not self._ended:
            self.stop()

    def stop(self) -> None:
        self.process.send_signal(signal.SIGCONT)
        self.process.terminate()
        try:
            code = self.process.wait(DEADLINE)
        finally:
            self.kill()
        assert_no_crash(code, self.log)
        assert code == 0, f"lbdrift exited with {code}:\n{self.log[-6000:]}"

    def kill(self) -> None:
        """SIGKILL. Leaving the `with` then checks nothing."""
        self._ended = True
        kill(self.process)

    @property
    def log(self) -> str:
        return self.log_file.read_text(errors="replace")

    def get(self, path: str) -> tuple[int, str]:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=DEADLINE)
        try:
            connection.request("GET", path)
            reply = connection.getresponse()
            return reply.status, reply.read().decode()
        finally:
            connection.close()

    def status(self, path: str) -> int | None:
        """None while nothing listens."""
        try:
            return self.get(path)[0]
        except ConnectionError:
            return None

    def metrics_text(self) -> str:
        status, text = self.get("/metrics")
        assert status == 200, text
        return text

    def samples(self, family: str, /, **labels: str) -> list[Sample]:
        """The family's series that have these labels."""
        return [
            sample
            for sample in parse_metrics(self.metrics_text())
            if sample.name == family and labels.items() <= sample.labels.items()
        ]

    def value(self, family: str, /, **labels: str) -> float:
        """The sum of those series; 0 if there is none."""
        return sum(sample.value for sample in self.samples(family, **labels))

    def findings(self) -> set[tuple[str, str]]:
        """lbdrift_finding, as {("shop/web", "exposure")}."""
        return {
            ("{namespace}/{service}".format(**sample.labels), sample.labels["check"])
            for sample in self.samples("lbdrift_finding")
        }

    def states(self) -> dict[str, int]:
        """lbdrift_services without its zeros, as {"in-sync": 2}."""
        return {
            sample.labels["state"]: int(sample.value)
            for sample in self.samples("lbdrift_services")
            if sample.value
        }

    def events(self, name: str | None = None, reason: str | None = None) -> list[dict]:
        """lbdrift's Events on a Service, or on anything; the controllers' are left out."""
        return [
            event
            for event in self.cluster.events(name, reason)
            if event["reason"].startswith("LoadBalancer")
        ]

    def wait_for[T](
        self, probe: Callable[[], T], what: str = "the condition", timeout: float = DEADLINE
    ) -> T:
        """As waiting.wait_for(), but fails at once if lbdrift has exited."""

        def while_running() -> T:
            assert self.process.poll() is None, (
                f"lbdrift exited with {self.process.returncode}:\n{self.log[-6000:]}"
            )
            return probe()

        return wait_for(while_running, what, timeout)

    def wait_for_event(self, name: str, reason: str, containing: str = "") -> dict:
        return self.wait_for(
            lambda: [
                event for event in self.events(name, reason) if containing in event["message"]
            ],
            f"a {reason} Event on {name} with {containing!r}",
        )[0]

    def wait_for_sweeps(self, count: int = 2) -> None:
        """Waits for `count` more inventories, as lbdrift_last_sweep_success_* shows them."""
        family = "lbdrift_last_sweep_success_timestamp_seconds"
        for _ in range(count):
            last = self.value(family)
            self.wait_for(lambda last=last: self.value(family) > last, "a complete inventory")
