"""The traffic checks of `run`, beside the real AWS service controller."""

from changes import Provisioned
from live_aws import service
from waiting import wait_for

CLASSIC, NLB = "shop/classic", "shop/nlb"
EXCLUDE = "node.kubernetes.io/exclude-from-external-load-balancers=true"


def registered(classic: Provisioned, nlb: Provisioned) -> tuple[set[str], set[str]]:
    health = nlb.aws.elbv2.describe_target_health(TargetGroupArn=nlb.target_group)
    return (
        {each["InstanceId"] for each in classic.description["Instances"]},
        {each["Target"]["Id"] for each in health["TargetHealthDescriptions"]},
    )


def follow_the_fix(live, sidecar, name: str, check: str, mentions: str) -> None:
    event = sidecar.wait_for_event(name, "LoadBalancerDrift", f"{check}: ")
    assert mentions in event["message"]
    assert (name, check) in sidecar.findings()
    steps = live.check().findings(name)[check]["steps"]
    for command in filter(None, (step["command"] for step in steps)):
        done = live.cloud.shell(command, live.program.home)
        assert done.returncode == 0, done.stderr
    sidecar.wait_for_event(name, "LoadBalancerDriftResolved", check)


def test_nodes_come_and_go_in_silence_and_each_fault_is_reported_and_resolved(live):
    aws, cluster = live.cloud, live.cluster
    aws.deploy(service(CLASSIC, {}))
    aws.deploy(service(NLB, {"type": "nlb"}))
    classic, nlb = (
        Provisioned(aws, cluster.service(name), aws.wait_until_provisioned(name))
        for name in (CLASSIC, NLB)
    )
    first, _ = registered(classic, nlb)

    def wait_until_read(sidecar, instances: set[str]) -> None:
        wait_for(lambda: registered(classic, nlb) == (instances, instances), "the controller")
        sidecar.wait_for_sweeps()
        sidecar.wait_for(lambda: sidecar.states() == {"in-sync": 2}, "two healthy Services")

    # The controller is stopped until lbdrift has seen the gap, which a long grace period covers.
    with live.sidecar("--grace", "10m") as sidecar:
        wait_until_read(sidecar, first)
        aws.stop_controller()
        added = aws.add_node("node-c", "a")
        sidecar.wait_for(lambda: sidecar.states() == {"pending": 2}, "the Node to be missed")
        aws.start_controller()
        wait_until_read(sidecar, first | {added})
        assert sidecar.events() == []

    # A Node that leaves needs no grace period.
    with live.sidecar("--grace", "1s") as sidecar:
        cluster.kubectl("drain", "node-c")
        wait_until_read(sidecar, first | {added})
        cluster.kubectl("label", "node", "node-c", EXCLUDE)
        wait_until_read(sidecar, first)
        cluster.kubectl("delete", "node", "node-c")
        aws.ec2.terminate_instances(InstanceIds=[added])
        wait_until_read(sidecar, first)
        aws.settle()
        assert sidecar.events() == []

        classic.shut_classic_out_of_the_nodes()
        nlb.revoke_the_node_port()
        for name in (CLASSIC, NLB):
            follow_the_fix(live, sidecar, name, "network-path", aws.node_group)

        lost = min(first)
        classic.classic("deregister_instances_from_load_balancer", Instances=[{"InstanceId": lost}])
        aws.elbv2.deregister_targets(TargetGroupArn=nlb.target_group, Targets=[{"Id": lost}])
        for name in (CLASSIC, NLB):
            follow_the_fix(live, sidecar, name, "targets", lost)

        wait_until_read(sidecar, first)
        assert sorted(
            (event["involvedObject"]["name"], event["reason"], event["message"].split(":")[0])
            for event in sidecar.events()
        ) == [
            (name, reason, check)
            for name in ("classic", "nlb")
            for reason in ("LoadBalancerDrift", "LoadBalancerDriftResolved")
            for check in ("network-path", "targets")
        ]
