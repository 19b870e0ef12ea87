"""The traffic checks on Azure: what they cost, and how they take denials and failures."""

import copy
import ipaddress
import re
from urllib.parse import parse_qsl, urlsplit

from multiply import multiply
from replay_azure import TRAFFIC_READS, error_reply, json_reply
from scene import recording

CLOSED = "traffic/azure-subnet-firewall-has-only-default-rules"
OPEN = "traffic/azure-subnet-firewall-admits-only-front-door"
SUBNET_NSG = "/networksecuritygroups/nodes-nsg"


def traffic_calls(scene) -> list[str]:
    return [call for call in scene.cloud.calls if re.search(f"{TRAFFIC_READS}|{SUBNET_NSG}", call)]


def resource(state: dict, ending: str) -> dict:
    (found,) = (value for key, value in state.items() if key.lower().endswith(ending))
    return found


def large_cluster(services: int, nodes: int) -> dict:
    """Healthy Services behind a subnet that has its own security group."""
    recorded = recording(OPEN)
    recorded["state"] = {key: value | {"id": key} for key, value in recorded["state"].items()}
    all_nodes = [item for item in recorded["objects"] if item["kind"] == "Node"]
    (one_slice,) = (item for item in recorded["objects"] if item["kind"] == "EndpointSlice")
    balancer = resource(recorded["state"], "/loadbalancers/kubernetes")["properties"]
    for index in range(100, 100 + nodes):
        node = copy.deepcopy(all_nodes[0])
        node["metadata"]["name"] = f"added-{index}"
        node["spec"]["providerID"] = re.sub(r"\d+$", str(index), node["spec"]["providerID"])
        node["status"]["addresses"][0]["address"] = str(ipaddress.ip_address("10.224.1.0") + index)
        all_nodes.append(node)
        member = node["spec"]["providerID"].removeprefix("azure://") + "/networkInterfaces/n"
        for pool in balancer["backendAddressPools"]:
            pool["properties"]["backendIPConfigurations"].append({"id": member})
    many = multiply(recorded, services)
    for name in [service["metadata"]["name"] for service in many["objects"]]:
        labels = {"kubernetes.io/service-name": name}
        metadata = {"name": name, "namespace": "shop", "labels": labels}
        many["objects"].append(one_slice | {"metadata": metadata})
    many["objects"] += all_nodes
    return many


def test_the_batches_of_a_pass_share_every_call(stage):
    scene = stage(large_cluster(220, 40), page_size=400)

    assert set(scene.check().states().values()) == {"in-sync"}

    assert sorted(call.rsplit("/", 1)[1] for call in traffic_calls(scene)) == [
        "metrics",
        "nodes",
        "nodes-nsg",
        "virtualmachinescalesets",
    ]


def test_the_metric_is_asked_for_each_rule(stage):
    scene = stage(OPEN)
    targets, answer = [], scene.cloud.answer
    scene.cloud.answer = lambda method, target, *rest: (
        targets.append(target) or answer(method, target, *rest)
    )

    scene.check()

    (query,) = (dict(parse_qsl(urlsplit(each).query)) for each in targets if "/metrics" in each)
    assert query["$filter"] == "FrontendIPAddress eq '*' and FrontendPort eq '*'"
    assert int(query["top"]) >= 1500
    assert re.fullmatch(r"[\d:T-]+Z/[\d:T-]+Z", query["timespan"])


def test_the_old_role_skips_the_checks_at_one_denied_call_each(stage):
    scene = stage(recording(CLOSED) | {"traffic": False})

    result = scene.check()
    assert (set(result.states().values()), result.returncode) == ({"in-sync"}, 0)
    assert "Microsoft.Compute/virtualMachineScaleSets/read" in str(result.report)
    assert "Microsoft.Insights/metrics/read" in str(result.report)
    assert len(traffic_calls(scene)) == 3  # the scale sets, and two load balancers' metrics

    with scene.sidecar() as sidecar:
        sidecar.wait_for(lambda: sidecar.states() == {"in-sync": 2}, "two healthy Services")
        scene.cloud.calls.clear()
        sidecar.wait_for_sweeps(4)
        assert traffic_calls(scene) == []


def test_a_denied_security_group_of_the_subnet_is_not_exported_as_the_clusters(stage):
    scene = stage(CLOSED)
    scene.cloud.fault = lambda call: (
        call.endswith(SUBNET_NSG) and error_reply(403, "AuthorizationFailed", "no")
    )

    assert "Microsoft.Network/networkSecurityGroups/read" in str(scene.check().report)
    with scene.sidecar() as sidecar:
        sidecar.wait_for(lambda: sidecar.states() == {"in-sync": 2}, "two healthy Services")
        assert not sidecar.samples("lbdrift_denied")


def test_a_failed_call_proves_nothing(stage):
    scene = stage(OPEN)
    failed = {"value": [{"name": {"value": "DipAvailability"}, "errorCode": "ServerBusy"}]}
    for ending, reply in {
        "/metrics": json_reply(200, failed),
        "/subnets/nodes": json_reply(200, {}),
        SUBNET_NSG: error_reply(404, "ResourceNotFound", "gone"),
    }.items():
        scene.cloud.fault = lambda call, ending=ending, reply=reply: call.endswith(ending) and reply
        assert scene.check().states() == {"shop/web": "unknown"}


def test_a_removed_rule_fires_and_its_return_resolves(stage):
    scene = stage(OPEN)
    group = resource(scene.cloud.state, SUBNET_NSG)["properties"]
    rules = group["securityRules"]

    with scene.sidecar() as sidecar:
        sidecar.wait_for(lambda: sidecar.states() == {"in-sync": 1}, "a healthy Service")
        group["securityRules"] = []
        sidecar.wait_for(lambda: ("shop/web", "network-path") in sidecar.findings(), "the finding")
        group["securityRules"] = rules
        sidecar.wait_for(lambda: sidecar.states() == {"in-sync": 1}, "its end")
