"""What the tests of deploy/ share: rendering the chart, and standing in for the kubelet."""

import json
import subprocess
from pathlib import Path

import yaml

from kube import Kube
from program import ROOT, tool
from scene import Scene
from sealed import sealed_environment
from sidecar import Sidecar

CHART = ROOT / "deploy/chart"


def attempt(words: list, home: Path, stdin: str = "") -> subprocess.CompletedProcess:
    return subprocess.run(
        words,
        input=stdin,
        capture_output=True,
        text=True,
        cwd=home,
        env=sealed_environment(home),
        timeout=600,
    )


def output(words: list, home: Path, stdin: str = "") -> str:
    done = attempt(words, home, stdin)
    assert done.returncode == 0, f"{words} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
    return done.stdout


def documents(text: str) -> list[dict]:
    return [each for each in yaml.safe_load_all(text) if each]


def helm_template(namespace: str = "lbdrift") -> list:
    """Takes the values on standard input."""
    return [tool("helm"), "template", "lbdrift", CHART, "-n", namespace, "-f", "-"]


def render(home: Path, values: dict) -> list[dict]:
    return documents(output(helm_template(), home, json.dumps(values)))


def only(objects: list[dict], kind: str) -> dict:
    (found,) = (each for each in objects if each["kind"] == kind)
    return found


def lbdrift_container(workload: dict) -> dict:
    containers = workload["spec"]["template"]["spec"]["containers"]
    (found,) = (each for each in containers if each["name"] == "lbdrift")
    return found


def may(cluster: Kube, account: str, verb: str, resource: str, namespace: str = "") -> bool:
    """Asks the API server about "namespace/account" and a resource such as "deployments.apps"."""
    plural, _, group = resource.partition(".")
    review = {
        "user": f"system:serviceaccount:{account.replace('/', ':')}",
        "resourceAttributes": {
            "verb": verb,
            "group": group,
            "resource": plural,
            "namespace": namespace,
        },
    }
    path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    return cluster.call("POST", path, {"spec": review})["status"]["allowed"]


def in_cluster(cluster: Kube, account: str, folder: Path) -> dict[str, str]:
    """Fills a Pod's service-account folder. Returns the variables that lead to the API server."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "token").write_text(cluster.token(account))
    (folder / "ca.crt").write_bytes(cluster.certificate.read_bytes())
    (folder / "namespace").write_text(account.split("/")[0])
    return {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(cluster.port)}


def start_pod(scene: Scene, workload: dict, *more_words: str) -> Sidecar:
    """Makes the Pod "lbdrift-0" from the workload, and runs its container's arguments here.

    lbdrift gets the ServiceAccount's token, the downward API, and the replayed cloud's address and
    credentials. Files that the Pod would mount are the replay's own.
    """
    cluster, template = scene.cluster, workload["spec"]["template"]
    namespace, container = workload["metadata"]["namespace"], lbdrift_container(workload)
    metadata = template["metadata"] | {"namespace": namespace, "name": "lbdrift-0"}
    metadata["uid"] = cluster.create(
        {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}
    )

    _, variables = scene.cloud.client_setup(cluster.dir)
    for entry in container["env"]:
        if field := entry.get("valueFrom", {}).get("fieldRef"):
            variables[entry["name"]] = metadata[field["fieldPath"].removeprefix("metadata.")]
    folder = scene.program.home / "serviceaccount"
    variables |= in_cluster(
        cluster, f"{namespace}/{template['spec']['serviceAccountName']}", folder
    )
    variables["LBDRIFT_SERVICE_ACCOUNT_DIR"] = folder

    words = [
        f"--cloud-config={cluster.dir}/azure.json" if word.startswith("--cloud-config=") else word
        for word in container["args"]
        if not word.startswith("--listen=")
    ]
    if scene.recording["cloud"] == "azure":
        words += ["--azure-endpoint", scene.cloud.url]
    return Sidecar(scene.program, cluster, [*words, *more_words], variables)


def lease_holder(cluster: Kube, namespace: str) -> str:
    path = f"/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases/lbdrift"
    return cluster.call("GET", path)["spec"].get("holderIdentity", "")
