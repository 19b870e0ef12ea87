"""Stands in for the Pods of one Service, and for the controller that registers them as IP targets."""

import copy

from multiply import multiply
from scene import Scene, recording

HEALTHY = {"State": "healthy"}
INITIAL = {"State": "initial", "Reason": "Elb.InitialHealthChecking"}
UNHEALTHY = {"State": "unhealthy", "Reason": "Target.FailedHealthChecks"}
NODES_GROUP = "sg-0b1fd577ca93e54b9"


def address(number: int) -> str:
    return f"10.0.{64 + number // 250}.{number % 250 + 1}"


def with_ip_targets(services: int = 1) -> dict:
    """shop/api-0, shop/api-1..., each with an EndpointSlice of its name, and with two Nodes."""
    recorded = recording("traffic/lbc-rollout-with-readiness-gates")
    (one_slice,) = (item for item in recorded["objects"] if item["kind"] == "EndpointSlice")
    many = multiply(recorded, services)
    for name in [service["metadata"]["name"] for service in many["objects"]]:
        labels = {"kubernetes.io/service-name": name}
        metadata = {"name": name, "namespace": "shop", "labels": labels}
        many["objects"].append(copy.deepcopy(one_slice) | {"metadata": metadata})
    many["objects"] += [item for item in recorded["objects"] if item["kind"] == "Node"]
    # One interface of a Node holds every address.
    many["state"]["ec2"]["NetworkInterfaces"] = [
        recorded["state"]["ec2"]["NetworkInterfaces"][0]
        | {"PrivateIpAddresses": [{"PrivateIpAddress": address(each)} for each in range(250)]}
    ]
    return many


class Pods:
    """Those of shop/api-`index`. A Pod is a number."""

    def __init__(self, scene: Scene, index: int = 0) -> None:
        self.scene, self.index = scene, index

    @property
    def group(self) -> dict:
        return self.scene.cloud.state["elbv2"][self.index]["TargetGroups"][0]

    def set_ready(self, pods) -> None:
        endpoints = [
            {
                "addresses": [address(pod)],
                "conditions": {"ready": True},
                "targetRef": {"kind": "Pod", "namespace": "shop", "name": f"pod-{pod}"},
                "nodeName": "node-b",
            }
            for pod in pods
        ]
        path = f"/apis/discovery.k8s.io/v1/namespaces/shop/endpointslices/api-{self.index}"
        self.scene.cluster.call("PATCH", path, {"endpoints": endpoints})

    def register(self, pods, health: dict = HEALTHY) -> None:
        self.group["TargetHealthDescriptions"] = [
            {"Target": {"Id": address(pod), "Port": 8443}, "TargetHealth": health} for pod in pods
        ]

    def run(self, pods, health: dict = HEALTHY) -> None:
        self.set_ready(pods)
        self.register(pods, health)


def nodes_group(scene: Scene) -> dict:
    groups = scene.cloud.state["ec2"]["SecurityGroups"]
    return next(group for group in groups if group["GroupId"] == NODES_GROUP)
