"""A real etcd and kube-apiserver on loopback, and the loading of recorded objects into them."""

import contextlib
import copy
import http.client
import json
import re
import ssl
import subprocess
import tempfile
import threading
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sealed import TOOLS, free_port, kill, sealed_environment, spawn

TOKEN = "admin-token"
SERVER_SET = (
    "uid",
    "resourceVersion",
    "creationTimestamp",
    "managedFields",
    "generation",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
)
UID_FORMS = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<=a)[0-9a-f]{31}")
# Each API group costs start-up time and idle CPU, and nothing here uses these.
UNUSED_GROUPS = (
    "admissionregistration.k8s.io",
    "certificates.k8s.io",
    "flowcontrol.apiserver.k8s.io",
    "node.k8s.io",
    "resource.k8s.io",
    "storage.k8s.io",
)
UNUSED_ADMISSION = (
    "ServiceAccount",
    "MutatingAdmissionWebhook",
    "ValidatingAdmissionWebhook",
    "MutatingAdmissionPolicy",
    "ValidatingAdmissionPolicy",
    "RuntimeClass",
    "DefaultStorageClass",
    "PersistentVolumeClaimResize",
)


def short_uid(uid: str) -> str:
    """Both clouds name a Service's resources `a` and this."""
    return uid.replace("-", "")[:31]


def rename_uids(document, uids: dict[str, str]):
    """The API server picks UIDs anew. `uids` is what Cluster.load() returned."""
    return json.loads(
        UID_FORMS.sub(lambda found: uids.get(found[0], found[0]), json.dumps(document))
    )


def bring_events_up_to_date(objects: list[dict]) -> list[dict]:
    """Moves all Events in time by the same amount, so that the newest is a minute old."""
    objects = copy.deepcopy(objects)
    events = [item for item in objects if item["kind"] == "Event"]
    if events:
        shift = (
            datetime.now(UTC)
            - timedelta(minutes=1)
            - max(datetime.fromisoformat(e["lastTimestamp"]) for e in events)
        )
        for event in events:
            for field in ("firstTimestamp", "lastTimestamp"):
                event[field] = (datetime.fromisoformat(event[field]) + shift).strftime(
                    "%Y-%m-%dT%H:%M:%SZ"
                )
    return objects


class Cluster:
    """`url`, an administrator's `kubeconfig`, the CA at `certificate`, and a scratch `dir`."""

    def __init__(self, *api_flags: str) -> None:
        self._api_flags = api_flags
        self._created: list[str] = []
        self._plurals = {("networking.k8s.io/v1", "Ingress"): "ingresses"}
        self._connections = threading.local()

    def __enter__(self) -> "Cluster":
        with contextlib.ExitStack() as stack:
            self.dir = Path(
                stack.enter_context(tempfile.TemporaryDirectory(prefix="lbdrift-cluster-"))
            )
            self.port, self._etcd_url = free_port(), f"http://127.0.0.1:{free_port()}"
            self.url = f"https://127.0.0.1:{self.port}"
            self._write_credentials()
            peer = f"http://127.0.0.1:{free_port()}"
            stack.callback(
                kill,
                self._spawn(
                    "etcd",
                    f"--data-dir={self.dir}/etcd",
                    f"--listen-client-urls={self._etcd_url}",
                    f"--advertise-client-urls={self._etcd_url}",
                    f"--listen-peer-urls={peer}",
                    f"--initial-advertise-peer-urls={peer}",
                    f"--initial-cluster=default={peer}",
                    "--unsafe-no-fsync",
                ),
            )
            self.api_server: subprocess.Popen | None = None
            stack.callback(self.stop_api_server)
            self.start_api_server()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_) -> None:
        self._stack.close()

    def _write_credentials(self) -> None:
        """Elliptic-curve keys, as the RSA ones that the API server would make take a second."""
        self.certificate, self.key = (
            self.dir / "certs/apiserver.crt",
            self.dir / "certs/apiserver.key",
        )
        self.certificate.parent.mkdir()
        subprocess.run(
            [
                TOOLS / "openssl",
                "req",
                "-x509",
                "-nodes",
                "-newkey",
                "ec",
                "-pkeyopt",
                "ec_paramgen_curve:P-256",
                "-subj",
                "/CN=kube-apiserver",
                "-keyout",
                self.key,
                "-out",
                self.certificate,
                "-addext",
                "subjectAltName=IP:127.0.0.1,DNS:localhost,DNS:kubernetes,DNS:kubernetes.default.svc",
            ],
            check=True,
            capture_output=True,
        )
        self._tls = ssl.create_default_context(cafile=self.certificate)
        (self.dir / "tokens.csv").write_text(f"{TOKEN},admin,admin,system:masters\n")
        self.kubeconfig = self.write_kubeconfig("kubeconfig", TOKEN)

    def write_kubeconfig(self, name: str, token: str) -> Path:
        path = self.dir / name
        path.write_text(f"""\
apiVersion: v1
kind: Config
current-context: lab
clusters:
- name: lab
  cluster: {{server: "{self.url}", certificate-authority: certs/apiserver.crt}}
users:
- name: admin
  user: {{token: {token}}}
contexts:
- name: lab
  context: {{cluster: lab, user: admin}}
""")
        return path

    def _spawn(self, program: str, *flags: str) -> subprocess.Popen:
        environment = sealed_environment(self.dir) | {"GOGC": "400"}
        return spawn([TOOLS / program, *flags], self.dir / f"{program}.log", environment)

    def start_api_server(self) -> None:
        self.api_server = self._spawn(
            "kube-apiserver",
            f"--etcd-servers={self._etcd_url}",
            f"--tls-cert-file={self.certificate}",
            f"--tls-private-key-file={self.key}",
            f"--secure-port={self.port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/16,fd00:96::/112",
            "--service-node-port-range=20000-40000",
            f"--service-account-key-file={self.certificate}",
            f"--service-account-signing-key-file={self.key}",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--authorization-mode=RBAC",
            f"--token-auth-file={self.dir}/tokens.csv",
            "--enable-priority-and-fairness=false",
            f"--disable-admission-plugins={','.join(UNUSED_ADMISSION)}",
            f"--runtime-config={','.join(f'{group}/v1=false' for group in UNUSED_GROUPS)}",
            *self._api_flags,
        )
        deadline = time.monotonic() + 180
        while self.api_server.poll() is None and time.monotonic() < deadline:
            try:
                self.call("GET", "/readyz")
                self.call("GET", "/api/v1/namespaces/default")
                return
            except (OSError, RuntimeError):
                time.sleep(0.2)
        raise RuntimeError(
            "kube-apiserver did not start:\n"
            + (self.dir / "kube-apiserver.log").read_text()[-2000:]
        )

    def stop_api_server(self) -> None:
        if self.api_server:
            kill(self.api_server)
        self._connections = threading.local()

    def call(self, method: str, path: str, body=None, tolerate: tuple[int, ...] = ()):
        """As the administrator. PATCH is a merge patch. A tolerated status gives None."""
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        payload = None if body is None else json.dumps(body).encode()
        status, text = self._exchange(
            method, path, payload, {"Authorization": f"Bearer {TOKEN}", "Content-Type": kind}
        )
        if status in tolerate:
            return None
        if status >= 400:
            raise RuntimeError(f"{method} {path}: {status} {text.decode()[:400]}")
        return json.loads(text) if text.startswith(b"{") else text

    def _exchange(self, *request) -> tuple[int, bytes]:
        """Over this thread's kept connection, unless the server may have closed it for idleness."""
        connection, last_used = vars(self._connections).pop("kept", (None, 0))
        if connection is None or time.monotonic() - last_used > 30:
            connection = http.client.HTTPSConnection(
                "127.0.0.1", self.port, timeout=60, context=self._tls
            )
        connection.request(*request)
        reply = connection.getresponse()
        text = reply.read()
        self._connections.kept = connection, time.monotonic()
        return reply.status, text

    def load(self, objects: list[dict]) -> dict[str, str]:
        """Creates the objects in order, status included. Returns recorded UID -> new UID, in both forms."""
        uids: dict[str, str] = {}
        for recorded in bring_events_up_to_date(objects):
            new_uid = self.create(rename_uids(recorded, uids))
            if new_uid and "uid" in recorded["metadata"]:
                old_uid = recorded["metadata"]["uid"]
                uids |= {old_uid: new_uid, short_uid(old_uid): short_uid(new_uid)}
        for recorded in objects:
            if recorded["kind"] == "Service" and recorded.get("status", {}).get("loadBalancer"):
                self.call(
                    "PATCH",
                    self.path(recorded) + "/status",
                    {"status": rename_uids(recorded["status"], uids)},
                )
        return uids

    def create(self, recorded: dict) -> str | None:
        item = copy.deepcopy(recorded)
        if item["kind"] != "Node":  # the one kind that is created with its status
            item.pop("status", None)
        meta = item["metadata"]
        for field in SERVER_SET:
            meta.pop(field, None)
        if item["kind"] == "CustomResourceDefinition":
            return self._define(item)
        if item["kind"] == "Namespace":
            self._ensure_namespace(meta["name"])
            self.call("PATCH", self.path(item), {"metadata": meta})
            return None
        if item["kind"] == "Service":
            item["spec"].pop("clusterIP", None)
            item["spec"].pop("clusterIPs", None)
        if "namespace" in meta:
            self._ensure_namespace(meta["namespace"])
        created = self.call("POST", self.path(item).rsplit("/", 1)[0], item)
        self._created.append(self.path(item))
        if item["kind"] == "Node":
            # Admission taints a new Node as not ready, and no controller runs to undo that.
            self.call(
                "PATCH", self.path(item), {"spec": {"taints": item.get("spec", {}).get("taints")}}
            )
        elif item["kind"] != "Service" and recorded.get("status"):
            status = {"status": recorded["status"]}
            if not self.call("PATCH", self.path(item) + "/status", status, tolerate=(404,)):
                self.call("PATCH", self.path(item), status)
        return created["metadata"]["uid"]

    def remove(self, path: str) -> None:
        """Deletes an object at once, whatever its finalizers."""
        if self.call("PATCH", path, {"metadata": {"finalizers": None}}, tolerate=(404,)):
            self.call("DELETE", path, {"gracePeriodSeconds": 0}, tolerate=(404,))

    def clear(self) -> None:
        """Removes what create() made, and the Namespaces' annotations."""
        while self._created:
            self.remove(self._created.pop())
        for namespace in self.call("GET", "/api/v1/namespaces")["items"]:
            if namespace["metadata"].get("annotations"):
                self.call(
                    "PATCH",
                    f"/api/v1/namespaces/{namespace['metadata']['name']}",
                    {"metadata": {"annotations": None}},
                )

    def path(self, item: dict) -> str:
        version, kind, meta = item["apiVersion"], item["kind"], item["metadata"]
        root = "/api/v1" if version == "v1" else f"/apis/{version}"
        scope = f"/namespaces/{meta['namespace']}" if "namespace" in meta else ""
        return (
            f"{root}{scope}/{self._plurals.get((version, kind), kind.lower() + 's')}/{meta['name']}"
        )

    def _ensure_namespace(self, name: str) -> None:
        self.call("POST", "/api/v1/namespaces", {"metadata": {"name": name}}, tolerate=(409,))

    def _define(self, definition: dict) -> None:
        spec = definition["spec"]
        version = f"{spec['group']}/{spec['versions'][0]['name']}"
        self._plurals[version, spec["names"]["kind"]] = spec["names"]["plural"]
        self.call(
            "POST",
            "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
            definition,
            tolerate=(409,),
        )
        for _ in range(100):
            served = self.call("GET", f"/apis/{version}", tolerate=(404,)) or {"resources": []}
            if any(resource["name"] == spec["names"]["plural"] for resource in served["resources"]):
                return
            time.sleep(0.1)
        raise RuntimeError(f"{definition['metadata']['name']} was never served")
