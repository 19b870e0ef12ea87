"""The traffic checks on AWS: what they cost, and how they take denials and failures."""

import collections
import copy

import pytest

from multiply import multiply
from replay_aws import error_reply
from scene import recording

CUT_OFF = "traffic/lbc-node-group-rule-removed-by-terraform"
HEALTH = "elbv2:DescribeTargetHealth"


def add_nodes(recorded: dict, count: int) -> None:
    """Copies of an ordinary Node and its instance, registered in every target group."""
    node = next(item for item in recorded["objects"] if item["metadata"]["name"].startswith("ip-"))
    instances = recorded["state"]["ec2"]["Instances"]
    for index in range(count):
        instance_id = f"i-{index:017x}"
        added = copy.deepcopy(node)
        added["metadata"]["name"] = f"added-{index}"
        added["spec"]["providerID"] = f"aws:///us-east-1a/{instance_id}"
        recorded["objects"].append(added)
        instances.append(instances[0] | {"InstanceId": instance_id})
        for balancer in recorded["state"]["elbv2"]:
            for group in balancer["TargetGroups"]:
                targets = group["TargetHealthDescriptions"]
                target = targets[0]["Target"] | {"Id": instance_id}
                targets.append(targets[0] | {"Target": target})


def many_nlbs(services: int, nodes: int) -> dict:
    """Healthy public NLBs that keep the clients' addresses, so that the Nodes' rules matter."""
    recorded = recording("traffic/aws-nodes-of-every-kind")
    recorded["objects"] = [
        item for item in recorded["objects"] if not item["metadata"]["name"].startswith("web")
    ]
    recorded["state"]["elb"] = []
    del recorded["expect"]["services"]["shop/web"]
    add_nodes(recorded, nodes)
    (one_slice,) = (item for item in recorded["objects"] if item["kind"] == "EndpointSlice")
    many = multiply(recorded, services)
    names = [service["metadata"]["name"] for service in many["objects"]]
    many["objects"] += [item for item in recorded["objects"] if item["kind"] == "Node"]
    for name in names:
        labels = {"kubernetes.io/service-name": name}
        metadata = {"name": name, "namespace": "shop", "labels": labels}
        many["objects"].append(one_slice | {"metadata": metadata})
    return many


def test_a_pass_takes_one_call_for_each_target_group_and_shares_the_rest(stage):
    scene = stage(many_nlbs(130, 45), page_size=400)

    assert set(scene.check().states().values()) == {"in-sync"}

    calls = collections.Counter(scene.cloud.calls)
    assert calls[HEALTH] == 130
    assert calls["elbv2:DescribeTargetGroupAttributes"] == 0
    # Batches that start together may each make these.
    assert 1 <= calls["ec2:DescribeInstances"] <= 3
    assert 1 <= calls["ec2:DescribeRouteTables"] <= 3


def test_the_old_policy_skips_the_checks_at_one_denied_call(stage):
    scene = stage(recording(CUT_OFF) | {"traffic": False})

    result = scene.check()
    assert set(result.states().values()) == {"in-sync"}
    assert "elasticloadbalancing:DescribeTargetHealth" in str(result.report)
    assert scene.cloud.calls.count(HEALTH) == 1

    scene.cloud.calls.clear()
    with scene.sidecar() as sidecar:
        sidecar.wait_for(lambda: sidecar.states() == {"in-sync": 2}, "two healthy Services")
        sidecar.wait_for_sweeps(4)
        # Each Service's first read may start before the other's has ended.
        assert 1 <= scene.cloud.calls.count(HEALTH) <= 2
        assert "ec2:DescribeRouteTables" not in scene.cloud.calls


def test_a_failed_call_proves_nothing(stage):
    scene = stage(CUT_OFF)
    scene.cloud.fault = lambda call: (
        call == "ec2:DescribeInstances" and error_reply("ec2", "InvalidParameterValue", "no")
    )

    result = scene.check()
    assert "network-path" not in result.checks("shop/web")
    assert result.services["shop/web"]["state"] != "in-sync"
    assert result.checks("shop/api") == {"network-path"}


def test_a_revoked_rule_fires_and_its_return_resolves(stage):
    scene = stage(many_nlbs(1, 0), page_size=400)
    groups = scene.cloud.state["ec2"]["SecurityGroups"]
    rules = [group["IpPermissions"] for group in groups]
    blocked = ("shop/api-0", "network-path")

    with scene.sidecar() as sidecar:
        sidecar.wait_for(lambda: sidecar.states() == {"in-sync": 1}, "a healthy Service")
        for group in groups:
            group["IpPermissions"] = []
        sidecar.wait_for(lambda: blocked in sidecar.findings(), "the finding")
        for group, permissions in zip(groups, rules, strict=True):
            group["IpPermissions"] = permissions
        sidecar.wait_for(lambda: sidecar.states() == {"in-sync": 1}, "its end")


def failing_pods() -> dict:
    """Pods in a delegated prefix, on Fargate and with a group of their own, all unhealthy."""
    recorded = recording("traffic/lbc-named-port-pod-group-prefix-and-fargate")
    for target in recorded["state"]["elbv2"][0]["TargetGroups"][0]["TargetHealthDescriptions"]:
        target["TargetHealth"] = {"State": "unhealthy", "Reason": "Target.FailedHealthChecks"}
    return recorded


@pytest.mark.parametrize("rules", ["IpPermissions", "IpPermissionsEgress"])
def test_every_kind_of_pod_interface_is_found(stage, rules):
    recorded = failing_pods()
    assert stage(recorded).check().checks("shop/pay") == {"target-health"}
    for group in recorded["state"]["ec2"]["SecurityGroups"]:
        if rules == "IpPermissionsEgress" or not group["GroupName"].startswith("k8s-"):
            group[rules] = []

    found = stage(recorded).check().findings("shop/pay")
    assert set(found) == {"network-path"}
    for target in ("10.0.48.67:8080", "10.0.64.40:8443", "10.0.64.50:9090"):
        assert target in found["network-path"]["actual"]


@pytest.mark.parametrize(
    ("admitted", "check"), [("2001:db8:1::/56", "target-health"), ("10.0.0.0/8", "network-path")]
)
def test_ipv6_targets_need_a_rule_of_their_family(stage, admitted, check):
    recorded = failing_pods()
    ec2, (group,) = recorded["state"]["ec2"], recorded["state"]["elbv2"][0]["TargetGroups"]
    group["TargetGroup"]["IpAddressType"] = "ipv6"
    del group["TargetHealthDescriptions"][1:]
    group["TargetHealthDescriptions"][0]["Target"]["Id"] = "2001:db8:1:3:0:0:0:7"
    ec2["NetworkInterfaces"][0]["Ipv6Addresses"] = [{"Ipv6Address": "2001:db8:1:3::7"}]
    (one_slice,) = (item for item in recorded["objects"] if item["metadata"]["name"] == "pay-h95zc")
    one_slice["addressType"] = "IPv6"
    one_slice["endpoints"][0]["addresses"] = ["2001:db8:1:3::7"]
    ranges = (
        {"Ipv6Ranges": [{"CidrIpv6": admitted}]}
        if ":" in admitted
        else {"IpRanges": [{"CidrIp": admitted}]}
    )
    ec2["SecurityGroups"][-1]["IpPermissions"] = [{"IpProtocol": "-1"} | ranges]

    assert stage(recorded).check().checks("shop/pay") == {check}
