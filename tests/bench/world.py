"""A real API server full of Services, and their cloud behind TLS."""

import collections
import contextlib
import copy
import json
import ssl
import struct
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cluster import rename_uids, short_uid
from conformance import REPLAYS
from kube import Kube, service_path
from multiply import multiply
from program import Program
from scene import Setting, recording
from sealed import TOOLS
from sidecar import Sidecar

SCHEME = "service.beta.kubernetes.io/aws-load-balancer-scheme"
SERVICES_PER_NAMESPACE = 50
PT_INTERP = 3
SYSTEM_BUNDLE = Path("/etc/ssl/certs/ca-certificates.crt")


class BehindTls:
    """For a replay: TLS, a delay, and remembered replies, so that it is not what limits a pass."""

    latency = 0.0
    ready_made = None  # a function from a request to its reply, or to None

    def secure(self, folder: Path) -> None:
        """Trusted beside the system's authorities, so that a handshake costs what a real one does."""
        key, certificate = folder / "cloud.key", folder / "cloud.crt"
        request = (
            "req -x509 -nodes -newkey rsa:2048 -subj /CN=cloud -addext subjectAltName=IP:127.0.0.1"
        )
        words = [TOOLS / "openssl", *request.split(), "-keyout", key, "-out", certificate]
        subprocess.run(words, check=True, capture_output=True)
        self.bundle = folder / "bundle.crt"
        self.bundle.write_bytes(SYSTEM_BUNDLE.read_bytes() + certificate.read_bytes())
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)

        def accept():
            plain, peer = self._server.socket.accept()
            return context.wrap_socket(plain, server_side=True, do_handshake_on_connect=False), peer

        self._server.get_request = accept
        self._server.handle_error = lambda *_: None  # lbdrift is stopped in the middle of calls
        self.url = self.url.replace("http:", "https:")
        self.asked = collections.Counter()
        self.replace_state(self.state)

    def replace_state(self, state: dict) -> None:
        self.state, self._replies = state, {}

    def forget_replies(self, containing: str) -> None:
        kept = self._replies.copy().items()
        self._replies = {request: reply for request, reply in kept if containing not in request}

    def client_setup(self, scratch: Path):
        flags, variables = super().client_setup(scratch)
        return flags, variables | {
            "SSL_CERT_FILE": str(self.bundle),
            "LBDRIFT_DNS_SERVER": self.dns.address,
        }

    def answer(self, method: str, target: str, headers, body: bytes):
        time.sleep(self.latency)
        request, replies = target + body.decode(), self._replies
        self.asked[request] += "/oauth2/" not in target
        if reply := self.ready_made and self.ready_made(request):
            return reply
        if request not in replies:
            replies[request] = super().answer(method, target, headers, body)
        return replies[request]

    @property
    def call_count(self) -> int:
        """Logins are left out."""
        return sum(list(self.asked.values()))

    def text_sent(self) -> str:
        """The replies to the calls in `asked`."""
        return "".join(self._replies[request][2] * count for request, count in self.asked.items())


def as_helm_makes_it(service: dict) -> dict:
    meta = service["metadata"]
    selector = {"app.kubernetes.io/name": meta["name"], "app.kubernetes.io/instance": meta["name"]}
    labels = selector | {
        "app.kubernetes.io/component": "server",
        "app.kubernetes.io/managed-by": "Helm",
        "app.kubernetes.io/part-of": meta["namespace"],
        "app.kubernetes.io/version": "1.4.2",
        "helm.sh/chart": "application-3.2.1",
    }
    annotations = meta.get("annotations", {}) | {
        "meta.helm.sh/release-name": meta["name"],
        "meta.helm.sh/release-namespace": meta["namespace"],
        "prometheus.io/scrape": "true",
        "prometheus.io/port": "9090",
    }
    made = {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": meta["name"], "namespace": meta["namespace"]}
        | {"labels": labels, "annotations": annotations},
        "spec": service["spec"] | {"selector": selector},
    }
    applied = json.dumps(made, separators=(",", ":"))
    annotations["kubectl.kubernetes.io/last-applied-configuration"] = applied
    return made


def plain_service(index: int) -> dict:
    ports = [
        {"name": "http", "port": 80, "targetPort": "http"},
        {"name": "metrics", "port": 9090, "targetPort": "metrics"},
    ]
    namespace = f"team-{index // SERVICES_PER_NAMESPACE}"
    return {"metadata": {"namespace": namespace, "name": f"app-{index}"}, "spec": {"ports": ports}}


def name_of(service: dict) -> str:
    return "{namespace}/{name}".format(**service["metadata"])


def fill(cluster: Kube, services: list[dict]) -> dict[str, str]:
    """Creates them as a deployer and a controller would. Returns their new UIDs, for rename_uids()."""

    def create(service: dict) -> dict[str, str]:
        path, meta = service_path(name_of(service)), service["metadata"]
        collection = f"{path.rpartition('/')[0]}?fieldManager=helm"
        uid = cluster.call("POST", collection, as_helm_makes_it(service))["metadata"]["uid"]
        if "status" not in service:
            return {}
        uids = {meta["uid"]: uid, short_uid(meta["uid"]): short_uid(uid)}
        claim = {"metadata": {"finalizers": meta["finalizers"]}}
        cluster.call("PATCH", f"{path}?fieldManager=controller", claim)
        status = {"status": rename_uids(service["status"], uids)}
        cluster.call("PATCH", f"{path}/status?fieldManager=controller", status)
        return uids

    for namespace in {service["metadata"]["namespace"] for service in services}:
        cluster.call("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}})
    with ThreadPoolExecutor(4) as pool:
        return {old: new for uids in pool.map(create, services) for old, new in uids.items()}


def is_static(binary: Path) -> bool:
    """Whether a 64-bit ELF file names no dynamic loader."""
    image = binary.read_bytes()
    start, size, count = struct.unpack_from("<Q14xHH", image, 32)
    kinds = [struct.unpack_from("<I", image, start + index * size)[0] for index in range(count)]
    return PT_INTERP not in kinds


class World(Setting):
    """`names` has every Service, and `balanced` those with a load balancer, all in sync.

    The load balancers are copies of the one in the recording `model_name`. `nodes`, and `pods` for
    each Service, are empty until traffic.py adds them.
    """

    def __init__(self, model_name: str, services: int, balancers: int) -> None:
        model = recording(model_name)
        self.provider, self.nodes, self.pods = model["cloud"], [], {}
        for assigned in ("clusterIP", "clusterIPs"):
            model["objects"][0]["spec"].pop(assigned, None)
        if model_name.startswith("aws-lbc/"):
            model["objects"][0]["metadata"]["annotations"] = {SCHEME: "internal"}
        self._recorded = multiply(model, balancers)
        self._services = self._recorded["objects"] + [
            plain_service(index) for index in range(services - balancers)
        ]
        self.names = [name_of(service) for service in self._services]
        self.balanced = self.names[:balancers]

    def __enter__(self) -> "World":
        with contextlib.ExitStack() as stack:
            cluster = stack.enter_context(Kube())
            state = rename_uids(self._recorded["state"], fill(cluster, self._services))
            replay = type("Cloud", (BehindTls, REPLAYS[self.provider]), {})
            cloud = stack.enter_context(replay(state, self._recorded["settings"], 400))
            cloud.secure(cluster.dir)
            super().__init__(None, cluster, cloud)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_) -> None:
        self._stack.close()
        assert not self.cloud.violations, self.cloud.violations

    def seen_by(self, binaries: list[Path]) -> list["World"]:
        """For each binary, a view that runs it. The views share what the baselines cost."""
        views, baselines = [copy.copy(self) for _ in binaries], {}
        for view, binary in zip(views, binaries, strict=True):
            view.binary, view.program = binary, Program(binary, self.cluster.dir)
            view.is_static, view.baselines = is_static(binary), baselines
        return views

    def command(self, line: str) -> tuple[list[str], dict]:
        """Adds where the cluster and the cloud are, and leaves every other flag at its default."""
        return self.invocation(tuple(line.split()), without=("--grace", "--cloud-qps"))

    def running(self, flags: str = "") -> Sidecar:
        self.cloud.asked.clear()
        return Sidecar(self.program, self.cluster, *self.command(f"run {flags}"))
