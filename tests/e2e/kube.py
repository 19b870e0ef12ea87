"""The real API server, with what tests ask of it. A Service's name is "namespace/name"."""

import subprocess
from pathlib import Path

from cluster import Cluster
from program import tool
from sealed import sealed_environment

# What lbdrift, helm, kubectl or a controller may have left, beside what create() made.
LEFTOVERS = {
    "v1": ("Service", "Secret", "ConfigMap", "ServiceAccount", "Pod", "Node", "Event"),
    "apps/v1": ("Deployment", "DaemonSet"),
    "coordination.k8s.io/v1": ("Lease",),
    "rbac.authorization.k8s.io/v1": ("RoleBinding", "Role", "ClusterRoleBinding", "ClusterRole"),
}
NOT_BUILT_IN = "labelSelector=!kubernetes.io/bootstrapping,!apiserver.kubernetes.io/identity,component!=apiserver"


def rule(verbs: str, resources: str, group: str = "") -> dict:
    """An RBAC rule: rule("get,list,watch", "services,namespaces")."""
    return {"apiGroups": [group], "resources": resources.split(","), "verbs": verbs.split(",")}


def service_path(name: str) -> str:
    return "/api/v1/namespaces/{}/services/{}".format(*name.split("/"))


class Kube(Cluster):
    """See Cluster for call(), create(), load(), remove() and stopping and starting the server."""

    def clear(self) -> None:
        super().clear()
        for version, kinds in LEFTOVERS.items():
            root = "/api/v1" if version == "v1" else f"/apis/{version}"
            for kind in kinds:
                for item in self.call("GET", f"{root}/{kind.lower()}s?{NOT_BUILT_IN}")["items"]:
                    if (kind, item["metadata"].get("namespace")) != ("ConfigMap", "kube-system"):
                        self.remove(self.path(item | {"apiVersion": version, "kind": kind}))

    def service(self, name: str) -> dict:
        return self.call("GET", service_path(name))

    def patch_service(self, name: str, patch: dict) -> dict:
        return self.call("PATCH", service_path(name), patch)

    def annotate(self, name: str, annotations: dict[str, str | None]) -> dict:
        """None removes a key."""
        return self.patch_service(name, {"metadata": {"annotations": annotations}})

    def events(self, name: str | None = None, reason: str | None = None) -> list[dict]:
        """The Events of one object, or of all."""
        fields = [f"reason={reason}"] if reason else []
        if name:
            fields += [
                "involvedObject.namespace={},involvedObject.name={}".format(*name.split("/"))
            ]
        return self.call("GET", f"/api/v1/events?fieldSelector={','.join(fields)}")["items"]

    def kubectl(self, *words: str | Path, stdin: str = "") -> str:
        """Real kubectl, as the administrator. Returns its output; a failure fails the test."""
        return self._client("kubectl", words, stdin)

    def helm(self, *words: str | Path, stdin: str = "") -> str:
        """The same for real helm."""
        return self._client("helm", words, stdin)

    def _client(self, name: str, words: tuple, stdin: str) -> str:
        done = subprocess.run(
            [tool(name), *words],
            input=stdin,
            capture_output=True,
            text=True,
            timeout=120,
            env=sealed_environment(self.dir) | {"KUBECONFIG": str(self.kubeconfig)},
        )
        assert done.returncode == 0, f"{name} {words} failed: {done.stderr}"
        return done.stdout

    def token(self, account: str) -> str:
        """A token of the existing ServiceAccount "namespace/name"."""
        path = "/api/v1/namespaces/{}/serviceaccounts/{}/token".format(*account.split("/"))
        return self.call("POST", path, {"spec": {}})["status"]["token"]

    def kubeconfig_of(self, account: str) -> Path:
        """A kubeconfig with nothing but that ServiceAccount's token."""
        return self.write_kubeconfig(f"kubeconfig-{account.replace('/', '-')}", self.token(account))

    def service_account(self, rules: list[dict], account: str = "default/lbdrift") -> Path:
        """Makes a ServiceAccount with just these cluster-wide rules. Returns its kubeconfig."""
        namespace, name = account.split("/")
        rbac = {
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "metadata": {"name": f"{namespace}-{name}"},
        }
        self.create(
            {
                "apiVersion": "v1",
                "kind": "ServiceAccount",
                "metadata": {"namespace": namespace, "name": name},
            }
        )
        self.create(rbac | {"kind": "ClusterRole", "rules": rules})
        self.create(
            rbac
            | {
                "kind": "ClusterRoleBinding",
                "roleRef": {"kind": "ClusterRole", "name": f"{namespace}-{name}"},
                "subjects": [{"kind": "ServiceAccount", "namespace": namespace, "name": name}],
            }
        )
        return self.kubeconfig_of(account)
