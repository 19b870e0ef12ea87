"""Finding nothing in the wrong account, region, subscription or cloud is no mass deletion."""

import pytest

from logins import eks_kubeconfig
from multiply import multiply
from scene import recording

OTHER_ACCOUNT = "999999999999"
AZURE_NODE = (
    "azure:///subscriptions/{}/resourceGroups/{}/providers/Microsoft.Compute/virtualMachines/vm"
)


def node(provider_id: str, name: str = "node") -> dict:
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name},
        "spec": {"providerID": provider_id},
    }


def assert_wrong_place(result, *parts: str) -> None:
    assert result.returncode == 2
    assert set(result.states().values()) == {"unknown"} and result.report["orphans"] == []
    (line,) = (line for line in result.stderr.splitlines() if not line.endswith("..."))
    assert all(part in line for part in ("none of the cluster's load balancers", *parts)), line


def assert_missing(result) -> None:
    assert result.returncode == 1, result.stderr
    assert all(result.checks(name) == {"missing"} for name in result.services)


@pytest.mark.parametrize("scope", [("-A",), ("-n", "shop"), ("-n", "shop", "web")])
def test_another_account_has_none_of_the_nodes(stage, scope):
    recorded = recording("causes/another-account-is-read")
    # It has a cluster of the same name, whose load balancers are no orphans of this one.
    recorded["state"]["elbv2"] = multiply(recording("aws/nlb-default"), 2)["state"]["elbv2"]
    result = stage(recorded).run("check", *scope, "-o", "json")
    assert_wrong_place(result, "account 123456789012", "us-east-1", "Nodes' instances")


def test_the_region_in_a_host_name_needs_no_call(stage):
    scene = stage("causes/another-region-is-read")
    assert_wrong_place(scene.check(), "eu-west-1", "--region us-east-1")
    assert set(scene.cloud.calls) == {"elb:DescribeLoadBalancers", "elbv2:DescribeLoadBalancers"}


def test_nodes_of_another_cloud_overrule_the_flag(stage):
    assert_wrong_place(stage("causes/cluster-on-another-cloud").check(), "gce", "--cloud")


def test_the_kubeconfig_names_the_account(stage):
    scene = stage("causes/all-missing-with-no-other-evidence")

    def check(*words: str):
        return scene.check("--kubeconfig", eks_kubeconfig(scene, *words))

    role = "--role-arn", f"arn:aws:iam::{OTHER_ACCOUNT}:role/admin"
    assert_wrong_place(check(f"arn:aws:eks:us-east-1:{OTHER_ACCOUNT}:cluster/prod"), OTHER_ACCOUNT)
    assert_wrong_place(check("prod", *role), OTHER_ACCOUNT)
    assert_missing(check("arn:aws:eks:us-east-1:123456789012:cluster/prod", *role))


def test_one_load_balancer_that_is_found_settles_it(stage):
    recorded = multiply(recording("aws/nlb-default") | {"traffic": True}, 2)
    recorded["objects"].append(node("aws:///us-east-1a/i-0123456789abcdef0"))
    del recorded["state"]["elbv2"][1]
    scene = stage(recorded)
    assert scene.check().checks("shop/web-1") == {"missing"}
    assert "sts:GetCallerIdentity" not in scene.cloud.calls


def test_a_policy_without_describe_instances_raises_no_alert(stage):
    scene = stage(recording("causes/another-account-is-read") | {"traffic": False})
    with scene.sidecar() as sidecar:
        sidecar.wait_for(lambda: sidecar.states() == {"drifted": 2}, "two findings")
        assert "ec2:DescribeInstances" in scene.cloud.calls
        assert sidecar.samples("lbdrift_denied") == []


def test_run_keeps_trying_and_reads_the_nodes_afresh(stage):
    scene = stage("causes/another-account-is-read")
    with scene.sidecar(ready=False) as sidecar:
        sidecar.wait_for(lambda: scene.cloud.calls.count("ec2:DescribeInstances") > 1, "a retry")
        assert sidecar.states() == {"unknown": 2} and not sidecar.findings()
        assert sidecar.log.count("none of the cluster's load balancers") == 1
        scene.cluster.create(node("aws:///us-east-1a/i-0123456789abcdef0"))
        instances = [{"InstanceId": "i-0123456789abcdef0"}]
        scene.cloud.state = scene.cloud.state | {"ec2": {"Instances": instances}}
        sidecar.wait_for(lambda: sidecar.states() == {"drifted": 2}, "the true findings")


def test_azure_must_be_read_where_the_nodes_are(stage):
    place = recording("azure/public-default")["settings"]["cloudConfig"]
    subscription, group = place["subscriptionId"], place["resourceGroup"]

    def check(*provider_ids: str, deleted: bool = True):
        recorded = recording("azure/public-default")
        if deleted:
            recorded["objects"] = multiply(recorded, 2)["objects"][1:]
        recorded["objects"] += [node(each) for each in provider_ids]
        return stage(recorded).check()

    assert_wrong_place(check(AZURE_NODE.format("another", group)), subscription, "another")
    assert_wrong_place(check(AZURE_NODE.format(subscription, "MC_other")), group, "MC_other")
    assert_wrong_place(check("gce://project/zone/node"), "gce")
    assert_missing(check(AZURE_NODE.format(subscription, group.lower())))
    assert group in check().findings("shop/web-1")["missing"]["cause"]
    assert check(AZURE_NODE.format(subscription, "other"), deleted=False).returncode == 0
