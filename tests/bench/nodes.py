"""Nodes and EndpointSlices, of the size that the kubelet and the controllers give them."""

import hashlib
import ipaddress
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime

from kube import Kube

SLICES = "/apis/discovery.k8s.io/v1/namespaces/{}/endpointslices"
IMAGES = 25
CONDITIONS = {"MemoryPressure": False, "DiskPressure": False, "PIDPressure": False, "Ready": True}


@dataclass
class Node:
    name: str
    address: str
    zone: str
    provider_id: str


@dataclass
class Pod:
    address: str
    node: Node
    ready: bool = True


def address_after(first: str, steps: int) -> str:
    return str(ipaddress.ip_address(first) + steps)


def conditions() -> list[dict]:
    now = datetime.now(UTC).strftime("%FT%TZ")
    return [
        {
            "type": kind,
            "status": str(holds),
            "reason": f"Kubelet{kind}",
            "message": f"the kubelet reports {kind} as {holds}",
            "lastHeartbeatTime": now,
            "lastTransitionTime": "2026-01-01T00:00:00Z",
        }
        for kind, holds in CONDITIONS.items()
    ]


def image(index: int) -> dict:
    name = f"registry.example.com/team-{index}/application"
    digest = hashlib.sha256(name.encode()).hexdigest()
    return {"names": [f"{name}@sha256:{digest}", f"{name}:1.4.2"], "sizeBytes": 50_000_000}


def node_object(node: Node) -> dict:
    labels = {
        "kubernetes.io/hostname": node.name,
        "topology.kubernetes.io/zone": node.zone,
        "failure-domain.beta.kubernetes.io/zone": node.zone,
        "node.kubernetes.io/instance-type": "large",
        "kubernetes.io/arch": "amd64",
        "kubernetes.io/os": "linux",
    } | {f"nodes.example.com/property-{index}": "a-usual-value" for index in range(14)}
    room = {"cpu": "16", "memory": "64Gi", "ephemeral-storage": "100Gi", "pods": "110"}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": node.name, "labels": labels},
        "spec": {"providerID": node.provider_id},
        "status": {
            "addresses": [
                {"type": "InternalIP", "address": node.address},
                {"type": "Hostname", "address": node.name},
            ],
            "capacity": room,
            "allocatable": room,
            "conditions": conditions(),
            "images": [image(index) for index in range(IMAGES)],
        },
    }


def endpoints(service: str, pods: list[Pod]) -> list[dict]:
    namespace, name = service.split("/")
    return [
        {
            "addresses": [pod.address],
            "conditions": {"ready": pod.ready, "serving": pod.ready, "terminating": False},
            "nodeName": pod.node.name,
            "zone": pod.node.zone,
            "targetRef": {
                "kind": "Pod",
                "namespace": namespace,
                "name": f"{name}-{pod.address.replace('.', '-')}",
                "uid": f"00000000-0000-4000-8000-{int(ipaddress.ip_address(pod.address)):012x}",
            },
        }
        for pod in pods
    ]


def create_slice(cluster: Kube, service: str, port: int, pods: list[Pod]) -> None:
    namespace, name = service.split("/")
    labels = {
        "kubernetes.io/service-name": name,
        "endpointslice.kubernetes.io/managed-by": "endpointslice-controller.k8s.io",
    }
    made = {
        "metadata": {"name": name, "labels": labels},
        "addressType": "IPv4",
        "ports": [{"name": "http", "protocol": "TCP", "port": port}],
        "endpoints": endpoints(service, pods),
    }
    cluster.call("POST", SLICES.format(namespace), made)


def update_slice(cluster: Kube, service: str, pods: list[Pod]) -> None:
    namespace, name = service.split("/")
    path = f"{SLICES.format(namespace)}/{name}"
    cluster.call("PATCH", path, {"endpoints": endpoints(service, pods)})


def report_status(cluster: Kube, node: Node) -> None:
    status = {"status": {"conditions": conditions()}}
    cluster.call("PATCH", f"/api/v1/nodes/{node.name}/status", status)


def for_each(function, items: Iterable) -> None:
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(function, items))
