"""The AWS provider against the replay: its calls, its discovery, denied details, and order."""

import copy
import json
import random
import re
from collections import Counter

import pytest

from conformance import judge
from multiply import multiply
from replay_aws import error_reply
from scene import recording

DISCOVERED = ("--cloud", "--region", "--cluster-name")
ONLY_ON_CHANGE = ("--interval", "1h", "--details-interval", "1h")
KEY = "service.beta.kubernetes.io/aws-load-balancer-"


def deny(scene, denied: str) -> None:
    api = denied.partition(":")[0]
    code = "UnauthorizedOperation" if api == "ec2" else "AccessDenied"
    scene.cloud.fault = lambda call: error_reply(api, code, "no", 403) if call == denied else None


@pytest.mark.parametrize(
    ("name", "each", "shared"),
    [
        # For each: listeners and target group attributes. Shared by twenty: tags, target groups
        # and their tags. Then two lists, and one call for the security groups.
        ("aws-lbc/ip-targets-internet-facing", 2, 3 * 2 + 3),
        ("aws/nlb-default", 2, 2 * 2 + 3),
        ("aws/classic-default", 1, 2 + 3),
    ],
)
def test_a_full_pass_takes_within_a_tenth_of_the_fewest_calls(stage, name, each, shared):
    scene = stage(multiply(recording(name), 40), page_size=400)
    assert Counter(scene.check().states().values()) == {"in-sync": 40}
    assert len(scene.cloud.calls) <= 1.1 * (40 * each + shared)


def test_later_inventories_read_no_tags(stage):
    scene = stage("aws-lbc/ip-targets-internet-facing")
    with scene.sidecar("--details-interval", "1h") as sidecar:
        sidecar.wait_for(lambda: sidecar.states().get("in-sync"), "the first pass")
        scene.cloud.calls.clear()
        sidecar.wait_for_sweeps()
        assert set(scene.cloud.calls) == {
            "elb:DescribeLoadBalancers",
            "elbv2:DescribeLoadBalancers",
            "elbv2:DescribeTargetGroups",
            "ec2:DescribeSecurityGroups",
        }


@pytest.mark.parametrize("name", ["aws/nlb-default", "aws-lbc/tls-several-certificates"])
def test_a_changed_service_finds_a_load_balancer_newer_than_the_inventory(stage, name):
    scene = stage(name, page_size=400)
    state, scene.cloud.state = scene.cloud.state, {}
    with scene.sidecar(*ONLY_ON_CHANGE) as sidecar:
        sidecar.wait_for_event("shop/web", "LoadBalancerDrift", "missing:")
        scene.cloud.state = state
        scene.cloud.calls.clear()
        scene.cluster.annotate("shop/web", {KEY + "cross-zone-load-balancing-enabled": "true"})
        sidecar.wait_for_event("shop/web", "LoadBalancerDrift", "attributes:")
        assert sidecar.findings() == {("shop/web", "attributes")}
        assert len(scene.cloud.calls) <= 10


@pytest.mark.parametrize(
    ("name", "denied", "action", "skipped"),
    [
        (
            "aws/classic-proxy-protocol",
            "elb:DescribeLoadBalancerPolicies",
            "elasticloadbalancing:DescribeLoadBalancerPolicies",
            {"proxy-protocol"},
        ),
        (
            "aws-lbc/frontend-security-groups",
            "ec2:DescribeSecurityGroups",
            "ec2:DescribeSecurityGroups",
            {"security-groups", "source-ranges"},
        ),
        ("aws/subnets-by-id-and-by-name", "ec2:DescribeSubnets", "ec2:DescribeSubnets", {"subnet"}),
        (
            "aws-lbc/tls-several-certificates",
            "elbv2:DescribeListenerCertificates",
            "elasticloadbalancing:DescribeListenerCertificates",
            {"tls"},
        ),
        (
            "aws/nlb-source-ranges",
            "elbv2:DescribeTargetGroups",
            "elasticloadbalancing:DescribeTargetGroups",
            {"listeners", "target-type", "health-check", "source-ranges"},
        ),
    ],
)
def test_a_denied_detail_skips_just_its_checks(stage, name, denied, action, skipped):
    scene = stage(name)
    deny(scene, denied)
    result = scene.check()
    assert result.returncode == 0
    assert set(result.states().values()) == {"in-sync"}
    assert {check for each in result.services.values() for check in each.get("skipped", [])} == (
        skipped
    )
    assert action in result.stdout + result.stderr


def test_a_load_balancer_deleted_after_the_list_leaves_the_others_alone(stage):
    scene = stage(multiply(recording("aws/nlb-default"), 5), page_size=400)
    state = scene.cloud.state

    def delete_the_third(call: str) -> None:
        if call == "elbv2:DescribeTags":
            scene.cloud.state = state | {"elbv2": state["elbv2"][:2] + state["elbv2"][3:]}

    scene.cloud.fault = delete_the_third
    result = scene.check()
    assert Counter(result.states().values()) == {"in-sync": 4, "drifted": 1}
    assert result.checks("shop/web-2") == {"missing"}


def test_nodes_and_tags_give_cloud_region_and_cluster(stage):
    recorded = recording("aws/orphans-after-forced-deletion")
    node = {"metadata": {"name": "aws-node"}, "spec": {"providerID": "aws:///us-east-1a/i-1"}}
    recorded["objects"].append({"apiVersion": "v1", "kind": "Node"} | node)
    scene = stage(recorded)
    result = scene.check(without=DISCOVERED, env={"AWS_REGION": "eu-west-1"})
    assert judge(recorded["expect"], result.report, result.returncode, None) == []


def test_no_orphan_is_reported_unless_the_cluster_is_certain(stage):
    scene = stage("aws/orphan-classic-after-switch-to-nlb")
    unnamed = scene.check(without=("--cluster-name",))
    assert (unnamed.returncode, unnamed.report["orphans"]) == (0, [])
    assert "--cluster-name" in unnamed.stderr


def test_the_controllers_config_names_region_cluster_and_probe_mode(stage, tmp_path):
    scene = stage("aws/shared-health-probe-mode")
    config = tmp_path / "cloud.conf"
    text = '\ufeff[global]\r\nzone = us-east-1a ; a comment\r\nKubernetesClusterID = "prod"\r\n'
    config.write_bytes(text.encode())
    assert scene.check("--cloud-config", config, without=DISCOVERED).checks("shop/web") == {
        "health-check"
    }
    config.write_bytes(f"{text}ClusterServiceLoadBalancerHealthProbeMode = Shared\r\n".encode())
    assert scene.check("--cloud-config", config, without=DISCOVERED).returncode == 0

    config.write_text("[default]\nregion = us-east-1\n")
    refused = scene.check("--cloud-config", config)
    assert refused.returncode == 2
    assert f"{config} has no [Global] section" in refused.stderr


def shuffled(part, chance: random.Random):
    if isinstance(part, dict):
        return {key: shuffled(value, chance) for key, value in part.items()}
    if isinstance(part, list):
        return chance.sample([shuffled(item, chance) for item in part], len(part))
    return part


@pytest.mark.parametrize(
    "name",
    [
        "aws/classic-security-groups-edited-in-console",
        "aws/nlb-edited-while-controller-down",
        "aws/orphans-after-forced-deletion",
        "aws-lbc/classic-left-behind-after-move",
        "aws-lbc/console-attached-security-group",
        "aws-lbc/failing-controller-access-denied",
        "aws-lbc/tcp-udp-and-quic",
        "aws-lbc/tls-several-certificates",
    ],
)
def test_the_report_does_not_depend_on_the_order_of_lists_or_on_pages(stage, name):
    scene = stage(name)
    state, chance = scene.cloud.state, random.Random(name)
    first = scene.check().report | {"scope": None}  # which has the time
    for page_size in (1, 400):
        scene.cloud.state, scene.cloud.page_size = shuffled(state, chance), page_size
        assert scene.check().report | {"scope": None} == first


@pytest.mark.parametrize(
    "name",
    [
        "aws/nlb-tls-with-extra-certificate",
        "aws/nlb-edited-while-controller-down",
        "aws-lbc/console-deleted-listener",
        "aws-lbc/named-and-changed-target-ports",
        "aws-lbc/tcp-udp-and-quic",
    ],
)
def test_an_nlbs_findings_do_not_depend_on_the_order_of_the_services_ports(stage, name):
    recorded = recording(name)
    for service in (each for each in recorded["objects"] if each["kind"] == "Service"):
        service["spec"]["ports"].reverse()
    result = stage(recorded).check()
    assert judge(recorded["expect"], result.report, result.returncode, None) == []


@pytest.mark.parametrize(
    ("name", "tagged"), [("shop/web", True), ("shop/web", False), ("shop/api", False)]
)
def test_an_edit_does_not_list_the_groups_of_the_whole_vpc(stage, name, tagged):
    recorded = recording("aws/nlb-source-ranges")
    groups = recorded["state"]["ec2"]["SecurityGroups"]
    for group in [] if tagged else groups:
        group["Tags"] = []
    groups += [
        {"GroupId": f"sg-{n:017x}", "GroupName": "foreign", "VpcId": groups[0]["VpcId"]}
        for n in range(2500)
    ]
    scene = stage(recorded, page_size=400)
    answer, replies = scene.cloud.answer, []

    def keep(*request):
        replies.append(answer(*request))
        return replies[-1]

    scene.cloud.answer = keep
    with scene.sidecar(*ONLY_ON_CHANGE) as sidecar:
        sidecar.wait_for(lambda: sidecar.states().get("in-sync"), "the first pass")
        replies.clear()
        scene.cluster.annotate(name, {KEY + "cross-zone-load-balancing-enabled": "true"})
        sidecar.wait_for_event(name, "LoadBalancerDrift", "attributes:")
    assert any("kubernetes.io/rule/nlb/client" in body for _, _, body in replies)
    assert not any("foreign" in body for _, _, body in replies)


def without_group_tags(name: str) -> dict:
    recorded = recording(name)
    for group in recorded["state"]["ec2"]["SecurityGroups"]:
        group["Tags"] = []
    return recorded


@pytest.mark.parametrize("old_group", ["deleted", "kept for another NLB", "never had rules"])
def test_an_edit_finds_an_untagged_node_group_that_is_new(stage, old_group):
    scene = stage(without_group_tags("aws/nlb-source-ranges"))
    state = scene.cloud.state
    groups = state["ec2"]["SecurityGroups"]
    new = [copy.deepcopy(group) | {"GroupId": group["GroupId"] + "0"} for group in groups]
    if old_group == "never had rules":
        state["ec2"]["SecurityGroups"] = [group | {"IpPermissions": []} for group in groups]
        scene.cloud.state = state
    with scene.sidecar(*ONLY_ON_CHANGE) as sidecar:
        sidecar.wait_for(lambda: not sidecar.states().get("unknown"), "the first pass")
        if old_group == "kept for another NLB":
            new += json.loads(re.sub("(nlb/client=|nlb/health=)", r"\1x", json.dumps(groups)))
        state["ec2"]["SecurityGroups"] = new
        scene.cloud.state = state
        scene.cluster.patch_service(
            "shop/api", {"spec": {"loadBalancerSourceRanges": ["192.0.2.0/28"]}}
        )
        sidecar.wait_for_event("shop/api", "LoadBalancerDrift", "source-ranges:")


def test_the_background_pass_finds_a_further_untagged_node_group(stage):
    scene = stage(without_group_tags("aws/nlb-source-ranges"))
    with scene.sidecar("--interval", "200ms", "--details-interval", "500ms") as sidecar:
        sidecar.wait_for(lambda: sidecar.states() == {"in-sync": 2}, "the first pass")
        state = scene.cloud.state
        groups = state["ec2"]["SecurityGroups"]
        further = [copy.deepcopy(group) | {"GroupId": group["GroupId"] + "0"} for group in groups]
        for permission in (each for group in further for each in group["IpPermissions"]):
            permission.setdefault("IpRanges", []).append({"CidrIp": "0.0.0.0/0"})
        groups += further
        scene.cloud.state = state
        sidecar.wait_for_event("shop/api", "LoadBalancerDrift", "source-ranges:")
        sidecar.wait_for_sweeps(4)
        assert not sidecar.events(reason="LoadBalancerDriftResolved")


def test_an_opened_node_port_is_found_in_a_group_without_a_cluster_tag(stage):
    recorded = without_group_tags("aws/nlb-node-ports-opened-in-console")
    result = stage(recorded).check()
    assert judge(recorded["expect"], result.report, result.returncode, None) == []


def test_a_lost_type_and_scheme_warn_while_the_cloud_is_unread(stage):
    scene = stage("gitops/argocd-values-under-wrong-path")
    deny(scene, "elb:DescribeLoadBalancers")
    findings = scene.check().findings("ingress/ingress-nginx-controller")
    assert set(findings) == {"annotation-lost"}
    fix = findings["annotation-lost"]["fix"]
    assert "leaks the old load balancer" in fix and "until the Service is recreated" in fix
    assert "kubectl delete" not in fix


def test_fargate_nodes_prove_nothing_about_the_account(stage):
    recorded = recording("causes/another-account-is-read")
    for each in recorded["objects"]:
        if each["kind"] == "Node":
            each["spec"]["providerID"] = "aws:///us-east-1a/0123abcd/fargate-ip-10-0-64-16"
    result = stage(recorded).check()
    assert result.services
    for name in result.services:
        assert "account 123456789012" in result.findings(name)["missing"]["cause"]


def test_ranges_in_the_spec_do_not_reach_a_weighted_service(stage):
    recorded = recording("controllers/lbc-ranges-void-on-the-canary-group")
    (service,) = (
        each
        for each in recorded["objects"]
        if each["metadata"]["name"] == "proxied" and each["kind"] == "Service"
    )

    def hints() -> str:
        return " ".join(stage(recorded).check().services["shop/proxied"]["hints"])

    assert "repeat the ranges" in hints()
    ranges = ",".join(service["spec"]["loadBalancerSourceRanges"])
    service["metadata"]["annotations"]["service.beta.kubernetes.io/load-balancer-source-ranges"] = (
        ranges
    )
    assert "repeat the ranges" not in hints()
