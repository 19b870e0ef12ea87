"""The traffic checks on AWS: what they cost, and how they take denials and failures."""

import collections
import copy

from multiply import multiply
from replay_aws import error_reply
from scene import recording

CUT_OFF = "traffic/lbc-node-group-rule-removed-by-terraform"
HEALTH = "elbv2:DescribeTargetHealth"


def with_policy(scene, *, new: bool):
    scene.cloud.settings["traffic"] = new
    return scene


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
    scene = with_policy(stage(many_nlbs(130, 45), page_size=400), new=True)

    assert set(scene.check().states().values()) == {"in-sync"}

    calls = collections.Counter(scene.cloud.calls)
    assert calls[HEALTH] == 130
    assert calls["elbv2:DescribeTargetGroupAttributes"] == 0
    # Batches that start together may each make these.
    assert 1 <= calls["ec2:DescribeInstances"] <= 3
    assert 1 <= calls["ec2:DescribeRouteTables"] <= 3


def test_the_old_policy_skips_the_checks_at_one_denied_call(stage):
    scene = with_policy(stage(CUT_OFF), new=False)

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
    scene = with_policy(stage(CUT_OFF), new=True)
    scene.cloud.fault = lambda call: (
        call == "ec2:DescribeInstances" and error_reply("ec2", "InvalidParameterValue", "no")
    )

    result = scene.check()
    assert "network-path" not in result.checks("shop/web")
    assert result.services["shop/web"]["state"] != "in-sync"
    assert result.checks("shop/api") == {"network-path"}


def test_a_revoked_rule_fires_and_its_return_resolves(stage):
    scene = with_policy(stage(many_nlbs(1, 0), page_size=400), new=True)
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
