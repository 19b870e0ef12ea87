"""The demo's six mistakes, on two clusters."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from changes import Provisioned
from kube import Kube
from live_aws import LiveAws, service
from multiply import replicate
from program import Program
from scene import Scene, Setting, recording

HERE = Path(__file__).parent
AZURE_INTERNAL = "service.beta.kubernetes.io/azure-load-balancer-internal"


class Case(NamedTuple):
    cloud: str
    story: str
    service: str
    checks: tuple[str, ...]
    shows_path: bool = False


CASES = (
    Case(
        "AWS",
        'A Service has aws-load-balancer-type: "NLB". The controller knows only "nlb".',
        "shop/web",
        ("type",),
    ),
    Case(
        "Azure",
        'A Service has azure-load-balancer-internal: "True". The controller knows only "true".',
        "shop/api",
        ("exposure",),
    ),
    Case(
        "Azure",
        "The internal annotation is on an AWX resource. Its operator does not pass it on.",
        "awx/awx-service",
        ("annotation-lost", "exposure"),
    ),
    Case(
        "AWS",
        "Helm's values ask for a cost tag. The chart never renders service.annotations.",
        "games/lobby",
        ("annotation-lost", "tags"),
    ),
    Case(
        "AWS",
        "An Argo CD Application asks for an internal NLB under a path that the chart does not read.",
        "ingress/ingress-nginx-controller",
        ("annotation-lost", "exposure", "type"),
    ),
    Case(
        "AWS",
        "A load balancer matches its Service, but its rule in the Nodes' security group is gone.",
        "shop/checkout",
        ("network-path",),
        shows_path=True,
    ),
)


def deploy_as_argo_cd_would(cluster: Kube) -> None:
    """Argo CD does not run. These are an Application, and the Services of its chart."""
    for item in recording("gitops/argocd-values-under-wrong-path")["objects"]:
        if item["kind"] in ("CustomResourceDefinition", "Application", "Service"):
            for port in item["spec"].get("ports", []):
                port.pop("nodePort", None)
            cluster.create(item)


def set_up_aws(stack: ExitStack, program: Program) -> Setting:
    cluster = stack.enter_context(Kube())
    aws = stack.enter_context(LiveAws(cluster))
    cluster.kubectl("create", "namespace", "shop")
    cluster.kubectl("apply", "-f", "-", stdin=json.dumps(service("shop/web", {"type": "NLB"})))
    cluster.helm(
        "install",
        "lobby",
        HERE / "chart",
        "-f",
        HERE / "values.yaml",
        "-n",
        "games",
        "--create-namespace",
    )
    deploy_as_argo_cd_would(cluster)
    aws.deploy(service("shop/checkout", {}))
    for name in ("shop/web", "games/lobby", "ingress/ingress-nginx-controller"):
        aws.wait_until_provisioned(name)
    balancer = aws.wait_until_provisioned("shop/checkout")
    aws.settle()
    Provisioned(aws, cluster.service("shop/checkout"), balancer).shut_classic_out_of_the_nodes()
    return Setting(program, cluster, aws)


def set_up_azure(stack: ExitStack, program: Program) -> Setting:
    """Each Service has what Azure's controller was recorded to build when it sees no request."""
    recorded = replicate(recording("azure/public-default"), ["shop/api", "awx/awx-service"])
    api, owned = (each["metadata"] for each in recorded["objects"])
    api["annotations"] = {AZURE_INTERNAL: "True"}
    definition, awx = recording("intent/awx-internal-on-own-metadata")["objects"][:2]
    awx["metadata"] |= {"name": "awx", "annotations": {AZURE_INTERNAL: "true"}}
    owned["ownerReferences"] = [
        {
            "apiVersion": awx["apiVersion"],
            "kind": "AWX",
            "name": "awx",
            "uid": awx["metadata"]["uid"],
        }
    ]
    recorded["objects"][:0] = [definition, awx]
    scene = Scene(program, stack.enter_context(Kube()), recorded, page_size=400)
    stack.enter_context(scene.cloud)
    return scene
