"""The traffic checks through rollouts, restarts and upgrades."""

import copy
import itertools
import re
import time

import pytest
import yaml

from api_relay import Relay
from kube import rule
from pods import INITIAL, UNHEALTHY, Pods, nodes_group, with_ip_targets
from program import ROOT
from waiting import wait_for

NAME, HEALTH = "shop/api-0", "elbv2:DescribeTargetHealth"
TRAFFIC = ("targets", "target-health", "network-path")
QUICK = "--interval", "200ms", "--details-interval", "1s"
RARE_DETAILS = "--interval", "200ms", "--details-interval", "1h"
OLD_ROLE = [
    rule("get,list,watch", "services,namespaces"),
    rule("list,watch,create,patch", "events"),
]
SLICES = rule("list", "endpointslices", "discovery.k8s.io")


@pytest.fixture
def scene(stage):
    scene = stage(with_ip_targets(), page_size=400)
    Pods(scene).run(range(3))
    return scene


def wait_for_reads(scene, sidecar, count: int = 2) -> None:
    """Until that many more reads of the details have ended."""
    wanted = scene.cloud.calls.count("elbv2:DescribeListeners") + count + 1
    sidecar.wait_for(lambda: scene.cloud.calls.count("elbv2:DescribeListeners") >= wanted, "reads")


def wait_until_older_than(seconds: float) -> None:
    """Ages every object so far."""
    then = time.time() + seconds
    wait_for(lambda: time.time() > then, "the objects to age")


def before_each_read_of_targets(scene, act) -> None:
    """lbdrift has then listed the endpoints already."""
    scene.cloud.fault = lambda call: act() if call == HEALTH else None


def roll_without_end(scene) -> None:
    """Each read of the targets finds a Pod absent and an address stale, and never the same."""
    pods, first = Pods(scene), itertools.count(1)
    before_each_read_of_targets(scene, lambda: pods.run(range(at := next(first), at + 3)))


def test_run_is_silent_through_a_rollout_and_a_scale_to_zero(scene):
    pods = Pods(scene)
    roll_without_end(scene)
    with scene.sidecar(*QUICK, "--grace", "1s") as sidecar:
        sidecar.wait_for(lambda: sidecar.states() == {"pending": 1}, "a difference")
        wait_for_reads(scene, sidecar, 3)
        scene.cloud.fault = None
        wait_for_reads(scene, sidecar, 1)
        pods.set_ready([])  # and the targets stay, as if the controller were down
        wait_for_reads(scene, sidecar)
        assert sidecar.states() == {"in-sync": 1}
        pods.register([200], INITIAL)
        pods.set_ready([200])
        wait_for_reads(scene, sidecar)
        assert sidecar.events() == [] and sidecar.findings() == set()


def test_check_is_silent_through_a_rollout_and_a_scale_to_zero(scene):
    """The objects are old, so the first read looks like an old fault."""
    wait_until_older_than(1)
    roll_without_end(scene)
    result = scene.check("--grace", "1s")
    assert (result.returncode, result.states()) == (0, {NAME: "pending"}), result.stdout

    scene.cloud.fault = None
    Pods(scene).set_ready([])
    result = scene.check("--grace", "1h")
    assert (result.returncode, result.states()) == (0, {NAME: "in-sync"})


def test_check_takes_pods_that_left_between_its_two_lists_for_no_old_fault(scene):
    wait_until_older_than(1)
    before_each_read_of_targets(scene, lambda: Pods(scene).run([]))
    assert scene.check("--grace", "1s").states() == {NAME: "in-sync"}


def lose_the_targets(scene) -> None:
    Pods(scene).register([])


def keep_old_targets(scene) -> None:
    Pods(scene).register([7, 8])


def revoke_the_rule(scene) -> None:
    nodes_group(scene)["IpPermissions"] = []
    Pods(scene).register(range(3), UNHEALTHY)


def fail_the_probes(scene) -> None:
    Pods(scene).register(range(3), UNHEALTHY)


def test_check_reports_an_old_fault_at_once(scene):
    wait_until_older_than(1)
    for harm, check in (
        (lose_the_targets, "targets"),
        (keep_old_targets, "targets"),
        (revoke_the_rule, "network-path"),
    ):
        harm(scene)
        scene.cloud.calls.clear()
        result = scene.check("--grace", "1s")
        assert result.checks(NAME) == {check} and "waiting" not in result.stderr, result.stderr
        assert scene.cloud.calls.count(HEALTH) == 2


def test_check_waits_for_a_stale_target_and_reads_again(scene):
    pods = Pods(scene)
    pods.register(range(4))
    wait_until_older_than(1)
    result = scene.check("--grace", "1s")
    assert result.checks(NAME) == {"targets"} and scene.cloud.calls.count(HEALTH) >= 2
    assert "rollout or a change of Nodes; waiting up to" in result.stderr

    counts = iter([4])
    before_each_read_of_targets(scene, lambda: pods.register(range(next(counts, 3))))
    assert scene.check("--grace", "1s").states() == {NAME: "in-sync"}


def test_a_rollout_of_100_pods_causes_no_call(scene):
    """Not even when Pods are replaced between the first read's list of them and of the targets."""
    pods = Pods(scene)
    pods.run(range(100))

    def replace_a_quarter() -> None:
        pods.run(range(25, 125))
        for target in pods.group["TargetHealthDescriptions"][75:]:
            target["TargetHealth"] = INITIAL

    before_each_read_of_targets(scene, replace_a_quarter)
    with scene.sidecar(*RARE_DETAILS, "--grace", "1s") as sidecar:
        sidecar.wait_for(lambda: sidecar.states() == {"in-sync": 1}, "a healthy Service")
        for first in range(26, 101):
            pods.run(range(first, first + 100))
        sidecar.wait_for_sweeps()
    assert (
        scene.cloud.calls.count(HEALTH) == scene.cloud.calls.count("elbv2:DescribeListeners") == 1
    )


def test_a_read_that_finds_the_controller_behind_causes_at_most_ten_calls(scene):
    pods = Pods(scene)
    pods.run(range(100))
    before_each_read_of_targets(scene, lambda: pods.run(range(25, 125)))
    flags = "--interval", "1h", "--details-interval", "1h", "--grace", "1s"
    with scene.sidecar(*flags) as sidecar:
        sidecar.wait_for(lambda: sidecar.states() == {"in-sync": 1}, "the second read")
    calls = scene.cloud.calls
    assert calls.count(HEALTH) == 2
    caused = calls[calls.index("elbv2:DescribeLoadBalancers", calls.index(HEALTH)) :]
    assert len(caused) <= 10, caused


def test_a_long_rollout_with_a_lagging_controller_causes_one_read(stage):
    scene = stage(with_ip_targets(), page_size=400)
    pods, first = Pods(scene), itertools.count(1)
    pods.run(range(100))
    before_each_read_of_targets(scene, lambda: pods.run(range(at := next(first), at + 100)))
    with scene.sidecar(*RARE_DETAILS, "--grace", "200ms") as sidecar:
        sidecar.wait_for(lambda: scene.cloud.calls.count(HEALTH) >= 2, "the second read")
        sidecar.wait_for_sweeps(8)
        assert sidecar.states() == {"pending": 1} and sidecar.events() == []
    assert scene.cloud.calls.count(HEALTH) == 2


def would_fire_denied(operation: str) -> bool:
    rules = yaml.safe_load((ROOT / "deploy/chart/files/alerts.yaml").read_text())
    (expression,) = (
        each["expr"]
        for group in rules["groups"]
        for each in group["rules"]
        if each.get("alert") == "LbdriftDenied"
    )
    return all(
        bool(re.fullmatch(pattern, operation)) == (sign == "=")
        for sign, pattern in re.findall(r'operation([=!])~"([^"]*)"', expression)
    )


@pytest.mark.parametrize(
    ("more", "denied"),
    [([rule("list", "nodes")], "endpointslices"), ([rule("list", "nodes"), SLICES], "nodes")],
)
def test_the_old_role_skips_the_checks_openly_and_seldom_asks_again(scene, more, denied):
    lose_the_targets(scene)
    kubeconfig = scene.cluster.service_account(OLD_ROLE + more)
    with (
        Relay(scene.cluster) as relay,
        scene.sidecar(*QUICK, "--kubeconfig", relay.reroute(kubeconfig)) as sidecar,
    ):
        wait_for_reads(scene, sidecar, 3)
        assert sidecar.states() == {"in-sync": 1} and sidecar.events() == []
        assert HEALTH not in scene.cloud.calls and denied in sidecar.log
        assert relay.count(lambda request: request.watches("nodes")) <= 1
        if denied == "endpointslices":
            assert relay.count(lambda request: request.lists(denied)) == 1
        operations = [each.labels["operation"] for each in sidecar.samples("lbdrift_denied")]
        assert would_fire_denied("list services") and not any(map(would_fire_denied, operations))

    result = scene.check("--kubeconfig", kubeconfig)
    if denied == "nodes":  # `check` watches nothing
        assert result.checks(NAME) == {"targets"}
    else:
        assert (result.returncode, result.states()) == (0, {NAME: "in-sync"})
        assert set(TRAFFIC) <= set(result.services[NAME]["skipped"])
        assert denied in str(result.services[NAME]["denied"])


def test_ignoring_the_checks_costs_no_call(scene):
    revoke_the_rule(scene)
    with Relay(scene.cluster) as relay:
        flags = "--kubeconfig", relay.kubeconfig, "--ignore", ",".join(TRAFFIC)
        assert scene.check(*flags).returncode == 0
        with scene.sidecar(*QUICK, *flags) as sidecar:
            wait_for_reads(scene, sidecar)
            assert sidecar.states() == {"in-sync": 1}
    # Each start looks at a few Nodes, to see which cloud and account the cluster is in.
    asked = [each for each in relay.requests if re.search("nodes|slices", each.path)]
    assert [(each.path, each.query) for each in asked] == [("/api/v1/nodes", {"limit": "10"})] * 2
    assert not re.search("Health|Instances|Interfaces|RouteTables", str(scene.cloud.calls))


@pytest.mark.parametrize(
    ("harm", "check"),
    [
        (lose_the_targets, "targets"),
        (fail_the_probes, "target-health"),
        (revoke_the_rule, "network-path"),
    ],
)
def test_an_alert_outlasts_inventories_a_scale_to_zero_and_a_restart(scene, harm, check):
    pods, rules = Pods(scene), nodes_group(scene)["IpPermissions"]

    def still_fires(sidecar) -> None:
        wait_for_reads(scene, sidecar, 1)
        assert sidecar.findings() == {(NAME, check)}
        assert [each["reason"] for each in sidecar.events()] == ["LoadBalancerDrift"]

    harm(scene)
    with scene.sidecar(*QUICK) as sidecar:
        sidecar.wait_for_event(NAME, "LoadBalancerDrift", f"{check}:")
        still_fires(sidecar)
        pods.run([])
        still_fires(sidecar)
    with scene.sidecar(*QUICK, "--grace", "1h") as sidecar:
        still_fires(sidecar)
        pods.set_ready(range(3))
        still_fires(sidecar)
        if check != "targets":
            pods.register(range(3), INITIAL)
            still_fires(sidecar)
        nodes_group(scene)["IpPermissions"] = rules
        pods.register(range(3))
        sidecar.wait_for_event(NAME, "LoadBalancerDriftResolved", check)


def test_the_inventory_sees_the_nodes_rule_go_and_a_wider_one_has_nothing_read(stage):
    scene = stage(with_ip_targets(3), page_size=400)
    for index in range(3):
        Pods(scene, index).run(range(3))
    rules = nodes_group(scene)["IpPermissions"]
    with scene.sidecar(*RARE_DETAILS) as sidecar:
        sidecar.wait_for(lambda: sidecar.states() == {"in-sync": 3}, "a full pass")
        sidecar.wait_for_sweeps(3)
        scene.cloud.calls.clear()

        # What controllers do for other Services: a wider shared range, and a rule for addresses.
        shared = rules[1]
        rules.append(copy.deepcopy(shared) | {"ToPort": 31000})
        sidecar.wait_for_sweeps(2)
        rules.remove(shared)
        rules.append(shared | {"UserIdGroupPairs": [], "IpRanges": [{"CidrIp": "10.0.0.0/8"}]})
        sidecar.wait_for_sweeps(12)  # past the next search for the Nodes' groups
        assert HEALTH not in scene.cloud.calls

        for index in range(3):
            Pods(scene, index).register(range(3), UNHEALTHY)
        nodes_group(scene)["IpPermissions"] = []
        blocked = {(f"shop/api-{index}", "network-path") for index in range(3)}
        sidecar.wait_for(lambda: sidecar.findings() == blocked, "the findings")

        nodes_group(scene)["IpPermissions"] = rules
        sidecar.wait_for(lambda: not sidecar.findings() & blocked, "their end")


def test_the_inventory_sees_a_classic_load_balancer_lose_the_nodes_rule(stage):
    scene = stage("traffic/aws-nodes-of-every-kind", page_size=400)
    (classic,) = scene.cloud.state["elb"]
    own_groups = classic["LoadBalancerDescription"]["SecurityGroups"]
    with scene.sidecar(*RARE_DETAILS) as sidecar:
        sidecar.wait_for(lambda: sidecar.states() == {"in-sync": 2}, "a full pass")
        sidecar.wait_for_sweeps(3)
        scene.cloud.calls.clear()
        for group in scene.cloud.state["ec2"]["SecurityGroups"]:
            for permission in group["IpPermissions"]:
                pairs = permission.get("UserIdGroupPairs", [])
                pairs[:] = [pair for pair in pairs if pair["GroupId"] not in own_groups]
        sidecar.wait_for(lambda: "elb:DescribeInstanceHealth" in scene.cloud.calls, "a read")
        sidecar.wait_for_sweeps()
    assert HEALTH not in scene.cloud.calls  # of the NLB on the same Nodes
